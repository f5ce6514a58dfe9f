//! Clocks that were held down.

use std::cell::LazyCell;

use ridgeline_model::report::Finding;
use ridgeline_model::text::listed;
use ridgeline_model::trace::{Counter, CounterKind, throttle};
use ridgeline_model::units::percent;
use ridgeline_model::{Cause, Nanos, TimeRange, Unit};
use rustc_hash::FxHashMap;

use crate::findings::blame::densest;
use crate::findings::evidence::{Details, Device, Evidence, gpu_of};
use crate::findings::finding;
use crate::intervals::Intervals;
use crate::words::clause;

/// The share of the readings' time from which throttling is more than a blip.
const NOTABLE: f64 = 0.05;
/// A clock that is at least this share of its highest has not been held down in earnest.
const FULL_SPEED: f64 = 0.97;
/// NVML's bits for heat, a failing power supply and the like.
const SLOWDOWNS: u64 = 0x08 | 0x20 | 0x40 | 0x80;
const POWER_CAP: u64 = 0x04;
/// NVML's bits for clocks that were set, by hand or for a display, or tied to another GPU's.
const SETTINGS: u64 = 0x02 | 0x10 | 0x100;

pub fn find(evidence: &Evidence) -> Option<Finding> {
    let counters = evidence.recording.trace.counters.iter();
    let reasons = counters.filter(|counter| counter.kind == CounterKind::ThrottleReasons);
    let all: Vec<_> = reasons.filter_map(|reasons| on_device(evidence, reasons)).collect();
    let slowed = all.iter().filter_map(|(_, slowed)| slowed.as_ref());
    let slowed: FxHashMap<_, _> = slowed.map(|it| (it.device.work.device, it)).collect();
    let gains = LazyCell::new(|| {
        evidence.gains.of_scaling(|_, span| {
            let own = evidence.recording.trace.device_of(span).and_then(|id| slowed.get(&id));
            own.filter(|_| span.kind.is_compute()).map_or(1.0, |own| {
                1.0 - own.during.covered(span.range()).share_of(span.duration()) * (1.0 - own.ratio)
            })
        })
    });
    let assumption = "Kernels speed up with the clock; those bound by memory gain less.";
    let predicted = |(found, slowed): &(Finding, Option<Slowed>)| match slowed {
        Some(it) => found.clone().predicting(gains[it.device.position], assumption),
        None => found.clone(),
    };
    all.iter().map(predicted).max_by_key(|found| found.gain_ns)
}

/// A GPU whose kernels could have run faster.
struct Slowed<'a> {
    device: &'a Device<'a>,
    during: Intervals,
    /// The clock then over the highest.
    ratio: f64,
}

/// Each reading with the time for which it holds, within `period`.
fn readings(counter: &Counter, period: TimeRange) -> impl Iterator<Item = (TimeRange, f64)> {
    let held = move |pair: &[(Nanos, f64)]| TimeRange::new(pair[0].0, pair[1].0).intersect(period);
    counter.points.windows(2).filter_map(move |pair| Some((held(pair)?, pair[0].1)))
}

fn on_device<'a>(
    evidence: &'a Evidence,
    reasons: &Counter,
) -> Option<(Finding, Option<Slowed<'a>>)> {
    let (trace, period) = (&evidence.recording.trace, evidence.period()?);
    let held_down =
        || readings(reasons, period).filter(|(_, bits)| throttle::reasons(*bits).next().is_some());
    let throttled = Intervals::union(held_down().map(|(range, _)| range));
    let share = throttled.total().share_of(reasons.extent()?.intersect(period)?.duration());
    let clocks = Clocks::during(evidence, reasons, &throttled);
    let costly: u64 = throttle::REASONS.iter().map(|(bit, _)| bit).sum();
    let bits = held_down().fold(0, |all, (_, bits)| all | bits as u64) & costly;
    let is_harmless =
        bits & SLOWDOWNS == 0 && clocks.is_some_and(|clocks| clocks.ratio() >= FULL_SPEED);
    if share < NOTABLE || is_harmless {
        return None;
    }
    let label =
        reasons.device.filter(|_| trace.devices.len() > 1).map(|device| trace[device].label());
    let summary = format!(
        "{} was throttled for {} ({} of the time) by {}{}.",
        label.as_deref().unwrap_or("The GPU"),
        throttled.total(),
        percent(share),
        listed(throttle::reasons(bits as f64).map(str::to_owned), "and"),
        clause(": its clock averaged ", clocks.map(Clocks::describe), ""),
    );
    let mut found = finding(Cause::Throttling, summary, remedy(bits));
    found.device = reasons.device.map(|device| trace[device].id());
    // Dense work reaches the power and voltage limits of a healthy card, so those promise no gain.
    let timeline = evidence
        .timelines()
        .iter()
        .find(|device| reasons.device.is_none_or(|id| id == device.work.device));
    let found = found.shown_by(densest(throttled.ranges().iter().copied()));
    let slowed = timeline.zip(clocks).filter(|_| bits & (SLOWDOWNS | SETTINGS) != 0);
    Some((
        found,
        slowed.map(|(device, it)| Slowed { device, during: throttled, ratio: it.ratio() }),
    ))
}

fn remedy(bits: u64) -> &'static str {
    if bits & SLOWDOWNS != 0 {
        "Check the card's cooling and power supply: `nvidia-smi -q -d TEMPERATURE,PERFORMANCE` \
         shows how near its limits it runs."
    } else if bits & POWER_CAP != 0 {
        "Dense work does this on a healthy card. See with `nvidia-smi -q -d POWER` whether the \
         limit is below its maximum, and compare only runs that were capped alike."
    } else if bits & SETTINGS != 0 {
        "The clocks were set by hand or tied to another GPU's: ask whoever runs the machine to release them."
    } else {
        "The card's own limits hold its clock, as `nvidia-smi -q -d PERFORMANCE` shows. Compare \
         only runs at the same clock."
    }
}

/// The multiprocessors' clock while throttled, and at its highest.
#[derive(Clone, Copy)]
struct Clocks {
    mean: f64,
    highest: f64,
}

impl Clocks {
    fn during(evidence: &Evidence, reasons: &Counter, throttled: &Intervals) -> Option<Self> {
        let mut counters = evidence.recording.trace.counters.iter();
        let clock = counters
            .find(|clock| clock.kind == CounterKind::SmClock && clock.device == reasons.device)?;
        let (mut weighted, mut time, mut seen_free) = (0.0, 0.0, false);
        for (range, hertz) in readings(clock, evidence.period()?) {
            let held = throttled.covered(range).as_f64();
            (weighted, time) = (weighted + hertz * held, time + held);
            seen_free |= held == 0.0;
        }
        let stated =
            gpu_of(evidence.recording, reasons.device).and_then(|gpu| gpu.max_sm_clock_mhz);
        let seen = clock.points.iter().map(|(_, hertz)| *hertz).fold(0.0, f64::max);
        let mean = Some(weighted / time).filter(|mean| *mean > 0.0)?;
        // A clock that was never seen free says nothing about what it could be.
        let highest = match stated {
            Some(megahertz) => seen.max(f64::from(megahertz) * 1e6),
            None => seen_free.then_some(seen)?,
        };
        Some(Self { mean, highest })
    }

    fn ratio(self) -> f64 {
        self.mean / self.highest
    }

    fn describe(self) -> String {
        format!(
            "{} of a possible {}",
            Unit::Hertz.format(self.mean),
            Unit::Hertz.format(self.highest)
        )
    }
}
