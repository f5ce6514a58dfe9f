//! A finding for each cause of stalls.

pub(super) mod allocation;
pub(super) mod barrier_wait;
pub(super) mod compilation;
pub(super) mod dependency;
mod held_up;
pub(super) mod host_work;
pub(super) mod launch_overhead;
pub(super) mod lock_wait;
pub(super) mod page_migration;
pub(super) mod pageable_transfer;
pub(super) mod python;
pub(super) mod synchronization;
pub(super) mod transfer;

use ridgeline_model::text::{capitalized, listed};
use ridgeline_model::trace::{SpanId, SpanKind};
use ridgeline_model::{Cause, Nanos, Trace};
use ridgeline_names::frames::Task;

use super::blame::Blame;
use super::evidence::Device;
use crate::stalls::Stall;
use crate::words::{clause, quoted};

/// The remedy for a launching thread that has nothing to launch.
const NO_WORK: &str = "The thread is waiting to be given work: speed up its producer, add producers, or \
                       let them run further ahead. If requests come from outside, the GPU has spare \
                       capacity, and nothing here is slow.";

/// The share of some stalls in which the launching thread's own stack was at a task.
fn share_in(device: &Device, blame: &Blame, task: Task) -> f64 {
    let stacks = blame.stalls.iter().filter_map(|it| Some(device.blamed.own(it.thread?, it.range)));
    let at_task =
        stacks.flatten().filter(|(stack, _)| device.host.meaning(*stack).task == Some(task));
    at_task.map(|(_, time)| time).sum::<Nanos>().share_of(blame.total)
}

/// "The GPU sat idle for 3.20 s (52% of the span)", with the figure that the split of the span has.
fn sat_idle(device: &Device, cause: Cause) -> String {
    format!(
        "{} sat idle for {}",
        capitalized(&device.label),
        device.cost(device.listed_under(cause))
    )
}

/// A sentence on the idle time that follows from a cause, and that the split of the span has under
/// others. Without it, a gain could seem larger than its cost.
fn listed_elsewhere(device: &Device, blame: &Blame, cause: Cause) -> String {
    let others = blame.those(|stall| stall.cause != cause);
    let causes = others.leading(|stall| Some(stall.cause));
    let causes = listed(causes.iter().map(|(it, _)| it.label().to_lowercase()), "and");
    match device.is_worth_saying(others.total) {
        true => format!(" Another {}, listed under {causes}, follows from that.", others.total),
        false => String::new(),
    }
}

/// A sentence on the lock waits that only follow from `cause`, if there are any to speak of.
fn lock_waits_that_follow(device: &Device, cause: Cause) -> String {
    let (wait, total) = device.host.lock_waits_behind(cause, device.work.span);
    let lock = wait.filter(|_| device.is_worth_saying(total));
    let lock = lock.map(|wait| match device.trace[wait].kind {
        SpanKind::BlockedOnFutex => "a lock".to_owned(),
        _ => format!("the lock {}", quoted(device.trace.name(&device.trace[wait]))),
    });
    clause(
        &format!(" Other threads waited {total} for "),
        lock,
        " meanwhile: a consequence, not a second cause.",
    )
}

/// The span of a wait, unless it is only a sampled state and so has no name worth giving.
fn named_wait(trace: &Trace, stall: &Stall) -> Option<SpanId> {
    stall.span.filter(|span| trace[*span].kind != SpanKind::BlockedOnFutex)
}
