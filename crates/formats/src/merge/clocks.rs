//! Puts the traces of several files on one clock.

use std::cmp::Reverse;

use ridgeline_model::trace::CounterKind;
use ridgeline_model::{Nanos, Recording, Source, TimeRange, Trace};

const MINUTE: i64 = 60_000_000_000;
const HOUR: i64 = 60 * MINUTE;

/// Shifts every trace onto a common clock, and returns that clock's origin in Unix time.
pub(super) fn align(parts: &mut [Recording], notes: &mut Vec<String>) -> Option<i64> {
    let has_spans = parts.iter().any(|part| !part.trace.spans.is_empty());
    let leads = |part: &Recording| !has_spans || !part.trace.spans.is_empty();
    let leaders = parts.iter().filter(|part| leads(part));
    let origin = leaders.filter_map(|part| part.trace.origin_unix_ns).min();

    let mut covered: Option<TimeRange> = None;
    let mut followers = Vec::new();
    for part in parts {
        // Files that all lack a date are taken to share a clock, as ranks on one host do.
        if leads(part) && part.trace.origin_unix_ns.is_some() == origin.is_some() {
            let offset = offset(&part.trace, origin).unwrap_or_default();
            shift(&mut part.trace, offset);
            covered = covered.into_iter().chain(part.trace.extent()).reduce(TimeRange::hull);
        } else {
            followers.push(part);
        }
    }
    for part in followers {
        if let Some(covered) = covered {
            notes.extend(fit(part, origin, covered));
        }
    }
    origin
}

fn offset(trace: &Trace, origin: Option<i64>) -> Option<Nanos> {
    Some(Nanos(trace.origin_unix_ns?) - Nanos(origin?))
}

/// Moves a telemetry log, or a trace with no date, to the time `covered`, and says how where
/// that took a guess.
fn fit(part: &mut Recording, origin: Option<i64>, covered: TimeRange) -> Option<String> {
    let extent = part.trace.extent()?;
    let file = match &part.header.source {
        Source::Imported { files, .. } => files.join(", "),
        source => source.label(),
    };
    let as_utc = offset(&part.trace, origin);
    let zone = as_utc.and_then(|as_utc| likeliest_zone(&part.trace, extent, covered, as_utc));
    let Some((as_utc, zone)) = as_utc.zip(zone) else {
        shift(&mut part.trace, covered.start - extent.start);
        let reason = match as_utc {
            Some(_) if part.trace.origin_is_local => "its times miss the trace in every time zone",
            Some(_) => "its times miss the trace",
            None => "it shares no clock with the trace",
        };
        return Some(format!(
            "{file}: {reason}, so the two were made to start together. Do not rely on what lines up."
        ));
    };
    shift(&mut part.trace, as_utc - Nanos(zone));
    let sign = if zone < 0 { '-' } else { '+' };
    let (hours, minutes) = (zone.abs() / HOUR, zone.abs() % HOUR / MINUTE);
    part.trace.origin_is_local.then(|| format!(
        "{file}: its times were read as UTC{sign}{hours:02}:{minutes:02}, which makes them overlap \
         the trace."
    ))
}

/// The offset from UTC at which a log overlaps the trace. UTC wins if it fits. Only local times
/// may have another: the one at which the log shows the GPU busiest, since a trace was being taken.
fn likeliest_zone(
    log: &Trace,
    extent: TimeRange,
    covered: TimeRange,
    as_utc: Nanos,
) -> Option<i64> {
    // A trace can be shorter than the time between two readings.
    const SLACK: Nanos = Nanos(5_000_000_000);
    let window = |zone: i64| {
        let back = Nanos(zone) - as_utc;
        TimeRange::new(covered.start + back - SLACK, covered.end + back + SLACK)
    };
    let quarter_hours = (-12 * 4..=14 * 4).map(|quarter| quarter * HOUR / 4);
    quarter_hours
        .filter(|zone| *zone == 0 || log.origin_is_local)
        .filter(|zone| window(*zone).start <= extent.end && extent.start <= window(*zone).end)
        .max_by_key(|zone| {
            let busiest = peak_utilisation(log, window(*zone));
            (*zone == 0, busiest, zone % HOUR == 0, Reverse(zone.abs()))
        })
}

fn peak_utilisation(log: &Trace, window: TimeRange) -> Option<i64> {
    let counters = log.counters.iter();
    counters
        .filter(|counter| counter.kind == CounterKind::GpuUtilization)
        .flat_map(|counter| &counter.points)
        .filter(|(time, _)| window.contains(*time))
        .map(|(_, percent)| *percent as i64)
        .max()
}

/// Adds `offset` to every time of a trace.
pub(crate) fn shift(trace: &mut Trace, offset: Nanos) {
    for span in &mut trace.spans {
        span.start += offset;
        span.end += offset;
    }
    for (time, _) in trace.counters.iter_mut().flat_map(|counter| &mut counter.points) {
        *time += offset;
    }
}
