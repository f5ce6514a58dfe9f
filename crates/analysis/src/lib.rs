//! Statistics, comparison, stalls, findings, roofline and the timeline index.

pub mod compare;
pub mod cost;
pub mod history;
pub mod occupancy;
pub mod scaling;
pub mod stalls;
pub mod stats;
pub mod timeline;

mod cards;
mod code;
mod findings;
mod gpu_time;
mod graph;
mod host;
mod intervals;
mod missing;
mod names;
mod origins;
mod parallel;
mod pipeline;
mod ranks;
mod report;
mod roofline;
mod step_function;
mod steps;
mod symptoms;
mod tables;
mod window;
mod words;
mod work;

pub use cards::data_sheet_roofs;
pub use graph::UnknownName;
pub use report::{AllRanks, Analysis, Options, RankDigest, SavedGraph, analyze, health_headline};

/// The version of what is derived from a recording. Whatever is cached under another is stale.
pub const VERSION: u32 = 12;
