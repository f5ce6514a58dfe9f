//! More busy threads than CPUs to run them.

use indexmap::IndexMap;
use ridgeline_model::report::{CaseReport, Finding};
use ridgeline_model::units::{counted, significant};
use ridgeline_model::{Cause, DeviceKind, Environment, Nanos, TimeRange, Unit};

use crate::findings::blame::densest;
use crate::findings::evidence::{Details, Device, Evidence};
use crate::findings::finding;
use crate::findings::scaling::pair::Pair;
use crate::host::{ThreadStates, busy_counters};
use crate::step_function::StepFunction;
use crate::words::{clause, quoted};

/// A thread is busy if it wants a CPU for this share of the time...
const BUSY: f64 = 0.1;
/// ...and threads are oversubscribed if they wait for one this share of the time that they want one.
const CROWDED: f64 = 0.15;

/// How many CPUs some threads may use, and what says so.
#[derive(Clone, Copy)]
struct Limit {
    cpus: f64,
    source: &'static str,
}

impl Limit {
    /// The tightest of a mask, the cgroup's quota and Slurm's allocation.
    fn tightest(environment: &Environment, mask: Option<&[u32]>) -> Option<Self> {
        let slurm = environment.slurm.as_ref().and_then(|slurm| slurm.cpus);
        let limits = [
            (mask.map(|mask| mask.len() as f64), "the affinity mask"),
            (environment.host.cpu_quota, "the cgroup's quota"),
            // Where the mask is known it is what binds; Slurm's count is only what was asked for.
            (slurm.filter(|_| mask.is_none()).map(f64::from), "the Slurm allocation"),
            (environment.host.cpu_count.map(f64::from), "the host"),
        ];
        let known =
            limits.into_iter().filter_map(|(cpus, source)| Some(Self { cpus: cpus?, source }));
        known.filter(|limit| limit.cpus > 0.0).min_by(|a, b| a.cpus.total_cmp(&b.cpus))
    }

    fn describe(self) -> String {
        let cpus = match self.cpus.fract() {
            0.0 => counted(self.cpus as u64, "CPU"),
            _ => format!("{} CPUs", significant(self.cpus)),
        };
        format!("the {cpus} of {}", self.source)
    }
}

pub fn find(evidence: &Evidence) -> Option<Finding> {
    if has_threads_for_each_cpu(evidence) {
        return None;
    }
    from_sweep(evidence)
        .or_else(|| from_thread_states(evidence))
        .or_else(|| from_counter(evidence))
        .or_else(|| from_one_cpu(evidence))
}

/// A built-in workload on the CPU sizes its pool by the CPUs that it has, and arkworks nests more
/// pools in that. Further CPUs would be as oversubscribed, and unless the config adds threads of its own
/// there are none to take away.
fn has_threads_for_each_cpu(evidence: &Evidence) -> bool {
    let added = |case: &CaseReport| case.params.get("threads")?.as_number();
    evidence.recording.header.traits.is_harness
        && evidence.recording.environment.device == Some(DeviceKind::Cpu)
        && evidence.report.measurements.iter().filter_map(added).all(|threads| threads == 0.0)
}

fn oversubscribed(environment: &Environment, summary: String) -> Finding {
    let remedy = match environment.slurm {
        Some(_) => {
            "Ask Slurm for more CPUs with `--cpus-per-task`, on `srun` as well as `sbatch`, or start fewer threads."
        }
        None => {
            "Widen the mask (`taskset`) or the container's CPU limit, or start fewer threads. \
                 Threads inherit a pin from the one that starts them, CUDA's helpers included."
        }
    };
    finding(Cause::CpuAffinity, summary, remedy)
}

/// Where a workload sets the mask itself, what a narrow one costs has been measured.
fn from_sweep(evidence: &Evidence) -> Option<Finding> {
    let cpus = |case: &CaseReport| case.params.get("cpus")?.as_number();
    let is_mask = evidence.recording.header.traits.threads_compete;
    let widest_first = |case: &CaseReport| Some(-cpus(case).filter(|_| is_mask)?);
    let Pair { position, slow, fast, lost_ns } = Pair::costliest(evidence, "cpus", widest_first)?;
    let time = |case: &CaseReport| Some(Unit::Nanoseconds.format(case.time_ns?));
    let mask = Limit { cpus: cpus(slow)?, source: "the affinity mask" };
    let summary = format!(
        "On {}, a wait for the GPU takes {}, against {} on {}, in {}. A thread that spins keeps \
         its CPU for a whole time slice, while the one that it waits for cannot run.",
        mask.describe(),
        time(slow)?,
        time(fast)?,
        counted(cpus(fast)? as u64, "CPU"),
        quoted(&slow.label),
    );
    let assumption = format!("Each wait takes what {} was measured to take.", quoted(&fast.label));
    let found = oversubscribed(&evidence.recording.environment, summary)
        .predicting(Nanos::from_f64(lost_ns), assumption);
    Some(Finding { measurement: Some(position), ..found })
}

fn from_thread_states(evidence: &Evidence) -> Option<Finding> {
    let (environment, trace) = (&evidence.recording.environment, &evidence.recording.trace);
    let period = evidence
        .devices
        .iter()
        .map(|device| device.work.span)
        .reduce(TimeRange::hull)
        .or(evidence.period())?;
    let waited = |thread: &ThreadStates| thread.runnable.covered(period);
    let wanted = |thread: &ThreadStates| waited(thread) + thread.running.covered(period);
    let busy = evidence
        .host
        .states
        .all()
        .iter()
        .filter(|thread| wanted(thread).share_of(period.duration()) >= BUSY);
    // Threads compete within each mask, and all of a host's threads compete for its own limit.
    let whole = environment.host.affinity.as_deref();
    let mut groups: IndexMap<_, Vec<&ThreadStates>> = IndexMap::new();
    for thread in busy {
        let track = &trace[thread.thread];
        let host = trace[track.process].host;
        groups.entry((host, whole)).or_default().push(thread);
        if let Some(mask) = track.affinity.as_deref().filter(|mask| Some(*mask) != whole) {
            groups.entry((host, Some(mask))).or_default().push(thread);
        }
    }
    let crowds = groups.iter().filter_map(|((_, mask), threads)| {
        let crowd = most_at_once(threads, period);
        let limit =
            Limit::tightest(environment, *mask).filter(|limit| crowd as f64 > limit.cpus)?;
        let waiting: Nanos = threads.iter().map(|thread| waited(thread)).sum();
        let share = waiting.share_of(threads.iter().map(|thread| wanted(thread)).sum());
        (share >= CROWDED).then_some((limit, crowd, threads, waiting))
    });
    let (limit, crowd, threads, waiting) = crowds.max_by_key(|(.., waiting)| *waiting)?;
    let idle = evidence
        .timelines()
        .iter()
        .map(idle_while_runnable)
        .max()
        .filter(|idle| *idle > Nanos::ZERO);
    let summary = format!(
        "{} shared {} and together waited {waiting} for a turn{}.",
        counted(crowd, "busy thread"),
        limit.describe(),
        clause("; the GPU sat idle for ", idle.map(|idle| idle.to_string()), " of that"),
    );
    let waits = threads.iter().max_by_key(|thread| waited(thread))?.runnable.ranges();
    let found = oversubscribed(environment, summary)
        .shown_by(densest(waits.iter().filter_map(|wait| wait.intersect(period))));
    Some(match idle {
        Some(_) => {
            let states = &evidence.host.states;
            let gains = evidence.gains.of_erasing(|thread| Some(&states.of(thread)?.runnable));
            let gain = gains.into_iter().max().unwrap_or_default();
            found.predicting(gain, "Every thread gets a CPU whenever it wants one.")
        }
        None => found,
    })
}

/// The most of these threads that wanted a CPU at one time; those of different phases never meet.
fn most_at_once(threads: &[&ThreadStates], period: TimeRange) -> u64 {
    let mut changes: Vec<(Nanos, i64)> = (threads.iter())
        .flat_map(|thread| [thread.running.ranges(), thread.runnable.ranges()])
        .flatten()
        .filter_map(|range| range.intersect(period))
        .flat_map(|range| [(range.start, 1), (range.end, -1)])
        .collect();
    changes.sort_unstable();
    let levels = changes.iter().scan(0, |level, (_, change)| {
        *level += change;
        Some(*level)
    });
    levels.max().map_or(0, i64::unsigned_abs)
}

/// The stall time in which the thread that the device waited for was itself waiting for a CPU.
fn idle_while_runnable(device: &Device) -> Nanos {
    let waited = device.stalls.iter().filter_map(|stall| {
        let threads = [stall.thread, stall.holder].into_iter().flatten();
        threads
            .filter_map(|thread| Some(device.host.states.of(thread)?.runnable.covered(stall.range)))
            .max()
    });
    waited.sum()
}

fn from_counter(evidence: &Evidence) -> Option<Finding> {
    let (environment, period) = (&evidence.recording.environment, evidence.period()?);
    let limit = Limit::tightest(environment, environment.host.affinity.as_deref())?;
    let mut by_host: IndexMap<u32, f64> = IndexMap::new();
    for (host, counter) in busy_counters(&evidence.recording.trace) {
        *by_host.entry(host).or_default() += StepFunction::new(&counter.points).mean(period);
    }
    let busy = by_host
        .into_values()
        .reduce(f64::max)
        .filter(|busy| *busy > limit.cpus / (1.0 - CROWDED))?;
    Some(oversubscribed(
        environment,
        format!("On average {} threads were busy on {}.", significant(busy), limit.describe()),
    ))
}

/// With no samples to say otherwise, one CPU is too few: CUDA has threads of its own.
fn from_one_cpu(evidence: &Evidence) -> Option<Finding> {
    let environment = &evidence.recording.environment;
    let limit = Limit::tightest(environment, environment.host.affinity.as_deref())?;
    let applies =
        limit.cpus <= 1.0 && !evidence.gpus().is_empty() && evidence.host.states.all().is_empty();
    applies.then(|| {
        let summary = format!(
            "The run was confined to {}. CUDA's helper threads share it with the launching thread, \
             and a thread that spins can delay another by whole time slices.",
            limit.describe(),
        );
        oversubscribed(environment, summary)
    })
}
