//! A finding for each cause of stalls.

pub(super) mod allocation;
pub(super) mod barrier_wait;
pub(super) mod compilation;
pub(super) mod dependency;
mod held_up;
pub(super) mod host_work;
pub(super) mod launch_overhead;
pub(super) mod lock_wait;
pub(super) mod no_work;
pub(super) mod page_migration;
pub(super) mod pageable_transfer;
pub(super) mod python;
pub(super) mod synchronization;
pub(super) mod transfer;

use std::collections::BTreeMap;

use ridgeline_model::text::{capitalized, listed};
use ridgeline_model::trace::SpanKind;
use ridgeline_model::{Cause, Nanos};
use ridgeline_names::frames::Task;

use super::blame::Blame;
use super::evidence::Device;
use crate::code::{overlap, suspects};
use crate::words::{clause, located, quoted};

/// The share of some stalls in which the launching thread's own stack was at a task.
fn share_in(device: &Device, blame: &Blame, task: Task) -> f64 {
    let stacks = blame.stalls.iter().filter_map(|it| Some(device.blamed.own(it.thread?, it.range)));
    let at_task =
        stacks.flatten().filter(|(stack, _)| device.host.meaning(*stack).task == Some(task));
    at_task.map(|(_, time)| time).sum::<Nanos>().share_of(blame.total)
}

/// The user's line at which the launching thread spent most of some stalls.
fn waiting_line(device: &Device, blame: &Blame) -> Option<String> {
    let mut waiting = BTreeMap::new();
    for (stall, thread) in blame.stalls.iter().filter_map(|it| Some((it, it.thread?))) {
        for sample in device.trace.samples_of(thread, stall.range) {
            *waiting.entry(sample.stack).or_default() += overlap(sample, stall.range);
        }
    }
    let first = suspects(device.host, &waiting, |_| false).into_iter().next();
    first.map(|it| it.culprit.frame).filter(|frame| frame.is_users).map(|frame| located(&frame))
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
