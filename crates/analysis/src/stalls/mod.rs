//! Gives every nanosecond of a device's span with no kernel running exactly one cause.
//!
//! Time under a copy or memset is a transfer or a page migration. The rest is a gap, which ends with
//! some work: time after that work's launch call had returned is a dependency, and time before goes
//! by what the launching thread did. Time in which work with no record may have run is unknown.

mod exposure;
mod gaps;
mod migrations;

use std::cmp::Reverse;

use ridgeline_model::report::StallTotal;
use ridgeline_model::trace::{DeviceId, SpanId, SpanKind, TrackId};
use ridgeline_model::{Cause, Environment, Nanos, TimeRange, Trace};

pub use crate::steps::{Step, Steps};

use crate::Options;
use crate::graph::Exposed;
use crate::host::Host;
use crate::window::Window;
use crate::work::DeviceWork;

/// Device time with no kernel running, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stall {
    /// When. Never empty.
    pub range: TimeRange,
    /// Why: one of [`Cause::STALLS`].
    pub cause: Cause,
    /// What the thread was doing. It differs from the cause where that is an earlier wait.
    pub activity: Cause,
    /// What would have to be fixed. It differs from the cause where that is a consequence: of
    /// what held a lock's holder up, or of a wait that exposed work which is slow by itself.
    pub root: Cause,
    /// The copy, call, wait, range or operator that took the time; for a dependency, the work
    /// that had not started.
    pub span: Option<SpanId>,
    /// The operator or range around that span.
    pub within: Option<SpanId>,
    /// The earlier wait for the device that kept this host time from overlapping with it.
    pub after_wait: Option<SpanId>,
    /// The host thread that the device waited for.
    pub thread: Option<TrackId>,
    /// The thread that held the lock, or that ran while this one was blocked.
    pub holder: Option<TrackId>,
    /// Whether the cause is unknown because work with no record may have run.
    pub lacks_records: bool,
}

impl Stall {
    /// A stall of which only the cause is known.
    pub fn new(range: TimeRange, cause: Cause) -> Self {
        Self {
            range,
            cause,
            activity: cause,
            root: cause,
            span: None,
            within: None,
            after_wait: None,
            thread: None,
            holder: None,
            lacks_records: false,
        }
    }

    /// Whether it is a cause's own. The latency after a launch is a cost of launching.
    pub(crate) fn is_rooted_in(&self, cause: Cause) -> bool {
        self.root == cause || (cause == Cause::LaunchOverhead && self.root == Cause::Dependency)
    }

    /// The name of what took the time, where the trace has one.
    pub fn blamed<'a>(&self, trace: &'a Trace) -> Option<&'a str> {
        let is_named = |id: &SpanId| trace[*id].kind != SpanKind::BlockedOnFutex;
        self.span.filter(is_named).or(self.within).map(|id| trace.name(&trace[id]))
    }

    /// What is known beyond the cause, in a few words: "prepare_batch on main".
    pub fn describe(&self, trace: &Trace) -> Option<String> {
        let on = if self.blamed(trace).is_some() { "on " } else { "" };
        let parts = [
            self.lacks_records.then(|| "GPU records are missing".to_owned()),
            self.blamed(trace).map(str::to_owned),
            self.thread.map(|thread| format!("{on}{}", trace[thread].label())),
            self.after_wait.map(|wait| format!("after waiting in {}", trace.name(&trace[wait]))),
            self.holder.map(|holder| format!("waiting for {}", trace[holder].label())),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(" "))
    }
}

/// The stalls of one GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceStalls {
    /// The GPU.
    pub device: DeviceId,
    /// The time that is accounted for.
    pub span: TimeRange,
    /// From its first to its last kernel, copy or memset in the whole trace.
    pub worked: TimeRange,
    /// In time order. With the kernels they cover the span exactly.
    pub stalls: Vec<Stall>,
    /// The steps in the span, if it has any.
    pub steps: Option<Steps>,
    /// The kinds of host time that the kernels would mostly hide, had the host not waited for them.
    pub exposed_by_waits: Vec<Cause>,
}

impl DeviceStalls {
    /// The stalls within `span`, which holds all of the work, each by what the host did then.
    pub(crate) fn new(host: &Host, work: &DeviceWork, span: TimeRange) -> Self {
        let stalls = gaps::stalls(host, work, span);
        let (device, worked) = (work.device, work.span);
        Self { device, span, worked, stalls, steps: None, exposed_by_waits: Vec::new() }
    }

    /// Blames waits for the host time that they expose. Whether they or that time are the fault is
    /// judged by the part `usual`.
    pub(crate) fn expose(&mut self, exposed: &[Exposed], usual: TimeRange) {
        if !exposed.is_empty() {
            self.stalls = exposure::split(&self.stalls, exposed);
            self.exposed_by_waits = exposure::settle(&mut self.stalls, usual);
        }
    }

    /// The part within a window.
    pub(crate) fn within(&self, window: TimeRange) -> Self {
        Self {
            span: window,
            stalls: cut(&self.stalls, window).collect(),
            steps: self.steps.as_ref().and_then(|steps| steps.within(window)),
            exposed_by_waits: self.exposed_by_waits.clone(),
            ..*self
        }
    }

    /// The time of each cause that has any within `range`, longest first.
    pub fn totals(&self, range: TimeRange) -> Vec<StallTotal> {
        let mut totals = Cause::STALLS.map(|cause| StallTotal { cause, ns: Nanos::ZERO }).to_vec();
        for stall in cut(&self.stalls, range) {
            if let Some(total) = totals.iter_mut().find(|total| total.cause == stall.cause) {
                total.ns += stall.range.duration();
            }
        }
        totals.retain(|total| total.ns > Nanos::ZERO);
        totals.sort_by_key(|total| Reverse(total.ns));
        totals
    }
}

/// The parts of `stalls` that lie in `range`.
fn cut(stalls: &[Stall], range: TimeRange) -> impl Iterator<Item = Stall> {
    let ended = stalls.partition_point(|stall| stall.range.end <= range.start);
    (stalls[ended..].iter())
        .map_while(move |it| Some(Stall { range: it.range.intersect(range)?, ..*it }))
}

/// The stalls of each GPU within a window, or else from its first work to its last, ordered by host
/// and number.
pub fn attribute(trace: &Trace, window: Option<TimeRange>) -> Vec<DeviceStalls> {
    let options = Options { window, whole: true };
    Window::new(&Host::new(trace), &Environment::default(), &options, false).stalls
}
