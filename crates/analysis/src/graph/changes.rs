//! What a replay changes: the remedies of causes, and the factors of a what-if.

use ridgeline_model::kernel_name::{bare_kernel, short_kernel};
use ridgeline_model::trace::{Span, SpanId, StackId, Symbol, TrackId, TrackKind};
use ridgeline_model::{Cause, Change, Nanos, TimeRange, Trace};
use ridgeline_names::ranges::phase_name;

use super::{Graph, Kind};
use crate::intervals::Intervals;
use crate::work::{DeviceWork, is_pageable};

/// A what-if names something that the window does not have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is no kernel, copy, function, range or cause that the GPUs' time depends on in this \
     window; the critical path and the table of kernels list names that are"
)]
pub struct UnknownName(pub String);

/// The changes of one replay. The default has none but for the tracer's cost, which it leaves out.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The causes whose findings' remedies are applied.
    pub(super) fixes: Vec<Cause>,
    /// The causes whose time is scaled.
    pub(super) causes: Vec<(Cause, f64)>,
    /// By node, how many times as long it takes; empty if all stay.
    pub(super) factors: Vec<f32>,
    /// By node, how many times as long the delay before it takes; empty if all stay.
    pub(super) delays: Vec<f32>,
    /// Whether the tracer's cost stays in.
    pub(super) is_traced: bool,
    /// Whether the waits in frees and in unknown calls are put off as those of synchronization are.
    pub(super) defers_all_waits: bool,
    /// Whether a collective starts when its ranks arrive on average, and not with the last.
    pub(super) evens_ranks: bool,
}

impl Plan {
    /// What was recorded.
    pub fn recorded() -> Self {
        Self { is_traced: true, ..Self::default() }
    }

    /// The remedies of these causes together.
    pub fn fixing(causes: &[Cause]) -> Self {
        Self { fixes: causes.to_vec(), ..Self::default() }
    }

    /// All of a cause's time takes `factor` times as long.
    pub fn scaling(cause: Cause, factor: f64) -> Self {
        Self { causes: vec![(cause, factor)], ..Self::default() }
    }

    /// What makes some ranks late for collectives is spread evenly over all.
    pub fn evening_ranks() -> Self {
        Self { evens_ranks: true, ..Self::default() }
    }

    /// Whether a cause's remedy can be replayed.
    pub fn can_fix(cause: Cause) -> bool {
        Cause::STALLS.contains(&cause) && !matches!(cause, Cause::Unknown | Cause::PageMigration)
    }
}

impl Graph {
    /// The plan in which each piece of device work takes `factor` times as long.
    pub fn scaling(&self, trace: &Trace, factor: impl Fn(SpanId, &Span) -> f64) -> Plan {
        let of = |node: &super::Node| match node.span {
            Some(id) if node.kind == Kind::Work => factor(id, &trace[id]) as f32,
            _ => 1.0,
        };
        Plan { factors: self.nodes.iter().map(of).collect(), ..Plan::default() }
    }

    /// The plan in which some `times` of each thread and stream do not pass, be it in work or in
    /// the delay before that.
    pub fn erasing<'a>(&self, times: impl Fn(TrackId) -> Option<&'a Intervals>) -> Plan {
        let left = |(at, node): (usize, &super::Node)| {
            let (track, is_delayed) = match node.kind {
                Kind::Begin | Kind::Join => (None, false),
                Kind::End => (self.nodes[at - 1].span.map(|_| self.nodes[at - 1].track), true),
                Kind::Work | Kind::Arrival => (Some(node.track), true),
                Kind::Host | Kind::Helper | Kind::Release | Kind::Handover => {
                    (Some(node.track), false)
                }
            };
            let Some(times) = track.and_then(&times) else { return (1.0, 1.0) };
            let left = |range: TimeRange| 1.0 - times.covered(range).share_of(range.duration());
            let lag = self.links_of(at).iter().map(|link| link.lag).max().unwrap_or_default();
            let delay = TimeRange::new(node.range.start - lag, node.range.start);
            (left(node.range) as f32, if is_delayed { left(delay) as f32 } else { 1.0 })
        };
        let (factors, delays) = self.nodes.iter().enumerate().map(left).unzip();
        Plan { factors, delays, ..Plan::default() }
    }

    /// The plan for a what-if. A name is looked up among causes, then device work, then host code.
    pub fn plan(&self, trace: &Trace, changes: &[Change]) -> Result<Plan, UnknownName> {
        let mut plan = Plan { factors: vec![1.0; self.nodes.len()], ..Plan::default() };
        for Change { name, factor } in changes {
            let is_named = |cause: &Cause| cause.id() == name && Plan::can_fix(*cause);
            if let Some(cause) = Cause::STALLS.into_iter().find(is_named) {
                plan.causes.push((cause, *factor));
            } else if !self.scale_work(trace, name, *factor, &mut plan.factors)
                && !self.scale_code(trace, name, *factor, &mut plan.factors)
            {
                return Err(UnknownName(name.clone()));
            }
        }
        Ok(plan)
    }

    /// Gives whether any work has the name.
    fn scale_work(&self, trace: &Trace, name: &str, factor: f64, factors: &mut [f32]) -> bool {
        let mut known: Vec<Option<bool>> = vec![None; trace.strings.len()];
        let mut found = false;
        for (node, own) in self.nodes.iter().zip(factors) {
            let Some(id) = node.span.filter(|_| node.kind == Kind::Work) else { continue };
            let matches = || {
                let full = trace.name(&trace[id]);
                full == name || bare_kernel(full) == name || short_kernel(full) == name
            };
            if *known[trace[id].name.index()].get_or_insert_with(matches) {
                (*own, found) = (*own * factor as f32, true);
            }
        }
        found
    }

    /// Scales the host's time in a function or range, and the work that it launches.
    fn scale_code(&self, trace: &Trace, name: &str, factor: f64, factors: &mut [f32]) -> bool {
        let texts: Vec<bool> =
            trace.strings.iter().map(|it| it == name || phase_name(it) == name).collect();
        let is_named = |symbol: Symbol| texts[symbol.index()];
        let mut stacks: Vec<bool> = Vec::with_capacity(trace.stacks.len());
        for stack in &trace.stacks {
            let outer = stack.parent.is_some_and(|parent| stacks[parent.index()]);
            stacks.push(outer || is_named(trace[stack.frame].function));
        }
        let is_inside = |stack: StackId| stacks[stack.index()];
        let spans = trace.spans.iter().filter(|span| {
            (is_named(span.name) || span.stack.is_some_and(is_inside))
                && trace[span.track].kind == TrackKind::Thread
        });
        let samples = trace.samples.iter().filter(|sample| is_inside(sample.stack));
        let mut times = vec![Vec::new(); self.chains.list.len()];
        for (thread, range) in
            spans.map(|it| (it.track, it.range())).chain(samples.map(|it| (it.track, it.range)))
        {
            if let Some(chain) = self.chains.of(thread) {
                times[chain].push(range);
            }
        }
        let union = |mut ranges: Vec<TimeRange>| {
            ranges.sort_by_key(|range| range.start);
            Intervals::union(ranges)
        };
        let times: Vec<Intervals> = times.into_iter().map(union).collect();
        let mut found = false;
        for (node, own) in self.nodes.iter().zip(factors) {
            let (thread, range) = match (node.kind, node.span.and_then(|id| trace[id].launch)) {
                (Kind::Work, Some(call)) => (trace[call].track, trace[call].range()),
                (Kind::Host | Kind::Helper | Kind::Release, _) => (node.track, node.range),
                _ => continue,
            };
            let Some(chain) = self.chains.of(thread) else { continue };
            let share = times[chain].covered(range).share_of(range.duration());
            let share = if node.kind == Kind::Work { share.round() } else { share };
            found |= share > 0.0;
            *own *= (1.0 + (factor - 1.0) * share) as f32;
        }
        found
    }
}

/// The share of a GPU's exposed copies that kernels could hide. Copies can hide only behind kernel
/// time that hides none yet, and one has to fill the pipeline.
pub(super) fn hidable(work: &DeviceWork) -> f64 {
    let is_plain = |span: &Span| !span.kind.is_compute() && !is_pageable(work.trace, span);
    let copies = work.union(is_plain);
    let alone = |range: &TimeRange| range.duration() - work.computing.covered(*range);
    let exposed: Nanos = copies.ranges().iter().map(alone).sum();
    let longest = work.spans().filter(is_plain).map(|span| alone(&span.range())).max();
    let kernels_alone = work.busy.total() - work.union(|span| !span.kind.is_compute()).total();
    let after_the_first = (1.0 - longest.unwrap_or_default().share_of(exposed)).max(0.0);
    exposed.min(kernels_alone).share_of(exposed) * after_the_first
}
