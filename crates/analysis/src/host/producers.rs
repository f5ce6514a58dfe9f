//! Who makes the input that a thread waits for, if any part of the program does.

use ridgeline_model::trace::{ProcessId, TrackId, TrackKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::crowd::Crowd;
use super::{Activity, Host, middle};

/// The share of a wait for which a thread must run to be taken for its producer.
const BUSY: f64 = 0.25;

impl Host<'_> {
    /// For each process that uses a GPU, its own threads and those of its host's processes that use
    /// none, such as a pool's workers.
    pub(super) fn find_producers(&self) -> FxHashMap<ProcessId, Crowd> {
        let trace = self.trace;
        let streams = trace.tracks.iter().filter(|it| matches!(it.kind, TrackKind::Stream { .. }));
        let on_gpu: FxHashSet<ProcessId> = streams.map(|track| track.process).collect();
        let of = |own: ProcessId| {
            let threads = self.states.all().iter().filter(|states| {
                let other = trace[states.thread].process;
                other == own || (!on_gpu.contains(&other) && trace[other].host == trace[own].host)
            });
            (own, Crowd::new(threads))
        };
        on_gpu.iter().copied().map(of).collect()
    }

    /// The thread whose work a wait for input lasts for. The user's code counts if it ran meanwhile or,
    /// in the same process, woke as the wait ended. A library's must do both, as it may only be spinning.
    pub(super) fn producer(&self, wait: &Activity) -> Option<TrackId> {
        let (trace, range) = (self.trace, self.whole_wait(wait));
        let score = |thread: TrackId| {
            let states = self.states.of(thread)?;
            let ran = states.running.covered(range).share_of(range.duration());
            let (is_busy, stops) = (ran >= BUSY, states.stops_at(range.end));
            let stack = trace.stack_at(thread, middle(range));
            let meaning = stack.map(|stack| self.meaning(stack)).unwrap_or_default();
            let is_users = meaning.user.is_some();
            let is_near = trace[thread].process == trace[wait.thread].process;
            let on_disk = states.resting.covered(range) - states.sleeping.covered(range);
            let is_idle = meaning.awaits_work() && on_disk.share_of(range.duration()) < BUSY;
            let counts = match is_users {
                _ if meaning.spins => false,
                true => is_busy || (stops && is_near && !is_idle),
                false => is_busy && stops,
            };
            counts.then_some(((is_users, ran + f64::from(stops) / 2.0), thread))
        };
        let others = self.producers.get(&trace[wait.thread].process)?.around(range);
        let scores = others.filter(|other| *other != wait.thread).filter_map(score);
        let best = scores.max_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        best.map(|(_, thread)| thread)
    }
}
