//! Kernel time by operator, module, range, source line and class.

use leptos::prelude::*;
use ridgeline_geometry::Table;
use ridgeline_model::query::Cell;
use ridgeline_model::units::{grouped, percent};
use ridgeline_model::{GpuTimeRow, Nanos, Report, Split};

use super::Subject;
use crate::address::{History, QueryParam, set_query};
use crate::ui::{DataTable, Filter, ShowMore, Sort, SortHeader, headings, number_cells};

/// A column's name in the address, its heading, and its time in a row.
type Column = (&'static str, &'static str, fn(&GpuTimeRow) -> Nanos);

const TIMES: [Column; 4] = [
    ("total", "GPU time", |row| row.total_ns),
    ("self", "Self GPU time", |row| row.gpu_ns),
    ("backward", "Backward", |row| row.backward_ns),
    ("host", "Host time", |row| row.host_ns.unwrap_or_default()),
];

/// Whether a report divides its kernels' time by anything but their names.
pub fn has_operators(report: &Report) -> bool {
    !report.operators.is_empty() || Split::ALL.into_iter().any(|by| report.split(by).len() > 1)
}

/// A switch between splits, which the address holds under `by`, and the chosen one.
pub fn split_switch(offered: Vec<Split>) -> (AnyView, Memo<Split>) {
    let (asked, known) = (QueryParam::new("by"), offered.clone());
    let chosen = Memo::new(move |_| {
        let named = known.iter().find(|by| by.id() == asked.get());
        named.or(known.first()).copied().unwrap_or(Split::Class)
    });
    let choice = move |by: Split| {
        let choose =
            move |_| set_query(&[("by", by.id()), ("rank", ""), ("rows", "")], History::Push);
        view! {
            <button type="button" aria-pressed=move || (chosen.get() == by).to_string() on:click=choose>
                {by.label()}
            </button>
        }
    };
    let switch = view! {
        <div class="switch" role="group" aria-label="Divide the GPU time by">
            {offered.into_iter().map(choice).collect_view()}
        </div>
    };
    (switch.into_any(), chosen)
}

pub fn operators_view(subject: Subject) -> AnyView {
    let offered = Memo::new(move |_| {
        subject.report.read(|report| {
            Split::ALL.into_iter().filter(|by| !report.split(*by).is_empty()).collect::<Vec<_>>()
        })
    });
    let filter = QueryParam::new("rows");
    let card = move || {
        let offered = offered.get();
        let (switch, by) = untrack(|| split_switch(offered));
        let table = move || {
            let by = by.get();
            subject.report.value.track();
            untrack(|| table(subject, by, filter))
        };
        view! {
            <section class="card splits" aria-label="GPU time">
                <div class="card-header">{switch}<Filter label="Filter rows" filter /></div>
                {table}
            </section>
        }
    };
    card.into_any()
}

fn table(subject: Subject, by: Split, filter: QueryParam) -> AnyView {
    let (rows, all) =
        subject.report.read(|report| (report.split(by).to_vec(), report.gpu_time.total_ns));
    let says_more = |(id, _, time): &Column| match *id {
        "total" => true,
        "self" => rows.iter().any(|row| row.gpu_ns != row.total_ns),
        _ => rows.iter().any(|row| time(row) > Nanos::ZERO),
    };
    let columns: Vec<Column> = TIMES.into_iter().filter(says_more).collect();
    // An operator that only calls another would otherwise stand above it.
    let is_flat = by == Split::Operator && columns.iter().any(|(id, ..)| *id == "self");
    let (usual, _, shared) = TIMES[usize::from(is_flat)];
    let ids = columns.iter().map(|(id, ..)| *id).chain(["name", "count"]).collect();
    let (sort, limit) = (Sort::in_address("rank", usual, ids), RwSignal::new(50));
    let outside = all - rows.iter().map(|row| row.gpu_ns).sum();
    let arranged = Memo::new(move |_| {
        let (wanted, sort) = (filter.get().to_lowercase(), sort.get());
        let matches = |row: &&GpuTimeRow| {
            wanted.split_whitespace().all(|word| row.name.to_lowercase().contains(word))
        };
        let mut rows: Vec<GpuTimeRow> = rows.iter().filter(matches).cloned().collect();
        rows.sort_by(|a, b| {
            sort.direct(match TIMES.iter().find(|(id, ..)| *id == sort.column) {
                Some((.., time)) => time(a).cmp(&time(b)),
                None if sort.column == "count" => a.count.cmp(&b.count),
                None => a.name.cmp(&b.name),
            })
        });
        rows
    });
    let sorting = |column: &'static str, label: &'static str| {
        view! { <SortHeader sort column number={column != "name"}>{label}</SortHeader> }.into_any()
    };
    let mut titles = vec![sorting("name", by.label())];
    titles.extend(headings(&[], &["Of kernel time"], &[]));
    titles.extend(columns.iter().map(|(id, label, _)| sorting(id, label)));
    titles.push(sorting(
        "count",
        if matches!(by, Split::Line | Split::Class) { "Kernels" } else { "Calls" },
    ));
    let shown = move || {
        let row = |own: &GpuTimeRow| row(subject, own, shared(own).share_of(all), &columns);
        arranged.read().iter().take(limit.get()).map(row).collect::<Vec<_>>()
    };
    let data = Callback::new(move |()| {
        let values = |row: &GpuTimeRow| {
            let figures = [row.count as i64, row.gpu_ns.0, row.total_ns.0, row.backward_ns.0];
            let host = row.host_ns.map_or(Cell::Null, |time| Cell::Integer(time.0));
            [Cell::Text(row.name.clone())]
                .into_iter()
                .chain(figures.map(Cell::Integer))
                .chain([host])
                .collect()
        };
        let header = [by.id(), "count", "gpu_ns", "total_ns", "backward_ns", "host_ns"];
        Table::of(&header, &arranged.read().iter().map(values).collect::<Vec<_>>())
    });
    let total = Signal::derive(move || arranged.read().len());
    let rest = (outside > Nanos::ZERO).then(|| format!(", of which {outside} is in no row here"));
    let note = format!(
        "The kernels take {all} in all{}. A name leads to its longest kernel on the timeline.",
        rest.unwrap_or_default(),
    );
    view! {
        <DataTable label="GPU time" headings=titles data>{shown}</DataTable>
        <p class="no-match" hidden=move || total.get() != 0>"No row matches."</p>
        <ShowMore limit total />
        <p class="card-note">{note}</p>
    }
    .into_any()
}

fn row(subject: Subject, row: &GpuTimeRow, share: f64, columns: &[Column]) -> AnyView {
    let times = columns.iter().map(|(.., time)| Some(time(row)).filter(|time| *time > Nanos::ZERO));
    let figures =
        times.map(|time| time.map(|time| time.to_string())).chain([Some(grouped(row.count))]);
    let (name, longest) = (row.name.clone(), row.longest);
    let label = match longest.is_empty() {
        true => view! { <span class="mono">{name}</span> }.into_any(),
        false => view! { <button type="button" class="to-timeline mono" on:click=move |_| subject.show(longest)>{name}</button> }.into_any(),
    };
    // An operator that only calls others has time but no share, and "0%" beside that would mislead.
    let share = (share > 0.0).then(|| {
        let width = format!("{:.1}%", share.min(1.0) * 100.0);
        view! { {percent(share)}<span class="share"><span style:width=width /></span> }
    });
    view! {
        <tr>
            <th scope="row" class="split-name">{label}</th>
            <td class="number">{share}</td>
            {number_cells(figures)}
        </tr>
    }
    .into_any()
}
