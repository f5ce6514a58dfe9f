//! The graph of any trace, however odd, plays back as it was recorded.

use proptest::prelude::*;
use ridgeline_model::trace::{Edge, EdgeKind, SpanKind, TraceBuilder, TrackKind};
use ridgeline_model::{Cause, Nanos, Recording, TimeRange};

use super::Plan;
use crate::{Analysis, Options};

const CALLS: [&str; 7] = [
    "cudaLaunchKernel",
    "cudaMemcpy",
    "cudaStreamSynchronize",
    "cudaDeviceSynchronize",
    "cudaStreamWaitEvent",
    "cudaLaunchHostFunc",
    "cudaGraphLaunch",
];

/// A call's name, thread, start and length; then its work's stream, delay and length, and an edge.
type Row = ((usize, usize, i64, i64), (usize, i64, i64), usize);

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let call = (0..CALLS.len() + 2, 0..4_usize, 0..60_i64, 0..12_i64);
    prop::collection::vec((call, (0..4_usize, -2..12_i64, 0..15_i64), 0..60_usize), 1..40)
}

fn recording(rows: &[Row]) -> Recording {
    let range = |start: i64, length: i64| {
        TimeRange::new(Nanos(start * 7_000), Nanos((start + length) * 7_000))
    };
    let mut builder = TraceBuilder::default();
    let mut works = Vec::new();
    for &((name, thread, start, length), (stream, delay, lasts), source) in rows {
        let process = builder.process(0, &(thread / 3).to_string());
        builder.trace[process].call_cost = rows.len().is_multiple_of(2).then_some(Nanos(9_000));
        let thread = builder.track(process, TrackKind::Thread, &thread.to_string());
        let Some(call) = CALLS.get(name) else {
            let kind = if name == CALLS.len() { SpanKind::LockWait } else { SpanKind::LockHeld };
            builder.span(thread, kind, "lock", range(start, length * 2));
            continue;
        };
        let call = builder.span(thread, SpanKind::Api, call, range(start, length));
        let mut to = call;
        if matches!(name, 0 | 1 | 6) {
            let device = builder.device(0, stream as u32 / 2);
            let track = builder.track(process, TrackKind::Stream { device }, &stream.to_string());
            let kind = if name == 1 { SpanKind::Copy } else { SpanKind::Kernel };
            let name = if source % 2 == 0 { "nccl_all_reduce" } else { "work" };
            to = builder.span(track, kind, name, range(start + delay, lasts));
            builder.trace[to].launch = (source % 7 > 0).then_some(call);
            works.push(to);
        }
        let edge = |&from| Edge { to, from, kind: EdgeKind::Event, call: Some(call) };
        builder.trace.edges.extend(works.get(source % 20).map(edge));
    }
    Recording { trace: builder.finish(), ..Recording::default() }
}

fn options(window: Option<(i64, i64)>) -> Options {
    let range =
        |(start, length)| TimeRange::new(Nanos(start * 7_000), Nanos((start + length) * 7_000));
    Options { window: window.map(range), ..Options::default() }
}

proptest! {
    #[test]
    fn replaying_with_no_change_gives_the_recorded_times(
        rows in rows(),
        window in prop::option::of((0..40_i64, 1..50_i64)),
    ) {
        let recording = recording(&rows);
        let analysis = Analysis::new(&recording, &options(window));
        let (graph, plan) = (analysis.graph(), Plan::recorded());
        let replay = graph.replay(&recording.trace, &plan);
        prop_assert_eq!(&replay.times, &graph.as_recorded(&recording.trace).times);
        let spans: Vec<_> = analysis.window.work.iter().map(|work| work.span.duration()).collect();
        prop_assert_eq!(replay.spans(), spans);
        let on_path: Nanos = analysis.report().critical_path.iter().map(|part| part.ns).sum();
        prop_assert_eq!(on_path, graph.range.duration());
    }

    #[test]
    fn no_remedy_makes_anything_later(rows in rows(), chosen in prop::sample::subsequence(&Cause::STALLS, 1..5)) {
        let recording = recording(&rows);
        let analysis = Analysis::new(&recording, &Options::default());
        let fixes: Vec<_> = chosen.into_iter().filter(|cause| Plan::can_fix(*cause)).collect();
        let (graph, plan) = (analysis.graph(), Plan::fixing(&fixes));
        let replay = graph.replay(&recording.trace, &plan);
        prop_assert!(replay.times.iter().zip(&graph.nodes).all(|(new, old)| new.end <= old.range.end));
    }
}
