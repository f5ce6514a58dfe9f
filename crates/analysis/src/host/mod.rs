//! What the host's threads did, in terms of what can keep a device idle.
//!
//! Each thread's nested spans are flattened once into [`Segment`]s that each have one cause.
//! [`Host::explain`] then answers for any thread and range, following locks and handed-over work.

mod budget;
mod calls;
mod crowd;
mod flatten;
mod handovers;
mod load;
mod locks;
mod producers;
mod stacks;
mod states;
mod stretches;

pub(crate) use budget::WorkBudget;
pub(crate) use calls::slowed_replays;
pub(crate) use load::busy_counters;
pub(crate) use stacks::middle;
pub(crate) use states::{States, ThreadStates};

use std::sync::OnceLock;

use ridgeline_model::trace::{
    FutexWait, Language, ProcessId, SpanId, SpanKind, StackId, TrackId, TrackKind,
};
use ridgeline_model::{Cause, Nanos, TimeRange, Trace};
use ridgeline_names::frames::Task;
use ridgeline_names::ranges::is_autograd;
use rustc_hash::FxHashMap;

use crate::names::Names;
use crate::parallel::both;
use crate::step_function::StepFunction;
use calls::Calls;
use crowd::Crowd;
use locks::Locks;

/// An unnamed autograd thread is known by one of its first so many spans.
const AUTOGRAD_SHOWS_WITHIN: usize = 256;

/// What a thread did during some time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Activity {
    pub range: TimeRange,
    /// What it costs, if the device is idle meanwhile.
    pub cause: Cause,
    /// The cause, or what a lock's holder was itself held up by.
    pub root: Cause,
    /// Whether it cannot end before the device has finished its work.
    pub waits_for_device: bool,
    /// The call, wait, range or operator that names it.
    pub span: Option<SpanId>,
    /// The operator or range around that.
    pub within: Option<SpanId>,
    pub thread: TrackId,
    /// The thread that it waited for.
    pub holder: Option<TrackId>,
}

/// A part of a thread's time that lasts until the next segment starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// A trace has more of these than spans, and this saves a sixth of each.
#[repr(Rust, packed(4))]
struct Segment {
    start: Nanos,
    span: Option<SpanId>,
    within: Option<SpanId>,
    role: Role,
    cause: Cause,
    waits_for_device: bool,
}

/// What sort of span decides a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// A call that queues device work.
    Launch,
    /// Any other call with a cause of its own, or a wait for a lock or a barrier.
    Call,
    /// A named range that launches nothing.
    Named,
    /// An operator that launches work.
    Dispatch,
    /// Anything else, traced or not.
    Plain,
}

/// A wait for the device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DeviceWait {
    pub range: TimeRange,
    /// The operator that waited, or else the call.
    span: Option<SpanId>,
}

#[derive(Debug, Default)]
struct Thread {
    /// In order. The last is the untraced time after the thread's last span.
    segments: Vec<Segment>,
    waits: Vec<DeviceWait>,
    /// Whether it runs PyTorch's backward passes, taking turns with the thread that asks for them.
    is_autograd: bool,
}

/// The host's side of a trace.
pub(crate) struct Host<'a> {
    pub trace: &'a Trace,
    pub names: Names<'a>,
    pub states: States<'a>,
    /// By stack.
    meanings: Vec<stacks::Meaning>,
    /// The thread that hands each framework's thread its work.
    employers: FxHashMap<TrackId, TrackId>,
    /// By track; empty for tracks that are not threads.
    threads: Vec<Thread>,
    locks: Locks,
    /// By process, the threads that may make its input.
    producers: FxHashMap<ProcessId, Crowd>,
    /// By the position of each host that has a GPU.
    busy_threads: FxHashMap<u32, OnceLock<StepFunction>>,
}

impl<'a> Host<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        let mut host = Self::of_stacks(trace);
        let Self { names, meanings, states, employers, .. } = &host;
        let by_thread = || {
            let mut spans = vec![Vec::new(); trace.tracks.len()];
            for (id, span) in trace.spans_with_ids() {
                let nests = !matches!(span.kind, SpanKind::LockHeld | SpanKind::Mark);
                if nests && trace[span.track].kind == TrackKind::Thread {
                    spans[span.track.index()].push(id);
                }
            }
            (spans, Locks::new(trace, names))
        };
        let (calls, (spans, locks)) = both(trace, || Calls::new(trace, names), by_thread);
        let is_interpreted = trace.frames.iter().any(|frame| frame.language == Language::Python)
            || trace.spans.iter().any(|span| span.kind == SpanKind::Operator);
        let thread = |(track, spans): (usize, Vec<SpanId>)| {
            let track = TrackId::new(track);
            let is_autograd = trace[track].name.as_deref().is_some_and(is_autograd)
                || (spans.iter().take(AUTOGRAD_SHOWS_WITHIN))
                    .any(|id| is_autograd(trace.name(&trace[*id])));
            let mut segments = flatten::flatten(trace, &calls, &spans);
            stacks::cover(&mut segments, stacks::samples(trace, track));
            stretches::join_polls(&mut segments, trace, names, states.of(track));
            let mut segments = states.mark_futex_waits(track, segments);
            let dispatches = |time| {
                let stack = trace.stack_at(track, time);
                stack.is_some_and(|it| meanings[it.index()].task == Some(Task::Dispatch))
            };
            stretches::judge(&mut segments, trace, names, is_interpreted, dispatches);
            let mut segments = stacks::refine(segments, trace, names, meanings, (track, &spans));
            if !is_autograd && !employers.contains_key(&track) {
                segments =
                    stacks::mark_no_work(segments, trace, meanings, (track, states.of(track)));
            }
            let waits = stretches::device_waits(&segments, trace);
            Thread { segments, waits, is_autograd }
        };
        let threads = spans.into_iter().enumerate().map(thread).collect();
        (host.threads, host.locks) = (threads, locks);
        host.producers = host.find_producers();
        host
    }

    /// A host that knows only what names, stacks and states say, and has no threads to explain.
    pub fn of_stacks(trace: &'a Trace) -> Self {
        let meanings = stacks::meanings(trace);
        Self {
            trace,
            names: Names::new(trace),
            states: States::new(trace),
            employers: stacks::employers(trace, &meanings),
            meanings,
            threads: Vec::new(),
            locks: Locks::default(),
            producers: FxHashMap::default(),
            busy_threads: trace.devices.iter().map(|gpu| (gpu.host, OnceLock::new())).collect(),
        }
    }

    /// What a stack says.
    pub fn meaning(&self, stack: StackId) -> stacks::Meaning {
        self.meanings[stack.index()]
    }

    /// The thread that hands a framework's thread its work.
    pub fn employer(&self, thread: TrackId) -> Option<TrackId> {
        self.employers.get(&thread).copied()
    }

    /// A thread's waits for the device, in order.
    pub fn device_waits(&self, thread: TrackId) -> &[DeviceWait] {
        &self.threads[thread.index()].waits
    }

    /// Whether any thread waits for a device.
    pub fn has_device_waits(&self) -> bool {
        self.threads.iter().any(|thread| !thread.waits.is_empty())
    }

    /// The operator or call of the wait for the device that a thread was in up to a time.
    pub fn name_of_wait(&self, thread: TrackId, until: Nanos) -> Option<SpanId> {
        let waits = self.device_waits(thread);
        waits.get(waits.partition_point(|wait| wait.range.end < until))?.span
    }

    /// Divides `range` by what `thread` did. Where it had nothing to do, the answer is what
    /// `previous` did, the thread that launched before it, if the two are known to take turns,
    /// or what the thread did that it works for.
    pub fn explain(
        &self,
        thread: TrackId,
        previous: Option<TrackId>,
        range: TimeRange,
        emit: &mut impl FnMut(Activity),
    ) {
        let process = |track: TrackId| self.trace[track].process;
        let is_autograd = |track: TrackId| self.threads[track.index()].is_autograd;
        let previous = previous.filter(|other| {
            process(*other) == process(thread) && (is_autograd(thread) || is_autograd(*other))
        });
        let employer = self.employer(thread);
        for activity in self.activities(thread, range) {
            let previous = previous.filter(|_| self.awaits_handover(&activity));
            match previous.or(employer.filter(|_| self.awaits_work(&activity))) {
                Some(other) => {
                    for theirs in self.activities(other, activity.range) {
                        let tells_more = theirs.cause != Cause::Unknown
                            && !self.is_futex_wait(&theirs)
                            && (theirs.span.or(theirs.within).is_some()
                                || activity.cause != Cause::LaunchOverhead);
                        let own = Activity { range: theirs.range, ..activity };
                        match () {
                            () if tells_more => self.follow_locks(theirs, emit),
                            // Both wait, so neither holds the other up.
                            () if previous.is_none() => emit(own),
                            () => self.follow_locks(own, emit),
                        }
                    }
                }
                None => match employer.filter(|_| activity.cause == Cause::HostWork) {
                    // Its waits for work are too short to be sampled while the other thread launches.
                    Some(other) => self.activities(other, activity.range).for_each(|theirs| {
                        let own = Activity { range: theirs.range, ..activity };
                        emit(if theirs.cause == Cause::LaunchOverhead { theirs } else { own });
                    }),
                    None => self.follow_locks(activity, emit),
                },
            }
        }
    }

    /// Whether one of two threads that take turns is only waiting for its turn.
    fn awaits_handover(&self, activity: &Activity) -> bool {
        let untraced = activity.span.or(activity.within).is_none();
        self.is_futex_wait(activity)
            || (untraced && (activity.cause == Cause::Unknown || !self.states.has(activity.thread)))
    }

    /// Whether a thread is blocked, other than by a mutex, whose holder is to blame.
    fn awaits_work(&self, activity: &Activity) -> bool {
        let kind = || FutexWait::of(self.trace, &self.trace[activity.span?]);
        self.is_futex_wait(activity) && kind() != Some(FutexWait::Mutex)
    }

    fn is_futex_wait(&self, activity: &Activity) -> bool {
        matches!(activity.cause, Cause::LockWait | Cause::BarrierWait)
            && activity.span.is_some_and(|span| self.trace[span].kind == SpanKind::BlockedOnFutex)
    }

    /// All of the wait that an activity is a part of. Sampling may see several in a row as one, so
    /// this ends where the thread's calls show that it went on.
    fn whole_wait(&self, activity: &Activity) -> TimeRange {
        let segments = &self.threads[activity.thread.index()].segments;
        let next = segments.partition_point(|segment| { segment.start } <= activity.range.start);
        let own = next.checked_sub(1).and_then(|at| with_ranges(&segments[at..]).next());
        let span = || activity.span.map_or(activity.range, |id| self.trace[id].range());
        own.map_or_else(span, |(_, range)| range)
    }

    /// What a thread's own spans say of `range`, which the answers cover exactly.
    fn activities(&self, thread: TrackId, range: TimeRange) -> impl Iterator<Item = Activity> {
        let segments = &self.threads[thread.index()].segments;
        let mut next = segments.partition_point(|segment| { segment.start } <= range.start);
        let mut start = range.start;
        std::iter::from_fn(move || {
            if start >= range.end {
                return None;
            }
            let end = segments.get(next).map_or(range.end, |after| after.start.min(range.end));
            let segment = next.checked_sub(1).map(|at| segments[at]);
            let cause = segment.map_or(Cause::Unknown, |segment| segment.cause);
            let activity = Activity {
                range: TimeRange::new(start, end),
                cause,
                root: cause,
                waits_for_device: segment.is_some_and(|segment| segment.waits_for_device),
                span: segment.and_then(|segment| segment.span),
                within: segment.and_then(|segment| segment.within),
                thread,
                holder: None,
            };
            (start, next) = (end, next + 1);
            Some(activity)
        })
    }
}

/// Each segment but the last with the time that it covers.
fn with_ranges(segments: &[Segment]) -> impl Iterator<Item = (&Segment, TimeRange)> {
    segments.windows(2).map(|pair| (&pair[0], TimeRange::new(pair[0].start, pair[1].start)))
}

/// Remembers, as launches go by, which other thread launched before the current one.
#[derive(Debug, Default)]
pub(crate) struct Launchers {
    current: Option<TrackId>,
}

impl Launchers {
    /// Notes a launch by `thread`; the answer is the thread of the launch before, if it differs.
    pub fn hand_to(&mut self, thread: TrackId) -> Option<TrackId> {
        self.current.replace(thread).filter(|previous| *previous != thread)
    }
}
