//! The results of benchmark tools.

pub(crate) mod benchmark_tools;
pub(crate) mod criterion;
pub(crate) mod go;
pub(crate) mod google;
pub(crate) mod hyperfine;
pub(crate) mod nvbandwidth;
pub(crate) mod nvbench;
pub(crate) mod own_table;
pub(crate) mod plain;
pub(crate) mod pytest;

mod fields;
mod json;
mod outcome;
mod totals;
