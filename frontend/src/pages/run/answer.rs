//! The answer: a headline, where the time went, and what to do about it.

use std::sync::Arc;

use leptos::prelude::*;
use ridgeline_geometry::charts::{Quantity, TimeSplit, sweeps};
use ridgeline_model::Report;
use ridgeline_model::api::Run;
use ridgeline_model::comparison::describe_ratio;
use ridgeline_model::units::counted;

use super::Subject;
use super::findings::Findings;
use super::scope::scope;
use crate::charts::Figure;
use crate::lazy::lazy;
use crate::pages::compare::comparison_address;
use crate::pages::marks::{VerdictBadge, lost_cases};
use crate::ui::{Notice, Prose, Tone, check_list, with_code};

#[component]
pub fn Answer(subject: Subject) -> impl IntoView {
    let Subject { run, report, .. } = subject;
    view! {
        <section class="card answer" id="answer" tabindex="-1" aria-label="Result" hidden=move || report.read(is_only_failure) aria-busy=move || report.pending.get().to_string()>
            <div>
                <p class="headline">{move || with_code(&report.read(headline))}</p>
                {move || report.read(|report| scope(subject.address, report))}
            </div>
            {move || run.read(against_baseline).filter(|_| !subject.shared)}
            {move || report.read(|report| (!report.health.is_empty()).then(|| checks(subject)))}
            {move || report.read(|report| lead_chart(subject, report))}
            {move || report.read(time_split)}
        </section>
        {move || view! { <Findings subject findings=report.read(|report| report.findings.clone()) /> }.into_any()}
        {move || view! { <Warnings warnings=report.read(|report| report.warnings.clone()) /> }.into_any()}
    }
    .into_any()
}

/// The headline without the failure, which the notice above it states.
fn headline(report: &Report) -> String {
    let failure = report.failure_sentence().unwrap_or_default();
    report.headline.strip_prefix(&failure).unwrap_or(&report.headline).trim().to_owned()
}

/// Whether the run failed with nothing measured.
pub fn is_only_failure(report: &Report) -> bool {
    let is_timed = report.measurements.iter().any(|case| case.time_ns.is_some());
    report.error.is_some() && !is_timed && report.devices.is_empty() && report.health.is_empty()
}

fn against_baseline(run: &Run) -> Option<AnyView> {
    let baseline = run.baseline.as_ref()?;
    let href = comparison_address(&baseline.run, std::slice::from_ref(&run.id));
    let words =
        baseline.ratio.map(|ratio| format!("Against its baseline: {}. ", describe_ratio(ratio)));
    let line = view! {
        <p class="row muted">
            {baseline.verdict.map(|verdict| view! { <VerdictBadge verdict /> })}
            {lost_cases(baseline).map(|words| view! { <span class="badge bad">{words}</span> })}
            <span>{words}<a href=href>"See the comparison"</a></span>
        </p>
    };
    Some(line.into_any())
}

/// A sweep's first chart is its answer, which the timeline would otherwise hide behind a tab.
fn lead_chart(subject: Subject, report: &Report) -> Option<AnyView> {
    report.extent.filter(|_| report.health.is_empty() && report.measurements.len() > 1)?;
    Some(first_sweep(subject))
}

lazy! {
    in details;
    fn checks(subject: Subject) { subject.report.read(|report| Some(check_list(&report.health))) }
}

lazy! {
    in cases;
    fn first_sweep(subject: Subject) { subject.report.read(|report| sweep(subject, report)) }
}

fn sweep(subject: Subject, report: &Report) -> Option<AnyView> {
    let charts = sweeps(&report.measurements, Quantity::best_for(&report.measurements));
    let chart = Arc::from(charts.into_iter().next()?);
    Some(view! { <Figure chart on_pick=move |case| subject.address.show_case(case) /> }.into_any())
}

fn time_split(report: &Report) -> Option<AnyView> {
    let chart = Arc::new(TimeSplit(report.devices.clone()));
    (!report.devices.is_empty()).then(|| view! { <Figure chart /> }.into_any())
}

/// Reasons for doubt. More than a few are folded away, so that they do not bury the answer.
#[component]
pub fn Warnings(warnings: Vec<String>) -> impl IntoView {
    let count = warnings.len();
    let items = warnings.into_iter().map(|text| view! { <li><Prose text /></li> });
    let list = view! { <ul class="warnings" aria-label="Warnings">{items.collect_view()}</ul> };
    let content = match count {
        0 => return None,
        1..=3 => list.into_any(),
        _ => {
            view! { <details><summary>{counted(count as u64, "warning")}</summary>{list}</details> }
                .into_any()
        }
    };
    Some(view! { <Notice tone=Tone::Warn>{content}</Notice> })
}
