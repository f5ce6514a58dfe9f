//! The kernels, copies and memsets of each GPU, within a window.

use ridgeline_model::trace::{DeviceId, HostMemory, Span, SpanId, TrackId, Transfer};
use ridgeline_model::{Nanos, TimeRange, Trace};

use crate::intervals::Intervals;

/// What one GPU ran.
pub(crate) struct DeviceWork<'a> {
    pub trace: &'a Trace,
    pub device: DeviceId,
    /// The window, or else from its first work to its last.
    pub span: TimeRange,
    /// When it ran anything.
    pub busy: Intervals,
    /// When it ran a kernel or a graph.
    pub computing: Intervals,
    /// When work that has no record may have run on it, beside recorded work or not.
    pub missing: Intervals,
    /// How much of the span that leaves unknown: the part with no recorded kernel.
    pub missing_time: Nanos,
    /// Before this it may have run work that was launched before the trace began.
    pub known_from: Nanos,
    /// The thread that launches its first work after the span, or else that launched its last.
    pub next_launcher: Option<TrackId>,
    /// The union of `busy` and `missing`, where any is missing.
    occupied: Option<Intervals>,
    /// The GPU's work in order of start, cut to the window. The analysis walks it a dozen times,
    /// and in the trace it lies scattered among the host's spans.
    spans: Vec<(SpanId, Span)>,
}

impl<'a> DeviceWork<'a> {
    /// Every GPU that has work, ordered by host and number.
    pub fn all(trace: &'a Trace) -> Vec<Self> {
        let mut spans = vec![Vec::new(); trace.devices.len()];
        for (id, span) in trace.spans_with_ids() {
            if let Some(device) = trace.device_of(span) {
                spans[device.index()].push((id, *span));
            }
        }
        let new = |(device, spans): (usize, Vec<(SpanId, Span)>)| {
            let span = spans.iter().map(|(_, span)| span.range()).reduce(TimeRange::hull)?;
            Some(Self::new(trace, DeviceId::new(device), span, spans))
        };
        let mut all: Vec<Self> = spans.into_iter().enumerate().filter_map(new).collect();
        all.sort_by_key(|work| (trace[work.device].host, trace[work.device].ordinal));
        all
    }

    fn new(
        trace: &'a Trace,
        device: DeviceId,
        span: TimeRange,
        spans: Vec<(SpanId, Span)>,
    ) -> Self {
        let last_call = spans.iter().rev().find_map(|(_, span)| span.launch);
        let mut work = Self {
            trace,
            device,
            span,
            busy: Intervals::default(),
            computing: Intervals::default(),
            missing: Intervals::default(),
            missing_time: Nanos::ZERO,
            known_from: Nanos(i64::MIN),
            next_launcher: last_call.map(|call| trace[call].track),
            occupied: None,
            spans,
        };
        work.busy = work.union(|_| true);
        work.computing = work.union(|span| span.kind.is_compute());
        work
    }

    /// Whether any of its work lies in a window.
    pub fn has_any_in(&self, window: TimeRange) -> bool {
        self.spans.iter().any(|(_, span)| is_within(span, Some(window)))
    }

    /// The GPU's work within a window, cut at the edges.
    pub fn within(mut self, window: TimeRange) -> Self {
        if window == self.span {
            return self;
        }
        let next = self.spans().filter(|span| span.start >= window.end).find_map(|it| it.launch);
        let next_launcher = next.map(|call| self.trace[call].track).or(self.next_launcher);
        self.spans.retain(|(_, span)| is_within(span, Some(window)));
        self.spans.iter_mut().for_each(|(_, span)| *span = clipped(span, Some(window)));
        let mut work = Self::new(self.trace, self.device, window, self.spans);
        (work.next_launcher, work.known_from) = (next_launcher, self.known_from);
        work.set_missing(self.missing.within(window).collect());
        work
    }

    /// Sets when work that has no record may have run.
    pub fn set_missing(&mut self, mut ranges: Vec<TimeRange>) {
        if ranges.is_empty() {
            return;
        }
        ranges.sort_by_key(|range| range.start);
        self.missing = Intervals::union(ranges.iter().copied());
        let unknown = |range: TimeRange| range.duration() - self.computing.covered(range);
        self.missing_time = self.missing.within(self.span).map(unknown).sum();
        ranges.extend(self.busy.ranges());
        ranges.sort_by_key(|range| range.start);
        self.occupied = Some(Intervals::union(ranges));
    }

    /// When the GPU was not known to be idle.
    pub fn occupied(&self) -> &Intervals {
        self.occupied.as_ref().unwrap_or(&self.busy)
    }

    /// The GPU's work with ids, in order of start, cut to the window.
    pub fn spans_with_ids(&self) -> impl Iterator<Item = (SpanId, Span)> {
        self.spans.iter().copied()
    }

    /// The same, for a caller that would keep many.
    pub fn listed(&self) -> &[(SpanId, Span)] {
        &self.spans
    }

    /// The GPU's work, in order of start, cut to the window.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.spans.iter().map(|(_, span)| *span)
    }

    /// The time in which some of the chosen work ran.
    pub fn union(&self, chosen: impl Fn(&Span) -> bool) -> Intervals {
        Intervals::union(self.spans().filter(chosen).map(|span| span.range()))
    }

    /// One piece of its work, cut to the window.
    pub fn clipped(&self, id: SpanId) -> Span {
        clipped(&self.trace[id], Some(self.span))
    }
}

/// Whether some of a span lies in the window. An instant counts where it starts.
pub(crate) fn is_within(span: &Span, window: Option<TimeRange>) -> bool {
    window.is_none_or(|window| {
        window.contains(span.start) || window.intersect(span.range()).is_some()
    })
}

pub(crate) fn clipped(span: &Span, window: Option<TimeRange>) -> Span {
    let clip =
        |window: TimeRange| TimeRange::new(span.start.max(window.start), span.end.min(window.end));
    let TimeRange { start, end } = window.map_or(span.range(), clip);
    Span { start, end, ..*span }
}

/// What a copy moved, as far as known.
pub(crate) fn transfer(trace: &Trace, span: &Span) -> Transfer {
    trace.detail(span).and_then(|detail| detail.transfer).unwrap_or_default()
}

/// Whether a span copies from or to pageable host memory.
pub(crate) fn is_pageable(trace: &Trace, span: &Span) -> bool {
    transfer(trace, span).host_memory == Some(HostMemory::Pageable)
}
