//! Keeps other work on the host out of a CPU's roofs, against which all later runs are held.

use std::time::Duration;

use anyhow::Result;
use ridgeline_model::{Measurement, Metric, Unit, Work};
use rustix::time::{ClockId, clock_gettime};

use crate::measure::{Case, Operation};

/// Where even the busiest thread ran for less than this share of the time, others had its core.
const UNDISTURBED: f64 = 0.9;

/// Measures work on every thread, and notes how much CPU time the busiest one needs for it.
pub(super) fn measure(case: &mut Case, operation: &mut dyn Operation) -> Result<()> {
    let mut clocked = Clocked { operation, starts: thread_clocks(), runs: 0, busiest: None };
    case.measure(&mut clocked)?;
    let metric = |time| Metric::new(Metric::THREAD_TIME, time, Unit::Nanoseconds);
    case.add_metrics(clocked.busiest.map(metric));
    Ok(())
}

/// What a case that took `time_ns` would have taken with the cores to itself.
pub(super) fn undisturbed(case: &Measurement, time_ns: f64) -> f64 {
    let own = case.metrics.iter().find(|metric| metric.name == Metric::THREAD_TIME);
    own.map(|own| own.value).filter(|own| *own < UNDISTURBED * time_ns).unwrap_or(time_ns)
}

fn thread_clocks() -> Vec<Duration> {
    rayon::broadcast(|_| clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default())
}

struct Clocked<'a> {
    operation: &'a mut dyn Operation,
    starts: Vec<Duration>,
    runs: u32,
    /// In nanoseconds for each run.
    busiest: Option<f64>,
}

impl Operation for Clocked<'_> {
    fn work(&self) -> Work {
        self.operation.work()
    }

    fn run(&mut self) -> Result<()> {
        self.runs += 1;
        self.operation.run()
    }

    // The clocks are read here, after the last sample and before the reference adds to them.
    fn verify(&mut self) -> Result<()> {
        let times = thread_clocks().into_iter().zip(&self.starts).map(|(end, start)| end - *start);
        let each = times.max().and_then(|time| time.checked_div(self.runs));
        self.busiest = each.filter(|time| !time.is_zero()).map(|time| time.as_nanos() as f64);
        self.operation.verify()
    }
}

#[cfg(test)]
mod tests {
    use ridgeline_model::Params;

    use super::*;

    #[test]
    fn a_roof_leaves_out_the_time_in_which_other_work_had_the_cores() {
        let rate = |thread_time| {
            let case = Measurement {
                params: Params::from([("limit".to_owned(), "fp32".into())]),
                stated_time_ns: Some(1e9),
                work: Work { operations: Some(100.0), ..Work::default() },
                metrics: vec![Metric::new(Metric::THREAD_TIME, thread_time, Unit::Nanoseconds)],
                ..Measurement::default()
            };
            super::super::roof(&case).unwrap().rate.round()
        };
        assert_eq!([0.4e9, 0.97e9, 1.2e9].map(rate), [250.0, 100.0, 100.0]);
    }
}
