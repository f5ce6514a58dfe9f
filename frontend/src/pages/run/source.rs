//! Inside a kernel: its source with the counters of each line, and its SASS on request.

use leptos::prelude::*;
use ridgeline_geometry::listing::{Row, rows, table};
use ridgeline_model::kernel_name::short_kernel;
use ridgeline_model::listing::{LineCounters, Listing, Listings};
use ridgeline_model::text::file_name;
use ridgeline_model::units::{counted, grouped, percent};

use super::Subject;
use crate::address::QueryParam;
use crate::fetch::Fetch;
use crate::ui::{Checkbox, DataTable, Select, ShowMore, headings};

/// A line with less of the samples than this has too few for a reason to mean much.
const TELLING_SHARE: f64 = 0.01;

pub fn source_view(subject: Subject) -> AnyView {
    let cases = Memo::new(move |_| {
        subject.report.read(|report| {
            let cases =
                report.measurements.iter().enumerate().filter(|(_, it)| !it.lines.is_empty());
            cases.map(|(at, case)| (at.to_string(), short_kernel(&case.label))).collect::<Vec<_>>()
        })
    });
    let asked = QueryParam::new("case");
    let chosen = Memo::new(move |_| {
        let cases = cases.read();
        let case = cases.iter().find(|(at, _)| *at == asked.get()).or(cases.first());
        case.map(|(at, _)| at.clone()).unwrap_or_default()
    });
    let listings = Fetch::<Listings>::new(move || {
        subject.path(&format!("/measurements/{}/source", chosen.get()))
    });
    let (sass, order) = (QueryParam::new("sass"), QueryParam::new("worst"));
    let switch = |label, param: QueryParam| {
        let on_change = move |on| param.set(if on { "true" } else { "" });
        view! { <Checkbox label checked=Signal::derive(move || is_on(param)) on_change /> }
    };
    let has_both = move || {
        listings
            .read(|all| all.listings.iter().any(|it| !it.sass.is_empty() && !it.files.is_empty()))
    };
    let cards = listings.view(move |all| {
        all.listings.into_iter().map(|it| card(it, subject.shared, sass, order)).collect::<Vec<_>>()
    });
    view! {
        <div class="row source-controls">
            <label class="row" hidden=move || { cases.read().len() < 2 }>
                "Case"
                <Select options=cases value=chosen on_change=move |at: String| asked.set(&at) />
            </label>
            {switch("Most stalls first", order)}
            <span class="row" hidden=move || !has_both()>{switch("Show SASS", sass)}</span>
        </div>
        {cards}
    }
    .into_any()
}

fn is_on(param: QueryParam) -> bool {
    param.get() == "true"
}

fn card(listing: Listing, is_shared: bool, sass: QueryParam, order: QueryParam) -> AnyView {
    let (name, samples) = (listing.kernel.clone(), listing.total.get(LineCounters::SAMPLES));
    let mut lines = listing.files.iter().flat_map(|file| &file.lines);
    let hidden = (is_shared && lines.all(|line| line.text.is_none()))
        .then_some("This link does not include the source code. ");
    let first = if listing.files.is_empty() { "Offset" } else { "Line" };
    let mut titles = headings(&[], &[first], &["Code"]);
    titles.extend(headings(
        &[],
        &["Stall samples"],
        &["Main stall reason", "Bank conflicts", "Uncoalesced"],
    ));
    titles.extend(headings(&[], &["Instructions"], &[]));
    let (listing, limit) = (StoredValue::new(listing), RwSignal::new(500));
    let total =
        Signal::derive(move || rows(&listing.read_value(), is_on(sass), is_on(order)).len());
    let shown = move || {
        let listing = listing.read_value();
        let rows = rows(&listing, is_on(sass), is_on(order)).into_iter().take(limit.get());
        rows.map(|it| row(it, &listing)).collect::<Vec<_>>()
    };
    let data = Callback::new(move |()| {
        let listing = listing.read_value();
        table(&listing, &rows(&listing, is_on(sass), is_on(order)))
    });
    view! {
        <section class="card source" aria-label=short_kernel(&name)>
            <div class="card-header">
                <h2 class="case-title" title=name.clone()>{short_kernel(&name)}</h2>
                <span class="muted">{counted(samples, "stall sample")}</span>
            </div>
            <DataTable label="Counters by line" headings=titles data>{shown}</DataTable>
            <ShowMore limit total />
            <p class="card-note">
                {hidden}
                "A warp stalls where it needs a value, which may be some lines after the slow load. Inlined code may count for its caller's line too. Instructions are counted by warp."
            </p>
        </section>
    }
    .into_any()
}

fn row(row: Row, listing: &Listing) -> AnyView {
    let (place, text, counters) = match row {
        Row::File(path) => {
            let (path, name) = (path.to_owned(), file_name(path).to_owned());
            return view! { <tr class="file"><th scope="colgroup" colspan="7" title=path>{name}</th></tr> }.into_any();
        }
        Row::Line(line) => (line.number.to_string(), line.text.clone(), &line.counters),
        Row::Sass(it) => (format!("{:#06x}", it.offset), Some(it.text.clone()), &it.counters),
    };
    let figures = counters.figures(&listing.total);
    let faults = [figures.conflict_label(), figures.uncoalesced_label()];
    let class = match row {
        Row::Sass(_) if !listing.files.is_empty() => "sass",
        _ if faults.iter().any(Option::is_some) => "faulty",
        _ => "",
    };
    let share = figures.stall_share.filter(|share| *share > 0.0).map(|share| {
        let width = format!("{:.1}%", share.min(1.0) * 100.0);
        view! { {percent(share)}<span class="share"><span style:width=width /></span> }
    });
    let reason = figures.stall_reason.filter(|_| figures.stall_share >= Some(TELLING_SHARE));
    let badge = |label: Option<String>| {
        view! { <td>{label.map(|label| view! { <span class="badge bad">{label}</span> })}</td> }
    };
    let executed = Some(counters.get(LineCounters::EXECUTED)).filter(|count| *count > 0);
    view! {
        <tr class=class>
            <th scope="row" class="number">{place}</th>
            <td class="code">{text}</td>
            <td class="number">{share}</td>
            <td class="reason">{reason}</td>
            {faults.map(badge)}
            <td class="number">{executed.map(grouped)}</td>
        </tr>
    }
    .into_any()
}
