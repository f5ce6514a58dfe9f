//! Threads that keep ahead of a GPU by a short queue, such as a producer of its input.
//!
//! Such a thread holds nothing up, so no wait leads to it. But once the GPU is fast enough it does,
//! and the window cannot end before it has done its work.

use ridgeline_model::trace::{FutexWait, SpanId, TrackId};
use ridgeline_model::{Cause, Nanos, TimeRange};
use rustc_hash::FxHashMap;

use super::{Graph, Kind, Node};
use crate::host::{Host, ThreadStates, middle};
use crate::intervals::Intervals;

/// The share of the window that a stage must run, and the share that it must wait for its queue.
const NOTABLE: f64 = 0.05;
/// A stage waits at least so often.
const FEWEST_WAITS: usize = 4;

impl Graph {
    /// Adds a chain for each stage, of the times at which it ran.
    pub(super) fn add_stages(&mut self, host: &Host) {
        let trace = host.trace;
        let (range, launchers) = (self.range, self.chains.list.len());
        let mut blocked = FxHashMap::default();
        for states in host.states.all() {
            let (thread, running) = (states.thread, states.running.covered(range));
            let is_candidate = running.share_of(range.duration()) >= NOTABLE
                && self.chains.of(thread).is_none()
                && waits_for_a_queue(host, states, range);
            if !is_candidate {
                continue;
            }
            let process = trace[thread].process;
            let blocked = blocked.entry(process).or_insert_with(|| {
                let threads = self.chains.list[..launchers].iter().map(|chain| chain.thread);
                waiting_for_device(host, threads.filter(|it| trace[*it].process == process))
            });
            // A thread that runs while the launching one does may only be helping it.
            let beside: Nanos = states.running.within(range).map(|it| blocked.covered(it)).sum();
            if beside.share_of(running) >= 0.5 {
                let first = self.nodes.len();
                let node = |range| Node::new(Kind::Helper, range, thread, None);
                self.nodes.extend(states.running.within(range).map(node));
                self.chains.add_stage(thread, range.start, first..self.nodes.len());
            }
        }
    }
}

/// Whether the user's code on a thread keeps waiting to be woken, other than for the GIL.
fn waits_for_a_queue(host: &Host, states: &ThreadStates, range: TimeRange) -> bool {
    let trace = host.trace;
    let for_queue = |id: &SpanId| {
        let wait = Some(&trace[*id])
            .filter(|it| FutexWait::of(trace, it) == Some(FutexWait::Condition))?;
        let stack = trace.stack_at(states.thread, middle(wait.range()))?;
        let meaning = host.meaning(stack);
        let is_users = meaning.user.is_some() && meaning.cause != Some(Cause::GilContention);
        wait.range().intersect(range).filter(|_| is_users).map(TimeRange::duration)
    };
    let waits: Vec<Nanos> = states.futex_waits.iter().filter_map(for_queue).collect();
    waits.len() >= FEWEST_WAITS
        && waits.into_iter().sum::<Nanos>().share_of(range.duration()) >= NOTABLE
}

fn waiting_for_device(host: &Host, threads: impl Iterator<Item = TrackId>) -> Intervals {
    let waits = threads.flat_map(|thread| host.device_waits(thread));
    let mut waits: Vec<TimeRange> = waits.map(|wait| wait.range).collect();
    waits.sort_unstable();
    Intervals::union(waits)
}
