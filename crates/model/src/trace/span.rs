//! One stretch of activity, and what is known about it.

use serde::{Deserialize, Serialize};

use super::{DetailId, SpanId, StackId, Symbol, TrackId};
use crate::{Nanos, TimeRange};

/// One stretch of activity on a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// When it began.
    pub start: Nanos,
    /// When it ended.
    pub end: Nanos,
    /// What it is called.
    pub name: Symbol,
    /// Where it lies.
    pub track: TrackId,
    /// What sort of activity it is.
    pub kind: SpanKind,
    /// For device work, the host call that queued it. One call can queue many spans.
    pub launch: Option<SpanId>,
    /// What else is known.
    pub detail: Option<DetailId>,
    /// For a host call or an operator, the stack that made it, where one was taken.
    pub stack: Option<StackId>,
}

impl Span {
    /// A span with no launch link, no details and no stack.
    pub fn new(track: TrackId, kind: SpanKind, name: Symbol, range: TimeRange) -> Self {
        let TimeRange { start, end } = range;
        Self { start, end, name, track, kind, launch: None, detail: None, stack: None }
    }

    /// The time that it covers.
    pub fn range(&self) -> TimeRange {
        TimeRange::new(self.start, self.end)
    }

    /// How long it lasts.
    pub fn duration(&self) -> Nanos {
        self.end - self.start
    }
}

/// What sort of activity a span is. Stored files use the numbers, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum SpanKind {
    /// A kernel on the device.
    Kernel = 0,
    /// A graph on the device, traced only as a whole.
    Graph = 1,
    /// A copy on the device.
    Copy = 2,
    /// A memset on the device.
    Memset = 3,
    /// A host call into CUDA or HIP.
    Api = 4,
    /// A range that the program's author named: NVTX, or a profiler annotation.
    Range = 5,
    /// A framework's operator, such as `aten::mm`.
    Operator = 6,
    /// A function call or any other slice of time.
    Function = 7,
    /// An instant.
    Mark = 8,
    /// A wait for the lock that the span is named after.
    LockWait = 9,
    /// The holding of the lock that the span is named after.
    LockHeld = 10,
    /// A wait for other threads to arrive or finish.
    BarrierWait = 11,
    /// A thread's state: on a CPU.
    Running = 12,
    /// A thread's state: ready, and waiting for a CPU.
    Runnable = 13,
    /// A thread's state: blocked on a futex, as under a mutex or a condition variable.
    /// [`FutexWait::of`](super::FutexWait::of) says which.
    BlockedOnFutex = 14,
    /// A thread's state: blocked on input or output.
    BlockedOnIo = 15,
    /// A thread's state: asleep for any other reason.
    Sleeping = 16,
    /// Time that the profiler itself took.
    Overhead = 17,
}

impl SpanKind {
    /// The name of a span of [`BlockedOnIo`](Self::BlockedOnIo) that is not for a socket or a pipe.
    pub const ON_DISK: &str = "Waiting for a disk";

    /// Every kind, at the position of its number.
    pub const ALL: [Self; 18] = [
        Self::Kernel,
        Self::Graph,
        Self::Copy,
        Self::Memset,
        Self::Api,
        Self::Range,
        Self::Operator,
        Self::Function,
        Self::Mark,
        Self::LockWait,
        Self::LockHeld,
        Self::BarrierWait,
        Self::Running,
        Self::Runnable,
        Self::BlockedOnFutex,
        Self::BlockedOnIo,
        Self::Sleeping,
        Self::Overhead,
    ];

    /// Whether it makes a device busy.
    pub fn is_device_work(self) -> bool {
        matches!(self, Self::Kernel | Self::Graph | Self::Copy | Self::Memset)
    }

    /// Whether it counts as kernel time.
    pub fn is_compute(self) -> bool {
        matches!(self, Self::Kernel | Self::Graph)
    }

    /// Whether it is the state of a thread that wants no CPU.
    pub fn is_blocked(self) -> bool {
        matches!(self, Self::BlockedOnFutex | Self::BlockedOnIo | Self::Sleeping)
    }

    /// The kind's name for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::Kernel => "Kernel",
            Self::Graph => "Graph",
            Self::Copy => "Copy",
            Self::Memset => "Memset",
            Self::Api => "API call",
            Self::Range => "Range",
            Self::Operator => "Operator",
            Self::Function => "Function",
            Self::Mark => "Mark",
            Self::LockWait => "Lock wait",
            Self::LockHeld => "Lock held",
            Self::BarrierWait => "Barrier wait",
            Self::Running => "Running",
            Self::Runnable => "Waiting for a CPU",
            Self::BlockedOnFutex => "Blocked on a futex",
            Self::BlockedOnIo => "Blocked on I/O",
            Self::Sleeping => "Sleeping",
            Self::Overhead => "Profiler overhead",
        }
    }
}

/// What is known about a span beyond its name and time. Equal details are stored once, so nothing
/// that is unique to one span, such as a correlation id, belongs here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Detail {
    /// A kernel's launch shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<LaunchShape>,
    /// What a copy or memset moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transfer: Option<Transfer>,
    /// Anything else, as names and values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<(Symbol, Symbol)>,
}

/// How a kernel was launched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LaunchShape {
    /// Blocks in each dimension.
    pub grid: [u32; 3],
    /// Threads of a block in each dimension.
    pub block: [u32; 3],
    /// Registers of a thread.
    pub registers: Option<u32>,
    /// Shared memory of a block, static and dynamic together.
    pub shared_bytes: Option<u32>,
}

impl LaunchShape {
    /// How many blocks the grid has.
    pub fn blocks(&self) -> u64 {
        self.grid.iter().fold(1, |blocks, side| blocks.saturating_mul(u64::from(*side)))
    }

    /// How many threads a block has.
    pub fn threads(&self) -> u64 {
        self.block.iter().fold(1, |threads, side| threads.saturating_mul(u64::from(*side)))
    }
}

/// What a copy or memset moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Transfer {
    /// Which way; absent for a memset.
    pub direction: Option<CopyDirection>,
    /// The kind of memory on the host's side.
    pub host_memory: Option<HostMemory>,
    /// How much.
    pub bytes: Option<u64>,
}

/// Which way a copy goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum CopyDirection {
    /// An upload.
    HostToDevice,
    /// A download.
    DeviceToHost,
    /// Within one GPU.
    DeviceToDevice,
    /// Between two GPUs.
    Peer,
    /// Within the host.
    HostToHost,
    /// A value of a later release.
    #[serde(other)]
    Other,
}

/// A kind of host memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum HostMemory {
    /// Ordinary memory, which the driver copies through a staging buffer.
    Pageable,
    /// Page-locked memory, which the device reads directly.
    Pinned,
    /// Memory that migrates on demand.
    Managed,
    /// A value of a later release.
    #[serde(other)]
    Other,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_stands_at_its_number() {
        assert!(SpanKind::ALL.iter().enumerate().all(|(at, kind)| *kind as usize == at));
    }

    #[test]
    fn ten_million_spans_fit_in_400_megabytes() {
        assert!(size_of::<Span>() <= 40);
    }
}
