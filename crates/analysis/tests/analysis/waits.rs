//! Whether a wait for the GPU is at fault, or the host time that it exposes.

use ridgeline_model::Cause::{HostWork, LaunchOverhead, Synchronization};
use ridgeline_model::Report;
use ridgeline_model::trace::SpanKind;

use crate::sketch::{Sketch, micros, saying};

/// Steps of a 2 ms kernel, a wait for it, and what `rest` adds; that answers when it is done.
fn waiting_loop(rest: impl Fn(&mut Sketch, i64, i64) -> i64) -> Report {
    let (mut sketch, mut now) = (Sketch::new(), 0);
    for step in 0..20 {
        sketch.kernel("model", now + 5..now + 2_005);
        sketch.call("cudaStreamSynchronize", now + 5..now + 2_005);
        now = rest(&mut sketch, step, now + 2_005);
    }
    sketch.report()
}

fn log(sketch: &mut Sketch, start: i64, length: i64) -> i64 {
    sketch.host(SpanKind::Range, "log", start..start + length);
    start + length
}

#[test]
fn one_slow_step_does_not_move_the_blame_from_the_wait_to_the_work() {
    let report =
        waiting_loop(|sketch, step, now| log(sketch, now, if step == 5 { 6_000 } else { 1_000 }));
    assert_eq!(report.findings[0].cause, Synchronization);
    let work = saying(&report, HostWork, &["4.00 ms", "`log`"]);
    assert!((micros(4_000)..micros(4_010)).contains(&work.gain_ns.unwrap()));
    assert!(work.assumption.as_ref().unwrap().contains("after the remedy for synchronization"));
}

#[test]
fn work_that_far_outlasts_the_kernels_is_at_fault_in_full() {
    let report = waiting_loop(|sketch, _, now| log(sketch, now, 6_000));
    assert_eq!(report.findings[0].cause, HostWork);
    assert!(report.findings[0].gain_ns >= Some(micros(19 * 6_000)));
}

#[test]
fn reading_further_results_does_not_clear_the_first_wait() {
    let report = waiting_loop(|sketch, _, mut now| {
        for _ in 0..3 {
            sketch.kernel("reduce", now + 5..now + 7);
            sketch.call("cudaStreamSynchronize", now + 5..now + 10);
            now += 10;
        }
        log(sketch, now, 1_000)
    });
    assert_eq!(report.findings[0].cause, Synchronization);
    assert!(report.findings[0].gain_ns >= Some(micros(19 * 1_000)));
}

#[test]
fn launches_that_the_kernels_would_hide_are_the_fault_of_the_wait() {
    let report = waiting_loop(|sketch, _, now| {
        for at in (now..now + 600).step_by(12) {
            let call = sketch.call("cudaLaunchKernel", at..at + 7);
            sketch.work(SpanKind::Kernel, "tiny", Some(call), at + 10..at + 12);
        }
        now + 600
    });
    assert_eq!(report.findings[0].cause, Synchronization);
    assert!(report.findings.iter().all(|finding| finding.cause != LaunchOverhead));
}
