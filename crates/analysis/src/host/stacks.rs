//! What a thread's stacks add to its spans: causes that look like plain host work or a lock.

use ridgeline_model::text::file_name;
use ridgeline_model::trace::{
    DetailId, Frame, FrameId, FutexWait, Language, Sample, Span, SpanId, SpanKind, StackId, TrackId,
};
use ridgeline_model::{Cause, Nanos, TimeRange, Trace};
use ridgeline_names::frames::{Task, awaits_input, may_spin};
use ridgeline_names::is_traced;
use rustc_hash::FxHashMap;

use super::{Role, Segment, ThreadStates, with_ranges};
use crate::names::Names;

/// What one stack says.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Meaning {
    /// The stack up to the user's innermost frame.
    pub user: Option<StackId>,
    /// What its innermost library function of a known kind does.
    pub task: Option<Task>,
    /// The cause that idle time in it has, where that is not what the spans say.
    pub cause: Option<Cause>,
    /// Whether it makes a batch for a data loader.
    pub fetches: bool,
    /// Whether it ends in a wait for a queue, a channel, a socket or a pipe.
    awaits_input: bool,
    /// Whether it is in a call of CUDA that is recorded, or in another wait for the GPU.
    pub is_in_call: bool,
    /// Whether any of its frames is Python's.
    pub has_python: bool,
    /// Whether it passes through CUDA's driver.
    is_in_driver: bool,
    /// Whether the driver called the user's code in it.
    pub is_callback: bool,
    /// Whether it is at a line of the user's that looks like a busy wait.
    pub spins: bool,
}

impl Meaning {
    /// Whether it waits to be given work, and not as a part of some task.
    pub fn awaits_work(self) -> bool {
        self.awaits_input && self.task.is_none()
    }

    /// Whether its innermost frames only say how a thread sleeps.
    pub fn sleeps(self) -> bool {
        self.awaits_input || self.task == Some(Task::AwaitDevice)
    }
}

/// The meaning of each stack of a trace.
pub(super) fn meanings(trace: &Trace) -> Vec<Meaning> {
    let of_frame = |frame: &Frame| {
        let function = &trace[frame.function];
        let places = [frame.file, frame.module].map(|it| it.map_or("", |it| file_name(&trace[it])));
        let places = places.into_iter().filter(|_| !frame.is_users);
        let task = places.clone().find_map(|place| Task::of(function, place));
        // Python code that a wait calls is work, as a task of a pool's `_worker` is.
        let is_work = frame.language == Language::Python && !function.starts_with("<built-in");
        let awaits = places.clone().any(|place| awaits_input(function, place));
        let call = function.split('_').next().filter(|it| it.starts_with("cu") && !frame.is_users);
        let is_call = call.is_some_and(is_traced) || task == Some(Task::AwaitDevice);
        let is_driver = places.clone().any(|place| place.starts_with("libcuda.so"));
        (task, (awaits || is_work || frame.is_users).then_some(awaits), is_call, is_driver)
    };
    let frames: Vec<_> = trace.frames.iter().map(of_frame).collect();
    let mut all: Vec<Meaning> = Vec::with_capacity(trace.stacks.len());
    for (position, stack) in trace.stacks.iter().enumerate() {
        let outer = stack.parent.map_or_else(Meaning::default, |parent| all[parent.index()]);
        let (task, awaits_input, is_call, is_driver) = frames[stack.frame.index()];
        let frame = &trace[stack.frame];
        let cause = match task {
            Some(Task::TakeGil) => Some(Cause::GilContention),
            Some(Task::CollectGarbage) => Some(Cause::GarbageCollection),
            Some(Task::LoadData | Task::FetchBatch) => Some(Cause::DataLoading),
            Some(Task::Compile) => Some(Cause::Compilation),
            _ => None,
        };
        all.push(Meaning {
            user: frame.is_users.then(|| StackId::new(position)).or(outer.user),
            task: task.or(outer.task),
            cause: cause.or(outer.cause),
            fetches: outer.fetches || task == Some(Task::FetchBatch),
            awaits_input: awaits_input.unwrap_or(outer.awaits_input),
            is_in_call: outer.is_in_call || is_call,
            has_python: outer.has_python || frame.language == Language::Python,
            is_in_driver: outer.is_in_driver || is_driver,
            is_callback: outer.is_callback || (outer.is_in_driver && frame.is_users),
            spins: false,
        });
    }
    mark_spins(trace, &mut all);
    all
}

/// A native line spins if some of its time is in atomic loads, pauses or yields, and hardly any in other
/// calls. The rest is the loop's own test and jump.
fn mark_spins(trace: &Trace, meanings: &mut [Meaning]) {
    const POLLING: f64 = 0.1;
    let is_poll = |frame: FrameId| may_spin(&trace[trace[frame].function]);
    // By line: all time, that in polls, and that in other calls.
    let mut lines: FxHashMap<StackId, [Nanos; 3]> = FxHashMap::default();
    for sample in &trace.samples {
        let line = meanings[sample.stack.index()].user;
        let Some(line) = line.filter(|it| trace[trace[*it].frame].language == Language::Native)
        else {
            continue;
        };
        let (times, time) = (lines.entry(line).or_default(), sample.range.duration());
        let mut called = trace.frames_of(sample.stack).take_while(|it| !trace[*it].is_users);
        times[0] += time;
        if sample.stack != line {
            times[if called.any(is_poll) { 1 } else { 2 }] += time;
        }
    }
    lines.retain(|_, [all, polls, others]| {
        polls.share_of(*all) >= POLLING && others.share_of(*all) < POLLING
    });
    for meaning in meanings.iter_mut().filter(|meaning| !meaning.is_in_call) {
        meaning.spins = meaning.user.is_some_and(|line| lines.contains_key(&line));
    }
}

/// Makes a thread's segments cover its samples: outside its spans it ran host code too.
pub(super) fn cover(segments: &mut Vec<Segment>, samples: &[Sample]) {
    let Some((first, last)) = samples.first().zip(samples.last()) else { return };
    let (role, cause) = (Role::Plain, Cause::HostWork);
    let plain =
        |start| Segment { start, span: None, within: None, role, cause, waits_for_device: false };
    if segments.first().is_none_or(|segment| first.range.start < { segment.start }) {
        segments.insert(0, plain(first.range.start));
    }
    if segments.last().is_some_and(|segment| { segment.start } < last.range.end) {
        segments.push(plain(last.range.end));
    }
}

/// The time at which a sample is surest to be of a call or a wait.
pub(crate) fn middle(range: TimeRange) -> Nanos {
    Nanos(range.start.0.midpoint(range.end.0))
}

/// All of a thread's samples.
pub(super) fn samples(trace: &Trace, thread: TrackId) -> &[Sample] {
    trace.samples_of(thread, TimeRange::new(Nanos(i64::MIN), Nanos(i64::MAX)))
}

/// For each sampled thread with none of the user's code, such as a framework's dispatcher, the main
/// thread of its process, for which it works.
pub(super) fn employers(trace: &Trace, meanings: &[Meaning]) -> FxHashMap<TrackId, TrackId> {
    let threads = trace.samples.chunk_by(|a, b| a.track == b.track);
    let is_users =
        |samples: &&[Sample]| samples.iter().any(|it| meanings[it.stack.index()].user.is_some());
    let (users, workers): (Vec<_>, Vec<_>) = threads.partition(is_users);
    let users = users.into_iter().map(|samples| samples[0].track);
    let mains = users.filter(|id| trace[*id].id == trace[trace[*id].process].pid);
    let mains: FxHashMap<_, _> = mains.map(|id| (trace[id].process, id)).collect();
    let workers = workers.into_iter().map(|samples| samples[0].track);
    workers.filter_map(|id| Some((id, *mains.get(&trace[id].process)?))).collect()
}

/// Gives a thread's host time the causes that its loader's ranges and its stacks show.
pub(super) fn refine(
    segments: Vec<Segment>,
    trace: &Trace,
    names: &Names,
    meanings: &[Meaning],
    (thread, spans): (TrackId, &[SpanId]),
) -> Vec<Segment> {
    let ranges = spans.iter().map(|id| &trace[*id]);
    let ranges = ranges.filter(|span| names.is_users_range(span) && names.loads_data(span));
    let loading: Vec<_> = ranges.map(|span| (span.range(), Cause::DataLoading)).collect();
    let samples = samples(trace, thread);
    let sampled =
        samples.iter().filter_map(|it| Some((it.range, meanings[it.stack.index()].cause?)));
    let mut segments =
        overlay(overlay(segments, trace, &loading), trace, &sampled.collect::<Vec<_>>());
    complete_waits(&mut segments, trace, Cause::GilContention);
    let awaits_device = |wait: &Span| {
        let stack = trace.stack_at(thread, middle(wait.range()));
        stack.is_some_and(|it| meanings[it.index()].task == Some(Task::AwaitDevice))
    };
    for segment in segments.iter_mut().filter(|segment| segment.cause == Cause::LockWait) {
        if segment.span.is_some_and(|id| awaits_device(&trace[id])) {
            (segment.cause, segment.waits_for_device) = (Cause::Synchronization, true);
        }
    }
    segments
}

/// Marks where a thread of the user's slept or spun until it was given work. Without its states, all time in
/// such a stack counts.
pub(super) fn mark_no_work(
    mut segments: Vec<Segment>,
    trace: &Trace,
    meanings: &[Meaning],
    (thread, states): (TrackId, Option<&ThreadStates>),
) -> Vec<Segment> {
    let awaits_work = |stack: StackId| meanings[stack.index()].awaits_work();
    for segment in segments.iter_mut().filter(|segment| segment.cause == Cause::LockWait) {
        let wait = segment.span.map(|id| &trace[id]).filter(|wait| {
            wait.kind == SpanKind::BlockedOnFutex
                && FutexWait::of(trace, wait) != Some(FutexWait::Mutex)
        });
        if wait
            .and_then(|wait| trace.stack_at(thread, middle(wait.range())))
            .is_some_and(awaits_work)
        {
            segment.cause = Cause::NoWork;
        }
    }
    complete_waits(&mut segments, trace, Cause::NoWork);
    let mut waiting = Vec::new();
    for sample in samples(trace, thread) {
        match states {
            _ if meanings[sample.stack.index()].spins => waiting.push(sample.range),
            _ if !awaits_work(sample.stack) => {}
            Some(states) => waiting.extend(states.sleeping.within(sample.range)),
            None => waiting.push(sample.range),
        }
    }
    overlay(segments, trace, &Vec::from_iter(waiting.into_iter().map(|it| (it, Cause::NoWork))))
}

/// Stacks are sampled less often than states, so a futex that they mostly show to have some cause
/// has it in the other waits too. Waits at one address have the same details.
fn complete_waits(segments: &mut [Segment], trace: &Trace, cause: Cause) {
    let futex = |segment: &Segment| {
        segment
            .span
            .map(|id| &trace[id])
            .filter(|span| span.kind == SpanKind::BlockedOnFutex)?
            .detail
    };
    let mut balances: FxHashMap<DetailId, Nanos> = FxHashMap::default();
    for (segment, range) in with_ranges(segments) {
        if let Some(futex) = futex(segment) {
            *balances.entry(futex).or_default() +=
                if segment.cause == cause { range.duration() } else { -range.duration() };
        }
    }
    for segment in segments.iter_mut().filter(|segment| segment.cause == Cause::LockWait) {
        if futex(segment).is_some_and(|futex| balances.get(&futex) > Some(&Nanos::ZERO)) {
            segment.cause = cause;
        }
    }
}

/// Splits host code, and waits that are known only by sampling, where `causes` lie, which come in order.
fn overlay(
    segments: Vec<Segment>,
    trace: &Trace,
    mut causes: &[(TimeRange, Cause)],
) -> Vec<Segment> {
    if causes.is_empty() {
        return segments;
    }
    let mut split = Vec::with_capacity(segments.len());
    for (segment, range) in with_ranges(&segments) {
        split.push(*segment);
        while let [(first, _), rest @ ..] = causes
            && first.end <= range.start
        {
            causes = rest;
        }
        let is_open = match segment.role {
            Role::Launch => false,
            Role::Call => segment.span.is_some_and(|id| trace[id].kind == SpanKind::BlockedOnFutex),
            Role::Named | Role::Dispatch | Role::Plain => segment.cause != Cause::Synchronization,
        };
        let mut reached = range.start;
        for (during, cause) in causes.iter().take_while(|(it, _)| is_open && it.start < range.end) {
            // What a range says the wait is for tells more than that it is one.
            let says_less = *cause == Cause::NoWork && segment.cause == Cause::DataLoading;
            let part = during.intersect(TimeRange::new(reached, range.end));
            let Some(part) = part.filter(|_| !says_less) else { continue };
            split.pop_if(|last| { last.start } == part.start);
            if split.last().is_none_or(|last| {
                Segment { start: last.start, cause: *cause, ..*segment } != *last
            }) {
                split.push(Segment { start: part.start, cause: *cause, ..*segment });
            }
            split.extend((part.end < range.end).then_some(Segment { start: part.end, ..*segment }));
            reached = part.end;
        }
    }
    split.extend(segments.last());
    split
}
