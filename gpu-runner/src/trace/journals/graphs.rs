//! Ties the work of a launched graph to its nodes: to the call that made each, and to each other.

use std::iter::successors;

use ridgeline_model::Trace;
use ridgeline_model::trace::{Edge, EdgeKind, SpanId};
use ridgeline_tracer::{DeviceWork, Event};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many clones of clones are followed.
const MOST_CLONES: usize = 16;
/// How many nodes before one are looked at, which keeps time linear.
const MOST_SOURCES: usize = 64;

/// The graphs of one process.
#[derive(Default)]
pub struct Graphs {
    /// By node, the correlation id of the call that made it.
    makers: FxHashMap<u64, u32>,
    /// Those calls, once they have been read.
    calls: FxHashMap<u32, Option<SpanId>>,
    originals: FxHashMap<u64, u64>,
    /// Each node, and one that it follows.
    dependencies: Vec<(u64, u64)>,
    /// Each piece of work's launch, by its correlation id, and its node.
    work: Vec<(u32, u64, SpanId)>,
}

impl Graphs {
    /// Gives `None` for an event that is not about a node. A node comes before the call that made it.
    pub fn read(&mut self, event: &Event) -> Option<()> {
        match *event {
            Event::GraphNode { node, correlation } => {
                self.makers.insert(node, correlation);
                self.calls.insert(correlation, None);
            }
            Event::GraphDependency { node, after } => self.dependencies.push((node, after)),
            Event::GraphClone { node, original } => drop(self.originals.insert(node, original)),
            _ => return None,
        }
        Some(())
    }

    pub fn note_call(&mut self, correlation: u32, call: SpanId) {
        self.calls.entry(correlation).and_modify(|known| *known = Some(call));
    }

    pub fn note_work(&mut self, work: DeviceWork, span: SpanId) {
        self.work.extend((work.node != 0).then_some((work.correlation, work.node, span)));
    }

    /// Adds the edges. Nodes on one stream need none between them.
    pub fn add_to(mut self, trace: &mut Trace) {
        let originals = self.originals;
        let original = |node: u64| {
            let clones = successors(Some(node), |node| originals.get(node).copied());
            clones.take(MOST_CLONES).last().unwrap_or(node)
        };
        let mut before = FxHashMap::<u64, Vec<u64>>::default();
        for (node, after) in self.dependencies {
            before.entry(original(node)).or_default().push(original(after));
        }
        self.work.sort_unstable();
        for launch in self.work.chunk_by(|a, b| a.0 == b.0) {
            let nodes = || launch.iter().map(|(_, node, span)| (original(*node), *span));
            let spans: FxHashMap<u64, SpanId> = nodes().collect();
            for (node, to) in nodes() {
                let maker = self.makers.get(&node).and_then(|it| *self.calls.get(it)?);
                let sources = sources(node, &before, &spans).into_iter();
                let sources = sources.filter(|from| trace[*from].track != trace[to].track);
                let sources = sources.map(|from| (from, EdgeKind::GraphNode));
                let all: Vec<_> = sources.chain(maker.map(|it| (it, EdgeKind::Capture))).collect();
                trace.edges.extend(all.into_iter().map(|(from, kind)| Edge {
                    to,
                    from,
                    kind,
                    call: None,
                }));
            }
        }
    }
}

/// The work that a node follows, also by way of nodes that do no work on the GPU.
fn sources(
    node: u64,
    before: &FxHashMap<u64, Vec<u64>>,
    spans: &FxHashMap<u64, SpanId>,
) -> Vec<SpanId> {
    let (mut found, mut open, mut seen) = (Vec::new(), vec![node], FxHashSet::default());
    while let Some(node) = open.pop() {
        for source in before.get(&node).into_iter().flatten().take(MOST_SOURCES) {
            if seen.len() < MOST_SOURCES && seen.insert(*source) {
                match spans.get(source) {
                    Some(span) => found.push(*span),
                    None => open.push(*source),
                }
            }
        }
    }
    found
}
