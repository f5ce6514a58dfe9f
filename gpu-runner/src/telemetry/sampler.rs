//! Threads that read a GPU's sensors while something runs on it.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nvml_wrapper::EventSet;
use nvml_wrapper::enum_wrappers::device::MemoryError;
use ridgeline_model::Device;
use ridgeline_model::trace::{Counter, CounterKind};

use super::Readings;
use super::nvml::{self, Handle};
use super::processes::{Processes, pids_on};
use crate::unix_now;

/// NVML's sensors change no faster than this.
const SENSOR_PERIOD: Duration = Duration::from_millis(20);
const SENSORS: [CounterKind; 8] = [
    CounterKind::GpuUtilization,
    CounterKind::MemoryUtilization,
    CounterKind::MemoryUsed,
    CounterKind::Power,
    CounterKind::SmClock,
    CounterKind::MemoryClock,
    CounterKind::Temperature,
    CounterKind::ThrottleReasons,
];

/// Each of these blocks for 20 ms, so they are read apart from the sensors, with the health checks.
const TRAFFIC: [CounterKind; 2] = [CounterKind::PcieReceive, CounterKind::PcieTransmit];
const TRAFFIC_PERIOD: Duration = Duration::from_millis(60);

/// Samples one GPU until it is finished or dropped.
#[derive(Debug)]
pub struct Sampler {
    /// Dropping these stops the threads.
    running: [Sender<()>; 2],
    sensors: JoinHandle<Vec<Counter>>,
    health: JoinHandle<Readings>,
}

impl Sampler {
    /// Starts sampling. There is nothing to sample on a CPU, or without NVML.
    pub fn start(device: &Device) -> Option<Self> {
        let (gpu, health) = (nvml::handle(device)?, Health::watch(nvml::handle(device)?));
        let (sensors_running, sensors_stop) = mpsc::channel();
        let (health_running, health_stop) = mpsc::channel();
        let sample = move || poll(&gpu, &SENSORS, SENSOR_PERIOD, &sensors_stop, || ());
        Some(Self {
            running: [sensors_running, health_running],
            sensors: thread::spawn(sample),
            health: thread::spawn(move || health.run(&health_stop)),
        })
    }

    /// Stops, and gives all that was read.
    pub fn finish(self) -> Readings {
        drop(self.running);
        let mut readings = self.health.join().unwrap_or_default();
        readings.series.splice(..0, self.sensors.join().unwrap_or_default());
        readings
    }
}

/// Reads `kinds` and calls `also` once a period, until the sender of `stop` is dropped.
fn poll(
    gpu: &Handle,
    kinds: &[CounterKind],
    period: Duration,
    stop: &Receiver<()>,
    mut also: impl FnMut(),
) -> Vec<Counter> {
    let mut counters: Vec<Counter> = kinds.iter().copied().map(Counter::new).collect();
    loop {
        let stopping = stop.recv_timeout(period) != Err(RecvTimeoutError::Timeout);
        for counter in &mut counters {
            let (time, last) = (unix_now(), counter.points.last().map(|(_, value)| *value));
            // The last reading is always kept, since it says how long the one before it held.
            let value =
                nvml::reading(gpu, counter.kind).filter(|new| stopping || last != Some(*new));
            counter.points.extend(value.map(|value| (time, value)));
        }
        also();
        if stopping {
            counters.retain(|counter| !counter.points.is_empty());
            return counters;
        }
    }
}

/// What is needed to tell the faults and neighbours of a run from those before it.
struct Health {
    gpu: Handle,
    ecc_errors_before: [Option<u64>; 2],
    pids_before: Vec<u32>,
    faults: Option<EventSet<'static>>,
}

impl Health {
    fn watch(gpu: Handle) -> Self {
        Self {
            ecc_errors_before: ecc_errors(&gpu),
            pids_before: pids_on(&gpu).unwrap_or_default(),
            faults: nvml::watch_xids(&gpu),
            gpu,
        }
    }

    fn run(self, stop: &Receiver<()>) -> Readings {
        let (mut readings, mut own_pids) = (Readings::default(), BTreeSet::new());
        let check = || self.check(&mut readings, &mut own_pids);
        readings.series = poll(&self.gpu, &TRAFFIC, TRAFFIC_PERIOD, stop, check);
        let after = ecc_errors(&self.gpu);
        let added = |kind: usize| after[kind]?.checked_sub(self.ecc_errors_before[kind]?);
        readings.corrected_ecc_errors = added(0);
        readings.uncorrected_ecc_errors = added(1);
        readings
    }

    fn check(&self, readings: &mut Readings, own_pids: &mut BTreeSet<u32>) {
        let links = [readings.link, nvml::working_link(&self.gpu)].into_iter().flatten();
        readings.link = links.max_by_key(|link| (link.generation, link.width));

        let now =
            pids_on(&self.gpu).map(|pids| Processes::among(&pids, &self.pids_before, own_pids));
        readings.processes.extend(now.map(|counts| (unix_now(), counts)));
        readings.processes.dedup_by_key(|(_, counts)| *counts);

        for xid in self.faults.iter().flat_map(nvml::new_xids) {
            if !readings.xid_errors.contains(&xid) {
                readings.xid_errors.push(xid);
            }
        }
    }
}

fn ecc_errors(gpu: &Handle) -> [Option<u64>; 2] {
    [MemoryError::Corrected, MemoryError::Uncorrected].map(|kind| nvml::ecc_errors(gpu, kind))
}
