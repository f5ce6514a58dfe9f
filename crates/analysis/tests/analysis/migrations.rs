//! Page migrations of unified memory, as stalls and as a finding.

use std::ops::Range;

use ridgeline_model::Cause::{self, HostWork, PageMigration, Transfer};
use ridgeline_model::trace::CopyDirection::{self, DeviceToHost, HostToDevice};
use ridgeline_model::trace::Migration::{self, OnDemand, Prefetch};
use ridgeline_model::trace::{Detail, SpanKind};

use crate::sketch::{Sketch, micros};

fn migrate(sketch: &mut Sketch, kind: Migration, way: CopyDirection, times: Range<i64>) {
    let (name, transfer) = kind.describe(way, Some(1 << 20));
    let span = sketch.stream(0, Migration::TRACK).work(SpanKind::Copy, &name, None, times);
    sketch.detail(span, &Detail { transfer: Some(transfer), ..Detail::default() });
    sketch.stream(0, "7");
}

fn total(stalls: &[(Cause, i64)], cause: Cause) -> i64 {
    stalls.iter().filter(|(it, _)| *it == cause).map(|(_, time)| time).sum()
}

#[test]
fn the_gain_is_the_time_of_faults_under_kernels_and_between_them_and_names_who_touched_the_pages() {
    let mut sketch = Sketch::new();
    sketch.kernel("add", 10..1000);
    sketch.call("cudaDeviceSynchronize", 10..1000);
    migrate(&mut sketch, OnDemand, HostToDevice, 100..400);
    for start in [1000, 1500, 2000] {
        migrate(&mut sketch, OnDemand, DeviceToHost, start..start + 100);
    }
    sketch.running(&["main app.cu:9", "check_result app.cu:4"], 1000..2100);
    sketch.kernel("scale", 2105..3000);
    let report = sketch.report();
    let finding = &report.findings[0];
    assert_eq!((finding.cause, finding.gain_ns), (PageMigration, Some(micros(390 + 1100))));
    assert_eq!(finding.culprits[0].frame.function, "check_result");
    assert!(finding.summary.contains("4 migrations") && finding.summary.contains("300 µs"));
}

#[test]
fn slow_host_code_before_a_fault_or_between_two_is_still_host_work() {
    let mut sketch = Sketch::new();
    sketch.kernel("add", 10..1000);
    migrate(&mut sketch, OnDemand, DeviceToHost, 1900..2000);
    migrate(&mut sketch, OnDemand, DeviceToHost, 9000..9100);
    sketch.kernel("scale", 9105..10_000);
    let stalls = sketch.stalls();
    assert_eq!((total(&stalls, PageMigration), total(&stalls, HostWork)), (200, 7900));
}

#[test]
fn a_prefetch_is_an_ordinary_transfer() {
    let mut sketch = Sketch::new();
    sketch.kernel("add", 10..1000);
    migrate(&mut sketch, Prefetch, HostToDevice, 1000..2000);
    sketch.kernel("scale", 2005..3000);
    let stalls = sketch.stalls();
    assert_eq!((total(&stalls, PageMigration), total(&stalls, Transfer)), (0, 1000));
}
