//! What the dependency graph adds to a timeline: each wait's work, and the critical path.

use bytemuck::{Pod, Zeroable};
use ridgeline_model::timeline::{Awaited, PathStretch, PathView};
use ridgeline_model::trace::{EdgeKind, SpanId, TrackId};
use ridgeline_model::{Nanos, TimeRange, Trace};
use rustc_hash::FxHashMap;

use super::arrange::Arrangement;
use super::format::Index;
use crate::graph::Wait;

/// How many links a span's panel has at most.
const MAX_AWAITED: usize = 16;

/// The waits and the critical path of a trace. The default has neither.
#[derive(Debug, Default)]
pub(crate) struct Marks {
    pub waits: Vec<Wait>,
    /// In time order, each with its track, and its span if it is device work.
    pub path: Vec<(TimeRange, (TrackId, Option<SpanId>))>,
}

/// A span and some work that it waited for, or made a stream wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WaitRecord {
    span: u32,
    work: u32,
    kind: u16,
    is_inferred: u16,
}

/// A stretch of the critical path.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PathRecord {
    start: i64,
    end: i64,
    row: u64,
}

impl Marks {
    pub(super) fn wait_records(&self) -> Vec<WaitRecord> {
        let of_wait = |&Wait { edge, inferred }: &Wait| {
            [edge.to].into_iter().chain(edge.call).map(move |span| WaitRecord {
                span: span.index() as u32,
                work: edge.from.index() as u32,
                kind: edge.kind as u16,
                is_inferred: inferred.into(),
            })
        };
        let mut records: Vec<_> = self.waits.iter().flat_map(of_wait).collect();
        records.sort_unstable();
        records.dedup_by_key(|record| (record.span, record.work));
        records
    }

    pub(super) fn path_records(&self, trace: &Trace, placed: &Arrangement) -> Vec<PathRecord> {
        let mut firsts: Vec<Option<SpanId>> = vec![None; trace.tracks.len()];
        for (id, span) in trace.spans_with_ids() {
            firsts[span.track.index()].get_or_insert(id);
        }
        let record = |&(range, (track, work)): &(TimeRange, (TrackId, Option<SpanId>))| {
            let entry = placed.entries[work.or(firsts[track.index()])?.index()];
            let lane = placed.lanes.partition_point(|lane| lane.entries.end <= entry);
            Some(PathRecord {
                start: range.start.0,
                end: range.end.0,
                row: placed.lanes[lane].row.into(),
            })
        };
        self.path.iter().filter_map(record).collect()
    }
}

impl Index<'_> {
    pub(super) fn awaited(&self, id: u32) -> Vec<Awaited> {
        let rest = &self.waits[self.waits.partition_point(|wait| wait.span < id)..];
        let awaited = |wait: &WaitRecord| Awaited {
            span: self.placed(wait.work),
            kind: EdgeKind::numbered(wait.kind.into()),
            inferred: wait.is_inferred == 1,
        };
        rest.iter().take_while(|wait| wait.span == id).take(MAX_AWAITED).map(awaited).collect()
    }

    /// Where the critical path lies within `range`, as finely as `pixels` can show.
    pub fn critical_path(&self, range: TimeRange, pixels: u32) -> PathView {
        let pixel = Nanos(range.duration().0 / i64::from(pixels.max(1)));
        let rest = &self.path[self.path.partition_point(|it| it.end <= range.start.0)..];
        let (mut stretches, mut latest) =
            (Vec::<PathStretch>::new(), FxHashMap::<u32, usize>::default());
        for record in rest.iter().take_while(|it| it.start < range.end.0) {
            let (row, range) =
                (record.row as u32, TimeRange::new(Nanos(record.start), Nanos(record.end)));
            match latest.get(&row).map(|at| &mut stretches[*at]) {
                Some(last) if range.start - last.range.end <= pixel => last.range.end = range.end,
                _ => {
                    latest.insert(row, stretches.len());
                    stretches.push(PathStretch { row, range });
                }
            }
        }
        PathView { stretches }
    }
}
