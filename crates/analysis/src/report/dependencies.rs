//! What an analysis asks of its dependency graph: the critical path and the timeline's links.

use ridgeline_model::trace::{Edge, EdgeKind, SpanKind};
use ridgeline_model::{Nanos, PathKind, Report, TimeRange};
use ridgeline_names::Call;
use rustc_hash::FxHashMap;

use super::Analysis;
use crate::code::Blamed;
use crate::graph::{Graph, Wait, listed};
use crate::timeline::Marks;

/// How many parts of the critical path are listed for the window and for a step.
const OF_WINDOW: usize = 50;
const OF_STEP: usize = 4;

impl Analysis<'_> {
    pub(crate) fn graph(&self) -> &Graph {
        self.window.graph(&self.host, &self.recording.environment)
    }

    /// Gives the window, its steps and its kernels their parts of the critical path.
    pub(super) fn add_critical_path(&self, blamed: &Blamed, report: &mut Report) {
        let replay = self.graph().as_recorded(self.host.trace);
        let path = replay.path();
        let parts = replay.parts(blamed, &path, self.graph().range);
        let of_kernels = parts.iter().filter(|part| part.kind == PathKind::Kernel);
        let of_kernels: FxHashMap<&str, Nanos> = of_kernels.map(|it| (&*it.name, it.ns)).collect();
        for kernel in &mut report.kernels {
            kernel.critical_ns = of_kernels.get(&*kernel.name).copied().unwrap_or_default();
        }
        report.critical_path = listed(parts, OF_WINDOW);
        for step in report.steps.iter_mut().flat_map(|steps| &mut steps.list) {
            let parts = replay.parts(blamed, &path, TimeRange::new(step.start_ns, step.end_ns));
            step.critical_path = listed(parts, OF_STEP);
            // Thousands of steps with whole signatures would make a report megabytes larger.
            for part in step.critical_path.iter_mut().filter(|part| part.kind == PathKind::Kernel) {
                part.name = part.label().to_owned();
            }
        }
    }

    /// What the timeline shows of the graph.
    pub(crate) fn marks(&self) -> Marks {
        let (host, waits, graph) = (&self.host, &self.window.waits, self.graph());
        let (trace, mut all) = (host.trace, [waits.all(), &host.handovers()].concat());
        let inferred =
            |to, from, kind| Wait { edge: Edge { to, from, kind, call: None }, inferred: true };
        let mut covered = vec![Nanos(i64::MIN); trace.tracks.len()];
        for (id, call) in trace.spans_with_ids().filter(|(_, span)| span.kind == SpanKind::Api) {
            if host.names.call(call) == Call::Wait && waits.of(id).is_empty() {
                let covered = &mut covered[call.track.index()];
                let awaited = waits.awaited(host, (call.track, Some(id)), call.range(), covered);
                all.extend(awaited.into_iter().map(|work| inferred(id, work, EdgeKind::HostWait)));
            }
        }
        for members in graph.meetings.list.iter().map(|meeting| &meeting.members) {
            let Some(&last) = members.iter().max_by_key(|id| trace[**id].start) else { continue };
            let early = members.iter().filter(|id| **id != last);
            all.extend(early.map(|id| inferred(*id, last, EdgeKind::Collective)));
        }
        let replay = graph.as_recorded(trace);
        let placed =
            replay.path().into_iter().filter_map(|it| Some((it.range, replay.place(&it)?)));
        Marks { waits: all, path: placed.collect() }
    }
}
