//! Communication that no compute hides.

use ridgeline_model::report::Finding;
use ridgeline_model::text::capitalized;
use ridgeline_model::units::percent;
use ridgeline_model::{Cause, Nanos};
use rustc_hash::FxHashMap;

use super::longest_communication;
use crate::findings::evidence::{Details, Device, Evidence};
use crate::findings::finding;

/// Told of the GPU with the least: what the others have beyond that is waiting for it.
pub fn find(evidence: &Evidence) -> Option<Finding> {
    let communicating = evidence
        .timelines()
        .iter()
        .filter(|device| device.report.exposed_communication_ns > Nanos::ZERO);
    let device = communicating.min_by_key(|device| device.report.exposed_communication_ns)?;
    let exposed = Some(device.report.exposed_communication_ns)
        .filter(|exposed| device.is_worth_saying(*exposed))?;
    let communication = device.work.union(|span| device.host.names.communicates(span)).total();
    let hidable = exposed.min(device.report.kernel_ns - communication);
    let gain = gains(evidence, hidable.share_of(exposed))[device.position];
    let summary = format!(
        "{} ran nothing but communication kernels for {}; compute hides {} of its communication.",
        capitalized(&device.label),
        device.cost(exposed),
        percent(1.0 - exposed.share_of(communication)),
    );
    let remedy = "Start each collective on its own stream as soon as its data is ready, with \
                  compute queued beside it (in PyTorch, `async_op=True`, or smaller DDP buckets), \
                  or send less by accumulating gradients or using a smaller type.";
    let assumption = "Communication hides behind the compute that has none beside it yet, and is \
                      not itself a wait for a slower rank outside the trace.";
    let mut found =
        finding(Cause::ExposedCommunication, summary, remedy).predicting(gain, assumption);
    found.summary += match device.is_worth_saying(gain) {
        true => "",
        false if !device.is_worth_saying(hidable) => {
            " There is little compute left to hide it behind."
        }
        false => " Hiding it would gain little, as something else decides the time.",
    };
    Some(Finding {
        device: Some(device.report.id.clone()),
        ..found.shown_by(longest_communication(device))
    })
}

/// What each GPU saves if this share of the time in which a collective runs alone is hidden.
fn gains(evidence: &Evidence, hidable: f64) -> Vec<Nanos> {
    let (trace, names) = (&evidence.recording.trace, &evidence.host.names);
    let computing = |device: &Device| {
        let computing =
            device.work.union(|span| span.kind.is_compute() && !names.communicates(span));
        (device.work.device, computing)
    };
    let computing: FxHashMap<_, _> = evidence.devices.iter().map(computing).collect();
    evidence.gains.of_scaling(|_, span| {
        let own = trace.device_of(span).filter(|_| names.communicates(span));
        own.and_then(|id| computing.get(&id)).map_or(1.0, |computing| {
            1.0 - hidable * (1.0 - computing.covered(span.range()).share_of(span.duration()))
        })
    })
}
