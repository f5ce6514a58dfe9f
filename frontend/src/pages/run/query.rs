//! SQL on the trace's tables. The address holds the statement that was run, under `sql`.

use leptos::ev::{KeyboardEvent, SubmitEvent};
use leptos::prelude::*;
use leptos::task::spawn_local;
use ridgeline_geometry::Table;
use ridgeline_model::query::{Cell, QueryRequest, QueryResult, STARTERS, TABLES};
use ridgeline_model::units::{counted, grouped};
use ridgeline_model::{Nanos, TimeRange};

use super::Subject;
use crate::address::QueryParam;
use crate::api::{self, Answer};
use crate::ui::{Button, DataTable, Facts, Loading, Notice, Prose, ShowMore, Tone};

pub fn query_view(subject: Subject) -> AnyView {
    let (asked, again) = (QueryParam::new("sql"), Trigger::new());
    let typed = RwSignal::new(STARTERS[0].1.to_owned());
    // `Some(None)` is a query under way.
    let answer = RwSignal::new(None::<Option<Answer<QueryResult>>>);
    let latest = StoredValue::new(0_u32);
    Effect::new(move || {
        again.track();
        let (sql, turn) = (asked.get(), latest.get_value() + 1);
        latest.set_value(turn);
        answer.set((!sql.is_empty()).then_some(None));
        if !sql.is_empty() {
            typed.set(sql.clone());
            let path = subject.path("/query");
            spawn_local(async move {
                let result = api::post(&path, &QueryRequest { sql }).await;
                if latest.try_get_value() == Some(turn) {
                    answer.set(Some(Some(result)));
                }
            });
        }
    });
    let run =
        move |sql: &str| if sql == asked.get_untracked() { again.notify() } else { asked.set(sql) };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        run(typed.get_untracked().trim());
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            run(typed.get_untracked().trim());
        }
    };
    let starter = move |(question, sql): (&'static str, &'static str)| {
        view! { <Button class="small" on_click=move || run(sql)>{question}</Button> }
    };
    let tables =
        TABLES.map(|table| (table.name.to_owned(), format!("{}: {}", table.row, table.columns)));
    let result = move || match answer.get() {
        None => ().into_any(),
        Some(None) => view! { <Loading /> }.into_any(),
        Some(Some(Err(problem))) => {
            view! { <Notice tone=Tone::Bad><Prose text=problem.detail /></Notice> }.into_any()
        }
        Some(Some(Ok(result))) => untrack(|| rows(subject, result)),
    };
    view! {
        <form class="card card-body stack query" on:submit=submit>
            <div class="row" role="group" aria-label="Queries to start from">{STARTERS.map(starter).into_iter().collect_view()}</div>
            <textarea
                class="mono"
                rows="5"
                spellcheck="false"
                aria-label="SQL"
                prop:value=move || typed.get()
                on:input=move |event| typed.set(event_target_value(&event))
                on:keydown=on_key
            />
            <div class="row">
                <button class="button primary">"Run query"</button>
                <span class="muted">"One SELECT in SQLite's dialect, on the whole trace. Times are in nanoseconds."</span>
            </div>
            <details>
                <summary>"Tables and columns"</summary>
                <Facts facts=tables.to_vec() class="changes" />
            </details>
        </form>
        {result}
    }
    .into_any()
}

fn rows(subject: Subject, result: QueryResult) -> AnyView {
    let column = |name: &str| result.columns.iter().position(|it| it == name);
    let ends = column("start_ns").zip(column("end_ns"));
    let is_number = |at: usize| !result.rows.iter().any(|row| matches!(row[at], Cell::Text(_)));
    let heading = |(at, name): (usize, &String)| {
        view! { <th scope="col" class:number=is_number(at)>{name.clone()}</th> }.into_any()
    };
    let mut headings: Vec<AnyView> = result.columns.iter().enumerate().map(heading).collect();
    headings.extend(ends.map(|_| view! { <th scope="col">"Timeline"</th> }.into_any()));
    let title = match result.truncated {
        true => {
            format!("The first {}; the rest was left out", counted(result.rows.len() as u64, "row"))
        }
        false => counted(result.rows.len() as u64, "row"),
    };
    let (total, limit) = (Signal::stored(result.rows.len()), RwSignal::new(50));
    let result = StoredValue::new(result);
    let is_time = move |at: usize| result.read_value().columns[at].ends_with("_ns");
    let cell = move |(at, cell): (usize, &Cell)| match cell.clone() {
        Cell::Text(text) => {
            view! { <td><div class="truncate" title=text.clone()>{text.clone()}</div></td> }
                .into_any()
        }
        Cell::Null => view! { <td class="muted">"–"</td> }.into_any(),
        Cell::Integer(time @ 0..) if is_time(at) => {
            view! { <td class="number">{grouped(time.unsigned_abs())}</td> }.into_any()
        }
        number => view! { <td class="number">{number.to_string()}</td> }.into_any(),
    };
    let row = move |cells: &Vec<Cell>| {
        let place = ends.map(|(start, end)| match (&cells[start], &cells[end]) {
            (Cell::Integer(start), Cell::Integer(end)) if start < end => {
                let range = TimeRange::new(Nanos(*start), Nanos(*end));
                view! { <td><button type="button" class="to-timeline" on:click=move |_| subject.show(range)>"Show"</button></td> }.into_any()
            }
            _ => cell((start, &Cell::Null)),
        });
        view! { <tr>{cells.iter().enumerate().map(cell).collect::<Vec<_>>()}{place}</tr> }
            .into_any()
    };
    let shown =
        move || result.read_value().rows.iter().take(limit.get()).map(row).collect::<Vec<_>>();
    let data = Callback::new(move |()| {
        let result = result.read_value();
        Table::of(&result.columns.iter().map(String::as_str).collect::<Vec<_>>(), &result.rows)
    });
    view! {
        <section class="card query-rows" aria-label="Answer">
            <div class="card-header"><h2>{title}</h2></div>
            <DataTable label="Query" headings data>{shown}</DataTable>
            <ShowMore limit total />
        </section>
    }
    .into_any()
}
