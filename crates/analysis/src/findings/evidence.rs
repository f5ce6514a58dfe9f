//! What findings are made from.

use ridgeline_model::report::{DeviceReport, Finding};
use ridgeline_model::trace::{DeviceId, TraceDevice};
use ridgeline_model::units::percent;
use ridgeline_model::{
    Cause, DeviceKind, Environment, Gpu, Nanos, Recording, Report, TimeRange, Trace,
};
use rustc_hash::FxHashMap;

use super::blame::Blame;
use super::framework::Framework;
use super::gains::Gains;
use super::prediction::Prediction;
use crate::code::Blamed;
use crate::graph::{LAUNCH_LATENCY, PinnedRates};
use crate::host::Host;
use crate::origins::Origins;
use crate::pipeline::Pipeline;
use crate::stalls::{DeviceStalls, Stall};
use crate::window::Window;
use crate::work::DeviceWork;

/// The share of a span below which a gain is not worth a reader's time.
pub(super) const WORTH_SAYING: f64 = 0.02;
/// The share of the time that lacks records below which a gain is lost in the doubt.
const BESIDE_MISSING: f64 = 0.1;

/// A recording, and what has been worked out from it so far.
pub(crate) struct Evidence<'a> {
    pub(super) recording: &'a Recording,
    pub(super) report: &'a Report,
    pub(super) host: &'a Host<'a>,
    pub(super) devices: Vec<Device<'a>>,
    pub(super) gains: &'a Gains<'a>,
    pub(super) pipeline: Option<Pipeline<'a>>,
    window: Option<TimeRange>,
}

/// What has been worked out about one GPU.
pub(super) struct Device<'a> {
    pub trace: &'a Trace,
    pub host: &'a Host<'a>,
    pub blamed: &'a Blamed<'a>,
    pub origins: &'a Origins<'a>,
    pub framework: Framework,
    pub work: &'a DeviceWork<'a>,
    pub report: &'a DeviceReport,
    pub stalls: &'a [Stall],
    /// The time of the stalls that are each cause's own.
    pub rooted: FxHashMap<Cause, Nanos>,
    /// The time of the stalls that are only the usual delay after a launch.
    pub latency: Nanos,
    /// The GPU's entry in the environment.
    pub gpu: Option<&'a Gpu>,
    pub pinned: &'a PinnedRates,
    /// What sentences call it: "the GPU", or "GPU 1" where there are several.
    pub label: String,
    /// How many steps the span is, if it is the steady steps.
    pub steps: Option<usize>,
    exposed_by_waits: &'a [Cause],
    pub gains: &'a Gains<'a>,
    /// The GPU's position in the window, by which [`Gains`] knows it.
    pub position: usize,
}

impl<'a> Evidence<'a> {
    pub fn new(
        recording: &'a Recording,
        report: &'a Report,
        origins: &'a Origins<'a>,
        window: &'a Window<'a>,
        gains: &'a Gains<'a>,
    ) -> Self {
        let blamed = origins.blamed;
        let (trace, host, Window { work, stalls, .. }) = (&recording.trace, blamed.host, window);
        let framework = Framework::of(trace);
        let is_alone = work.len() == 1;
        let device = |(position, ((work, stalls), report)): (
            usize,
            ((&'a DeviceWork, &'a DeviceStalls), _),
        )| {
            let gpu = gpu_of(recording, Some(work.device));
            let pinned = gains.graph.pinned(position);
            let label = if is_alone { "the GPU".to_owned() } else { trace[work.device].label() };
            let mut rooted: FxHashMap<Cause, Nanos> = FxHashMap::default();
            let mut latency = Nanos::ZERO;
            for stall in &stalls.stalls {
                let time = stall.range.duration();
                *rooted.entry(stall.root).or_default() += time;
                if stall.root == Cause::Dependency && time <= LAUNCH_LATENCY {
                    latency += time;
                }
            }
            Device {
                rooted,
                latency,
                trace,
                host,
                blamed,
                origins,
                framework,
                steps: stalls.steps.as_ref().filter(|_| window.is_steady).map(|it| it.list.len()),
                exposed_by_waits: &stalls.exposed_by_waits,
                work,
                report,
                stalls: &stalls.stalls,
                gpu,
                pinned,
                label,
                gains,
                position,
            }
        };
        let devices =
            work.iter().zip(stalls).zip(&report.devices).enumerate().map(device).collect();
        let pipeline = Pipeline::of(&recording.measurements);
        Self { recording, report, host, devices, gains, pipeline, window: window.range }
    }

    /// The part of the trace that is analysed.
    pub(super) fn period(&self) -> Option<TimeRange> {
        let extent = self.report.extent?;
        extent.intersect(self.window.unwrap_or(extent))
    }

    /// The GPUs in the environment, unless the work ran on the CPU.
    pub(super) fn gpus(&self) -> &'a [Gpu] {
        let environment = &self.recording.environment;
        if environment.device == Some(DeviceKind::Cpu) { &[] } else { &environment.gpus }
    }

    /// The timelines from which a gain can be predicted.
    pub(super) fn timelines(&self) -> &[Device<'a>] {
        if self.recording.header.traits.is_harness { &[] } else { &self.devices }
    }
}

/// The environment's entry for a device of the trace, or its only entry.
pub(crate) fn gpu_of(recording: &Recording, device: Option<DeviceId>) -> Option<&Gpu> {
    let gpus = &recording.environment.gpus;
    match device {
        Some(device) => entry_of(&recording.environment, &recording.trace[device]),
        None => gpus.first().filter(|_| gpus.len() == 1),
    }
}

/// An environment's entry for a device. Another host's entry serves only a card of the same model.
pub(crate) fn entry_of<'a>(environment: &'a Environment, device: &TraceDevice) -> Option<&'a Gpu> {
    let gpus = &environment.gpus;
    let is_near = |gpu: &Gpu| gpu.host == device.host;
    let numbered = gpus.iter().filter(|gpu| gpus.len() == 1 || gpu.ordinal == device.ordinal);
    numbered
        .filter(|gpu| is_near(gpu) || gpu.name.is_some() && gpu.name == device.name)
        .min_by_key(|gpu| !is_near(gpu))
}

impl<'a> Device<'a> {
    /// The chosen stalls.
    pub fn blame(&self, chosen: impl Fn(&Stall) -> bool) -> Blame<'a> {
        Blame::new(self.trace, self.stalls.iter().filter(|stall| chosen(stall)).collect())
    }

    /// The stalls in which a cause has a part, be it as their root or as what the thread did.
    pub fn involving(&self, cause: Cause) -> Blame<'a> {
        let is_waits_fault = self.is_mostly_exposed(cause);
        self.blame(|stall| stall.root == cause || (stall.activity == cause && !is_waits_fault))
    }

    /// Whether the kernels would hide most of a cause's time, had the host not waited for them.
    pub fn is_mostly_exposed(&self, cause: Cause) -> bool {
        self.exposed_by_waits.contains(&cause)
    }

    /// The time that the split of the span has under a cause.
    pub fn listed_under(&self, cause: Cause) -> Nanos {
        let total = self.report.stalls.iter().find(|total| total.cause == cause);
        total.map_or(Nanos::ZERO, |total| total.ns)
    }

    /// What fixing a cause would save, if that is worth saying.
    pub fn gain(&self, cause: Cause) -> Option<Nanos> {
        Some(Prediction::of(self, cause)?.gain).filter(|gain| self.is_worth_saying(*gain))
    }

    pub fn is_worth_saying(&self, gain: Nanos) -> bool {
        let missing = self.work.missing_time;
        self.share(gain) >= WORTH_SAYING && gain.as_f64() >= missing.as_f64() * BESIDE_MISSING
    }

    /// A time as a fraction of the span.
    pub fn share(&self, time: Nanos) -> f64 {
        time.share_of(self.report.span_ns)
    }

    /// A time and its share, such as "3.20 s (52% of the span)".
    pub fn cost(&self, time: Nanos) -> String {
        format!("{time} ({} of the span)", percent(self.share(time)))
    }
}

/// The optional parts of a finding.
pub(super) trait Details: Sized {
    /// Adds the gain and what it assumes.
    fn predicting(self, gain: Nanos, assumption: impl Into<String>) -> Self;
    /// Adds where to look.
    fn shown_by(self, evidence: Vec<TimeRange>) -> Self;
}

impl Details for Finding {
    fn predicting(self, gain: Nanos, assumption: impl Into<String>) -> Self {
        Self { gain_ns: Some(gain), assumption: Some(assumption.into()), ..self }
    }

    fn shown_by(self, evidence: Vec<TimeRange>) -> Self {
        Self { evidence, ..self }
    }
}
