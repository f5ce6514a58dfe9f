//! Who a span belongs to: tracks, processes and devices.

use serde::{Deserialize, Serialize};

use super::{DeviceId, ProcessId, TrackId};
use crate::Nanos;

/// A row of the timeline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Track {
    /// The process that it belongs to.
    pub process: ProcessId,
    /// What it stands for.
    pub kind: TrackKind,
    /// The thread or stream id, as the source wrote it.
    pub id: String,
    /// The name that the program gave it.
    pub name: Option<String>,
    /// For a thread, the CPUs that it was allowed on.
    pub affinity: Option<Vec<u32>>,
}

impl Track {
    /// The track's name, or else its id with a word for what it is.
    pub fn label(&self) -> String {
        let numeric = self.id.parse::<i128>().is_ok();
        match (&self.name, self.kind) {
            (Some(name), _) => name.clone(),
            (None, _) if !numeric && !self.id.is_empty() => self.id.clone(),
            (None, TrackKind::Stream { .. }) => format!("Stream {}", self.id).trim_end().into(),
            (None, _) => format!("Thread {}", self.id).trim_end().into(),
        }
    }
}

/// What a track stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TrackKind {
    /// A GPU's stream. Besides device work it may hold ranges, which are not work.
    Stream {
        /// The GPU.
        device: DeviceId,
    },
    /// What the scheduler had a thread doing; its spans do not overlap.
    ThreadState {
        /// The thread's own track.
        thread: TrackId,
    },
    /// A host thread, with nested spans. A later release's kind of track is shown as one.
    #[serde(other)]
    Thread,
}

/// A process on a host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// The process's host's position in the trace's hosts.
    pub host: u32,
    /// The process's id, as the source wrote it.
    pub pid: String,
    /// The process's name.
    pub name: Option<String>,
    /// The process's rank in a distributed job.
    pub rank: Option<u32>,
    /// What tracing added to each recorded API call on the calling thread, where that was measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_cost: Option<Nanos>,
}

impl Process {
    /// The process's name and rank, or else its id.
    pub fn label(&self) -> String {
        let name = match &self.name {
            Some(name) => name.clone(),
            None => format!("Process {}", self.pid).trim_end().to_owned(),
        };
        match self.rank {
            Some(rank) => format!("{name} (rank {rank})"),
            None => name,
        }
    }
}

/// A GPU as a trace knows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TraceDevice {
    /// The GPU's host's position in the trace's hosts.
    pub host: u32,
    /// The GPU's number on that host.
    pub ordinal: u32,
    /// The GPU's model.
    pub name: Option<String>,
    /// How many multiprocessors it has.
    pub sm_count: Option<u32>,
}

impl TraceDevice {
    /// The GPU's id in a report: its number, after the host's position on any host but the first.
    pub fn id(&self) -> String {
        crate::environment::gpu_id(self.host, self.ordinal)
    }

    /// What sentences call it, such as "GPU 1". It never holds a host's name.
    pub fn label(&self) -> String {
        format!("GPU {}", self.id())
    }
}
