//! The notes that are pinned to ranges, under the timeline.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use ridgeline_geometry::pins::{pins, with_pin};
use ridgeline_model::TimeRange;
use ridgeline_model::api::{Run, RunEdit, SeenNotes};

use super::Subject;
use crate::api;
use crate::ui::Task;

/// The list, and a field for a further note while a range is `selected`.
pub fn pins_view(subject: Subject, selected: Memo<Option<TimeRange>>) -> AnyView {
    let (text, saving) = (RwSignal::new(String::new()), Task::default());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let Some(range) = selected.get_untracked() else { return };
        let seen = untrack(|| subject.run.read(|run| run.notes.clone()));
        let notes = Some(with_pin(&seen, range, &text.get_untracked()));
        let seen =
            Some(SeenNotes { hypothesis: None, change: None, outcome: None, notes: Some(seen) });
        let (path, edit) = (subject.path(""), RunEdit { notes, seen, ..RunEdit::default() });
        saving.run(async move {
            let answer = api::patch::<Run>(&path, &edit).await;
            subject.run.reloaded().await;
            answer?;
            text.try_set(String::new());
            Ok(())
        });
    };
    let item = move |(range, note): (TimeRange, String)| {
        let place = format!("At {}, for {}", range.start, range.duration());
        view! {
            <li>
                <button type="button" class="to-timeline" on:click=move |_| subject.show(range)>{place}</button>
                " " {note}
            </li>
        }
    };
    let list =
        move || subject.run.read(|run| pins(&run.notes)).into_iter().map(item).collect_view();
    view! {
        <section class="card card-body stack pins" aria-label="Pinned notes">
            <h2>"Pinned notes"</h2>
            <ul>{list}</ul>
            <form class="row" hidden=move || selected.get().is_none() on:submit=submit>
                <input
                    aria-label="Note on the selection"
                    placeholder="A note on the selection"
                    autocomplete="off"
                    prop:value=move || text.get()
                    on:input=move |event| text.set(event_target_value(&event))
                />
                <button class="button" disabled=move || text.read().trim().is_empty()>"Pin note"</button>
            </form>
        </section>
    }
    .into_any()
}
