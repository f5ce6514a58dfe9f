//! Nsight Compute's CSV. The details page has a row for each metric of a launch, the raw page a
//! column. Launches of one kernel with one shape are the samples of one measurement.

mod counters;
mod kernel;
mod launch;
mod messages;
mod pipes;
mod roofs;
pub(crate) mod source;
mod tensor;
mod work;

use indexmap::IndexMap;
use indexmap::map::Entry;
use ridgeline_model::{DeviceKind, Gpu, Recording, Roof};

use self::counters::Counters;
use self::launch::{KERNEL, Launch, VALUE};
use self::messages::{Messages, is_from_profiler};
use crate::format::Format;
use crate::input::{Head, Input};
use crate::tally::{Note, Tally};
use crate::text::{Header, Row, Table};
use crate::{Limit, Problem};

pub(crate) const FORMAT: Format = Format::new("Nsight Compute CSV", recognise, read);

const NOT_A_ROW: Note = Note("line", "Skipped {} of other output in the table");

fn is_header(header: &Header) -> bool {
    let has_metrics =
        header.has(VALUE) || header.0.iter().any(|heading| heading.name.contains("__"));
    header.has(&["id"]) && header.has(KERNEL) && has_metrics
}

fn recognise(head: &Head) -> bool {
    Table::locate(head, is_header).is_some() || is_from_profiler(|tag| head.contains(tag))
}

fn read(input: Input) -> Result<Recording, Problem> {
    let (start, head) = (Table::locate(&input.head, is_header), input.head.bytes());
    let mut messages = Messages::default();
    messages.add(&String::from_utf8_lossy(&head[..start.map_or(head.len(), |it| it.offset)]));
    if start.is_none() {
        return Err(messages.refusal());
    }
    let mut table = Table::open(input, is_header)?;
    let is_value = |row: &Row, column: usize| match row.header.find(VALUE) {
        Some(value) => column == value,
        None => row.header.0.get(column).is_some_and(|heading| Counters::is_used(&heading.name)),
    };
    // The raw page has its units in the first row.
    let first_row = table.sample().next().map(|row| row.cells.clone()).unwrap_or_default();
    let is_integer = |row: &Row, column: usize| {
        let units = [row.text(&["metricunit"]), first_row.get(column).map_or("", String::as_str)];
        units.iter().any(|unit| ["ns", "nsecond", "byte", "inst", "sector"].contains(unit))
    };
    table.learn_decimal_mark_with_integers(is_value, is_integer, Some('.'));

    let mut tally = Tally::default();
    let mut launches: IndexMap<[String; 3], Launch> = IndexMap::new();
    let mut units: Option<Row> = None;
    while let Some(row) = table.next_row()? {
        let id = row.text(&["id"]);
        if id.is_empty() && row.position == 0 {
            units = Some(row);
        } else if !id.starts_with(|letter: char| letter.is_ascii_digit())
            || row.text(KERNEL).is_empty()
        {
            let line = row.cells.join(", ");
            match is_from_profiler(|tag| line.contains(tag)) {
                true => messages.add(&line),
                false => tally.count_line(NOT_A_ROW, row.line),
            }
        } else {
            row.check_width()?;
            let key = [row.text(&["processid"]), id, row.text(KERNEL)].map(str::to_owned);
            let launch = match launches.entry(key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(free) => free.insert(Launch::new(&row)?),
            };
            launch.add(&row, units.as_ref(), &mut tally)?;
            Limit::Cases.check(launches.len())?;
        }
    }
    if launches.is_empty() {
        return Err(messages.refusal());
    }
    let mut recording = summarise(&launches.into_values().collect::<Vec<_>>(), &mut tally);
    recording.warnings = messages.warning().into_iter().chain(tally.into_warnings()).collect();
    Ok(recording)
}

fn summarise(launches: &[Launch], tally: &mut Tally) -> Recording {
    let mut recording = Recording::default();
    let mut gpus: IndexMap<u32, Gpu> = IndexMap::new();
    let mut kernels: IndexMap<_, Vec<&Launch>> = IndexMap::new();
    for launch in launches {
        let describe = || launch.counters.describe(launch.gpu.clone());
        gpus.entry(launch.gpu.ordinal).or_insert_with(describe);
        let key = (&launch.kernel, launch.grid, launch.block, launch.gpu.ordinal);
        kernels.entry(key).or_default().push(launch);
    }
    for launches in kernels.into_values() {
        let case = kernel::measurement(launches, gpus.len() > 1, tally);
        case.roofs.iter().for_each(|roof| raise(&mut recording.roofs, *roof));
        recording.measurements.push(case);
    }
    recording.environment.device = Some(DeviceKind::Cuda);
    recording.environment.gpus = gpus.into_values().collect();
    recording
}

/// Each kernel is held against its own roofs, and the chart draws the highest.
fn raise(roofs: &mut Vec<Roof>, roof: Roof) {
    match roofs.iter_mut().find(|known| known.limit == roof.limit) {
        Some(known) => known.rate = known.rate.max(roof.rate),
        None => roofs.push(roof),
    }
}
