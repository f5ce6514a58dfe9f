//! The part of each thread's time that is the tracer's own, which an untraced program lacks.

use ridgeline_model::Nanos;
use ridgeline_model::trace::SpanKind;
use ridgeline_names::has_word;

use super::Graph;
use crate::host::{Host, slowed_replays};

impl Graph {
    /// Whether a replay can leave the tracer's cost out.
    pub fn knows_tracing(&self) -> bool {
        !self.tracing.is_empty()
    }

    /// By node, the nanoseconds that tracing added. A call pays as it returns, and what its node is
    /// too short for goes to the next: the tracer also works outside the span that it records.
    pub(super) fn cost_of_tracing(&self, host: &Host) -> Vec<u32> {
        let trace = host.trace;
        if trace.processes.iter().all(|process| process.call_cost.is_none()) {
            return Vec::new();
        }
        let mut costs = vec![Vec::new(); self.chains.list.len()];
        for span in &trace.spans {
            let Some(chain) = self.chains.of(span.track) else { continue };
            let Some(of_call) = trace[trace[span.track].process].call_cost else { continue };
            let cost = match span.kind {
                SpanKind::Api => of_call.max(Nanos::ZERO),
                // CUPTI also lists the driver's own delays, which an untraced program has too.
                SpanKind::Overhead
                    if !host.names.compiles(span) && !has_word(trace.name(span), "full") =>
                {
                    span.duration()
                }
                _ => continue,
            };
            costs[chain].push((span.end, cost));
        }
        let mut tracing = vec![0; self.nodes.len()];
        for (chain, mut costs) in self.chains.list.iter().zip(costs) {
            costs.sort_by_key(|(end, _)| *end);
            let carried = trace[trace[chain.thread].process].call_cost.unwrap_or_default();
            let mut costs = costs.into_iter().peekable();
            let mut owed = Nanos::ZERO;
            for at in chain.nodes.clone() {
                let range = self.nodes[at].range;
                while let Some((end, cost)) = costs.next_if(|(end, _)| *end <= range.end) {
                    // What a thread pays while it is blocked anyway delays nothing.
                    owed += if end >= range.start { cost } else { Nanos::ZERO };
                }
                let paid = owed.min(range.duration()).max(Nanos::ZERO);
                tracing[at] = u32::try_from(paid.0).unwrap_or(u32::MAX);
                owed = (owed - paid).min(carried);
            }
        }
        self.add_cost_of_replays(host, &mut tracing);
        tracing
    }

    /// A graph's kernels may start during its launch, so that call can be many nodes.
    fn add_cost_of_replays(&self, host: &Host, tracing: &mut [u32]) {
        for (call, added) in slowed_replays(host.trace, &host.names) {
            let Some(chain) = self.chains.of(host.trace[call].track) else { continue };
            let own = self.chains.list[chain].nodes.clone();
            let before = self.nodes[own.clone()].partition_point(|it| it.range.end <= added.start);
            for at in own.skip(before).take_while(|at| self.nodes[*at].range.start < added.end) {
                let range = self.nodes[at].range;
                let inside = range.intersect(added).unwrap_or_default().duration();
                let cost = (Nanos(tracing[at].into()) + inside).min(range.duration());
                tracing[at] = u32::try_from(cost.0).unwrap_or(u32::MAX);
            }
        }
    }
}
