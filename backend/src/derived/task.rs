//! What the server asks of a child process, and what the child leaves behind.

use std::path::{Path, PathBuf};

use ridgeline_analysis::compare::{Digest, LaunchShare};
use ridgeline_model::api::ImportHints;
use ridgeline_model::{Change, Roof, TimeRange};
use serde::{Deserialize, Serialize};

/// The child's exit status when the fault is the input's. Its standard output then has the reason.
pub const REFUSED: i32 = 2;
/// The child's exit status when the disk is full.
pub const DISK_FULL: i32 = 3;

/// The one line of JSON that a child reads.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub task: Task,
    /// An empty folder to write in.
    pub output: PathBuf,
    pub memory_bytes: u64,
    /// Keys the stand-ins for what a share link hides.
    pub salt: String,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Reads files, each a name and a path. Leaves the recording as the product, and its parts.
    /// `roofs` are those measured on the team's cards, by model.
    Import { files: Vec<(String, PathBuf)>, hints: ImportHints, roofs: Vec<(String, Vec<Roof>)> },
    /// Leaves a `Survey` of the files, which may be cut short, as the product.
    Survey { files: Vec<(String, PathBuf)> },
    /// Leaves the start of a table whose columns need names as the product.
    HeaderlessRows { files: Vec<(String, PathBuf)> },
    /// Leaves the parts.
    Derive { recording: PathBuf, view: View },
    /// Leaves the report of a stretch of the trace, or of the whole, as the product.
    Window { recording: PathBuf, view: View, of_base: bool, window: Option<TimeRange> },
    /// Leaves a `WhatIf`, or why there is none, as the product.
    WhatIf {
        recording: PathBuf,
        view: View,
        of_base: bool,
        window: Option<TimeRange>,
        whole: bool,
        /// The [`Part::Graph`], where the window is the usual one.
        graph: Option<PathBuf>,
        changes: Vec<Change>,
    },
    /// Leaves a [`WindowDigest`] of a part of the trace as the product.
    Digest { recording: PathBuf, view: View, of_base: bool, extent: Extent },
    /// Leaves the trace, as Chrome JSON, as the product.
    ExportTrace { recording: PathBuf, view: View, of_base: bool },
    /// Leaves a `QueryResult` as the product. No view of a share link is ever queried.
    Query { recording: PathBuf, of_base: bool, sql: String },
}

/// A part of a trace.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Extent {
    Time(TimeRange),
    Launches(LaunchShare),
}

/// What a comparison needs of a part of a trace.
#[derive(Clone, Serialize, Deserialize)]
pub struct WindowDigest {
    pub digest: Digest,
    /// The part in time and in launches. A trace with no kernels has neither, and counts whole.
    pub window: Option<(TimeRange, LaunchShare)>,
}

impl Task {
    /// The folder of [`Part`]s in a task's output.
    pub fn parts(output: &Path) -> PathBuf {
        output.join("parts")
    }

    /// The folder, among a paired run's parts, with those of its base variant.
    pub fn base_parts(parts: &Path) -> PathBuf {
        parts.join("base")
    }

    /// The single file in a task's output.
    pub fn product(output: &Path) -> PathBuf {
        output.join("product")
    }
}

/// Which copy of a recording something is derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum View {
    /// The recording itself, for those who are signed in.
    Own,
    /// The allow-listed copy, for share links.
    Shared,
}

impl View {
    pub fn name(self) -> &'static str {
        match self {
            Self::Own => "own",
            Self::Shared => "shared",
        }
    }
}

/// One cached file of a view.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// A [`Summary`](crate::store::Summary).
    Summary,
    Report,
    /// What comparisons need.
    Digest,
    /// The timeline's index.
    Timeline,
    /// The dependency graph of the report's window, for what-ifs.
    Graph,
    /// A `RunConfig`, or `null`.
    Config,
    /// A `RunLog`.
    Log,
    /// A line of `Samples` for each measurement.
    Samples,
    /// A line of `Listings` for each measurement.
    Listings,
    Csv,
}

impl Part {
    pub fn path(self, folder: &Path) -> PathBuf {
        folder.join(match self {
            Self::Summary => "summary.json",
            Self::Report => "report.json",
            Self::Digest => "digest.json",
            Self::Timeline => "timeline.index",
            Self::Graph => "graph.bin",
            Self::Config => "config.json",
            Self::Log => "log.json",
            Self::Samples => "samples.jsonl",
            Self::Listings => "listings.jsonl",
            Self::Csv => "measurements.csv",
        })
    }
}
