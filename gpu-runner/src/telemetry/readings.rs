//! What a sampler saw of one GPU.

use ridgeline_analysis::cost::mean_over;
use ridgeline_analysis::stats::median;
use ridgeline_model::trace::{Counter, CounterKind};
use ridgeline_model::{Gpu, Nanos, PcieLink, TimeRange};

use super::processes::Processes;

/// A GPU's counters and health over a stretch of time. Times count from 1970.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Readings {
    /// One counter for each kind of reading. A reading equal to the one before it is left out.
    pub(super) series: Vec<Counter>,
    /// The best link seen under load.
    pub(super) link: Option<PcieLink>,
    pub(super) corrected_ecc_errors: Option<u64>,
    pub(super) uncorrected_ecc_errors: Option<u64>,
    pub(super) xid_errors: Vec<u32>,
    /// From when on the GPU had which processes.
    pub(super) processes: Vec<(Nanos, Processes)>,
}

impl Readings {
    /// The counters inside `window`, each beginning with the value that held when it opened.
    pub fn during(&self, window: TimeRange) -> Vec<Counter> {
        let cut = |counter: &Counter| Counter {
            points: counter.points_during(window),
            ..Counter::new(counter.kind)
        };
        self.series.iter().map(cut).collect()
    }

    /// The median of the values that a reading took in `windows`.
    pub fn typical(&self, kind: CounterKind, windows: &[TimeRange]) -> Option<f64> {
        let counter = self.series.iter().find(|counter| counter.kind == kind)?;
        let points = windows.iter().flat_map(|window| counter.points_during(*window));
        median(&points.map(|(_, value)| value).collect::<Vec<_>>())
    }

    /// The mean of a reading over `windows`, each value weighted by how long it held.
    pub fn mean(&self, kind: CounterKind, windows: &[TimeRange]) -> Option<f64> {
        mean_over(self.series.iter().find(|counter| counter.kind == kind)?, windows)
    }

    /// Fills in what shows only under load. The GPU was at work in the `busy` windows.
    pub fn describe(&self, gpu: &mut Gpu, busy: &[TimeRange]) {
        let megahertz = |kind| self.typical(kind, busy).map(|hertz| (hertz / 1e6) as u32);
        gpu.sm_clock_mhz = megahertz(CounterKind::SmClock);
        gpu.memory_clock_mhz = megahertz(CounterKind::MemoryClock);
        gpu.pcie = self.link;
        gpu.corrected_ecc_errors = self.corrected_ecc_errors;
        gpu.uncorrected_ecc_errors = self.uncorrected_ecc_errors;
        gpu.xid_errors.clone_from(&self.xid_errors);
        gpu.other_processes = self.most_others(busy);
    }

    /// The most other processes at one time in `windows`, or at any time if there are none.
    fn most_others(&self, windows: &[TimeRange]) -> Option<u32> {
        let last_by = |time: Nanos| self.processes.partition_point(|it| it.0 <= time).max(1) - 1;
        let during = |it: &TimeRange| self.processes.get(last_by(it.start)..=last_by(it.end));
        let all = windows.is_empty().then_some(&self.processes[..]);
        windows.iter().filter_map(during).chain(all).flatten().map(|(_, it)| it.others).max()
    }

    /// Whether work that runs one process at a time had company. Two processes prove it even in a
    /// container, where a late one cannot be told from ours.
    pub(crate) fn had_company(&self) -> bool {
        self.processes.iter().any(|(_, counts)| counts.others > 0 || counts.all > 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock(points: &[(i64, f64)]) -> Readings {
        let mut counter = Counter::new(CounterKind::SmClock);
        counter.points = points.iter().map(|(at, mhz)| (Nanos(*at), mhz * 1e6)).collect();
        Readings { series: vec![counter], ..Readings::default() }
    }

    #[test]
    fn a_neighbour_counts_only_if_it_was_there_during_the_work() {
        let at = |(time, others)| (Nanos(time), Processes { all: others + 1, others });
        let processes = [(10, 1), (20, 0), (50, 2)].map(at).to_vec();
        let readings = Readings { processes, ..Readings::default() };
        let others =
            |(start, end)| readings.most_others(&[TimeRange::new(Nanos(start), Nanos(end))]);
        assert_eq!([(0, 5), (15, 30), (25, 45), (25, 60)].map(others), [1, 1, 0, 2].map(Some));
        assert_eq!(
            (readings.most_others(&[]), Readings::default().most_others(&[])),
            (Some(2), None)
        );
    }

    #[test]
    fn a_window_opens_with_the_value_that_held() {
        let readings = clock(&[(0, 345.0), (10, 1980.0), (30, 1700.0), (50, 345.0)]);
        let cut = readings.during(TimeRange::new(Nanos(20), Nanos(50)));
        assert_eq!(cut[0].points, [(Nanos(20), 1980e6), (Nanos(30), 1700e6)]);
    }

    #[test]
    fn the_clock_of_a_run_is_the_one_under_load() {
        let mut gpu = Gpu::default();
        let readings = clock(&[(0, 345.0), (10, 1980.0), (30, 350.0), (40, 345.0)]);
        readings.describe(&mut gpu, &[TimeRange::new(Nanos(12), Nanos(20))]);
        assert_eq!((gpu.sm_clock_mhz, gpu.memory_clock_mhz), (Some(1980), None));
    }
}
