//! One run: the answer first, the evidence under it, the raw numbers last.

mod actions;
mod answer;
mod case;
mod case_table;
mod columns;
mod critical_path;
mod edit;
mod failure;
mod findings;
mod header;
mod kernels;
mod log;
mod measurements;
mod missing;
mod notes;
mod operators;
mod paired;
mod pins;
mod query;
mod ranks;
mod records;
mod resources;
mod roofline;
mod scaling;
mod scope;
mod sections;
mod source;
mod state;
mod steps;
mod view;
mod what_if;

use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use ridgeline_model::api::{Event, Run, RunOrigin};
use ridgeline_model::timeline::Layout;
use ridgeline_model::{Paired, Report, TimeRange};

use crate::address::QueryParam;
use crate::api::Source;
use crate::fetch::Fetch;
use crate::timeline::layout_path;
use crate::ui::page_title;
use crate::{address, filing, live, session};
use answer::Answer;
pub use answer::Warnings;
pub use case::{distribution, fetch_samples};
use header::Header;
pub use missing::missing_run;
pub use notes::written_notes;
pub use operators::split_switch;
use paired::Variants;
pub use scope::{Offer, scope_line};
use sections::Sections;
use state::State;
use view::RunAddress;
pub use view::{report_part, reveal};

/// The run that a page is about, and what has been read of it.
#[derive(Clone, Copy)]
struct Subject {
    path: StoredValue<String>,
    /// Whether it is read through a share link.
    shared: bool,
    run: Fetch<Run>,
    report: Fetch<Report>,
    layout: Fetch<Layout>,
    address: RunAddress,
}

impl Subject {
    /// The API path of one of the run's parts, such as `/log`.
    fn path(self, part: &str) -> String {
        self.path.get_value() + part
    }

    /// Whether the notice of the run's failure already gives this reason.
    fn has_stated(self, reason: &str) -> bool {
        untrack(|| self.run.read(|run| run.error.as_ref().is_some_and(|it| it.contains(reason))))
    }

    /// Zooms the timeline to a range, and selects it.
    fn show(self, range: TimeRange) {
        let extent = untrack(|| self.report.read(|report| report.extent));
        self.address.show_step(range, extent.unwrap_or(range));
    }

    fn is_editable(self) -> bool {
        let is_whole = self.path.with_value(|path| Paired::run_of(path) == path);
        is_whole && !self.shared && session::can_write()
    }
}

/// `/runs/:id`.
#[component]
pub fn RunPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id").unwrap_or_default());
    move || view! { <RunView source=Source::Own id=id.get() /> }.into_any()
}

/// A run as `source` may see it.
#[component]
pub fn RunView(source: Source, id: String) -> impl IntoView {
    let path = StoredValue::new(source.run(&id));
    let address = RunAddress::new();
    let run = Fetch::<Run>::new(move || path.get_value());
    let has_report = Memo::new(move |_| run.read(|run| run.has_report));
    let subject = Subject {
        path,
        shared: source.is_shared(),
        run,
        report: Fetch::once_known(move || {
            has_report.get().then(|| path.get_value() + &address.report_part())
        }),
        // Asked for beside the report, which saves the timeline a round trip.
        layout: Fetch::once_known(move || {
            has_report.get().then(|| layout_path(&path.read_value()))
        }),
        address,
    };
    follow(run, id.clone());
    filing::viewing(move || {
        run.read(|run| (run.origin != RunOrigin::Sample).then(|| run.project.clone()))
    });
    let alone = QueryParam::new("alone");
    let is_pair = Memo::new(move |_| {
        alone.get().is_empty() && subject.report.read(|it| it.comparison.is_some())
    });
    let names = StoredValue::new((source, id));
    page_title(move || subject.run.read(|run| Some(run.name.clone())).unwrap_or("Run".to_owned()));
    // An import has no config or output to show meanwhile, and is soon over.
    let is_being_read = Memo::new(move |_| {
        run.read(|run| run.origin != RunOrigin::Config && !run.status.is_final())
    });
    let results = move || {
        if is_being_read.get() {
            return ().into_any();
        }
        if !has_report.get() {
            return view! { <Sections subject has_report=false /> }.into_any();
        }
        if is_pair.get() {
            let (source, id) = names.get_value();
            return view! { <Variants subject source id /><Sections subject has_report=false /> }
                .into_any();
        }
        subject
            .report
            .when_ready(move || view! { <Answer subject /><Sections subject has_report=true /> })
    };
    let content = move || view! { <Header subject /><State subject />{results} };
    let is_shown = move || run.value.read().is_some() && run.problem.read().is_none();
    let is_missing = Memo::new(move |_| {
        !subject.shared && run.problem.read().as_ref().is_some_and(|problem| problem.status == 404)
    });
    let page = move || match is_missing.get() {
        true => missing_run(&names.read_value().1, run).into_any(),
        false => run.when_ready(content),
    };
    view! {
        <div class="page result">
            {move || (!is_shown()).then(|| view! { <h1 class="visually-hidden">"Run"</h1> })}
            {page}
        </div>
    }
}

/// Keeps the run up to date.
fn follow(run: Fetch<Run>, id: String) {
    live::on_event(move |event| match event {
        Event::Run(news) if news.id == id && news.status.is_final() => run.reload(),
        Event::Run(news) if news.id == id => run.reload_soon(),
        Event::RunDeleted { id: deleted } if *deleted == id => address::go("/"),
        Event::Stale => run.reload(),
        _ => {}
    });
}
