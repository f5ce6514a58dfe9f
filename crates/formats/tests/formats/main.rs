//! Every format, through the crate's public interface.

mod benchmarks;
mod chrome;
mod chrome_dialects;
mod containers;
mod counters;
mod cuzk;
mod edges;
mod exports;
mod fixtures;
mod gromacs;
mod hostile;
mod kernels;
mod links;
mod listings;
mod merging;
mod nsys;
mod own_tables;
mod released;
mod rocprof;
mod samples;
mod support;
mod surveying;
mod tables;
mod test_runners;
mod zones;
