//! Unified memory that moves a few pages at a time, each after a fault.

use ridgeline_model::report::Finding;
use ridgeline_model::trace::{CopyDirection, Migration, Span, TrackKind};
use ridgeline_model::units::counted;
use ridgeline_model::{Cause, Nanos, TimeRange, Unit};

use super::sat_idle;
use crate::findings::blame::densest;
use crate::findings::evidence::{Details, Device};
use crate::findings::finding;
use crate::intervals::Intervals;
use crate::work::transfer;

/// The most time from a kernel's fault to the first page that moves, in which the driver gathers faults.
const SERVICE: Nanos = Nanos(200_000);

pub fn find(device: &Device) -> Option<Finding> {
    let (cause, trace, work) = (Cause::PageMigration, device.trace, device.work);
    let is_fault = |span: &Span| is_fault(device, span);
    let moving = work.union(is_fault);
    // A kernel that waits for its pages counts as running, so no stall has this time.
    let under_kernels: Nanos = moving.ranges().iter().map(|it| work.computing.covered(*it)).sum();
    let idle = device.listed_under(cause);
    let gain = device.is_worth_saying(idle + under_kernels).then(|| gain(device))?;

    let moved: Vec<_> = work.spans().filter(is_fault).map(|span| transfer(trace, &span)).collect();
    let bytes: f64 = moved.iter().filter_map(|it| it.bytes).map(|bytes| bytes as f64).sum();
    let mut summary = format!(
        "Page faults moved {} of unified memory in {}.",
        Unit::Bytes.format(bytes),
        counted(moved.len() as u64, "migration"),
    );
    if idle > Nanos::ZERO {
        summary += &format!(" {} during and between them.", sat_idle(device, cause));
    }
    if under_kernels > Nanos::ZERO {
        summary += &format!(" Kernels ran beside them, waiting for pages, for {under_kernels}.");
    }
    let remedy = if moved.iter().any(|it| it.direction == Some(CopyDirection::DeviceToHost)) {
        "Pages go back to the host when it touches them or the GPU's memory is full. Do that step in \
         a kernel, or move each range at once with `cudaMemPrefetchAsync`, in both directions. Mark \
         what both sides only read with `cudaMemAdviseSetReadMostly`."
    } else {
        "Move each range at once with `cudaMemPrefetchAsync` before the kernel that needs it, or \
         initialise it in a kernel."
    };
    let assumption = "The data is where it is needed. The host's time between faults that are \
                      under 1 ms apart goes with them, and so do 200 µs before each of a kernel's.";
    let evidence = densest(moving.ranges().iter().copied());
    Some(finding(cause, summary, remedy).predicting(gain, assumption).shown_by(evidence))
}

fn is_fault(device: &Device, span: &Span) -> bool {
    Migration::of(device.trace, span) == Some(Migration::OnDemand)
}

/// The stalls leave the threads that took the faults, and they and the migrations the GPU's streams.
fn gain(device: &Device) -> Nanos {
    let blame = device.blame(|stall| stall.cause == Cause::PageMigration);
    let mut threads: Vec<_> = blame.stalls.iter().filter_map(|stall| stall.thread).collect();
    threads.sort_unstable();
    threads.dedup();
    let stalled = Intervals::union(blame.stalls.iter().map(|stall| stall.range));
    let faults = device.work.spans().filter(|span| is_fault(device, span)).map(|span| {
        let is_kernels =
            transfer(device.trace, &span).direction == Some(CopyDirection::HostToDevice);
        TimeRange::new(span.start - if is_kernels { SERVICE } else { Nanos::ZERO }, span.end)
    });
    let mut both: Vec<TimeRange> = faults.chain(stalled.ranges().iter().copied()).collect();
    both.sort();
    let both = Intervals::union(both);
    let gains = device.gains.of_erasing(|track| match device.trace[track].kind {
        TrackKind::Stream { device: gpu } => (gpu == device.work.device).then_some(&both),
        _ => threads.binary_search(&track).is_ok().then_some(&stalled),
    });
    gains[device.position]
}
