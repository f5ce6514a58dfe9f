//! GPUs that wait for one of their number.

use ridgeline_model::report::Finding;
use ridgeline_model::{Cause, Nanos};
use rustc_hash::FxHashMap;

use super::{computing, longest_communication};
use crate::findings::blame::densest;
use crate::findings::evidence::{Details, Device, Evidence};
use crate::findings::finding;
use crate::graph::Plan;
use crate::stats;
use crate::words::clause;

pub fn find(evidence: &Evidence) -> Option<Finding> {
    let timelines = evidence.timelines().iter();
    let devices: Vec<&Device> =
        timelines.filter(|device| device.report.kernel_ns > Nanos::ZERO).collect();
    let communicates =
        |device: &&Device| device.work.spans().any(|span| device.host.names.communicates(&span));
    let (last, gain, found) =
        if devices.iter().all(communicates) { by_waiting(&devices)? } else { by_load(&devices)? };
    let assumption = "The difference is spread evenly over the GPUs.";
    let found =
        Finding { device: Some(last.report.id.clone()), ..found.predicting(gain, assumption) };
    last.is_worth_saying(gain).then_some(found)
}

/// A collective spins until the last rank joins it, so that rank spends least time in it.
fn by_waiting<'a>(devices: &[&'a Device<'a>]) -> Option<(&'a Device<'a>, Nanos, Finding)> {
    let waiting = |device: &Device| device.report.exposed_communication_ns;
    let last = *devices.iter().min_by_key(|device| waiting(device))?;
    let first = *devices.iter().max_by_key(|device| waiting(device))?;
    let summary = format!(
        "The other GPUs wait for {}: it spent {} in communication alone and computed for {}, \
         while {} spent {} there and computed for {}.",
        name(last),
        waiting(last),
        computing(last),
        name(first),
        waiting(first),
        computing(first),
    );
    let has_more_work =
        (computing(last) - computing(first)).share_of(waiting(first) - waiting(last)) >= 0.5;
    let remedy = if has_more_work {
        "Give the ranks equal work (batch by tokens or cost, not by count), and check that this GPU is not throttled."
    } else {
        "This rank is late, not overloaded: look at its stalls, such as input, logging or checkpoints that only it does."
    };
    let found =
        finding(Cause::LoadImbalance, summary, remedy).shown_by(longest_communication(first));
    let differs = last.is_worth_saying(mean(devices, waiting) - waiting(last));
    differs.then(|| (last, last.gains.of_plan(&Plan::evening_ranks())[last.position], found))
}

fn by_load<'a>(devices: &[&'a Device<'a>]) -> Option<(&'a Device<'a>, Nanos, Finding)> {
    let busiest = *devices.iter().max_by_key(|device| computing(device))?;
    let idlest = *devices.iter().min_by_key(|device| computing(device))?;
    let summary = format!(
        "The load is uneven: {} computed for {}, and {} for only {}.",
        name(busiest),
        computing(busiest),
        name(idlest),
        computing(idlest),
    );
    let remedy =
        "Divide the work by its cost, or let each GPU take its next piece from a shared queue.";
    let alone = busiest.work.computing.ranges().iter().copied();
    let alone = alone.filter(|range| idlest.work.computing.covered(*range) < range.duration());
    let found = finding(Cause::LoadImbalance, summary, remedy).shown_by(densest(alone));
    let even = Some(mean(devices, computing))
        .filter(|mean| busiest.is_worth_saying(computing(busiest) - *mean))?;
    let factors: FxHashMap<_, _> =
        devices.iter().map(|it| (it.work.device, even.share_of(computing(it)))).collect();
    let gains = busiest.gains.of_scaling(|_, span| {
        let own = busiest.trace.device_of(span).filter(|_| span.kind.is_compute());
        own.and_then(|id| factors.get(&id).copied()).unwrap_or(1.0)
    });
    Some((busiest, gains[busiest.position], found))
}

fn mean(devices: &[&Device], time: impl Fn(&Device) -> Nanos) -> Nanos {
    let times: Vec<f64> = devices.iter().map(|device| time(device).as_f64()).collect();
    Nanos::from_f64(stats::mean(&times).unwrap_or_default())
}

fn name(device: &Device) -> String {
    let trace = device.trace;
    let rank = device.work.spans().next().and_then(|span| trace[trace[span.track].process].rank);
    format!("{}{}", device.label, clause(" (rank ", rank.map(|rank| rank.to_string()), ")"))
}
