//! One dependency graph over all threads, streams, GPUs and ranks, from which every gain is replayed.
//!
//! A node is a stretch of a thread's time or a piece of device work. A link says that a node starts
//! no sooner than some lag after another ends. Every node has a link whose lag is the recorded gap,
//! so a replay with no change gives the recorded times; its other links have the least usual lag.
//! Time that a thread spends blocked is no node, and so shrinks with what it waits for.

mod chains;
mod changes;
mod exposure;
mod links;
mod nodes;
mod notes;
mod path;
mod pinned;
mod replay;
mod stages;
#[cfg(test)]
mod tests;
mod tracing;
mod waits;

pub(crate) use changes::Plan;
pub use changes::UnknownName;
pub(crate) use exposure::Exposed;
pub(crate) use path::listed;
pub(crate) use pinned::{PinnedRates, fits, large_copy_rate, link_rates};
pub(crate) use waits::{Wait, Waits};

use std::ops::Range;

use ridgeline_model::trace::{SpanId, TrackId};
use ridgeline_model::{Cause, Environment, Nanos, TimeRange};
use serde::{Deserialize, Serialize};

use crate::findings::entry_of;
use crate::host::Host;
use crate::parallel::both;
use crate::ranks::Meetings;
use crate::work::DeviceWork;

/// Work that starts this soon after its launch was not queued behind anything.
pub(crate) const LAUNCH_LATENCY: Nanos = Nanos(20_000);
/// The gap between the kernels of a graph.
pub(crate) const GRAPH_GAP: Nanos = Nanos(300);

/// What a node stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    /// Time of a thread that launches.
    Host,
    /// Time of a thread that only hands work to others. No cause's remedy reaches it.
    Helper,
    /// What is left of a wait for the device once that has finished.
    Release,
    /// The instant at which the thread in `track` lets another go on.
    Handover,
    /// The start of a GPU's window.
    Begin,
    /// The instant at which a rank enters a collective.
    Arrival,
    /// The instant at which the last rank has.
    Join,
    /// A kernel, graph, copy or memset; of a collective, the part after the join.
    Work,
    /// The end of a GPU's window.
    End,
}

/// Whether the time of a launch is left once launches are captured in graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Stays {
    Never,
    /// It is the first after a wait.
    WithItsWait,
    /// It is a graph's already.
    Always,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Node {
    range: TimeRange,
    track: TrackId,
    /// The work, or what names the host's time.
    span: Option<SpanId>,
    /// Where its links start in [`Graph::links`].
    first_link: u32,
    kind: Kind,
    /// What would have to be fixed for it to go.
    cause: Cause,
    stays: Stays,
}

impl Node {
    fn new(kind: Kind, range: TimeRange, track: TrackId, span: Option<SpanId>) -> Self {
        Self { range, track, span, first_link: 0, kind, cause: Cause::Unknown, stays: Stays::Never }
    }

    /// The cause whose remedy removes this node's wait. From pinned memory a copy is quicker, but
    /// the program still waits for it.
    fn waits_under(&self) -> Cause {
        match (self.kind, self.cause) {
            (Kind::Release, Cause::PageableTransfer) => Cause::Synchronization,
            (_, cause) => cause,
        }
    }

    /// Links lead only from a lower key to a higher, so the graph has no cycle whatever the times.
    fn key(&self, position: usize) -> (Nanos, u8, usize) {
        let class = match self.kind {
            Kind::Begin => 1,
            Kind::Arrival => 2,
            Kind::Join => 3,
            Kind::Work => 4,
            Kind::End => 5,
            _ if self.range.is_empty() => 0,
            _ => 6,
        };
        (self.range.start, class, position)
    }
}

/// Why one node follows another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Tie {
    /// A thread's own order, or another that nothing changes.
    Order,
    /// A thread waits for the device or for another thread.
    Await,
    /// A thread that no longer waits for some work reads its result a step later.
    Deferred,
    /// A stage waits for room in its queue, which it never has to once it is the slowest.
    Pace,
    /// Work follows its launch, or other work on its GPU.
    Queue,
    /// Work follows its stream's last after a gap that a graph would close.
    Gap,
    /// Work follows another GPU's, or a host callback.
    Outside,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Link {
    lag: Nanos,
    from: u32,
    tie: Tie,
}

/// One GPU's part of the graph.
#[derive(Debug, Serialize, Deserialize)]
struct Gpu {
    /// The GPU's nodes, from its `Begin` to its `End`.
    nodes: Range<usize>,
    pinned: PinnedRates,
    /// The share of its copies' time that kernels could hide.
    hidable: f64,
    /// The kernels' nodes that had the GPU to themselves for some time, with that time.
    alone: Vec<(u32, Nanos)>,
}

/// The graph of a window. GPUs are in the order of the window's work.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Graph {
    /// From the first GPU's start to the last one's end.
    pub range: TimeRange,
    /// Each GPU's nodes, the joins, then each chain of threads, so that a pass over one is linear.
    nodes: Vec<Node>,
    links: Vec<Link>,
    /// The nodes by key.
    order: Vec<u32>,
    gpus: Vec<Gpu>,
    chains: chains::Chains,
    /// By node, the nanoseconds of it that are the tracer's; empty where that was not measured.
    tracing: Vec<u32>,
    #[serde(skip)]
    pub meetings: Meetings,
}

impl Graph {
    /// The graph of some GPUs' work, whose spans hold so many `steps` each.
    pub fn new(
        (host, environment): (&Host, &Environment),
        waits: &Waits,
        work: &[DeviceWork],
        steps: &[Option<usize>],
    ) -> Self {
        let Some(range) = work.iter().map(|work| work.span).reduce(TimeRange::hull) else {
            return Self::default();
        };
        let (mut graph, meetings) =
            (Self { range, ..Self::default() }, Meetings::new(host.trace, &host.names, work));
        let mut notes = notes::Notes::new(host.trace);
        let add_gpus = || {
            for work in work {
                let nodes = graph.add_gpu(work, &meetings, &mut notes);
                let pinned =
                    PinnedRates::new(work, entry_of(environment, &host.trace[work.device]));
                let alone = graph.kernels_alone(host, nodes.clone());
                graph.gpus.push(Gpu { nodes, pinned, hidable: changes::hidable(work), alone });
            }
        };
        let ((), chains) = both(host.trace, add_gpus, || chains::Chains::new(host, work, range));
        graph.add_joins(&meetings, &mut notes);
        graph.add_threads(host, chains, work, waits, &mut notes);
        graph.add_stages(host);
        graph.nodes.shrink_to_fit();
        notes.find_earlier_turns(&graph, steps);
        graph.link(host, work, waits, &meetings, &notes);
        graph.tracing = graph.cost_of_tracing(host);
        graph.order = (0..graph.nodes.len() as u32).collect();
        // The nodes lie in a few sorted runs, which this sort merges.
        graph.order.sort_by_key(|at| graph.nodes[*at as usize].key(*at as usize));
        Self { meetings, ..graph }
    }

    /// The recorded length of each GPU's window.
    pub fn spans(&self) -> Vec<Nanos> {
        let time = |at: usize| self.nodes[at].range.start;
        self.gpus.iter().map(|gpu| time(gpu.nodes.end - 1) - time(gpu.nodes.start)).collect()
    }

    /// How fast a GPU's copies would be from pinned memory.
    pub fn pinned(&self, gpu: usize) -> &PinnedRates {
        &self.gpus[gpu].pinned
    }

    fn links_of(&self, at: usize) -> &[Link] {
        let end = self.nodes.get(at + 1).map_or(self.links.len(), |next| next.first_link as usize);
        &self.links[self.nodes[at].first_link as usize..end]
    }
}
