//! A thread's states over time, put together from samples.

use std::ops::Range;

use ridgeline_model::trace::{FutexWait, SpanKind};

/// A wait for a CPU that is shorter than this is the ordinary cost of waking up.
const SHORTEST_WAIT_NS: i64 = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    Runnable,
    /// With no futex where the system hides the call's arguments.
    Futex(Option<Futex>),
    Io,
    /// In a sleep that no signal ends.
    Disk,
    Sleeping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Futex {
    pub address: u64,
    pub wait: FutexWait,
}

impl State {
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Running | Self::Runnable)
    }

    pub fn kind(self) -> SpanKind {
        match self {
            Self::Running => SpanKind::Running,
            Self::Runnable => SpanKind::Runnable,
            Self::Futex(_) => SpanKind::BlockedOnFutex,
            Self::Io | Self::Disk => SpanKind::BlockedOnIo,
            Self::Sleeping => SpanKind::Sleeping,
        }
    }
}

#[derive(Debug, Default)]
pub struct History {
    /// When each state began.
    changes: Vec<(i64, State)>,
    last_seen: i64,
    /// When the latest wait for a CPU ended. The next cannot begin before.
    last_served: i64,
}

impl History {
    pub fn current(&self) -> Option<State> {
        self.changes.last().map(|(_, state)| *state)
    }

    /// Adds a sample. A change is placed midway between it and the one before.
    ///
    /// A thread that waits for a CPU looks like one that runs, and the kernel says how long it
    /// `waited` only once that is over, so the wait is written back over what was seen.
    pub fn observe(&mut self, time: i64, state: State, waited: i64) {
        let first = self.changes.first().map(|(start, _)| *start);
        let change = first.map_or(time, |_| self.last_seen.midpoint(time));
        if let Some(first) = first.filter(|_| waited >= SHORTEST_WAIT_NS) {
            let start = (change - waited).max(first).max(self.last_served);
            let kept = self.changes.partition_point(|(time, _)| *time < start);
            self.changes.truncate(kept);
            self.change(start, State::Runnable);
            self.last_served = change;
        }
        self.change(change, state);
        self.last_seen = time;
    }

    fn change(&mut self, time: i64, state: State) {
        if self.current() != Some(state) {
            self.changes.push((time, state));
        }
    }

    /// Each stretch of one state, in order.
    pub fn stretches(&self) -> impl Iterator<Item = (Range<i64>, State)> {
        let later = self.changes.iter().skip(1).map(|(time, _)| *time);
        let stretches = self.changes.iter().zip(later.chain([self.last_seen]));
        stretches
            .map(|((start, state), end)| (*start..end, *state))
            .filter(|(range, _)| !range.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::State::{Io, Runnable, Running};
    use super::*;

    const MS: i64 = 1_000_000;

    fn stretches(samples: &[(i64, State, i64)]) -> Vec<(Range<i64>, State)> {
        let mut history = History::default();
        for (time, state, waited) in samples {
            history.observe(time * MS, *state, waited * MS);
        }
        let in_ms = |(range, state): (Range<i64>, _)| (range.start / MS..range.end / MS, state);
        history.stretches().map(in_ms).collect()
    }

    #[test]
    fn a_change_lies_midway_between_samples() {
        let seen = stretches(&[(0, Running, 0), (2, Running, 0), (4, Io, 0), (6, Io, 0)]);
        assert_eq!(seen, [(0..3, Running), (3..6, Io)]);
    }

    #[test]
    fn a_wait_for_a_cpu_replaces_what_the_thread_seemed_to_do() {
        let seen = stretches(&[(0, Io, 0), (4, Running, 0), (8, Running, 0), (10, Running, 8)]);
        assert_eq!(seen, [(0..1, Io), (1..9, Runnable), (9..10, Running)]);
    }

    #[test]
    fn a_wait_does_not_reach_before_the_first_sample() {
        let seen = stretches(&[(10, Running, 0), (12, Running, 50)]);
        assert_eq!(seen, [(10..11, Runnable), (11..12, Running)]);
    }
}
