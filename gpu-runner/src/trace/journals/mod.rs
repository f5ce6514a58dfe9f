//! Turns the journals of a session into spans.

mod graphs;
mod names;
mod outline;
mod process;
mod stacks;
#[cfg(test)]
mod tests;

use std::io;

use indexmap::IndexSet;
use ridgeline_model::Device;
use ridgeline_model::trace::TraceBuilder;
use ridgeline_model::units::counted;
use ridgeline_stacks::Stacks;
use ridgeline_tracer::{JournalFile, Session};

use super::window::Window;

/// What the journals said besides spans.
#[derive(Debug, Default)]
pub struct Notes {
    /// How many processes started CUDA, whether or not CUPTI could be attached to them.
    pub cuda_processes: u64,
    /// Why CUPTI could not do its job, each reason once.
    pub problems: IndexSet<String>,
    cut_short: u64,
    dropped: u64,
    untimed: u64,
    /// How many ranges had no end when the journals were read.
    pub unended_ranges: u64,
}

/// Adds every journal's events, and the stacks of its calls to `stacks`. GPUs get the numbers that
/// they have in `gpus`.
pub fn add_to(
    builder: &mut TraceBuilder,
    session: &Session,
    window: &Window,
    gpus: &[Device],
    stacks: &mut Stacks,
) -> io::Result<Notes> {
    let cut_short = session.undrained()?.len() as u64;
    let mut notes = Notes { dropped: session.lost_events(), cut_short, ..Notes::default() };
    for journals in JournalFile::list(session)?.chunk_by(|a, b| a.process == b.process) {
        process::add_to(builder, journals, window, gpus, stacks, &mut notes)?;
    }
    Ok(notes)
}

impl Notes {
    pub fn warnings(&self) -> Vec<String> {
        let problems = self.problems.iter();
        let problems = problems.map(|problem| format!("GPU activity is missing: {problem}."));
        let counts = [
            (
                self.dropped,
                "Dropped {} for lack of memory, or of room in the temporary folder.",
                "record",
            ),
            (
                self.untimed,
                "Left out {} that had not finished when the recording ended.",
                "device operation",
            ),
            (self.unended_ranges, "Closed {} that the program left open.", "NVTX range"),
            (
                self.cut_short,
                "The last tenth of a second or so is missing from {} that did not exit normally \
                 or was stopped.",
                "CUDA program",
            ),
        ];
        let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
        let counts = counts.map(|(count, text, noun)| text.replace("{}", &counted(count, noun)));
        problems.chain(counts).collect()
    }
}
