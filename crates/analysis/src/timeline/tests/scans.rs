//! Each query beside the naive one that it must equal.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use proptest::prelude::*;
use ridgeline_model::timeline::{Activity, Content, MARK_PARTS, PlacedSpan, SLICE_PIXELS};
use ridgeline_model::trace::{Counter, CounterKind, SpanKind};

use super::*;
use crate::timeline::Seek;

const NAMES: [&str; 5] = ["gemm", "GEMM_small", "ncclAllReduce", "Übertrag", "copy"];

/// Two GPUs, two threads and a row of states, with spans that overlap in every way.
fn traces() -> impl Strategy<Value = Trace> {
    let length = prop_oneof![3 => 0..4_i64, 3 => 0..40_i64, 1 => 0..900_i64];
    let span = (0..7_usize, 0..NAMES.len(), -500..3000_i64, length, 0..60_u64);
    prop::collection::vec(span, 0..400).prop_map(|spans| {
        let mut builder = TraceBuilder::default();
        let (process, main) = (builder.process(0, "1"), thread(&mut builder, "1"));
        let states = builder.track(process, TrackKind::ThreadState { thread: main }, "1");
        let places = [
            (stream(&mut builder, 0, "7"), SpanKind::Kernel),
            (stream(&mut builder, 0, "7"), SpanKind::Range),
            (stream(&mut builder, 0, "8"), SpanKind::Copy),
            (stream(&mut builder, 1, "7"), SpanKind::Kernel),
            (main, SpanKind::Api),
            (thread(&mut builder, "2"), SpanKind::Operator),
            (states, SpanKind::Running),
        ];
        for (place, name, start, length, correlation) in spans {
            let (track, kind) = places[place];
            let span = builder.span(track, kind, NAMES[name], range(start, start + length));
            if kind == SpanKind::Api {
                builder.correlate_call(process, correlation, span);
            } else if kind.is_device_work() {
                builder.correlate_work(process, correlation, span);
            }
        }
        builder.finish()
    })
}

fn ranges() -> impl Strategy<Value = TimeRange> {
    let length = prop_oneof![1..50_i64, 1..5000_i64];
    (-800..3000_i64, length).prop_map(|(start, length)| range(start, start + length))
}

/// Every span and every piece of a strip, by id.
fn everything(index: &Index) -> Vec<PlacedSpan> {
    (0..).map_while(|id| Some(index.details(id)?.span)).collect()
}

fn overlap(span: TimeRange, range: TimeRange) -> i64 {
    span.intersect(range).map_or(0, |shared| shared.duration().0)
}

fn touches(span: TimeRange, range: TimeRange) -> bool {
    overlap(span, range) > 0 || range.contains(span.start)
}

fn pixels_of(whole: TimeRange, asked: u32) -> Vec<TimeRange> {
    let count = i64::from(asked).min(whole.duration().0);
    let edge = |at| whole.start.0 + whole.duration().0 * at / count;
    (0..count).map(|at| range(edge(at), edge(at + 1))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn every_span_has_a_place_where_it_overlaps_no_other(trace in traces()) {
        let bytes = built(&trace);
        let index = Index::open(&bytes).unwrap();
        let placed = everything(&index);
        prop_assert!(placed.len() >= trace.spans.len());
        for (span, placed) in trace.spans.iter().zip(&placed) {
            prop_assert_eq!(placed.range, span.range());
            prop_assert_eq!(&placed.label.name, trace.name(span));
            prop_assert_eq!(placed.label.activity, Activity::Span(span.kind));
        }
        let tracks = layout(&index).groups.into_iter().flat_map(|group| group.tracks);
        for row in tracks.filter(|it| it.content != Content::States).flat_map(|it| it.rows()) {
            let mut ranges: Vec<_> = placed.iter().filter(|it| it.row == row).map(|it| it.range).collect();
            ranges.sort_unstable();
            prop_assert!(!ranges.is_empty());
            prop_assert!(ranges.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
    }

    #[test]
    fn a_view_equals_a_scan(trace in traces(), shown in ranges(), asked in 1..60_u32) {
        let bytes = built(&trace);
        let index = Index::open(&bytes).unwrap();
        let (placed, pixels) = (everything(&index), pixels_of(shown, asked));
        let wide = pixels.iter().map(|it| it.duration().0).max().unwrap() * i64::from(SLICE_PIXELS);
        let tracks = layout(&index).groups.into_iter().flat_map(|group| group.tracks);
        let rows: Vec<u32> = tracks.filter(|it| it.content != Content::States).flat_map(|it| it.rows()).collect();
        let view = index.view(shown, asked, &rows);
        prop_assert_eq!(view.pixels as usize, pixels.len());

        let mut accounted = 0;
        for (row, lane) in view.rows.iter().flat_map(|row| row.lanes.iter().map(|lane| (row.row, lane))) {
            let is_here = |it: &&PlacedSpan| {
                it.row == row && touches(it.range, shown)
                    && lane.activity.is_none_or(|activity| activity == it.label.activity)
            };
            let (slices, narrow): (Vec<_>, Vec<_>) =
                placed.iter().filter(is_here).partition(|it| it.range.duration().0 >= wide);
            accounted += slices.len() + narrow.len();
            let busy = slices.iter().chain(&narrow).map(|it| overlap(it.range, shown));
            prop_assert_eq!(lane.busy_ns.0, busy.sum::<i64>());
            prop_assert_eq!(
                lane.slices.iter().map(|it| (it.id, it.range, &view.labels[it.label as usize])).collect::<Vec<_>>(),
                slices.iter().map(|it| (it.id, it.range, &it.label)).collect::<Vec<_>>()
            );
            prop_assert_eq!(lane.busy.len(), if narrow.is_empty() { 0 } else { pixels.len() });
            for (at, (busy, pixel)) in lane.busy.iter().zip(&pixels).enumerate() {
                let inside = || narrow.iter().filter(|it| touches(it.range, *pixel));
                let covered: i64 = inside().map(|it| overlap(it.range, *pixel)).sum();
                let share = (covered as f64 / pixel.duration().as_f64() * 255.0).round() as u8;
                let longest = inside().min_by_key(|it| Reverse(it.range.duration()));
                prop_assert_eq!(*busy, share.max(longest.is_some().into()));
                if let Some(longest) = longest {
                    prop_assert_eq!(&view.labels[lane.longest[at] as usize], &longest.label);
                }
            }
        }
        let in_view = placed.iter().filter(|it| rows.contains(&it.row) && touches(it.range, shown));
        prop_assert_eq!(accounted, in_view.count());
    }

    #[test]
    fn a_pick_is_the_longest_span_there(trace in traces(), near in ranges(), row in 0..24_u32) {
        let bytes = built(&trace);
        let index = Index::open(&bytes).unwrap();
        let placed = everything(&index);
        let there = || placed.iter().filter(|it| it.row == row && touches(it.range, near));
        let picked = index.pick(row, near).map(|id| there().find(|it| it.id == id).unwrap());
        prop_assert_eq!(picked.map(|it| it.range.duration()), there().map(|it| it.range.duration()).max());
    }

    #[test]
    fn launch_links_lead_both_ways(trace in traces()) {
        let bytes = built(&trace);
        let index = Index::open(&bytes).unwrap();
        for (id, span) in trace.spans_with_ids() {
            let details = index.details(id.index() as u32).unwrap();
            prop_assert_eq!(details.origin.map(|it| it.id as usize), span.launch.map(|it| it.index()));
            let queued = trace.spans_with_ids().filter(|(_, work)| work.launch == Some(id));
            let queued: Vec<_> = queued.map(|(work, _)| work.index() as u32).collect();
            prop_assert_eq!(details.launched.iter().map(|it| it.id).collect::<Vec<_>>(), queued);
        }
    }

    #[test]
    fn next_and_previous_walk_a_whole_row_in_time_order(trace in traces()) {
        let bytes = built(&trace);
        let index = Index::open(&bytes).unwrap();
        let all: Vec<_> = (0..).map_while(|id| index.details(id)).collect();
        for details in &all {
            if let Some(next) = details.next.map(|id| &all[id as usize]) {
                prop_assert_eq!((next.span.row, next.previous), (details.span.row, Some(details.span.id)));
                prop_assert!(next.span.range.start >= details.span.range.start);
            }
        }
        prop_assert_eq!(all.iter().filter(|it| it.next.is_none()).count(), index.rows.len());
    }

    #[test]
    fn a_search_equals_a_scan(
        trace in traces(),
        text in prop::sample::select(&["gemm", "M_S", "üBER", "c", "absent"][..]),
        id in 0..400_u32,
        time in -600..3100_i64,
    ) {
        let bytes = built(&trace);
        let index = Index::open(&bytes).unwrap();
        let start = |id: u32| trace.spans[id as usize].start;
        let holds = |id: &u32| trace.name(&trace.spans[*id as usize]).to_lowercase().contains(&text.to_lowercase());
        let ids: Vec<u32> = (0..trace.spans.len() as u32).filter(holds).collect();
        let parts = pixels_of(index.extent, MARK_PARTS);
        let marked = (0..parts.len()).filter(|part| ids.iter().any(|id| parts[*part].contains(start(*id))));
        let marks: Vec<u32> = marked.map(|part| (part * 512 / parts.len()) as u32).collect();
        for (seek, position) in [
            (Seek::From(Nanos(time)), ids.iter().position(|it| start(*it).0 >= time).unwrap_or(0)),
            (Seek::After(id), ids.iter().position(|it| *it > id).unwrap_or(0)),
            (Seek::Before(id), ids.iter().rposition(|it| *it < id).unwrap_or(ids.len().saturating_sub(1))),
        ] {
            let matches = index.search(text, seek);
            prop_assert_eq!((matches.count, matches.position), (ids.len() as u64, position as u64));
            prop_assert_eq!(matches.found.map(|it| it.id), ids.get(position).copied());
            prop_assert_eq!(&matches.marks, &marks);
        }
    }

    #[test]
    fn the_top_spans_of_a_range_equal_a_scan(trace in traces(), chosen in ranges()) {
        let bytes = built(&trace);
        let statistics = Index::open(&bytes).unwrap().statistics(chosen);
        for (on_device, top) in [(true, &statistics.device_spans), (false, &statistics.host_spans)] {
            let mut totals: BTreeMap<_, (u64, i64)> = BTreeMap::new();
            for span in trace.spans.iter().filter(|span| touches(span.range(), chosen)) {
                let is_on_thread = trace[span.track].kind == TrackKind::Thread;
                if (on_device && span.kind.is_device_work()) || (!on_device && is_on_thread) {
                    let total = totals.entry((trace.name(span), span.kind.label())).or_default();
                    *total = (total.0 + 1, total.1 + overlap(span.range(), chosen));
                }
            }
            let mut times: Vec<i64> = totals.values().map(|total| total.1).collect();
            times.sort_unstable_by_key(|time| Reverse(*time));
            times.truncate(crate::timeline::statistics::TOP_SPANS);
            prop_assert_eq!(top.iter().take(crate::timeline::statistics::TOP_SPANS).map(|it| it.total_ns.0).collect::<Vec<_>>(), times);
            for it in top {
                prop_assert_eq!(totals[&(it.label.name.as_str(), it.label.activity.label())], (it.count, it.total_ns.0));
            }
        }
    }

    #[test]
    fn a_devices_time_in_a_range_equals_a_count_of_nanoseconds(trace in traces(), chosen in ranges()) {
        let bytes = built(&trace);
        let statistics = Index::open(&bytes).unwrap().statistics(chosen);
        let recording = ridgeline_model::Recording { trace: trace.clone(), ..Default::default() };
        for stalls in crate::Analysis::new(&recording, &Default::default()).all_stalls() {
            let mut instants = vec![None; chosen.duration().0 as usize];
            let mut paint = |span: TimeRange, activity| {
                let inside = span.intersect(chosen).unwrap_or(TimeRange::new(chosen.start, chosen.start));
                instants[(inside.start - chosen.start).0 as usize..(inside.end - chosen.start).0 as usize].fill(Some(activity));
            };
            stalls.stalls.iter().for_each(|stall| paint(stall.range, Activity::Stall(stall.cause)));
            let kernels = || trace.spans.iter().filter(|it| it.kind.is_compute() && trace.device_of(it) == Some(stalls.device));
            kernels().for_each(|kernel| paint(kernel.range(), Activity::Communication));
            kernels().filter(|it| !trace.name(it).starts_with("nccl")).for_each(|it| paint(it.range(), Activity::Kernels));

            let device = statistics.devices.iter().find(|it| it.name == trace[stalls.device].label());
            let parts = device.map_or(&[][..], |device| &device.parts);
            for part in parts {
                prop_assert_eq!(part.ns.0 as usize, instants.iter().filter(|it| **it == Some(part.activity)).count());
            }
            prop_assert_eq!(parts.iter().map(|it| it.ns.0 as usize).sum::<usize>(), instants.iter().flatten().count());
        }
    }

    #[test]
    fn a_counters_levels_equal_a_scan(
        points in prop::collection::vec((0..3000_i64, any::<u8>()), 1..600),
        kind in prop::sample::select(&[CounterKind::Power, CounterKind::ThrottleReasons][..]),
        shown in ranges(),
        asked in 1..40_u32,
    ) {
        let mut builder = TraceBuilder::default();
        let points: Vec<_> = points.iter().map(|(time, value)| (Nanos(*time), f64::from(*value))).collect();
        for points in [vec![(Nanos(0), 999.0); 21], points] {
            builder.counter(Counter { points, ..Counter::new(kind) });
        }
        let trace = builder.finish();
        let points = &trace.counters[1].points;
        let bytes = built(&trace);
        let view = Index::open(&bytes).unwrap().view(shown, asked, &[1]);
        for (at, pixel) in (0..).zip(pixels_of(shown, asked)) {
            let until = |at: usize| points.get(at + 1).map_or(points[at].0 + Nanos(1), |next| next.0);
            let holding = (0..points.len()).filter(|at| touches(TimeRange::new(points[*at].0, until(*at)), pixel));
            let values: Vec<u8> = holding.map(|at| points[at].1 as u8).collect();
            let high = values.iter().copied().reduce(if kind == CounterKind::Power { u8::max } else { |a, b| a | b });
            let level = view.rows[0].levels.iter().find(|level| (level.from..level.to).contains(&at));
            prop_assert_eq!(level.map(|it| (it.low as u8, it.high as u8)), values.iter().copied().min().zip(high));
        }
    }
}
