//! Writes the index. Columns are streamed out, so building needs about 16 bytes a span beside the
//! trace itself.

use std::io::{self, Write};

use indexmap::IndexSet;
use ridgeline_model::timeline::{Activity, Content, Layout};
use ridgeline_model::trace::{CounterKind, FrameId, Span, SpanId, StackId, Symbol};
use ridgeline_model::{Nanos, TimeRange, Trace};
use rustc_hash::FxBuildHasher;

use super::arrange::{Arrangement, arrange};
use super::counters::Bounds;
use super::format::{
    CounterRecord, Footer, LabelRecord, Launch, NONE, Run, SpanRecord, StackRecord, Writer, decode,
    encode,
};
use super::lane::Longest;
use super::pixels::length;
use super::pyramid;
use super::strips::{self, Piece};
use crate::Analysis;
use crate::code::Blamed;

/// Writes the index of an analysis's trace. `out` need not be buffered.
pub fn build(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let (trace, marks) = (analysis.host.trace, analysis.marks());
    let blamed = (!trace.stacks.is_empty()).then(|| Blamed::new(&analysis.host));
    let pieces = strips::pieces(trace, analysis.all_stalls(), blamed.as_ref());
    let first_device_name = (trace.strings.len() + trace.details.len()) as u32;
    let arrangement = arrange(trace, &pieces, first_device_name);
    let extent = extent(trace);
    let mut builder = Builder {
        trace,
        pieces: &pieces,
        writer: Writer::new(out),
        footer: Footer {
            extent: [extent.start.0, extent.end.0],
            span_count: trace.spans.len() as u64,
            ..Footer::default()
        },
    };
    let mut ids = vec![0; arrangement.entries.len()];
    for (id, entry) in (0..).zip(&arrangement.entries) {
        ids[*entry as usize] = id;
    }
    builder.write_spans(&arrangement.entries, blamed.as_ref())?;
    builder.footer.waits = builder.writer.slice(&marks.wait_records())?;
    builder.footer.path = builder.writer.slice(&marks.path_records(trace, &arrangement))?;
    builder.write_layout(arrangement, extent)?;
    builder.write_times(&ids)?;
    builder.write_labels(ids)?;
    builder.write_counters(extent)?;
    builder.write_texts()?;
    builder.writer.finish(&builder.footer)
}

/// The trace's extent, a nanosecond longer if that takes in an instant or a reading at its end.
fn extent(trace: &Trace) -> TimeRange {
    let Some(extent) = trace.extent() else {
        return TimeRange::default();
    };
    let last_starts = trace.spans.last().map(|span| span.start).into_iter();
    let last_readings = (trace.counters.iter()).filter_map(|counter| Some(counter.extent()?.end));
    let ends = last_starts.chain(last_readings).map(|time| time + Nanos(1));
    TimeRange::new(extent.start, ends.fold(extent.end, Nanos::max))
}

/// The first strip, or else the row with the most spans.
fn overview_row(arrangement: &Arrangement) -> Option<u32> {
    let top = arrangement.groups.first()?.tracks.first()?;
    let fullest = (arrangement.lanes.iter()).max_by_key(|lane| lane.entries.positions().len());
    Some(match fullest {
        Some(lane) if top.content != Content::Strip => lane.row,
        _ => top.first_row,
    })
}

struct Builder<'a, W: Write> {
    trace: &'a Trace,
    pieces: &'a [Piece],
    writer: Writer<W>,
    footer: Footer,
}

impl<W: Write> Builder<'_, W> {
    fn write_layout(&mut self, arrangement: Arrangement, extent: TimeRange) -> io::Result<()> {
        self.footer.rows = self.writer.slice(&arrangement.rows)?;
        self.footer.lanes = self.writer.slice(&arrangement.lanes)?;
        let mut layers: Vec<u32> = arrangement.lanes.iter().map(|lane| lane.activity).collect();
        layers.retain(|activity| *activity != NONE);
        layers.sort_unstable();
        layers.dedup();
        let layout = Layout {
            extent,
            span_count: self.trace.spans.len() as u64,
            legend: layers.into_iter().map(decode).collect(),
            overview_row: overview_row(&arrangement),
            groups: arrangement.groups,
        };
        self.footer.layout = self.writer.slice(&serde_json::to_vec(&layout)?)?;
        Ok(())
    }

    fn write_spans(&mut self, entries: &[u32], blamed: Option<&Blamed>) -> io::Result<()> {
        let first_detail = self.trace.strings.len();
        let id = |span: Option<SpanId>| span.map_or(NONE, |id| id.index() as u32);
        let detail = |span: &Span| span.detail.map(|id| (first_detail + id.index()) as u32);
        let spans = self.trace.spans.iter();
        let position = |stack: Option<StackId>| stack.map_or(NONE, |id| id.index() as u32);
        let stack = |span: &Span| blamed?.stack_of(span);
        let links = spans.map(|span| (detail(span).unwrap_or(NONE), id(span.launch), stack(span)));
        let links = links.chain(self.pieces.iter().map(|it| (NONE, id(it.culprit), it.stack)));
        let records = links.zip(entries).map(|((detail, origin, stack), entry)| SpanRecord {
            entry: *entry,
            detail,
            origin,
            stack: position(stack),
        });
        self.footer.spans = self.writer.column(records)?;

        let first_frame = first_detail + self.trace.details.len() + self.trace.devices.len();
        let stacks = self.trace.stacks.iter().map(|stack| StackRecord {
            parent: position(stack.parent),
            frame: (first_frame + stack.frame.index()) as u32,
        });
        self.footer.stacks = self.writer.column(stacks)?;

        let mut launches: Vec<Launch> = (0..)
            .zip(&self.trace.spans)
            .filter_map(|(work, span)| {
                let call = span.launch?.index() as u32;
                Some(Launch { call, work })
            })
            .collect();
        launches.sort_unstable();
        self.footer.launches = self.writer.slice(&launches)?;
        Ok(())
    }

    /// `ids` is each entry's id.
    fn write_times(&mut self, ids: &[u32]) -> io::Result<()> {
        let (spans, pieces) = (&self.trace.spans, self.pieces);
        let range = |id: &u32| match spans.get(*id as usize) {
            Some(span) => span.range(),
            None => pieces[*id as usize - spans.len()].range,
        };
        self.footer.entry_ids = self.writer.slice(ids)?;
        self.footer.starts = self.writer.column(ids.iter().map(|id| range(id).start.0))?;

        let mut longest = pyramid::Builder::new();
        let mut total = 0_u64;
        let totals = (0..).zip(ids).map(|(entry, id)| {
            let duration = length(range(id));
            longest.push(Longest { duration, entry });
            total = total.wrapping_add(duration);
            total
        });
        self.footer.busy_before = self.writer.column([0].into_iter().chain(totals))?;
        self.footer.longest = self.writer.slice(&longest.finish())?;
        Ok(())
    }

    fn write_labels(&mut self, ids: Vec<u32>) -> io::Result<()> {
        let spans = self.trace.spans.iter();
        let keys = spans.map(|span| (Some(span.name), Activity::Span(span.kind)));
        let keys = keys.chain(self.pieces.iter().map(|piece| (piece.name, piece.activity)));
        let mut distinct: IndexSet<(Option<Symbol>, Activity), FxBuildHasher> = IndexSet::default();
        let labels: Vec<u32> = keys.map(|key| distinct.insert_full(key).0 as u32).collect();
        let by_entry = ids.iter().map(|id| labels[*id as usize]);
        self.footer.entry_labels = self.writer.column(by_entry)?;

        // A counting sort, into the room that the ids no longer need.
        let labels = &labels[..self.trace.spans.len()];
        let mut runs = vec![Run::default(); distinct.len()];
        labels.iter().for_each(|label| runs[*label as usize].end += 1);
        let mut start = 0;
        for run in &mut runs {
            let count = std::mem::replace(run, Run { start, end: start }).end;
            start += count;
        }
        let mut postings = ids;
        for (id, label) in (0..).zip(labels) {
            let run = &mut runs[*label as usize];
            postings[run.end as usize] = id;
            run.end += 1;
        }
        self.footer.postings = self.writer.slice(&postings[..labels.len()])?;

        let records = distinct.iter().zip(runs);
        let records = records.map(|((name, activity), postings)| LabelRecord {
            name: name.map_or(NONE, |name| name.index() as u32),
            activity: encode(*activity),
            postings,
        });
        self.footer.labels = self.writer.column(records)?;
        Ok(())
    }

    fn write_counters(&mut self, extent: TimeRange) -> io::Result<()> {
        let counters = &self.trace.counters;
        let mut end = 0;
        let records = counters.iter().map(|counter| {
            end += counter.points.len();
            // A program's own counter is written when it changes, so its last value stands.
            // Telemetry is sampled, and says nothing about the time after its last sample.
            let until = match counter.extent() {
                Some(sampled) if counter.kind != CounterKind::Other => sampled.end + Nanos(1),
                _ => extent.end,
            };
            CounterRecord {
                readings: Run::new(end - counter.points.len(), end),
                until: until.0,
                is_flags: (counter.kind == CounterKind::ThrottleReasons).into(),
            }
        });
        self.footer.counters = self.writer.column(records)?;

        let points = || counters.iter().flat_map(|counter| &counter.points);
        self.footer.reading_times = self.writer.column(points().map(|(time, _)| time.0))?;
        self.footer.reading_values = self.writer.column(points().map(|(_, value)| *value))?;
        let mut bounds = pyramid::Builder::new();
        points().for_each(|(_, value)| bounds.push(Bounds::of(*value)));
        self.footer.reading_bounds = self.writer.slice(&bounds.finish())?;
        Ok(())
    }

    fn write_texts(&mut self) -> io::Result<()> {
        let mut offsets = vec![0];
        let mut end = 0;
        let mut add = |text: &[u8]| {
            end += text.len() as u64;
            offsets.push(end);
            self.writer.append(text)
        };
        for text in &self.trace.strings {
            add(text.as_bytes())?;
        }
        for detail in &self.trace.details {
            add(&serde_json::to_vec(detail)?)?;
        }
        for device in &self.trace.devices {
            add(device.label().as_bytes())?;
        }
        for frame in (0..self.trace.frames.len()).map(FrameId::new) {
            add(&serde_json::to_vec(&self.trace.code_frame(frame))?)?;
        }
        self.footer.texts = self.writer.end_column()?;
        self.footer.text_offsets = self.writer.slice(&offsets)?;
        Ok(())
    }
}
