//! Host code on the launching thread that the device waits for.

use ridgeline_model::report::Finding;
use ridgeline_model::trace::{SpanId, SpanKind};
use ridgeline_model::{Cause, Nanos};
use ridgeline_names::frames::Task;

use super::{NO_WORK, listed_elsewhere, sat_idle};
use crate::findings::blame::Blame;
use crate::findings::evidence::{Details, Device};
use crate::findings::finding;
use crate::findings::framework::Framework;
use crate::words::clause;

pub fn find(device: &Device) -> Option<Finding> {
    let cause = Cause::HostWork;
    let gain = device.gain(cause)?;
    let blame = device.involving(cause);
    let has_stacks = !device.trace.samples.is_empty();
    // With stacks, the culprit says more than the outermost function does.
    let is_telling = |id: &SpanId| !has_stacks || device.trace[*id].kind != SpanKind::Function;
    let named = blame.names(|stall| stall.span.filter(is_telling));
    let unnamed = || {
        let within = clause(" within ", blame.names(|stall| stall.within), "");
        match has_stacks {
            true => "host code".to_owned(),
            false => format!("host code that the trace does not name{within}"),
        }
    };
    let summary = format!(
        "{} while its launching thread was in {}.{}{}",
        sat_idle(device, cause),
        named.clone().unwrap_or_else(unnamed),
        clause(" For ", resting(device, &blame), " of that it was asleep or blocked on I/O."),
        listed_elsewhere(device, &blame, cause),
    );
    let remedy = match device.framework {
        _ if super::share_in(device, &blame, Task::AwaitInput) > 0.5 => NO_WORK,
        _ if has_stacks || named.is_some() => {
            "Take this work off the launching thread: prepare the next step on other threads or \
             processes while the GPU runs this one, do it once beforehand or less often, or move it \
             to the GPU."
        }
        Framework::PyTorch => {
            "This trace has no stacks. Record with `ridgeline trace`, or give PyTorch's profiler \
             `with_stack=True`, to see which code this is."
        }
        _ => {
            "This trace has no stacks. Record with `ridgeline trace` to see which code this is, then \
             move it to other threads that work ahead of the GPU."
        }
    };
    let assumption = "The work is removed, or spread over enough threads to keep ahead; the span \
                      cannot shrink below the GPU's own time.";
    Some(finding(cause, summary, remedy).predicting(gain, assumption).shown_by(blame.evidence()))
}

/// The part in which sampling found the thread off the CPU, if that is much of it.
fn resting(device: &Device, blame: &Blame) -> Option<String> {
    let rested = (blame.stalls.iter())
        .filter_map(|stall| {
            Some(device.host.states.of(stall.thread?)?.resting.covered(stall.range))
        })
        .sum::<Nanos>();
    (rested.share_of(blame.total) >= 0.25).then(|| rested.to_string())
}
