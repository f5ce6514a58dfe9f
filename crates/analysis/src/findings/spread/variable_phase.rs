//! A named range on the timeline whose duration varies widely, and the part that makes it vary.

use indexmap::IndexMap;
use ridgeline_model::report::Finding;
use ridgeline_model::trace::{ProcessId, Span, SpanKind, Symbol, TrackId, TrackKind};
use ridgeline_model::units::percent;
use ridgeline_model::{Cause, Nanos, TimeRange, Trace};
use ridgeline_names::Call;
use ridgeline_names::ranges::phase_name;
use rustc_hash::FxHashMap;

use super::{CARRIES, ENOUGH, NOTABLE, Variation};
use crate::findings::blame::densest;
use crate::findings::evidence::{Details, Device, Evidence};
use crate::findings::finding;
use crate::graph::Plan;
use crate::intervals::Intervals;
use crate::words::{clause, quoted};

struct Phase<'a> {
    name: &'a str,
    occurrences: Vec<&'a Span>,
    variation: Variation,
    /// The GPU that its process launches on.
    device: Option<&'a Device<'a>>,
}

pub fn find(evidence: &Evidence) -> Option<Finding> {
    let period = evidence.period().filter(|_| !evidence.recording.header.traits.is_harness)?;
    let phases = phases(evidence, period)
        .filter(|phase| phase.variation.excess().share_of(period.duration()) >= NOTABLE);
    let phase = phases.max_by_key(|phase| (phase.extra_idle(), phase.variation.excess()))?;
    let trace = &evidence.recording.trace;
    let part = phase.carrying_span(trace);
    let stall = phase.device.and_then(|device| Some((device, phase.carrying_stall(device)?)));
    let gain = stall.and_then(|(device, (cause, _))| {
        let (of_all, share) =
            (device.gain(cause)?, phase.extra_idle().share_of(*device.rooted.get(&cause)?));
        let of_part = || device.gains.of_plan(&Plan::scaling(cause, 1.0 - share))[device.position];
        Some(if share < 1.0 { of_part() } else { of_all }).filter(|it| device.is_worth_saying(*it))
    });
    // A host that runs ahead varies at no cost, unless it is the GPU's work that it waits for.
    let waits = part.is_some_and(|(span, _)| evidence.host.names.call(span) == Call::Wait);
    if gain.is_none() && !waits && phase.device.is_some() {
        return None;
    }
    let carried = |what: String, share: f64| {
        format!("{what} carries {} of the variation", percent(share.min(1.0)))
    };
    let on_device = stall.map(|(_, (cause, share))| carried(cause.label().to_lowercase(), share));
    let summary = format!(
        "{}.{}{}",
        phase.variation.describe(phase.name),
        clause(
            " Within it, ",
            part.map(|(span, share)| carried(quoted(phase_name(trace.name(span))), share)),
            "."
        ),
        clause(" On the GPU, ", on_device, "."),
    );
    let remedy = match (stall, waits) {
        (None, true) => {
            "It is the GPU's work that varies: compare the kernels and input sizes of a slow occurrence with a fast one's."
        }
        _ => {
            "Open a slow occurrence beside a fast one and see what other threads do meanwhile; the varying part is the one to fix."
        }
    };
    let slow =
        phase.occurrences.iter().filter(|span| span.duration().as_f64() > phase.variation.mean);
    let found = finding(Cause::VariablePhase, summary, remedy)
        .shown_by(densest(slow.map(|span| span.range())));
    Some(match gain {
        Some(gain) => found.predicting(
            gain,
            "Every occurrence leaves the GPU as little idle as the fastest quarter do.",
        ),
        None => found,
    })
}

/// The ranges that lie wholly in the period and vary widely, grouped by name.
fn phases<'a>(evidence: &'a Evidence, period: TimeRange) -> impl Iterator<Item = Phase<'a>> {
    let trace = &evidence.recording.trace;
    let mut by_name: IndexMap<&str, Vec<&Span>> = IndexMap::new();
    for span in
        trace.spans.iter().filter(|span| period.start <= span.start && span.end <= period.end)
    {
        if trace[span.track].kind == TrackKind::Thread && evidence.host.names.is_users_range(span) {
            by_name.entry(phase_name(trace.name(span))).or_default().push(span);
        }
    }
    let devices: FxHashMap<ProcessId, &Device> = (evidence.devices.iter())
        .filter_map(|device| {
            Some((
                trace[trace[device.work.spans().find_map(|span| span.launch)?].track].process,
                device,
            ))
        })
        .collect();
    by_name.into_iter().filter_map(move |(name, mut occurrences)| {
        if occurrences.len() > ENOUGH {
            // The first occurrence pays for the warm-up.
            occurrences.remove(0);
        }
        let variation =
            Variation::of(occurrences.iter().map(|span| span.duration().as_f64()).collect())?;
        let process = trace[occurrences[0].track].process;
        let device = devices.get(&process).copied().or(evidence.devices.first());
        Some(Phase { name, occurrences, variation, device })
    })
}

impl<'a> Phase<'a> {
    /// The time beyond a fast occurrence's in which the GPU ran no kernel.
    fn extra_idle(&self) -> Nanos {
        let Some(device) = self.device else {
            return Nanos::ZERO;
        };
        let extra = |span: &&Span| {
            let range = span.range().intersect(device.work.span).unwrap_or_default();
            let idle = range.duration() - device.work.computing.covered(range);
            idle.min(span.duration() - Nanos::from_f64(self.variation.fast)).max(Nanos::ZERO)
        };
        self.occurrences.iter().map(extra).sum()
    }

    /// The cause of stalls that carries the variation, with its share.
    fn carrying_stall(&self, device: &Device) -> Option<(Cause, f64)> {
        let weigh = self.variation.variance_share();
        let share = |cause: Cause| {
            let stalls = device.stalls.iter().filter(|stall| stall.root == cause);
            let stalled = Intervals::union(stalls.map(|stall| stall.range));
            let parts = self.occurrences.iter().map(|span| stalled.covered(span.range()).as_f64());
            (
                cause,
                parts.enumerate().map(|(occurrence, part)| weigh(occurrence, part)).sum::<f64>(),
            )
        };
        Cause::STALLS
            .into_iter()
            .map(share)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .filter(|(_, share)| *share >= CARRIES)
    }

    /// The smallest part inside the phase that carries the variation, with its share.
    fn carrying_span(&self, trace: &'a Trace) -> Option<(&'a Span, f64)> {
        let mut by_track: FxHashMap<TrackId, Vec<usize>> = FxHashMap::default();
        for (occurrence, span) in self.occurrences.iter().enumerate() {
            by_track.entry(span.track).or_default().push(occurrence);
        }
        let around = |span: &Span| {
            let on_track = by_track.get(&span.track)?;
            let begun = on_track.partition_point(|at| self.occurrences[*at].start <= span.start);
            on_track[..begun].last().copied().filter(|at| span.end <= self.occurrences[*at].end)
        };
        let weigh = self.variation.variance_share();
        let mut parts: FxHashMap<Symbol, (&Span, f64, Nanos)> = FxHashMap::default();
        for span in trace.spans.iter().filter(|span| span.kind != SpanKind::LockHeld) {
            if let Some(occurrence) = around(span) {
                let (_, share, total) = parts.entry(span.name).or_insert((span, 0.0, Nanos::ZERO));
                *share += weigh(occurrence, span.duration().as_f64());
                *total += span.duration();
            }
        }
        let carrying = parts.into_values().filter(|(span, share, _)| {
            *share >= CARRIES && phase_name(trace.name(span)) != self.name
        });
        carrying
            .min_by_key(|(span, _, total)| (*total, span.name))
            .map(|(span, share, _)| (span, share))
    }
}
