//! What CUPTI adds to a launch on this host, which the tracer cannot time from inside a program.
//!
//! A child process times empty launches with and without CUPTI, once for each GPU and driver. In
//! a real program the caches are colder, so this is the least that CUPTI costs.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use cudarc::driver::CudaFunction;
use cudarc::nvrtc::Ptx;
use ridgeline_cuda::{Gpu, cache_folder, grid, write_atomically};
use ridgeline_model::{Nanos, Recording};

use super::InProcess;
use super::recorder::POLL;

/// The hidden command that prints [`measure`].
pub(crate) const COST_COMMAND: &str = "cupti-cost";

/// PTX, so that a host with no NVRTC can load it.
const EMPTY_KERNEL: &str =
    ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry empty() { ret; }";
/// Few enough to fit the queue, so that a launch never waits for the GPU.
const LAUNCHES: u32 = 400;
const ROUNDS: usize = 15;
const PATIENCE: Duration = Duration::from_secs(5);

/// Adds CUPTI's cost to that of each process's calls. If it is not known yet and `may_measure`,
/// which is for when the program has left the GPU, it is measured.
pub(super) fn add_to(recording: &mut Recording, may_measure: bool) -> Option<()> {
    let (environment, trace) = (&recording.environment, &mut recording.trace);
    trace.processes.iter().find_map(|process| process.call_cost)?;
    let (gpu, ordinal) = (environment.gpus.first()?, trace.devices.first()?.ordinal);
    let entry = format!("cupti-cost/{}-{}", gpu.uuid.as_ref()?, environment.driver.as_ref()?);
    let path = cache_folder().map(|folder| folder.join(entry));
    let known = path.as_ref().and_then(|path| fs::read_to_string(path).ok()?.parse().ok());
    let cost: i64 = known.or_else(|| {
        let cost = may_measure.then(|| measure_afresh(ordinal))??;
        // Without a cache it is measured each time.
        let _ = path.map(|path| write_atomically(&path, cost.to_string().as_bytes()));
        Some(cost)
    })?;
    let own = trace.processes.iter_mut().filter_map(|process| process.call_cost.as_mut());
    own.for_each(|own| *own += Nanos(cost));
    Some(())
}

/// A child that crashes or hangs costs only this figure, and not the recording.
fn measure_afresh(ordinal: u32) -> Option<i64> {
    let mut command = Command::new("/proc/self/exe");
    command.args([COST_COMMAND, &ordinal.to_string()]).env_remove("RIDGELINE_TOKEN");
    let command = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let (mut child, deadline) = (command.spawn().ok()?, Instant::now() + PATIENCE);
    while child.try_wait().ok()?.is_none() {
        if Instant::now() > deadline {
            // A cost of zero is cached, so that not every trace waits so long.
            return child.kill().ok().map(|()| 0);
        }
        thread::sleep(POLL);
    }
    serde_json::from_reader(child.stdout?).ok()
}

/// The nanoseconds that CUPTI adds to a launch on the GPU `ordinal`.
pub(crate) fn measure(ordinal: u32) -> Result<i64> {
    let gpu = Gpu::open(ordinal)?;
    let kernel = gpu.context.load_module(Ptx::from_src(EMPTY_KERNEL))?.load_function("empty")?;
    let alone = launch_ns(&gpu, &kernel)?;
    let tracer = InProcess::start()?;
    let traced = launch_ns(&gpu, &kernel)?;
    let own = tracer.finish()?.trace.processes.iter().find_map(|process| process.call_cost);
    Ok((traced - alone - own.unwrap_or_default().0).max(0))
}

/// The time of a launch in the fastest round.
fn launch_ns(gpu: &Gpu, kernel: &CudaFunction) -> Result<i64> {
    let mut fastest = Duration::MAX;
    for _ in 0..ROUNDS {
        let start = Instant::now();
        for _ in 0..LAUNCHES {
            // SAFETY: the kernel takes no argument and touches no memory.
            unsafe { gpu.stream.launch_builder(kernel).launch(grid(1, 1)) }?;
        }
        fastest = fastest.min(start.elapsed() / LAUNCHES);
        gpu.finish()?;
    }
    Ok(fastest.as_nanos() as i64)
}
