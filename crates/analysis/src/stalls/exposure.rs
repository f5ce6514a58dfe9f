//! Whether a wait is the fault, or the host time that it keeps from overlapping with kernels.
//!
//! Each stall is counted under one cause, so that the headline, the split of the span and the
//! findings give the same figures.

use ridgeline_model::{Cause, Nanos, TimeRange};

use super::{Stall, cut};
use crate::graph::Exposed;

/// The share of some host time that must stall the GPU by itself, with no wait to expose it, for
/// that time and not the wait to be the fault.
const OWN_FAULT: f64 = 1.0 / 3.0;

/// The stalls with the host's work and launches set apart where a wait exposes them.
pub(super) fn split(stalls: &[Stall], exposed: &[Exposed]) -> Vec<Stall> {
    let (mut all, mut exposed) = (Vec::with_capacity(stalls.len()), exposed.iter().peekable());
    for stall in stalls {
        let TimeRange { start, end } = stall.range;
        while exposed.next_if(|it| it.range.end <= start).is_some() {}
        let can_hide = matches!(stall.cause, Cause::HostWork | Cause::LaunchOverhead);
        let Some(own) = exposed.peek().filter(|it| can_hide && it.range.start <= start) else {
            all.push(*stall);
            continue;
        };
        let range = TimeRange::new(start, end.min(own.range.end));
        let (cause, activity) = match own.root {
            Cause::Unknown => (Cause::Unknown, Cause::Unknown),
            _ => (Cause::Synchronization, stall.activity),
        };
        all.push(Stall { range, cause, activity, root: own.root, after_wait: own.wait, ..*stall });
        let rest = TimeRange::new(range.end, end);
        all.extend((!rest.is_empty()).then_some(Stall { range: rest, ..*stall }));
    }
    all
}

/// Gives exposed time back to the host work that is slow by itself within `usual`, and returns the
/// kinds of host time for which the waits are to blame.
pub(super) fn settle(stalls: &mut [Stall], usual: TimeRange) -> Vec<Cause> {
    let mut waits_fault = vec![Cause::HostWork, Cause::LaunchOverhead];
    waits_fault.retain(|cause| is_mostly_exposed(cut(stalls, usual), *cause));
    for stall in stalls.iter_mut().filter(|stall| stall.after_wait.is_some()) {
        if !waits_fault.contains(&stall.activity) {
            stall.cause = stall.activity;
        }
    }
    waits_fault
}

fn is_mostly_exposed(stalls: impl Iterator<Item = Stall>, cause: Cause) -> bool {
    let (mut own, mut exposed, mut exposed_until) = (Nanos::ZERO, Nanos::ZERO, None);
    for stall in stalls {
        if stall.activity == cause && stall.after_wait.is_some() {
            exposed += stall.range.duration();
            exposed_until = Some(stall.range.end);
        } else if stall.root == cause
            // The latency of an exposed launch would be hidden with it.
            || (stall.is_rooted_in(cause) && exposed_until != Some(stall.range.start))
        {
            own += stall.range.duration();
        }
    }
    exposed > Nanos::ZERO && own.share_of(own + exposed) < OWN_FAULT
}
