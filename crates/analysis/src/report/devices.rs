//! Where each GPU's time went, and which kernels took it.

use ridgeline_model::report::{DeviceReport, KernelReport};
use ridgeline_model::trace::{Span, SpanKind, Symbol};
use ridgeline_model::{Nanos, Recording};
use rustc_hash::FxHashMap;

use crate::names::Names;
use crate::stalls::DeviceStalls;
use crate::work::DeviceWork;

pub(super) fn report(work: &DeviceWork, stalls: &DeviceStalls, names: &Names) -> DeviceReport {
    let device = &work.trace[work.device];
    let useful = work.union(|span| span.kind.is_compute() && !names.communicates(span));
    let computing = || work.spans().filter(|span| span.kind.is_compute());
    DeviceReport {
        id: device.id(),
        name: device.name.clone(),
        kernel_count: computing().filter(|span| span.kind == SpanKind::Kernel).count() as u64,
        start_ns: work.span.start,
        span_ns: work.span.duration(),
        untraced_ns: None,
        busy_ns: work.busy.total(),
        kernel_ns: work.computing.total(),
        kernel_sum_ns: computing().map(|span| span.duration()).sum(),
        exposed_communication_ns: work.computing.total() - useful.total(),
        stalls: stalls.totals(work.span),
    }
}

/// Each distinct kernel over all GPUs, most time first.
pub(super) fn kernel_table(
    recording: &Recording,
    devices: &[DeviceWork],
    names: &Names,
) -> Vec<KernelReport> {
    let Some(trace) = devices.first().map(|work| work.trace) else {
        return Vec::new();
    };
    // Each name's longest run, and all of its durations.
    let mut runs: FxHashMap<Symbol, (Span, Vec<Nanos>)> = FxHashMap::default();
    for span in
        devices.iter().flat_map(DeviceWork::spans).filter(|span| span.kind == SpanKind::Kernel)
    {
        let (longest, durations) = runs.entry(span.name).or_insert((span, Vec::new()));
        if span.duration() > longest.duration() {
            *longest = span;
        }
        durations.push(span.duration());
    }
    let row = |(longest, mut durations): (Span, Vec<Nanos>)| {
        durations.sort_unstable();
        let count = durations.len();
        let mut row = KernelReport {
            name: trace.name(&longest).to_owned(),
            count: count as u64,
            total_ns: durations.iter().copied().sum(),
            critical_ns: Nanos::ZERO,
            min_ns: durations[0],
            median_ns: Nanos(durations[(count - 1) / 2].0.midpoint(durations[count / 2].0)),
            max_ns: longest.duration(),
            shape: trace.detail(&longest).and_then(|detail| detail.shape),
            spill_bytes: None,
            occupancy: None,
            communication: names.communicates(&longest),
        };
        super::resources::complete(&mut row, &longest, recording);
        row
    };
    let mut table: Vec<KernelReport> = runs.into_values().map(row).collect();
    table.sort_by(|a, b| b.total_ns.cmp(&a.total_ns).then_with(|| a.name.cmp(&b.name)));
    table
}
