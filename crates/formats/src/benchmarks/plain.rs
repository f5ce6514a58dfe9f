//! A plain table of name, time and unit, which is also what the CSV export writes.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use ridgeline_model::spreadsheet::unguard;
use ridgeline_model::{CaseStatus, Measurement, Recording, Repetition, Unit};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::outcome::OutcomeColumn;
use super::own_table;
use super::totals::Totals;
use crate::cases::{Identity, both_verified, identity, prevails};
use crate::error::excerpt;
use crate::format::Format;
use crate::input::Input;
use crate::tally::{Note, Tally};
use crate::text::units::nanoseconds_in;
use crate::text::{Header, Heading, Row, Table, is_missing, parameter};
use crate::{Limit, Problem};

pub(crate) const FORMAT: Format =
    Format::new("CSV of timings", |head| Table::locate(head, is_header).is_some(), read);

const NOT_A_ROW: Note = Note("line", "Skipped {} with no time");
const TOTAL: Note = Note("line", "Skipped {} with the total or average of those above");
const UNUSED: Note =
    Note("column", "Ignored {}; a heading such as `param:size` makes one a parameter");
const INFERRED: Note =
    Note("column", "Took {} for a parameter, since rows of one name differ there");

pub(super) const NAME: &[&str] = &["name", "benchmark", "benchmarkname", "case", "test", "kernel"];
pub(super) const TIME: [&str; 5] = ["time", "realtime", "duration", "elapsed", "latency"];
const STATUS: &[&str] = &["status"];
const UNIT: &[&str] = &["unit", "units", "timeunit"];
const WORK: &[&str] = &["bytes", "flops"];
/// Rows that agree here are samples of one process. Without it, each row is a repetition.
const PROCESS: &[&str] = &["process", "pid"];

/// Columns that are read by name, or that say nothing about which case a row is.
pub(super) const UNDERSTOOD: &[&str] = &[
    "",
    "reason",
    "samples",
    "processes",
    "minns",
    "meanns",
    "p95ns",
    "maxns",
    "processnoise",
    "run",
    "rep",
    "repeat",
    "repetition",
    "trial",
    "sample",
    "iteration",
    "iterations",
    "cputime",
    "id",
    "index",
    "#",
    "date",
    "timestamp",
    "note",
    "notes",
    "comment",
    "comments",
];

fn is_header(header: &Header) -> bool {
    header.has(NAME) && time_column(header).is_some() && !header.has_figures()
}

/// The column of times, with the unit in its heading: `time (ms)` or `time_ms`.
fn time_column(header: &Header) -> Option<(usize, &str)> {
    TIME.iter().find_map(|word| {
        let mut headings = header.0.iter().enumerate();
        headings.find_map(|(column, heading)| Some((column, time_unit(heading, word)?)))
    })
}

/// The unit, which may be empty, of a heading that is `word` with or without one.
pub(super) fn time_unit<'a>(heading: &'a Heading, word: &str) -> Option<&'a str> {
    match heading.key.strip_prefix(word)? {
        "" => Some(&heading.unit),
        // A plural, as in `times`, names no unit.
        "s" if heading.name.len() == heading.key.len() => Some(&heading.unit),
        // `time_min` is the least time, and not one in minutes.
        "min" => None,
        unit => nanoseconds_in(unit).map(|_| unit),
    }
}

/// What a column that is not read by its name says of a row.
enum Role {
    Outcome(OutcomeColumn),
    Parameter,
}

/// The roles of columns by their keys.
type Roles<'a> = FxHashMap<&'a str, Role>;

/// A row with the column of its time and that column's unit.
type Timed<'a> = (&'a Row, (usize, &'a str));

fn read(input: Input) -> Result<Recording, Problem> {
    match own_table::given_columns(input.options) {
        Some(_) => own_table::read(input),
        None => read_rows(Table::open(input, is_header)?, |_| true, None),
    }
}

/// Reads the rows that `is_wanted` takes. A table with no column of names gives them all `name`.
pub(super) fn read_rows(
    mut table: Table,
    is_wanted: impl Fn(&Row) -> bool,
    name: Option<&str>,
) -> Result<Recording, Problem> {
    let is_figure = |heading: &Heading| {
        WORK.contains(&&*heading.key) || TIME.iter().any(|word| time_unit(heading, word).is_some())
    };
    table.learn_decimal_mark(|row, column| row.header.0.get(column).is_some_and(is_figure), None);
    let mut rows = Vec::new();
    while let Some(mut row) = table.next_row()? {
        row.check_width()?;
        if is_wanted(&row) {
            row.cells.iter_mut().for_each(|cell| *cell = cell.nfc().collect());
            rows.push(row);
        }
    }
    let sections = rows.chunk_by(|a, b| Rc::ptr_eq(&a.header, &b.header));
    let timed =
        sections.flat_map(|rows| rows.iter().zip(time_column(&rows[0].header).into_iter().cycle()));
    let (mut tally, mut totals) = (Tally::default(), Totals::default());
    let mut rows: Vec<Timed> = Vec::new();
    for (row, column) in timed {
        match totals.take(row, column.0)? {
            true => tally.count_line(TOTAL, row.line),
            false => rows.push((row, column)),
        }
    }

    let roles = roles(&rows, &mut tally);
    let described = rows.iter().map(|(row, _)| describe(row, &roles));
    let mut described = described.collect::<Result<Vec<_>, _>>()?;
    if let Some(name) = name {
        described.iter_mut().for_each(|case| name.clone_into(&mut case.name));
    }
    tell_apart_by_work(&mut described, &mut tally);
    let mut cases: IndexMap<Identity, (Measurement, IndexSet<String>)> = IndexMap::new();
    for (&(row, column), described) in rows.iter().zip(described) {
        let is_measured = described.status == CaseStatus::Measured;
        let time = if is_measured { time(row, column)? } else { None };
        // The export gives a case with no time a row all the same, and says that it was measured.
        let is_stated = !is_measured
            || described.verified == Some(false)
            || row.text(STATUS).eq_ignore_ascii_case("measured");
        if time.is_none() && !is_stated {
            tally.count_line(NOT_A_ROW, row.line);
            continue;
        }
        if described.name.is_empty() {
            return Err(row.problem("this row has a result and no name. Name every row."));
        }
        let first = || (described.clone(), IndexSet::new());
        let (case, processes) = cases.entry(identity(&described)).or_insert_with(first);
        if prevails(described.status, case.status) {
            *case = described;
        } else if is_measured {
            case.verified = both_verified(case.verified, described.verified);
        }
        let process = Some(row.text(PROCESS)).filter(|process| !process.is_empty());
        let (position, _) = processes
            .insert_full(process.map_or_else(|| format!("line {}", row.line), str::to_owned));
        case.repetitions.resize(processes.len(), Repetition::default());
        case.repetitions[position].samples_ns.extend(time);
        Limit::Cases.check(cases.len())?;
    }
    Ok(Recording {
        measurements: cases.into_values().map(|(case, _)| case).collect(),
        warnings: tally.into_warnings(),
        ..Recording::default()
    })
}

/// Finds the unknown columns that say whether a row failed, and those in which rows of one name
/// differ. Ignoring such a column, a size for example, would pool different cases.
fn roles<'a>(rows: &[Timed<'a>], tally: &mut Tally) -> Roles<'a> {
    let mut rows_by_name: FxHashMap<&str, usize> = FxHashMap::default();
    // Each unknown column's heading, and its cells that are not empty with their rows' names.
    let mut columns: IndexMap<&str, (&str, Vec<_>)> = IndexMap::new();
    for &(row, (time, _)) in rows {
        let name = row.header.find(NAME);
        *rows_by_name.entry(row.at(name)).or_default() += 1;
        for (column, (heading, cell)) in row.header.0.iter().zip(&row.cells).enumerate() {
            let key = heading.key.as_str();
            let is_known = column == time
                || Some(column) == name
                || key.starts_with("param:")
                || OutcomeColumn::documented(key).is_some()
                || [UNIT, PROCESS, WORK, UNDERSTOOD].iter().any(|keys| keys.contains(&key));
            if !is_known && !cell.is_empty() {
                let (_, cells) = columns.entry(key).or_insert((&heading.name, Vec::new()));
                cells.push((row.at(name), cell.as_str()));
            }
        }
    }
    let mut roles = Roles::default();
    for (key, (heading, mut cells)) in columns {
        let texts: Vec<&str> = cells.iter().map(|(_, cell)| *cell).collect();
        if let Some(kind) = OutcomeColumn::inferred(key, &texts) {
            roles.insert(key, Role::Outcome(kind));
            continue;
        }
        cells.sort_unstable();
        let differs = cells.chunk_by(|a, b| a.0 == b.0).any(|of_name| {
            of_name.len() != rows_by_name[of_name[0].0] || of_name.first() != of_name.last()
        });
        let note = if differs { INFERRED } else { UNUSED };
        tally.count_example(note, || format!("`{}`", excerpt(heading)));
        roles.extend(differs.then_some((key, Role::Parameter)));
    }
    roles
}

/// Makes a parameter of `bytes` or `flops` where rows differ in nothing else.
fn tell_apart_by_work(rows: &mut [Measurement], tally: &mut Tally) {
    type Amount = fn(&Measurement) -> Option<f64>;
    let amounts: [Amount; 2] = [|row| row.work.bytes, |row| row.work.operations];
    for (name, amount) in WORK.iter().zip(amounts) {
        let mut firsts: FxHashMap<Identity, f64> = FxHashMap::default();
        let mut known = rows.iter().filter_map(|row| Some((row, amount(row)?)));
        if known.any(|(row, amount)| *firsts.entry(identity(row)).or_insert(amount) != amount) {
            tally.count_example(INFERRED, || format!("`{name}`"));
            for row in rows.iter_mut() {
                let value = amount(row).map(|amount| parameter(&amount.to_string()));
                row.params.extend(value.map(|value| ((*name).to_owned(), value)));
            }
        }
    }
}

fn time(row: &Row, (column, in_heading): (usize, &str)) -> Result<Option<f64>, Problem> {
    let column = Some(column);
    let Some((value, in_cell)) = row.quantity(column)?.filter(|(value, _)| *value >= 0.0) else {
        return if is_missing(row.at(column)) {
            Ok(None)
        } else {
            Err(row.misfit(column, "a time"))
        };
    };
    let Some(unit) = [in_cell, row.text(UNIT), in_heading].into_iter().find(|it| !it.is_empty())
    else {
        return Err(row.problem(
            "this time has no unit. Add a `unit` column, or name its column `time_ms` or the like.",
        ));
    };
    let Some(scale) = nanoseconds_in(unit) else {
        let unit = excerpt(unit);
        return Err(row.problem(format!("`{unit}` is not a unit of time. Use ns, us, ms or s.")));
    };
    if in_cell.is_empty() && nanoseconds_in(in_heading).is_some_and(|other| other != scale) {
        return Err(row.problem(format!(
            "this time is in `{unit}` by its row and in `{in_heading}` by its heading. Keep one."
        )));
    }
    Ok(Some(value * scale))
}

/// All that a row says apart from its time.
fn describe(row: &Row, roles: &Roles) -> Result<Measurement, Problem> {
    let mut case = Measurement {
        name: unguard(row.text(NAME)).to_owned(),
        reason: Some(unguard(row.text(&["reason"])).to_owned()).filter(|reason| !reason.is_empty()),
        ..Measurement::default()
    };
    case.work.operations = row.amount(&["flops"], Unit::Count, 1.0)?;
    case.work.bytes = row.amount(&["bytes"], Unit::Bytes, 1.0)?;
    let cells = row.header.0.iter().zip(&row.cells).enumerate();
    for (column, (heading, cell)) in cells.filter(|(_, (_, cell))| !cell.is_empty()) {
        let documented = OutcomeColumn::documented(&heading.key).map(Role::Outcome);
        let name = match documented.as_ref().or(roles.get(&*heading.key)) {
            Some(Role::Outcome(kind)) => {
                let outcome =
                    kind.read(cell).ok_or_else(|| row.misfit(Some(column), kind.expected()))?;
                outcome.apply(&mut case);
                continue;
            }
            Some(Role::Parameter) => &heading.name,
            None if heading.key.starts_with("param:") => {
                heading.name.split_once(':').map_or("", |(_, name)| name.trim())
            }
            None => continue,
        };
        case.params.insert(name.to_owned(), row.parameter(unguard(cell)));
    }
    // What did not run has no answer to be wrong.
    case.verified = case.verified.filter(|_| case.status != CaseStatus::Skipped);
    Ok(case)
}
