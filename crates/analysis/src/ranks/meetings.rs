//! Finds one collective's kernels on several GPUs.
//!
//! They run at once and end together. Counting would be simpler, but a trace that starts late on
//! one rank or drops a record would then pair every later collective wrongly.

use std::hash::Hash;

use ridgeline_model::trace::{Span, SpanId};
use ridgeline_model::{Nanos, TimeRange, Trace};
use rustc_hash::FxHashMap;

use super::operation::argument;
use crate::names::Names;
use crate::work::DeviceWork;

/// One collective on two GPUs or more.
#[derive(Debug)]
pub(crate) struct Meeting<Id = SpanId> {
    pub members: Vec<Id>,
    /// When the first of them started, and the last.
    pub opened: Nanos,
    pub joined: Nanos,
}

/// The collectives that a window has on several GPUs.
#[derive(Debug, Default)]
pub(crate) struct Meetings {
    pub list: Vec<Meeting>,
    positions: FxHashMap<SpanId, u32>,
}

/// The kernels found so far of one collective, in order of their end.
struct Open<Id> {
    meeting: Meeting<Id>,
    gpus: Vec<usize>,
    first: TimeRange,
}

/// The process group that a communication kernel names.
pub(super) fn group<'a>(trace: &'a Trace, kernel: &Span) -> Option<&'a str> {
    argument(trace, kernel, "Process Group Ranks")
}

/// The meetings of kernels, each given with its GPU. Only those that `describe` gives one key meet.
pub(super) fn meet<Id: Copy + Ord, Key: Hash + Eq>(
    mut kernels: Vec<(usize, Id)>,
    describe: impl Fn(usize, Id) -> (TimeRange, Key),
) -> Vec<Meeting<Id>> {
    kernels.sort_by_cached_key(|&(gpu, id)| (describe(gpu, id).0.end, gpu, id));
    let (mut open, mut closed) = (FxHashMap::<Key, Open<Id>>::default(), Vec::new());
    let is_shared = |it: &Meeting<Id>| it.members.len() > 1;
    for (gpu, id) in kernels {
        let (range, key) = describe(gpu, id);
        let belongs = |it: &&mut Open<Id>| {
            let spread = range.end - it.first.end;
            range.start < it.first.end
                && spread + spread <= range.duration().max(it.first.duration())
                && !it.gpus.contains(&gpu)
        };
        if let Some(Open { meeting, gpus, .. }) = open.get_mut(&key).filter(belongs) {
            gpus.push(gpu);
            meeting.members.push(id);
            meeting.opened = meeting.opened.min(range.start);
            meeting.joined = meeting.joined.max(range.start);
        } else {
            let meeting = Meeting { members: vec![id], opened: range.start, joined: range.start };
            let before = open.insert(key, Open { meeting, gpus: vec![gpu], first: range });
            closed.extend(before.map(|it| it.meeting).filter(is_shared));
        }
    }
    let mut rest: Vec<_> = open.into_values().map(|it| it.meeting).filter(is_shared).collect();
    rest.sort_by_key(|it| it.members[0]);
    closed.append(&mut rest);
    closed
}

impl Meetings {
    pub fn new(trace: &Trace, names: &Names, work: &[DeviceWork]) -> Self {
        if work.len() < 2 {
            return Self::default();
        }
        let mut kernels = Vec::new();
        for (gpu, work) in work.iter().enumerate() {
            let own = work.spans_with_ids().filter(|(_, span)| names.communicates(span));
            kernels.extend(own.map(|(id, _)| (gpu, id)));
        }
        let list = meet(kernels, |gpu, id| {
            let span = work[gpu].clipped(id);
            (span.range(), (span.name, group(trace, &span)))
        });
        let members =
            (0..).zip(&list).flat_map(|(at, it)| it.members.iter().map(move |id| (*id, at)));
        Self { positions: members.collect(), list }
    }

    /// The position of the meeting that a kernel is part of.
    pub fn of(&self, kernel: SpanId) -> Option<usize> {
        self.positions.get(&kernel).map(|at| *at as usize)
    }
}
