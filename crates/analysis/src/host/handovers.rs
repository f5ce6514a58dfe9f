//! A thread's waits for other threads, also where it is known only from its sampled states.

use ridgeline_model::trace::TrackId;
use ridgeline_model::{Cause, Nanos, TimeRange};

use super::{Activity, Host, WorkBudget, with_ranges};

impl Host<'_> {
    /// Whether a thread runs PyTorch's backward passes.
    pub fn is_autograd(&self, thread: TrackId) -> bool {
        self.threads[thread.index()].is_autograd
    }

    /// When a thread's first span starts.
    pub fn first_seen(&self, thread: TrackId) -> Option<Nanos> {
        self.threads[thread.index()].segments.first().map(|segment| segment.start)
    }

    /// Like [`explain`](Self::explain), but a thread with no spans still has its waits on futexes.
    pub fn explain_sampled(
        &self,
        thread: TrackId,
        previous: Option<TrackId>,
        range: TimeRange,
        emit: &mut impl FnMut(Activity),
    ) {
        let states = self.states.of(thread).filter(|_| self.first_seen(thread).is_none());
        let waits = states.map_or(&[][..], |states| &states.futex_waits);
        let first = waits.partition_point(|id| self.trace[*id].end <= range.start);
        let mut now = range.start;
        for &id in waits[first..].iter().take_while(|id| self.trace[**id].start < range.end) {
            let Some(during) = self.trace[id].range().intersect(range) else { continue };
            self.explain(thread, previous, TimeRange::new(now, during.start), emit);
            let wait = Activity {
                range: during,
                cause: Cause::LockWait,
                root: Cause::LockWait,
                waits_for_device: false,
                span: Some(id),
                within: None,
                thread,
                holder: None,
            };
            self.follow_locks(wait, emit);
            now = during.end;
        }
        self.explain(thread, previous, TimeRange::new(now, range.end), emit);
    }

    /// The parts of `range` in which a thread waited for a lock, a barrier or work, and maybe others.
    /// A wait for the `partner` with which it takes turns is that thread's time.
    pub fn waits_for_threads(
        &self,
        thread: TrackId,
        partner: Option<TrackId>,
        range: TimeRange,
        budget: &mut WorkBudget,
        emit: &mut impl FnMut(Activity),
    ) {
        let segments = &self.threads[thread.index()].segments;
        let waits = with_ranges(segments)
            .filter(|(segment, _)| {
                matches!(segment.cause, Cause::LockWait | Cause::BarrierWait | Cause::NoWork)
            })
            .filter_map(|(_, during)| during.intersect(range));
        for during in waits.chain(segments.is_empty().then_some(range)) {
            if !budget.is_spent() {
                self.explain_sampled(thread, partner, during, &mut |activity| {
                    budget.spend();
                    emit(activity);
                });
            }
        }
    }
}
