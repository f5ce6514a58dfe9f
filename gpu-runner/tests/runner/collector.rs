//! The injected collector, against a mock of CUPTI that the traced program has loaded itself.

use std::sync::LazyLock;

use ridgeline_model::Recording;
use ridgeline_model::trace::{EdgeKind, Migration, SpanId, SpanKind};

use crate::trace::{compile, names, trace};

pub static MOCK: LazyLock<String> =
    LazyLock::new(|| compile("libcupti-mock.so", &["mock_cupti.c", "-shared", "-fPIC"]));
/// The mock's `main` is in the library, so the program is nothing but a link to it.
pub static PROGRAM: LazyLock<String> = LazyLock::new(|| compile("mock_cuda_program", &[&MOCK]));

#[test]
fn every_kernel_is_flushed_when_the_program_exits() {
    let (_, recording) = trace(&["--", &PROGRAM]);
    assert_eq!(names(&recording.trace, SpanKind::Kernel), ["tick()"; 7]);
    assert!(!recording.warnings.concat().contains("missing"));
}

#[test]
fn each_kernel_is_linked_to_the_one_call_that_the_program_made() {
    let (_, Recording { trace, .. }) = trace(&["--", &PROGRAM]);
    assert_eq!(names(&trace, SpanKind::Api), ["cudaLaunchKernel"; 7]);
    let launches: Vec<_> = trace.spans.iter().filter_map(|span| span.launch).collect();
    assert!(launches.len() == 7 && launches.is_sorted_by(|a, b| a < b));
}

#[test]
fn the_timer_saves_kernels_from_a_program_that_is_killed() {
    let (_, recording) = trace(&["--", &PROGRAM, "killed"]);
    assert_eq!(names(&recording.trace, SpanKind::Kernel).len(), 7);
    assert!(recording.warnings[0].contains("did not exit normally"));
}

#[test]
fn the_profiler_calls_bound_the_capture() {
    let (_, recording) = trace(&["--profiler-api", "--", &PROGRAM]);
    assert_eq!(names(&recording.trace, SpanKind::Kernel).len(), 2);
}

#[test]
fn a_program_runs_on_when_cupti_is_not_to_be_had_and_the_warning_names_the_remedy() {
    for (fault, remedy) in
        [("41", "`devtools`"), ("39", "another profiler"), ("stolen", "another profiler")]
    {
        let (output, recording) = trace(&["--", &PROGRAM, fault]);
        assert!(output.status.success());
        assert!(recording.warnings[0].contains(remedy), "{:?}", recording.warnings);
    }
}

#[test]
fn a_spin_of_polls_takes_a_few_spans_and_polls_that_wait_for_nothing_take_none() {
    let (_, Recording { trace, .. }) = trace(&["--", &PROGRAM, "polling"]);
    let polls = trace.spans.iter().filter(|span| trace.name(span) == "cudaStreamQuery");
    let calls = |span| trace.detail(span).map_or(1, |it| trace[it.args[0].1].parse().unwrap());
    let counts: Vec<u64> = polls.map(calls).collect();
    assert_eq!(counts.iter().sum::<u64>(), 100_001);
    assert!((9..1000).contains(&counts.len()), "{}", counts.len());
}

#[test]
fn the_context_is_told_from_the_call_that_creates_it_and_migrations_are_recorded() {
    let (_, Recording { trace, .. }) = trace(&["--", &PROGRAM, "managed"]);
    let calls: Vec<_> = trace.spans.iter().filter(|span| span.kind == SpanKind::Api).collect();
    assert_eq!(
        names(&trace, SpanKind::Api)[..2],
        ["cuDevicePrimaryCtxRetain", "cudaMallocManaged"]
    );
    assert!(calls[0].end <= calls[1].start);
    let moves: Vec<_> = trace.spans.iter().filter_map(|span| Migration::of(&trace, span)).collect();
    assert_eq!(moves, [Migration::OnDemand]);
    assert_eq!(names(&trace, SpanKind::Copy), ["Page migration HtoD"]);
}

#[test]
fn a_refusal_to_record_migrations_costs_nothing_else() {
    let (_, recording) = trace(&["--", &PROGRAM, "managed-refused"]);
    assert_eq!(names(&recording.trace, SpanKind::Kernel).len(), 7);
    assert!(recording.warnings[0].contains("page migrations"), "{:?}", recording.warnings);
}

#[test]
fn events_waits_and_a_graphs_nodes_become_edges() {
    let (_, Recording { trace, .. }) = trace(&["--", &PROGRAM, "streams"]);
    let place = |id: SpanId| {
        (trace.name(&trace[id]), trace[id].launch.map(|_| &*trace[trace[id].track].id))
    };
    let edges: Vec<_> =
        trace.edges.iter().map(|it| (place(it.from), place(it.to), it.kind)).collect();
    let [first, second] = ["1", "2"].map(|stream| ("tick()", Some(stream)));
    let expected = [
        (("cudaLaunchKernel", None), second, EdgeKind::Capture),
        (first, second, EdgeKind::Event),
        (second, ("cudaStreamSynchronize", None), EdgeKind::HostWait),
    ];
    assert_eq!(edges, expected);
}

#[test]
fn a_windows_end_switches_off_the_callbacks_of_launches_and_not_that_of_a_wait_in_progress() {
    let (output, _) = trace(&["--profiler-api", "--", &PROGRAM, "waiting"]);
    assert!(output.status.success(), "{output:?}");
}
