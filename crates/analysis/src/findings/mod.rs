//! Findings, ranked by what fixing each would save.
//!
//! A finding is a function in a file of its own, named in [`OF_DEVICE`] or [`OF_RECORDING`], or
//! in the list of `busy` if it is about a trace's kernels.

mod blame;
mod busy;
mod culprits;
mod evidence;
mod framework;
mod gains;
mod idle;
mod kernels;
mod machine;
mod prediction;
mod scaling;
mod spread;

pub(crate) use evidence::{Evidence, entry_of, gpu_of};
pub(crate) use gains::Gains;

use std::cmp::Reverse;

use ridgeline_model::report::Finding;
use ridgeline_model::{Cause, Nanos};

use crate::parallel::both;
use crate::words::same_elsewhere;
use evidence::Device;

/// Findings about one GPU's timeline. Of equal gains, the one listed first is ranked first.
const OF_DEVICE: &[fn(&Device) -> Option<Finding>] = &[
    idle::pageable_transfer::find,
    idle::page_migration::find,
    idle::allocation::find,
    idle::compilation::find,
    idle::python::data_loading,
    idle::python::gil_contention,
    idle::python::garbage_collection,
    idle::no_work::find,
    idle::lock_wait::find,
    idle::barrier_wait::find,
    idle::synchronization::find,
    idle::host_work::find,
    idle::launch_overhead::find,
    idle::transfer::find,
    idle::dependency::find,
    scaling::memory_contention::find,
    scaling::small_grid::find,
];

/// Findings about the recording as a whole. Faults come first among those with no gain.
const OF_RECORDING: &[fn(&Evidence) -> Option<Finding>] = &[
    machine::xid_error::find,
    machine::ecc_errors::find,
    machine::shared_gpu::find,
    machine::throttling::find,
    machine::cpu_affinity::find,
    machine::pcie_link::find,
    machine::confidential_computing::find,
    idle::barrier_wait::in_log,
    scaling::load_imbalance::find,
    scaling::exposed_communication::find,
    scaling::simulation::imbalance,
    scaling::simulation::gpu_wait,
    scaling::transfer_sweep::pageable_against_pinned,
    scaling::transfer_sweep::competing_threads,
    kernels::uncoalesced_access,
    kernels::bank_conflicts,
    kernels::register_spills,
    kernels::low_occupancy,
    spread::variable_phase::find,
    spread::variable_measurement::find,
    spread::multimodal::find,
    spread::long_tail::find,
];

/// The findings that rest on nothing else having run, which an incomplete trace cannot show.
const NEED_EVERY_RECORD: [Cause; 4] =
    [Cause::Transfer, Cause::SmallGrid, Cause::LoadImbalance, Cause::ExposedCommunication];

/// Every finding, largest gain first; those that predict none come last.
pub(crate) fn find(evidence: &Evidence) -> Vec<Finding> {
    let devices = evidence.timelines();
    let of_idle = || OF_DEVICE.iter().filter_map(|find| on_worst_device(devices, *find));
    let of_recording = || OF_RECORDING.iter().filter_map(|find| find(evidence));
    let ((of_idle, of_recording), of_kernels): ((Vec<_>, Vec<_>), _) = both(
        evidence.host.trace,
        || (of_idle().collect(), of_recording().collect()),
        || busy::find(devices),
    );
    let of_devices = of_idle.into_iter().chain(of_kernels);
    let gain = |found: &Finding| found.gain_ns.unwrap_or_default();
    let (mut findings, hints): (Vec<_>, Vec<_>) =
        of_devices.partition(|found| gain(found) > Nanos::ZERO);
    findings.extend(of_recording);
    findings.extend(hints);
    if evidence.report.missing_records.is_some_and(|missing| missing.substantial) {
        findings.retain(|finding| !NEED_EVERY_RECORD.contains(&finding.cause));
    }
    findings.sort_by_key(|finding| Reverse(gain(finding)));
    findings
}

/// The ranks of a job usually share a fault, so it is told once, of the GPU that it costs most.
fn on_worst_device(devices: &[Device], find: fn(&Device) -> Option<Finding>) -> Option<Finding> {
    worst(devices.iter().filter_map(|device| Some((device, find(device)?))).collect())
}

fn worst(found: Vec<(&Device, Finding)>) -> Option<Finding> {
    let others = same_elsewhere(found.len(), "on", "GPU");
    let (device, mut finding) =
        found.into_iter().min_by_key(|(_, found)| Reverse(found.gain_ns))?;
    finding.device = Some(device.report.id.clone());
    culprits::name(device, &mut finding);
    prediction::qualify(device, &mut finding);
    finding.summary += &others;
    Some(finding)
}

/// A finding with no prediction and no evidence yet.
fn finding(cause: Cause, summary: String, remedy: impl Into<String>) -> Finding {
    Finding {
        cause,
        summary,
        remedy: remedy.into(),
        gain_ns: None,
        assumption: None,
        device: None,
        measurement: None,
        evidence: Vec::new(),
        culprits: Vec::new(),
    }
}
