//! What a replay makes of the tracer's cost, of remedies that overlap, and of waits with no record.

use ridgeline_analysis::timeline::{self, Index};
use ridgeline_analysis::{Analysis, Options, SavedGraph, analyze};
use ridgeline_model::trace::{Detail, EdgeKind, FutexWait, HostMemory, SpanKind};
use ridgeline_model::{Cause, Nanos, Recording};

use crate::sketch::{Sketch, micros, report, saying};
use crate::what_if::{STEPS, Step, WHOLE, join, pipeline, run, saved, what_if};

#[test]
fn a_saved_graph_answers_as_its_analysis_does() {
    let mut recording = run(join, 2000, true);
    recording.trace.processes[0].call_cost = Some(micros(1));
    let (analysis, mut bytes) = (Analysis::new(&recording, &Options::default()), Vec::new());
    analysis.save_graph(&mut bytes).unwrap();
    let saved = SavedGraph::read(&bytes).unwrap();
    for change in ["tuned=0.5", "step=3", "launch_overhead=500", "nothing=1"] {
        let changes = [change.parse().unwrap()];
        assert_eq!(
            saved.what_if(&recording.trace, &changes),
            analysis.what_if(&changes),
            "{change}"
        );
    }
    assert!(SavedGraph::read(&bytes[..bytes.len() / 2]).is_err());
}

/// Steps of 50 short kernels and some host work, with every call taking `cost` longer.
fn launch_bound(cost: i64, preparing: i64) -> Recording {
    let (mut sketch, mut now) = (Sketch::new(), 0);
    for _ in 0..STEPS {
        sketch.host(SpanKind::Range, "prepare", now..now + preparing);
        now += preparing;
        for _ in 0..50 {
            let call = sketch.call("cudaLaunchKernel", now + 2..now + 6 + cost);
            now += 6 + cost;
            sketch.work(SpanKind::Kernel, "tiny", Some(call), now + 2..now + 4);
        }
    }
    sketch.builder.trace.processes[0].call_cost = (cost > 0).then_some(micros(cost));
    sketch.recording()
}

#[test]
fn gains_and_what_ifs_are_those_of_the_untraced_program() {
    let [traced, untraced] = [5, 0].map(|cost| analyze(&launch_bound(cost, 300), &WHOLE));
    let is_near = |a: Nanos, b: Nanos| (a.share_of(b) - 1.0).abs() < 0.01;
    let (device, real) = (&traced.devices[0], untraced.devices[0].span_ns);
    assert!(is_near(device.untraced_ns.unwrap(), real) && device.span_ns.share_of(real) > 1.4);
    assert_eq!(untraced.devices[0].untraced_ns, None);
    for cause in [Cause::HostWork, Cause::LaunchOverhead] {
        let [ours, real] = [&traced, &untraced].map(|it| saying(it, cause, &[]));
        assert!(is_near(ours.gain_ns.unwrap(), real.gain_ns.unwrap()), "{ours:?} {real:?}");
        assert!(ours.assumption.as_ref().unwrap().contains("Untraced, the span would be"));
    }
    let answer = what_if(&launch_bound(5, 300), &WHOLE, &["prepare=0.5"]).unwrap();
    let twin = analyze(&launch_bound(0, 150), &WHOLE).devices[0].span_ns;
    assert!(is_near(answer.span_ns, twin) && is_near(answer.baseline_ns, real), "{answer:?}");
}

/// Steps that replay a graph of 100 equal kernels and wait for it. CUPTI makes each launch take 700 µs.
fn replaying(instantiates: bool) -> Recording {
    let mut sketch = Sketch::new();
    for at in (0..STEPS as i64).map(|step| step * 1730) {
        if instantiates {
            sketch.call("cudaGraphInstantiate", at..at + 5);
        }
        let call = Some(sketch.call("cudaGraphLaunch", at + 5..at + 705));
        for start in (0..100).map(|node| at + 710 + node * 10) {
            sketch.work(SpanKind::Kernel, "layer", call, start..start + 10);
        }
        sketch.call("cudaStreamSynchronize", at + 707..at + 1715);
    }
    sketch.builder.trace.processes[0].call_cost = Some(micros(1));
    sketch.recording()
}

#[test]
fn what_cupti_adds_to_a_graphs_launch_is_no_fault_of_the_program() {
    let report = analyze(&replaying(false), &Options::default());
    let (device, steps) = (&report.devices[0], report.steps.as_ref().unwrap());
    assert_eq!(steps.count(), STEPS);
    let untraced = device.untraced_ns.unwrap();
    assert!(device.kernel_ns.share_of(untraced) > 0.95, "{device:?}");
    let gains = report.findings.iter().filter_map(|finding| finding.gain_ns);
    assert!(gains.max().unwrap_or_default().share_of(untraced) < 0.05, "{:?}", report.findings);
    assert!(report.headline.contains("Tracing itself cost"), "{}", report.headline);
}

#[test]
fn a_new_graphs_first_launch_is_slow_by_itself() {
    let device = &analyze(&replaying(true), &Options::default()).devices[0];
    assert!(device.untraced_ns.unwrap().share_of(device.span_ns) > 0.99);
}

#[test]
fn a_wait_that_would_only_hide_a_slow_loader_comes_after_it() {
    let step: Step = |streams, _, time| {
        streams.compute("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", 1500);
        streams.kernel("work", 1, time);
        streams.synchronize(1);
        streams.compute("log", 400);
    };
    let recording = run(step, 3000, true);
    let report = report(&recording);
    assert_eq!(report.findings[0].cause, Cause::DataLoading);
    let alone = what_if(&recording, &Options::default(), &["synchronization=0"]).unwrap();
    let alone = alone.baseline_ns - alone.span_ns;
    let wait = saying(&report, Cause::Synchronization, &[]);
    assert!(wait.assumption.as_ref().unwrap().ends_with(&format!("save {alone}.")), "{wait:?}");
    assert_eq!(
        report.combined[0].gain_ns,
        report.findings[0].gain_ns.unwrap() + wait.gain_ns.unwrap()
    );
}

#[test]
fn a_producer_that_keeps_ahead_bounds_what_a_faster_consumer_gains() {
    let program = |frames: &[&str]| {
        let mut sketch = Sketch::new();
        let args =
            vec![(sketch.builder.intern(FutexWait::KIND), sketch.builder.intern("condition"))];
        for at in (0..20).map(|step| step * 10_020) {
            sketch.on("main").kernel("tuned", at + 5..at + 10_005);
            sketch.call("cudaStreamSynchronize", at + 5..at + 10_010);
            sketch.on("producer").state(SpanKind::Running, at..at + 8_000);
            sketch.running(&["prepare main.cu:4"], at..at + 8_000);
            let wait = sketch.state(SpanKind::BlockedOnFutex, at + 8_000..at + 10_020);
            sketch.detail(wait, &Detail { args: args.clone(), ..Detail::default() });
            sketch.running(frames, at + 8_000..at + 10_020);
        }
        sketch.recording()
    };
    let producing = program(&["push main.cu:9"]);
    let answer = what_if(&producing, &WHOLE, &["tuned=0.5"]).unwrap();
    assert!((saved(&answer) - 0.2).abs() < 0.01 && answer.bound[0].name == "prepare", "{answer:?}");
    assert!(saved(&what_if(&producing, &WHOLE, &["tuned=0.5", "prepare=0.5"]).unwrap()) > 0.49);
    assert_eq!(report(&producing).critical_path[0].name, "tuned");
    let of_a_library = program(&["poll /usr/lib/python3/site-packages/pool.py:9"]);
    assert!(saved(&what_if(&of_a_library, &WHOLE, &["tuned=0.5"]).unwrap()) > 0.49);
}

#[test]
fn a_graphs_shorter_branch_bounds_the_gain_though_no_record_says_where_it_joins() {
    let mut sketch = Sketch::new();
    for at in (0..10).map(|step| 100 + step * 2302) {
        let call = Some(sketch.call("cudaGraphLaunch", at / 1000..at / 1000 + 1));
        sketch.stream(0, "7").work(SpanKind::Kernel, "tuned", call, at..at + 2000);
        sketch.work(SpanKind::Kernel, "last", call, at + 2001..at + 2301);
        sketch.stream(0, "8").work(SpanKind::Kernel, "other", call, at..at + 1800);
    }
    let answer = what_if(&sketch.recording(), &WHOLE, &["tuned=0.5"]).unwrap();
    assert!((saved(&answer) - 200.0 / 2302.0).abs() < 0.01, "{answer:?}");
}

#[test]
fn a_wait_for_a_thread_links_to_the_holding_of_its_lock_or_to_what_ran_meanwhile() {
    let mut sketch = Sketch::new();
    sketch.host(SpanKind::LockWait, "gpu", 10..5_000);
    sketch.state(SpanKind::BlockedOnFutex, 6_000..9_000);
    sketch.on("worker").host(SpanKind::LockHeld, "gpu", 0..5_000);
    sketch.state(SpanKind::Running, 5_500..9_000);
    let (recording, mut bytes) = (sketch.recording(), Vec::new());
    timeline::build(&Analysis::new(&recording, &WHOLE), &mut bytes).unwrap();
    let awaited = |id| {
        let [link] = &Index::open(&bytes).unwrap().details(id).unwrap().waited_for[..] else {
            panic!()
        };
        (link.kind, link.span.range.start, link.inferred)
    };
    assert_eq!(awaited(1), (EdgeKind::Handover, micros(0), false));
    assert_eq!(awaited(3), (EdgeKind::Handover, micros(5_500), true));
}

#[test]
fn a_job_that_is_bound_by_its_link_says_so_though_kernels_run_beside_most_copies() {
    let step: Step = |streams, turn, time| pipeline(streams, turn, time, 2);
    let report = report(&run(step, 1260, true));
    let finding = saying(&report, Cause::Transfer, &["Uploads moved", "10.0 GB/s", "% of PCIe"]);
    assert!(finding.remedy.contains("move less") && !finding.remedy.contains("second stream"));
}

#[test]
fn workers_whose_stacks_lack_the_users_code_still_hand_their_mutex_over() {
    let mut sketch = Sketch::new();
    let block = |sketch: &mut Sketch, kind: FutexWait, times| {
        let args = vec![(sketch.builder.intern(FutexWait::KIND), sketch.builder.intern(kind.id()))];
        let wait = sketch.state(SpanKind::BlockedOnFutex, times);
        sketch.detail(wait, &Detail { args, ..Detail::default() });
    };
    sketch.on("1").running(&["main app.cu:9"], 0..200_000);
    block(&mut sketch, FutexWait::Join, 0..200_000);
    for (turn, at) in (0..20).map(|turn| (turn % 2, turn * 10_000)) {
        sketch.on(&format!("worker {turn}")).stream(0, &turn.to_string());
        sketch.running(&["run /usr/lib/python3/site-packages/pool.py:9"], at..at + 20_000);
        sketch.state(SpanKind::Running, at..at + 10_000);
        sketch.upload(HostMemory::Pageable, 1 << 20, at..at + 8_000);
        sketch.kernel("work", at + 8_005..at + 9_990);
        sketch.call("cudaStreamSynchronize", at + 8_005..at + 10_000);
        block(&mut sketch, FutexWait::Mutex, at + 10_000..at + 20_000);
    }
    let report = analyze(&sketch.recording(), &WHOLE);
    let finding = saying(&report, Cause::PageableTransfer, &[]);
    assert!(finding.gain_ns > Some(micros(150_000)), "{finding:?}");
    assert!(finding.culprits.iter().all(|it| it.frame.function != "main"), "{finding:?}");
}
