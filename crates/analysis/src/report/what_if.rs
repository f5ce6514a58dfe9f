//! What-ifs, of an analysis or of the graph that one has saved.

use std::io::{self, Write};

use ridgeline_model::{Change, Trace, WhatIf};

use super::Analysis;
use crate::code::Blamed;
use crate::graph::{Graph, Plan, UnknownName, listed};
use crate::host::Host;
use crate::parallel::both;

/// How many parts of the new critical path are listed.
const BOUND_PARTS: usize = 5;

impl Analysis<'_> {
    /// Predicts the window's length with all of `changes` made.
    pub fn what_if(&self, changes: &[Change]) -> Result<WhatIf, UnknownName> {
        answer(self.graph(), self.step_count(), &self.host, changes)
    }

    /// Writes what [`SavedGraph::read`] reads, in a form that holds only for this [`VERSION`](crate::VERSION).
    pub fn save_graph(&self, out: &mut dyn Write) -> io::Result<()> {
        let bytes = postcard::to_allocvec(&(self.graph(), self.step_count()));
        out.write_all(&bytes.map_err(io::Error::other)?)
    }

    fn step_count(&self) -> Option<u64> {
        let (_, steps) = self.window.with_most_steps().filter(|_| self.window.is_steady)?;
        Some(steps.list.len() as u64)
    }
}

/// A window's graph, which answers what-ifs in a fraction of the time of a new analysis.
pub struct SavedGraph {
    graph: Graph,
    steps: Option<u64>,
}

impl SavedGraph {
    /// Reads what an analysis has saved.
    pub fn read(bytes: &[u8]) -> io::Result<Self> {
        let (graph, steps) = postcard::from_bytes(bytes).map_err(io::Error::other)?;
        Ok(Self { graph, steps })
    }

    /// Gives what [`Analysis::what_if`] would. The trace must be the very one that was analysed.
    pub fn what_if(&self, trace: &Trace, changes: &[Change]) -> Result<WhatIf, UnknownName> {
        answer(&self.graph, self.steps, &Host::of_stacks(trace), changes)
    }
}

fn answer(
    graph: &Graph,
    steps: Option<u64>,
    host: &Host,
    changes: &[Change],
) -> Result<WhatIf, UnknownName> {
    let trace = host.trace;
    let plan = graph.plan(trace, changes)?;
    let baseline = || match graph.knows_tracing() {
        true => graph.replay(trace, &Plan::default()).range(),
        false => graph.range,
    };
    let (replay, baseline) = both(trace, || graph.replay(trace, &plan), baseline);
    let range = replay.range();
    Ok(WhatIf {
        changes: changes.to_vec(),
        span_ns: range.duration(),
        recorded_ns: graph.range.duration(),
        baseline_ns: baseline.duration(),
        steps,
        bound: listed(replay.parts(&Blamed::new(host), &replay.path(), range), BOUND_PARTS),
    })
}
