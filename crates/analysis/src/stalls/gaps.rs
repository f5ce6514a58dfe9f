//! Walks one device's work in order and divides the time between its kernels.

use ridgeline_model::trace::{Migration, Span, SpanId, TrackId};
use ridgeline_model::{Cause, Nanos, TimeRange};

use super::Stall;
use super::migrations::Migrations;
use crate::host::{Host, Launchers, WorkBudget};
use crate::intervals::Intervals;
use crate::work::{DeviceWork, is_pageable};

/// The stalls of one device in time order, for a range that holds all of its work.
pub(super) fn stalls(host: &Host, work: &DeviceWork, range: TimeRange) -> Vec<Stall> {
    let mut walk = Walk {
        host,
        missing: &work.missing,
        budget: WorkBudget::new(host.trace),
        now: range.start,
        kernels_end: range.start,
        pageable: None,
        other_copy: None,
        migrations: Migrations::new(host.trace),
        list: StallList::default(),
    };
    walk.around_missing(work.known_from.max(range.start), |walk, gap| {
        walk.blame_host(gap, None, None)
    });
    let mut launchers = Launchers::default();
    for (id, span) in work.spans_with_ids() {
        let previous = span.launch.and_then(|call| launchers.hand_to(host.trace[call].track));
        walk.pass_running_work(span.start);
        if Migration::of(host.trace, &span).is_some() {
            let next = walk.migrations.next_launched(id, work.spans_with_ids());
            walk.around_missing(span.start, |walk, gap| walk.explain_migration(gap, id, next));
            walk.migrations.start(&span);
        } else {
            walk.around_missing(span.start, |walk, gap| walk.explain_gap(gap, id, &span, previous));
        }
        walk.start(id, &span);
    }
    walk.pass_running_work(work.span.end);
    walk.around_missing(range.end, |walk, gap| walk.blame_host(gap, work.next_launcher, None));
    walk.list.stalls
}

struct Walk<'a> {
    host: &'a Host<'a>,
    missing: &'a Intervals,
    budget: WorkBudget,
    /// All time before this is accounted for.
    now: Nanos,
    kernels_end: Nanos,
    /// Of the pageable copies started so far, the one that ends last, with its end.
    pageable: Option<(Nanos, SpanId)>,
    /// Of the other copies and memsets, the one that ends last, with its end.
    other_copy: Option<(Nanos, SpanId)>,
    migrations: Migrations<'a>,
    list: StallList,
}

impl Walk<'_> {
    fn start(&mut self, id: SpanId, span: &Span) {
        if span.kind.is_compute() {
            self.kernels_end = self.kernels_end.max(span.end);
        } else if is_pageable(self.host.trace, span) {
            self.pageable = self.pageable.max(Some((span.end, id)));
        } else {
            self.other_copy = self.other_copy.max(Some((span.end, id)));
        }
    }

    /// Moves on towards `limit` for as long as work that has started is still running.
    fn pass_running_work(&mut self, limit: Nanos) {
        self.now = self.now.max(self.kernels_end.min(limit));
        let copies = [(self.pageable, Cause::PageableTransfer), (self.other_copy, Cause::Transfer)];
        for (copy, cause) in copies {
            let Some((end, id)) = copy else { continue };
            self.around_missing(end.min(limit), |walk, range| {
                let copying = Stall { span: Some(id), ..Stall::new(range, cause) };
                walk.list.push(walk.migrations.under(id, range).unwrap_or(copying));
            });
        }
    }

    /// Moves on to `end`. Time in which a kernel with no record may have run is unknown, even under
    /// a copy; `explain` accounts for each part of the rest.
    fn around_missing(&mut self, end: Nanos, explain: impl Fn(&mut Self, TimeRange)) {
        let missing = self.missing;
        for range in missing.within(TimeRange::new(self.now, end)).chain([TimeRange::new(end, end)])
        {
            if self.now < range.start {
                explain(self, TimeRange::new(self.now, range.start));
            }
            self.list.push(Stall { lacks_records: true, ..Stall::new(range, Cause::Unknown) });
            self.now = self.now.max(range.end);
        }
    }

    /// Accounts for a time before `next` starts in which nothing runs.
    fn explain_gap(&mut self, gap: TimeRange, id: SpanId, next: &Span, previous: Option<TrackId>) {
        let Some(call) = next.launch.map(|call| &self.host.trace[call]) else {
            return self.list.push(Stall::new(gap, Cause::Unknown));
        };
        let returned = call.end.clamp(gap.start, gap.end);
        self.blame_host(TimeRange::new(gap.start, returned), Some(call.track), previous);
        let queued = TimeRange::new(returned, gap.end);
        self.list.push(Stall { span: Some(id), ..Stall::new(queued, Cause::Dependency) });
    }

    /// Accounts for a time before a migration in which nothing runs, where `next` is launched next.
    fn explain_migration(&mut self, gap: TimeRange, id: SpanId, next: Option<(SpanId, Span)>) {
        match (self.migrations.before(id, gap), next) {
            (Some(stall), _) => self.list.push(stall),
            (None, Some((id, span))) => self.explain_gap(gap, id, &span, None),
            (None, None) => self.blame_host(gap, self.migrations.thread, None),
        }
    }

    /// Accounts for a time in which the device waited for `thread` to launch something.
    fn blame_host(&mut self, late: TimeRange, thread: Option<TrackId>, previous: Option<TrackId>) {
        let Some(thread) = thread.filter(|_| !self.budget.is_spent()) else {
            return self.list.push(Stall::new(late, Cause::Unknown));
        };
        self.host.explain(thread, previous, late, &mut |activity| {
            self.budget.spend();
            self.list.push(Stall {
                root: activity.root,
                span: activity.span,
                within: activity.within,
                thread: Some(activity.thread),
                holder: activity.holder,
                ..Stall::new(activity.range, activity.cause)
            });
        });
    }
}

/// Stalls, with neighbours that tell the same story joined.
#[derive(Default)]
struct StallList {
    stalls: Vec<Stall>,
    /// The longest of the parts that the last stall was joined from, which names it.
    longest_part: Nanos,
}

impl StallList {
    fn push(&mut self, stall: Stall) {
        let length = stall.range.duration();
        if stall.range.is_empty() {
            return;
        }
        match self.stalls.last_mut().filter(|last| continues(last, &stall)) {
            Some(last) => {
                let range = last.range.hull(stall.range);
                if length > self.longest_part {
                    (*last, self.longest_part) = (stall, length);
                }
                last.range = range;
            }
            None => {
                self.stalls.push(stall);
                self.longest_part = length;
            }
        }
    }
}

/// The many short steps of a launch make one stall, and so does a run of page faults; anything else
/// keeps its own name.
fn continues(last: &Stall, next: &Stall) -> bool {
    let story =
        |stall: &Stall| (stall.cause, stall.activity, stall.root, stall.thread, stall.holder);
    last.range.end == next.range.start
        && last.lacks_records == next.lacks_records
        && story(last) == story(next)
        && (matches!(next.activity, Cause::LaunchOverhead | Cause::PageMigration)
            || (last.span, last.within) == (next.span, next.within))
}
