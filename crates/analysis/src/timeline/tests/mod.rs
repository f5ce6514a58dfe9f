//! The index against plain scans of random traces, and on traces of odd shapes.

mod odd;
mod scans;

use ridgeline_model::timeline::Layout;
use ridgeline_model::trace::{TraceBuilder, TrackId, TrackKind};
use ridgeline_model::{Nanos, Recording, TimeRange, Trace};

use super::{Index, build};
use crate::{Analysis, Options};

fn range(start: i64, end: i64) -> TimeRange {
    TimeRange::new(Nanos(start), Nanos(end))
}

fn built(trace: &Trace) -> Vec<u8> {
    let mut bytes = Vec::new();
    let recording = Recording { trace: trace.clone(), ..Recording::default() };
    build(&Analysis::new(&recording, &Options::default()), &mut bytes).unwrap();
    bytes
}

fn layout(index: &Index) -> Layout {
    serde_json::from_slice(index.layout_json()).unwrap()
}

fn thread(builder: &mut TraceBuilder, id: &str) -> TrackId {
    let process = builder.process(0, "1");
    builder.track(process, TrackKind::Thread, id)
}

fn stream(builder: &mut TraceBuilder, ordinal: u32, id: &str) -> TrackId {
    let (process, device) = (builder.process(0, "1"), builder.device(0, ordinal));
    builder.track(process, TrackKind::Stream { device }, id)
}
