//! The critical path: back from the window's end, along the link that let each node start.

use std::cmp::Reverse;

use ridgeline_model::trace::{SpanId, SpanKind, Symbol, TrackId};
use ridgeline_model::{Cause, Nanos, PathKind, PathPart, TimeRange};
use ridgeline_names::ranges::phase_name;
use rustc_hash::FxHashMap;

use super::replay::Replay;
use super::{Kind, LAUNCH_LATENCY, Tie};
use crate::code::Blamed;

/// A time in which one thing lies on the critical path.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    pub range: TimeRange,
    /// The node, unless this is the lag between two.
    node: Option<u32>,
    cause: Cause,
}

type Key<'a> = (PathKind, &'a str, Option<Cause>);

impl<'a> Replay<'a> {
    /// The critical path in time order. It covers [`range`](Self::range) exactly.
    pub fn path(&self) -> Vec<Stretch> {
        let (graph, whole) = (self.graph, self.range());
        let ends = graph.gpus.iter().map(|gpu| gpu.nodes.end - 1);
        let mut next = ends.max_by_key(|end| self.times[*end].end);
        let (mut path, mut until) = (Vec::new(), whole.end);
        let mut back_to = |time: Nanos, node: Option<usize>, cause: Cause| {
            let range = TimeRange::new(time.max(whole.start), until);
            if !range.is_empty() {
                path.push(Stretch { range, node: node.map(|at| at as u32), cause });
                until = range.start;
            }
        };
        // What is left over is the time that kernels wait for each other to leave the GPU.
        let mut lag = Cause::Dependency;
        while let Some(at) = next {
            back_to(self.times[at].end, None, lag);
            back_to(self.times[at].start, Some(at), graph.nodes[at].cause);
            let link = self.latest_link(at).map(|(link, _)| link);
            let is_queued = |link: super::Link| match link.tie {
                Tie::Gap | Tie::Outside => true,
                Tie::Queue => link.lag <= LAUNCH_LATENCY,
                Tie::Order | Tie::Await | Tie::Deferred | Tie::Pace => {
                    graph.nodes[at].kind == Kind::End && link.lag <= LAUNCH_LATENCY
                }
            };
            lag = if link.is_some_and(is_queued) { Cause::Dependency } else { Cause::Unknown };
            next = link.map(|link| link.from as usize);
        }
        back_to(whole.start, None, Cause::Unknown);
        path.reverse();
        path
    }

    /// The track of a stretch, with its span if it is device work.
    pub fn place(&self, stretch: &Stretch) -> Option<(TrackId, Option<SpanId>)> {
        let node = &self.graph.nodes[stretch.node? as usize];
        Some((node.track, node.span.filter(|_| node.kind == Kind::Work)))
    }

    /// The parts of a path within `range`, most time first.
    pub fn parts(&self, blamed: &Blamed<'a>, path: &[Stretch], range: TimeRange) -> Vec<PathPart> {
        let trace = self.trace;
        let mut totals: FxHashMap<Key, Nanos> = FxHashMap::default();
        // Names are long, so their time is gathered by symbol first.
        let mut named: FxHashMap<(PathKind, Option<Symbol>, Option<Cause>), Nanos> =
            FxHashMap::default();
        let first = path.partition_point(|stretch| stretch.range.end <= range.start);
        for stretch in &path[first..] {
            let Some(cut) = stretch.range.intersect(range) else { break };
            let (mut left, cause) = (cut.duration(), stretch.cause);
            let mut rest = (PathKind::Cause, None, Some(cause));
            if let Some(at) = stretch.node.map(|at| at as usize) {
                let node = &self.graph.nodes[at];
                let span = node.span.map(|id| &trace[id]);
                if let Some(span) = span.filter(|_| node.kind == Kind::Work) {
                    rest = match span.kind.is_compute() {
                        true => (PathKind::Kernel, Some(span.name), None),
                        false => (PathKind::Copy, Some(span.name), Some(cause)),
                    };
                } else if node.kind == Kind::Helper
                    || matches!(cause, Cause::HostWork | Cause::DataLoading)
                {
                    let cause = if cause == Cause::Unknown { Cause::HostWork } else { cause };
                    let recorded = if self.times[at] == node.range { cut } else { node.range };
                    let scale = left.share_of(recorded.duration());
                    for (stack, time) in blamed.own(node.track, recorded) {
                        let Some(user) = blamed.host.meaning(stack).user else { continue };
                        let time = Nanos::from_f64(time.as_f64() * scale).min(left);
                        let function = &trace[trace[trace[user].frame].function];
                        *totals.entry((PathKind::Function, function, Some(cause))).or_default() +=
                            time;
                        left -= time;
                    }
                    let name = span.filter(|it| {
                        cause == Cause::HostWork && it.kind != SpanKind::BlockedOnFutex
                    });
                    rest = name.map_or(rest, |it| (PathKind::Range, Some(it.name), Some(cause)));
                }
            }
            *named.entry(rest).or_default() += left;
        }
        for ((kind, name, cause), time) in named {
            let name = match name.map(|name| &trace[name]) {
                Some(name) if kind == PathKind::Range => phase_name(name),
                Some(name) => name,
                None => cause.map_or("", Cause::id),
            };
            *totals.entry((kind, name, cause)).or_default() += time;
        }
        let mut totals: Vec<_> =
            totals.into_iter().filter(|(_, time)| *time > Nanos::ZERO).collect();
        totals.sort_by_key(|(key, time)| (Reverse(*time), *key));
        let part = |((kind, name, cause), ns): (Key, Nanos)| PathPart {
            kind,
            name: name.to_owned(),
            ns,
            cause,
        };
        totals.into_iter().map(part).collect()
    }
}

/// The first `count` parts, and the rest as one.
pub(crate) fn listed(mut parts: Vec<PathPart>, count: usize) -> Vec<PathPart> {
    if parts.len() > count + 1 {
        let ns = parts.drain(count..).map(|part| part.ns).sum();
        parts.push(PathPart { kind: PathKind::Other, name: "other".to_owned(), ns, cause: None });
    }
    parts
}
