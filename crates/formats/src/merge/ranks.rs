//! Corrects the clocks of ranks by their collectives, which end together on every rank.

use ridgeline_model::trace::{Span, SpanKind};
use ridgeline_model::{Nanos, Recording, TimeRange, Trace};
use ridgeline_names::KernelClass;

use super::shift;

/// Fewer collectives than this could agree on an offset by chance.
const FEWEST: usize = 4;
/// The share of them that must agree.
const MOST: f64 = 0.8;
/// Ends that are this close agree, whatever the offset.
const TOGETHER: Nanos = Nanos(20_000);

/// Moves each rank whose collectives all end at one distance from those of the lowest rank.
pub(super) fn align(parts: &mut [Recording], notes: &mut Vec<String>) {
    let rank = |part: &Recording| part.trace.processes.iter().find_map(|process| process.rank);
    let mut ranks: Vec<_> =
        parts.iter_mut().filter_map(|it| Some((rank(it)?, &mut it.trace))).collect();
    ranks.sort_by_key(|(rank, _)| *rank);
    let Some(((first, reference), others)) = ranks.split_first_mut() else { return };
    let wanted = collectives(reference);
    let (mut moved, mut largest) = (0, Nanos::ZERO);
    for (_, trace) in others.iter_mut().filter(|(rank, _)| rank != first) {
        let host = |trace: &Trace| trace.hosts.first().cloned().flatten();
        let shares_clock = host(trace).is_some() && host(trace) == host(reference);
        if let Some(offset) = offset(&wanted, &collectives(trace)).filter(|_| !shares_clock) {
            shift(trace, offset);
            (moved, largest) = (moved + 1, largest.max(offset).max(-offset));
        }
    }
    notes.extend((moved > 0).then(|| {
        let ranks = ridgeline_model::units::counted(moved, "rank");
        format!("Moved the clock of {ranks} by up to {largest}, so that collectives end with those of rank {first}.")
    }));
}

/// A trace's communication kernels, in order.
pub(crate) fn collectives_of(trace: &Trace) -> impl Iterator<Item = &Span> {
    let mut known = vec![None; trace.strings.len()];
    trace.spans.iter().filter(move |span| {
        let communicates = || KernelClass::of(trace.name(span)) == KernelClass::Communication;
        span.kind == SpanKind::Kernel && *known[span.name.index()].get_or_insert_with(communicates)
    })
}

fn collectives(trace: &Trace) -> Vec<(&str, TimeRange)> {
    collectives_of(trace).map(|span| (trace.name(span), span.range())).collect()
}

/// What to add to the times of `own`, if it has the same collectives in the same order as `wanted`.
fn offset(wanted: &[(&str, TimeRange)], own: &[(&str, TimeRange)]) -> Option<Nanos> {
    let pairs = || wanted.iter().zip(own);
    if wanted.len() != own.len() || own.len() < FEWEST || pairs().any(|(a, b)| a.0 != b.0) {
        return None;
    }
    let mut offsets: Vec<Nanos> = pairs().map(|(a, b)| a.1.end - b.1.end).collect();
    let median = *offsets.select_nth_unstable(own.len() / 2).1;
    let size = median.max(-median);
    let tolerance = TOGETHER.max(Nanos(size.0 / 10));
    let fits = |(a, b): &(&(&str, TimeRange), &(&str, TimeRange))| {
        let moved = b.1.shifted(median);
        (a.1.end - moved.end).max(moved.end - a.1.end) <= tolerance
            && a.1.intersect(moved).is_some()
    };
    let agrees = pairs().filter(fits).count() as f64 >= MOST * own.len() as f64;
    // Ranks end a long collective a little apart, so only ones that cannot have met show an error.
    let is_wrong = pairs().any(|(a, b)| a.1.intersect(b.1).is_none());
    (agrees && is_wrong && size > TOGETHER).then_some(median)
}
