//! Findings about a trace's kernels: what makes a busy GPU take longer than it must.
//!
//! Each says how long some kernels would take once fixed. The replay turns that into a gain.

mod attention;
mod autotuning;
mod chains;
mod libraries;
mod waves;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ridgeline_model::kernel_name::bare_kernel;
use ridgeline_model::report::Finding;
use ridgeline_model::text::listed;
use ridgeline_model::trace::{FrameId, Span, SpanId, SpanKind, StackId, Symbol};
use ridgeline_model::units::{counted, percent};
use ridgeline_model::{Cause, Culprit, Nanos};
use ridgeline_names::frames::Task;
use ridgeline_names::operations::Operation;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blame::densest;
use super::evidence::{Details, Device};
use super::{finding, worst};
use crate::origins::Origin;
use crate::words::{clause, located, quoted};

type Rule = for<'a> fn(&Device, &'a [Kernel<'a>]) -> Option<Fault<'a>>;

const ALL: [Rule; 7] = [
    libraries::slow_precision,
    attention::unfused,
    libraries::fallback,
    libraries::layout_conversion,
    chains::unfused_optimizer,
    chains::fusion,
    waves::last_wave,
];

/// The share of the span from which a gain is told. These rest on usual speed-ups, not on the
/// trace alone, so the bar is higher than for idle time.
const NOTABLE: f64 = 0.05;
/// The share of a finding's kernel time below which an operator or a line is not named.
const MINOR: f64 = 0.1;
/// About how long the shortest kernels take, whatever they compute.
const FLOOR: Nanos = Nanos(3_000);

/// A kernel in the window. A GPU's are listed stream by stream, in order of start.
struct Kernel<'a> {
    id: SpanId,
    span: &'a Span,
    origin: Origin,
    operation: Operation,
}

/// What a rule has found.
struct Fault<'a> {
    cause: Cause,
    /// The kernels, each with how long it would take.
    fixed: Vec<(&'a Kernel<'a>, Nanos)>,
    /// What the kernels are, as the subject of "took".
    subject: String,
    /// Any further sentences.
    detail: String,
    remedy: String,
    assumption: String,
}

/// Each finding, of the GPU that it costs most.
pub(super) fn find(devices: &[Device]) -> Vec<Finding> {
    let kernels: Vec<Vec<Kernel>> = devices.iter().map(kernels).collect();
    let of_rule = |rule: &Rule| {
        let faults =
            devices.iter().zip(&kernels).filter_map(|(it, own)| Some((it, rule(it, own)?)));
        let faults: Vec<(&Device, Fault)> = faults.collect();
        let (first, _) = faults.iter().find(|(device, fault)| is_notable(device, fault.saved()))?;
        // All ranks run one program, so they are fixed together, and in one replay.
        let factor =
            |(kernel, time): &(&Kernel, Nanos)| (kernel.id, time.share_of(kernel.span.duration()));
        let factors: FxHashMap<SpanId, f64> =
            faults.iter().flat_map(|(_, it)| &it.fixed).map(factor).collect();
        let gains = first.gains.of_scaling(|id, _| factors.get(&id).copied().unwrap_or(1.0));
        let told = faults.into_iter().filter_map(|(device, fault)| {
            // A GPU that only waits less for another has not gained by its own kernels.
            let is_own = is_notable(device, fault.saved());
            let gain =
                Some(gains[device.position]).filter(|it| is_own && is_notable(device, *it))?;
            Some((device, fault.into_finding(device, gain)))
        });
        worst(told.collect())
    };
    let trials =
        devices.iter().zip(&kernels).filter_map(|(it, own)| Some((it, autotuning::find(it, own)?)));
    ALL.iter().filter_map(of_rule).chain(worst(trials.collect())).collect()
}

fn is_notable(device: &Device, gain: Nanos) -> bool {
    device.share(gain) >= NOTABLE && device.is_worth_saying(gain)
}

fn kernels<'a>(device: &Device<'a>) -> Vec<Kernel<'a>> {
    let all = device.work.listed().iter();
    let mut spans: Vec<_> = all.filter(|(_, span)| span.kind == SpanKind::Kernel).collect();
    spans.sort_by_key(|(_, span)| span.track);
    let kernel = |(id, span): &'a (SpanId, Span)| {
        let origin = device.origins.of(*id);
        Kernel { id: *id, span, origin, operation: device.origins.operation(span, &origin) }
    };
    spans.into_iter().map(kernel).collect()
}

fn streams<'a>(kernels: &'a [Kernel<'a>]) -> impl Iterator<Item = &'a [Kernel<'a>]> {
    kernels.chunk_by(|a, b| a.span.track == b.span.track)
}

/// `read` of a kernel's name, worked out once for each name.
fn by_name<'a, T: Copy + 'a>(
    device: &'a Device,
    read: impl Fn(&str) -> T + 'a,
) -> impl FnMut(&Kernel) -> T + 'a {
    let (trace, mut known) = (device.trace, FxHashMap::<Symbol, T>::default());
    move |kernel| *known.entry(kernel.span.name).or_insert_with(|| read(trace.name(kernel.span)))
}

impl Kernel<'_> {
    /// How long it would take if its work went `factor` times as fast.
    fn faster(&self, factor: f64) -> (&Self, Nanos) {
        let (time, floor) = (self.span.duration(), FLOOR.min(self.span.duration()));
        (self, floor + Nanos::from_f64((time - floor).as_f64() / factor))
    }
}

/// The keys with a notable part of the kernels' time, most first.
fn leading<'a, K: Ord>(
    fixed: &[(&'a Kernel<'a>, Nanos)],
    mut key: impl FnMut(&'a Kernel<'a>) -> Option<K>,
) -> Vec<(K, Nanos)> {
    let (mut times, mut total) = (BTreeMap::<K, Nanos>::new(), Nanos::ZERO);
    for (kernel, _) in fixed {
        total += kernel.span.duration();
        key(kernel)
            .into_iter()
            .for_each(|it| *times.entry(it).or_default() += kernel.span.duration());
    }
    let mut times = Vec::from_iter(times);
    times.sort_by_key(|(_, time)| Reverse(*time));
    let notable = times.iter().take_while(|(_, time)| time.share_of(total) >= MINOR).count();
    times.truncate(notable.clamp(1, 3));
    times
}

/// The kernel with most time, by a name that says what it is.
fn longest(device: &Device, fixed: &[(&Kernel, Nanos)]) -> Option<String> {
    let (name, _) = *leading(fixed, |kernel| Some(kernel.span.name)).first()?;
    let name = &device.trace[name];
    // CUTLASS has one entry point for all of its kernels.
    let inner = name.split_once('<').filter(|(outer, _)| outer.contains("cutlass"));
    Some(quoted(
        inner.and_then(|(_, rest)| rest.split(['>', '<']).next()).unwrap_or(bare_kernel(name)),
    ))
}

impl Fault<'_> {
    /// By how much the kernels would be shorter in all.
    fn saved(&self) -> Nanos {
        self.fixed.iter().map(|(kernel, time)| kernel.span.duration() - *time).sum()
    }

    fn into_finding(mut self, device: &Device, gain: Nanos) -> Finding {
        let time: Nanos = self.fixed.iter().map(|(kernel, _)| kernel.span.duration()).sum();
        let origins = device.origins;
        let operators = leading(&self.fixed, |kernel| {
            Some(origins.scope(kernel.origin.forward.or(kernel.origin.operator)?)?.1)
        });
        let operators = listed(operators.iter().map(|(name, _)| quoted(name)), "and");
        let culprits = self.culprits(device);
        let place = culprits.first().map(|it| match it.ns.share_of(time) {
            share if share > 0.995 => located(&it.frame),
            share => format!("{}, for {} of that time", located(&it.frame), percent(share)),
        });
        let summary = format!(
            "{} took {} in {}{}.{}{}",
            self.subject,
            device.cost(time),
            counted(self.fixed.len() as u64, "kernel"),
            clause(", from ", Some(operators).filter(|it| !it.is_empty()), ""),
            clause(" The line is in ", place, "."),
            self.detail,
        );
        self.fixed.sort_by_key(|(kernel, _)| kernel.span.start);
        let evidence = densest(self.fixed.iter().map(|(kernel, _)| kernel.span.range()));
        let found = finding(self.cause, summary, self.remedy).predicting(gain, self.assumption);
        Finding { culprits, ..found.shown_by(evidence) }
    }

    fn culprits(&self, device: &Device) -> Vec<Culprit> {
        let (trace, origins) = (device.trace, device.origins);
        let stack = |kernel: &Kernel| origins.stack(&kernel.origin);
        let line = |stack: StackId| Some(trace[origins.line(stack)?].frame);
        let culprit = |(frame, ns): (FrameId, Nanos)| {
            let through =
                leading(&self.fixed, |it| stack(it).filter(|it| line(*it) == Some(frame)));
            let frames = trace.frames_of(through.first()?.0);
            let mut stack: Vec<_> = frames.map(|frame| trace.code_frame(frame)).collect();
            stack.reverse();
            Some(Culprit { frame: trace.code_frame(frame), ns, stack })
        };
        // A line that only asks for a backward pass is not the one to change.
        let is_forward = |it: &StackId| device.host.meaning(*it).task != Some(Task::RunBackward);
        let stacks = self.fixed.iter().filter_map(|(kernel, _)| stack(kernel));
        let forward: FxHashSet<FrameId> = stacks.filter(is_forward).filter_map(line).collect();
        let is_named = |line: &FrameId| forward.is_empty() || forward.contains(line);
        let lines = leading(&self.fixed, |kernel| line(stack(kernel)?).filter(is_named));
        lines.into_iter().filter_map(culprit).collect()
    }
}
