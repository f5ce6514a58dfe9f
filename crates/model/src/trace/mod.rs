//! What happened when: spans on tracks, the links from device work to its launch, and counters.
//!
//! A trace can hold tens of millions of spans, so a span is a small fixed record and everything
//! that repeats (names, launch shapes) is stored once and named by a 32-bit id.

mod builder;
mod counter;
mod edge;
mod futex;
mod migration;
mod span;
mod stack;
mod track;

pub use builder::TraceBuilder;
pub use counter::{Counter, CounterKind, throttle};
pub use edge::{Edge, EdgeKind, StreamRole, SyncCall};
pub use futex::FutexWait;
pub use migration::Migration;
pub use span::{CopyDirection, Detail, HostMemory, LaunchShape, Span, SpanKind, Transfer};
pub use stack::{Frame, Language, Sample, Stack};
pub use track::{Process, TraceDevice, Track, TrackKind};

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::TimeRange;

/// The timeline of a recording. Make one with a [`TraceBuilder`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// The time that is zero on this trace's clock, in nanoseconds since 1970, where known.
    pub origin_unix_ns: Option<i64>,
    /// Whether that time is from a wall clock in an unknown zone, and was read as UTC.
    pub origin_is_local: bool,
    /// How many seconds the host's wall clock was ahead of UTC, where the source says.
    pub utc_offset_s: Option<i32>,
    /// The name of each host, where known. Processes and devices refer to hosts by position.
    pub hosts: Vec<Option<String>>,
    /// How many ranks the job has, present or not, where the source says.
    pub world_size: Option<u32>,
    /// The processes.
    pub processes: Vec<Process>,
    /// The GPUs.
    pub devices: Vec<TraceDevice>,
    /// The rows that spans lie on.
    pub tracks: Vec<Track>,
    /// Every span, ordered by start; of two that start together the longer comes first, so a
    /// parent precedes its children. No span ends before it starts.
    pub spans: Vec<Span>,
    /// The distinct texts that spans, details and frames use.
    pub strings: Vec<String>,
    /// The distinct details that spans have.
    pub details: Vec<Detail>,
    /// The distinct places in the code that stacks have.
    pub frames: Vec<Frame>,
    /// The distinct stacks that spans and samples have, with all of their prefixes.
    pub stacks: Vec<Stack>,
    /// What threads were running, by track and then time. Those of one thread never overlap.
    pub samples: Vec<Sample>,
    /// The waits that the source recorded, in order.
    pub edges: Vec<Edge>,
    /// Sampled quantities.
    pub counters: Vec<Counter>,
}

impl Trace {
    /// Whether there is nothing to draw.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty() && self.counters.is_empty()
    }

    /// From the first to the last time of any span or counter.
    pub fn extent(&self) -> Option<TimeRange> {
        let counters = self.counters.iter().filter_map(Counter::extent);
        self.spans.iter().map(Span::range).chain(counters).reduce(TimeRange::hull)
    }

    /// Every span with its id, in time order.
    pub fn spans_with_ids(&self) -> impl Iterator<Item = (SpanId, &Span)> {
        self.spans.iter().enumerate().map(|(index, span)| (SpanId::new(index), span))
    }

    /// A span's name.
    #[inline]
    pub fn name(&self, span: &Span) -> &str {
        &self[span.name]
    }

    /// A span's details, if it has any.
    #[inline]
    pub fn detail(&self, span: &Span) -> Option<&Detail> {
        span.detail.map(|id| &self[id])
    }

    /// The GPU that a span occupies, if it is a kernel, graph, copy or memset on a stream.
    #[inline]
    pub fn device_of(&self, span: &Span) -> Option<DeviceId> {
        match self[span.track].kind {
            TrackKind::Stream { device } if span.kind.is_device_work() => Some(device),
            _ => None,
        }
    }
}

/// Declares the id type of one of a trace's tables, and lets the trace be indexed by it.
macro_rules! table_id {
    ($(#[$doc:meta])* $id:ident, $table:ident, $row:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(
            /// The position plus one, so that an absent id takes no extra room.
            NonZeroU32,
        );

        impl $id {
            /// The id of the row at `index`. Importers keep tables far below 2^32 rows.
            #[inline]
            pub fn new(index: usize) -> Self {
                let index = u32::try_from(index).expect("a trace's tables have under 2^32 rows");
                Self(NonZeroU32::MIN.saturating_add(index))
            }

            /// The row's position in its table.
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl Index<$id> for Trace {
            type Output = $row;
            #[inline]
            fn index(&self, id: $id) -> &$row {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$id> for Trace {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $row {
                &mut self.$table[id.index()]
            }
        }
    };
}

table_id!(
    /// A row of [`Trace::processes`].
    ProcessId, processes, Process
);
table_id!(
    /// A row of [`Trace::devices`].
    DeviceId, devices, TraceDevice
);
table_id!(
    /// A row of [`Trace::tracks`].
    TrackId, tracks, Track
);
table_id!(
    /// A row of [`Trace::spans`].
    SpanId, spans, Span
);
table_id!(
    /// A row of [`Trace::strings`].
    Symbol, strings, String
);
table_id!(
    /// A row of [`Trace::details`].
    DetailId, details, Detail
);
table_id!(
    /// A row of [`Trace::frames`].
    FrameId, frames, Frame
);
table_id!(
    /// A row of [`Trace::stacks`].
    StackId, stacks, Stack
);
