//! Copies in a trace that slow down as more host threads are busy.

use std::collections::BTreeMap;

use ridgeline_model::report::Finding;
use ridgeline_model::trace::{CopyDirection, Span, SpanKind};
use ridgeline_model::units::significant;
use ridgeline_model::{Cause, Nanos, TimeRange, Unit};

use super::{CONTENTION_REMEDY, MARKEDLY_SLOWER};
use crate::findings::blame::densest;
use crate::findings::evidence::{Details, Device};
use crate::findings::finding;
use crate::graph::large_copy_rate;
use crate::intervals::Intervals;
use crate::stats;
use crate::words::{clause, quoted};
use crate::work::{is_pageable, transfer};

/// The fewest copies from which a trend is read.
const ENOUGH_COPIES: usize = 6;

/// Fewer busy threads than this leave a host's memory bandwidth to spare.
const CROWD: f64 = 3.0;

struct RatedCopy {
    span: Span,
    rate: f64,
    busy_threads: f64,
}

pub fn find(device: &Device) -> Option<Finding> {
    let kinds = [
        (CopyDirection::HostToDevice, true, "Pageable uploads"),
        (CopyDirection::DeviceToHost, true, "Pageable downloads"),
        (CopyDirection::HostToDevice, false, "Uploads"),
        (CopyDirection::DeviceToHost, false, "Downloads"),
    ];
    let trace = device.trace;
    let found = kinds.into_iter().filter_map(|(direction, pageable, noun)| {
        let is_alike = |span: &Span| {
            span.kind == SpanKind::Copy
                && transfer(trace, span).direction == Some(direction)
                && is_pageable(trace, span) == pageable
        };
        let alike = device.work.spans_with_ids().filter(|(_, span)| is_alike(span));
        let alike = alike.map(|(id, _)| trace[id]);
        let rated: Vec<_> =
            alike.filter_map(|span| Some((span, large_copy_rate(trace, &span)?))).collect();
        if rated.len() < ENOUGH_COPIES {
            return None;
        }
        let busy = device.host.busy_threads(device.work.device);
        let copy = |(span, rate): (Span, f64)| RatedCopy {
            span,
            rate,
            busy_threads: busy.mean(span.range()),
        };
        compare(device, rated.into_iter().map(copy).collect(), is_alike, noun)
    });
    found.max_by_key(|found| found.gain_ns)
}

/// Holds the quietest third of the copies against the busiest third.
fn compare(
    device: &Device,
    mut copies: Vec<RatedCopy>,
    is_alike: impl Fn(&Span) -> bool,
    noun: &str,
) -> Option<Finding> {
    copies.sort_by(|a, b| a.busy_threads.total_cmp(&b.busy_threads));
    let third = copies.len() / 3;
    let (quiet, crowded) = (&copies[..third], &copies[copies.len() - third..]);
    let median = |copies: &[RatedCopy], of: fn(&RatedCopy) -> f64| {
        stats::median(&copies.iter().map(of).collect::<Vec<_>>())
    };
    let (few, many) =
        (median(quiet, |copy| copy.busy_threads)?, median(crowded, |copy| copy.busy_threads)?);
    let (fast, slow) = (median(quiet, |copy| copy.rate)?, median(crowded, |copy| copy.rate)?);
    if many - few < 1.0 || fast < slow * MARKEDLY_SLOWER {
        return None;
    }
    let own = |span: &Span| device.trace.device_of(span) == Some(device.work.device);
    let gains = device.gains.of_scaling(|_, span| {
        let rate = large_copy_rate(device.trace, span).filter(|_| own(span) && is_alike(span));
        rate.map_or(1.0, |rate| (rate / fast).min(1.0))
    });
    let gain = gains[device.position];
    let summary = format!(
        "{noun} slow down as the host gets busier: {} with {} threads busy, {} with {}.",
        Unit::BytesPerSecond.format(fast),
        significant(few),
        Unit::BytesPerSecond.format(slow),
        significant(many),
    );
    let mut slowest: Vec<_> = crowded.iter().map(|copy| copy.span.range()).collect();
    slowest.sort_unstable();
    let found =
        finding(Cause::MemoryContention, summary, CONTENTION_REMEDY).shown_by(densest(slowest));
    device
        .is_worth_saying(gain)
        .then(|| found.predicting(gain, "Every copy runs at the rate of those on a quiet host."))
}

/// A sentence on the threads that were busy during pageable `copies`, if there was a crowd. A load
/// that never changes shows no trend, and slows the copies all the same.
pub fn competing_threads(device: &Device, copies: &[&Span]) -> String {
    let copying = Intervals::union(copies.iter().map(|copy| copy.range()));
    let share = |range: &TimeRange| range.duration().share_of(copying.total());
    let busy = device.host.busy_threads(device.work.device);
    let threads: f64 = copying.ranges().iter().map(|range| busy.mean(*range) * share(range)).sum();
    if threads < CROWD {
        return String::new();
    }
    // The threads of a pool differ only in a number.
    let mut by_name: BTreeMap<&str, Nanos> = BTreeMap::new();
    let trace = device.trace;
    for states in device.host.states.all() {
        let track = &trace[states.thread];
        let is_near = trace[track.process].host == trace[device.work.device].host;
        let Some(name) = track.name.as_ref().filter(|_| is_near) else { continue };
        let ran = states.running.ranges().iter().map(|range| copying.covered(*range)).sum();
        *by_name.entry(name.trim_end_matches(|it: char| !it.is_alphabetic())).or_default() += ran;
    }
    let is_most = |(name, ran): &(&str, Nanos)| {
        !name.is_empty() && ran.share_of(copying.total()) > threads / 2.0
    };
    let pool = by_name.into_iter().find(is_most).map(|(name, _)| quoted(name));
    format!(
        " During the copies {threads:.0} host threads were busy{}, and a pageable copy shares the \
         host's memory bandwidth with them.",
        clause(", mostly ", pool, ""),
    )
}
