//! Samples every thread of a process tree from `/proc`.
//!
//! CUPTI sees no mutexes or barriers. This is what tells a lock from slow host code in a program
//! with no annotations.

mod history;
mod proc;
mod spans;
mod watched;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use ridgeline_stacks::{Sighting, Stacks};
use ridgeline_tracer::{Session, now};

use self::proc::{ProcFile, Stat};
use self::watched::{Process, Reader};

/// The name of threads that only watch over the work, which are left off the timeline.
pub(crate) const WATCH_THREAD: &str = "ridgeline-watch";

/// The pause between samples.
const PAUSE: Duration = Duration::from_millis(1);
/// With many threads the pause grows, to keep the sampler at a fifth of one CPU.
const PAUSE_PER_COST: u32 = 4;
const SURVEY_PERIOD_NS: i64 = 20_000_000;
/// How often new threads are looked for: soon after the system has made one, and now and then.
const SOONEST_SEARCH_NS: i64 = 4_000_000;
const LATEST_SEARCH_NS: i64 = 100_000_000;

/// A process and its descendants, with what has been seen of them.
#[derive(Debug)]
pub struct ProcessTree {
    proc: PathBuf,
    processes: Vec<Process>,
    /// The processes of the host whose parent has been looked at already.
    known: BTreeSet<u32>,
    /// `loadavg`, whose last field is the newest id of a process or thread.
    load: ProcFile,
    newest_id: Vec<u8>,
    searched_at: i64,
    surveyed_at: i64,
    reader: Reader,
    stacks: Option<ridgeline_stacks::Sampler>,
}

impl ProcessTree {
    /// A tree with no root yet. No process that exists now will count as a descendant.
    pub fn new(proc: &Path) -> Self {
        Self {
            proc: proc.to_owned(),
            processes: Vec::new(),
            known: proc::numbered_entries(proc).collect(),
            load: ProcFile::new(proc.join("loadavg"), true),
            newest_id: Vec::new(),
            searched_at: 0,
            surveyed_at: 0,
            reader: Reader::default(),
            stacks: None,
        }
    }

    /// Lets processes that exist now count as descendants, for a program that is running already.
    pub fn adopting(self) -> Self {
        Self { known: BTreeSet::new(), ..self }
    }

    /// Samples `root` and its descendants on a thread of its own, while the session's window is open.
    /// `stacks` is shown every thread that is seen.
    pub fn watch(
        mut self,
        root: u32,
        session: Arc<Session>,
        stacks: Option<ridgeline_stacks::Sampler>,
    ) -> io::Result<Sampler> {
        self.stacks = stacks;
        self.add(root);
        let (running, stop) = mpsc::channel();
        let sample = move || {
            while now() < session.window().end {
                let started = now();
                let is_captured = session.window().contains(&started);
                self.step(started, is_captured, &|thread| session.is_calling(thread));
                let cost = Duration::from_nanos((now() - started) as u64);
                let pause = PAUSE.max(cost.min(PAUSE * 5) * PAUSE_PER_COST);
                if stop.recv_timeout(pause) != Err(mpsc::RecvTimeoutError::Timeout) {
                    break;
                }
            }
            self
        };
        let builder = thread::Builder::new().name(WATCH_THREAD.to_owned());
        let thread = builder.spawn(sample)?;
        Ok(Sampler { running, thread })
    }

    fn add(&mut self, id: u32) {
        self.known.insert(id);
        self.processes.push(Process::new(&self.proc, id));
    }

    fn step(&mut self, time: i64, is_captured: bool, is_calling: &impl Fn(u32) -> bool) {
        if self.is_time_to_search(time) {
            self.search();
            self.searched_at = time;
        }
        if !is_captured {
            return;
        }
        let is_survey = time - self.surveyed_at >= SURVEY_PERIOD_NS;
        for process in self.processes.iter_mut().filter(|process| process.is_alive) {
            process.sample(now(), &mut self.reader);
            if is_survey {
                process.survey(time, &mut self.reader);
                self.surveyed_at = time;
            }
        }
        if let Some(stacks) = &self.stacks {
            let alive = self.processes.iter().filter(|process| process.is_alive);
            let sightings = alive.flat_map(|process| process.sightings(is_calling));
            stacks.see(&sightings.collect::<Vec<Sighting>>());
        }
    }

    /// Ends the sampling of stacks, if there was any.
    pub fn take_stacks(&mut self) -> Option<Stacks> {
        self.stacks.take().map(ridgeline_stacks::Sampler::finish)
    }

    fn is_time_to_search(&mut self, time: i64) -> bool {
        let elapsed = time - self.searched_at;
        if elapsed < SOONEST_SEARCH_NS {
            return false;
        }
        let mut buffer = [0; _];
        let load = self.load.read(&mut buffer).unwrap_or_default();
        let newest = load.rsplit(|byte| *byte == b' ').next().unwrap_or_default();
        let is_new = newest != self.newest_id;
        newest.clone_into(&mut self.newest_id);
        is_new || elapsed >= LATEST_SEARCH_NS
    }

    fn search(&mut self) {
        let present: BTreeSet<u32> = proc::numbered_entries(&self.proc).collect();
        let with_parent = |id: u32| {
            let stat = ProcFile::new(self.proc.join(format!("{id}/stat")), false);
            Some((id, stat.read(&mut [0; _]).and_then(Stat::parse)?.parent))
        };
        let mut new: Vec<_> =
            (&present - &self.known).into_iter().filter_map(with_parent).collect();
        // Ids wrap around, so a child can come before its parent.
        while let Some(position) = new.iter().position(|(_, parent)| {
            self.processes.iter().any(|process| process.is_alive && process.id == *parent)
        }) {
            self.add(new.remove(position).0);
        }
        // Those that came and went before the window opened are of no interest.
        let was_sampled = |process: &Process| !process.name.is_empty();
        self.processes.retain(|process| present.contains(&process.id) || was_sampled(process));
        for process in self.processes.iter_mut().filter(|process| process.is_alive) {
            process.find_threads(&mut self.reader);
        }
        self.known = present;
    }

    /// What this system would not tell.
    pub fn warnings(&self) -> Vec<String> {
        let reader = &self.reader;
        let is_hidden = !self.proc.join("self/stat").exists();
        let saw_threads = reader.saw_schedule || reader.saw_sleep;
        let limits = [
            (is_hidden, "Host threads were not sampled: /proc is not mounted."),
            (
                saw_threads && !reader.saw_schedule,
                "Time spent waiting for a CPU is shown as running: this system has no \
                 /proc/PID/schedstat.",
            ),
            (
                reader.saw_sleep && !reader.saw_reason_for_sleep,
                "Waits for locks and for I/O are shown as sleep: this system hides \
                 /proc/PID/syscall and /proc/PID/wchan.",
            ),
        ];
        let found = limits.into_iter().filter(|(applies, _)| *applies);
        found.map(|(_, warning)| warning.to_owned()).collect()
    }
}

/// Samples until it is finished or dropped.
#[derive(Debug)]
pub struct Sampler {
    running: mpsc::Sender<()>,
    thread: JoinHandle<ProcessTree>,
}

impl Sampler {
    pub fn finish(self) -> ProcessTree {
        drop(self.running);
        let tree = self.thread.join();
        tree.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::history::State;
    use super::*;

    /// A process with one thread and only a `stat` file, as a sandbox's kernel has it.
    fn add_process(proc: &Path, id: u32, parent: u32) {
        let task = proc.join(format!("{id}/task/{id}"));
        fs::create_dir_all(&task).unwrap();
        let stat = format!("{id} (worker) S {parent} 0 0 0 0 0 0 0 0 0");
        fs::write(task.join("stat"), &stat).unwrap();
        fs::write(proc.join(format!("{id}/stat")), &stat).unwrap();
    }

    #[test]
    fn descendants_are_sampled_with_a_warning_where_proc_says_little() {
        let proc = tempfile::tempdir().unwrap();
        fs::create_dir_all(proc.path().join("self/stat")).unwrap();
        let mut tree = ProcessTree::new(proc.path());
        for (id, parent) in [(10, 1), (11, 10), (12, 11), (13, 1)] {
            add_process(proc.path(), id, parent);
        }
        tree.add(10);
        tree.step(LATEST_SEARCH_NS, true, &|_| false);

        let ids: Vec<u32> = tree.processes.iter().map(|process| process.id).collect();
        assert_eq!(ids, [10, 11, 12]);
        let state = tree.processes[2].threads[&12].history.current();
        assert_eq!(state, Some(State::Sleeping));
        let warnings = tree.warnings();
        assert!(warnings[0].contains("schedstat") && warnings[1].contains("syscall"));
    }
}
