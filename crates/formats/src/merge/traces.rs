//! Joins the tables of traces that are already on one clock.

use indexmap::IndexMap;
use ridgeline_model::Trace;
use ridgeline_model::trace::{
    Counter, DetailId, DeviceId, Frame, FrameId, ProcessId, Sample, Span, SpanId, StackId, Symbol,
    TraceBuilder, TrackId, TrackKind,
};

pub(super) struct Joiner {
    builder: TraceBuilder,
    /// Files that continue one another continue one counter.
    counters: IndexMap<(String, Option<DeviceId>, Option<ProcessId>), Counter>,
}

/// The id in the merged trace of each row of one part's tables.
pub(crate) struct Rows {
    pub processes: Vec<ProcessId>,
    pub devices: Vec<DeviceId>,
    pub tracks: Vec<TrackId>,
}

impl Joiner {
    pub fn new(origin_unix_ns: Option<i64>) -> Self {
        let mut builder = TraceBuilder::default();
        builder.trace.origin_unix_ns = origin_unix_ns;
        Self { builder, counters: IndexMap::new() }
    }

    /// Adds a trace whose hosts stand at the positions `hosts`.
    pub fn add(&mut self, part: Trace, hosts: &[u32]) {
        let builder = &mut self.builder;
        let rows = Rows::add(builder, &part, hosts);
        let symbols: Vec<Symbol> = part.strings.iter().map(|text| builder.intern(text)).collect();
        let stacks = add_stacks(builder, &part, &symbols);
        let add_detail = |mut detail: ridgeline_model::trace::Detail| {
            for (name, value) in &mut detail.args {
                (*name, *value) = (symbols[name.index()], symbols[value.index()]);
            }
            builder.detail(&detail)
        };
        let details: Vec<DetailId> = part.details.into_iter().map(add_detail).collect();

        let first = builder.trace.spans.len();
        builder.trace.spans.extend(part.spans.into_iter().map(|span| Span {
            name: symbols[span.name.index()],
            track: rows.tracks[span.track.index()],
            launch: span.launch.map(|call| SpanId::new(first + call.index())),
            detail: span.detail.map(|detail| details[detail.index()]),
            stack: span.stack.map(|stack| stacks[stack.index()]),
            ..span
        }));
        let moved = |id: SpanId| Some(SpanId::new(first + id.index()));
        builder.trace.edges.extend(part.edges.iter().filter_map(|edge| edge.renumbered(moved)));
        builder.trace.world_size = builder.trace.world_size.max(part.world_size);
        builder.trace.samples.extend(part.samples.into_iter().map(|sample| Sample {
            track: rows.tracks[sample.track.index()],
            stack: stacks[sample.stack.index()],
            ..sample
        }));

        for mut counter in part.counters {
            counter.device = counter.device.map(|id| rows.devices[id.index()]);
            counter.process = counter.process.map(|id| rows.processes[id.index()]);
            let points = std::mem::take(&mut counter.points);
            let key = (counter.name.clone(), counter.device, counter.process);
            self.counters.entry(key).or_insert(counter).points.extend(points);
        }
    }

    pub fn finish(mut self) -> Trace {
        for counter in self.counters.into_values() {
            self.builder.counter(counter);
        }
        self.builder.finish()
    }
}

/// Adds the frames and stacks of `part`, whose texts are now `symbols`, and gives the stacks' ids.
fn add_stacks(builder: &mut TraceBuilder, part: &Trace, symbols: &[Symbol]) -> Vec<StackId> {
    let text = |symbol: Symbol| symbols[symbol.index()];
    let add_frame = |frame: &Frame| {
        let (file, module) = (frame.file.map(text), frame.module.map(text));
        builder.frame(Frame { function: text(frame.function), file, module, ..*frame })
    };
    let frames: Vec<FrameId> = part.frames.iter().map(add_frame).collect();
    let mut stacks: Vec<StackId> = Vec::with_capacity(part.stacks.len());
    for stack in &part.stacks {
        let parent = stack.parent.map(|parent| stacks[parent.index()]);
        stacks.push(builder.stack(parent, frames[stack.frame.index()]));
    }
    stacks
}

impl Rows {
    /// Adds the hosts, processes, devices and tracks of `part` to `builder`.
    pub fn add(builder: &mut TraceBuilder, part: &Trace, hosts: &[u32]) -> Self {
        let mut rows = Self { processes: Vec::new(), devices: Vec::new(), tracks: Vec::new() };
        let host = |own: u32| hosts.get(own as usize).copied().unwrap_or(0);
        for process in &part.processes {
            let id = builder.process(host(process.host), &process.pid);
            let known = &mut builder.trace[id];
            known.name = known.name.take().or_else(|| process.name.clone());
            known.rank = known.rank.or(process.rank);
            known.call_cost = known.call_cost.or(process.call_cost);
            rows.processes.push(id);
        }
        for device in &part.devices {
            let id = builder.device(host(device.host), device.ordinal);
            let known = &mut builder.trace[id];
            known.name = known.name.take().or_else(|| device.name.clone());
            known.sm_count = known.sm_count.or(device.sm_count);
            rows.devices.push(id);
        }
        for (name, position) in part.hosts.iter().zip(hosts) {
            if let Some(known @ None) = builder.trace.hosts.get_mut(*position as usize) {
                known.clone_from(name);
            }
        }
        for index in 0..part.tracks.len() {
            let id = rows.add_track(builder, part, TrackId::new(index));
            rows.tracks.push(id);
        }
        rows
    }

    fn add_track(&self, builder: &mut TraceBuilder, part: &Trace, id: TrackId) -> TrackId {
        let track = &part[id];
        let kind = match track.kind {
            TrackKind::Thread => TrackKind::Thread,
            TrackKind::Stream { device } => {
                TrackKind::Stream { device: self.devices[device.index()] }
            }
            // The thread's own track may stand later in the table, so it is asked for by name.
            TrackKind::ThreadState { thread } => {
                let process = self.processes[part[thread].process.index()];
                let thread = builder.track(process, TrackKind::Thread, &part[thread].id);
                TrackKind::ThreadState { thread }
            }
        };
        let id = builder.track(self.processes[track.process.index()], kind, &track.id);
        let known = &mut builder.trace[id];
        known.name = known.name.take().or_else(|| track.name.clone());
        known.affinity = known.affinity.take().or_else(|| track.affinity.clone());
        id
    }
}
