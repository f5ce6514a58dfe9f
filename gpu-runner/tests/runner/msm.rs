//! The `msm` workload, and `groth16` on a GPU.

use ridgeline_model::{Arithmetic, CaseStatus, Measurement, Metric};

use crate::support::Machine;

const QUICKLY: &str = "repeats = 1\nmax_noise = 50";

fn is_verified(case: &Measurement) -> bool {
    case.verified == Some(true)
}

#[test]
fn every_group_is_verified_on_the_cpu_and_counted_in_its_base_field() {
    let recording = Machine::with_known_roofs().record(&format!(
        "workload = 'msm'\n{QUICKLY}\n[params]\nlog_size = 5\nfewer = 3\npoints = 'degenerate'\n\
         [sweep]\ncurve = ['bls12-381', 'bn254']\ngroup = ['g1', 'g2']"
    ));
    assert!(recording.measurements.iter().all(is_verified), "{:?}", recording.warnings);
    let work: Vec<_> = recording.measurements.iter().map(|case| case.work).collect();
    let (wide, narrow) = (Some(Arithmetic::Modmul384), Some(Arithmetic::Modmul256));
    assert_eq!(
        Vec::from_iter(work.iter().map(|work| work.arithmetic)),
        [wide, wide, narrow, narrow]
    );
    assert_eq!(work[2].bytes, Some(29.0 * (64.0 + 32.0)));
}

#[test]
fn a_case_that_cannot_be_run_says_why_and_costs_no_other() {
    let recording = Machine::with_known_roofs().record(&format!(
        "workload = 'msm'\n{QUICKLY}\n[params]\nlog_size = 2\n[sweep]\nfewer = [0, 4]\nwindow = [0, 1, 8]"
    ));
    let [run, skipped @ ..] = &recording.measurements[..] else { panic!("there are cases") };
    assert!(is_verified(run));
    let reasons = ["sign only", "arkworks takes no", "no point", "no point", "no point"];
    assert_eq!(skipped.len(), reasons.len());
    for (case, wanted) in skipped.iter().zip(reasons) {
        assert_eq!(case.status, CaseStatus::Skipped);
        assert!(case.reason.as_ref().unwrap().contains(wanted), "{:?}", case.reason);
    }
}

#[test]
fn sums_with_precomputation_and_whole_proofs_are_verified_on_the_emulator() {
    let (machine, on_gpu) = (Machine::emulated(1), format!("device = 'cuda'\n{QUICKLY}"));
    let sums = machine.record(&format!(
        "workload = 'msm'\n{on_gpu}\n[params]\ncurve = 'bn254'\nlog_size = 4\nwindow = 4\ntables = 2\n\
         additions = 'affine-2'\nendomorphism = 'on'"
    ));
    let [sum] = &sums.measurements[..] else { panic!("there is one case") };
    let metric = |name| sum.metrics.iter().find(|metric| metric.name == name).unwrap().value;
    assert!(is_verified(sum));
    assert_eq!(
        [metric(Metric::WINDOW_BITS), metric(Metric::TABLE_MEMORY)],
        [4.0, 2.0 * 16.0 * 64.0]
    );
    assert_eq!([metric(Metric::AFFINE_LEVELS), metric(Metric::SCALAR_PARTS)], [2.0, 2.0]);

    let proofs = machine.record(&format!(
        "workload = 'groth16'\n{on_gpu}\n[params]\nlog_size = 2\n[sweep]\nprover = ['gpu', 'arkworks']"
    ));
    assert_eq!(proofs.measurements.iter().filter(|case| is_verified(case)).count(), 2);
    let tables = proofs.measurements[0].metrics.iter().find(|metric| metric.name == Metric::TABLES);
    assert!(tables.unwrap().value > 1.0, "a key that stays loaded has precomputation");
    let report = ridgeline_analysis::analyze(&proofs, &ridgeline_analysis::Options::default());
    let rows: Vec<&str> = report.gpu_time.ranges.iter().map(|row| &*row.name).collect();
    for phase in ["synthesis", "NTTs", "H MSM", "L MSM", "A MSM", "B MSM (G1)", "B MSM (G2)"] {
        assert!(rows.contains(&phase), "{phase} is not among {rows:?}");
    }
}
