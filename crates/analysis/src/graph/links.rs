//! Links each node to those that it follows.

use ridgeline_model::trace::{EdgeKind, SpanId, TrackId};
use ridgeline_model::{Nanos, TimeRange};
use ridgeline_names::Call;
use rustc_hash::FxHashMap;

use super::chains::first_launcher;
use super::notes::Notes;
use super::waits::handover;
use super::{Graph, Kind, LAUNCH_LATENCY, Link, Node, Tie, Waits};
use crate::host::Host;
use crate::ranks::Meetings;
use crate::work::DeviceWork;

/// The gap between kernels that were all queued in time.
pub(super) const QUEUED_GAP: Nanos = Nanos(1_500);
/// The time from a launch to its work's start on an idle stream, and from an event to the same.
const USUAL_LATENCY: Nanos = Nanos(5_000);
/// A queued kernel gains from a graph if it is at most this many times as long as its gap.
const TINY_KERNEL_GAPS: i64 = 5;
/// A stream with less than this share of a GPU's work does not decide when its window ends. It is
/// often fed by a thread that keeps its own pace, for reasons that the trace does not show.
const MINOR_STREAM: f64 = 0.05;
/// How many of a stream's latest nodes are kept in mind. A graph's branches may share a track.
const RECENT: usize = 8;
/// A stream's next launch is usually within so many of its thread's nodes.
const NEARBY: usize = 32;

#[derive(Default)]
struct Stream {
    /// Latest last.
    recent: Vec<usize>,
    /// The node that ends last.
    frontier: Option<usize>,
    /// The host's node that its latest work follows.
    launcher: Option<usize>,
    time: Nanos,
}

struct Linker<'a> {
    graph: &'a mut Graph,
    host: &'a Host<'a>,
    waits: &'a Waits,
    notes: &'a Notes,
    /// The node whose links are being added.
    at: usize,
}

impl Graph {
    pub(super) fn link(
        &mut self,
        host: &Host,
        work: &[DeviceWork],
        waits: &Waits,
        meetings: &Meetings,
        notes: &Notes,
    ) {
        self.links.reserve(self.nodes.len() + notes.first_join + 2 * notes.awaited.len());
        let mut linker = Linker { graph: self, host, waits, notes, at: 0 };
        for (gpu, work) in work.iter().enumerate() {
            linker.gpu(gpu, work, meetings);
        }
        for (position, meeting) in meetings.list.iter().enumerate() {
            linker.open(notes.first_join + position);
            for body in meeting.members.iter().filter_map(|member| notes.node_of(*member)) {
                linker.follow(body - 1, Tie::Order, Nanos::ZERO);
            }
            linker.close();
        }
        linker.threads();
    }
}

impl Linker<'_> {
    fn node(&self, at: usize) -> Node {
        self.graph.nodes[at]
    }

    fn open(&mut self, at: usize) {
        self.at = at;
        self.graph.nodes[at].first_link = self.graph.links.len() as u32;
    }

    fn precedes(&self, from: usize) -> bool {
        self.node(from).key(from) < self.node(self.at).key(self.at)
    }

    fn gap(&self, from: usize) -> Nanos {
        self.node(self.at).range.start - self.node(from).range.end
    }

    /// Adds a link with the `usual` lag, or with the recorded gap where that is shorter.
    fn follow(&mut self, from: usize, tie: Tie, usual: Nanos) {
        if self.precedes(from) {
            self.graph.links.push(Link { from: from as u32, tie, lag: self.gap(from).min(usual) });
        }
    }

    /// Puts the time that no link explains on the one that comes nearest.
    fn close(&mut self) {
        let first = self.node(self.at).first_link as usize;
        let slack = |at: &usize| {
            let link = self.graph.links[*at];
            self.gap(link.from as usize) - link.lag
        };
        if let Some(at) = (first..self.graph.links.len()).min_by_key(slack) {
            self.graph.links[at].lag = self.gap(self.graph.links[at].from as usize);
        }
    }

    /// The last node of a chain that had ended by a time.
    fn reached(&self, chain: Option<usize>, time: Nanos) -> Option<usize> {
        self.reached_after(None, chain, time)
    }

    /// Like [`reached`](Self::reached), and quicker if that lies just after the node `hint`.
    fn reached_after(
        &self,
        hint: Option<usize>,
        chain: Option<usize>,
        time: Nanos,
    ) -> Option<usize> {
        let (all, nodes) = (&self.graph.nodes, self.graph.chains.list[chain?].nodes.clone());
        let has_ended = |node: &Node| node.range.end <= time;
        let near = hint.map(|hint| hint..hint + NEARBY).filter(|near| {
            nodes.contains(&near.start)
                && nodes.contains(&near.end)
                && has_ended(&all[near.start])
                && !has_ended(&all[near.end])
        });
        let searched = near.unwrap_or(nodes.clone());
        let ended = searched.start + all[searched].partition_point(has_ended);
        (nodes.start..ended).rev().take(RECENT).find(|from| self.precedes(*from))
    }

    fn follow_thread(&mut self, thread: Option<TrackId>, tie: Tie) {
        let chain = thread.and_then(|thread| self.graph.chains.of(thread));
        if let Some(from) = self.reached(chain, self.node(self.at).range.start) {
            self.follow(from, tie, Nanos::ZERO);
        }
    }

    fn gpu(&mut self, gpu: usize, work: &DeviceWork, meetings: &Meetings) {
        let nodes = self.graph.gpus[gpu].nodes.clone();
        let (begin, end) = (nodes.start, nodes.end - 1);
        self.open(begin);
        self.follow_thread(first_launcher(work), Tie::Order);
        self.close();
        let mut streams: FxHashMap<TrackId, Stream> = FxHashMap::default();
        for at in begin + 1..end {
            self.open(at);
            let node = self.node(at);
            let Some(id) = node.span else { continue };
            let stream = streams.entry(node.track).or_default();
            match meetings.of(id).filter(|_| node.kind == Kind::Work) {
                Some(meeting) => {
                    self.follow(self.notes.first_join + meeting, Tie::Order, Nanos::ZERO)
                }
                None => self.queue(id, work, stream, begin),
            }
            self.close();
            if node.kind == Kind::Work {
                stream.recent.drain(..stream.recent.len().saturating_sub(RECENT));
                stream.recent.push(at);
                stream.time += work.clipped(id).duration();
                if stream.frontier.is_none_or(|last| self.node(last).range.end <= node.range.end) {
                    stream.frontier = Some(at);
                }
            }
        }

        self.open(end);
        let mut streams: Vec<Stream> = streams.into_values().collect();
        streams.sort_by_key(|stream| stream.frontier);
        let most = streams.iter().map(|stream| stream.time).max().unwrap_or_default();
        let major =
            streams.iter().filter(|it| it.time == most || it.time.share_of(most) >= MINOR_STREAM);
        for from in major.filter_map(|stream| stream.frontier).chain([begin]) {
            self.follow(from, Tie::Order, self.unknown(work, from));
        }
        // A window that ends in a gap ends when the host gets there.
        let last = work.occupied().ranges().last();
        if last.is_none_or(|busy| busy.end + LAUNCH_LATENCY < work.span.end) {
            self.follow_thread(work.next_launcher, Tie::Order);
        }
        self.close();
        let process = |thread: TrackId| work.trace[thread].process;
        let own = work.next_launcher.map(process);
        for at in self.graph.chains.stages() {
            if Some(process(self.graph.chains.list[at].thread)) == own
                && let Some(from) = self.reached(Some(at), work.span.end)
            {
                self.follow(from, Tie::Order, Nanos::ZERO);
            }
        }
    }

    /// The time since a node's end in which work with no record may have run, which nothing shortens.
    fn unknown(&self, work: &DeviceWork, from: usize) -> Nanos {
        let gap = TimeRange::new(self.node(from).range.end, self.node(self.at).range.start);
        let early = TimeRange::new(gap.start, gap.end.min(work.known_from));
        early.duration() + work.missing.covered(TimeRange::new(early.end.max(gap.start), gap.end))
    }

    /// Links work to its stream, to what it waited for, and to its launch.
    fn queue(&mut self, id: SpanId, work: &DeviceWork, stream: &mut Stream, begin: usize) {
        let (trace, start) = (self.host.trace, self.node(self.at).range.start);
        let (span, call) = (&trace[id], trace[id].launch.map(|call| &trace[call]));
        // A kernel may start while the one before ends; a branch starts long before that.
        let is_done = |from: &usize| {
            let range = self.node(*from).range;
            range.end - start <= start - range.start
        };
        let done = stream.recent.iter().rev().copied().find(is_done);
        let before = stream.frontier.filter(is_done).or(done).unwrap_or(begin);
        let (gap, unknown) = (self.gap(before), self.unknown(work, before));
        let handed = handover(trace, span).filter(|time| *time > self.graph.range.start);
        let is_late = gap > QUEUED_GAP && handed.is_some_and(|time| start - time <= LAUNCH_LATENCY);
        let is_tiny =
            gap <= LAUNCH_LATENCY && span.duration().0 <= gap.0.saturating_mul(TINY_KERNEL_GAPS);
        let could_be_graph =
            call.is_some_and(|call| self.host.names.call(call) != Call::GraphLaunch);
        let closes = could_be_graph && (is_late || is_tiny) && unknown == Nanos::ZERO;
        let usual = if before == begin { unknown } else { QUEUED_GAP + unknown };
        self.follow(before, if closes { Tie::Gap } else { Tie::Queue }, usual);
        if let Some(branch) = done.filter(|done| *done != before) {
            self.follow(branch, Tie::Queue, QUEUED_GAP);
        }
        for wait in self.waits.of(id) {
            let Some(from) = self.notes.node_of(wait.edge.from) else { continue };
            match wait.edge.kind {
                EdgeKind::HostCallback => self.follow(from, Tie::Outside, self.gap(from)),
                _ if trace.device_of(&trace[wait.edge.from]) != Some(work.device) => {
                    self.follow(from, Tie::Outside, USUAL_LATENCY)
                }
                _ => self.follow(from, Tie::Queue, USUAL_LATENCY),
            }
        }
        let chain = call.and_then(|call| self.graph.chains.of(call.track));
        stream.launcher = handed.and_then(|time| self.reached_after(stream.launcher, chain, time));
        if let Some(from) = stream.launcher {
            self.follow(from, Tie::Queue, if is_late { LAUNCH_LATENCY } else { USUAL_LATENCY });
        }
    }

    fn threads(&mut self) {
        let Notes { awaited, earlier, .. } = self.notes;
        let mut next = 0;
        for chain in 0..self.graph.chains.list.len() {
            let nodes = self.graph.chains.list[chain].nodes.clone();
            let order = if self.graph.chains.list[chain].is_stage { Tie::Pace } else { Tie::Order };
            for at in nodes.clone() {
                self.open(at);
                let node = self.node(at);
                let count = awaited[next..].iter().take_while(|it| it.0 as usize == at).count();
                let own = next..next + count;
                next = own.end;
                for (_, work) in &awaited[own.clone()] {
                    self.follow(*work as usize, Tie::Await, Nanos::ZERO);
                }
                if node.kind == Kind::Handover {
                    self.follow_thread(Some(node.track), Tie::Await);
                    self.close();
                }
                let parent =
                    || self.reached(self.graph.chains.list[chain].parent, node.range.start);
                if let Some(from) = if at == nodes.start { parent() } else { Some(at - 1) } {
                    self.follow(from, order, Nanos::ZERO);
                }
                self.close();
                for work in earlier[own].iter().flatten() {
                    self.follow(*work as usize, Tie::Deferred, Nanos::ZERO);
                }
            }
        }
    }
}
