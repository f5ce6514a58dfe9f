//! The little of a recording that a comparison needs.

use ridgeline_model::report::{CaseReport, MissingRecords, SampleSummary};
use ridgeline_model::{
    CaseStatus, Cause, Clock, Config, Environment, Measurement, Nanos, Params, Recording, Report,
    Value,
};
use serde::{Deserialize, Serialize};

use super::shape;
use super::span::{self, Part};
use super::splits::Splits;
use super::steps::StepParts;
use crate::parallel::both;
use crate::{Analysis, Options, stats};

/// One side of a comparison. It is small whatever the trace's size, so a server keeps it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub(super) config: Option<Config>,
    pub(super) environment: Environment,
    pub(super) failed: bool,
    pub(super) throttled: bool,
    pub(super) missing_records: Option<MissingRecords>,
    pub(super) cases: Vec<Case>,
    pub(super) span_parts: Vec<Part>,
    /// The parts from each GPU's first work to its last, where `span_parts` are of the steady steps.
    pub(super) whole_parts: Option<Vec<Part>>,
    pub(super) steps: Option<StepParts>,
    pub(super) splits: Splits,
    /// The splits of all kernels, where `splits` are of the steady steps.
    pub(super) whole_splits: Option<Splits>,
    pub(super) recorded_at_ms: Option<i64>,
}

/// A case, with one observation for each process in place of its samples.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    pub label: String,
    pub params: Params,
    pub status: CaseStatus,
    pub reason: Option<String>,
    pub time_ns: Option<f64>,
    pub observations: Vec<f64>,
    pub samples: Option<SampleSummary>,
    pub p99_ns: Option<f64>,
    pub clock: Option<Clock>,
}

impl Digest {
    /// The digest of a recording.
    pub fn of(recording: &Recording) -> Self {
        Self::of_part(recording, &Options::default())
    }

    /// The digest of a recording whose trace counts only within the chosen part.
    pub fn of_part(recording: &Recording, options: &Options) -> Self {
        let analysis = Analysis::new(recording, options);
        Self::with_report(&analysis, &analysis.report())
    }

    /// The digest, for a caller that already has the analysis and its report.
    pub fn with_report(analysis: &Analysis, report: &Report) -> Self {
        let Analysis { recording, window, .. } = analysis;
        let trace = &recording.trace;
        let cases = recording.measurements.iter().zip(&report.measurements);
        let of_spans = || {
            let whole = || span::parts(trace, &window.everywhere, |it| it.worked);
            let steps = StepParts::of(trace, &window.stalls, &window.everywhere);
            (span::parts(trace, &window.stalls, |it| it.span), window.is_steady.then(whole), steps)
        };
        let of_kernels = || window.is_steady.then(|| Splits::of(&analysis.whole_gpu_time()));
        let ((span_parts, whole_parts, steps), whole_splits) = both(trace, of_spans, of_kernels);
        Self {
            config: recording.header.source.config().cloned(),
            environment: recording.environment.clone(),
            failed: recording.header.error.is_some(),
            throttled: report.findings.iter().any(|finding| finding.cause == Cause::Throttling),
            missing_records: report.missing_records,
            cases: cases.map(|(measurement, report)| Case::new(measurement, report)).collect(),
            span_parts,
            whole_parts,
            steps,
            splits: Splits::of(report),
            whole_splits,
            recorded_at_ms: recording.header.recorded_at_ms,
        }
    }

    /// Whether it is the new variant of the very run whose base variant `base` is.
    pub(super) fn is_paired_with(&self, base: &Self) -> bool {
        let own_base = |config: &Config| Some(config.of_variant(&config.paired.as_ref()?.base));
        self.recorded_at_ms == base.recorded_at_ms
            && self.config.as_ref().and_then(own_base).is_some_and(|it| Some(it) == base.config)
    }

    /// Makes it the digest of the whole trace, in which only annotations make steps.
    pub(super) fn take_whole(&mut self) {
        self.span_parts = self.whole_parts.take().unwrap_or(std::mem::take(&mut self.span_parts));
        self.splits = self.whole_splits.take().unwrap_or(std::mem::take(&mut self.splits));
        self.steps.take_if(|steps| !steps.are_annotated);
    }

    /// The spans of its GPUs together, if any was active.
    pub(super) fn span(&self) -> Option<Nanos> {
        (!self.span_parts.is_empty()).then(|| self.span_parts.iter().map(|part| part.ns).sum())
    }

    /// A copy with texts replaced in the names of cases and kernels, and in choices.
    pub(super) fn renamed(&self, renames: &[(String, String)]) -> Self {
        let mut copy = self.clone();
        for (old, new) in renames {
            for case in &mut copy.cases {
                case.name = case.name.replace(old, new).trim().to_owned();
                for value in case.params.values_mut().filter(|it| it.as_text() == Some(old)) {
                    *value = Value::Text(new.clone());
                }
            }
            let whole = copy.whole_splits.iter_mut().flat_map(Splits::names);
            for name in copy.splits.names().chain(whole) {
                *name = name.replace(old, new).trim().to_owned();
            }
            let steps = copy.steps.iter_mut();
            let steps = steps.flat_map(|it| it.first.iter_mut().flatten().chain(&mut it.mean));
            let parts = copy
                .span_parts
                .iter_mut()
                .chain(copy.whole_parts.iter_mut().flatten())
                .chain(steps);
            for kernel in parts.filter(|part| part.cause.is_none()) {
                kernel.name = kernel.name.replace(old, new).trim().to_owned();
            }
        }
        copy
    }
}

impl Case {
    fn new(measurement: &Measurement, report: &CaseReport) -> Self {
        Self {
            name: report.name.clone(),
            label: report.label.clone(),
            params: report.params.clone(),
            status: report.status,
            reason: report.reason.clone(),
            time_ns: report.time_ns,
            observations: stats::process_medians(measurement),
            samples: report.samples.clone(),
            p99_ns: shape::far_tail(measurement),
            clock: report.clock,
        }
    }
}
