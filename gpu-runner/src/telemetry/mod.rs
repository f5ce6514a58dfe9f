//! What a device's sensors say: once, or over a stretch of time.

mod condition;
mod energy;
mod faults;
mod nvml;
mod processes;
mod readings;
mod sampler;

pub use condition::Condition;
pub(crate) use energy::EnergyMeter;
pub(crate) use faults::FaultWatch;
pub(crate) use nvml::{driver_version, settings};
pub use readings::Readings;
pub use sampler::Sampler;

use std::sync::{Mutex, PoisonError};

use nvml_wrapper::enum_wrappers::device::MemoryError;
use ridgeline_model::api::Telemetry;
use ridgeline_model::trace::{CounterKind, throttle};
use ridgeline_model::units::counted;
use ridgeline_model::{Device, DeviceKind};

/// A device's readings now. A CPU's utilisation is the mean since the last call.
pub fn read(device: &Device) -> Telemetry {
    match device.kind {
        DeviceKind::Cpu => Telemetry {
            utilization_percent: cpu_utilization(),
            memory_used_bytes: crate::host::used_memory_bytes(),
            ..Telemetry::default()
        },
        DeviceKind::Cuda => nvml::handle(device).map(|gpu| read_gpu(&gpu)).unwrap_or_default(),
    }
}

/// Whether a process other than this one and its children computes on the device now.
pub(crate) fn is_in_use(device: &Device) -> bool {
    let pids = nvml::handle(device).and_then(|gpu| processes::pids_on(&gpu)).unwrap_or_default();
    processes::Processes::among(&pids, &pids, &mut Default::default()).others > 0
}

fn read_gpu(gpu: &nvml::Handle) -> Telemetry {
    let reading = |kind| nvml::reading(gpu, kind);
    let held_down = reading(CounterKind::ThrottleReasons).into_iter().flat_map(throttle::reasons);
    let mut warnings: Vec<String> =
        held_down.map(|reason| format!("Its clocks are held down: {reason}.")).collect();
    if let Some(errors @ 1..) = nvml::ecc_errors(gpu, MemoryError::Uncorrected) {
        let errors = counted(errors, "uncorrected ECC error");
        warnings.push(format!("It has had {errors} since the driver was loaded."));
    }
    if let (Some(link), Some(best)) = (nvml::working_link(gpu), nvml::best_link(gpu))
        && link.width < best.width
    {
        warnings
            .push(format!("Its PCIe link has {} of {} lanes under load.", link.width, best.width));
    }
    Telemetry {
        utilization_percent: reading(CounterKind::GpuUtilization),
        memory_used_bytes: reading(CounterKind::MemoryUsed).map(|bytes| bytes as u64),
        power_watts: reading(CounterKind::Power),
        clock_mhz: reading(CounterKind::SmClock).map(|hertz| (hertz / 1e6) as u32),
        temperature_celsius: reading(CounterKind::Temperature),
        warnings,
    }
}

fn cpu_utilization() -> Option<f64> {
    static LAST: Mutex<Option<(u64, u64)>> = Mutex::new(None);
    let (busy, all) = cpu_ticks(&std::fs::read_to_string("/proc/stat").ok()?)?;
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    let (busy_before, all_before) = last.replace((busy, all))?;
    let share = || busy.saturating_sub(busy_before) as f64 / (all - all_before) as f64;
    (all > all_before).then(|| 100.0 * share().min(1.0))
}

/// Busy and total ticks of all CPUs. The fourth and fifth columns are idle time.
fn cpu_ticks(stat: &str) -> Option<(u64, u64)> {
    let columns = stat.lines().next()?.split_whitespace().skip(1).take(8);
    let ticks: Vec<u64> = columns.map_while(|word| word.parse().ok()).collect();
    let all: u64 = ticks.iter().sum();
    Some((all - ticks.get(3)? - ticks.get(4)?, all))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_for_a_disk_is_not_being_busy() {
        assert_eq!(cpu_ticks("cpu  10 0 5 70 15 0 0 0 3 0\n"), Some((15, 100)));
    }
}
