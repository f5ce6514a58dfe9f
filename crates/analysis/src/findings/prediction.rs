//! Which replay a finding about idle time quotes.
//!
//! Each has the gain of its remedy alone. But one remedy can also hide what another would remove:
//! a host that waits less or launches sooner runs ahead of a slow loader. Such a finding must not
//! come before the one that names the fault.

use ridgeline_model::report::Finding;
use ridgeline_model::text::listed;
use ridgeline_model::units::percent;
use ridgeline_model::{Cause, Nanos};
use rustc_hash::FxHashSet;

use super::evidence::{Device, WORTH_SAYING};
use crate::graph::Plan;

/// The share of the span by which a gain must exceed its cause's idle time to need a word.
const BEYOND: f64 = 0.1;

/// A remedy that keeps this share of its gain once the others are applied does not just hide them.
const MOSTLY_OWN: f64 = 0.75;
/// With no more launches than this between two waits, a graph would save little.
const FEW_LAUNCHES: usize = 4;

/// The gain of a cause's remedy on one GPU.
pub(super) struct Prediction {
    pub gain: Nanos,
    /// The causes that are taken to be fixed first.
    after: Vec<Cause>,
    /// Whether the waits between launches go with them.
    ends_waits: bool,
}

impl Prediction {
    /// `None` for a cause with next to no idle time of its own, or with no remedy to replay.
    pub fn of(device: &Device, cause: Cause) -> Option<Self> {
        let mut hidden = hidden_by(device, cause);
        let least = if hidden.is_empty() { WORTH_SAYING / 4.0 } else { WORTH_SAYING };
        if device.share(own_time(device, cause)) < least {
            return None;
        }
        let (gains, gpu) = (device.gains, device.position);
        let gain = gains.of_cause(gpu, cause)?;
        let helps_little = |gain: Nanos| gain.share_of(own_time(device, cause)) < 0.5;
        if cause == Cause::LaunchOverhead
            && helps_little(gain)
            && hidden.iter().all(|other| helps_little(own_time(device, *other)))
            && waits_often(device)
            && helps_little(gains.of_causes(gpu, vec![Cause::Synchronization]))
        {
            let gain = gains.of_causes(gpu, vec![cause, Cause::Synchronization]);
            return Some(Self { gain, after: Vec::new(), ends_waits: true });
        }
        // A finding that comes first anyway is not at stake.
        hidden.retain(|other| gains.of_cause(gpu, *other) <= Some(gain));
        if let Some(largest) = hidden.iter().filter_map(|it| gains.of_cause(gpu, *it)).max() {
            let with_all = gains.of_causes(gpu, [&hidden[..], &[cause]].concat());
            let left = with_all - gains.of_causes(gpu, hidden.clone());
            if left < largest && left.share_of(gain) < MOSTLY_OWN {
                return Some(Self { gain: left, after: hidden, ends_waits: false });
            }
        }
        Some(Self { gain, after: Vec::new(), ends_waits: false })
    }
}

/// Whether a wait follows every few launches. Then only larger launches help, and they wait less too.
fn waits_often(device: &Device) -> bool {
    let (trace, work) = (device.trace, device.work);
    let launchers = work.spans().filter_map(|span| Some(trace[span.launch?].track));
    let waits =
        FxHashSet::from_iter(launchers).into_iter().flat_map(|it| device.host.device_waits(it));
    let count = waits.filter(|wait| work.span.contains(wait.range.start)).count();
    count * FEW_LAUNCHES >= work.spans().count()
}

/// The idle time that a cause is the root of. The usual latency after a launch is one of launching.
fn own_time(device: &Device, cause: Cause) -> Nanos {
    let own = device.rooted.get(&cause).copied().unwrap_or_default();
    let has_latency = cause == Cause::LaunchOverhead && !device.is_mostly_exposed(cause);
    own + if has_latency { device.latency } else { Nanos::ZERO }
}

/// The notable causes whose time the remedy for `cause` may only hide.
fn hidden_by(device: &Device, cause: Cause) -> Vec<Cause> {
    use Cause::{Dependency, LaunchOverhead, Synchronization, Transfer};
    let is_hidden = |other: &Cause| {
        let is_specific =
            !matches!(other, Synchronization | LaunchOverhead | Transfer | Dependency);
        is_specific
            && Plan::can_fix(*other)
            && !device.is_mostly_exposed(*other)
            && device.is_worth_saying(own_time(device, *other))
    };
    match cause {
        _ if device.is_mostly_exposed(cause) => vec![Synchronization],
        Synchronization | LaunchOverhead => Cause::STALLS.into_iter().filter(is_hidden).collect(),
        _ => Vec::new(),
    }
}

/// Adds to a finding's assumption what its gain is counted from, where that is not the recording.
pub(super) fn qualify(device: &Device, finding: &mut Finding) {
    let (Some(gain), Some(assumption)) = (finding.gain_ns, &mut finding.assumption) else { return };
    let prediction = Prediction::of(device, finding.cause).filter(|it| it.gain == gain);
    if prediction.as_ref().is_some_and(|it| it.ends_waits) {
        *assumption += " A wait follows every few launches, and goes with them.";
    } else if let Some(Prediction { after, .. }) = prediction.filter(|it| !it.after.is_empty()) {
        let causes = listed(after.iter().map(|it| it.label().to_lowercase()), "and");
        let alone = device.gains.of_causes(device.position, vec![finding.cause]);
        *assumption += &format!(
            " This is the gain after the remedy for {causes}. Alone it would hide that time too, \
             and save {alone}."
        );
    } else if Plan::can_fix(finding.cause)
        && device.share(gain - own_time(device, finding.cause)) >= BEYOND
    {
        *assumption += " That also saves time which is not listed under this cause.";
    }
    let untraced = device.report.baseline();
    if device.share(device.report.span_ns - untraced) >= WORTH_SAYING {
        let share = percent(gain.share_of(untraced));
        *assumption +=
            &format!(" Untraced, the span would be {untraced}, and the gain is {share} of that.");
    }
}
