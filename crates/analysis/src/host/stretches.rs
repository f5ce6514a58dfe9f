//! Judgements that need a thread's neighbouring segments: what lies between two launches.

use std::cmp::Reverse;

use ridgeline_model::trace::{SpanId, SpanKind};
use ridgeline_model::{Cause, Nanos, TimeRange, Trace};
use ridgeline_names::{Call, POLLS_IN_A_WAIT};
use rustc_hash::FxHashSet;

use super::{DeviceWait, Role, Segment, ThreadStates, with_ranges};
use crate::names::Names;

/// Host time between two launches up to which it is the cost of launching, in a bare program...
const BARE_LOOP: Nanos = Nanos(50_000);
/// ...in a framework, whose interpreter and profiler both add to it...
const FRAMEWORK_LOOP: Nanos = Nanos(150_000);
/// ...and inside the operators that launch.
const DISPATCH: Nanos = Nanos(1_000_000);

/// Makes one wait of each loop that does nothing but ask whether the device has finished, or sleep.
pub(super) fn join_polls(
    segments: &mut Vec<Segment>,
    trace: &Trace,
    names: &Names,
    states: Option<&ThreadStates>,
) {
    let is_poll = |segment: &Segment| {
        let call = segment.span.map(|id| &trace[id]).filter(|span| span.kind == SpanKind::Api);
        call.is_some_and(|call| names.call(call) == Call::Poll)
    };
    let (mut read, mut kept) = (0, 0);
    while read < segments.len() {
        let (mut polls, mut end) = (0, read);
        for (at, segment) in segments.iter().enumerate().skip(read) {
            if is_poll(segment) {
                (polls, end) = (polls + 1, at + 1);
            } else if polls == 0 || at > end || segment.role != Role::Plain {
                break;
            }
        }
        segments[kept] = segments[read];
        let sleeps = |states: &ThreadStates| {
            let between = TimeRange::new(segments[read].start, segments[end - 1].start);
            states.resting.covered(between).share_of(between.duration()) > 0.5
        };
        let is_wait = polls >= POLLS_IN_A_WAIT || (polls > 1 && states.is_some_and(sleeps));
        if is_wait {
            // The tracer joins most of a spin into one poll, in which a sampled stack is surest.
            let calls =
                segments[read..end].iter().filter(|it| is_poll(it)).filter_map(|it| it.span);
            let longest = calls.min_by_key(|id| Reverse(trace[*id].duration()));
            let wait = &mut segments[kept];
            wait.span = longest;
            (wait.role, wait.cause, wait.waits_for_device) =
                (Role::Call, Cause::Synchronization, true);
        }
        read = if is_wait { end } else { read + 1 };
        kept += 1;
    }
    segments.truncate(kept);
}

/// Tells the cost of launching from host work, by how much host time lies between two launches.
/// `dispatches` says whether the thread's stack at a time is in a framework's code that launches.
pub(super) fn judge(
    segments: &mut [Segment],
    trace: &Trace,
    names: &Names,
    is_interpreted: bool,
    dispatches: impl Fn(Nanos) -> bool,
) {
    let loop_limit = if is_interpreted { FRAMEWORK_LOOP } else { BARE_LOOP };
    let ends_stretch =
        |segment: &Segment| segment.role == Role::Launch || segment.cause == Cause::Synchronization;
    for stretch in segments.split_inclusive_mut(ends_stretch) {
        mark_compiling(stretch, trace, names);
        for (role, limit) in [(Role::Plain, loop_limit), (Role::Dispatch, DISPATCH)] {
            let chosen =
                |segment: &Segment| segment.role == role && segment.cause == Cause::HostWork;
            let ranges = with_ranges(stretch).filter(|(segment, _)| chosen(segment));
            let time: Nanos = ranges.map(|(_, range)| range.duration()).sum();
            if time <= limit || (time <= DISPATCH && dispatches(stretch[0].start)) {
                for segment in stretch.iter_mut().filter(|segment| chosen(segment)) {
                    segment.cause = Cause::LaunchOverhead;
                }
            }
        }
    }
    mark_waiting_operators(segments, trace);
    if let Some(after_the_end) = segments.last_mut() {
        after_the_end.cause = Cause::Unknown;
    }
}

/// The dispatch of an operator that is there to wait, such as `aten::item`, goes with its wait.
fn mark_waiting_operators(segments: &mut [Segment], trace: &Trace) {
    let waits = segments.iter().filter(|segment| segment.cause == Cause::Synchronization);
    let operators: FxHashSet<SpanId> = (waits.filter_map(|wait| wait.within))
        .filter(|span| trace[*span].kind == SpanKind::Operator)
        .collect();
    for segment in segments.iter_mut().filter(|segment| segment.cause == Cause::LaunchOverhead) {
        if segment.span.is_some_and(|span| operators.contains(&span)) {
            (segment.cause, segment.within) = (Cause::Synchronization, segment.span);
        }
    }
}

/// NVRTC leaves no span, but untraced time that ends in loading fresh code was spent making it.
fn mark_compiling(stretch: &mut [Segment], trace: &Trace, names: &Names) {
    let mut load = None;
    for segment in stretch.iter_mut().rev() {
        let span = segment.span.map(|id| &trace[id]);
        if segment.cause == Cause::Compilation {
            let is_fresh = span.is_some_and(|span| names.call(span) == Call::LoadCompiled);
            load = segment.span.filter(|_| is_fresh);
        } else if segment.cause != Cause::HostWork || segment.role == Role::Named {
            load = None;
        } else if load.is_some() && span.is_none_or(|span| span.kind != SpanKind::Function) {
            (segment.cause, segment.span) = (Cause::Compilation, load);
        }
    }
}

/// A thread's waits for the device.
pub(super) fn device_waits(segments: &[Segment], trace: &Trace) -> Vec<DeviceWait> {
    let mut waits = Vec::new();
    // Where the waiting operator's own dispatch began, if that came just before.
    let mut dispatch_start = None;
    for (segment, range) in with_ranges(segments) {
        if segment.waits_for_device {
            let operator = segment.within.filter(|id| trace[*id].kind == SpanKind::Operator);
            waits.push(DeviceWait {
                range: TimeRange::new(dispatch_start.unwrap_or(range.start), range.end),
                span: operator.or(segment.span),
            });
        }
        let is_dispatch = segment.cause == Cause::Synchronization && !segment.waits_for_device;
        dispatch_start = is_dispatch.then_some(range.start);
    }
    waits
}
