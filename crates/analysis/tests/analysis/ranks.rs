//! Jobs of several ranks that meet in collectives.

use std::fs::File;

use ridgeline_analysis::{AllRanks, Analysis, Options, RankDigest};
use ridgeline_formats::{ImportOptions, InputFile, Job, import, ridge};
use ridgeline_model::trace::{Detail, SpanKind, TrackKind};
use ridgeline_model::{Nanos, Recording};

use crate::sketch::{Sketch, micros, report};

const STEPS: i64 = 10;
const TRANSFER: i64 = 400;

/// Ranks of eight that compute for these times and then all-reduce 4 MB. Rank 0 loses the record of
/// one collective if `drops`.
fn job(computing: &[i64], drops: bool) -> Recording {
    part_of_job(computing, drops, |_| true)
}

fn part_of_job(computing: &[i64], drops: bool, is_present: impl Fn(u32) -> bool) -> Recording {
    let mut sketch = Sketch::new();
    let longest = computing.iter().max().expect("a job has a rank");
    let period = longest + TRANSFER + 30;
    let args = [
        ("Collective name", "allreduce"),
        ("In msg nelems", "1000000"),
        ("dtype", "Float"),
        ("Group size", "8"),
    ];
    let args =
        args.map(|(name, value)| (sketch.builder.intern(name), sketch.builder.intern(value)));
    for (rank, time) in (0..).zip(computing).filter(|(rank, _)| is_present(*rank)) {
        let builder = &mut sketch.builder;
        let (process, device) = (builder.process(0, &format!("10{rank}")), builder.device(0, rank));
        builder.trace[process].rank = Some(rank);
        builder.trace.world_size = Some(8);
        sketch.thread = builder.track(process, TrackKind::Thread, "main");
        sketch.stream = builder.track(process, TrackKind::Stream { device }, "7");
        for turn in 0..STEPS {
            let (start, end) = (turn * period + 10, (turn + 1) * period - 10);
            sketch.host(
                SpanKind::Range,
                &format!("ProfilerStep#{turn}"),
                turn * period..(turn + 1) * period,
            );
            sketch.kernel(&format!("compute{rank}"), start..start + time);
            if !(drops && rank == 0 && turn == 3) {
                let call = sketch.call("cudaLaunchKernel", start + 1..start + 6);
                let kernel = sketch.work(
                    SpanKind::Kernel,
                    "ncclDevKernel",
                    Some(call),
                    start + time..end - 10,
                );
                sketch.detail(kernel, &Detail { args: args.to_vec(), ..Detail::default() });
                sketch.call("cudaStreamSynchronize", start + 7..end - 5);
            }
        }
    }
    sketch.recording()
}

#[test]
fn the_straggler_is_named_with_what_made_it_late() {
    let ranks = report(&job(&[1000, 1000, 1600], false)).ranks.unwrap();
    assert_eq!(ranks.straggler, Some(2));
    for words in [
        "Ranks 0 to 2 of 8 are present",
        "Rank 2 is the straggler",
        "in compute kernels, mostly in `compute2`",
    ] {
        assert!(ranks.summary.contains(words), "{}", ranks.summary);
    }
    let (first, steps) = (&ranks.list[0], ranks.list[0].step_ns.len() as i64);
    assert_eq!((first.step_ns[1], first.wait_ns), (micros(2030), micros(600 * steps)));
    assert_eq!(ranks.list[2].late_ns, first.wait_ns);
    assert_eq!(report(&job(&[1000, 1001], false)).ranks.unwrap().straggler, None);
}

#[test]
fn bandwidth_leaves_out_the_wait_for_the_last_rank() {
    let report = report(&job(&[1000, 1600], false));
    let [row] = &report.collectives[..] else { panic!("{:?}", report.collectives) };
    assert_eq!((&*row.name, row.bytes, row.ranks), ("all_reduce", Some(4_000_000), Some(8)));
    assert_eq!(row.wait_ns, Some(micros(300 * row.count as i64)));
    let rates = [row.algorithm_bytes_per_second, row.bus_bytes_per_second];
    assert_eq!(rates.map(|rate| (rate.unwrap() / 1e6).round()), [10_000.0, 17_500.0]);
}

#[test]
fn a_lost_record_does_not_pair_later_collectives_wrongly() {
    let ranks = report(&job(&[1000, 1600], true)).ranks.unwrap();
    assert_eq!(ranks.list[0].wait_ns, micros(600 * (ranks.list[0].step_ns.len() as i64 - 1)));
}

#[test]
fn only_the_stragglers_kernel_is_worth_tuning_and_only_down_to_the_next_rank() {
    let recording = job(&[1000, 1600], false);
    let analysis = Analysis::new(&recording, &Options::default());
    let saved_in_a_step = |change: &str| {
        let answer = analysis.what_if(&[change.parse().unwrap()]).unwrap();
        (answer.recorded_ns - answer.span_ns).0 / answer.steps.unwrap() as i64
    };
    assert_eq!(saved_in_a_step("compute0=0.5"), 0);
    assert!((saved_in_a_step("compute1=0.5") - 600_000).abs() < 5_000);
    assert_eq!(analysis.report().critical_path[0].name, "compute1");
}

#[test]
fn a_job_too_large_to_hold_has_the_same_tables_and_a_graph_of_its_most_telling_ranks() {
    let (folder, computing) = (tempfile::tempdir().unwrap(), [1100, 1200, 900, 1000, 1600, 1300]);
    for rank in 0..6 {
        let mut part = part_of_job(&computing, false, |it| it == rank);
        part.trace.origin_unix_ns = Some(i64::from(rank) * 50_000_000);
        ridge::write(&part, File::create(folder.path().join(format!("{rank}.ridge"))).unwrap())
            .unwrap();
    }
    std::fs::write(folder.path().join("notes"), "\u{1}").unwrap();
    let (files, reading) = ([InputFile::at(folder.path())], ImportOptions::default());
    let read =
        |most| Job::read(&files, &reading, most, |it| RankDigest::of(it, &Options::default()));
    assert!(read(1000).unwrap().is_none());
    let (job, digests) = read(130).unwrap().unwrap();
    let all = AllRanks::new(digests.into_iter().zip(job.places()));
    let recording = job.keeping(all.most_telling()).unwrap();
    let mut cut = report(&recording);
    all.complete(&recording, &mut cut);

    let whole = report(&import(&files, &reading).unwrap());
    assert!(whole.ranks.as_ref().unwrap().list[2].wait_ns > Nanos::ZERO);
    assert_eq!((&cut.ranks, &cut.collectives), (&whole.ranks, &whole.collectives));
    assert_eq!((&cut.devices, &cut.critical_path), (&whole.devices, &whole.critical_path));
    assert!(cut.warnings.last().unwrap().contains("of ranks 2 and 4"), "{:?}", cut.warnings);
}
