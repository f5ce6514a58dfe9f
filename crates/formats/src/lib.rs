//! Bytes to recordings and back.
//!
//! [`import`] unpacks files, recognises each by its content, has its format's module read it, and
//! merges the results. [`export`] writes files for other tools, and [`ridge`] Ridgeline's own.

pub mod export;
pub mod ridge;

mod benchmarks;
mod cases;
mod chrome;
mod container;
mod cuzk;
mod decimal;
mod demangle;
mod error;
mod foreign;
mod format;
mod gromacs;
mod import;
mod input;
mod job;
mod json;
mod limits;
mod merge;
mod nccl;
mod ncu;
mod nsys;
mod rocprof;
mod smi;
mod survey;
mod tables;
mod tally;
mod text;
mod transfer;
mod zone;

pub use demangle::demangle;
pub use error::{ImportError, Position, Problem};
pub use import::{ImportOptions, InputFile, import};
pub use job::Job;
pub use limits::Limit;
pub use merge::join_traces;
pub use survey::{survey, unnamed_table};
pub use zone::Zone;
