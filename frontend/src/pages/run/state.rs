//! A run that has not succeeded: what it waits for, how far it is, or why it ended.

use leptos::prelude::*;
use ridgeline_model::api::{Progress, Run, RunStatus};

use super::Subject;
use super::failure::Failure;
use crate::api;
use crate::lazy::lazy;
use crate::ui::{Button, Glyph, Notice, ProgressBar, Prose, Task};

lazy! {
    in details;
    fn failure(subject: Subject) { view! { <Failure subject /> } }
}

#[component]
pub fn State(subject: Subject) -> impl IntoView {
    let status = Memo::new(move |_| subject.run.read(|run| run.status));
    move || match status.get() {
        RunStatus::Queued | RunStatus::Running => view! { <Underway subject /> }.into_any(),
        RunStatus::Failed => failure(subject),
        RunStatus::Cancelled => {
            view! { <Notice>"This run was cancelled before it finished."</Notice> }.into_any()
        }
        RunStatus::Succeeded => ().into_any(),
    }
}

fn activity(run: &Run) -> String {
    let (said, otherwise) = match run.status {
        RunStatus::Queued => (run.waiting_for.as_ref(), "Waiting for a runner."),
        _ => (run.progress.as_ref().map(|progress| &progress.message), "Starting"),
    };
    said.filter(|said| !said.is_empty()).map_or(otherwise, String::as_str).to_owned()
}

fn steps(run: &Run) -> Option<(u32, u32)> {
    let Progress { done, total, .. } = run.progress.as_ref()?;
    (*total > 0).then_some((*done, *total))
}

fn remark(run: &Run) -> String {
    let steps = steps(run).map(|(done, total)| format!("{done} of {total} steps done."));
    let attempt = (run.attempts > 1).then(|| format!("Attempt {}.", run.attempts));
    let promise = Some("The result will appear here by itself.".to_owned());
    [steps, attempt, promise].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

#[component]
fn Underway(subject: Subject) -> impl IntoView {
    let run = subject.run;
    let task = Task::default();
    let cancel = move || {
        let path = subject.path("/cancel");
        task.run(async move {
            api::post_empty::<Run>(&path).await?;
            run.reloaded().await;
            Ok(())
        });
    };
    let cancel = subject.is_editable().then(|| {
        view! { <Button icon=Glyph::Stop disabled=task.busy on_click=cancel>"Cancel run"</Button> }
    });
    let fraction = Signal::derive(move || {
        run.read(steps).map(|(done, total)| f64::from(done) / f64::from(total))
    });
    let is_queued = untrack(|| run.read(|run| run.status == RunStatus::Queued));
    let middle = match is_queued {
        true => (!subject.shared)
            .then(|| view! { <p><a href="/runners">"See the runners"</a></p> })
            .into_any(),
        false => view! { <ProgressBar fraction label="Progress" /> }.into_any(),
    };
    view! {
        <section class="card underway" aria-label="Progress">
            <div class="stack">
                <p class="underway-activity">{move || view! { <Prose text=run.read(activity) /> }}</p>
                {middle}
                <p class="muted">{move || run.read(remark)}</p>
            </div>
            {cancel}
        </section>
    }
}
