//! What remedies would save, each replayed when it is first asked for.

use std::sync::{Mutex, PoisonError};

use ridgeline_model::report::{Combined, Finding};
use ridgeline_model::text::listed;
use ridgeline_model::trace::{Span, SpanId, TrackId};
use ridgeline_model::units::percent;
use ridgeline_model::{Cause, Nanos, Report, Trace};
use rustc_hash::FxHashMap;

use crate::graph::{Graph, Plan, Waits};
use crate::intervals::Intervals;

/// A window's graph, ready to be asked. GPUs are known by their position in the window.
pub(crate) struct Gains<'a> {
    pub graph: &'a Graph,
    pub waits: &'a Waits,
    trace: &'a Trace,
    /// Each GPU's span with no change and no tracer.
    pub baseline: Vec<Nanos>,
    /// Each GPU's gain from the remedies of some causes, which are in order.
    of_causes: Mutex<FxHashMap<Vec<Cause>, Vec<Nanos>>>,
}

impl<'a> Gains<'a> {
    pub fn new(graph: &'a Graph, waits: &'a Waits, trace: &'a Trace) -> Self {
        let baseline = match graph.knows_tracing() {
            true => graph.replay(trace, &Plan::default()).spans(),
            false => graph.spans(),
        };
        Self { graph, waits, trace, baseline, of_causes: Mutex::default() }
    }

    /// What a cause's remedy alone would save, if it can be replayed.
    pub fn of_cause(&self, gpu: usize, cause: Cause) -> Option<Nanos> {
        Plan::can_fix(cause).then(|| self.of_causes(gpu, vec![cause]))
    }

    /// What the remedies of some causes would save together.
    pub fn of_causes(&self, gpu: usize, mut causes: Vec<Cause>) -> Nanos {
        causes.sort_unstable();
        let mut known = self.of_causes.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(causes).or_insert_with_key(|causes| self.of_plan(&Plan::fixing(causes)))[gpu]
    }

    /// What each GPU would save if every kernel and copy took `factor` times as long.
    pub fn of_scaling(&self, factor: impl Fn(SpanId, &Span) -> f64) -> Vec<Nanos> {
        self.of_plan(&self.graph.scaling(self.trace, factor))
    }

    /// What each GPU would save if some `times` of threads and streams did not pass.
    pub fn of_erasing<'b>(&self, times: impl Fn(TrackId) -> Option<&'b Intervals>) -> Vec<Nanos> {
        self.of_plan(&self.graph.erasing(times))
    }

    /// What each GPU would save under a plan. One that would take longer saves nothing.
    pub fn of_plan(&self, plan: &Plan) -> Vec<Nanos> {
        let spans = self.graph.replay(self.trace, plan).spans();
        self.baseline.iter().zip(spans).map(|(old, new)| (*old - new).max(Nanos::ZERO)).collect()
    }

    /// The first two findings about idle time together, and the first three, on the first one's GPU.
    pub fn combined(&self, report: &Report) -> Vec<Combined> {
        let is_replayed = |(_, it): &(usize, &Finding)| {
            Plan::can_fix(it.cause) && it.device.is_some() && it.gain_ns > Some(Nanos::ZERO)
        };
        let first: Vec<_> =
            report.findings.iter().enumerate().filter(is_replayed).take(3).collect();
        let together = |count: usize| {
            let id = first[0].1.device.as_ref()?;
            let gpu = report.devices.iter().position(|device| device.id == *id)?;
            let (findings, causes): (Vec<_>, Vec<_>) =
                first[..count].iter().map(|(at, it)| (*at, it.cause)).unzip();
            let gain_ns = self.of_causes(gpu, causes);
            let subject = match (count, findings[count - 1] == count - 1) {
                (2, true) => "The first two".to_owned(),
                (_, true) => "The first three".to_owned(),
                _ => format!(
                    "Findings {}",
                    listed(findings.iter().map(|at| (at + 1).to_string()), "and")
                ),
            };
            let share = percent(gain_ns.share_of(self.baseline[gpu]));
            let summary = format!("{subject} together: {share} of the span ({gain_ns}).");
            Some(Combined { findings, gain_ns, summary })
        };
        (2..=first.len()).filter_map(together).collect()
    }
}
