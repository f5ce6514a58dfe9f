//! Makes the graph's nodes: each GPU's work, then each thread's time between its launches.

use std::ops::Range;

use ridgeline_model::trace::{SpanId, SpanKind, TrackId};
use ridgeline_model::{Cause, Nanos, TimeRange};
use ridgeline_names::Call;

use super::chains::{Chain, Chains};
use super::notes::Notes;
use super::waits::is_queued;
use super::{Graph, Kind, Node, Stays, Waits};
use crate::host::{Activity, Host, Launchers, WorkBudget};
use crate::ranks::Meetings;
use crate::work::{DeviceWork, is_pageable};

/// With so many launches pending, a call may block until the driver's queue has room.
const DEEP_QUEUE: usize = 512;

fn instant(time: Nanos) -> TimeRange {
    TimeRange::new(time, time)
}

impl Graph {
    pub(super) fn add_gpu(
        &mut self,
        work: &DeviceWork,
        meetings: &Meetings,
        notes: &mut Notes,
    ) -> Range<usize> {
        let (trace, first) = (work.trace, self.nodes.len());
        let mark = |kind, time| Node::new(kind, instant(time), TrackId::new(0), None);
        self.nodes.push(mark(Kind::Begin, work.span.start));
        for (id, span) in work.spans_with_ids().filter(|(_, span)| is_queued(trace, span)) {
            let mut node = Node::new(Kind::Work, span.range(), span.track, Some(id));
            node.cause = match span.kind.is_compute() {
                true => Cause::Unknown,
                false if is_pageable(trace, &span) => Cause::PageableTransfer,
                false => Cause::Transfer,
            };
            if let Some(meeting) = meetings.of(id) {
                self.nodes.push(Node { kind: Kind::Arrival, range: instant(span.start), ..node });
                node.range.start = meetings.list[meeting].joined;
            }
            notes.work_nodes[id.index()] = self.nodes.len() as u32;
            self.nodes.push(node);
        }
        self.nodes.push(mark(Kind::End, work.span.end));
        first..self.nodes.len()
    }

    /// The compute kernels among a GPU's nodes, each with the time in which no other ran.
    pub(super) fn kernels_alone(&self, host: &Host, nodes: Range<usize>) -> Vec<(u32, Nanos)> {
        let computes = |at: &usize| {
            let node = &self.nodes[*at];
            let span = node.span.filter(|_| node.kind == Kind::Work).map(|id| &host.trace[id]);
            span.is_some_and(|span| span.kind.is_compute() && !host.names.communicates(span))
        };
        let mut kernels = nodes.filter(computes).peekable();
        let (mut alone, mut busy_until) = (Vec::new(), Nanos(i64::MIN));
        while let Some(at) = kernels.next() {
            let range = self.nodes[at].range;
            let next = kernels.peek().map_or(range.end, |next| self.nodes[*next].range.start);
            let own = TimeRange::new(range.start.max(busy_until), range.end.min(next));
            alone.extend((!own.is_empty()).then_some((at as u32, own.duration())));
            busy_until = busy_until.max(range.end);
        }
        alone
    }

    pub(super) fn add_joins(&mut self, meetings: &Meetings, notes: &mut Notes) {
        notes.first_join = self.nodes.len();
        let join = |time| Node::new(Kind::Join, instant(time), TrackId::new(0), None);
        self.nodes.extend(meetings.list.iter().map(|meeting| join(meeting.joined)));
    }

    pub(super) fn add_threads(
        &mut self,
        host: &Host,
        mut chains: Chains,
        work: &[DeviceWork],
        waits: &Waits,
        notes: &mut Notes,
    ) {
        let mut budget = WorkBudget::whole(host.trace);
        let launches_later: Vec<_> =
            work.iter().filter_map(|it| chains.of(it.next_launcher?)).collect();
        for at in 0..chains.list.len() {
            let (first, chain) = (self.nodes.len(), &chains.list[at]);
            let is_helper = chain.launches.is_empty() && !launches_later.contains(&at);
            let mut walk = Walk {
                host,
                waits,
                chains: &chains,
                at,
                kind: if is_helper { Kind::Helper } else { Kind::Host },
                first,
                nodes: &mut self.nodes,
                notes,
                cuts: &chain.cuts,
                closed: true,
                covered: self.range.start,
                launch_stays: Stays::Never,
                queue_is_deep: false,
                last_launched: None,
            };
            let next =
                work.iter().filter_map(|it| it.next_launcher).find(|it| chains.of(*it) == Some(at));
            walk.run(chain, next.unwrap_or(chain.thread), &mut budget);
            let chain = &mut chains.list[at];
            (chain.nodes, chain.launches, chain.cuts) =
                (first..self.nodes.len(), Vec::new(), Vec::new());
        }
        self.chains = chains;
    }
}

/// Turns one chain's activities into nodes.
struct Walk<'a> {
    host: &'a Host<'a>,
    waits: &'a Waits,
    chains: &'a Chains,
    at: usize,
    kind: Kind,
    first: usize,
    nodes: &'a mut Vec<Node>,
    notes: &'a mut Notes,
    cuts: &'a [Nanos],
    /// Whether something follows the last node's end, so that it cannot grow.
    closed: bool,
    covered: Nanos,
    launch_stays: Stays,
    queue_is_deep: bool,
    last_launched: Option<SpanId>,
}

impl Walk<'_> {
    fn run(&mut self, chain: &Chain, last_thread: TrackId, budget: &mut WorkBudget) {
        let (host, trace) = (self.host, self.host.trace);
        let (mut now, mut launchers, mut starts) = (chain.start, Launchers::default(), Vec::new());
        self.nodes.push(Node::new(self.kind, instant(now), chain.thread, None));
        let launches = chain.launches.iter().map(|&(time, id)| (time, Some(id)));
        for (time, work) in launches.chain(chain.cuts.last().map(|&end| (end, None))) {
            let call = work.and_then(|id| trace[id].launch).map(|call| &trace[call]);
            let thread = call.map_or(last_thread, |call| call.track);
            let previous = launchers.hand_to(thread);
            let is_graph = call.is_some_and(|call| host.names.call(call) == Call::GraphLaunch);
            self.launch_stays = if is_graph { Stays::Always } else { Stays::Never };
            let oldest = starts.len().checked_sub(DEEP_QUEUE).map(|at| starts[at]);
            self.queue_is_deep = oldest > Some(now);
            let leg = TimeRange::new(now, time);
            if budget.is_spent() {
                self.nodes.extend((now < time).then(|| Node::new(self.kind, leg, thread, None)));
            } else {
                host.explain_sampled(thread, previous, leg, &mut |activity| {
                    budget.spend();
                    self.pass(&activity);
                });
            }
            let launch_of = |work: Option<SpanId>| trace[work?].launch;
            if launch_of(work) != launch_of(self.last_launched) {
                starts.extend(work.map(|id| trace[id].start));
            }
            (now, self.closed, self.last_launched) = (now.max(time), true, work);
        }
    }

    fn pass(&mut self, activity: &Activity) {
        let Activity { range, thread, span, .. } = *activity;
        // A framework's thread with nothing to do stands for the main thread, which remedies reach.
        let kind = if self.chains.of(thread) == Some(self.at) { self.kind } else { Kind::Host };
        let node = Node {
            cause: activity.root,
            stays: if activity.root == Cause::LaunchOverhead {
                self.launch_stays
            } else {
                Stays::Never
            },
            ..Node::new(kind, range, thread, span)
        };
        let follows = self.chains.list[self.at].followed.contains(&activity.root);
        let holder = self.chains.awaited(self.at, activity).filter(|_| follows);
        if activity.waits_for_device {
            self.wait(activity, node);
            self.launch_stays = self.launch_stays.max(Stays::WithItsWait);
        } else if let Some(holder) = holder.filter(|holder| self.chains.of(*holder).is_some()) {
            self.hand_over(Node { kind: Kind::Handover, track: holder, ..node });
        } else if let Some(work) = self.made_room(activity) {
            self.release(node, &[work]);
        } else {
            self.spend(node);
        }
    }

    fn wait(&mut self, activity: &Activity, node: Node) {
        let trace = self.host.trace;
        let call = (activity.holder.unwrap_or(activity.thread), activity.span);
        let mut awaited = self.waits.awaited(self.host, call, activity.range, &mut self.covered);
        // A pageable upload's call returns when the last piece is staged, before the copy ends.
        let is_own =
            |id: &SpanId| trace[*id].launch == activity.span && trace[*id].start < node.range.end;
        awaited.extend(self.last_launched.filter(is_own).filter(|id| !awaited.contains(id)));
        self.release(node, &awaited);
    }

    /// The work whose end a call waited for, because the driver's queue was full.
    fn made_room(&self, activity: &Activity) -> Option<SpanId> {
        let trace = self.host.trace;
        let call = &trace[activity.span.filter(|_| self.queue_is_deep)?];
        let finished = self.waits.finished_by(trace, activity.thread, activity.range.end);
        let (end, work) = *finished.last()?;
        (matches!(call.kind, SpanKind::Api | SpanKind::Overhead) && end > activity.range.start)
            .then_some(work)
    }

    /// Adds the part of a wait that comes after the end of `awaited`.
    fn release(&mut self, mut node: Node, awaited: &[SpanId]) {
        let at = self.nodes.len() as u32;
        for &id in awaited {
            if let Some(work) = self.notes.node_of(id) {
                node.range.start =
                    node.range.start.max(self.nodes[work].range.end).min(node.range.end);
                self.notes.awaited.push((at, work as u32));
            }
        }
        self.nodes.push(Node { kind: Kind::Release, ..node });
        self.closed = true;
    }

    /// A wait for one thread that comes in parts is one wait.
    fn hand_over(&mut self, node: Node) {
        let continues = |last: &mut Node| {
            let story = |it: &Node| (it.kind, it.track, it.cause, it.span);
            story(last) == story(&node) && last.range.end == node.range.start
        };
        if self.nodes.len() > self.first && !self.closed {
            self.nodes.pop_if(continues);
        }
        self.nodes.push(Node { range: instant(node.range.end), ..node });
        self.closed = false;
    }

    /// Adds time, in as few nodes as the cuts and the names allow.
    fn spend(&mut self, mut node: Node) {
        let end = node.range.end;
        while node.range.start < end {
            while let [cut, rest @ ..] = self.cuts
                && *cut <= node.range.start
            {
                self.closed |= *cut == node.range.start;
                self.cuts = rest;
            }
            node.range.end = self.cuts.first().map_or(end, |cut| end.min(*cut));
            let story = |it: &Node| {
                let name = it.span.filter(|_| it.cause == Cause::HostWork);
                (it.kind, it.track, it.cause, it.stays, name)
            };
            match self.nodes.last_mut().filter(|last| !self.closed && story(last) == story(&node)) {
                Some(last) => last.range.end = node.range.end,
                None => self.nodes.push(node),
            }
            (node.range.start, self.closed) = (node.range.end, false);
        }
    }
}
