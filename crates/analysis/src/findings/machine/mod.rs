//! Findings about the machine and its settings.

pub(super) mod confidential_computing;
pub(super) mod cpu_affinity;
pub(super) mod ecc_errors;
pub(super) mod pcie_link;
pub(super) mod shared_gpu;
pub(super) mod throttling;
pub(super) mod xid_error;

use ridgeline_model::Gpu;
use ridgeline_model::report::Finding;
use ridgeline_model::text::listed;
use ridgeline_model::trace::CopyDirection;

use super::blame::Blame;
use super::evidence::{Device, Evidence};
use crate::work::transfer;

/// The finding of the first GPU that has one, given that GPU and what to call it.
fn on_any_gpu(
    evidence: &Evidence,
    find: impl Fn(&Gpu, &str) -> Option<Finding>,
) -> Option<Finding> {
    let gpus = evidence.gpus();
    let label = |gpu: &Gpu| {
        if gpus.len() == 1 { "The GPU".to_owned() } else { format!("GPU {}", gpu.id()) }
    };
    let mut found = gpus.iter().filter_map(|gpu| Some((gpu, find(gpu, &label(gpu))?)));
    let (gpu, mut finding) = found.next()?;
    let others = listed(found.map(|(gpu, _)| label(gpu)), "and");
    if !others.is_empty() {
        finding.summary += &format!(" Look at {others} too.");
    }
    Some(Finding { device: Some(gpu.id()), ..finding })
}

/// A GPU's timeline, and its stalls under copies between it and the host.
fn link_stalls<'a>(evidence: &'a Evidence, gpu: &Gpu) -> Option<(&'a Device<'a>, Blame<'a>)> {
    let is_this = |device: &&Device| device.gpu.is_some_and(|own| own.id() == gpu.id());
    let device = evidence.timelines().iter().find(is_this)?;
    let blame = device.blame(|stall| {
        let direction =
            stall.span.and_then(|span| transfer(device.trace, &device.trace[span]).direction);
        matches!(direction, Some(CopyDirection::HostToDevice | CopyDirection::DeviceToHost))
    });
    Some((device, blame))
}
