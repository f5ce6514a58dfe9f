//! What Ridgeline concludes from one recording. Lists are always present; the unknown is `null`.

use serde::{Deserialize, Serialize};

use crate::trace::LaunchShape;
use crate::{
    Arithmetic, CaseKernel, CaseStatus, Cause, Check, Clock, Environment, Limit, MetricReport,
    Nanos, Occupancy, Params, Roof, TimeRange, Unit, Work, WorkOrigin,
};

/// The analysis of a recording.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Report {
    /// What the run is called.
    pub name: Option<String>,
    /// The main result, in a sentence or two.
    pub headline: String,
    /// The one figure that a list of runs shows.
    pub figure: Option<Figure>,
    /// Why the run failed, if it did.
    pub error: Option<String>,
    /// What was skipped, repaired or guessed, with counts.
    pub warnings: Vec<String>,
    /// Device, driver, host and conditions, as far as known.
    pub environment: Environment,
    /// The timed cases, in the recording's order.
    pub measurements: Vec<CaseReport>,
    /// The time that the trace covers; `null` where there is no timeline.
    pub extent: Option<TimeRange>,
    /// The part of the trace that was analysed, where one was chosen.
    pub window: Option<TimeRange>,
    /// The turns of the program's loop; `null` where it has none.
    #[serde(default)]
    pub steps: Option<crate::StepsReport>,
    /// Each GPU with activity, by id.
    pub devices: Vec<DeviceReport>,
    /// The signs that the trace lacks GPU records; `null` where it shows none.
    #[serde(default)]
    pub missing_records: Option<MissingRecords>,
    /// Each distinct kernel, most time first.
    pub kernels: Vec<KernelReport>,
    /// The operators that launched kernels, most time first.
    #[serde(default)]
    pub operators: Vec<crate::GpuTimeRow>,
    /// The kernels' time by module, range, source line and class.
    #[serde(default)]
    pub gpu_time: crate::GpuTime,
    /// What to do about it, largest gain first.
    pub findings: Vec<Finding>,
    /// The chain of work that decides the window's length, most time first. Adds up to the window.
    #[serde(default)]
    pub critical_path: Vec<crate::PathPart>,
    /// The window after the changes that were asked about; `null` where none were.
    #[serde(default)]
    pub what_if: Option<crate::WhatIf>,
    /// The ranks that are present; `null` for a program that has none.
    #[serde(default)]
    pub ranks: Option<crate::Ranks>,
    /// Each operation and size of collective, most time first.
    #[serde(default)]
    pub collectives: Vec<crate::Collective>,
    /// What fixing the first findings together would save; gains do not add up.
    #[serde(default)]
    pub combined: Vec<Combined>,
    /// Where in the code the time went; `null` where the trace has no stacks.
    #[serde(default)]
    pub code: Option<crate::Code>,
    /// The work under the hardware's limits.
    pub roofline: Roofline,
    /// Each sweep over threads, workers or GPUs.
    #[serde(default)]
    pub scaling: Vec<crate::scaling::Scaling>,
    /// The energy and price of each operation, where there is telemetry or an hourly price.
    #[serde(default)]
    pub costs: Vec<crate::scaling::Cost>,
    /// For a paired run, the new variant against the base. The rest describes the new variant.
    #[serde(default)]
    pub comparison: Option<crate::Comparison>,
    /// What a health check found.
    #[serde(default)]
    pub health: Vec<Check>,
}

impl Report {
    /// The sentence that opens the headline of a run that failed.
    pub fn failure_sentence(&self) -> Option<String> {
        let reason = self.error.as_deref()?.lines().next().unwrap_or_default();
        Some(format!("The run failed: {}.", reason.trim_end_matches('.')))
    }
}

/// A number with its unit and a few words on what it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Figure {
    /// The value, unscaled.
    pub value: f64,
    /// The figure's unit.
    pub unit: Unit,
    /// What it is, such as "in kernels" or "at best".
    pub caption: String,
}

/// The result of one case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CaseReport {
    /// The workload or benchmark.
    pub name: String,
    /// The name and the parameters that tell this case from its namesakes.
    pub label: String,
    /// What the case was run with.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub params: Params,
    /// Whether there is a timing.
    pub status: CaseStatus,
    /// Why the case was skipped or failed.
    pub reason: Option<String>,
    /// The time of one operation: the median of each process's median, or the source's own figure.
    pub time_ns: Option<f64>,
    /// Floating-point operations in one operation.
    pub flops: Option<f64>,
    /// Bytes moved in one operation.
    pub bytes: Option<f64>,
    /// Whether the output equalled an independent reference.
    pub verified: Option<bool>,
    /// All that is known of the work, including operations that are not FLOPs.
    pub work: Work,
    /// Which clock took the samples.
    pub clock: Option<Clock>,
    /// How the samples are spread.
    pub samples: Option<SampleSummary>,
    /// Further figures.
    pub metrics: Vec<MetricReport>,
    /// What hardware counters saw of one operation, beside a `work` that is modelled.
    pub counted: Option<Work>,
    /// The kernels that one operation launches, most time first.
    #[serde(default)]
    pub kernels: Vec<CaseKernel>,
    /// The lines of those kernels with most stall samples, bank conflicts or uncoalesced accesses.
    #[serde(default)]
    pub lines: Vec<crate::listing::LineReport>,
    /// Whether it is the fastest of several cases that solve the same problem in different ways.
    #[serde(default)]
    pub best: bool,
}

impl CaseReport {
    /// The further figure with this id.
    pub fn metric(&self, id: &str) -> Option<f64> {
        self.metrics.iter().find(|metric| metric.id == id).map(|metric| metric.value)
    }

    /// The metric with this id, with its unit.
    pub fn shown_metric(&self, id: &str) -> Option<String> {
        let metric = self.metrics.iter().find(|metric| metric.id == id)?;
        Some(metric.unit.format(metric.value))
    }

    /// Bytes moved in a second.
    pub fn bandwidth(&self) -> Option<f64> {
        self.per_second(self.bytes?)
    }

    /// The rate that says most about the case: operations where it has any, else bytes.
    pub fn rate(&self) -> Option<(f64, Unit)> {
        match self.work.operations.filter(|operations| *operations > 0.0) {
            Some(operations) => {
                let unit = self.work.arithmetic.map_or(Unit::FlopsPerSecond, |a| a.rate_unit());
                Some((self.per_second(operations)?, unit))
            }
            None => Some((self.bandwidth()?, Unit::BytesPerSecond)),
        }
    }

    fn per_second(&self, amount: f64) -> Option<f64> {
        self.time_ns.filter(|time| *time > 0.0).map(|time| amount / time * 1e9)
    }
}

/// The spread of a case's samples, over all of its processes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SampleSummary {
    /// How many samples there are.
    pub count: u64,
    /// How many processes took them.
    pub processes: u64,
    /// The fastest.
    pub min_ns: f64,
    /// The middle one.
    pub median_ns: f64,
    /// The mean.
    pub mean_ns: f64,
    /// The 95th percentile.
    pub p95_ns: f64,
    /// The slowest.
    pub max_ns: f64,
    /// The standard deviation of the processes' medians over their mean; `null` with one process.
    pub process_noise: Option<f64>,
    /// The groups that the samples fall into, fastest first.
    pub modes: Vec<Mode>,
}

/// A group of samples that stands apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Mode {
    /// The mode's median.
    pub time_ns: f64,
    /// The fraction of all samples that it holds.
    pub share: f64,
}

/// Where one GPU's time went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DeviceReport {
    /// The GPU's number, after its host's position on any host but the first: "0", "1", "1:0".
    pub id: String,
    /// The GPU's model.
    pub name: Option<String>,
    /// How many kernels ran. A graph traced only as a whole is not counted.
    pub kernel_count: u64,
    /// When its span begins.
    pub start_ns: Nanos,
    /// The length of the steady steps or of the chosen window; else from its first work to its last.
    pub span_ns: Nanos,
    /// The span without the tracer's own cost, which gains come off; `null` where that was not measured.
    #[serde(default)]
    pub untraced_ns: Option<Nanos>,
    /// The union of kernels, copies and memsets.
    pub busy_ns: Nanos,
    /// The union of kernels.
    pub kernel_ns: Nanos,
    /// The sum of the kernels' durations, which exceeds their union where they overlap.
    pub kernel_sum_ns: Nanos,
    /// The part of `kernel_ns` with only communication kernels running.
    pub exposed_communication_ns: Nanos,
    /// Time with no kernel running, by cause, longest first. Adds up to `span_ns - kernel_ns`.
    pub stalls: Vec<StallTotal>,
}

impl DeviceReport {
    /// The time that a gain on this GPU is a share of.
    pub fn baseline(&self) -> Nanos {
        self.untraced_ns.unwrap_or(self.span_ns)
    }
}

/// What shows that a profiler did not record all of the GPUs' work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MissingRecords {
    /// How many kernels and graphs the host launched.
    pub launches: u64,
    /// How many of those have no GPU record.
    pub unrecorded_launches: u64,
    /// How many other waits for the GPU outlasted all of its recorded work.
    pub unexplained_waits: u64,
    /// By how much those waits outlasted it in all.
    pub unexplained_wait_ns: Nanos,
    /// The part of the devices' `unknown` stalls in which the missing work may have run.
    pub unknown_ns: Nanos,
    /// Whether so much is missing that the trace gives no utilisation and no verdict.
    pub substantial: bool,
}

/// All the stall time with one cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct StallTotal {
    /// The cause.
    pub cause: Cause,
    /// The time.
    pub ns: Nanos,
}

/// All the launches of one kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct KernelReport {
    /// The kernel's full name.
    pub name: String,
    /// How often it ran.
    pub count: u64,
    /// The kernel's durations summed.
    pub total_ns: Nanos,
    /// The part of that which lies on the critical path.
    #[serde(default)]
    pub critical_ns: Nanos,
    /// The kernel's shortest run.
    pub min_ns: Nanos,
    /// The kernel's median run.
    pub median_ns: Nanos,
    /// The kernel's longest run.
    pub max_ns: Nanos,
    /// The launch shape of its longest run.
    pub shape: Option<LaunchShape>,
    /// Bytes of a thread's registers that it spills; known where Ridgeline compiled it.
    pub spill_bytes: Option<u32>,
    /// How full that launch can keep the multiprocessors.
    pub occupancy: Option<Occupancy>,
    /// Whether it communicates between GPUs.
    pub communication: bool,
}

/// A cause with its evidence, its cost and its remedy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Finding {
    /// What is wrong.
    pub cause: Cause,
    /// What was seen, in a plain sentence with figures.
    pub summary: String,
    /// What to do.
    pub remedy: String,
    /// The predicted shortening of the span if this alone were fixed; `null` where none can be made.
    pub gain_ns: Option<Nanos>,
    /// What the prediction assumes.
    pub assumption: Option<String>,
    /// The id of the device that it is about.
    pub device: Option<String>,
    /// The position in `measurements` of the case that it is about.
    pub measurement: Option<usize>,
    /// Where to look on the timeline, clearest first.
    pub evidence: Vec<TimeRange>,
    /// The code that is to blame, most time first.
    #[serde(default)]
    pub culprits: Vec<crate::Culprit>,
}

/// The gain of several findings' remedies at once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Combined {
    /// Their positions in `findings`.
    pub findings: Vec<usize>,
    /// The predicted shortening of the span.
    pub gain_ns: Nanos,
    /// The gain in words, such as "The first two together: 61% of the span (3.2 s)."
    pub summary: String,
}

/// Roofs, and the work that lies under them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Roofline {
    /// The hardware's limits.
    pub roofs: Vec<Roof>,
    /// The cases and a trace's operators whose operations and bytes are both known.
    pub points: Vec<RooflinePoint>,
    /// The kernels of which only the bytes are known. Their intensity is 0, and their rate is in bytes.
    #[serde(default)]
    pub bytes_only: Vec<RooflinePoint>,
    /// The points that a sweep leads through.
    #[serde(default)]
    pub paths: Vec<RooflinePath>,
    /// The share of a trace's kernel time that its operators' points stand for.
    #[serde(default)]
    pub covered: Option<f64>,
    /// The FLOPs of a step's products, convolutions and attention; of the window if it has no steps.
    #[serde(default)]
    pub step_flops: Option<f64>,
    /// Model FLOP utilisation: the share of the window that those would take at their roofs.
    #[serde(default)]
    pub mfu: Option<f64>,
    /// The share that is covered and the utilisation, in words.
    #[serde(default)]
    pub summary: Option<String>,
}

/// Cases that differ in one parameter alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RooflinePath {
    /// That parameter.
    pub parameter: String,
    /// Positions in `points`: by rising value for a number, else in the sweep's order.
    pub points: Vec<usize>,
}

/// What holds a kernel back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    /// The bandwidth of memory or of a cache.
    Memory,
    /// The rate of its instructions.
    Compute,
    /// Neither: it waits.
    Latency,
}

impl Bound {
    /// What such a kernel is called.
    pub fn label(self) -> &'static str {
        match self {
            Self::Memory => "memory-bound",
            Self::Compute => "compute-bound",
            Self::Latency => "latency-bound",
        }
    }
}

/// One case on the roofline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RooflinePoint {
    /// What it is called.
    pub label: String,
    /// The point's position in `measurements`.
    pub measurement: Option<usize>,
    /// Operations for each byte of memory traffic.
    pub intensity: f64,
    /// Operations a second.
    pub rate: f64,
    /// The unit of `rate`.
    pub unit: Unit,
    /// The kind of its operations, where that is known.
    pub arithmetic: Option<Arithmetic>,
    /// The point's time, which sizes the point: of all its calls for an operator, and unknown where
    /// the source gives only rates.
    pub time_ns: Option<f64>,
    /// Whether its work was counted or modelled.
    pub origin: WorkOrigin,
    /// The roof above it.
    pub limit: Option<Limit>,
    /// The point's rate as a fraction of that roof's.
    pub share: Option<f64>,
    /// How far it is from the limit, in words.
    pub summary: String,
    /// What holds it back; `null` where the roofs that are known cannot tell.
    pub bound: Option<Bound>,
    /// The next thing to try.
    pub advice: Option<String>,
    /// Operations for each byte through the cache whose roof is its `limit`, where those were counted.
    pub cache_intensity: Option<f64>,
}
