//! Recordings, reports and the API's bodies: the words that every other crate shares.
//!
//! Nothing here does I/O, and all of it builds for WASM.

pub mod api;
pub mod comparison;
pub mod kernel_name;
pub mod listing;
pub mod numeral;
pub mod query;
pub mod report;
pub mod scaling;
pub mod spreadsheet;
pub mod text;
pub mod timeline;
pub mod trace;
pub mod units;

mod cause;
mod code;
mod config;
mod critical_path;
mod device;
mod environment;
mod gpu_time;
mod health;
mod measurement;
mod metric;
mod occupancy;
mod open;
mod paired;
mod ranks;
mod recording;
mod requirements;
mod roof;
mod steps;
mod time;
mod traits;
mod value;
mod workload;

pub use cause::Cause;
pub use code::{CallNode, Code, CodeFrame, CodeTimes, Culprit, FunctionTime};
pub use comparison::Comparison;
pub use config::{Budget, Config, ConfigError};
pub use critical_path::{Change, PathKind, PathPart, WhatIf};
pub use device::{Device, DeviceChoice, DeviceKind};
pub use environment::{Environment, Fact, Gpu, Host, Neighbour, PcieLink, Slurm};
pub use gpu_time::{GpuTime, GpuTimeChange, GpuTimeRow, Split, SplitChange};
pub use health::{Check, CheckStatus};
pub use measurement::{
    Arithmetic, CaseStatus, Clock, Measurement, Repetition, Work, WorkOrigin, case_labels,
};
pub use metric::{Metric, MetricReport};
pub use occupancy::{CaseKernel, KernelUse, Limiter, Occupancy};
pub use paired::{Paired, Variant};
pub use ranks::{Collective, Rank, Ranks};
pub use recording::{Header, LogLine, Recording, Source};
pub use report::Report;
pub use requirements::Requirements;
pub use roof::{Limit, MemoryLevel, Roof, RoofOrigin};
pub use steps::{Step, StepSource, StepsReport};
pub use time::{Nanos, TimeRange};
pub use trace::Trace;
pub use traits::{Contest, Traits, Yardstick};
pub use units::Unit;
pub use value::{Params, Value};
pub use workload::{ParamKind, ParamSpec, WorkloadSpec};

/// The version of Ridgeline that this code is.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
