//! The roofline, and each point's distance from its roof in words.

use std::sync::Arc;

use leptos::prelude::*;
use ridgeline_geometry::Chart;
use ridgeline_geometry::charts::Roofline;
use ridgeline_model::kernel_name::short_kernel;
use ridgeline_model::report::RooflinePoint;
use ridgeline_model::units::{percent, significant};
use ridgeline_model::{Report, Unit};

use super::Subject;
use crate::address::QueryParam;
use crate::charts::Figure;
use crate::ui::{Checkbox, DataTable, Prose, ShowMore, headings, number_cells};

#[component]
pub fn Rooflines(subject: Subject) -> impl IntoView {
    let roofs = QueryParam::new("roofs");
    let every_roof = move || roofs.get() == "all";
    let figures = move || {
        let charts = subject.report.read(|report| Roofline::all(report, every_roof()));
        let on_pick = move |case| subject.address.show_case(case);
        charts
            .into_iter()
            .map(|chart| view! { <Figure chart=Arc::new(chart) on_pick /> }.into_any())
            .collect_view()
    };
    let total = Signal::derive(move || subject.report.read(|report| listed(report).count()));
    let tables = |report: &Report, every_roof| {
        Roofline::all(report, every_roof).iter().map(Chart::table).collect::<Vec<_>>()
    };
    let has_others =
        untrack(|| subject.report.read(|report| tables(report, true) != tables(report, false)));
    let under = move || {
        match subject.report.read(|report| report.roofline.points.len()) {
        0 => view! {
            <p class="muted">"No case states both its operations and its bytes, so these are the roofs alone."</p>
        }
        .into_any(),
        _ => view! {
            <Checkbox
                    attr:hidden=!has_others
                    label="Show the roofs of other precisions"
                    checked=Signal::derive(every_roof)
                    on_change=move |on| roofs.set(if on { "all" } else { "" })
                />
        }
        .into_any(),
    }
    };
    view! {
        <div class="card card-body stack" hidden=move || subject.report.read(|report| !Roofline::has_any(report))>
            {figures}
            {move || subject.report.read(|report| report.roofline.summary.clone()).map(|text| view! { <p>{text}</p> })}
            {under}
        </div>
        {move || (total.get() > 0).then(|| view! { <Points subject total /> })}
    }
}

/// The points, and then the kernels of which only the bytes are known.
fn listed(report: &Report) -> impl Iterator<Item = &RooflinePoint> {
    report.roofline.points.iter().chain(&report.roofline.bytes_only)
}

#[component]
fn Points(subject: Subject, total: Signal<usize>) -> impl IntoView {
    let limit = RwSignal::new(50);
    let has_cases = untrack(|| subject.report.read(|it| !it.measurements.is_empty()));
    let headings = headings(
        &[if has_cases { "Case" } else { "Operator" }],
        &["Time", "Of its roof", "Rate", "Per byte"],
        &["What limits it", "What to try"],
    );
    let rows = move || {
        subject.report.read(|report| listed(report).take(limit.get()).map(row).collect::<Vec<_>>())
    };
    view! {
        <div class="card points">
            <DataTable label="Points" headings>{rows}</DataTable>
            <ShowMore limit total />
        </div>
    }
}

fn row(point: &RooflinePoint) -> AnyView {
    let figures = [
        point.time_ns.map(|time| Unit::Nanoseconds.format(time)),
        point.share.map(percent),
        Some(point.unit.format(point.rate)),
        (point.intensity > 0.0).then(|| significant(point.intensity)),
    ];
    view! {
        <tr>
            <th scope="row" class="name" title=point.label.clone()>{short_kernel(&point.label)}</th>
            {number_cells(figures)}
            <td class="muted remark"><Prose text=point.summary.clone() /></td>
            <td class="remark">{point.advice.clone().map(|text| view! { <Prose text /> })}</td>
        </tr>
    }
    .into_any()
}
