//! The few threads, of perhaps thousands, that are looked at for one wait.

use ridgeline_model::trace::TrackId;
use ridgeline_model::{Nanos, TimeRange};

use super::ThreadStates;

/// How many threads are looked at for having run longest, and how many more for having just begun.
const CANDIDATES: usize = 64;

/// Threads that may hold another up.
#[derive(Debug, Default)]
pub(super) struct Crowd {
    longest: Vec<TrackId>,
    /// The others, by when they first ran. A program may start some for every step.
    brief: Vec<(Nanos, TrackId)>,
}

impl Crowd {
    /// Of threads that come with those first that ran longest.
    pub fn new<'a>(mut threads: impl Iterator<Item = &'a ThreadStates>) -> Self {
        let longest = threads.by_ref().take(CANDIDATES).map(|states| states.thread).collect();
        let begun = |it: &ThreadStates| Some((it.running.ranges().first()?.start, it.thread));
        let mut brief: Vec<_> = threads.filter_map(begun).collect();
        brief.sort_unstable();
        Self { longest, brief }
    }

    /// Those that may have run in a range, with the one that ran longest last.
    pub fn around(&self, range: TimeRange) -> impl Iterator<Item = TrackId> {
        let begun = &self.brief[..self.brief.partition_point(|(start, _)| *start < range.end)];
        let latest = begun.iter().rev().take(CANDIDATES).map(|(_, thread)| *thread);
        latest.chain(self.longest.iter().rev().copied())
    }
}
