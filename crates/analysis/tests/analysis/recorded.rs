//! Real files of our own, against what their programs are known to do. `record.sh` beside them in
//! `crates/formats/tests/fixtures/h200` says how they were made.

use std::path::Path;

use ridgeline_formats::{ImportError, ImportOptions, InputFile, import};
use ridgeline_model::listing::LineFigures;
use ridgeline_model::report::{Bound, RooflinePoint};
use ridgeline_model::trace::CounterKind;
use ridgeline_model::{Arithmetic, Cause, Metric, Recording, Report};

use crate::sketch::{report, saying};

/// The operations of `chain`, `product` and `stream` in `kernels.cu`.
const KNOWN: [(f64, Arithmetic); 3] = [
    (4096.0 * 256.0 * 1024.0 * 2.0, Arithmetic::Fp32),
    (4096.0 * 8.0 * 1024.0 * 2.0 * 4096.0, Arithmetic::Bf16),
    (2.0 * 33_554_432.0, Arithmetic::Fp64),
];

fn try_read(name: &str) -> Result<Recording, ImportError> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../formats/tests/fixtures").join(name);
    import(&[InputFile::at(&path)], &ImportOptions::default())
}

fn read(name: &str) -> Recording {
    try_read(name).expect(name)
}

fn point(report: &Report, position: usize) -> &RooflinePoint {
    let mut points = report.roofline.points.iter().chain(&report.roofline.bytes_only);
    points.find(|point| point.measurement == Some(position)).expect("the kernel has a point")
}

#[test]
fn both_of_ncus_pages_count_each_kernels_known_work_at_its_own_clock() {
    for name in ["h200/ncu-raw.csv.gz", "h200/ncu-details-all.csv.gz"] {
        let report = report(&read(name));
        assert_eq!((report.measurements.len(), &report.warnings[..]), (3, &[][..]), "{name}");
        for (case, (flops, kind)) in report.measurements.iter().zip(KNOWN) {
            assert!((case.flops.unwrap() / flops - 1.0).abs() < 0.005, "{name}: {case:?}");
            assert_eq!(case.work.arithmetic, Some(kind));
        }
        // `product` ran at 1.80 GHz and `chain` at 1.97. The profiler gives them 87% of the FP32
        // peak and 95% of that of `mma`, which is two thirds of `wgmma`'s.
        for (position, share) in [0.87, 0.635, 0.88].into_iter().enumerate() {
            let point = point(&report, position);
            assert!((point.share.unwrap() - share).abs() < 0.01, "{name}: {}", point.summary);
        }
        assert!(point(&report, 1).advice.as_ref().unwrap().contains("wgmma"));
    }
}

#[test]
fn ncus_default_page_gives_no_flops_and_names_each_kernels_bound() {
    let report = report(&read("h200/ncu-details.csv.gz"));
    let cases: Vec<_> = report.measurements.iter().map(|it| (it.time_ns, it.flops)).collect();
    assert_eq!(cases, [37_150.0, 444_030.0, 184_990.0].map(|time| (Some(time), None)));
    assert!(point(&report, 0).summary.contains("by the FMA pipe (87% active)"));
    assert!(point(&report, 1).summary.contains("by the tensor cores (95% active)"));
    assert_eq!(point(&report, 2).bound, Some(Bound::Memory));
}

#[test]
fn a_filter_that_matches_no_kernel_is_reported_in_ncus_words() {
    let refusal = try_read("h200/ncu-no-kernels.csv").unwrap_err().to_string();
    assert!(refusal.contains("said: \"No kernels were profiled.\""), "{refusal}");
}

#[test]
fn both_of_nvidia_smis_logs_give_their_readings() {
    let readings = |recording: &Recording, kind| -> Vec<f64> {
        let counter = recording.trace.counters.iter().find(|counter| counter.kind == kind);
        counter.unwrap().points.iter().map(|(_, value)| *value).collect()
    };
    let query = read("h200/nvidia-smi.csv");
    let power = readings(&query, CounterKind::Power);
    assert_eq!((power.len(), power[0], power[11]), (12, 102.46, 130.4));
    assert_eq!(readings(&query, CounterKind::SmClock)[5..7], [345e6, 1980e6]);
    assert_eq!(readings(&query, CounterKind::MemoryUsed)[6], 527.0 * 1_048_576.0);
    assert_eq!(query.environment.device_name(), Some("NVIDIA H200"));
    // The idle card's low clock is no throttling.
    assert_eq!(report(&query).findings, []);

    let dmon = read("h200/nvidia-smi-dmon.txt");
    assert_eq!(readings(&dmon, CounterKind::Power), [102.0, 79.0, 105.0]);
    assert_eq!(readings(&dmon, CounterKind::SmClock), [345e6, 345e6, 1980e6]);
}

/// The first release recorded this transpose, and stored its counters under their labels.
#[test]
fn a_released_recordings_counters_keep_their_names_values_and_findings() {
    let report = report(&read("version-1-counters.ridge"));
    let [naive, tiled] = &report.measurements[..] else { panic!("two cases") };
    let named: Vec<_> = naive.metrics.iter().map(|it| (&*it.name, it.value)).collect();
    assert_eq!(
        named[..13],
        [
            ("Achieved occupancy", 22.34),
            ("Share of peak compute", 5.32),
            ("L1 hit rate", 67.55),
            ("L2 hit rate", 89.0),
            ("Registers", 32.0),
            ("Waves", 0.24),
            ("Bank conflicts", 0.0),
            ("Shared memory wavefronts", 4096.0),
            ("Sectors for each load", 4.0),
            ("Bytes used of a loaded sector", 32.0),
            ("Sectors for each store", 32.0),
            ("Bytes used of a stored sector", 4.0),
            ("SM clock", 1.98e9),
        ]
    );
    assert!(naive.metrics.iter().all(|metric| !metric.id.contains(' ')));
    assert_eq!(tiled.metric(Metric::BANK_CONFLICTS), Some(1_015_808.0));
    assert_eq!(naive.counted.unwrap().bytes, Some(4_202_240.0));
    saying(&report, Cause::UncoalescedAccess, &["step=naive", "32.0 sectors per request"]);
    saying(&report, Cause::BankConflicts, &["step=tiled", "15.5 turns"]);
    assert!(report.costs.iter().any(|cost| cost.watts.is_some()));
}

#[test]
fn pytorchs_trace_has_its_four_steps_their_pause_and_their_product() {
    let report = report(&read("h200/pytorch.json.gz"));
    assert_eq!((report.steps.as_ref().unwrap().count(), &report.warnings[..]), (4, &[][..]));
    let pause = saying(&report, Cause::HostWork, &["`load_batch`"]);
    assert_eq!(&report.findings[0], pause);
    assert!((80e6..84e6).contains(&pause.gain_ns.unwrap().as_f64()), "{pause:?}");
    let uploads = report.devices[0].stalls.iter().find(|it| it.cause == Cause::PageableTransfer);
    assert!(uploads.is_some());
    let mut points = report.roofline.points.iter();
    let product = points.find(|point| point.arithmetic == Some(Arithmetic::Bf16)).unwrap();
    let flops = product.rate * product.time_ns.unwrap() / 1e9;
    assert!((flops / (4.0 * 2.0 * 1024.0 * 2048.0 * 2048.0) - 1.0).abs() < 1e-6, "{product:?}");
}

#[test]
fn the_source_page_marks_the_lines_with_planted_faults_and_no_others() {
    let report = report(&read("source/lines.csv.gz"));
    let padded = report.measurements.iter().find(|case| case.name.contains("flip<(int)1>"));
    assert!(padded.unwrap().lines.iter().any(|it| it.line == 10), "the twin has that line too");
    let marked = |label: fn(&LineFigures) -> Option<String>| {
        let lines = report.measurements.iter().flat_map(|case| &case.lines);
        lines
            .filter_map(|it| Some(format!("{} {}", it.place(), label(&it.figures)?)))
            .collect::<Vec<_>>()
    };
    assert_eq!(marked(LineFigures::conflict_label), ["tiles.cu:10 32-way"]);
    assert_eq!(marked(LineFigures::uncoalesced_label), ["tiles.cu:16 8× the sectors"]);
    saying(&report, Cause::BankConflicts, &["`tiles.cu:10` has 32-way"]);
    saying(&report, Cause::UncoalescedAccess, &["gather", "`tiles.cu:16`"]);
    assert!(report.headline.contains("stall samples at `tiles.cuh:3`"), "{}", report.headline);
}
