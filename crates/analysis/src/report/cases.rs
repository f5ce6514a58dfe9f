//! The result of each timed case.

use ridgeline_model::report::CaseReport;
use ridgeline_model::{Gpu, Measurement, case_labels};

use crate::stats;

pub(super) fn reports(measurements: &[Measurement], gpus: &[Gpu]) -> Vec<CaseReport> {
    let cases: Vec<_> =
        measurements.iter().map(|case| (case.name.as_str(), &case.params)).collect();
    measurements
        .iter()
        .zip(case_labels(&cases))
        .map(|(case, label)| report(case, label, gpus))
        .collect()
}

fn report(case: &Measurement, label: String, gpus: &[Gpu]) -> CaseReport {
    let wrong = (case.verified == Some(false)).then(|| "its answer is wrong".to_owned());
    CaseReport {
        name: case.name.clone(),
        label,
        params: case.params.clone(),
        status: stats::status(case),
        reason: case.reason.clone().or(wrong),
        time_ns: stats::time_ns(case),
        flops: case.work.flops(),
        bytes: case.work.bytes,
        verified: case.verified,
        work: case.work,
        clock: case.clock,
        samples: stats::summarize(case),
        metrics: case.all_metrics().map(Into::into).collect(),
        counted: case.counted,
        kernels: super::resources::of_case(case, gpus),
        lines: case.listings.iter().flat_map(super::lines::worst).collect(),
        best: false,
    }
}
