//! What launching costs, and the launches and polls that are waits.

use ridgeline_model::Cause;
use ridgeline_model::trace::{CopyDirection, HostMemory, SpanKind};

use crate::culprits::MS;
use crate::sketch::{Sketch, found, saying, upload};

#[test]
fn jaxs_dispatch_of_one_operation_is_the_cost_of_launching() {
    let cause = |callee: &str| {
        let mut sketch = Sketch::new();
        for start in (0..100).map(|at| at * 300) {
            sketch.kernel("loop_add_fusion", start..start + 3);
        }
        let callee = format!("{callee} /x/site-packages/jaxlib/pjit.cc:1");
        sketch.running(&["update train.py:23", &callee], 0..30 * MS);
        sketch.report().findings[0].cause
    };
    assert_eq!(
        ["PjitFunction_tp_vectorcall", "sort"].map(cause),
        [Cause::LaunchOverhead, Cause::HostWork]
    );
}

#[test]
fn launches_that_outlast_their_kernels_are_waits() {
    let mut sketch = Sketch::new();
    for start in (0..100).map(|at| at * 130) {
        let call = sketch.call("cudaLaunchKernel", start..start + 110);
        sketch.work(SpanKind::Kernel, "k", Some(call), start + 5..start + 105);
    }
    let finding = &sketch.report().findings[0];
    assert!(finding.cause == Cause::Synchronization, "{finding:?}");
    assert!(finding.remedy.contains("CUDA_LAUNCH_BLOCKING"), "{}", finding.remedy);
}

#[test]
fn a_graph_is_advised_only_where_the_loop_reads_no_results() {
    let remedy = |reads: bool| {
        let mut sketch = Sketch::new();
        for step in 0..10 {
            for (at, name) in
                (step * 200..).step_by(20).zip(["a", "b", "c", "d", "e", "f", "g", "h", "i"])
            {
                sketch.kernel(name, at..at + 2);
            }
            if reads {
                let call = sketch.call("cudaMemcpy", step * 200 + 165..step * 200 + 175);
                let copy = sketch.work(
                    SpanKind::Copy,
                    "read",
                    Some(call),
                    step * 200 + 170..step * 200 + 171,
                );
                let mut detail = upload(HostMemory::Pinned, 4);
                detail.transfer.as_mut().unwrap().direction = Some(CopyDirection::DeviceToHost);
                sketch.detail(copy, &detail);
            }
        }
        found(&sketch.report(), Cause::LaunchOverhead).unwrap().remedy.clone()
    };
    assert!(remedy(false).contains("CUDA graph") && !remedy(true).contains("graph"));
}

#[test]
fn small_copies_that_each_wait_are_launch_overhead_and_gain_as_one_copy_would() {
    let mut sketch = Sketch::new();
    for start in (0..500).map(|at| at * 50) {
        let call = sketch.call("cudaMemcpyAsync", start..start + 5);
        let copy = sketch.work(SpanKind::Copy, "upload", Some(call), start + 6..start + 7);
        sketch.detail(copy, &upload(HostMemory::Pinned, 64));
        sketch.call("cudaStreamSynchronize", start + 5..start + 9);
    }
    sketch.kernel("k", 25 * MS..30 * MS);
    let report = sketch.report();
    let finding = saying(&report, Cause::LaunchOverhead, &["500 transfers"]);
    assert!(finding.remedy.contains("at once"), "{}", finding.remedy);
    assert!(finding.gain_ns.unwrap().share_of(report.devices[0].span_ns) > 0.6, "{finding:?}");
}

#[test]
fn two_polls_are_a_wait_only_with_a_sleep_between_them() {
    let first_finding = |state| {
        let mut sketch = Sketch::new();
        for start in (0..20).map(|at| at * 10 * MS) {
            sketch.kernel("k", start..start + 3 * MS);
            sketch.call("cudaStreamQuery", start + 5..start + 10);
            sketch.state(state, start + 10..start + 10 * MS - 20);
            sketch.call("cudaStreamQuery", start + 10 * MS - 20..start + 10 * MS - 10);
        }
        let finding = sketch.report().findings.remove(0);
        (finding.cause, finding.remedy.contains("wakes late"))
    };
    assert_eq!(
        [SpanKind::Sleeping, SpanKind::Running].map(first_finding),
        [(Cause::Synchronization, true), (Cause::HostWork, false)]
    );
}

#[test]
fn an_autotuners_trials_are_time_to_gain_unless_they_come_before_the_kernels_first_use() {
    let report = |trials: std::ops::Range<i64>| {
        let mut sketch = Sketch::new();
        let tuning = ["double a.py:23", "_bench triton/runtime/autotuner.py:160"];
        for at in 0..40 {
            let call = sketch.call("cuLaunchKernel", at * 5..at * 5 + 5);
            sketch.work(SpanKind::Kernel, "scale", Some(call), 5 + at * MS..5 + (at + 1) * MS);
            let depth = if trials.contains(&at) { 2 } else { 1 };
            sketch.builder.trace[call].stack = Some(sketch.stack(&tuning[..depth]));
        }
        sketch.report()
    };
    let again = report(5..35);
    let finding = saying(&again, Cause::Autotuning, &["30 kernels", "`double` (a.py:23)"]);
    assert!(finding.gain_ns.unwrap().share_of(again.devices[0].span_ns) > 0.7, "{finding:?}");
    assert!(found(&report(0..30), Cause::Autotuning).is_none());
}
