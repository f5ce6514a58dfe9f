//! Findings that name the code, and the flame graph behind them.

use ridgeline_model::report::Finding;
use ridgeline_model::trace::SpanKind;
use ridgeline_model::{Cause, Report};

use crate::sketch::{Sketch, micros};

pub const MS: i64 = 1000;
const LOADER: &str = "__next__ torch/utils/data/dataloader.py:700";
const FETCH: &str = "fetch torch/utils/data/_utils/fetch.py:50";

/// Ten steps of 65 ms. `idle` sketches the first 44 of each, and a kernel fills the rest.
pub fn steps(kernel: &str, idle: impl Fn(&mut Sketch, std::ops::Range<i64>)) -> Report {
    let mut sketch = Sketch::new();
    sketch.on("main").kernel("init", -MS..0);
    for start in (0..10).map(|step| step * 65 * MS) {
        let launch = start + 44 * MS;
        idle(sketch.on("main"), start..launch - 5);
        sketch.on("main").kernel(kernel, launch..start + 65 * MS);
        sketch.running(&["main train.py:40", "forward model.py:7"], launch - 5..start + 65 * MS);
    }
    sketch.report()
}

#[track_caller]
pub fn first<'a>(report: &'a Report, cause: Cause, function: &str, line: u32) -> &'a Finding {
    let finding = &report.findings[0];
    let culprit = &finding.culprits.first().expect(&finding.summary).frame;
    assert_eq!((finding.cause, &*culprit.function, culprit.line), (cause, function, Some(line)));
    finding
}

#[test]
fn the_users_frame_leads_and_the_library_call_follows() {
    let report = steps("at::native::add", |sketch, times| {
        let stack = [
            "main train.py:30",
            "collate train.py:88",
            "zoom scipy/ndimage.py:9",
            "shift scipy/x.c:1",
        ];
        sketch.running(&stack, times);
    });
    let finding = first(&report, Cause::HostWork, "collate", 88);
    let lead = "`collate` (train.py:88) kept the GPU idle for 44.0 ms of each 65.0 ms step, in `zoom` \
                (ndimage.py:9). 100% of that is self time of `shift`.";
    assert!(finding.summary.starts_with(lead), "{}", finding.summary);
    assert_eq!(finding.culprits[0].stack[0].function, "main");
    let bar = report.devices[0].stalls[0].ns.to_string();
    assert!(
        finding.summary.contains(&bar) && report.headline.contains(&bar),
        "{}",
        report.headline
    );

    let code = report.code.unwrap();
    let function = |name: &str| code.functions.iter().find(|it| it.frame.function == name).unwrap();
    assert_eq!(function("forward").own.gpu_ns, micros(210 * MS));
    assert_eq!(function("collate").with_libraries.idle_ns, function("shift").own.idle_ns);
    assert_eq!((function("main").total, function("main").own), (code.total, Default::default()));
    assert_eq!(code.nodes.iter().filter(|node| node.parent.is_none()).count(), 1);
}

#[test]
fn work_that_is_slow_by_itself_has_one_figure_although_a_wait_exposes_some() {
    let report = steps("k", |sketch, times| {
        sketch.call("cudaDeviceSynchronize", times.start - 20 * MS..times.start);
        sketch.running(&["main a.cpp:3", "prepare a.cpp:9"], times);
    });
    let finding = first(&report, Cause::HostWork, "prepare", 9);
    assert_eq!(report.devices[0].stalls[0].ns, finding.culprits[0].ns);
    assert!(
        !report
            .findings
            .iter()
            .any(|it| it.remedy.contains("torch") || it.remedy.contains(".item"))
    );
}

#[test]
fn host_work_is_not_blamed_on_a_call_whose_samples_outlast_short_steps() {
    let mut sketch = Sketch::new();
    for start in (0..100).map(|step| step * 3 * MS) {
        sketch.kernel("k", start + 2 * MS..start + 3 * MS - 10);
    }
    for start in (0..10).map(|turn| turn * 30 * MS) {
        sketch.running(&["prepare a.cpp:9"], start..start + 10 * MS);
        let waiting = ["main a.cpp:4", "cuCtxSynchronize_v2 /usr/lib/libcuda.so:0"];
        sketch.running(&waiting, start + 10 * MS..start + 30 * MS);
    }
    assert_eq!(first(&sketch.report(), Cause::HostWork, "prepare", 9).culprits.len(), 1);
}

#[test]
fn a_wait_is_named_by_the_line_that_waited() {
    let mut sketch = Sketch::new();
    for start in (0..10).map(|step| step * 10 * MS) {
        sketch.kernel("k", start..start + 7 * MS);
        let wait = sketch.call("cudaStreamSynchronize", start + 10..start + 7 * MS);
        sketch.builder.trace[wait].stack = Some(sketch.stack(&["main a.cpp:3", "report a.cpp:21"]));
        sketch.running(&["main a.cpp:5", "prepare a.cpp:9"], start + 7 * MS..start + 10 * MS);
    }
    first(&sketch.report(), Cause::Synchronization, "report", 21);
}

#[test]
fn a_starved_loader_is_blamed_on_what_its_workers_ran() {
    let report = steps("at::native::add", |sketch, times| {
        sketch.state(SpanKind::BlockedOnFutex, times.clone());
        sketch.running(&["main train.py:30", LOADER, "get queue.py:180"], times.clone());
        sketch
            .on("worker")
            .running(&["main train.py:28", FETCH, "augment data.py:12"], times.clone());
        sketch
            .on("idle worker")
            .running(&["main train.py:28", "get multiprocessing/queues.py:1"], times);
    });
    let finding = first(&report, Cause::DataLoading, "augment", 12);
    assert!(finding.remedy.contains("does not keep up") && finding.culprits.len() == 1);

    let alone = steps("at::native::add", |sketch, times| {
        sketch.running(&["main train.py:30", LOADER, FETCH, "augment data.py:12"], times);
    });
    assert!(first(&alone, Cause::DataLoading, "augment", 12).remedy.contains("no workers"));
}

#[test]
fn a_fight_for_the_gil_names_the_thread_that_runs_python() {
    let report = steps("k", |sketch, times| {
        sketch.state(SpanKind::BlockedOnFutex, times.clone());
        sketch.running(&["main train.py:30", "take_gil <python>:0"], times.clone());
        sketch.on("metrics").state(SpanKind::Running, times.clone());
        sketch.running(&["summarize metrics.py:5"], times.clone());
        sketch.on("heartbeat").state(SpanKind::Sleeping, times.clone());
        sketch.running(&["beat metrics.py:50"], times);
    });
    assert_eq!(first(&report, Cause::GilContention, "summarize", 5).culprits.len(), 1);
}

#[test]
fn a_librarys_own_thread_can_be_the_one_that_holds_the_gil() {
    let report = steps("k", |sketch, times| {
        sketch.state(SpanKind::BlockedOnFutex, times.clone());
        sketch.running(&["main train.py:30", "take_gil <python>:0"], times.clone());
        sketch.on("writer").state(SpanKind::Running, times.clone());
        let checksum = "crc_update /x/site-packages/board/__init__.py:5";
        sketch.running(&["run threading.py:9", checksum], times);
    });
    let summary = &first(&report, Cause::GilContention, "crc_update", 5).summary;
    assert!(summary.starts_with("`crc_update` (board/__init__.py:5)"), "{summary}");
}

#[test]
fn waiting_for_autograd_does_not_tie_a_gain_to_the_thread_that_holds_the_gil() {
    let mut sketch = Sketch::new();
    sketch.on("metrics").state(SpanKind::Running, 0..200 * MS);
    sketch.running(&["summarize metrics.py:5"], 0..200 * MS);
    for start in (0..10).map(|step| step * 20 * MS) {
        for (thread, from) in [("main", start), ("pt_autograd_0", start + 10 * MS)] {
            sketch.on(thread).state(SpanKind::BlockedOnFutex, from..from + 10 * MS - 5);
            sketch.running(&["main train.py:30", "take_gil <python>:0"], from..from + 10 * MS);
            sketch.kernel(thread, from + 10 * MS..from + 11 * MS);
        }
        sketch.on("main").state(SpanKind::BlockedOnFutex, start + 10 * MS..start + 20 * MS);
    }
    let report = sketch.report();
    let gain = first(&report, Cause::GilContention, "summarize", 5).gain_ns.unwrap();
    assert!(gain.share_of(report.devices[0].span_ns) > 0.8, "{gain}");
}

#[test]
fn collecting_garbage_and_compiling_are_no_host_work() {
    let collecting = steps("k", |it, times| {
        it.running(&["log train.py:9", "gc_collect_main <python>:0"], times)
    });
    first(&collecting, Cause::GarbageCollection, "log", 9);
    let compiling = steps("loop_add_fusion", |sketch, times| {
        sketch.running(
            &["main train.py:31", "compile_or_get_cached /x/site-packages/jax/compiler.py:4"],
            times,
        );
    });
    let remedy = &first(&compiling, Cause::Compilation, "main", 31).remedy;
    assert!(remedy.contains("new shape") && !remedy.contains("CUDA_MODULE_LOADING"));
}

#[test]
fn jaxs_wait_for_a_result_is_one_for_the_gpu_and_does_not_hide_the_work_after_it() {
    let mut sketch = Sketch::new();
    for start in (0..10).map(|step| step * 65 * MS) {
        let (launch, end) = (start + 44 * MS, start + 65 * MS);
        sketch.on("main").state(SpanKind::Running, start..launch);
        sketch.running(&["main train.py:30", "score train.py:27"], start..launch);
        sketch.kernel("k", launch..end);
        sketch.state(SpanKind::BlockedOnFutex, launch..end);
        sketch.running(
            &["main train.py:29", "_value /env/site-packages/jax/_src/array.py:640"],
            launch..end,
        );
        sketch.on("callbacks").state(SpanKind::Running, end - MS..end);
    }
    let report = sketch.report();
    let gain = first(&report, Cause::HostWork, "score", 27).gain_ns.unwrap();
    assert!(gain.share_of(report.devices[0].span_ns) > 0.6, "{gain}");
}

#[test]
fn a_backward_pass_that_no_sample_caught_has_the_line_of_the_nearest_that_one_did() {
    let mut sketch = Sketch::new();
    let backward = ["main train.py:28", "_engine_run_backward torch/autograd/graph.py:829"];
    sketch.on("main").running(&backward, 0..2 * MS);
    sketch.running(&["main train.py:30"], 2 * MS..30 * MS);
    sketch.on("pt_autograd_0").kernel("first", MS..10 * MS);
    sketch.kernel("second", 11 * MS..20 * MS);
    let lines = sketch.report().gpu_time.lines;
    assert_eq!(
        Vec::from_iter(lines.iter().map(|it| (&*it.name, it.count))),
        [("train.py:28 main", 2)]
    );
}

#[test]
fn time_that_is_spread_over_many_functions_is_named_by_the_deepest_that_has_most() {
    let store = "torch::autograd::PyAnomalyMetadata::store_stack /x/site-packages/torch/a.cpp:1";
    let report = steps("at::native::add", |sketch, times| {
        for (part, leaf) in (0..).zip(["a", "b", "c", "d"]) {
            let (start, leaf) = (times.start + part * 11 * MS, format!("{leaf} traceback.py:1"));
            let stack =
                ["step train.py:9", "conv torch/conv.py:5", store, "format traceback.py:2", &leaf];
            sketch.running(&stack, start..times.end.min(start + 11 * MS));
        }
    });
    let finding = first(&report, Cause::HostWork, "step", 9);
    assert!(finding.summary.contains("100% of that is in `format`"), "{}", finding.summary);
    assert!(finding.remedy.contains("set_detect_anomaly"), "{}", finding.remedy);
}

#[test]
fn with_no_gpu_work_only_the_threads_that_ran_have_time() {
    let mut sketch = Sketch::new();
    for (state, function) in [(SpanKind::Running, "set_up"), (SpanKind::Sleeping, "listen")] {
        sketch.on(function).state(state, 0..5 * MS);
        sketch.running(&[&format!("{function} server.py:1")], 0..5 * MS);
    }
    let report = sketch.report();
    assert_eq!(report.headline, "No kernel or copy was recorded in 5.00 ms.");
    let functions = report.code.unwrap().functions;
    assert_eq!(Vec::from_iter(functions.iter().map(|it| &*it.frame.function)), ["set_up"]);
}

#[test]
fn where_one_line_is_the_whole_program_a_frameworks_own_function_is_not_named() {
    let mut sketch = Sketch::new();
    for start in (0..5).map(|step| step * 10 * MS) {
        sketch
            .running(&["step app.py:3", "forward torch/nn/container.py:9"], start..start + 10 * MS);
        sketch.kernel("k", start + 8 * MS..start + 10 * MS);
    }
    first(&sketch.report(), Cause::HostWork, "step", 3);
}

#[test]
fn where_one_line_is_the_whole_program_the_librarys_function_is_named() {
    let mut sketch = Sketch::new();
    let pipeline = ["main app.py:3", "run transformers/base.py:9"];
    for start in (0..5).map(|step| step * 10 * MS) {
        let below = ["resize transformers/image.py:30", "zoom scipy/ndimage.py:9"];
        sketch.running(&[pipeline, below].concat(), start..start + 8 * MS - 5);
        sketch.running(&pipeline, start + 8 * MS - 5..start + 10 * MS);
        sketch.kernel("k", start + 8 * MS..start + 10 * MS);
    }
    let report = sketch.report();
    assert!(first(&report, Cause::HostWork, "resize", 30).summary.starts_with("`main` (app.py:3)"));
}
