//! Waits for the device that keep the host from running ahead.

use ridgeline_model::Cause;
use ridgeline_model::report::Finding;
use ridgeline_model::trace::SpanKind;
use ridgeline_names::Call;

use super::{listed_elsewhere, sat_idle};
use crate::findings::evidence::{Details, Device};
use crate::findings::finding;
use crate::findings::framework::Framework;
use crate::stalls::Stall;
use crate::words::clause;

pub fn find(device: &Device) -> Option<Finding> {
    let cause = Cause::Synchronization;
    let gain = device.gain(cause)?;
    let blame = device.blame(|stall| stall.root == cause);
    let wait = |stall: &Stall| {
        let operator = stall.within.filter(|span| device.trace[*span].kind == SpanKind::Operator);
        stall.after_wait.or(operator).or(stall.span)
    };
    let exposed = blame.names(|stall| stall.span.filter(|_| stall.activity == Cause::HostWork));
    let summary = format!(
        "{} because the host waited for it{} and only then went on, so its next work{} could not \
         overlap with kernels.{}",
        sat_idle(device, cause),
        clause(" in ", blame.names(wait), ""),
        clause(", ", exposed, ","),
        listed_elsewhere(device, &blame, cause),
    );
    let which = match device.framework {
        Framework::PyTorch => {
            " `.item()`, `.cpu()`, printing a tensor and a `.to()` without `non_blocking=True` all wait."
        }
        Framework::Jax => {
            " `float()`, `np.asarray`, printing an array and `block_until_ready` all wait."
        }
        Framework::CuPy => " `float()`, `.get()`, printing an array and `if` on one all wait.",
        Framework::OtherPython | Framework::Cuda => "",
    };
    let is_mostly_in = |class: Call, also: &dyn Fn(&Stall) -> bool| {
        let is_in = |stall: &Stall| {
            let call = stall.after_wait.or(stall.span).map(|id| &device.trace[id]);
            call.is_some_and(|call| device.host.names.call(call) == class) && also(stall)
        };
        blame.those(is_in).total.share_of(blame.total) > 0.5
    };
    let sleeps = |stall: &Stall| {
        let states = stall.thread.and_then(|thread| device.host.states.of(thread));
        states.is_some_and(|it| {
            it.resting.covered(stall.range).share_of(stall.range.duration()) > 0.5
        })
    };
    let deferred =
        "The host reads each result a step later, and does the same work while kernels run.";
    let (remedy, assumption) = match () {
        () if is_mostly_in(Call::Launch, &|_| true) => (
            "Every launch returns only when its kernel has ended. Unset `CUDA_LAUNCH_BLOCKING`, which \
             is for finding bugs."
                .to_owned(),
            "Launches return at once and take no time.",
        ),
        () if is_mostly_in(Call::Poll, &sleeps) => (
            "The thread sleeps between its polls, and so wakes late. Wait with `cudaStreamSynchronize` \
             or `cudaEventSynchronize`, and queue the next work before that."
                .to_owned(),
            deferred,
        ),
        () => (
            format!(
                "Queue the next work before waiting: keep results on the GPU and read them once at the \
                 end, or copy them asynchronously to pinned memory and read them a step later.{which}"
            ),
            deferred,
        ),
    };
    Some(finding(cause, summary, remedy).predicting(gain, assumption).shown_by(blame.evidence()))
}
