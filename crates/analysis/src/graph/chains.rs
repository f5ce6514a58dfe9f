//! Which threads the graph follows, and where one hands over to another.

use std::collections::BTreeMap;
use std::ops::Range;

use ridgeline_model::trace::{ProcessId, SpanId, TrackId};
use ridgeline_model::{Cause, Nanos, TimeRange};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::waits::handover;
use crate::host::{Activity, Host, WorkBudget};
use crate::work::DeviceWork;

/// The share of the window that a thread must wait for others, for one cause, to be tied to their pace.
/// Who held a thread up is often a guess, and one wrong link would undo every gain before it.
const HELD_UP: f64 = 0.05;

/// A thread, or threads that take turns: PyTorch's main and autograd threads, or a framework's pool.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Chain {
    pub thread: TrackId,
    /// When it began, within the window.
    pub start: Nanos,
    /// The chain that started it, if that was within the window.
    pub parent: Option<usize>,
    /// When it handed each piece of work to a device, in order.
    pub launches: Vec<(Nanos, SpanId)>,
    /// The times at which other nodes follow it, in order.
    pub cuts: Vec<Nanos>,
    /// The causes of those of its waits for other threads that last until these get there.
    pub followed: Vec<Cause>,
    /// Whether it only works ahead of a launching thread, and is known by its sampled states.
    pub is_stage: bool,
    pub nodes: Range<usize>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Chains {
    pub list: Vec<Chain>,
    /// By track.
    positions: Vec<Option<u32>>,
}

impl Chains {
    pub fn new(host: &Host, work: &[DeviceWork], range: TimeRange) -> Self {
        let trace = host.trace;
        let mut launches = vec![Vec::new(); trace.tracks.len()];
        for (id, _) in work.iter().flat_map(DeviceWork::spans_with_ids) {
            let handed = handover(trace, &trace[id]).filter(|time| *time > range.start);
            if let Some((time, call)) = handed.zip(trace[id].launch) {
                launches[trace[call].track.index()].push((time, id));
            }
        }
        let launchers =
            (0..launches.len()).filter(|at| !launches[*at].is_empty()).map(TrackId::new);
        let mut threads: Vec<_> =
            launchers.chain(work.iter().filter_map(|it| it.next_launcher)).collect();
        threads.sort_by_key(|it| (host.is_autograd(*it), usize::MAX - launches[it.index()].len()));

        let mut chains = Self { list: Vec::new(), positions: vec![None; trace.tracks.len()] };
        let mut main: FxHashMap<ProcessId, usize> = FxHashMap::default();
        let mut pools: FxHashMap<(TrackId, TrackId), usize> = FxHashMap::default();
        for thread in threads {
            let process = trace[thread].process;
            // A pool's threads work for the same thread, and feed the same stream.
            let stream = launches[thread.index()].first().map(|(_, work)| trace[*work].track);
            let pool = host.employer(thread).zip(stream);
            let shared = match host.is_autograd(thread) {
                true => main.get(&process),
                false => pool.and_then(|pool| pools.get(&pool)),
            };
            let at = shared
                .copied()
                .unwrap_or_else(|| chains.add(thread, first_seen(host, thread, range)));
            pools.extend(pool.map(|pool| (pool, at)));
            main.entry(process).or_insert(at);
            chains.positions[thread.index()] = Some(at as u32);
            let chain = &mut chains.list[at];
            chain.launches.append(&mut launches[thread.index()]);
            chain.start = chain.start.min(first_seen(host, thread, range));
        }
        for work in work {
            for (thread, time) in
                [(first_launcher(work), work.span.start), (work.next_launcher, work.span.end)]
            {
                if let Some(at) = thread.and_then(|thread| chains.of(thread)) {
                    chains.list[at].cuts.push(time);
                }
            }
        }
        chains.follow_handovers(host, range);
        chains.find_parents(host, range);
        for chain in &mut chains.list {
            chain.launches.sort();
            chain.cuts.sort_unstable();
        }
        chains
    }

    /// The position of a thread's chain.
    pub fn of(&self, thread: TrackId) -> Option<usize> {
        Some((*self.positions.get(thread.index())?)? as usize)
    }

    /// The positions of the stages, which come last.
    pub fn stages(&self) -> Range<usize> {
        self.list.partition_point(|chain| !chain.is_stage)..self.list.len()
    }

    pub fn add_stage(&mut self, thread: TrackId, start: Nanos, nodes: Range<usize>) {
        let at = self.add(thread, start);
        (self.list[at].is_stage, self.list[at].nodes) = (true, nodes);
    }

    fn add(&mut self, thread: TrackId, start: Nanos) -> usize {
        self.of(thread).unwrap_or_else(|| {
            self.positions[thread.index()] = Some(self.list.len() as u32);
            self.list.push(Chain {
                thread,
                start,
                parent: None,
                launches: Vec::new(),
                cuts: Vec::new(),
                followed: Vec::new(),
                is_stage: false,
                nodes: 0..0,
            });
            self.list.len() - 1
        })
    }

    /// Adds the threads that the chains wait for, and those that these wait for in turn.
    fn follow_handovers(&mut self, host: &Host, range: TimeRange) {
        let mut budget = WorkBudget::whole(host.trace);
        let mut at = 0;
        while at < self.list.len() && !budget.is_spent() {
            let mut by_cause: BTreeMap<Cause, Vec<(TrackId, TimeRange)>> = BTreeMap::new();
            let thread = self.list[at].thread;
            let mut members = (0..self.positions.len()).map(TrackId::new);
            let partner = members.find(|other| *other != thread && self.of(*other) == Some(at));
            host.waits_for_threads(thread, partner, range, &mut budget, &mut |wait| {
                // A runtime's own thread, such as the driver's, sleeps until it is needed. Tied to the
                // times at which it woke, nothing could get faster.
                let has_pace =
                    |it: &TrackId| self.of(*it).is_some() || host.employer(*it).is_none();
                let Some(holder) = self.awaited(at, &wait).filter(has_pace) else { return };
                let waits = by_cause.entry(wait.root).or_default();
                match waits.last_mut() {
                    Some((last, time)) if *last == holder && time.end == wait.range.start => {
                        time.end = wait.range.end
                    }
                    _ => waits.push((holder, wait.range)),
                }
            });
            for (cause, waits) in by_cause {
                let total: Nanos = waits.iter().map(|(_, time)| time.duration()).sum();
                if total.share_of(range.duration()) >= HELD_UP {
                    self.list[at].followed.push(cause);
                    for (holder, time) in waits {
                        let other = self.add(holder, first_seen(host, holder, range));
                        self.list[other].cuts.push(time.end);
                    }
                }
            }
            at += 1;
        }
    }

    /// The thread of another chain that an activity of the chain `at` waits for.
    pub fn awaited(&self, at: usize, activity: &Activity) -> Option<TrackId> {
        activity.holder.filter(|holder| !activity.waits_for_device && self.of(*holder) != Some(at))
    }

    /// A thread that first shows within the window was started by its process's oldest.
    fn find_parents(&mut self, host: &Host, range: TimeRange) {
        let mut oldest: FxHashMap<ProcessId, usize> = FxHashMap::default();
        let mut by_age: Vec<usize> = (0..self.list.len()).collect();
        by_age.sort_by_key(|at| self.list[*at].start);
        for at in by_age {
            let Chain { thread, start, .. } = self.list[at];
            let parent = *oldest.entry(host.trace[thread].process).or_insert(at);
            if parent != at && start > range.start {
                self.list[at].parent = Some(parent);
                self.list[parent].cuts.push(start);
            }
        }
    }
}

/// The thread that launched a GPU's first work in its window.
pub(super) fn first_launcher(work: &DeviceWork) -> Option<TrackId> {
    Some(work.trace[work.spans().find_map(|span| span.launch)?].track)
}

fn first_seen(host: &Host, thread: TrackId, range: TimeRange) -> Nanos {
    host.first_seen(thread).unwrap_or(range.start).min(range.end).max(range.start)
}
