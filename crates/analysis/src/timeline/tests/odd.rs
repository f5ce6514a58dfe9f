//! Traces of unusual shape, and bytes that are no index.

use ridgeline_model::timeline::Content;
use ridgeline_model::trace::{Counter, CounterKind, Detail, Span, SpanKind, Transfer};

use super::*;
use crate::timeline::{OpenError, Seek, VERSION};

#[test]
fn an_empty_trace_answers_every_question_with_nothing() {
    let bytes = built(&Trace::default());
    let index = Index::open(&bytes).unwrap();
    assert_eq!(layout(&index), Layout::default());
    assert!(index.view(range(0, 9), 9, &[0]).rows[0].lanes.is_empty());
    assert_eq!(index.view(range(9, 0), 9, &[0]).pixels, 0);
    assert_eq!((index.pick(0, range(0, 9)), index.details(0)), (None, None));
    assert_eq!(index.search("a", Seek::Before(0)).count, 0);
    assert!(index.statistics(range(0, 9)).devices.is_empty());
}

#[test]
fn bytes_that_are_cut_short_or_of_another_version_are_refused() {
    let mut bytes = built(&Trace::default());
    for length in 0..bytes.len() {
        assert_eq!(Index::open(&bytes[..length]).err(), Some(OpenError::Damaged));
    }
    let stamp = bytes.len() - 4;
    bytes[stamp..].copy_from_slice(&(VERSION + 1).to_ne_bytes());
    assert_eq!(Index::open(&bytes).err(), Some(OpenError::Version(VERSION + 1)));
}

#[test]
fn spans_across_all_of_time_keep_their_ends() {
    let mut builder = TraceBuilder::default();
    let all = range(i64::MIN, i64::MAX);
    for id in ["1", "2"] {
        let track = thread(&mut builder, id);
        builder.span(track, SpanKind::Range, "always", all);
        builder.span(track, SpanKind::Mark, "last", range(i64::MAX, i64::MAX));
    }
    let bytes = built(&builder.finish());
    let index = Index::open(&bytes).unwrap();
    for shown in [all, range(-5, 5)] {
        assert_eq!(index.view(shown, 100, &[1]).rows[0].lanes[0].slices[0].range, all);
    }
    assert_eq!(index.statistics(all).host_spans[0].total_ns, Nanos(i64::MAX));
    assert_eq!(index.search("last", Seek::After(u32::MAX)).count, 2);
}

#[test]
fn a_lone_instant_can_be_seen_and_picked() {
    let mut builder = TraceBuilder::default();
    let track = thread(&mut builder, "1");
    builder.span(track, SpanKind::Mark, "now", range(7, 7));
    let bytes = built(&builder.finish());
    let index = Index::open(&bytes).unwrap();
    let extent = layout(&index).extent;
    assert_eq!(index.view(extent, 800, &[0]).rows[0].lanes[0].busy, [1]);
    assert_eq!(index.pick(0, extent), Some(0));
}

#[test]
fn thousands_of_threads_and_of_levels_each_get_their_row() {
    let mut builder = TraceBuilder::default();
    let deep = thread(&mut builder, "0");
    for at in 1..=5000 {
        builder.span(deep, SpanKind::Function, "recurse", range(at, 20_000 - at));
        let track = thread(&mut builder, &at.to_string());
        builder.span(track, SpanKind::Function, "work", range(0, 1));
    }
    let bytes = built(&builder.finish());
    let tracks = layout(&Index::open(&bytes).unwrap()).groups.remove(0).tracks;
    assert_eq!((tracks.len(), tracks[0].row_count), (5001, 5000));
    assert_eq!((tracks[10].name.as_str(), tracks[10].first_row), ("Thread 10", 5009));
}

#[test]
fn strips_lead_and_ranges_on_a_stream_stay_apart_from_its_work() {
    let mut builder = TraceBuilder::default();
    builder.counter(Counter { points: vec![(Nanos(3), 80.0)], ..Counter::new(CounterKind::Power) });
    for ordinal in [1, 0] {
        let track = stream(&mut builder, ordinal, "7");
        builder.span(track, SpanKind::Range, "step", range(0, 20));
        builder.span(track, SpanKind::Kernel, "early", range(0, 10));
        builder.span(track, SpanKind::Kernel, "overlapping", range(8, 20));
    }
    let bytes = built(&builder.finish());
    let layout = layout(&Index::open(&bytes).unwrap());
    let tracks: Vec<_> = layout.groups.iter().flat_map(|group| &group.tracks).collect();
    let shapes: Vec<_> = tracks.iter().map(|it| (it.name.as_str(), it.row_count)).collect();
    let (work, ranges) = (("Stream 7", 2), ("Stream 7 ranges", 1));
    assert_eq!(shapes, [("GPU 0", 1), ("GPU 1", 1), work, ranges, work, ranges, ("Power", 1)]);
    assert_eq!((tracks[0].content, layout.overview_row), (Content::Strip, Some(0)));
}

#[test]
fn threads_that_never_ran_come_last_and_namesakes_show_their_pids() {
    let mut builder = TraceBuilder::default();
    for (pid, state) in [("1", SpanKind::BlockedOnFutex), ("2", SpanKind::Running)] {
        let process = builder.process(0, pid);
        builder.trace[process].name = Some("prover".to_owned());
        let thread = builder.track(process, TrackKind::Thread, pid);
        let states = builder.track(process, TrackKind::ThreadState { thread }, pid);
        builder.span(states, state, "state", range(0, 9));
    }
    let bytes = built(&builder.finish());
    let groups = layout(&Index::open(&bytes).unwrap()).groups;
    let names: Vec<_> = groups.iter().map(|group| group.name.as_str()).collect();
    assert_eq!(names, ["prover · pid 2", "prover · pid 1 · idle threads"]);
}

#[test]
fn busy_and_annotated_threads_come_before_those_that_only_wake_now_and_then() {
    let mut builder = TraceBuilder::default();
    let process = builder.process(0, "1");
    for (id, name, awake) in [("1", "pool", 5), ("2", "busy", 60), ("3", "annotated", 5)] {
        let thread = builder.track(process, TrackKind::Thread, id);
        builder.trace[thread].name = Some(name.to_owned());
        let states = builder.track(process, TrackKind::ThreadState { thread }, id);
        builder.span(states, SpanKind::Running, "state", range(0, awake));
        builder.span(states, SpanKind::BlockedOnFutex, "state", range(awake, 100));
        if name == "annotated" {
            builder.span(thread, SpanKind::Range, "load", range(0, 5));
        }
    }
    let bytes = built(&builder.finish());
    let groups = layout(&Index::open(&bytes).unwrap()).groups;
    let names: Vec<_> = groups[0].tracks.iter().map(|track| track.name.as_str()).collect();
    assert_eq!(names, ["busy state", "annotated state", "annotated", "pool state"]);
}

#[test]
fn a_programs_own_counter_keeps_its_last_value_to_the_end() {
    let mut builder = TraceBuilder::default();
    for (kind, time) in [(CounterKind::Other, 0), (CounterKind::Power, 9)] {
        builder.counter(Counter { points: vec![(Nanos(time), 4.0)], ..Counter::new(kind) });
    }
    let bytes = built(&builder.finish());
    let view = Index::open(&bytes).unwrap().view(range(0, 20), 20, &[0, 1]);
    let pixels = |row: usize| view.rows[row].levels[0].from..view.rows[row].levels[0].to;
    assert_eq!((pixels(0), pixels(1)), (0..10, 9..10));
}

#[test]
fn details_keep_a_name_that_a_view_cuts_short() {
    let mut builder = TraceBuilder::default();
    let (track, long) = (stream(&mut builder, 0, "7"), "é".repeat(500));
    let transfer = Some(Transfer { bytes: Some(64), ..Transfer::default() });
    let args = vec![(builder.intern("queue"), builder.intern("high"))];
    let detail = Some(builder.detail(&Detail { shape: None, transfer, args }));
    let span = Span::new(track, SpanKind::Copy, builder.intern(&long), range(0, 9));
    builder.push(Span { detail, ..span });
    let bytes = built(&builder.finish());
    let index = Index::open(&bytes).unwrap();
    let details = index.details(0).unwrap();
    assert_eq!((&details.span.label.name, details.transfer), (&long, transfer));
    assert_eq!(details.args, [("queue".to_owned(), "high".to_owned())]);
    let view = index.view(range(0, 9), 9, &[details.span.row]);
    assert_eq!(view.labels[0].name, "é".repeat(120) + "…");
}
