//! Decides when each thread is looked at, and has the looks taken by a few threads of its own.
//!
//! A look can take as long as the system call that its thread is in, so none waits for another.

mod activity;
mod look;
mod process;
mod refusals;
#[cfg(target_arch = "x86_64")]
mod remainder;
mod snapshot;
#[cfg_attr(not(target_arch = "x86_64"), path = "no_stop.rs")]
mod stop;
mod timeline;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{mem, thread};

use ridgeline_tracer::now;

use self::process::Processes;
use self::refusals::Refusals;
use self::timeline::Timeline;
use crate::Stacks;
use crate::stacks::ThreadSamples;

/// The time between two looks at a thread that runs.
const SHORTEST_PERIOD_NS: i64 = 2_000_000;
/// With many such threads the period grows, to keep the sampler at a fraction of one CPU.
const PERIOD_PER_THREAD_NS: i64 = 400_000;
const MOST_WORKERS: usize = 16;

/// A thread that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// The id of the thread's process.
    pub process: u32,
    /// The thread's id.
    pub thread: u32,
    /// False only if it is known to have slept since it was last seen.
    pub has_run: bool,
    /// Whether it has only just called CUDA.
    pub is_calling: bool,
}

/// Samples the stacks of the threads that it is shown, until it is finished or dropped.
///
/// While it exists, wait for a sampled child of this process only with [`try_wait`](crate::try_wait)
/// or [`wait`](crate::wait).
#[derive(Debug)]
pub struct Sampler(Arc<Shared>);

/// A process's id and a thread's.
type ThreadId = (u32, u32);

#[derive(Debug)]
struct Shared {
    schedule: Mutex<Schedule>,
    has_work: Condvar,
    processes: Mutex<Processes>,
    refusals: Refusals,
}

#[derive(Debug, Default)]
struct Schedule {
    threads: BTreeMap<ThreadId, Timeline>,
    due: VecDeque<ThreadId>,
    workers: usize,
    idle_workers: usize,
    is_over: bool,
}

impl Sampler {
    /// A sampler for the process `program`, which the user started, and for its descendants.
    pub fn new(program: u32) -> Self {
        Self(Arc::new(Shared {
            schedule: Mutex::default(),
            has_work: Condvar::new(),
            processes: Mutex::new(Processes::new(program)),
            refusals: Refusals::default(),
        }))
    }

    /// Takes note of the threads that exist now. Call this about every millisecond; it never waits
    /// for a look.
    pub fn see(&self, sightings: &[Sighting]) {
        let (time, schedule) = (now(), &mut *lock(&self.0.schedule));
        let mut active = 0;
        for sighting in sightings {
            let timeline = schedule.threads.entry((sighting.process, sighting.thread));
            let timeline = timeline.or_insert_with(|| Timeline::new(time));
            timeline.see(time, sighting.has_run, sighting.is_calling);
            active += i64::from(timeline.is_active());
        }
        let period = SHORTEST_PERIOD_NS.max(active * PERIOD_PER_THREAD_NS);
        for id in sightings.iter().map(|sighting| (sighting.process, sighting.thread)) {
            if schedule.threads.get_mut(&id).is_some_and(|it| it.begin_look(time, period)) {
                schedule.due.push_back(id);
                self.0.has_work.notify_one();
            }
        }
        if schedule.due.len() > schedule.idle_workers && schedule.workers < MOST_WORKERS {
            let (shared, builder) = (self.0.clone(), thread::Builder::new());
            let worker = builder.name("ridgeline-stack".to_owned()).spawn(move || shared.work());
            schedule.workers += usize::from(worker.is_ok());
        }
    }

    /// Stops sampling. A look that is still under way ends by itself, and is left out.
    pub fn finish(self) -> Stacks {
        let shared = self.0.clone();
        drop(self);
        let threads = mem::take(&mut lock(&shared.schedule).threads);
        let samples = |((process, thread), timeline): (ThreadId, Timeline)| ThreadSamples {
            process,
            thread,
            samples: timeline.samples(),
        };
        let stacks = lock(&shared.processes).take_stacks();
        let threads = threads.into_iter().map(samples).collect();
        Stacks { threads, warnings: shared.refusals.warnings(), ..stacks }
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        lock(&self.0.schedule).is_over = true;
        self.0.has_work.notify_all();
    }
}

impl Shared {
    fn work(&self) {
        while let Some(id) = self.next_due() {
            let hints = lock(&self.processes).hints(id, &self.refusals);
            let look = look::take(id, &hints, &self.refusals);
            let found = look.map(|look| lock(&self.processes).interpret(id, &look, &self.refusals));
            if let Some(timeline) = lock(&self.schedule).threads.get_mut(&id) {
                timeline.end_look(found);
            }
            // The kernel lets go of what a thread traces when it ends, whatever state that is in.
            if stop::is_still_tracing() {
                break;
            }
        }
        lock(&self.schedule).workers -= 1;
    }

    fn next_due(&self) -> Option<ThreadId> {
        let mut schedule = lock(&self.schedule);
        schedule.idle_workers += 1;
        let waited = self.has_work.wait_while(schedule, |it| it.due.is_empty() && !it.is_over);
        let mut schedule = waited.unwrap_or_else(PoisonError::into_inner);
        schedule.idle_workers -= 1;
        schedule.due.pop_front().filter(|_| !schedule.is_over)
    }
}

/// A look that panics costs its sample, and not the recording.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
