//! Who held the lock that a thread waited for, and what held that thread up.

use indexmap::IndexSet;
use ridgeline_model::trace::{
    Edge, EdgeKind, FutexWait, ProcessId, SpanId, SpanKind, Symbol, TrackId, TrackKind,
};
use ridgeline_model::{Cause, Nanos, TimeRange, Trace};
use ridgeline_names::ranges::lock_name;
use rustc_hash::FxHashMap;

use super::{Activity, Host, WorkBudget};
use crate::graph::Wait;
use crate::names::Names;

/// When a lock was held, and the span that says so.
type Holding = (TimeRange, SpanId);

/// The holders of each named lock.
#[derive(Default)]
pub(super) struct Locks {
    /// The lock that each name of a wait or a holding is about.
    numbers: FxHashMap<Symbol, usize>,
    /// In order, and never two at once.
    holdings: FxHashMap<(ProcessId, usize), Vec<Holding>>,
}

impl Locks {
    pub fn new(trace: &Trace, names: &Names) -> Self {
        let mut locks = Self::default();
        let mut known = IndexSet::new();
        for (id, span) in trace.spans_with_ids() {
            let kind = names.kind(span);
            if !matches!(kind, SpanKind::LockWait | SpanKind::LockHeld) {
                continue;
            }
            let number = || known.insert_full(lock_name(trace.name(span))).0;
            let lock = *locks.numbers.entry(span.name).or_insert_with(number);
            if kind == SpanKind::LockHeld && trace[span.track].kind == TrackKind::Thread {
                let holdings = locks.holdings.entry((trace[span.track].process, lock)).or_default();
                let free_from = holdings.last().map_or(span.start, |(last, _)| last.end);
                let range = TimeRange::new(span.start.max(free_from), span.end);
                holdings.extend((!range.is_empty()).then_some((range, id)));
            }
        }
        locks
    }

    fn of(&self, (process, name): (ProcessId, Symbol)) -> &[Holding] {
        let holdings =
            self.numbers.get(&name).and_then(|lock| self.holdings.get(&(process, *lock)));
        holdings.map_or(&[][..], Vec::as_slice)
    }

    fn last_during(&self, lock: (ProcessId, Symbol), range: TimeRange) -> Option<SpanId> {
        let holdings = self.of(lock);
        let (held, span) =
            holdings[..holdings.partition_point(|(held, _)| held.start < range.end)].last()?;
        (held.end > range.start).then_some(*span)
    }

    fn during(&self, lock: (ProcessId, Symbol), range: TimeRange) -> impl Iterator<Item = Holding> {
        let holdings = self.of(lock);
        let first = holdings.partition_point(|(held, _)| held.end <= range.start);
        (holdings[first..].iter())
            .map_while(move |(held, span)| Some((held.intersect(range)?, *span)))
    }
}

impl Host<'_> {
    /// How long threads waited for locks whose holders were held up by `cause`, with the longest
    /// such wait.
    pub fn lock_waits_behind(&self, cause: Cause, range: TimeRange) -> (Option<SpanId>, Nanos) {
        let (mut longest, mut total) = ((Nanos::ZERO, None), Nanos::ZERO);
        let mut budget = WorkBudget::new(self.trace);
        let threads = (0..self.threads.len()).map(TrackId::new);
        for activity in threads.flat_map(|thread| self.activities(thread, range)) {
            budget.spend();
            if budget.is_spent() {
                break;
            }
            // A thread that waits to be given work is idle, not held up.
            let kind = activity.span.and_then(|span| FutexWait::of(self.trace, &self.trace[span]));
            if activity.cause == Cause::LockWait
                && (!self.is_futex_wait(&activity) || kind == Some(FutexWait::Mutex))
            {
                self.follow_locks(activity, &mut |part| {
                    budget.spend();
                    if part.root == cause {
                        total += part.range.duration();
                        longest = longest.max((part.range.duration(), part.span));
                    }
                });
            }
        }
        (longest.1, total)
    }

    /// Each wait for another thread, with that thread's last holding of the lock, or else with
    /// what sampling last saw it run.
    pub fn handovers(&self) -> Vec<Wait> {
        let trace = self.trace;
        let mut runs: FxHashMap<TrackId, Vec<SpanId>> = FxHashMap::default();
        let mut waits = Vec::new();
        for (id, span) in trace.spans_with_ids() {
            let thread = match trace[span.track].kind {
                TrackKind::ThreadState { thread } => thread,
                _ => span.track,
            };
            match self.names.kind(span) {
                SpanKind::Running => runs.entry(thread).or_default().push(id),
                SpanKind::LockWait | SpanKind::BarrierWait | SpanKind::BlockedOnFutex => {
                    waits.push((id, thread))
                }
                _ => {}
            }
        }
        let link = |(to, thread): (SpanId, TrackId)| {
            let wait = &trace[to];
            let held = self.locks.last_during((trace[thread].process, wait.name), wait.range());
            let held = held.filter(|id| trace[*id].track != thread);
            let from = held.or_else(|| {
                let runs = runs.get(&self.states.ran_meanwhile(thread, wait, wait.range())?)?;
                runs[..runs.partition_point(|id| trace[*id].start < wait.end)].last().copied()
            })?;
            let edge = Edge { to, from, kind: EdgeKind::Handover, call: None };
            Some(Wait { edge, inferred: held.is_none() })
        };
        waits.into_iter().filter_map(link).collect()
    }

    /// Passes an activity on; a wait for another thread is divided by who that was.
    pub(super) fn follow_locks(&self, activity: Activity, emit: &mut impl FnMut(Activity)) {
        if activity.cause == Cause::NoWork {
            let holder = self.producer(&activity);
            // With nobody to wait for, what looks like a busy wait may be work on atomics.
            let stack = self.trace.stack_at(activity.thread, activity.range.start);
            let is_work = holder.is_some() || stack.is_some_and(|it| self.meaning(it).spins);
            let cause = if is_work { Cause::HostWork } else { Cause::NoWork };
            return self.follow_holder(Activity { cause, root: cause, holder, ..activity }, emit);
        }
        let is_wait = matches!(activity.cause, Cause::LockWait | Cause::BarrierWait);
        let Some(wait) = activity.span.filter(|_| is_wait).map(|id| &self.trace[id]) else {
            return emit(activity);
        };
        let mut part = |range: TimeRange, holder: Option<TrackId>| {
            if !range.is_empty() {
                let whole = || self.whole_wait(&activity);
                let holder =
                    holder.or_else(|| self.states.ran_meanwhile(activity.thread, wait, whole()));
                self.follow_holder(Activity { range, holder, ..activity }, emit);
            }
        };
        let lock = (self.trace[activity.thread].process, wait.name);
        let mut start = activity.range.start;
        for (held, span) in self.locks.during(lock, activity.range) {
            let holder = self.trace[span].track;
            part(TimeRange::new(start, held.start), None);
            part(held, Some(holder).filter(|holder| *holder != activity.thread));
            start = held.end;
        }
        part(TimeRange::new(start, activity.range.end), None);
    }

    /// A wait is only a consequence where the holder was itself stalled.
    fn follow_holder(&self, wait: Activity, emit: &mut impl FnMut(Activity)) {
        let Some(holder) = wait.holder else {
            return emit(wait);
        };
        for theirs in self.activities(holder, wait.range) {
            let is_stalled = matches!(
                theirs.cause,
                Cause::PageableTransfer
                    | Cause::Allocation
                    | Cause::Compilation
                    | Cause::BarrierWait
            );
            emit(Activity {
                range: theirs.range,
                root: if is_stalled { theirs.cause } else { wait.cause },
                waits_for_device: theirs.waits_for_device,
                ..wait
            });
        }
    }
}
