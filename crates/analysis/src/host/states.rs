//! Sampled thread states: what tells a lock from slow code in a program with no annotations.

use std::cmp::Reverse;

use ridgeline_model::trace::{
    DetailId, FutexWait, ProcessId, Span, SpanId, SpanKind, TrackId, TrackKind,
};
use ridgeline_model::{Cause, Nanos, TimeRange, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

use super::crowd::Crowd;
use super::{Role, Segment};
use crate::intervals::Intervals;

/// How far a sampled edge can lie from the true one.
const SAMPLING_EDGE: Nanos = Nanos(1_500_000);

/// The states of one thread.
#[derive(Debug)]
pub(crate) struct ThreadStates {
    pub thread: TrackId,
    pub running: Intervals,
    /// Ready, and waiting for a CPU.
    pub runnable: Intervals,
    /// Asleep or blocked on input or output.
    pub resting: Intervals,
    /// The part of that which is not for a disk.
    pub sleeping: Intervals,
    pub futex_waits: Vec<SpanId>,
}

/// The states of every sampled thread.
pub(crate) struct States<'a> {
    trace: &'a Trace,
    /// Those that ran longest first.
    threads: Vec<ThreadStates>,
    positions: FxHashMap<TrackId, usize>,
    by_process: FxHashMap<ProcessId, Crowd>,
    /// Which threads ever waited for which mutex. Waits at one address have the same details.
    contenders: FxHashSet<(TrackId, DetailId)>,
}

impl<'a> States<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        let mut spans: FxHashMap<TrackId, Vec<SpanId>> = FxHashMap::default();
        let mut contenders = FxHashSet::default();
        let is_sampled =
            trace.tracks.iter().any(|it| matches!(it.kind, TrackKind::ThreadState { .. }));
        for (id, span) in trace.spans_with_ids().take_while(|_| is_sampled) {
            if let TrackKind::ThreadState { thread } = trace[span.track].kind {
                spans.entry(thread).or_default().push(id);
                let mutex =
                    span.detail.filter(|_| FutexWait::of(trace, span) == Some(FutexWait::Mutex));
                contenders.extend(mutex.map(|mutex| (thread, mutex)));
            }
        }
        let mut threads: Vec<_> = (spans.into_iter())
            .map(|(thread, spans)| ThreadStates::new(trace, thread, &spans))
            .collect();
        threads.sort_by_key(|states| (Reverse(states.running.total()), states.thread));
        let positions = threads.iter().enumerate().map(|(at, it)| (it.thread, at)).collect();
        let mut members: FxHashMap<ProcessId, Vec<&ThreadStates>> = FxHashMap::default();
        threads.iter().for_each(|it| members.entry(trace[it.thread].process).or_default().push(it));
        let by_process =
            members.into_iter().map(|(id, own)| (id, Crowd::new(own.into_iter()))).collect();
        Self { trace, threads, positions, by_process, contenders }
    }

    /// Every sampled thread, those that ran longest first.
    pub fn all(&self) -> &[ThreadStates] {
        &self.threads
    }

    /// One thread's states, if it was sampled.
    pub fn of(&self, thread: TrackId) -> Option<&ThreadStates> {
        self.positions.get(&thread).map(|position| &self.threads[*position])
    }

    /// Whether a thread was waiting for the end of another.
    pub fn is_joining(&self, thread: TrackId, time: Nanos) -> bool {
        let waits = self.of(thread).map_or(&[][..], |states| &states.futex_waits);
        let wait = waits.get(waits.partition_point(|id| self.trace[*id].end <= time));
        let wait = wait.map(|id| &self.trace[*id]).filter(|wait| wait.start <= time);
        wait.is_some_and(|wait| FutexWait::of(self.trace, wait) == Some(FutexWait::Join))
    }

    pub(super) fn has(&self, thread: TrackId) -> bool {
        self.positions.contains_key(&thread)
    }

    /// The thread that most likely kept `waiter` waiting through a part of `span`: one that ran meanwhile,
    /// and of several the one that changed state as the wait ended, or that takes the same mutex.
    pub(super) fn ran_meanwhile(
        &self,
        waiter: TrackId,
        span: &Span,
        wait: TimeRange,
    ) -> Option<TrackId> {
        let mutex = span.detail;
        let score = |other: &ThreadStates| {
            let ran = other.running.covered(wait).share_of(wait.duration());
            let contends = mutex.is_some_and(|it| self.contenders.contains(&(other.thread, it)));
            ran * if contends { 2.0 } else { 1.0 }
                + if other.stops_at(wait.end) { 0.5 } else { 0.0 }
        };
        let candidates = self.by_process.get(&self.trace[waiter].process)?;
        (candidates.around(wait).filter_map(|thread| self.of(thread)))
            .filter(|other| other.thread != waiter)
            .map(|other| (score(other), other.thread))
            .filter(|(score, _)| *score >= 0.25)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, thread)| thread)
    }

    /// Splits a thread's time outside API calls where it was blocked on a futex.
    pub(super) fn mark_futex_waits(&self, thread: TrackId, segments: Vec<Segment>) -> Vec<Segment> {
        let Some(states) = self.of(thread).filter(|states| !states.futex_waits.is_empty()) else {
            return segments;
        };
        let mut waits = states.futex_waits.as_slice();
        let mut marked = Vec::with_capacity(segments.len());
        for (segment, range) in super::with_ranges(&segments) {
            marked.push(*segment);
            while let [first, rest @ ..] = waits
                && self.trace[*first].end <= range.start
            {
                waits = rest;
            }
            let in_api = segment.span.is_some_and(|id| self.trace[id].kind == SpanKind::Api);
            if in_api || matches!(segment.role, Role::Launch | Role::Call) {
                continue;
            }
            for &id in waits.iter().take_while(|id| self.trace[**id].start < range.end) {
                let from = marked.last().map_or(range.start, |last: &Segment| last.start);
                let rest = TimeRange::new(from, range.end);
                if marked.last().is_some_and(|last| last.role == Role::Call) {
                    break;
                }
                let Some(blocked) = fit(self.trace[id].range(), rest) else {
                    continue;
                };
                marked.pop_if(|last| { last.start } == blocked.start);
                marked.push(Segment {
                    start: blocked.start,
                    span: Some(id),
                    within: segment.span.or(segment.within),
                    role: Role::Call,
                    cause: match FutexWait::of(self.trace, &self.trace[id]) {
                        Some(FutexWait::Barrier | FutexWait::Join) => Cause::BarrierWait,
                        _ => Cause::LockWait,
                    },
                    waits_for_device: false,
                });
                if blocked.end < range.end {
                    marked.push(Segment { start: blocked.end, ..*segment });
                }
            }
        }
        marked.extend(segments.last());
        marked
    }
}

/// The part of `exact` that a sampled wait stands for. Edges that are within the sampling error
/// of each other are one edge, and a wait that only spills over from next door is no wait here.
fn fit(sampled: TimeRange, exact: TimeRange) -> Option<TimeRange> {
    let shared = sampled.intersect(exact)?;
    let mostly = |whole: TimeRange| shared.duration().share_of(whole.duration()) >= 0.5;
    if shared.duration() <= SAMPLING_EDGE && !mostly(sampled) {
        return None;
    }
    // A wait that is a small part of the stretch is not stretched over its edges.
    let reach = SAMPLING_EDGE.min(shared.duration());
    let start = if shared.start - exact.start <= reach { exact.start } else { shared.start };
    let end = if exact.end - shared.end <= reach { exact.end } else { shared.end };
    Some(TimeRange::new(start, end))
}

impl ThreadStates {
    /// Whether it stopped running or sleeping at a time, as far as sampling shows.
    pub(super) fn stops_at(&self, time: Nanos) -> bool {
        [&self.running, &self.resting].iter().any(|state| {
            let last = state.last_before(time - Nanos(1));
            last.is_some_and(|last| (last.end - time).max(time - last.end) <= SAMPLING_EDGE)
        })
    }

    fn new(trace: &Trace, thread: TrackId, spans: &[SpanId]) -> Self {
        let of = |kinds: &'static [SpanKind]| {
            spans.iter().copied().filter(move |id| kinds.contains(&trace[*id].kind))
        };
        let time_in = |kinds| Intervals::union(of(kinds).map(|id| trace[id].range()));
        let resting = &[SpanKind::Sleeping, SpanKind::BlockedOnIo];
        let sleeping = of(resting).filter(|id| trace.name(&trace[*id]) != SpanKind::ON_DISK);
        let mut futex_waits: Vec<SpanId> = of(&[SpanKind::BlockedOnFutex]).collect();
        futex_waits.dedup_by(|later, earlier| trace[*later].start < trace[*earlier].end);
        Self {
            thread,
            running: time_in(&[SpanKind::Running]),
            runnable: time_in(&[SpanKind::Runnable]),
            resting: time_in(resting),
            sleeping: Intervals::union(sleeping.map(|id| trace[id].range())),
            futex_waits,
        }
    }
}
