//! What the sampler saw, as spans and counters.

use std::collections::BTreeMap;

use ridgeline_model::Nanos;
use ridgeline_model::trace::{
    Counter, CounterKind, Detail, FutexWait, ProcessId, Span, SpanKind, TraceBuilder, TrackId,
    TrackKind,
};
use rustc_hash::FxHashMap;
use rustix::thread::CpuSet;

use super::ProcessTree;
use super::history::{Futex, State};
use super::watched::{Process, Thread};
use crate::trace::window::Window;

/// What each futex of a process is, by its address.
type Futexes = FxHashMap<u64, FutexWait>;

impl ProcessTree {
    /// Adds each thread's states and each process's counters. Names that are set already stay.
    pub fn add_to(&self, builder: &mut TraceBuilder, window: &Window) {
        for process in &self.processes {
            if process.sampled_threads().next().is_some() {
                process.add_to(builder, window);
            }
        }
    }
}

impl Process {
    fn sampled_threads(&self) -> impl Iterator<Item = (&u32, &Thread)> {
        let threads = self.threads.iter();
        threads
            .filter(|(_, thread)| !thread.is_ours() && thread.history.stretches().next().is_some())
    }

    fn add_to(&self, builder: &mut TraceBuilder, window: &Window) {
        let process = builder.process(0, &self.id.to_string());
        builder.trace[process].name = Some(String::from_utf8_lossy(&self.name).into_owned());
        let futexes = self.futexes();
        for (id, thread) in self.sampled_threads() {
            let track = builder.track(process, TrackKind::Thread, &id.to_string());
            let row = &mut builder.trace[track];
            row.name = row.name.take().or_else(|| self.thread_name(*id, thread));
            row.affinity = thread.affinity.as_ref().map(cpus);
            let kind = TrackKind::ThreadState { thread: track };
            let states = builder.track(process, kind, &id.to_string());
            add_states(builder, states, thread, &futexes, window);
        }
        let busy = self.busy_threads(window);
        add_counter(builder, process, CounterKind::BusyThreads, busy);
        let faults = self.fault_rates(window);
        add_counter(builder, process, CounterKind::PageFaults, faults);
    }

    /// A thread that was never named has its process's name, which says less than its id.
    fn thread_name(&self, id: u32, thread: &Thread) -> Option<String> {
        if id == self.id {
            return Some("main".to_owned());
        }
        (thread.name != self.name).then(|| String::from_utf8_lossy(&thread.name).into_owned())
    }

    /// A counter passes through the value that marks a mutex, so one sample can mislead. All the
    /// samples at an address settle it.
    fn futexes(&self) -> Futexes {
        let mut futexes = Futexes::default();
        for (_, state) in self.threads.values().flat_map(|thread| thread.history.stretches()) {
            if let State::Futex(Some(Futex { address, wait })) = state {
                let known = futexes.entry(address).or_insert(wait);
                if *known == FutexWait::Mutex || wait == FutexWait::Barrier {
                    *known = wait;
                }
            }
        }
        futexes
    }

    fn busy_threads(&self, window: &Window) -> Vec<(Nanos, f64)> {
        let mut steps: BTreeMap<Nanos, i32> = BTreeMap::new();
        for (time, state) in
            self.sampled_threads().flat_map(|(_, thread)| thread.history.stretches())
        {
            if let Some(range) = window.clip(time) {
                *steps.entry(range.start).or_default() += i32::from(state.is_busy());
                *steps.entry(range.end).or_default() -= i32::from(state.is_busy());
            }
        }
        let total = |busy: &mut i32, (time, step)| {
            *busy += step;
            Some((time, f64::from(*busy)))
        };
        steps.into_iter().scan(0, total).collect()
    }

    fn fault_rates(&self, window: &Window) -> Vec<(Nanos, f64)> {
        let rate = |[(start, before), (end, after)]: &[(i64, u64); 2]| {
            let rate = after.saturating_sub(*before) as f64 * 1e9 / (end - start) as f64;
            Some((window.clip(*start..*end)?.start, rate.round()))
        };
        self.page_faults.array_windows().filter_map(rate).collect()
    }
}

fn add_states(
    builder: &mut TraceBuilder,
    track: TrackId,
    thread: &Thread,
    futexes: &Futexes,
    window: &Window,
) {
    for (time, state) in thread.history.stretches() {
        let Some(range) = window.clip(time) else {
            continue;
        };
        let (name, detail) = match state {
            State::Futex(Some(Futex { address, .. })) => {
                let wait = futexes[&address];
                let args =
                    [(FutexWait::KIND, wait.id()), (FutexWait::ADDRESS, &format!("{address:#x}"))];
                let args = args.map(|(name, value)| (builder.intern(name), builder.intern(value)));
                let detail = Detail { args: args.into(), ..Detail::default() };
                (wait_name(wait), Some(builder.detail(&detail)))
            }
            State::Disk => (SpanKind::ON_DISK, None),
            _ => (state.kind().label(), None),
        };
        let span = Span::new(track, state.kind(), builder.intern(name), range);
        builder.push(Span { detail, ..span });
    }
}

fn wait_name(wait: FutexWait) -> &'static str {
    match wait {
        FutexWait::Mutex => "Waiting for a mutex",
        FutexWait::Barrier => "Waiting at a barrier",
        FutexWait::Join => "Waiting for a thread to end",
        FutexWait::Condition => "Waiting to be woken",
    }
}

fn add_counter(
    builder: &mut TraceBuilder,
    process: ProcessId,
    kind: CounterKind,
    mut points: Vec<(Nanos, f64)>,
) {
    points.dedup_by_key(|(_, value)| *value);
    builder.counter(Counter { process: Some(process), points, ..Counter::new(kind) });
}

fn cpus(set: &CpuSet) -> Vec<u32> {
    let allowed = (0..CpuSet::MAX_CPU).filter(|cpu| set.is_set(*cpu));
    allowed.map(|cpu| cpu as u32).collect()
}
