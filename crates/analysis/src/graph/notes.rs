//! What making the graph's nodes leaves for linking them.

use ridgeline_model::Trace;
use ridgeline_model::trace::{SpanId, TrackId};
use rustc_hash::FxHashMap;

use super::{Gpu, Graph, Kind};

const NO_NODE: u32 = u32::MAX;

pub(super) struct Notes {
    /// By span.
    pub work_nodes: Vec<u32>,
    /// Where the joins start among the nodes, in the order of the meetings.
    pub first_join: usize,
    /// Each `Release` with a node of the work that it waited for, in order.
    pub awaited: Vec<(u32, u32)>,
    /// For each of those, the work on the same stream a turn of the program's loop before.
    pub earlier: Vec<Option<u32>>,
}

impl Notes {
    pub fn new(trace: &Trace) -> Self {
        Self {
            work_nodes: vec![NO_NODE; trace.spans.len()],
            first_join: 0,
            awaited: Vec::new(),
            earlier: Vec::new(),
        }
    }

    /// The node of some work, if that is in the window. A collective's `Arrival` is the one before.
    pub fn node_of(&self, work: SpanId) -> Option<usize> {
        Some(self.work_nodes[work.index()]).filter(|at| *at != NO_NODE).map(|at| at as usize)
    }

    /// A turn is a step, or the most work that comes between two waits if that is more.
    pub fn find_earlier_turns(&mut self, graph: &Graph, steps: &[Option<usize>]) {
        let gpu_of = |at: u32| graph.gpus.partition_point(|gpu| gpu.nodes.end <= at as usize);
        let of_step = |(gpu, steps): (&Gpu, &Option<usize>)| {
            steps.map_or(1, |steps| (gpu.nodes.len() - 2).div_ceil(steps.max(1)).max(1)) as u32
        };
        let mut turns: Vec<u32> = graph.gpus.iter().zip(steps).map(of_step).collect();
        let mut awaited: Vec<u32> = self.awaited.iter().map(|(_, work)| *work).collect();
        awaited.sort_unstable();
        for (before, work) in [0].iter().chain(&awaited).zip(&awaited) {
            let gpu = gpu_of(*work);
            let before = (*before).max(graph.gpus[gpu].nodes.start as u32);
            turns[gpu] = turns[gpu].max(work - before);
        }
        let mut streams: FxHashMap<TrackId, Vec<u32>> =
            awaited.iter().map(|at| (graph.nodes[*at as usize].track, Vec::new())).collect();
        for (at, node) in (0..).zip(&graph.nodes[..self.first_join]) {
            if let Some(stream) = streams.get_mut(&node.track).filter(|_| node.kind == Kind::Work) {
                stream.push(at);
            }
        }
        let earlier = |&(_, work): &(u32, u32)| {
            let stream = &streams[&graph.nodes[work as usize].track];
            let latest = work.checked_sub(turns[gpu_of(work)])?;
            stream[..stream.partition_point(|at| *at <= latest)].last().copied()
        };
        self.earlier = self.awaited.iter().map(earlier).collect();
    }
}
