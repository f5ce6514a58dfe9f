//! One thread's stacks over time, and when to look at it next.

use std::ops::Range;

use crate::RawStack;

/// The period is at least this many times what a look holds the thread up, on average.
const PERIOD_PER_HOLD: i64 = 50;
/// A longer hold was mostly a wait for a CPU or for a system call, which the look did not cause.
const LONGEST_HOLD_NS: i64 = 300_000;
/// The period for a thread that does nothing but call CUDA. Each call has its stack anyway, and a
/// hold, which leaves the caches cold, costs such a thread far more than it lasts.
const CALLING_PERIOD_NS: i64 = 16_000_000;
/// The period for a thread of which nothing could be read.
const UNREADABLE_PERIOD_NS: i64 = 10_000_000;

/// What a look found.
#[derive(Clone, Debug)]
pub struct Found {
    pub stack: Option<RawStack>,
    /// The thread was in that stack throughout.
    pub time: Range<i64>,
    /// For how long it was held up at most, if it was stopped.
    pub held_ns: Option<i64>,
    /// Whether another look should follow even if the thread sleeps on.
    pub is_provisional: bool,
}

#[derive(Debug, Default)]
pub struct Timeline {
    /// When each stack began.
    changes: Vec<(i64, Option<RawStack>)>,
    /// The last of those is known to have lasted until then.
    certain_until: i64,
    seen_at: i64,
    looked_at: i64,
    has_run: bool,
    is_calling: bool,
    /// Whether it was calling CUDA at the last look, and at every sighting since.
    has_kept_calling: bool,
    is_looked_at: bool,
    is_unreadable: bool,
    mean_hold_ns: i64,
}

impl Timeline {
    pub fn new(time: i64) -> Self {
        Self { certain_until: time, has_run: true, looked_at: i64::MIN, ..Self::default() }
    }

    pub fn see(&mut self, time: i64, has_run: bool, is_calling: bool) {
        (self.seen_at, self.is_calling) = (time, is_calling);
        self.has_run |= has_run;
        self.has_kept_calling &= is_calling;
        if (!self.has_run || self.has_kept_calling) && !self.is_looked_at {
            self.certain_until = self.certain_until.max(time);
        }
    }

    /// Whether the thread takes a share of the sampler's time.
    pub fn is_active(&self) -> bool {
        (self.has_run || self.is_looked_at) && !self.is_unreadable
    }

    /// Whether a look is due, which then counts as begun. The period is the same whether the thread
    /// runs or sleeps just now, so that neither is favoured.
    pub fn begin_look(&mut self, time: i64, period: i64) -> bool {
        let own = self.mean_hold_ns * PERIOD_PER_HOLD;
        let own = if self.is_unreadable { UNREADABLE_PERIOD_NS } else { own };
        let own = if self.has_kept_calling { own.max(CALLING_PERIOD_NS) } else { own };
        let is_due = self.has_run && !self.is_looked_at && time >= self.looked_at + period.max(own);
        if is_due {
            (self.looked_at, self.has_run, self.is_looked_at) = (time, false, true);
            self.has_kept_calling = self.is_calling;
        }
        is_due
    }

    /// Ends a look, which gave `None` if the thread changed too fast. A change of stack is placed
    /// midway between two looks.
    pub fn end_look(&mut self, found: Option<Found>) {
        self.is_looked_at = false;
        self.has_run |= found.as_ref().is_none_or(|found| found.is_provisional);
        let found = found.filter(|found| found.stack.is_some() || !found.is_provisional);
        let Some(Found { stack, time, held_ns, .. }) = found else { return };
        if self.changes.last().is_none_or(|(_, last)| *last != stack) {
            let start = time.start.max(self.certain_until);
            self.changes.push((self.certain_until.midpoint(start), stack));
        }
        self.certain_until = self.certain_until.max(time.end);
        self.is_unreadable = stack.is_none();
        if let Some(held) = held_ns {
            self.mean_hold_ns += (held.min(LONGEST_HOLD_NS) - self.mean_hold_ns) / 16;
        }
    }

    /// Each stretch of one stack, in order.
    pub fn samples(&self) -> Vec<(Range<i64>, RawStack)> {
        let last = if self.is_looked_at { self.looked_at } else { self.seen_at };
        let later = self.changes.iter().skip(1).map(|(time, _)| *time);
        let stretches = self.changes.iter().zip(later.chain([last.max(self.certain_until)]));
        stretches.filter_map(|((start, stack), end)| Some((*start..end, (*stack)?))).collect()
    }
}

#[cfg(test)]
mod tests {
    use ridgeline_tracer::stack::Site;

    use super::*;
    use crate::stacks::Tree;

    #[test]
    fn a_sleeping_thread_is_looked_at_once_and_its_stack_lasts_until_it_wakes() {
        let mut tree = Tree::default();
        let [sleep, work] = ["sleep", "work"].map(|name| tree.intern([Site::Inferred(name)]));
        let (mut timeline, mut looks) = (Timeline::new(0), Vec::new());
        for time in (0..=140).step_by(10) {
            timeline.see(time, time > 100, false);
            if timeline.begin_look(time, 20) {
                let stack = if time > 100 { work } else { sleep };
                let (time, held_ns) = (time..time, None);
                looks.push(time.start);
                timeline.end_look(Some(Found { stack, time, held_ns, is_provisional: false }));
            }
        }
        assert_eq!(looks, [0, 110, 130]);
        assert_eq!(timeline.samples(), [(0..105, sleep.unwrap()), (105..140, work.unwrap())]);
    }

    #[test]
    fn a_thread_is_spared_while_it_launches_and_its_next_work_gets_none_of_that_time() {
        const MS: i64 = 1_000_000;
        let mut tree = Tree::default();
        let [launch, work] = ["launch", "work"].map(|name| tree.intern([Site::Inferred(name)]));
        let (mut timeline, mut looks) = (Timeline::new(0), Vec::new());
        for time in (0..=30).map(|it| it * MS) {
            let is_calling = time < 26 * MS;
            timeline.see(time, true, is_calling);
            if timeline.begin_look(time, 2 * MS) {
                let (stack, held_ns) = (if is_calling { launch } else { work }, None);
                looks.push(time / MS);
                timeline.end_look(Some(Found {
                    stack,
                    time: time..time,
                    held_ns,
                    is_provisional: false,
                }));
            }
        }
        assert_eq!(looks, [0, 16, 26, 28, 30]);
        assert_eq!(timeline.samples()[1], (25 * MS + MS / 2..30 * MS, work.unwrap()));
    }
}
