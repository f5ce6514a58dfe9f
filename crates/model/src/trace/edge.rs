//! What waited for what, and how that follows from a program's calls.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{ProcessId, SpanId, Trace, TrackKind};

/// How many streams one event or one stream is taken to wait for at most, which keeps time linear.
const MOST_SOURCES: usize = 32;

/// Device work that had to end before other work could start, or before a call could return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    /// The work or the call that waited.
    pub to: SpanId,
    /// The work that it waited for.
    pub from: SpanId,
    /// Why it had to.
    pub kind: EdgeKind,
    /// The call that asked for the wait, such as `cudaStreamWaitEvent`.
    pub call: Option<SpanId>,
}

/// Why something waited. Stored files use the numbers, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum EdgeKind {
    /// A reason that the trace does not give, or one of a later release.
    Other = 0,
    /// A stream waited for an event.
    Event = 1,
    /// A thread waited for a stream, an event or the device.
    HostWait = 2,
    /// The legacy default stream and a blocking stream take turns.
    DefaultStream = 3,
    /// One node of a graph follows another.
    GraphNode = 4,
    /// A host callback ran between two pieces of a stream's work.
    HostCallback = 5,
    /// A collective waited for the last rank to join it.
    Collective = 6,
    /// A backward operator follows from its forward one. Both are on the host, and neither waits.
    Backward = 7,
    /// A call on the host made the node of a graph that some work ran as. Neither waits.
    Capture = 8,
    /// A thread waited for another: for its lock, or to be woken by it.
    Handover = 9,
}

impl EdgeKind {
    /// Every kind, at the position of its number.
    pub const ALL: [Self; 10] = [
        Self::Other,
        Self::Event,
        Self::HostWait,
        Self::DefaultStream,
        Self::GraphNode,
        Self::HostCallback,
        Self::Collective,
        Self::Backward,
        Self::Capture,
        Self::Handover,
    ];

    /// The kind with a stored number.
    pub fn numbered(number: u64) -> Self {
        Self::ALL.into_iter().find(|kind| *kind as u64 == number).unwrap_or(Self::Other)
    }

    /// The kind's name for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::Other => "implicit order",
            Self::Event => "event",
            Self::HostWait => "host wait",
            Self::DefaultStream => "default stream",
            Self::GraphNode => "graph node",
            Self::HostCallback => "host callback",
            Self::Collective => "last rank",
            Self::Backward => "forward operator",
            Self::Capture => "capture",
            Self::Handover => "other thread",
        }
    }

    /// Whether one end had to wait for the other.
    pub fn is_wait(self) -> bool {
        !matches!(self, Self::Backward | Self::Capture)
    }
}

impl Edge {
    /// The edge with its spans' new ids, unless one of its ends is gone.
    pub fn renumbered(self, new: impl Fn(SpanId) -> Option<SpanId>) -> Option<Self> {
        let call = self.call.and_then(&new);
        Some(Self { to: new(self.to)?, from: new(self.from)?, kind: self.kind, call })
    }
}

/// What a call did to the order of work. Streams have the numbers of their tracks' ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum SyncCall {
    /// Recorded an event behind a stream's work.
    Record { stream: u32, event: u64 },
    /// Made a stream's later work wait for an event.
    StreamWait { stream: u32, event: u64 },
    /// Waited on the host for an event.
    EventSync { event: u64 },
    /// Waited on the host for a stream.
    StreamSync { stream: u32 },
    /// Launched a graph into a stream. Its branches run on other streams.
    GraphLaunch { stream: u32 },
}

impl SyncCall {
    /// The wait that names this stream and this event. Profilers number the kinds of waits in
    /// different ways, and all write `u32::MAX` for what does not apply.
    pub fn wait(stream: u32, event: u32) -> Option<Self> {
        match (stream, event) {
            (u32::MAX, u32::MAX) => None,
            (stream, u32::MAX) => Some(Self::StreamSync { stream }),
            (u32::MAX, event) => Some(Self::EventSync { event: event.into() }),
            (stream, event) => Some(Self::StreamWait { stream, event: event.into() }),
        }
    }
}

/// How a stream is ordered against the legacy default stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamRole {
    /// The legacy default stream itself.
    Legacy,
    /// A stream that takes turns with the legacy default stream.
    Blocking,
}

impl StreamRole {
    /// The role for CUPTI's `CUpti_ActivityStreamFlag`, which Nsight Systems uses too.
    pub fn from_flag(flag: u32) -> Option<Self> {
        match flag {
            1 => Some(Self::Blocking),
            3 => Some(Self::Legacy),
            _ => None,
        }
    }
}

/// A stream's number in its process.
pub(super) type StreamKey = (ProcessId, u32);

#[derive(Default)]
struct Stream {
    last: Option<SpanId>,
    /// What its next work must wait for, each with the call that said so.
    pending: Vec<(SpanId, SpanId)>,
    /// Whether it has had work since the other side of the default stream last waited for it.
    is_fresh: bool,
    /// The default stream's work that this one has last waited for.
    followed: Option<SpanId>,
}

impl Stream {
    /// The work that has ended once the stream is empty. A stream with no work can still wait.
    fn tail(&self) -> Vec<SpanId> {
        self.last.into_iter().chain(self.pending.iter().map(|(work, _)| *work)).collect()
    }
}

/// The edges that follow from `calls` and the launches, played in the order in which they were made.
pub(super) fn resolve(
    trace: &Trace,
    calls: Vec<(SpanId, SyncCall)>,
    roles: &FxHashMap<StreamKey, StreamRole>,
) -> Vec<Edge> {
    if calls.is_empty() && roles.is_empty() {
        return Vec::new();
    }
    let key = |track: &super::Track| Some((track.process, track.id.parse::<u32>().ok()?));
    let keys: Vec<Option<StreamKey>> = trace.tracks.iter().map(key).collect();
    let launched = trace.spans_with_ids().filter(|(_, span)| trace.device_of(span).is_some());
    let launches = launched.filter_map(|(id, span)| Some((span.launch?, id, None)));
    let mut made: Vec<_> =
        calls.into_iter().map(|(call, sync)| (call, call, Some(sync))).chain(launches).collect();
    made.sort_by_cached_key(|(call, span, _)| (trace[*call].start, trace[*span].start));

    let mut streams: FxHashMap<StreamKey, Stream> = FxHashMap::default();
    let mut events: FxHashMap<(ProcessId, u64), Vec<SpanId>> = FxHashMap::default();
    let mut turns: FxHashMap<(ProcessId, TrackKind), Turns> = FxHashMap::default();
    let (mut edges, mut graph) = (Vec::new(), None::<LaunchedGraph>);
    for (call, span, sync) in made {
        if let Some(LaunchedGraph { call, stream, branches, .. }) =
            graph.take_if(|it| it.call != call)
        {
            let pending = &mut streams.entry(stream).or_default().pending;
            branches.into_iter().for_each(|last| add_source(trace, pending, (last, call)));
        }
        let track = &trace[trace[span].track];
        let process = track.process;
        let mut wait_for = |work: &[SpanId]| {
            let (to, kind, call) = (call, EdgeKind::HostWait, Some(call));
            edges.extend(work.iter().map(|&from| Edge { to, from, kind, call }));
        };
        match sync {
            Some(SyncCall::Record { stream, event }) => {
                events
                    .insert((process, event), streams.entry((process, stream)).or_default().tail());
            }
            Some(SyncCall::StreamWait { stream, event }) => {
                let pending = &mut streams.entry((process, stream)).or_default().pending;
                for &work in events.get(&(process, event)).into_iter().flatten() {
                    add_source(trace, pending, (work, call));
                }
            }
            Some(SyncCall::EventSync { event }) => {
                wait_for(events.get(&(process, event)).map_or(&[], Vec::as_slice));
            }
            Some(SyncCall::StreamSync { stream }) => {
                wait_for(&streams.entry((process, stream)).or_default().tail());
            }
            Some(SyncCall::GraphLaunch { stream }) => {
                let (stream, branches) = ((process, stream), Vec::new());
                let before = streams.entry(stream).or_default().tail();
                graph = Some(LaunchedGraph { call, stream, before, branches });
            }
            None => {
                let Some(key) = keys[trace[span].track.index()] else { continue };
                if let Some(graph) = graph.as_mut().filter(|graph| graph.stream != key) {
                    graph.branch_off(trace, span, &mut edges);
                }
                if let Some(role) = roles.get(&key) {
                    let turns = turns.entry((process, track.kind)).or_default();
                    turns.take(&mut streams, (key, *role), span, &mut edges);
                }
                let stream = streams.entry(key).or_default();
                stream.last = Some(span);
                let others = stream.pending.drain(..);
                let others = others.filter(|(from, _)| trace[*from].track != trace[span].track);
                let (to, kind) = (span, EdgeKind::Event);
                edges.extend(others.map(|(from, call)| Edge { to, from, kind, call: Some(call) }));
            }
        }
    }
    edges
}

/// A graph's branches start after the earlier work of its stream, and end before the later.
struct LaunchedGraph {
    call: SpanId,
    stream: StreamKey,
    before: Vec<SpanId>,
    /// The latest work on each of the other streams.
    branches: Vec<SpanId>,
}

impl LaunchedGraph {
    fn branch_off(&mut self, trace: &Trace, to: SpanId, edges: &mut Vec<Edge>) {
        let is_beside = |work: &SpanId| trace[*work].track != trace[to].track;
        match self.branches.iter().position(|work| !is_beside(work)) {
            Some(at) => self.branches[at] = to,
            None if self.branches.len() < MOST_SOURCES => {
                self.branches.push(to);
                let edge = |from| Edge { to, from, kind: EdgeKind::GraphNode, call: None };
                edges.extend(self.before.iter().copied().filter(is_beside).map(edge));
            }
            None => {}
        }
    }
}

/// Of two pieces of one stream's work, waiting for the later is enough.
fn add_source(trace: &Trace, pending: &mut Vec<(SpanId, SpanId)>, source: (SpanId, SpanId)) {
    let work = &trace[source.0];
    match pending.iter().position(|(known, _)| trace[*known].track == work.track) {
        Some(at) if trace[pending[at].0].start < work.start => pending[at] = source,
        None if pending.len() < MOST_SOURCES => pending.push(source),
        _ => {}
    }
}

/// The implicit order of one GPU's legacy default stream and its blocking streams.
#[derive(Default)]
struct Turns {
    legacy_last: Option<SpanId>,
    /// The blocking streams that have had work since then.
    fresh: Vec<StreamKey>,
}

impl Turns {
    fn take(
        &mut self,
        streams: &mut FxHashMap<StreamKey, Stream>,
        (key, role): (StreamKey, StreamRole),
        to: SpanId,
        edges: &mut Vec<Edge>,
    ) {
        let edge = |from| Edge { to, from, kind: EdgeKind::DefaultStream, call: None };
        if role == StreamRole::Legacy {
            for other in self.fresh.drain(..) {
                let other = streams.entry(other).or_default();
                other.is_fresh = false;
                edges.extend(other.last.map(edge));
            }
            self.legacy_last = Some(to);
            return;
        }
        let stream = streams.entry(key).or_default();
        if std::mem::replace(&mut stream.followed, self.legacy_last) != self.legacy_last {
            edges.extend(self.legacy_last.map(edge));
        }
        if !std::mem::replace(&mut stream.is_fresh, true) {
            self.fresh.push(key);
        }
    }
}

#[cfg(test)]
mod tests;
