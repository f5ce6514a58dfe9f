//! Fetches what the view lacks, and the chosen span.

use leptos::prelude::*;
use leptos::task::spawn_local;
use ridgeline_geometry::viewport::{Line, Request};
use ridgeline_model::TimeRange;
use ridgeline_model::timeline::SpanDetails;

use super::state::State;
use crate::api::{self, Answer};
use crate::ui::toast_error;

/// Keeps the cache and the details in step with `state`.
pub fn follow(state: State) {
    follow_view(state);
    follow_span(state);
}

/// The path of a route that takes a range, with `rest` added to its query.
pub fn path(state: State, route: &str, range: TimeRange, rest: &str) -> String {
    let (base, from, to) = (state.inputs.path.read_value(), range.start.0, range.end.0);
    format!("{}/{route}?from={from}&to={to}{rest}", *base)
}

pub fn view_path(state: State, request: &Request) -> String {
    let rows: Vec<String> = request.rows.iter().map(u32::to_string).collect();
    let rest = format!("&pixels={}&rows={}", request.pixels, rows.join(","));
    path(state, "view", request.range, &rest)
}

/// The rows in view that have no exact answer yet.
pub fn missing(state: State) -> Option<Request> {
    let lines = state.lines.read();
    let rows = lines.iter().filter_map(Line::row);
    state.cache.read().missing(state.viewport(), rows)
}

/// One request at a time: a gesture so gets as many answers as the server can give, and never
/// builds a queue of stale ones.
fn follow_view(state: State) {
    let is_waiting = RwSignal::new(false);
    let last_asked = StoredValue::new(None);
    Effect::new(move || {
        let Some(request) = missing(state).filter(|_| state.room.get().width > 0.0) else {
            return;
        };
        let has_failed = state.failure.read().is_some();
        if is_waiting.get() || (has_failed && last_asked.read_value().as_ref() == Some(&request)) {
            return;
        }
        is_waiting.set(true);
        let path = view_path(state, &request);
        last_asked.set_value(Some(request));
        spawn_local(async move {
            let answer = api::get_view(&path).await;
            state.failure.try_set(answer.as_ref().err().map(|it| it.detail.clone()));
            if let Ok(view) = answer {
                state.cache.try_update(|cache| cache.insert(view));
            }
            is_waiting.try_set(false);
        });
    });
}

fn follow_span(state: State) {
    Effect::new(move || {
        let Some(id) = state.span.get() else {
            return state.details.set(None);
        };
        if state.details.read_untracked().as_ref().map(|it| it.span.id) == Some(id) {
            return;
        }
        let path = format!("{}/spans/{id}", *state.inputs.path.read_value());
        spawn_local(async move {
            let answer: Answer<SpanDetails> = api::get(&path).await;
            match answer {
                _ if state.span.try_get_untracked() != Some(Some(id)) => {}
                Ok(details) => {
                    state.reveal_row(details.span.row);
                    state.details.set(Some(details));
                }
                Err(problem) => {
                    state.span.set(None);
                    toast_error(problem.detail);
                }
            }
        });
    });
}

/// Chooses the longest span of `row` that touches `range`, or none.
pub fn pick(state: State, row: u32, range: TimeRange) {
    choose(state, path(state, "pick", range, &format!("&row={row}")), false);
}

/// Chooses the span with an id, and brings it into view.
pub fn go_to_id(state: State, id: u32) {
    choose(state, format!("{}/spans/{id}", *state.inputs.path.read_value()), true);
}

fn choose(state: State, path: String, should_move: bool) {
    spawn_local(async move {
        match api::get::<Option<SpanDetails>>(&path).await {
            _ if state.span.is_disposed() => {}
            Ok(details) => {
                match &details {
                    Some(details) if should_move => state.go_to(&details.span),
                    _ => state.span.set(details.as_ref().map(|it| it.span.id)),
                }
                state.details.set(details);
            }
            Err(problem) => toast_error(problem.detail),
        }
    });
}
