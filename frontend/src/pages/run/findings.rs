//! Findings, each with its code, its gain, its remedy and a way to its evidence.

use leptos::prelude::*;
use ridgeline_geometry::viewport::framed;
use ridgeline_model::report::{DeviceReport, Finding};
use ridgeline_model::units::percent;
use ridgeline_model::{Cause, Culprit, Nanos, Report};

use super::Subject;
use crate::code::{call_stack, frame_name};
use crate::lazy::lazy;
use crate::ui::{Button, Glyph, Prose, ShowMore};

/// The timeline shows this many times the length of a piece of evidence.
const CONTEXT: f64 = 3.0;
/// More findings than this would push the timeline off the first screen.
const LISTED: usize = 3;

#[component]
pub fn Findings(subject: Subject, findings: Vec<Finding>) -> impl IntoView {
    let total = findings.len();
    // The button for more takes a line too, so it never stands for one finding.
    let least = if total > LISTED + 1 { LISTED } else { LISTED + 1 };
    let limit = RwSignal::new(
        untrack(|| subject.address.finding())
            .map_or(0, |marked| marked.saturating_add(1))
            .clamp(least, total.max(least)),
    );
    let items = move || {
        let shown = findings.iter().cloned().enumerate().take(limit.get());
        shown
            .map(|(position, finding)| view! { <Item subject position finding /> }.into_any())
            .collect_view()
    };
    let combined = untrack(|| subject.report.read(|report| report.combined.clone()));
    let combined: Vec<String> = combined.into_iter().map(|it| it.summary).collect();
    let combined = (!combined.is_empty())
        .then(|| view! { <p class="findings-combined">{combined.join(" ")}</p> });
    (total > 0).then(|| {
        view! {
            <section class="card" aria-label="Findings">
                <h2 class="visually-hidden">"Findings"</h2>
                <ol class="findings">{items}</ol>
                <ShowMore limit total />
                {combined}
            </section>
        }
    })
}

/// The span that a finding's gain would come off.
fn span_of(finding: &Finding, report: &Report) -> Option<Nanos> {
    let mut devices = report.devices.iter();
    devices.find(|device| Some(&device.id) == finding.device.as_ref()).map(DeviceReport::baseline)
}

/// A line that opens. The first finding is open from the start, and so is a marked one.
#[component]
fn Item(subject: Subject, position: usize, finding: Finding) -> impl IntoView {
    let span = untrack(|| subject.report.read(|report| span_of(&finding, report)));
    let gain = finding.gain_ns.map(|gain| {
        let share = span.map(|span| format!(", {} of the span", percent(gain.share_of(span))));
        view! { <strong>{gain.to_string()}</strong>" to gain"<span>{share}</span> }
    });
    let evidence = view! { <Evidence subject position finding=finding.clone() /> };
    let assumption = finding
        .assumption
        .map(|text| view! { <p class="finding-assumption"><strong>"Assumption. "</strong><Prose text /></p> });
    let summary = view! { <Prose text=finding.summary /> }.into_any();
    let (lead, summary) = match finding.culprits.first() {
        Some(culprit) => (place(culprit), Some(view! { <p class="finding-summary">{summary}</p> })),
        None => (summary, None),
    };
    let is_marked = move || subject.address.finding() == Some(position);
    let is_open = position == 0 || untrack(is_marked);
    view! {
        <li class="finding" class:marked=is_marked>
            <details open=is_open>
                <summary class="finding-line">
                    <h3>
                        <i class="swatch" style:background=format!("var(--cause-{})", finding.cause.id()) />
                        {finding.cause.label()}
                    </h3>
                    <span class="finding-lead">{lead}</span>
                    <span class="finding-gain">{gain}</span>
                </summary>
                <div class="finding-body">
                    <div class="finding-words">
                        {summary}
                        <p class="finding-remedy"><strong>"Remedy. "</strong><Prose text=finding.remedy /></p>
                        {assumption}
                        {stacks(finding.culprits, finding.cause)}
                    </div>
                    <div class="finding-evidence">{evidence}</div>
                </div>
            </details>
        </li>
    }
}

/// The user's own line, and then the library's function that is to blame, if one is.
fn place(Culprit { frame, stack, .. }: &Culprit) -> AnyView {
    let caller = stack.iter().rfind(|it| it.is_users).filter(|_| !frame.is_users);
    let caller =
        caller.map(|caller| view! { {frame_name(caller)}<span class="faint">" in "</span> });
    view! { <span class="finding-place">{caller}{frame_name(frame)}</span> }.into_any()
}

fn stacks(culprits: Vec<Culprit>, cause: Cause) -> Option<AnyView> {
    let label = match culprits.len() {
        0 => return None,
        1 => "Call stack".to_owned(),
        count => format!("Call stacks of {count} places"),
    };
    let was_opened = RwSignal::new(false);
    let stacks = view! {
        <details class="finding-stacks" on:toggle=move |_| was_opened.set(true)>
            <summary>{label}</summary>
            {move || was_opened.get().then(|| culprit_stacks(culprits.clone(), cause))}
        </details>
    };
    Some(stacks.into_any())
}

lazy! {
    in details;
    fn culprit_stacks(culprits: Vec<Culprit>, cause: Cause) {
        culprits.iter().map(|it| culprit_stack(it, cause)).collect_view()
    }
}

fn culprit_stack(Culprit { frame, ns, stack }: &Culprit, cause: Cause) -> AnyView {
    let words = match Cause::OF_KERNELS.contains(&cause) {
        true => " of these kernels were launched in ",
        false => " of the idle time is in ",
    };
    view! {
        <div class="culprit">
            <p><strong>{ns.to_string()}</strong>{words}<code>{frame.function.clone()}</code></p>
            {call_stack(stack, Some(frame))}
        </div>
    }
    .into_any()
}

/// Leads to the finding's case, and to each piece of its evidence in turn.
#[component]
fn Evidence(subject: Subject, position: usize, finding: Finding) -> impl IntoView {
    let address = subject.address;
    let count = finding.evidence.len();
    let next = RwSignal::new(0);
    let show = move || {
        let evidence = finding.evidence[next.get_untracked()];
        let extent = untrack(|| subject.report.read(|report| report.extent));
        address.show_evidence(position, framed(evidence, CONTEXT, extent.unwrap_or(evidence)));
        next.update(|next| *next = (*next + 1) % count);
    };
    let label = move || match next.get() {
        0 => "Show on the timeline".to_owned(),
        next => format!("Show example {} of {count}", next + 1),
    };
    let has_lines = |case: &usize| {
        let lines = |report: &Report| report.measurements.get(*case).map(|it| it.lines.len());
        matches!(finding.cause, Cause::BankConflicts | Cause::UncoalescedAccess)
            && untrack(|| subject.report.read(lines)) > Some(0)
    };
    view! {
        {finding.measurement.filter(has_lines).map(|case| view! {
            <Button class="small" icon=Glyph::ArrowDown on_click=move || address.show_source(case)>"Show the source"</Button>
        })}
        {(count > 0).then(|| view! { <Button class="small" icon=Glyph::ArrowDown on_click=show>{label}</Button> })}
        {finding.measurement.map(|case| view! {
            <Button class="small" icon=Glyph::ArrowDown on_click=move || address.show_case(case)>"Show the case"</Button>
        })}
    }
}
