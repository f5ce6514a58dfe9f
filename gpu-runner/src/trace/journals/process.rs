//! The journals of one process, within which ids of ranges, devices and calls have their meaning.

use std::io;
use std::ops::Range;

use ridgeline_model::trace::{
    Detail, DeviceId, LaunchShape, Migration, ProcessId, Span, SpanKind, StreamRole, Symbol,
    SyncCall, TraceBuilder, TrackId, TrackKind, Transfer,
};
use ridgeline_model::{Device, TimeRange};
use ridgeline_stacks::Stacks;
use ridgeline_tracer::{DeviceWork, Event, JournalFile, TextId};
use rustc_hash::FxHashMap;

use super::graphs::Graphs;
use super::outline::Outline;
use super::stacks::CallStacks;
use super::{Notes, names};
use crate::trace::window::Window;

/// The track of ranges that end on another thread than they began on.
const SHARED_RANGES: &str = "Ranges across threads";

/// Adds one process's events.
pub fn add_to(
    builder: &mut TraceBuilder,
    journals: &[JournalFile],
    window: &Window,
    gpus: &[Device],
    stacks: &mut Stacks,
    notes: &mut Notes,
) -> io::Result<()> {
    let mut reader = Reader {
        process: builder.process(0, &journals[0].process.to_string()),
        outline: Outline::read(journals, window, notes)?,
        builder,
        window,
        gpus,
        notes,
        stacks: CallStacks::new(stacks),
        graphs: Graphs::default(),
        texts: Vec::new(),
        symbols: Vec::new(),
        threads: FxHashMap::default(),
        streams: FxHashMap::default(),
    };
    for journal in journals {
        reader.texts.clear();
        reader.symbols.clear();
        reader.stacks.begin_journal();
        for event in journal.events()? {
            reader.add(event);
        }
    }
    let trace = &mut reader.builder.trace;
    trace[reader.process].call_cost = reader.outline.call_cost();
    reader.graphs.add_to(trace);
    Ok(())
}

struct Reader<'a> {
    builder: &'a mut TraceBuilder,
    window: &'a Window,
    gpus: &'a [Device],
    notes: &'a mut Notes,
    process: ProcessId,
    outline: Outline,
    stacks: CallStacks<'a>,
    graphs: Graphs,
    /// The current journal's texts, and the symbol of each that has been used.
    texts: Vec<String>,
    symbols: Vec<Option<Symbol>>,
    threads: FxHashMap<u32, TrackId>,
    streams: FxHashMap<(u32, u32), TrackId>,
}

impl Reader<'_> {
    /// Gives `None` for an event that is left out.
    fn add(&mut self, event: Event) -> Option<()> {
        match event {
            Event::Text { text } => {
                self.texts.push(text);
                self.symbols.push(None);
            }
            Event::Kernel { work, name, grid, block, registers, shared_bytes } => {
                let (registers, shared_bytes) = (Some(registers), Some(shared_bytes));
                let shape = Some(LaunchShape { grid, block, registers, shared_bytes });
                let (range, name) = (self.device_time(work)?, self.symbol(name)?);
                self.add_work(
                    work,
                    range,
                    SpanKind::Kernel,
                    name,
                    Detail { shape, ..Detail::default() },
                );
            }
            Event::Copy { work, direction, source, destination, bytes } => {
                let name = names::copy_name(direction, source, destination);
                let transfer = names::transfer(direction, source, destination, bytes);
                self.add_transfer(work, SpanKind::Copy, &name, transfer)?;
            }
            Event::Memset { work, bytes } => {
                let transfer = Transfer { bytes: Some(bytes), ..Transfer::default() };
                self.add_transfer(work, SpanKind::Memset, "Memset (Device)", transfer)?;
            }
            Event::Call { thread, start, end, name, correlation, stack } => {
                let span = self.host_span(thread, SpanKind::Api, name, start..end)?;
                let call = self.builder.push(span);
                self.stacks.attach(call, stack);
                self.graphs.note_call(correlation, call);
                self.builder.correlate_call(self.process, correlation.into(), call);
            }
            Event::Polls { thread, start, end, name, stack, count } => {
                let span = self.host_span(thread, SpanKind::Api, name, start..end)?;
                let detail = (count > 1).then(|| {
                    let calls = ["calls", &count.to_string()].map(|it| self.builder.intern(it));
                    self.builder.detail(&Detail { args: vec![calls.into()], ..Detail::default() })
                });
                self.stacks.attach(self.builder.push(Span { detail, ..span }), stack);
            }
            Event::Migration { start, end, device, counter, cause, bytes } => {
                let range = Some(start..end).filter(|it| start > 0 && self.window.overlaps(it))?;
                let direction = names::migration_direction(counter);
                let (name, transfer) =
                    Migration::from_cause(cause).describe(direction, Some(bytes));
                let kind = TrackKind::Stream { device: self.device(device) };
                let track = self.builder.track(self.process, kind, Migration::TRACK);
                let span =
                    self.builder.span(track, SpanKind::Copy, &name, self.window.place(range));
                let detail = Detail { transfer: Some(transfer), ..Detail::default() };
                self.builder.trace[span].detail = Some(self.builder.detail(&detail));
            }
            // The tracer's own threads make no calls, and their time costs the program nothing.
            Event::Overhead { thread, start, end, name }
                if self.outline.calling_threads.contains(&thread) =>
            {
                let span = self.host_span(thread, SpanKind::Overhead, name, start..end)?;
                self.builder.push(span);
            }
            Event::RangeStart { thread, time, id, name } => {
                self.add_range(thread, time, id, name)?
            }
            Event::Mark { thread, time, name } => {
                let span = self.host_span(thread, SpanKind::Mark, name, time..time)?;
                self.builder.push(span);
            }
            Event::ThreadName { thread, name } => {
                let track = self.thread(thread);
                self.builder.trace[track].name = self.texts.get(name as usize).cloned();
            }
            Event::EventRecord { correlation, stream, event } => {
                self.synchronize(correlation, SyncCall::Record { stream, event });
            }
            Event::StreamWait { correlation, stream, event } => {
                self.synchronize(correlation, SyncCall::StreamWait { stream, event });
            }
            Event::EventSync { correlation, event } => {
                self.synchronize(correlation, SyncCall::EventSync { event });
            }
            Event::StreamSync { correlation, stream } => {
                self.synchronize(correlation, SyncCall::StreamSync { stream });
            }
            Event::GraphLaunch { correlation, stream } => {
                self.synchronize(correlation, SyncCall::GraphLaunch { stream });
            }
            Event::BlockingStream { stream, legacy } => {
                self.builder.stream_role(self.process, stream, StreamRole::Blocking);
                self.builder.stream_role(self.process, legacy, StreamRole::Legacy);
            }
            Event::Rank { rank } => self.builder.trace[self.process].rank = Some(rank),
            other => self.stacks.read(&other, &self.texts).or(self.graphs.read(&other))?,
        }
        Some(())
    }

    fn synchronize(&mut self, correlation: u32, call: SyncCall) {
        self.builder.synchronize(self.process, correlation.into(), call);
    }

    /// Work that was queued inside the window counts even if it ran after it.
    fn device_time(&mut self, work: DeviceWork) -> Option<TimeRange> {
        if work.start == 0 || work.end == 0 {
            self.notes.untimed += 1;
            return None;
        }
        let time = work.start..work.end;
        let ran_later = work.end >= self.window.captured.start
            && Some(work.correlation) <= self.outline.last_call;
        (self.window.overlaps(&time) || ran_later).then(|| self.window.place(time))
    }

    fn add_transfer(
        &mut self,
        work: DeviceWork,
        kind: SpanKind,
        name: &str,
        transfer: Transfer,
    ) -> Option<()> {
        let (range, name) = (self.device_time(work)?, self.builder.intern(name));
        let detail = Detail { transfer: Some(transfer), ..Detail::default() };
        self.add_work(work, range, kind, name, detail);
        Some(())
    }

    fn add_work(
        &mut self,
        work: DeviceWork,
        range: TimeRange,
        kind: SpanKind,
        name: Symbol,
        detail: Detail,
    ) {
        let span = Span::new(self.stream(work), kind, name, range);
        let detail = Some(self.builder.detail(&detail));
        let span = self.builder.push(Span { detail, ..span });
        self.graphs.note_work(work, span);
        self.builder.correlate_work(self.process, work.correlation.into(), span);
    }

    fn add_range(&mut self, thread: u32, start: i64, id: u64, name: TextId) -> Option<()> {
        let ended = self.outline.range_ends.remove(&id);
        self.notes.unended_ranges += u64::from(ended.is_none());
        let (last_thread, end) = ended.unwrap_or((thread, self.window.captured.end));
        let mut span = self.host_span(thread, SpanKind::Range, name, start..end)?;
        if last_thread != thread {
            span.track = self.builder.track(self.process, TrackKind::Thread, SHARED_RANGES);
        }
        self.builder.push(span);
        Some(())
    }

    fn host_span(
        &mut self,
        thread: u32,
        kind: SpanKind,
        name: TextId,
        time: Range<i64>,
    ) -> Option<Span> {
        // A call that had not returned when the process ended has no times.
        let range = self.window.clip(time.clone()).filter(|_| time.start > 0)?;
        Some(Span::new(self.thread(thread), kind, self.symbol(name)?, range))
    }

    fn symbol(&mut self, id: TextId) -> Option<Symbol> {
        let text = self.texts.get(id as usize)?;
        let intern = || self.builder.intern(&ridgeline_formats::demangle(text));
        Some(*self.symbols[id as usize].get_or_insert_with(intern))
    }

    fn thread(&mut self, id: u32) -> TrackId {
        let new = || self.builder.track(self.process, TrackKind::Thread, &id.to_string());
        *self.threads.entry(id).or_insert_with(new)
    }

    fn stream(&mut self, work: DeviceWork) -> TrackId {
        let key = (work.device, work.stream);
        if let Some(track) = self.streams.get(&key) {
            return *track;
        }
        let kind = TrackKind::Stream { device: self.device(work.device) };
        let track = self.builder.track(self.process, kind, &work.stream.to_string());
        self.streams.insert(key, track);
        track
    }

    /// The GPU that this process calls `number`.
    fn device(&mut self, number: u32) -> DeviceId {
        let Some(gpu) = self.outline.gpus.get(&number) else {
            return self.builder.device(0, number);
        };
        let digits = format!("{:032x}", u128::from_be_bytes(gpu.uuid));
        let is_same = |known: &&Device| known.uuid.replace('-', "").ends_with(&digits);
        let ordinal = self.gpus.iter().find(is_same).map_or(number, |known| known.ordinal);
        let device = self.builder.device(0, ordinal);
        let row = &mut self.builder.trace[device];
        (row.name, row.sm_count) = (gpu.name.clone(), Some(gpu.sm_count));
        device
    }
}
