//! A link to the host that is narrower or slower than the card and its slot allow.

use std::cell::LazyCell;

use ridgeline_model::report::Finding;
use ridgeline_model::trace::{CopyDirection, Counter, CounterKind};
use ridgeline_model::units::percent;
use ridgeline_model::{Cause, Gpu, Nanos, PcieLink};
use rustc_hash::FxHashMap;

use super::{link_stalls, on_any_gpu};
use crate::cards::pinned_rate;
use crate::findings::evidence::{Details, Device, Evidence};
use crate::findings::finding;
use crate::graph::{fits, link_rates};
use crate::work::{is_pageable, transfer};

/// The share of the time from which a GPU is under load.
const LOADED: f64 = 0.5;

pub fn find(evidence: &Evidence) -> Option<Finding> {
    let gains = LazyCell::new(|| gains(evidence));
    on_any_gpu(evidence, |gpu, label| {
        let (link, best) = (gpu.pcie?, gpu.max_pcie?);
        was_loaded(evidence, gpu, link).then_some(())?;
        let ratio = bandwidth_left(gpu)?;
        let summary = format!(
            "{label} ran on a PCIe {} ×{} link where {} ×{} is possible, which leaves copies {} of the bandwidth.",
            link.generation,
            link.width,
            best.generation,
            best.width,
            percent(ratio),
        );
        let remedy = "Reseat the card or its riser, use a slot with all its lanes, and check the \
                      slot's generation in the firmware. `nvidia-smi -q` shows the link; read it \
                      under load, since an idle link slows down by design.";
        let found = finding(Cause::PcieLink, summary, remedy);
        let Some((device, blame)) = link_stalls(evidence, gpu) else {
            return Some(found);
        };
        let assumption = "Pinned copies speed up as the link does.";
        Some(found.predicting(gains[device.position], assumption).shown_by(blame.evidence()))
    })
}

/// The bandwidth of a GPU's link over that of the best one, where it is less.
fn bandwidth_left(gpu: &Gpu) -> Option<f64> {
    Some(pinned_rate(gpu.pcie?) / pinned_rate(gpu.max_pcie?)).filter(|ratio| *ratio < 1.0)
}

/// A pageable copy is bound by the host's own copying, so a better link does little for it.
fn gains(evidence: &Evidence) -> Vec<Nanos> {
    let (trace, devices) = (&evidence.recording.trace, evidence.devices.iter());
    let ratios: FxHashMap<_, _> =
        devices.filter_map(|it| Some((it.work.device, bandwidth_left(it.gpu?)?))).collect();
    evidence.gains.of_scaling(|_, span| {
        let direction = transfer(trace, span).direction.filter(|_| !is_pageable(trace, span));
        let crosses =
            matches!(direction, Some(CopyDirection::HostToDevice | CopyDirection::DeviceToHost));
        trace
            .device_of(span)
            .filter(|_| crosses)
            .and_then(|id| ratios.get(&id).copied())
            .unwrap_or(1.0)
    })
}

/// Whether the link that was read is the one that the GPU has at work. An idle card narrows and
/// slows its link to save power.
fn was_loaded(evidence: &Evidence, gpu: &Gpu, link: PcieLink) -> bool {
    let trace = &evidence.recording.trace;
    let is_this = |device: &&Device| device.gpu.is_some_and(|own| own.id() == gpu.id());
    let device = evidence.devices.iter().find(is_this);
    if let Some(device) = device.filter(|device| link_rates(device.work).next().is_some()) {
        return fits(device.work, link);
    }
    let is_own = |counter: &&Counter| {
        counter.kind == CounterKind::GpuUtilization
            && counter.device.is_none_or(|id| trace[id].id() == gpu.id())
    };
    let mut utilization = trace.counters.iter().filter(is_own).flat_map(|counter| &counter.points);
    utilization.any(|(_, percent)| percent / 100.0 >= LOADED)
        || device.is_some_and(|device| device.share(device.report.busy_ns) >= LOADED)
        || (trace.is_empty() && !evidence.report.measurements.is_empty())
}
