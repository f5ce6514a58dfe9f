//! Collects spans in any order and turns them into a well-formed trace.

use std::cmp::Reverse;
use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::edge::{self, StreamKey, StreamRole, SyncCall};
use super::{
    Counter, Detail, DetailId, DeviceId, Frame, FrameId, Process, ProcessId, Span, SpanId,
    SpanKind, Stack, StackId, Symbol, Trace, TraceDevice, Track, TrackId, TrackKind,
};
use crate::{Nanos, TimeRange};

/// How many calls with one correlation id are looked at: the runtime's, and the driver's inside it.
const NESTED_CALLS: usize = 4;

/// Builds a [`Trace`]. Asking twice for one name, process, device or track gives the same id.
///
/// The [`SpanId`]s that it hands out are valid only until [`finish`](Self::finish) sorts the spans.
#[derive(Debug, Default)]
pub struct TraceBuilder {
    /// The tables so far, to be edited in place. Strings, details, frames and stacks arrive in `finish`.
    pub trace: Trace,
    strings: IndexSet<String, FxBuildHasher>,
    details: IndexSet<Detail, FxBuildHasher>,
    frames: IndexSet<Frame, FxBuildHasher>,
    stacks: IndexSet<Stack, FxBuildHasher>,
    processes: FxHashMap<(u32, String), usize>,
    devices: FxHashMap<(u32, u32), usize>,
    tracks: FxHashMap<(ProcessId, TrackKind, String), usize>,
    calls: Vec<Correlated>,
    launched: Vec<Correlated>,
    syncs: Vec<(ProcessId, u64, SyncCall)>,
    roles: FxHashMap<StreamKey, StreamRole>,
}

/// A span under a correlation id, which means something only within its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Correlated {
    process: ProcessId,
    id: u64,
    span: SpanId,
}

impl TraceBuilder {
    /// The id of a text.
    pub fn intern(&mut self, text: &str) -> Symbol {
        let known = self.strings.get_index_of(text);
        Symbol::new(known.unwrap_or_else(|| self.strings.insert_full(text.to_owned()).0))
    }

    /// The text behind an id.
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.strings[symbol.index()]
    }

    /// The id of a set of details.
    pub fn detail(&mut self, detail: &Detail) -> DetailId {
        let known = self.details.get_index_of(detail);
        DetailId::new(known.unwrap_or_else(|| self.details.insert_full(detail.clone()).0))
    }

    /// The id of a place in the code.
    pub fn frame(&mut self, frame: Frame) -> FrameId {
        FrameId::new(self.frames.insert_full(frame).0)
    }

    /// The id of the stack in which `parent` has called `frame`.
    pub fn stack(&mut self, parent: Option<StackId>, frame: FrameId) -> StackId {
        StackId::new(self.stacks.insert_full(Stack { parent, frame }).0)
    }

    /// The process `pid` on the host at position `host`.
    pub fn process(&mut self, host: u32, pid: &str) -> ProcessId {
        self.reserve_host(host);
        let new = || Process { host, pid: pid.to_owned(), name: None, rank: None, call_cost: None };
        let key = (host, pid.to_owned());
        ProcessId::new(row(&mut self.processes, &mut self.trace.processes, key, new))
    }

    /// The GPU numbered `ordinal` on the host at position `host`.
    pub fn device(&mut self, host: u32, ordinal: u32) -> DeviceId {
        self.reserve_host(host);
        let new = || TraceDevice { host, ordinal, name: None, sm_count: None };
        DeviceId::new(row(&mut self.devices, &mut self.trace.devices, (host, ordinal), new))
    }

    /// The track of a thread or stream. This allocates, so a hot loop keeps the answer.
    pub fn track(&mut self, process: ProcessId, kind: TrackKind, id: &str) -> TrackId {
        let new = || Track { process, kind, id: id.to_owned(), name: None, affinity: None };
        let key = (process, kind, id.to_owned());
        TrackId::new(row(&mut self.tracks, &mut self.trace.tracks, key, new))
    }

    /// Adds a span. One that ends before it starts becomes an instant.
    pub fn push(&mut self, span: Span) -> SpanId {
        self.trace.spans.push(Span { end: span.end.max(span.start), ..span });
        SpanId::new(self.trace.spans.len() - 1)
    }

    /// Adds a span with no details.
    pub fn span(&mut self, track: TrackId, kind: SpanKind, name: &str, range: TimeRange) -> SpanId {
        let name = self.intern(name);
        self.push(Span::new(track, kind, name, range))
    }

    /// Says that the host call `span` has the correlation id `id` in `process`.
    pub fn correlate_call(&mut self, process: ProcessId, id: u64, span: SpanId) {
        self.calls.push(Correlated { process, id, span });
    }

    /// Says that the device work `span` was queued by the call with that id, seen before or after.
    pub fn correlate_work(&mut self, process: ProcessId, id: u64, span: SpanId) {
        self.launched.push(Correlated { process, id, span });
    }

    /// Says what the call with a correlation id, seen before or after, did to the order of work.
    pub fn synchronize(&mut self, process: ProcessId, id: u64, sync: SyncCall) {
        self.syncs.push((process, id, sync));
    }

    /// Says how a stream is ordered against the legacy default stream.
    pub fn stream_role(&mut self, process: ProcessId, stream: u32, role: StreamRole) {
        self.roles.insert((process, stream), role);
    }

    /// Adds a counter, unless it has no finite reading.
    pub fn counter(&mut self, mut counter: Counter) {
        counter.points.retain(|(_, value)| value.is_finite());
        counter.points.sort_by_key(|(time, _)| *time);
        if !counter.points.is_empty() {
            self.trace.counters.push(counter);
        }
    }

    /// Links device work to its calls and to what it waited for, and puts the spans and samples in order.
    pub fn finish(self) -> Trace {
        let mut trace = self.trace;
        trace.strings = self.strings.into_iter().collect();
        trace.details = self.details.into_iter().collect();
        trace.frames = self.frames.into_iter().collect();
        trace.stacks = self.stacks.into_iter().collect();
        trace.sort_samples();
        let mut calls = self.calls;
        calls.sort_unstable();
        link(&mut trace, &calls, self.launched);
        let with_call = |(process, id, sync)| {
            let first = calls.partition_point(|call| (call.process, call.id) < (process, id));
            let same = calls[first..].iter().take_while(|it| (it.process, it.id) == (process, id));
            Some((
                same.take(NESTED_CALLS).map(|it| it.span).min_by_key(|it| order(&trace[*it]))?,
                sync,
            ))
        };
        let syncs = self.syncs.into_iter().filter_map(with_call).collect();
        drop(calls);
        let edges = edge::resolve(&trace, syncs, &self.roles);
        trace.edges.extend(edges);
        trace.sort_spans();
        trace
    }

    fn reserve_host(&mut self, host: u32) {
        let count = self.trace.hosts.len().max(host as usize + 1);
        self.trace.hosts.resize(count, None);
    }
}

/// The position of the row with `key`, which is added if there is none.
fn row<K: Hash + Eq, R>(
    positions: &mut FxHashMap<K, usize>,
    rows: &mut Vec<R>,
    key: K,
    new: impl FnOnce() -> R,
) -> usize {
    *positions.entry(key).or_insert_with(|| {
        rows.push(new());
        rows.len() - 1
    })
}

/// Joins work to calls by sorting both, which needs far less memory than a hash table would.
/// Of nested calls with one id, the outermost is the launch.
fn link(trace: &mut Trace, calls: &[Correlated], mut launched: Vec<Correlated>) {
    launched.sort_unstable();
    let key = |entry: &Correlated| (entry.process, entry.id);
    let mut groups = calls.chunk_by(|a, b| key(a) == key(b)).peekable();
    for works in launched.chunk_by(|a, b| key(a) == key(b)) {
        while groups.next_if(|group| key(&group[0]) < key(&works[0])).is_some() {}
        if let Some(group) = groups.next_if(|group| key(&group[0]) == key(&works[0])) {
            let call = group.iter().map(|call| call.span).min_by_key(|id| order(&trace[*id]));
            for work in works {
                trace[work.span].launch = call;
            }
        }
    }
}

fn order(span: &Span) -> (Nanos, Reverse<Nanos>) {
    (span.start, Reverse(span.end))
}

impl Trace {
    /// Restores the order of [`Trace::spans`] after they were edited, keeping launch links and edges right.
    /// Spans with equal times keep their order.
    pub fn sort_spans(&mut self) {
        let spans = &mut self.spans;
        if spans.is_sorted_by_key(order) {
            return self.edges.sort_unstable();
        }
        let mut sorted: Vec<SpanId> = (0..spans.len()).map(SpanId::new).collect();
        sorted.sort_by_key(|id| order(&spans[id.index()]));
        let mut destination = sorted.clone();
        for (position, id) in sorted.into_iter().enumerate() {
            destination[id.index()] = SpanId::new(position);
        }
        for span in spans.iter_mut() {
            span.launch = span.launch.map(|id| destination[id.index()]);
        }
        let moved = |edge: &super::Edge| edge.renumbered(|id| Some(destination[id.index()]));
        self.edges = self.edges.iter().filter_map(moved).collect();
        self.edges.sort_unstable();
        // Permutes in place: a second copy of the spans would double the peak memory.
        for position in 0..spans.len() {
            while destination[position].index() != position {
                let target = destination[position].index();
                spans.swap(position, target);
                destination.swap(position, target);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(start: i64, end: i64) -> TimeRange {
        TimeRange::new(Nanos(start), Nanos(end))
    }

    #[test]
    fn parents_come_before_their_children_whatever_the_input_order() {
        let mut builder = TraceBuilder::default();
        let process = builder.process(0, "1");
        let thread = builder.track(process, TrackKind::Thread, "1");
        for (name, start, end) in [("late", 7, 8), ("child", 0, 2), ("parent", 0, 9)] {
            builder.span(thread, SpanKind::Range, name, range(start, end));
        }
        let trace = builder.finish();
        let names: Vec<_> = trace.spans.iter().map(|span| trace.name(span)).collect();
        assert_eq!(names, ["parent", "child", "late"]);
    }

    #[test]
    fn work_links_to_the_outermost_call_of_its_own_process() {
        let mut builder = TraceBuilder::default();
        let device = builder.device(0, 0);
        for (pid, at) in [("1", 100), ("2", 0)] {
            let process = builder.process(0, pid);
            let thread = builder.track(process, TrackKind::Thread, pid);
            let stream = builder.track(process, TrackKind::Stream { device }, "7");
            let kernel = builder.span(stream, SpanKind::Kernel, "k", range(at + 20, at + 30));
            builder.correlate_work(process, 5, kernel);
            for (name, start, end) in [("inner", at + 1, at + 8), (pid, at, at + 9)] {
                let call = builder.span(thread, SpanKind::Api, name, range(start, end));
                builder.correlate_call(process, 5, call);
            }
        }
        let trace = builder.finish();
        let calls = trace.spans.iter().filter_map(|span| span.launch);
        let names: Vec<_> = calls.map(|call| trace.name(&trace[call])).collect();
        assert_eq!(names, ["2", "1"]);
    }
}
