//! The tabs under the answer, one for each part that the run has.

use leptos::prelude::*;
use ridgeline_geometry::charts::Roofline;
use ridgeline_geometry::code::Profile;
use ridgeline_geometry::pins::pins;
use ridgeline_geometry::viewport::parse_range;
use ridgeline_model::api::RunLog;
use ridgeline_model::{Report, TimeRange};

use super::Subject;
use super::answer::is_only_failure;
use super::kernels::Kernels;
use super::log::{LiveLog, Log};
use super::measurements::Measurements;
use super::notes::Notes;
use super::operators::{has_operators, operators_view};
use super::pins::pins_view;
use super::query::query_view;
use super::records::{ConfigText, EnvironmentFacts};
use super::roofline::Rooflines;
use super::scaling::ScalingAndCost;
use super::steps::steps_view;
use crate::address::QueryParam;
use crate::code::code_view;
use crate::fetch::Fetch;
use crate::lazy::lazy;
use crate::timeline::Timeline;
use crate::ui::{Tab, Tabs};

/// Steady steps that fill this much of the timeline need no button to zoom to them.
const NEARLY_ALL: f64 = 0.9;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Timeline,
    Steps,
    Code,
    CriticalPath,
    Ranks,
    Measurements,
    Scaling,
    Roofline,
    Source,
    Operators,
    Kernels,
    Query,
    Environment,
    Config,
    Log,
    LiveLog,
    Notes,
}

impl Section {
    /// The section's name in the address, and its name for people.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Timeline => ("timeline", "Timeline"),
            Self::Steps => ("steps", "Steps"),
            Self::Code => ("code", "Code"),
            Self::CriticalPath => ("critical-path", "Critical path"),
            Self::Ranks => ("ranks", "Ranks"),
            Self::Measurements => ("measurements", "Measurements"),
            Self::Scaling => ("scaling", "Scaling and cost"),
            Self::Roofline => ("roofline", "Roofline"),
            Self::Source => ("source", "Source"),
            Self::Operators => ("operators", "Operators"),
            Self::Kernels => ("kernels", "Kernels"),
            Self::Query => ("query", "Query"),
            Self::Environment => ("environment", "Environment"),
            Self::Config => ("config", "Config"),
            Self::Log | Self::LiveLog => ("log", "Log"),
            Self::Notes => ("notes", "Notes"),
        }
    }
}

fn of_report(report: &Report, is_shared: bool) -> Vec<(Section, bool)> {
    vec![
        (Section::Timeline, report.extent.is_some()),
        (Section::Steps, report.steps.as_ref().is_some_and(|steps| steps.count() > 1)),
        (Section::Code, report.code.as_ref().is_some_and(|code| !code.nodes.is_empty())),
        // The trace of a built-in workload is of its measuring loop, and has no steps.
        (
            Section::CriticalPath,
            !report.critical_path.is_empty()
                && (report.measurements.is_empty() || report.steps.is_some()),
        ),
        (Section::Ranks, report.ranks.is_some() || !report.collectives.is_empty()),
        // A profile by line alone has no figures but those of its lines.
        (
            Section::Measurements,
            report.measurements.iter().any(|case| case.time_ns.is_some() || case.lines.is_empty()),
        ),
        (Section::Scaling, !report.scaling.is_empty() || !report.costs.is_empty()),
        (
            Section::Roofline,
            !is_only_failure(report)
                && (!report.roofline.bytes_only.is_empty() || Roofline::has_any(report)),
        ),
        (Section::Source, report.measurements.iter().any(|case| !case.lines.is_empty())),
        (Section::Operators, has_operators(report)),
        (Section::Kernels, !report.kernels.is_empty()),
        (Section::Query, !report.devices.is_empty() && !is_shared),
        (Section::Environment, !report.environment.facts().is_empty()),
    ]
}

#[component]
pub fn Sections(subject: Subject, has_report: bool) -> impl IntoView {
    let log = has_report.then(|| Fetch::<RunLog>::new(move || subject.path("/log")));
    let reported = Memo::new(move |_| {
        if has_report {
            subject.report.read(|report| of_report(report, subject.shared))
        } else {
            Vec::new()
        }
    });
    let sections = Memo::new(move |_| {
        let (has_config, has_notes) = subject.run.read(|run| (run.has_config, run.has_notes()));
        // Until there is a result, the output is what there is to see.
        let has_output = subject.run.read(|run| run.attempts > 0 && !run.has_report);
        let all = reported.get().into_iter().chain([
            (Section::LiveLog, has_output && !subject.shared),
            (Section::Config, has_config),
            (Section::Log, log.is_some_and(|log| log.read(|log| !log.lines.is_empty()))),
            (Section::Notes, has_notes || subject.is_editable()),
        ]);
        all.filter_map(|(section, present)| present.then_some(section)).collect::<Vec<_>>()
    });
    let current = Memo::new(move |_| {
        let (sections, asked) = (sections.read(), subject.address.tab.get());
        let named = |name: &str| sections.iter().find(|section| section.names().0 == name);
        // With nothing measured, the program's output is what tells why.
        let log = named("log").filter(|_| subject.report.read(is_only_failure));
        named(&asked).or(log).or(sections.first()).copied()
    });
    let names = move || current.get().map(Section::names).unwrap_or_default();
    let tabs = move || {
        let tabs: Vec<_> =
            sections.read().iter().map(|s| Tab::new(s.names().0, s.names().1)).collect();
        let selected = Signal::derive(move || names().0);
        view! { <Tabs label="Parts of the run" tabs selected on_select=move |id| subject.address.tab.set(id) /> }.into_any()
    };
    let panel = move |section| match section {
        Section::Timeline => view! { <RunTimeline subject /> }.into_any(),
        Section::Steps => steps(subject),
        Section::Code => code(subject),
        Section::CriticalPath => critical_path(subject),
        Section::Ranks => ranks(subject),
        Section::Measurements => measurements(subject),
        Section::Scaling => scaling(subject),
        Section::Roofline => rooflines(subject),
        Section::Source => source(subject),
        Section::Operators => operators(subject),
        Section::Kernels => kernels(subject),
        Section::Query => query(subject),
        Section::Environment => environment(subject),
        Section::Config => config(subject),
        Section::Log => log.map(log_lines).into_any(),
        Section::LiveLog => live_log(subject),
        Section::Notes => notes(subject),
    };
    view! {
        <div class="sections" id="sections" tabindex="-1" hidden=move || current.read().is_none()>
            {tabs}
            <div class="panel" role="tabpanel" aria-label=move || names().1>
                {move || current.get().map(panel)}
            </div>
        </div>
    }
    .into_any()
}

// A benchmark opens on these, so they do not wait for all the other tabs.
lazy! {
    in cases;
    fn measurements(subject: Subject) { view! { <Measurements subject /> } }
}

lazy! {
    in details;
    fn steps(subject: Subject) { move || subject.report.read(|report| steps_view(subject, report)) }
    fn code(subject: Subject) { move || code_of(subject) }
    fn critical_path(subject: Subject) { super::critical_path::critical_path_view(subject) }
    fn ranks(subject: Subject) { super::ranks::ranks_view(subject) }
    fn scaling(subject: Subject) { view! { <ScalingAndCost subject /> } }
    fn rooflines(subject: Subject) { view! { <Rooflines subject /> } }
    fn source(subject: Subject) { super::source::source_view(subject) }
    fn kernels(subject: Subject) { view! { <Kernels subject /> } }
    fn operators(subject: Subject) { operators_view(subject) }
    fn query(subject: Subject) { query_view(subject) }
    fn pinned(subject: Subject, selected: Memo<Option<TimeRange>>) { pins_view(subject, selected) }
    fn environment(subject: Subject) { view! { <EnvironmentFacts subject /> } }
    fn config(subject: Subject) { view! { <ConfigText subject /> } }
    fn log_lines(log: Fetch<RunLog>) { view! { <Log log /> } }
    fn live_log(subject: Subject) { view! { <LiveLog subject /> } }
    fn notes(subject: Subject) { view! { <Notes subject /> } }
}

fn code_of(subject: Subject) -> Option<AnyView> {
    let profile = subject.report.read(|report| Profile::of(&[report]))?;
    Some(untrack(|| code_view(profile)))
}

#[component]
fn RunTimeline(subject: Subject) -> impl IntoView {
    let address = subject.address;
    let highlights = Signal::derive(move || {
        let marked =
            |report: &Report| Some(report.findings.get(address.finding()?)?.evidence.clone());
        subject.report.read(marked).unwrap_or_default()
    });
    let steady = Signal::derive(move || {
        subject.report.read(|report| {
            let range = report.steps.as_ref().filter(|steps| steps.steady)?.range()?;
            (range.duration().share_of(report.extent?.duration()) < NEARLY_ALL).then_some(range)
        })
    });
    let select = QueryParam::new("select");
    let selected = Memo::new(move |_| parse_range(&select.get()).filter(|_| subject.is_editable()));
    let has_pins = Memo::new(move |_| {
        selected.get().is_some() || subject.run.read(|run| !pins(&run.notes).is_empty())
    });
    view! {
        <Timeline
            run_url=subject.path("")
            range=RwSignal::new(None)
            layout=subject.layout
            highlights
            steady
            on_analyse=Some(Callback::new(move |window| address.analyse(window)))
        />
        {move || has_pins.get().then(|| untrack(|| pinned(subject, selected)))}
    }
}
