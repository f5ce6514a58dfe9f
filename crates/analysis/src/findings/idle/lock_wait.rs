//! A launching thread that waits for a lock.

use ridgeline_model::Cause;
use ridgeline_model::report::Finding;
use ridgeline_model::trace::FutexWait;

use super::{sat_idle, waiting_line};
use crate::findings::evidence::{Details, Device};
use crate::findings::finding;
use crate::words::clause;

pub fn find(device: &Device) -> Option<Finding> {
    let (cause, trace) = (Cause::LockWait, device.trace);
    let gain = device.gain(cause)?;
    let blame = device.blame(|stall| stall.root == cause);
    let kinds = blame.leading(|stall| FutexWait::of(trace, &trace[stall.span?]).map(FutexWait::id));
    // Python's locks and `parking_lot`'s wait as condition variables do, so only stacks tell them apart.
    let is_unsure = trace.samples.is_empty()
        && kinds.first().is_some_and(|(kind, _)| *kind == FutexWait::Condition.id());
    let line = waiting_line(device, &blame);
    let holder = blame.thread(|stall| stall.holder);
    let wait = match blame.names(|stall| stall.span) {
        Some(lock) => format!("waited for the lock {lock}{}", clause(", held by ", holder, "")),
        None => format!(
            "was blocked on {}{}{}",
            if is_unsure { "a lock, a condition variable or a channel" } else { "a lock" },
            clause(" in ", line.or_else(|| blame.names(|stall| stall.within)), ""),
            clause("; the thread that ran meanwhile was ", holder, ""),
        ),
    };
    let thread = clause(" ", blame.thread(|stall| stall.thread), "");
    let behind = device.blame(|stall| stall.cause == cause && stall.root != cause).total;
    let summary = format!(
        "{} while its launching thread{thread} {wait}.{}",
        sat_idle(device, cause),
        clause(
            " For ",
            device.is_worth_saying(behind).then(|| behind.to_string()),
            " of that the holder was itself stalled, which another finding covers."
        ),
    );
    let remedy = if is_unsure {
        "If the thread waits to be given work, speed up its producer or let that run further ahead. \
         Record with stacks to see what it waits for."
    } else {
        "Hold the lock only to hand data over: move the holder's work out of the critical \
         section, or give the launching thread a lock or a buffer of its own."
    };
    let assumption =
        "The thread never has to wait, and what the other thread does goes on beside it.";
    Some(finding(cause, summary, remedy).predicting(gain, assumption).shown_by(blame.evidence()))
}
