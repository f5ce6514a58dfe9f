//! What each piece of work and each wait of the host was for: as recorded, or else from timing.
//!
//! Timing shows only the waits that held something up. A wait that was over in time leaves no sign.

use ridgeline_model::trace::{Edge, EdgeKind, Migration, Span, SpanId, SpanKind, TrackId};
use ridgeline_model::{Nanos, TimeRange, Trace};
use ridgeline_names::Call;
use rustc_hash::FxHashMap;

use super::LAUNCH_LATENCY;
use crate::host::Host;

/// How far the clocks of a host and its GPUs may disagree.
const SKEW: Nanos = Nanos(10_000);
/// Work that starts this soon after its stream's last waited for nothing else.
const BACK_TO_BACK: Nanos = Nanos(3_000);
/// Work starts within this time of the end of what it waited for.
const RELEASE: Nanos = Nanos(25_000);
/// How many neighbours in time are looked at for a stream's wait, and for a thread's.
const NEAR: usize = 16;
const FAR: usize = 4096;

/// An edge, and how it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wait {
    pub edge: Edge,
    pub inferred: bool,
}

/// The waits of a whole trace.
#[derive(Debug)]
pub(crate) struct Waits {
    /// Those of device work, and the recorded ones of calls, in order.
    list: Vec<Wait>,
    /// Each process's work by its end.
    finished: Vec<Vec<(Nanos, SpanId)>>,
}

impl Waits {
    pub fn new(host: &Host) -> Self {
        let trace = host.trace;
        let mut finished = vec![Vec::new(); trace.processes.len()];
        let mut holding_calls = vec![Vec::new(); trace.tracks.len()];
        for (id, span) in trace.spans_with_ids() {
            if is_queued(trace, span) {
                finished[trace[span.track].process.index()].push((span.end, id));
            } else if span.kind == SpanKind::Api && host.names.holds_stream(span) {
                holding_calls[span.track.index()].push(id);
            }
        }
        finished.iter_mut().for_each(|list| list.sort());
        // A wait that the times contradict was made under a graph's capture, or was a poll.
        let held = |edge: &&Edge| match &trace[edge.to] {
            call if call.kind == SpanKind::Api => match host.names.call(call) {
                Call::Poll => trace[edge.from].end <= call.end,
                // By the GPU's clock the work may seem to outlast the call.
                _ => trace[edge.from].start < call.end,
            },
            work => trace[edge.from].end <= work.start + SKEW,
        };
        let recorded = trace
            .edges
            .iter()
            .filter(|edge| edge.kind.is_wait())
            .filter(held)
            .map(|&edge| Wait { edge, inferred: false });
        let mut waits = Self { list: recorded.collect(), finished };

        let mut last: Vec<Option<SpanId>> = vec![None; trace.tracks.len()];
        let mut inferred = Vec::new();
        for (id, span) in trace.spans_with_ids().filter(|(_, span)| is_queued(trace, span)) {
            let before = &mut last[span.track.index()];
            let edge = waits.infer(host, id, *before, &holding_calls);
            inferred.extend(edge.map(|edge| Wait { edge, inferred: true }));
            if before.is_none_or(|before| trace[before].end <= span.end) {
                *before = Some(id);
            }
        }
        if trace.edges.iter().all(|edge| edge.kind != EdgeKind::GraphNode) {
            inferred.extend(graph_joins(host).map(|edge| Wait { edge, inferred: true }));
        }
        waits.list.append(&mut inferred);
        waits.list.sort();
        waits.list.dedup();
        waits
    }

    /// The waits of device work, and the recorded ones of calls.
    pub fn all(&self) -> &[Wait] {
        &self.list
    }

    /// What some work waited for, or a call by the record.
    pub fn of(&self, id: SpanId) -> &[Wait] {
        let rest = &self.list[self.list.partition_point(|wait| wait.edge.to < id)..];
        &rest[..rest.iter().take_while(|wait| wait.edge.to == id).count()]
    }

    /// The wait that decided when some work started, if one did.
    pub fn binding(&self, trace: &Trace, id: SpanId) -> Option<Wait> {
        let is_callback = |wait: &Wait| wait.edge.kind == EdgeKind::HostCallback;
        let is_tight = |wait: &&Wait| trace[id].start - trace[wait.edge.from].end <= RELEASE;
        let tight = self.of(id).iter().filter(|wait| is_callback(wait) || is_tight(wait));
        tight.max_by_key(|wait| trace[wait.edge.from].end).copied()
    }

    /// Why work started later than its launch and its stream's last work, `before`, allowed.
    fn infer(
        &self,
        host: &Host,
        to: SpanId,
        before: Option<SpanId>,
        holding_calls: &[Vec<SpanId>],
    ) -> Option<Edge> {
        let (trace, work) = (host.trace, &host.trace[to]);
        let launched = |span: &Span| span.launch.map(|call| trace[call].start);
        let (free, handed) = (before.map(|id| trace[id].end), handover(trace, work));
        let ready = free.map(|it| it + BACK_TO_BACK).max(handed.map(|it| it + LAUNCH_LATENCY))?;
        if work.start <= ready || self.binding(trace, to).is_some() {
            return None;
        }
        // The calls that can have held this stream up lie between its two launches.
        let holding = |after: Option<Nanos>, is_callback: bool| {
            let after = after.max(before.and_then(|id| launched(&trace[id])));
            let call = &trace[work.launch?];
            let calls = &holding_calls[call.track.index()];
            let earlier = &calls[..calls.partition_point(|id| trace[*id].start < call.start)];
            let since =
                earlier.iter().rev().take(NEAR).take_while(|id| Some(trace[**id].start) > after);
            since
                .copied()
                .find(|id| (host.names.call(&trace[*id]) == Call::HostCallback) == is_callback)
        };
        let near = self.finished_by(trace, work.track, work.start + Nanos(1_000)).iter().rev();
        let in_reach = |(end, _): &&(Nanos, SpanId)| {
            work.start - *end <= RELEASE && Some(*end) > free.max(handed)
        };
        let mut others = near.take(NEAR).take_while(in_reach).map(|(_, id)| (*id, &trace[*id]));
        let awaited = others.find_map(|(from, other)| {
            if other.track == work.track || other.start >= work.start {
                return None;
            }
            let is_open = self.of(to).is_empty() && launched(other) <= launched(work);
            let call = holding(launched(other), false).filter(|_| is_open);
            let kind = match call {
                _ if work.launch.is_some() && other.launch == work.launch => EdgeKind::GraphNode,
                Some(_) => EdgeKind::Event,
                None if trace.device_of(other) == trace.device_of(work) => EdgeKind::Other,
                None => return None,
            };
            Some(Edge { to, from, kind, call: call.filter(|_| kind == EdgeKind::Event) })
        });
        awaited.or_else(|| {
            let call = Some(holding(None, true)?);
            Some(Edge { to, from: before?, kind: EdgeKind::HostCallback, call })
        })
    }

    /// The work of a track's process that had ended by a time, in order.
    pub(super) fn finished_by(
        &self,
        trace: &Trace,
        track: TrackId,
        time: Nanos,
    ) -> &[(Nanos, SpanId)] {
        let all = &self.finished[trace[track].process.index()];
        &all[..all.partition_point(|(end, _)| *end <= time)]
    }

    /// The work that a thread waited for during `range`, in `call`. Work that ended before `covered`
    /// has been waited for already, and this moves that time on.
    pub fn awaited(
        &self,
        host: &Host,
        (thread, call): (TrackId, Option<SpanId>),
        range: TimeRange,
        covered: &mut Nanos,
    ) -> Vec<SpanId> {
        let trace = host.trace;
        let recorded = call.map_or(&[][..], |call| self.of(call));
        if !recorded.is_empty() {
            return recorded.iter().map(|wait| wait.edge.from).collect();
        }
        let finished = self.finished_by(trace, thread, range.end + SKEW).iter().rev().take(FAR);
        let was_queued = |work: &Span| {
            work.start < range.end && work.launch.is_none_or(|it| trace[it].start <= range.start)
        };
        let mut finished = finished.filter(|(_, id)| was_queued(&trace[*id]));
        let Some(&(end, last)) = finished.next() else { return Vec::new() };
        let mut found = vec![last];
        let is_for_all = call.is_some_and(|call| host.names.drains_device(&trace[call]));
        // A wait that did not block may have been for any of the thread's streams that were done.
        if is_for_all || end <= range.start {
            for &(_, id) in finished.take_while(|(end, _)| end > covered) {
                let work = &trace[id];
                let is_own = work.launch.is_some_and(|call| trace[call].track == thread);
                let is_new = found.iter().all(|known| trace[*known].track != work.track);
                found
                    .extend((is_new && (is_for_all || is_own) && found.len() < NEAR).then_some(id));
            }
            *covered = end;
        }
        found
    }
}

/// A captured graph's branches all rejoin. Timing shows where only if a branch was the slowest, so
/// the others are taken to join at the graph's last node, which is the latest that they can.
fn graph_joins(host: &Host) -> impl Iterator<Item = Edge> {
    let trace = host.trace;
    // By launch, the last node of each stream, and of those the latest last.
    let mut tails: FxHashMap<SpanId, Vec<SpanId>> = FxHashMap::default();
    let is_replay =
        |call: &Span| call.kind == SpanKind::Api && host.names.call(call) == Call::GraphLaunch;
    let has_graphs = trace.strings.iter().any(|name| Call::of(name) == Call::GraphLaunch);
    for (id, span) in
        trace.spans_with_ids().take_while(|_| has_graphs).filter(|(_, span)| is_queued(trace, span))
    {
        if let Some(call) = span.launch.filter(|call| is_replay(&trace[*call])) {
            let own = tails.entry(call).or_default();
            own.retain(|other| trace[*other].track != span.track);
            own.drain(..own.len().saturating_sub(NEAR));
            own.push(id);
        }
    }
    tails.into_values().flat_map(move |mut tails| {
        let last = tails.pop();
        tails.into_iter().filter_map(move |from| {
            let to = last.filter(|to| trace[from].end <= trace[*to].start)?;
            Some(Edge { to, from, kind: EdgeKind::GraphNode, call: None })
        })
    })
}

/// Whether a span is work in a stream's queue. Migrations of pages are in none.
pub(super) fn is_queued(trace: &Trace, span: &Span) -> bool {
    trace.device_of(span).is_some() && Migration::of(trace, span).is_none()
}

/// When work was handed to the device. A blocking copy or a graph starts before its call returns.
pub(super) fn handover(trace: &Trace, work: &Span) -> Option<Nanos> {
    Some(trace[work.launch?].end.min(work.start))
}
