//! Where the time in the selected range went.

use leptos::prelude::*;
use ridgeline_geometry::Table;
use ridgeline_model::query::Cell;
use ridgeline_model::timeline::{Activity, ActivityTime, DeviceTime, RangeStatistics, SpanTotal};
use ridgeline_model::trace::SpanKind;
use ridgeline_model::units::{grouped, percent};
use ridgeline_model::{Nanos, TimeRange};

use super::legend::Swatch;
use super::picture::short_title;
use super::requests;
use super::search::Search;
use super::state::State;
use super::toolbar::IconButton;
use crate::fetch::Fetch;
use crate::lazy::lazy;
use crate::ui::{Button, Glyph, download_text};

#[component]
pub fn Statistics(
    state: State,
    search: Search,
    on_analyse: Option<Callback<TimeRange>>,
) -> impl IntoView {
    // While a drag goes on, the last range stays: a panel that came and went would move the page.
    let settled =
        Memo::new(move |last: Option<&Option<TimeRange>>| match state.is_selecting.get() {
            true => last.copied().flatten(),
            false => state.selection.get(),
        });
    move || settled.get().map(|range| selected(state, search, on_analyse, range))
}

lazy! {
    in details;
    fn selected(state: State, search: Search, on_analyse: Option<Callback<TimeRange>>, range: TimeRange) {
        panel(state, search, on_analyse, range)
    }
}

fn panel(
    state: State,
    search: Search,
    on_analyse: Option<Callback<TimeRange>>,
    range: TimeRange,
) -> impl IntoView {
    let fetch = Fetch::new(move || requests::path(state, "statistics", range, ""));
    let analyse = on_analyse.map(|analyse| view! {
        <Button class="small primary" on_click=move || analyse.run(range)>"Analyse this range"</Button>
    });
    let save = move || {
        if let Some(statistics) = fetch.value.get_untracked() {
            download_text("selected-range.csv", "text/csv", data(&statistics).csv());
        }
    };
    let ends = format!("{} to {}", state.time_text(range.start), state.time_text(range.end));
    view! {
        <section class="timeline-panel" aria-label=state.titled("Selected range")>
            <header>
                <p><strong>{format!("{} selected", range.duration())}</strong>" "<span class="muted">{ends}</span></p>
                {analyse}
                <Button class="small" on_click=move || state.frame(range)>"Zoom to it"</Button>
                <IconButton glyph=Glyph::Download label="Download CSV" on_click=save />
                <IconButton glyph=Glyph::Close label="Clear the selection" on_click=move || state.selection.set(None) />
            </header>
            {fetch.view(move |statistics| tables(search, statistics))}
        </section>
    }
}

/// The panel's tables as one, with unrounded figures.
fn data(statistics: &RangeStatistics) -> Table {
    let text = |text: &str| Cell::Text(text.to_owned());
    let mut rows = Vec::new();
    for device in &statistics.devices {
        rows.extend(device.parts.iter().map(|it| {
            let name = text(it.activity.label());
            vec![text(&device.name), name, Cell::Null, Cell::Integer(it.ns.0), Cell::Null]
        }));
    }
    for (place, spans) in [("device", &statistics.device_spans), ("host", &statistics.host_spans)] {
        rows.extend(spans.iter().map(|it| {
            let figures = [it.count as i64, it.total_ns.0, it.self_ns.0].map(Cell::Integer);
            [text(place), text(&it.label.name)].into_iter().chain(figures).collect()
        }));
    }
    Table::of(&["table", "name", "count", "total_ns", "self_ns"], &rows)
}

fn tables(search: Search, statistics: RangeStatistics) -> impl IntoView {
    let RangeStatistics { range, devices, device_spans, mut host_spans } = statistics;
    // A deep stack has dozens of callers that only pass the time on.
    let function = Activity::Span(SpanKind::Function);
    host_spans.retain(|span| span.self_ns > Nanos::ZERO || span.label.activity != function);
    host_spans.sort_by_key(|span| std::cmp::Reverse(span.self_ns));
    let devices: Vec<_> = devices.into_iter().filter(|it| !it.parts.is_empty()).collect();
    let is_empty = devices.is_empty() && device_spans.is_empty() && host_spans.is_empty();
    view! {
        <div class="timeline-tables">
            {is_empty.then(|| view! { <p class="muted">"No span lies in this range."</p> })}
            {devices.into_iter().map(|device| device_table(device, range.duration())).collect_view()}
            {span_table(search, "Kernels and copies", device_spans, false)}
            {span_table(search, "On the host", host_spans, true)}
        </div>
    }
}

fn device_table(device: DeviceTime, whole: Nanos) -> AnyView {
    let row = |ActivityTime { activity, ns }| {
        let name = view! { <Swatch activity />{activity.label()} }.into_any();
        (name, vec![percent(ns.share_of(whole)), ns.to_string()])
    };
    table(&[&device.name, "Share", "Time"], device.parts.into_iter().map(row).collect())
}

/// Only the host's spans nest, so only they have a self time that differs from their time.
fn span_table(
    search: Search,
    heading: &str,
    totals: Vec<SpanTotal>,
    nests: bool,
) -> Option<AnyView> {
    let headings = &[heading, "Count", "Time", "Self time"][..if nests { 4 } else { 3 }];
    let row = |SpanTotal { label, count, total_ns, self_ns }| {
        let (short, name) = (short_title(&label), label.name);
        let link = view! {
            <button type="button" class="timeline-link" title=name.clone() on:click=move |_| search.text.set(name.clone())>
                {short}
            </button>
        };
        let mut figures = vec![grouped(count), total_ns.to_string()];
        figures.extend(nests.then(|| self_ns.to_string()));
        (link.into_any(), figures)
    };
    (!totals.is_empty()).then(|| table(headings, totals.into_iter().map(row).collect()))
}

fn table(headings: &[&str], rows: Vec<(AnyView, Vec<String>)>) -> AnyView {
    let heading = |text: &&str| view! { <th scope="col">{(*text).to_owned()}</th> };
    let row = |(name, figures): (AnyView, Vec<String>)| {
        let cells = figures.into_iter().map(|figure| view! { <td>{figure}</td> });
        view! { <tr><td>{name}</td>{cells.collect_view()}</tr> }
    };
    view! {
        <table>
            <thead><tr>{headings.iter().map(heading).collect_view()}</tr></thead>
            <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}
