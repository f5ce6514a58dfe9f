//! What of a run is in view. All of it is in the address, so links and Back work.

use leptos::prelude::*;
use ridgeline_geometry::viewport::{framed, parse_range, range_text};
use ridgeline_model::{Nanos, TimeRange};

use crate::address::{self, History, QueryParam, set_query};
use crate::api;

#[derive(Clone, Copy)]
pub struct RunAddress {
    pub tab: QueryParam,
    case: QueryParam,
    finding: QueryParam,
    window: QueryParam,
    whole: QueryParam,
}

impl RunAddress {
    pub fn new() -> Self {
        Self {
            tab: QueryParam::new("tab"),
            case: QueryParam::new("case"),
            finding: QueryParam::new("finding"),
            window: QueryParam::new("window"),
            whole: QueryParam::new("whole"),
        }
    }

    /// The position of the selected case.
    pub fn case(self) -> Option<usize> {
        self.case.get().parse().ok()
    }

    /// The position of the finding whose evidence is marked.
    pub fn finding(self) -> Option<usize> {
        self.finding.get().parse().ok()
    }

    /// The part of the trace to analyse.
    pub fn window(self) -> Option<TimeRange> {
        parse_range(&self.window.get())
    }

    /// Whether the whole trace is asked for, in place of its steady steps.
    pub fn is_whole(self) -> bool {
        self.whole.get() == "true" && self.window().is_none()
    }

    /// The path of the report in view, under the run's.
    pub fn report_part(self) -> String {
        report_part(self.window(), self.is_whole())
    }

    /// The `address` of a comparison in which the run `id` is the `side` ("base" or "new"), with
    /// what is analysed and selected here. A comparison's zoom counts from the trace's `start`.
    pub fn carried_to(self, address: &str, id: &str, side: &str, start: Nanos) -> String {
        let query = address::current_query();
        let here = |key| query.get(key).unwrap_or_default();
        let window = self.window().map(range_text).unwrap_or_default();
        let zoom = parse_range(&here("range")).map(|range| range_text(range.shifted(-start)));
        let window_of = if window.is_empty() { "" } else { id };
        let view = [
            ("window", &*window),
            ("window_of", window_of),
            ("whole", flag(self.is_whole())),
            ("range", &zoom.unwrap_or_default()),
        ];
        ["select", "span", "find"]
            .into_iter()
            .fold(api::with_query(address, &view), |address, key| {
                api::with_query(&address, &[(&format!("{key}-{side}"), &here(key))])
            })
    }

    pub fn analyse(self, window: TimeRange) {
        change_scope(&range_text(window), false);
    }

    /// Analyses the whole trace, or else what a run opens on: its steady steps, if it has any.
    pub fn analyse_whole(self, is_whole: bool) {
        change_scope("", is_whole);
    }

    /// Zooms the timeline to a step of a trace that covers `extent`, and selects the step.
    pub fn show_step(self, step: TimeRange, extent: TimeRange) {
        let [range, select] = [framed(step, 1.2, extent), step].map(range_text);
        set_query(&[("tab", ""), ("range", &range), ("select", &select)], History::Push);
        reveal("sections");
    }

    pub fn show_path(self) {
        set_query(&[("tab", ""), ("path", "true")], History::Push);
        reveal("sections");
    }

    pub fn show_case(self, position: usize) {
        set_query(&[("tab", "measurements"), ("case", &position.to_string())], History::Push);
        reveal("case");
    }

    pub fn show_source(self, case: usize) {
        set_query(&[("tab", "source"), ("case", &case.to_string())], History::Push);
        reveal("sections");
    }

    /// Zooms the timeline to `range`, and marks a finding's evidence on it.
    pub fn show_evidence(self, finding: usize, range: TimeRange) {
        let (finding, range) = (finding.to_string(), range_text(range));
        set_query(&[("tab", ""), ("finding", &finding), ("range", &range)], History::Push);
        reveal("sections");
    }

    pub fn find_on_timeline(self, name: &str) {
        set_query(&[("tab", ""), ("find", name)], History::Push);
        reveal("sections");
    }
}

fn flag(is_on: bool) -> &'static str {
    if is_on { "true" } else { "" }
}

/// The path, under a run's, of its report on a window, on the whole trace, or on its steady steps.
pub fn report_part(window: Option<TimeRange>, is_whole: bool) -> String {
    match window {
        Some(window) => format!("/report?from={}&to={}", window.start.0, window.end.0),
        None => api::with_query("/report", &[("whole", flag(is_whole))]),
    }
}

/// The findings and the frames will be others, so none stays marked.
fn change_scope(window: &str, is_whole: bool) {
    let changes = [("window", window), ("whole", flag(is_whole)), ("finding", ""), ("frame", "")];
    set_query(&changes, History::Push);
    reveal("answer");
}

/// Scrolls to the element `id` and gives it the focus, once the page and its charts have caught up
/// with the address.
pub fn reveal(id: &'static str) {
    use wasm_bindgen::JsCast;

    let scroll = move || {
        if let Some(element) = document().get_element_by_id(id) {
            element.scroll_into_view();
            _ = element.unchecked_into::<web_sys::HtmlElement>().focus();
        }
    };
    request_animation_frame(move || request_animation_frame(scroll));
}
