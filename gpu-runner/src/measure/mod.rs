//! The measuring loop, which runs in a repetition's own process.
//!
//! A workload gets a [`Case`], sets up an [`Operation`] and hands it to [`Case::measure`].

pub mod spans;

mod case;
mod cold;
mod counted;
mod crop;
mod events;
mod hold;
mod insight;
mod phases;
mod stopping;
mod timer;
mod traced;

pub use case::{Case, CaseOutput, Pass, Settings, Skip, ensure_gpu_memory, ensure_host_memory};
pub(crate) use crop::points_during;
pub(crate) use hold::program;
pub use insight::Insight;

use std::time::Duration;

use anyhow::Result;
use ridgeline_model::trace::{SpanKind, Transfer};
use ridgeline_model::{Clock, Metric, Trace, Work};

/// How the reason of a case that gave a wrong answer begins.
pub const WRONG_RESULT: &str = "verification failed";

/// Something that can be done again and again, and checked.
pub trait Operation {
    /// What doing it once computes and moves.
    fn work(&self) -> Work;

    /// Does it once. On a GPU this only queues the work on the case's stream.
    fn run(&mut self) -> Result<()>;

    /// Does it once more, from known input into a spoilt output, and compares the result with an
    /// independent reference. A wrong result is an error that says how it is wrong.
    fn verify(&mut self) -> Result<()>;

    /// Whether [`verify`](Self::verify) has a reference. Without one, it is marked unverified.
    fn has_reference(&self) -> bool {
        true
    }

    /// Whether its time on the host ends when [`run`](Self::run) returns, with the device still busy.
    fn ends_at_return(&self) -> bool {
        false
    }

    /// Whether the spread of its samples is the result, so that a steady median does not end them.
    fn is_distribution(&self) -> bool {
        false
    }

    /// How long the device rests after each run, where its rate in bursts is what is asked for.
    fn rest(&self) -> Duration {
        Duration::ZERO
    }

    /// How many like steps one [`run`](Self::run) takes, where the time of one is what is reported.
    fn steps(&self) -> u32 {
        1
    }

    /// Which clock times it on a GPU. Work that waits for the device must answer [`Clock::Host`].
    fn clock(&self) -> Clock {
        Clock::Device
    }

    /// What it is on the device, for a timeline that has to be made without CUPTI.
    fn device_activity(&self) -> (SpanKind, Option<Transfer>) {
        (SpanKind::Kernel, None)
    }

    /// Whether one [`run`](Self::run) is a whole timeline by itself.
    fn is_traced_once(&self) -> bool {
        false
    }

    /// What its last run did on the device, in times from 1970, if it can tell that without CUPTI.
    fn own_timeline(&self) -> Option<Trace> {
        None
    }

    /// Further figures, asked for after it has been verified.
    fn metrics(&self) -> Vec<Metric> {
        Vec::new()
    }
}
