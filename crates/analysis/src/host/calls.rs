//! What each API call means for the device, from its name and the work that it queued.

use ridgeline_model::trace::{CopyDirection, Span, SpanId, SpanKind};
use ridgeline_model::{Cause, Nanos, TimeRange, Trace};
use ridgeline_names::Call;

use super::middle;
use crate::names::Names;
use crate::work::{is_pageable, transfer};

/// The driver puts a pageable upload up to this size into the command stream and returns at once.
const INLINE_COPY_BYTES: u64 = 64 << 10;
/// A copy that takes longer than this is staged, whatever is known of its size.
const INLINE_COPY_TIME: Nanos = Nanos(50_000);
/// A kernel's first launch is taken to load its code if it lasts this long...
const LOADING_TIME: Nanos = Nanos(500_000);
/// ...and this many times as long as the median launch.
const LOADING_FACTOR: i64 = 10;
/// A call that the table does not know may have been a wait if it lasts this long.
const SHORTEST_WAIT: Nanos = Nanos(20_000);
/// A kernel this long outlasts its launch call, unless that waits for it...
const OUTLASTING: Nanos = Nanos(50_000);
/// ...which a process's launches do if this share of so many such kernels end inside their calls.
const BLOCKING: (f64, usize) = (0.95, 10);
/// With no CUPTI, a graph's launch takes about this long at most, however many nodes it has.
const UNTRACED_REPLAY: Nanos = Nanos(10_000);

/// The meaning of one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Effect {
    pub cause: Cause,
    pub waits_for_device: bool,
}

impl Effect {
    /// The effect of a long call that the table does not know.
    pub const MAY_WAIT: Self = Self::waiting(Cause::Unknown);

    const fn of(cause: Cause) -> Self {
        Self { cause, waits_for_device: false }
    }

    const fn waiting(cause: Cause) -> Self {
        Self { cause, waits_for_device: true }
    }
}

/// The meanings of a trace's calls.
pub(super) struct Calls<'a> {
    pub names: &'a Names<'a>,
    /// By span: the effect of each call that queued work.
    launches: Vec<Option<Effect>>,
}

impl<'a> Calls<'a> {
    pub fn new(trace: &Trace, names: &'a Names<'a>) -> Self {
        let loading_time =
            LOADING_TIME.max(Nanos(median_launch(trace).0.saturating_mul(LOADING_FACTOR)));
        let mut launches = vec![None; trace.spans.len()];
        let mut seen = vec![false; trace.strings.len()];
        let blocking = blocking_processes(trace);
        for work in &trace.spans {
            let Some(id) = work.launch else { continue };
            let (call, class) = (&trace[id], names.call(&trace[id]));
            let is_first = !std::mem::replace(&mut seen[work.name.index()], true);
            let loads = is_first && work.kind == SpanKind::Kernel && class == Call::Launch;
            launches[id.index()] = Some(match class {
                Call::BlockingCopy | Call::AsyncCopy => copy_effect(trace, class, work),
                _ if loads && call.duration() >= loading_time => Effect::of(Cause::Compilation),
                _ if work.kind == SpanKind::Kernel
                    && blocking[trace[call.track].process.index()] =>
                {
                    Effect::waiting(Cause::Synchronization)
                }
                _ => Effect::of(Cause::LaunchOverhead),
            });
        }
        for (id, _) in slowed_replays(trace, names) {
            launches[id.index()] = Some(Effect::of(Cause::Unknown));
        }
        Self { names, launches }
    }

    /// Whether a call queues device work, be that work in the trace or not.
    pub fn launches(&self, id: SpanId, span: &Span) -> bool {
        span.kind == SpanKind::Api
            && (self.launches[id.index()].is_some() || self.names.call(span).queues_work())
    }

    /// What a span means, if it is a call or a wait with a cause of its own.
    pub fn effect(&self, id: SpanId, span: &Span) -> Option<Effect> {
        match self.names.kind(span) {
            SpanKind::Api => self.launches[id.index()]
                .or_else(|| named_effect(self.names.call(span), span.duration())),
            SpanKind::LockWait => Some(Effect::of(Cause::LockWait)),
            SpanKind::BarrierWait => Some(Effect::of(Cause::BarrierWait)),
            SpanKind::Overhead if self.names.compiles(span) => Some(Effect::of(Cause::Compilation)),
            SpanKind::Overhead => Some(Effect::of(Cause::Unknown)),
            _ => None,
        }
    }
}

/// The launches of graphs whose time is mostly the tracer's, each with that part. CUPTI adds about a
/// microsecond for each node. A graph's first launch uploads it, and is slow without CUPTI too.
pub(crate) fn slowed_replays<'a>(
    trace: &'a Trace,
    names: &'a Names,
) -> impl Iterator<Item = (SpanId, TimeRange)> {
    let is_traced = trace.processes.iter().any(|process| process.call_cost.is_some());
    let mut has_new_graph = vec![false; trace.processes.len()];
    let calls = trace.spans_with_ids().take_while(move |_| is_traced);
    calls.filter(|(_, span)| span.kind == SpanKind::Api).filter_map(move |(id, call)| {
        let (process, class) = (trace[call.track].process, names.call(call));
        let is_new = &mut has_new_graph[process.index()];
        *is_new |= class == Call::Instantiate;
        let is_replay = class == Call::GraphLaunch && !std::mem::take(is_new);
        let added = TimeRange::new(call.start, call.end - UNTRACED_REPLAY);
        (is_replay && trace[process].call_cost.is_some() && added.duration() > UNTRACED_REPLAY)
            .then_some((id, added))
    })
}

fn named_effect(class: Call, duration: Nanos) -> Option<Effect> {
    Some(match class {
        Call::Launch | Call::GraphLaunch | Call::Memset | Call::AsyncCopy => {
            Effect::of(Cause::LaunchOverhead)
        }
        Call::BlockingCopy | Call::Wait => Effect::waiting(Cause::Synchronization),
        Call::Allocate | Call::Pin => Effect::of(Cause::Allocation),
        Call::Free => Effect::waiting(Cause::Allocation),
        Call::Load | Call::LoadCompiled | Call::Instantiate => Effect::of(Cause::Compilation),
        Call::Unknown if duration >= SHORTEST_WAIT => Effect::MAY_WAIT,
        Call::Poll | Call::HostCallback | Call::BeginCapture | Call::EndCapture => return None,
        Call::CreateContext | Call::Other | Call::Unknown => return None,
    })
}

fn copy_effect(trace: &Trace, class: Call, copy: &Span) -> Effect {
    let moved = transfer(trace, copy);
    let pageable = is_pageable(trace, copy);
    let is_bulk = moved.bytes > Some(INLINE_COPY_BYTES) || copy.duration() > INLINE_COPY_TIME;
    let blocks = match moved.direction {
        Some(CopyDirection::DeviceToDevice | CopyDirection::Peer) => false,
        Some(CopyDirection::DeviceToHost) if pageable => true,
        _ => class == Call::BlockingCopy,
    };
    if pageable && is_bulk {
        Effect::waiting(Cause::PageableTransfer)
    } else if blocks {
        Effect::waiting(Cause::Synchronization)
    } else {
        Effect::of(Cause::LaunchOverhead)
    }
}

/// By process, whether its launches return only when their kernels have ended.
fn blocking_processes(trace: &Trace) -> Vec<bool> {
    let mut counts = vec![(0, 0); trace.processes.len()];
    let long =
        trace.spans.iter().filter(|it| it.kind == SpanKind::Kernel && it.duration() >= OUTLASTING);
    for (kernel, call) in long.filter_map(|kernel| Some((kernel, &trace[kernel.launch?]))) {
        let (inside, all) = &mut counts[trace[call.track].process.index()];
        *inside +=
            usize::from(call.duration() >= kernel.duration() && call.end > middle(kernel.range()));
        *all += 1;
    }
    let (share, fewest) = BLOCKING;
    counts
        .iter()
        .map(|&(inside, all)| all >= fewest && inside as f64 >= all as f64 * share)
        .collect()
}

fn median_launch(trace: &Trace) -> Nanos {
    let kernels = trace.spans.iter().filter(|span| span.kind == SpanKind::Kernel);
    let mut times: Vec<Nanos> =
        kernels.filter_map(|span| Some(trace[span.launch?].duration())).collect();
    match times.len() {
        0 | 1 => Nanos::ZERO,
        count => *times.select_nth_unstable((count - 1) / 2).1,
    }
}
