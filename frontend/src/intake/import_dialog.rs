//! Asks whether several files belong together, with the answer that their content suggests.

use leptos::prelude::*;
use leptos::task::spawn_local;
use ridgeline_geometry::dropped::sort_by_recording;
use ridgeline_model::api::{Survey, SurveyedFile};
use ridgeline_model::{Comparison, Unit};
use web_sys::File;

use super::Uploads;
use crate::api::{self, Upload};
use crate::filing::FilingFields;
use crate::lazy::lazy;
use crate::ui::{Button, Dialog, Field, Glyph, Icon, Select};

type Files = RwSignal<Vec<File>, LocalStorage>;

/// How much of all the files together the server is shown.
const SURVEYED_BYTES: f64 = 32e6;
/// The least that it is shown of each, since a format is told by its first MiB.
const LEAST_BYTES: f64 = 1.1e6;

/// Opens whenever `files` is given some.
#[component]
pub fn ImportDialog(files: Files, uploads: Uploads) -> impl IntoView {
    let open = RwSignal::new(false);
    Effect::new(move || open.set(!files.read().is_empty()));
    let title = Signal::derive(move || format!("Import {} files", files.read().len()));
    let content = move || {
        files.track();
        questions(files, uploads, open)
    };
    view! { <Dialog open title>{content}</Dialog> }
}

lazy! {
    in forms;
    fn questions(files: Files, uploads: Uploads, open: RwSignal<bool>) {
        view! { <Questions files=files.get_untracked() uploads open /> }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Grouping {
    One,
    /// As the survey has them, where that is neither of the others.
    Jobs,
    Each,
}

impl Grouping {
    fn suggested(survey: &Survey) -> Self {
        match survey.runs.len() {
            1 => Self::One,
            runs if runs < survey.files.len() => Self::Jobs,
            _ => Self::Each,
        }
    }

    fn runs(self, survey: &Survey) -> Vec<Vec<usize>> {
        match self {
            Self::One => vec![(0..survey.files.len()).collect()],
            Self::Jobs => survey.runs.clone(),
            Self::Each => (0..survey.files.len()).map(|at| vec![at]).collect(),
        }
    }
}

/// The runs to make, the one recorded first at the front.
#[derive(Clone, Default, PartialEq)]
struct Plan {
    runs: Vec<Vec<usize>>,
    /// How many of them a comparison would take; 0 if there can be none.
    comparable: usize,
    /// Whether their order comes from their content, and not from their files' dates.
    is_dated: bool,
}

impl Plan {
    fn new(grouping: Grouping, survey: &Survey, files: &[File]) -> Self {
        let mut runs = grouping.runs(survey);
        let modified: Vec<_> = files.iter().map(|file| file.last_modified() as i64).collect();
        let is_dated = sort_by_recording(&mut runs, &survey.files, &modified);
        let count =
            runs.iter().filter(|run| run.iter().any(|at| !survey.files[*at].is_log)).count();
        let comparable = if (2..=Comparison::MAX_RUNS).contains(&count) { count } else { 0 };
        Self { runs, comparable, is_dated }
    }
}

/// What the server makes of the files' starts. Where it cannot say, each is a run.
async fn look_at(files: Vec<File>) -> Survey {
    let share = (SURVEYED_BYTES / files.len() as f64).max(LEAST_BYTES).floor();
    let start = |file: &File| {
        let start = file.slice_with_f64_and_f64(0.0, share).ok()?;
        File::new_with_blob_sequence(&js_sys::Array::of1(&start), &file.name()).ok()
    };
    let starts: Vec<File> = files.iter().filter_map(start).collect();
    let survey = api::upload("/imports/survey", Upload::Bundle(&starts), |_| {}).await.ok();
    survey.filter(|it: &Survey| it.files.len() == files.len()).unwrap_or_else(|| Survey {
        files: vec![SurveyedFile::default(); files.len()],
        runs: (0..files.len()).map(|at| vec![at]).collect(),
    })
}

#[component]
fn Questions(files: Vec<File>, uploads: Uploads, open: RwSignal<bool>) -> impl IntoView {
    let (survey, chosen) = (RwSignal::new(None), RwSignal::new(None));
    let looking = look_at(files.clone());
    spawn_local(async move { _ = survey.try_set(Some(looking.await)) });
    let files = StoredValue::new_local(files);
    let suggested = Memo::new(move |_| survey.read().as_ref().map(Grouping::suggested));
    let grouping = Memo::new(move |_| chosen.get().or(suggested.get()));
    let plan = Memo::new(move |_| {
        let known = grouping.get().zip(survey.get());
        known.map(|(how, survey)| Plan::new(how, &survey, &files.read_value())).unwrap_or_default()
    });
    let base = RwSignal::new(0);
    let import = move |compares: bool| {
        let Plan { mut runs, comparable, .. } = plan.get_untracked();
        if compares {
            runs[..=base.get_untracked()].rotate_right(1);
        }
        let files = files.get_value();
        let groups = runs.iter().map(|run| run.iter().map(|at| files[*at].clone()).collect());
        uploads.import(groups.collect(), if compares { comparable } else { 0 });
        open.set(false);
    };
    let option = move |value: Grouping, label: &'static str, example: &'static str| {
        let choose = move |_| {
            chosen.set(Some(value));
            base.set(0);
        };
        view! {
            <label class="option" hidden=move || value == Grouping::Jobs && suggested.get() != Some(value)>
                <input type="radio" name="grouping" prop:checked=move || grouping.get() == Some(value) on:change=choose />
                <span class="field-label">{label}</span>
                <span class="field-help">{example}</span>
            </label>
        }
    };
    let rows = move || {
        let survey = survey.read();
        let row = |(at, file)| file_row(file, survey.as_ref().map(|it: &Survey| &it.files[at]));
        files.read_value().iter().enumerate().map(row).collect::<Vec<_>>()
    };
    let is_waiting = Signal::derive(move || survey.read().is_none());
    view! {
        <ul class="file-list" tabindex="0" aria-label="Files">{rows}</ul>
        <fieldset class="options" aria-label="How many runs to make">
            {option(Grouping::One, "One run", "The ranks of a job, or a trace with its nvidia-smi log or its graphs' capture")}
            {option(Grouping::Jobs, "A run for every job", "The ranks of each job stay together")}
            {option(Grouping::Each, "A run for each", "Before and after a change, to compare")}
        </fieldset>
        {move || base_field(&plan.read(), &files.read_value(), base)}
        <FilingFields filing=uploads.filing />
        <div class="dialog-actions">
            <span class="muted spacer" role="status">{move || is_waiting.get().then_some("Looking at the files…")}</span>
            <Button on_click=move || open.set(false)>"Cancel"</Button>
            {move || match plan.read().comparable {
                0 => view! { <Button class="primary" disabled=is_waiting on_click=move || import(false)>"Import"</Button> }.into_any(),
                _ => view! {
                    <Button on_click=move || import(false)>"Import"</Button>
                    <Button class="primary" icon=Glyph::Compare on_click=move || import(true)>"Compare"</Button>
                }.into_any(),
            }}
        </div>
    }
}

fn base_field(plan: &Plan, files: &[File], base: RwSignal<usize>) -> Option<AnyView> {
    let option = |(position, run): (usize, &Vec<usize>)| {
        let more =
            if run.len() > 1 { format!(" and {} more", run.len() - 1) } else { String::new() };
        (position.to_string(), files[run[0]].name() + &more)
    };
    let options: Vec<_> = plan.runs.iter().take(plan.comparable).enumerate().map(option).collect();
    let first = &options.first()?.1;
    let reason = match plan.is_dated {
        true => format!("{first} was recorded first."),
        false => format!("Not all say when they were recorded, and {first} was saved first."),
    };
    let field = view! {
        <Field label="Base of the comparison">
            <Select
                options
                value=Signal::derive(move || base.get().to_string())
                on_change=move |position: String| base.set(position.parse().unwrap_or_default())
            />
            <span class="field-help">{reason}</span>
        </Field>
    };
    Some(field.into_any())
}

fn file_row(file: &File, surveyed: Option<&SurveyedFile>) -> AnyView {
    let kind = surveyed.and_then(|it| match it.is_capture {
        true => Some("capture of graphs".to_owned()),
        false => it.rank.map(|rank| format!("rank {rank}")).or(it.format.clone()),
    });
    view! {
        <li>
            <Icon glyph=Glyph::File />
            <span class="truncate spacer">{file.name()}</span>
            {kind.map(|kind| view! { <span class="tag">{kind}</span> })}
            <span class="faint">{Unit::Bytes.format(file.size())}</span>
        </li>
    }
    .into_any()
}
