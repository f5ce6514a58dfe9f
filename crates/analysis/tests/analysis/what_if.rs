//! The critical path and what-ifs, held to twins in which the change is really made.

use ridgeline_analysis::timeline::{self, Index};
use ridgeline_analysis::{Analysis, Options, UnknownName, analyze};
use ridgeline_model::trace::{EdgeKind, SpanKind};
use ridgeline_model::{Cause, Nanos, PathKind, Recording, Report, WhatIf};

use crate::sketch::{Sketch, micros, report, saying};
use crate::streams::Streams;

pub const WHOLE: Options = Options { window: None, whole: true };
pub const STEPS: u64 = 30;

/// One step, given its number and the time of what is `tuned`.
pub type Step = fn(&mut Streams, u64, i64);

pub fn run(step: Step, time: i64, has_records: bool) -> Recording {
    let mut streams = Streams::new(has_records);
    (0..STEPS).for_each(|turn| step(&mut streams, turn, time));
    streams.finish()
}

pub fn what_if(
    recording: &Recording,
    options: &Options,
    changes: &[&str],
) -> Result<WhatIf, UnknownName> {
    let changes: Vec<_> = changes.iter().map(|text| text.parse().expect(text)).collect();
    Analysis::new(recording, options).what_if(&changes)
}

/// Holds the predictions for `tuned` at half and twice its time to the twins', and gives the first.
#[track_caller]
fn check(program: impl Fn(i64) -> Recording) -> WhatIf {
    let answers = [(1000, "tuned=0.5"), (4000, "tuned=2")].map(|(time, change)| {
        let answer = what_if(&program(2000), &WHOLE, &[change]).expect(change);
        let real = what_if(&program(time), &WHOLE, &[]).expect("nothing is named").span_ns;
        let error = answer.span_ns.share_of(real) - 1.0;
        assert!(error.abs() < 0.04, "off by {error} from {real}: {answer:?}");
        answer
    });
    answers[0].clone()
}

pub fn saved(answer: &WhatIf) -> f64 {
    1.0 - answer.span_ns.share_of(answer.recorded_ns)
}

pub fn join(streams: &mut Streams, _: u64, time: i64) {
    streams.wait(2, 0, 10);
    streams.kernel("tuned", 1, time);
    streams.kernel("other", 2, 1800);
    streams.record(1, 2);
    streams.wait(1, 1, 14);
    streams.kernel("last", 1, 300);
    streams.record(0, 1);
}

/// An upload and its kernel, of which the upload waits for the kernel `back` steps before.
pub fn pipeline(streams: &mut Streams, turn: u64, time: i64, back: u64) {
    streams.wait(2, 100 + turn - back, 21);
    streams.upload(2, 1400);
    streams.record(0, 2);
    streams.wait(1, 0, 24);
    streams.kernel("tuned", 1, time);
    streams.record(100 + turn, 1);
}

fn needless_event(streams: &mut Streams, turn: u64, time: i64) {
    pipeline(streams, turn, time, 1);
}

#[test]
fn the_longer_of_two_branches_gains_only_down_to_the_other() {
    let answer = check(|time| run(join, time, true));
    assert!(saved(&answer) < 0.1);
    assert_eq!(answer.bound[0].name, "other");
}

#[test]
fn branches_that_join_on_the_host_do_so_with_or_without_records() {
    let by_stream: Step = |streams, _, time| {
        streams.kernel("tuned", 1, time);
        streams.kernel("other", 2, 1500);
        streams.synchronize(1);
        streams.synchronize(2);
        streams.compute("report", 500);
    };
    let by_device: Step = |streams, _, time| {
        streams.kernel("tuned", 1, time);
        streams.kernel("other", 2, 1500);
        streams.drain();
    };
    for (step, has_records) in [(by_stream, true), (by_stream, false), (by_device, false)] {
        check(|time| run(step, time, has_records));
    }
}

#[test]
fn double_buffering_is_bound_next_by_its_copies() {
    let answer =
        check(|time| run(|streams, turn, time| pipeline(streams, turn, time, 2), time, true));
    assert_eq!((answer.bound[0].kind, &*answer.bound[0].name), (PathKind::Copy, "upload"));
}

#[test]
fn a_needless_event_is_named_with_its_line_whether_recorded_or_inferred() {
    for has_records in [true, false] {
        check(|time| run(needless_event, time, has_records));
        let report = analyze(&run(needless_event, 2000, has_records), &WHOLE);
        let parts =
            ["`tuned` on Stream 1", "`cudaStreamWaitEvent` in `step` (main.cu:21)", "10.0 GB/s"];
        let finding = saying(&report, Cause::Transfer, &parts);
        assert_eq!(finding.summary.contains("timing"), !has_records);
        assert!(!finding.remedy.contains("second stream"));
        let fixed = run(|streams, turn, time| pipeline(streams, turn, time, 2), 2000, true);
        let real = report.devices[0].span_ns - analyze(&fixed, &WHOLE).devices[0].span_ns;
        assert!((finding.gain_ns.unwrap().share_of(real) - 1.0).abs() < 0.03);
    }
}

#[test]
fn copies_that_have_a_stream_of_their_own_are_not_told_to_get_one() {
    let step: Step = |streams, _, time| {
        streams.upload(2, 1400);
        streams.synchronize(2);
        streams.kernel("tuned", 1, time);
        streams.synchronize(1);
    };
    let report = report(&run(step, 2000, true));
    assert!(saying(&report, Cause::Transfer, &[]).remedy.contains("on another stream"));
}

#[test]
fn a_dependency_names_the_other_gpu_or_the_callback() {
    let across: Step = |streams, _, time| {
        streams.wait(11, 0, 30);
        streams.kernel("tuned", 11, time);
        streams.record(1, 11);
        streams.wait(1, 1, 33);
        streams.kernel("consume", 1, 500);
        streams.record(0, 1);
    };
    check(|time| run(across, time, true));
    let words = ["`tuned` on Stream 11 of GPU 1", "main.cu:33"];
    saying(&analyze(&run(across, 2000, true), &WHOLE), Cause::Dependency, &words);

    let called_back: Step = |streams, _, time| {
        streams.kernel("tuned", 1, time);
        streams.callback(1, 700);
    };
    let report = analyze(&run(called_back, 2000, true), &WHOLE);
    let finding =
        saying(&report, Cause::Dependency, &["a host callback, queued by `cudaLaunchHostFunc`"]);
    assert!((finding.gain_ns.unwrap().share_of(micros(700 * 29)) - 1.0).abs() < 0.01);
}

#[test]
fn a_host_that_is_held_back_by_a_full_queue_follows_the_gpu() {
    let step: Step =
        |streams, _, time| (0..200).for_each(|_| streams.kernel("tuned", 1, time / 20));
    assert!(saved(&check(|time| run(step, time, false))) > 0.45);
}

#[test]
fn a_range_on_the_host_gains_down_to_the_kernels() {
    let step: Step = |streams, _, time| {
        streams.compute("tuned", time);
        streams.kernel("work", 1, 1500);
    };
    assert_eq!(check(|time| run(step, time, false)).bound[0].name, "work");
}

/// A producer that is known only by sampling, and a consumer that launches what it makes.
fn producer_and_consumer(produce: i64, kernel: i64) -> Recording {
    let mut sketch = Sketch::new();
    let mut now = 0;
    for turn in 1..=STEPS as i64 {
        let made = turn * produce;
        sketch.on("producer").state(SpanKind::Running, made - produce..made);
        sketch.running(&["tuned input.cc:5"], made - produce..made);
        sketch.on("main");
        if now < made {
            sketch.host(SpanKind::LockWait, "queue", now..made);
        }
        now = now.max(made) + 5;
        sketch.kernel("consume", now..now + kernel);
        sketch.call("cudaStreamSynchronize", now..now + kernel + 5);
        now += kernel + 5;
    }
    sketch.recording()
}

#[test]
fn a_consumer_goes_at_its_producers_pace() {
    check(|time| producer_and_consumer(time, 1400));
    let recording = producer_and_consumer(2000, 1400);
    assert!(saved(&what_if(&recording, &WHOLE, &["consume=0.5"]).unwrap()) < 0.02);
    let first = &report(&recording).critical_path[0];
    assert_eq!((first.kind, &*first.name), (PathKind::Function, "tuned"));
}

#[test]
fn the_critical_path_adds_up_to_the_window_and_to_each_step() {
    let report = report(&run(join, 2000, true));
    let sum = |parts: &[ridgeline_model::PathPart]| parts.iter().map(|part| part.ns).sum::<Nanos>();
    assert_eq!(sum(&report.critical_path), report.devices[0].span_ns);
    for step in &report.steps.as_ref().unwrap().list {
        assert_eq!(sum(&step.critical_path), step.end_ns - step.start_ns);
    }
    let share = |name: &str| {
        let kernel = report.kernels.iter().find(|kernel| kernel.name == name).unwrap();
        kernel.critical_ns.share_of(kernel.total_ns)
    };
    assert_eq!(["tuned", "other", "last"].map(share), [1.0, 0.0, 1.0]);
}

#[test]
fn changes_combine_and_an_unknown_name_is_refused() {
    let (recording, steady) = (run(join, 2000, true), Options::default());
    let both = what_if(&recording, &steady, &["tuned=0.5", "other=0.5"]).unwrap();
    assert!(
        both.sentence().starts_with("A step would take 1.30 ms in place of 2.30 ms, 43% less."),
        "{}",
        both.sentence()
    );
    assert_eq!(what_if(&recording, &steady, &["tune=0.5"]), Err(UnknownName("tune".into())));
}

#[test]
fn two_findings_together_gain_less_than_their_sum_where_either_would_do() {
    let step: Step = |streams, _, time| {
        streams.compute("prepare", 3000);
        streams.kernel("work", 1, time);
        streams.synchronize(1);
    };
    let recording = run(step, 1500, true);
    let Report { findings, combined, .. } = report(&recording);
    let gains: Vec<Nanos> = findings.iter().filter_map(|finding| finding.gain_ns).collect();
    assert!(gains[0] <= combined[0].gain_ns && combined[0].gain_ns < gains[0] + gains[1]);
    assert!(combined[0].summary.starts_with("The first two together: 6"), "{combined:?}");
    let without = what_if(&recording, &Options::default(), &["host_work=0"]).unwrap();
    assert_eq!(without.recorded_ns - without.span_ns, gains[0]);
}

#[test]
fn the_timeline_links_each_wait_to_its_work_and_shows_the_path() {
    let recording = run(join, 2000, true);
    let (trace, analysis) = (&recording.trace, Analysis::new(&recording, &WHOLE));
    let mut bytes = Vec::new();
    timeline::build(&analysis, &mut bytes).unwrap();
    let index = Index::open(&bytes).unwrap();
    let last = |name: &str| {
        let id = trace.spans.iter().rposition(|span| trace.name(span) == name).unwrap();
        index.details(id as u32).unwrap()
    };
    let awaited = |name: &str| -> Vec<_> {
        last(name)
            .waited_for
            .into_iter()
            .map(|it| (it.span.label.name, it.kind, it.inferred))
            .collect()
    };
    assert_eq!(awaited("last"), [("other".to_owned(), EdgeKind::Event, false)]);
    assert_eq!(awaited("cudaStreamWaitEvent"), awaited("last"));
    assert!(awaited("cudaDeviceSynchronize").contains(&(
        "last".to_owned(),
        EdgeKind::HostWait,
        true
    )));
    let path = index.critical_path(trace.extent().unwrap(), 100).stretches;
    assert_eq!(
        path.iter().map(|stretch| stretch.row).collect::<Vec<_>>(),
        [last("tuned").span.row]
    );
}
