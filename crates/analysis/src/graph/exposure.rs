//! The idle time that the host's waits for the GPU expose: what a replay without them does not have.

use ridgeline_model::trace::SpanId;
use ridgeline_model::{Cause, Nanos, TimeRange};
use rustc_hash::FxHashMap;

use super::links::QUEUED_GAP;
use super::replay::Replay;
use super::{Graph, Kind, Plan};
use crate::host::Host;
use crate::work::DeviceWork;

/// A thread that is blocked this long has found the device busy again. Shorter waits only read
/// further results.
const BUSY_AGAIN: Nanos = Nanos(100_000);
/// How many of a thread's waits before a gap are looked at, which keeps the time linear.
const MOST_WAITS: usize = 64;

/// A part of a gap that would close if the host did not wait.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exposed {
    pub range: TimeRange,
    /// What would have to be fixed for the wait to go.
    pub root: Cause,
    /// The operator that waited, or else the call.
    pub wait: Option<SpanId>,
}

/// The wait of one thread that gaps are blamed on.
#[derive(Default)]
struct Suspect {
    waits_seen: usize,
    node: Option<usize>,
    /// The part of its blocked time that no gap has been blamed on.
    left: Nanos,
}

impl Graph {
    /// For each GPU, in order.
    pub fn exposed(&self, host: &Host, work: &[DeviceWork]) -> Vec<Vec<Exposed>> {
        let fixes = vec![Cause::Synchronization];
        let plan = Plan { fixes, defers_all_waits: true, ..Plan::recorded() };
        let (trace, replay) = (host.trace, self.replay(host.trace, &plan));
        let waits: Vec<Vec<usize>> = (self.chains.list.iter())
            .map(|chain| chain.nodes.clone().filter(|at| replay.defers(*at)).collect())
            .collect();
        let of_gpu = |(gpu, work): (usize, &DeviceWork)| {
            let mut suspects: FxHashMap<usize, Suspect> = FxHashMap::default();
            let blame = |(at, range): (usize, TimeRange)| {
                let next = &self.nodes[at];
                let thread = match next.span {
                    Some(work) => trace[trace[work].launch?].track,
                    None => work.next_launcher?,
                };
                let chain = self.chains.of(thread)?;
                let suspect = suspects.entry(chain).or_default();
                suspect.pass(self, &waits[chain], next.range.start);
                suspect.left -= range.duration().min(suspect.left);
                let wait = &self.nodes[suspect.node?];
                let span = host.name_of_wait(wait.track, wait.range.end).or(wait.span);
                Some(Exposed { range, root: wait.waits_under(), wait: span })
            };
            replay.closed_gaps(gpu).filter_map(blame).collect()
        };
        work.iter().enumerate().map(of_gpu).collect()
    }
}

impl Suspect {
    /// Takes in the waits that had ended by a time.
    fn pass(&mut self, graph: &Graph, waits: &[usize], time: Nanos) {
        let new = &waits[self.waits_seen..];
        let new = &new[..new.partition_point(|at| graph.nodes[*at].range.end <= time)];
        self.waits_seen += new.len();
        for &at in &new[new.len().saturating_sub(MOST_WAITS)..] {
            let blocked = graph.nodes[at].range.start - graph.nodes[at - 1].range.end;
            if blocked >= self.left.min(BUSY_AGAIN) {
                (self.node, self.left) = (Some(at), blocked);
            }
        }
    }
}

impl Replay<'_> {
    /// The first part of each of a GPU's gaps that this replay lacks, with the node after the gap.
    fn closed_gaps(&self, gpu: usize) -> impl Iterator<Item = (usize, TimeRange)> {
        let (all, nodes) = (&self.graph.nodes, self.graph.gpus[gpu].nodes.clone());
        let mut busy_until = (all[nodes.start].range.end, self.times[nodes.start].end);
        nodes.skip(1).filter_map(move |at| {
            let (old, new) = (all[at].range, self.times[at]);
            let (gap, left) = (TimeRange::new(busy_until.0, old.start), new.start - busy_until.1);
            busy_until = (busy_until.0.max(old.end), busy_until.1.max(new.end));
            // A collective that waits for other ranks is running.
            let closes =
                !gap.is_empty() && left < gap.duration() && all[at - 1].kind != Kind::Arrival;
            let end = if left > QUEUED_GAP { gap.end - left } else { gap.end };
            closes.then_some((at, TimeRange::new(gap.start, end)))
        })
    }
}
