//! One process and its threads, while they are being sampled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ridgeline_stacks::Sighting;
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity};

use super::WATCH_THREAD;
use super::history::{History, State};
use super::proc::{self, Buffer, ProcFile, Schedule, Stat};

/// How many threads keep their three files open, well within the usual limit of 1,024 files.
const THREADS_KEPT_OPEN: usize = 200;

/// What the samples of all threads share.
#[derive(Debug)]
pub struct Reader {
    buffer: Buffer,
    live_threads: usize,
    pub saw_schedule: bool,
    pub saw_sleep: bool,
    pub saw_reason_for_sleep: bool,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            buffer: [0; _],
            live_threads: 0,
            saw_schedule: false,
            saw_sleep: false,
            saw_reason_for_sleep: false,
        }
    }
}

#[derive(Debug)]
pub struct Process {
    pub id: u32,
    pub name: Vec<u8>,
    pub threads: BTreeMap<u32, Thread>,
    /// Times, and the faults counted up to each.
    pub page_faults: Vec<(i64, u64)>,
    pub is_alive: bool,
    folder: PathBuf,
}

#[derive(Debug, Default)]
pub struct Thread {
    pub name: Vec<u8>,
    pub affinity: Option<CpuSet>,
    pub history: History,
    /// `None` once the thread has ended.
    files: Option<Files>,
    schedule: Option<Schedule>,
    ran_since_survey: bool,
    ran_since_sample: bool,
}

#[derive(Debug)]
struct Files {
    schedule: ProcFile,
    stat: ProcFile,
    call: ProcFile,
    function: ProcFile,
}

impl Process {
    pub fn new(proc: &Path, id: u32) -> Self {
        Self {
            id,
            name: Vec::new(),
            threads: BTreeMap::new(),
            page_faults: Vec::new(),
            is_alive: true,
            folder: proc.join(id.to_string()),
        }
    }

    pub fn find_threads(&mut self, reader: &mut Reader) {
        let tasks = self.folder.join("task");
        for id in proc::numbered_entries(&tasks) {
            let new = || Thread::new(&tasks.join(id.to_string()), id, reader);
            self.threads.entry(id).or_insert_with(new);
        }
    }

    pub fn sample(&mut self, time: i64, reader: &mut Reader) {
        for thread in self.threads.values_mut() {
            if thread.sample(time, reader).is_none() && thread.files.take().is_some() {
                reader.live_threads -= 1;
            }
        }
        if let Some(main) = self.threads.get(&self.id) {
            self.name.clone_from(&main.name);
        }
        self.is_alive = self.threads.values().any(|thread| thread.files.is_some());
    }

    /// The program's own threads, as the latest sample saw them.
    pub fn sightings(&self, is_calling: &impl Fn(u32) -> bool) -> impl Iterator<Item = Sighting> {
        let threads = self.threads.iter().filter(|(_, it)| it.files.is_some() && !it.is_ours());
        threads.map(|(id, it)| Sighting {
            process: self.id,
            thread: *id,
            has_run: it.ran_since_sample,
            is_calling: is_calling(*id),
        })
    }

    /// Reads what changes slowly: page faults and affinity masks.
    pub fn survey(&mut self, time: i64, reader: &mut Reader) {
        let stat = ProcFile::new(self.folder.join("stat"), false);
        if let Some(stat) = stat.read(&mut reader.buffer).and_then(Stat::parse) {
            self.page_faults.push((time, stat.page_faults));
        }
        for (id, thread) in &mut self.threads {
            if std::mem::take(&mut thread.ran_since_survey) && thread.files.is_some() {
                thread.affinity = affinity(*id).or(thread.affinity);
            }
        }
    }
}

impl Thread {
    fn new(folder: &Path, id: u32, reader: &mut Reader) -> Self {
        reader.live_threads += 1;
        let keep_open = reader.live_threads <= THREADS_KEPT_OPEN;
        Self {
            affinity: affinity(id),
            files: Some(Files {
                schedule: ProcFile::new(folder.join("schedstat"), keep_open),
                stat: ProcFile::new(folder.join("stat"), keep_open),
                call: ProcFile::new(folder.join("syscall"), keep_open),
                function: ProcFile::new(folder.join("wchan"), false),
            }),
            ..Self::default()
        }
    }

    /// Whether Ridgeline added it to the program.
    pub fn is_ours(&self) -> bool {
        let ours = [ridgeline_tracer::FLUSH_THREAD, WATCH_THREAD];
        ours.iter().any(|name| name.as_bytes() == self.name)
    }

    /// Gives `None` if the thread has ended.
    fn sample(&mut self, time: i64, reader: &mut Reader) -> Option<()> {
        let files = self.files.as_ref()?;
        let schedule = files.schedule.read(&mut reader.buffer);
        let schedule = schedule.and_then(Schedule::parse);
        let before = std::mem::replace(&mut self.schedule, schedule);
        reader.saw_schedule |= schedule.is_some();
        // Most threads sleep most of the time, and one that has had no CPU is where it was.
        let is_unchanged = schedule.is_some() && schedule == before;
        let asleep = self.history.current().filter(|state| !state.is_busy());
        self.ran_since_sample = !is_unchanged || asleep.is_none();
        if let Some(state) = asleep.filter(|_| is_unchanged) {
            self.history.observe(time, state, 0);
            return Some(());
        }
        let stat = Stat::parse(files.stat.read(&mut reader.buffer)?)?;
        stat.name.clone_into(&mut self.name);
        let state = match stat.state {
            b'Z' | b'X' => return None,
            // The sampler of stacks stops only threads that run.
            b'R' | b't' => State::Running,
            b'D' => State::Disk,
            b'S' => files.reason_for_sleep(reader),
            _ => State::Sleeping,
        };
        let waited = schedule.zip(before);
        let waited = waited.map_or(0, |(now, before)| now.waited_ns - before.waited_ns);
        self.history.observe(time, state, waited);
        self.ran_since_survey = true;
        Some(())
    }
}

impl Files {
    fn reason_for_sleep(&self, reader: &mut Reader) -> State {
        let buffer = &mut reader.buffer;
        let reason = (self.call.read(buffer).and_then(proc::state_in_call))
            .or_else(|| proc::state_in_function(self.function.read(buffer)?));
        reader.saw_sleep = true;
        reader.saw_reason_for_sleep |= reason.is_some();
        reason.unwrap_or(State::Sleeping)
    }
}

fn affinity(thread: u32) -> Option<CpuSet> {
    sched_getaffinity(Some(Pid::from_raw(thread as i32)?)).ok()
}
