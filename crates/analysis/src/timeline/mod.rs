//! The timeline's level-of-detail index: [`build`] writes it once, and an [`Index`] answers from
//! those bytes in place, so opening one costs the same whatever its size.
//!
//! Spans are dealt into *lanes* in which none overlap. A lane stores its spans' starts and the
//! running total of their durations, so the busy time of any pixel is two searches and a
//! subtraction. Every query equals a plain scan of the spans, which the tests check.

mod arrange;
mod build;
mod counters;
mod details;
mod format;
mod lane;
mod marks;
mod outline;
mod pack;
mod pixels;
mod pyramid;
mod search;
mod statistics;
mod strips;
mod view;

pub use build::build;
pub use format::{Index, OpenError, VERSION};
pub(crate) use marks::Marks;
pub use search::Seek;

#[cfg(test)]
mod tests;
