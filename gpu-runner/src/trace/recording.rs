//! Makes a recording of a trace: its header, the reasons for what it lacks, and the GPUs' telemetry.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use ridgeline_model::text::file_name;
use ridgeline_model::trace::{DeviceId, Process, ProcessId, Sample};
use ridgeline_model::{Device, Header, Nanos, Recording, Source, TimeRange, Trace};

use super::recorder::CUDA_INJECTION;
use super::{Capture, Traced, Trigger};
use crate::environment;
use crate::telemetry::Readings;

/// A process that has spent less time in the driver may not have got to loading the tracer.
const STARTING_CUDA: Nanos = Nanos(1_000_000_000);

/// What is being traced.
pub struct Subject<'a> {
    pub command: Vec<String>,
    pub process: u32,
    pub capture: &'a Capture,
    /// The host's GPUs.
    pub gpus: Vec<Device>,
}

impl Subject<'_> {
    /// Arguments can hold paths and secrets, and a run's name is shown to whoever gets its link.
    pub fn name(&self) -> String {
        let program = Path::new(&self.command[0]).file_name().unwrap_or_default();
        program.to_string_lossy().into_owned()
    }

    /// The recording of one window, with the readings of each GPU.
    pub fn recording(
        &self,
        traced: Traced,
        readings: Vec<Readings>,
        error: Option<String>,
    ) -> Recording {
        let header = Header {
            error,
            name: Some(self.name()),
            source: Source::Traced { command: self.command.clone() },
            recorded_at_ms: traced.trace.origin_unix_ns.map(|origin| origin / 1_000_000),
            ..Header::default()
        };
        let absence = explain_absence(&traced, self.capture, self.gpus.is_empty());
        let mut recording = Recording {
            header,
            warnings: absence.into_iter().chain(traced.warnings).collect(),
            trace: traced.trace,
            ..Recording::default()
        };
        note_rank(&mut recording.trace, self.process);
        recording.warnings.extend(other_profiler(std::env::var_os(CUDA_INJECTION)));
        let gpus = self.gpus.iter().cloned().zip(readings).collect();
        add_conditions(&mut recording, gpus, traced.captured);
        recording
    }
}

/// A process states its rank only once it uses CUDA or NVTX, and a recording says whose it is anyway.
fn note_rank(trace: &mut Trace, program: u32) {
    let (rank, pid) = (ridgeline_tracer::rank(), program.to_string());
    if rank.is_none() || trace.processes.iter().any(|process| process.rank.is_some()) {
        return;
    }
    match trace.processes.iter_mut().find(|process| process.pid == pid) {
        Some(process) => process.rank = rank,
        None => trace.processes.push(Process { host: 0, pid, name: None, rank, call_cost: None }),
    }
}

/// Why a trace shows nothing of a GPU, or not all, where the reason is not CUPTI's.
fn explain_absence(traced: &Traced, capture: &Capture, has_no_gpu: bool) -> Option<String> {
    const HOST_ONLY: &str = "so only host threads and NVTX ranges were recorded.";
    let after = if capture.delay.is_zero() { "" } else { " after the delay" };
    Some(match (traced.captured, &capture.trigger) {
        (None, Trigger::Time) => {
            "Nothing was recorded: the program ended during the delay.".to_owned()
        }
        (None, Trigger::ProfilerCalls) => {
            format!("Nothing was recorded: the program never called cudaProfilerStart{after}.")
        }
        (None, Trigger::Range(name)) => {
            format!("Nothing was recorded: no NVTX range named `{name}` began{after}.")
        }
        (None, Trigger::Standby) => "Nothing was recorded: the capture ended too soon.".to_owned(),
        _ if traced.cuda_processes > 0 => return untraced_processes(traced),
        _ if has_no_gpu => format!("No GPU can be used here, {HOST_ONLY}"),
        _ => format!(
            "The program did not start CUDA before the recording ended, or did so in a container or \
             with its environment cleared, {HOST_ONLY}"
        ),
    })
}

/// The driver's threads show in the samples of a process that the tracer was not loaded into.
fn untraced_processes(Traced { trace, cuda_processes, .. }: &Traced) -> Option<String> {
    let in_driver = |sample: &&Sample| {
        let mut modules = trace.frames_of(sample.stack).filter_map(|frame| trace[frame].module);
        modules.any(|module| file_name(&trace[module]).starts_with("libcuda.so"))
    };
    let mut times: BTreeMap<ProcessId, Nanos> = BTreeMap::new();
    for sample in trace.samples.iter().filter(in_driver) {
        *times.entry(trace[sample.track].process).or_default() += sample.range.duration();
    }
    let seen = times.values().filter(|time| **time >= STARTING_CUDA).count() as u64;
    let untraced = seen.checked_sub(*cuda_processes).filter(|count| *count > 0)?;
    Some(format!(
        "The GPU work of {untraced} of {seen} processes that use CUDA was not recorded. Start them \
         with the program's whole environment, or trace each with a command of its own."
    ))
}

fn other_profiler(injected: Option<OsString>) -> Option<String> {
    let injected = injected.filter(|path| !path.is_empty())?;
    Some(format!(
        "Another profiler ({}) was set to hold CUPTI through {CUDA_INJECTION}, and was left out \
         of this run. Use one at a time.",
        Path::new(&injected).file_name()?.display()
    ))
}

/// Adds the environment, and the telemetry of the GPUs that the program used: of all, if that is
/// not known.
fn add_conditions(
    recording: &mut Recording,
    mut gpus: Vec<(Device, Readings)>,
    captured: Option<TimeRange>,
) {
    let trace = &mut recording.trace;
    let position = |trace: &Trace, gpu: &Device| {
        let position = trace.devices.iter().position(|used| used.ordinal == gpu.ordinal);
        position.map(DeviceId::new)
    };
    gpus.retain(|(gpu, _)| trace.devices.is_empty() || position(trace, gpu).is_some());
    let devices: Vec<Device> = gpus.iter().map(|(gpu, _)| gpu.clone()).collect();
    recording.environment = environment::capture(&devices);
    trace.hosts = vec![recording.environment.host.name.clone()];

    let origin = Nanos(trace.origin_unix_ns.unwrap_or_default());
    let since_1970 = |time: TimeRange| TimeRange::new(time.start + origin, time.end + origin);
    for ((gpu, readings), described) in gpus.iter().zip(&mut recording.environment.gpus) {
        let device = position(trace, gpu);
        let work =
            trace.spans.iter().filter(|span| device.is_some() && trace.device_of(span) == device);
        let busy = work.map(|span| span.range()).reduce(TimeRange::hull);
        readings.describe(described, busy.map(since_1970).as_slice());
        let Some(shown) = busy.zip(captured).map(|(busy, captured)| busy.hull(captured)) else {
            continue;
        };
        for mut counter in readings.during(since_1970(shown)) {
            counter.device = device;
            counter.points.iter_mut().for_each(|(time, _)| *time -= origin);
            trace.counters.extend((!counter.points.is_empty()).then_some(counter));
        }
    }
}

#[cfg(test)]
mod tests {
    use ridgeline_model::trace::{Frame, Language, TraceBuilder, TrackKind};

    use super::*;

    #[test]
    fn a_process_with_the_drivers_threads_and_no_tracer_is_missed_aloud() {
        let mut builder = TraceBuilder::default();
        for (pid, module) in [("1", "libcuda.so.580"), ("2", "libcuda.so.580"), ("3", "libc.so.6")]
        {
            let process = builder.process(0, pid);
            let track = builder.track(process, TrackKind::Thread, pid);
            let (function, module) = (builder.intern("0x10"), Some(builder.intern(module)));
            let (file, line, language) = (None, None, Language::Native);
            let frame =
                builder.frame(Frame { function, file, line, module, language, is_users: false });
            let (range, stack) =
                (TimeRange::new(Nanos::ZERO, STARTING_CUDA), builder.stack(None, frame));
            builder.trace.samples.push(Sample { track, range, stack });
        }
        let mut traced = Traced {
            trace: builder.finish(),
            captured: None,
            cuda_processes: 2,
            warnings: Vec::new(),
        };
        assert_eq!(untraced_processes(&traced), None);
        traced.cuda_processes = 1;
        assert!(untraced_processes(&traced).unwrap().contains("1 of 2 processes"));
    }
}
