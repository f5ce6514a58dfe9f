//! A launching thread that waits for other threads to arrive.

use ridgeline_model::report::Finding;
use ridgeline_model::units::percent;
use ridgeline_model::{Cause, Nanos};
use ridgeline_names::ranges::Locking;

use super::{listed_elsewhere, lock_waits_that_follow, sat_idle};
use crate::findings::evidence::{Details, Device, Evidence};
use crate::findings::finding;
use crate::words::{clause, quoted};

const REMEDY: &str = "Start the late thread's work earlier or spread it over more threads, and queue \
                  the GPU work that does not depend on it before the wait.";
const ASSUMPTION: &str = "The other threads arrive before the launching thread does.";
/// The share of its whole from which a logged barrier is worth saying.
const NOTABLE: f64 = 0.05;

pub fn find(device: &Device) -> Option<Finding> {
    let cause = Cause::BarrierWait;
    let gain = device.gain(cause)?;
    let blame = device.involving(cause);
    let waits = device.blame(|stall| stall.activity == cause);
    let summary = format!(
        "{} while the thread{} waited for others to arrive{}{}.{}{}",
        sat_idle(device, cause),
        clause(" ", waits.thread(|stall| stall.thread), ""),
        clause(" at ", waits.names(|stall| stall.span), ""),
        clause("; the one still running was ", waits.thread(|stall| stall.holder), ""),
        listed_elsewhere(device, &blame, cause),
        lock_waits_that_follow(device, cause),
    );
    Some(finding(cause, summary, REMEDY).predicting(gain, ASSUMPTION).shown_by(blame.evidence()))
}

/// A barrier that is a phase in a pipeline's log.
pub fn in_log(evidence: &Evidence) -> Option<Finding> {
    let pipeline = evidence.pipeline.as_ref()?;
    let barrier = (pipeline.phases.iter())
        .find(|phase| Locking::of_range(phase.name) == Some(Locking::BarrierWait))?;
    let whole = pipeline.around(barrier).next()?;
    let share =
        Some(barrier.total() / whole.total()).filter(|share| (NOTABLE..=1.0).contains(share))?;
    let waited = Nanos::from_f64(barrier.total());
    let summary = format!(
        "Waiting for another thread in {} took {waited}, {} of {}.",
        quoted(barrier.name),
        percent(share),
        quoted(whole.name),
    );
    let found = finding(Cause::BarrierWait, summary, REMEDY).predicting(waited, ASSUMPTION);
    Some(Finding { measurement: Some(barrier.position), ..found })
}
