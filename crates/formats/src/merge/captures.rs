//! A trace of graphs being captured, given with a trace of their replay.
//!
//! The capture is no part of the job's time. It is kept for the operators, shapes and stacks that
//! the graphs' kernels lack, just before the replay on the timeline.

use ridgeline_model::trace::{ProcessId, SpanId, SpanKind, TrackKind};
use ridgeline_model::{Nanos, Recording, Source, TimeRange, Trace};
use ridgeline_names::Call;
use rustc_hash::FxHashMap;

use super::shift;

/// Cuts each part that only captures graphs down to its captures, if another part only replays.
/// All parts are on one clock, and the answer is how much later its origin now is.
pub(super) fn set_apart(parts: &mut [Recording], notes: &mut Vec<String>) -> Nanos {
    let graphs: Vec<Graphs> = parts.iter().map(|part| Graphs::of(&part.trace)).collect();
    let replays = parts.iter().zip(&graphs).filter(|(_, it)| it.only_replays());
    let Some(start) = replays.filter_map(|(part, _)| Some(part.trace.extent()?.start)).min() else {
        return Nanos::ZERO;
    };
    let (mut before, mut files) = (start, Vec::new());
    for (part, graphs) in parts.iter_mut().zip(&graphs).rev() {
        if !graphs.only_captures() {
            continue;
        }
        keep_captures(&mut part.trace, &graphs.captures);
        let Some(extent) = part.trace.extent() else { continue };
        shift(&mut part.trace, before - extent.end);
        before -= extent.duration();
        if let Source::Imported { files: own, .. } = &part.header.source {
            files.extend(own.first().cloned());
        }
    }
    notes.extend(files.pop().map(|file| {
        format!(
            "{file}: it captures graphs, so it only serves to name their kernels' operators. The \
             timeline shows its captures just before the replay."
        )
    }));
    if before == start {
        return Nanos::ZERO;
    }
    let first = parts.iter().filter_map(|part| Some(part.trace.extent()?.start)).min();
    let first = first.unwrap_or(before);
    parts.iter_mut().for_each(|part| shift(&mut part.trace, -first));
    first
}

/// What a trace does with graphs.
#[derive(Default)]
pub(crate) struct Graphs {
    replays: bool,
    /// When each process captured, in order.
    captures: FxHashMap<ProcessId, Vec<TimeRange>>,
}

impl Graphs {
    pub fn only_captures(&self) -> bool {
        !self.replays && !self.captures.is_empty()
    }

    pub fn only_replays(&self) -> bool {
        self.replays && self.captures.is_empty()
    }

    pub fn of(trace: &Trace) -> Self {
        let mut graphs = Self::default();
        let mut begun: FxHashMap<ProcessId, Nanos> = FxHashMap::default();
        let mut calls = vec![None; trace.strings.len()];
        for span in trace.spans.iter().filter(|span| span.kind == SpanKind::Api) {
            let process = trace[span.track].process;
            match *calls[span.name.index()].get_or_insert_with(|| Call::of(trace.name(span))) {
                Call::GraphLaunch => graphs.replays = true,
                Call::BeginCapture => drop(begun.entry(process).or_insert(span.start)),
                Call::EndCapture if let Some(start) = begun.remove(&process) => {
                    graphs
                        .captures
                        .entry(process)
                        .or_default()
                        .push(TimeRange::new(start, span.end));
                }
                _ => {}
            }
        }
        graphs
    }
}

/// Keeps the host's spans inside and around the captures, and no work that really ran.
fn keep_captures(trace: &mut Trace, captures: &FxHashMap<ProcessId, Vec<TimeRange>>) {
    let touches = |process: ProcessId, range: TimeRange| {
        let own = captures.get(&process).map_or(&[][..], Vec::as_slice);
        let next = own.get(own.partition_point(|capture| capture.end < range.start));
        next.is_some_and(|capture| capture.start <= range.end)
    };
    let mut is_kept: Vec<bool> = (trace.spans.iter().map(|span| (&trace[span.track], span)))
        .map(|(track, span)| {
            track.kind == TrackKind::Thread && touches(track.process, span.range())
        })
        .collect();
    let ran = trace.spans.iter().filter_map(|span| span.launch);
    ran.for_each(|call: SpanId| is_kept[call.index()] = false);
    let mut kept = (0..).map(SpanId::new);
    let new_ids: Vec<_> =
        is_kept.iter().map(|is_kept| is_kept.then(|| kept.next()).flatten()).collect();
    let (tracks, mut is_kept) = (&trace.tracks, is_kept.into_iter());
    trace.spans.retain(|_| is_kept.next() == Some(true));
    trace.samples.retain(|sample| touches(tracks[sample.track.index()].process, sample.range));
    trace.counters.clear();
    trace.edges =
        trace.edges.iter().filter_map(|edge| edge.renumbered(|id| new_ids[id.index()])).collect();
}
