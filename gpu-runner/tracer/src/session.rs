//! The folder that a traced process tree writes to, and the capture window that it shares.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::time::Duration;

use crate::mapping::Mapping;
use crate::{journal, now};

/// How often a process looks at the window and flushes, and so how much it can lose if it is killed.
pub(crate) const PERIOD: Duration = Duration::from_millis(100);
/// How long before a scheduled window recording starts: a [`PERIOD`], and the time to attach CUPTI and
/// switch it on, which would look like a stall.
const NOTICE: Duration = Duration::from_millis(300);

const SHARED_FILE: &str = "window";
const TRIGGER_FILE: &str = "trigger";
const NEVER: i64 = i64::MAX;
/// The extension of the file that a process leaves while CUPTI holds records of it.
const UNDRAINED: &str = "undrained";
/// How many threads' latest calls are kept. Threads that share a place only get sampled more often.
const CALLERS: usize = 64;
/// A thread whose last call into CUDA returned within this time is in the midst of launching.
const LONGEST_PAUSE_US: u32 = 200;

/// Which part of a program's life is recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Capture {
    /// How long to wait before recording, or before heeding the trigger.
    pub delay: Duration,
    /// How long to record at most.
    pub duration: Option<Duration>,
    /// What starts and stops the recording.
    pub trigger: Trigger,
}

/// What opens and closes the capture window. A recording has one window: the time between two
/// would look like an idle GPU.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Trigger {
    /// The clock alone.
    #[default]
    Time,
    /// `cudaProfilerStart` and `cudaProfilerStop`.
    ProfilerCalls,
    /// The start and the end of the NVTX range with this name.
    Range(String),
    /// [`Session::reopen`], any number of times.
    Standby,
}

impl Trigger {
    fn encode(&self) -> String {
        match self {
            Self::Time => "time".to_owned(),
            Self::ProfilerCalls => "calls".to_owned(),
            Self::Range(name) => format!("range {name}"),
            Self::Standby => "standby".to_owned(),
        }
    }

    fn decode(text: &str) -> Self {
        match text.strip_prefix("range ") {
            Some(name) => Self::Range(name.to_owned()),
            None if text == "calls" => Self::ProfilerCalls,
            None if text == "standby" => Self::Standby,
            None => Self::Time,
        }
    }
}

/// The state that every process maps.
#[repr(C)]
struct Shared {
    earliest: AtomicI64,
    longest: AtomicI64,
    opens: AtomicI64,
    closes: AtomicI64,
    /// How many triggers keep the window open: the ranks of a job each have their own.
    holders: AtomicI64,
    lost_events: AtomicU64,
    serial: AtomicU64,
    latest_calls: [LatestCall; CALLERS],
}

/// A thread's id above the time of its latest call, in microseconds that wrap around. Each has a
/// cache line of its own.
#[repr(align(64))]
struct LatestCall(AtomicU64);

/// One recording in progress, as any of its processes sees it.
#[derive(Debug)]
pub struct Session {
    folder: PathBuf,
    trigger: Trigger,
    shared: Mapping,
}

impl Session {
    /// Starts a session in an empty folder. The delay counts from now.
    pub fn create(folder: &Path, capture: &Capture) -> io::Result<Arc<Self>> {
        fs::write(folder.join(TRIGGER_FILE), capture.trigger.encode())?;
        File::create_new(folder.join(SHARED_FILE))?;
        let session = Self::join(folder)?;
        let earliest = now().saturating_add(nanos(capture.delay));
        let shared = session.shared();
        shared.earliest.store(earliest, SeqCst);
        let longest = capture.duration.map_or(NEVER, nanos);
        shared.longest.store(longest, SeqCst);
        // Standby is the time after a window, so it begins after an empty one.
        let unopened = if capture.trigger == Trigger::Standby { 0 } else { NEVER };
        shared.opens.store(unopened, SeqCst);
        shared.closes.store(unopened, SeqCst);
        if capture.trigger == Trigger::Time {
            session.open_at(earliest);
        }
        Ok(session)
    }

    /// Takes part in the session that another process created.
    pub fn join(folder: &Path) -> io::Result<Arc<Self>> {
        let path = folder.join(SHARED_FILE);
        let file = File::options().read(true).write(true).open(path)?;
        Ok(Arc::new(Self {
            folder: folder.to_owned(),
            trigger: Trigger::decode(&fs::read_to_string(folder.join(TRIGGER_FILE))?),
            shared: Mapping::new(&file, 0, size_of::<Shared>())?,
        }))
    }

    /// Where the journals are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// What opens and closes the window.
    pub fn trigger(&self) -> &Trigger {
        &self.trigger
    }

    /// The capture window as far as it is known. An end that is still to be triggered is `i64::MAX`.
    pub fn window(&self) -> Range<i64> {
        self.shared().opens.load(Relaxed)..self.shared().closes.load(Relaxed)
    }

    /// The number of the current window. Journals are deleted between two, so whoever sees it
    /// change starts a new journal.
    pub fn serial(&self) -> u64 {
        self.shared().serial.load(SeqCst)
    }

    /// Schedules another window, late enough for every process to be recording when it opens.
    pub fn reopen(&self, duration: Duration) {
        let (shared, opens) = (self.shared(), now() + nanos(NOTICE));
        shared.lost_events.store(0, SeqCst);
        shared.serial.fetch_add(1, SeqCst);
        shared.opens.store(opens, SeqCst);
        shared.closes.store(opens.saturating_add(nanos(duration)), SeqCst);
    }

    /// Whether the window is open, or opens so soon that recording should be under way.
    pub(crate) fn is_due(&self) -> bool {
        let Range { start, end } = self.window();
        (start - nanos(NOTICE)..end).contains(&now())
    }

    /// Says whether CUPTI holds records of this process, for which the reader should wait.
    pub(crate) fn set_undrained(&self, is_undrained: bool) {
        let path = self.folder.join(format!("{}.{UNDRAINED}", std::process::id()));
        // If the folder cannot be written, the journals say so by their losses.
        let _ = if is_undrained { fs::write(path, []) } else { fs::remove_file(path) };
    }

    /// The processes whose records CUPTI has not all handed over.
    pub fn undrained(&self) -> io::Result<Vec<u32>> {
        let process = |path: &PathBuf| path.file_stem()?.to_str()?.parse().ok();
        Ok(self.files(UNDRAINED)?.iter().filter_map(process).collect())
    }

    /// Deletes what the window left, once that has been read.
    pub fn discard_window(&self) -> io::Result<()> {
        for path in [self.files(UNDRAINED)?, self.files(journal::EXTENSION)?].concat() {
            // A process may have removed its own meanwhile.
            let _ = fs::remove_file(path);
        }
        Ok(())
    }

    /// The folder's files with an extension.
    pub(crate) fn files(&self, extension: &str) -> io::Result<Vec<PathBuf>> {
        let paths = fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.path()));
        let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|it| it == extension));
        Ok(paths)
    }

    /// Whether a trigger that fired now would count.
    pub(crate) fn heeds_trigger(&self) -> bool {
        (self.shared().earliest.load(SeqCst)..self.window().end).contains(&now())
    }

    /// Opens the window, if it is not open yet, and keeps it so until [`release`](Self::release).
    pub(crate) fn hold(&self) {
        self.shared().holders.fetch_add(1, SeqCst);
        self.open_at(now());
    }

    /// Undoes one [`hold`](Self::hold). The last closes the window.
    pub(crate) fn release(&self) {
        if self.shared().holders.fetch_sub(1, SeqCst) == 1 {
            self.close();
        }
    }

    /// Ends the capture for every process.
    pub fn close(&self) {
        self.shared().closes.fetch_min(now(), SeqCst);
    }

    /// How many events could not be written.
    pub fn lost_events(&self) -> u64 {
        self.shared().lost_events.load(Relaxed)
    }

    /// Whether a thread has only just called CUDA.
    pub fn is_calling(&self, thread: u32) -> bool {
        let latest = self.latest_call(thread).load(Relaxed);
        let pause = ((now() / 1000) as u32).wrapping_sub(latest as u32);
        (latest >> 32) as u32 == thread && pause <= LONGEST_PAUSE_US
    }

    pub(crate) fn note_call(&self, thread: u32, time: i64) {
        let time = (time / 1000) as u32;
        self.latest_call(thread).store(u64::from(thread) << 32 | u64::from(time), Relaxed);
    }

    fn latest_call(&self, thread: u32) -> &AtomicU64 {
        &self.shared().latest_calls[thread as usize % CALLERS].0
    }

    pub(crate) fn count_lost_event(&self) {
        self.shared().lost_events.fetch_add(1, Relaxed);
    }

    fn open_at(&self, time: i64) {
        let shared = self.shared();
        shared.opens.fetch_min(time, SeqCst);
        let latest = time.saturating_add(shared.longest.load(SeqCst));
        shared.closes.fetch_min(latest, SeqCst);
    }

    fn shared(&self) -> &Shared {
        // SAFETY: the mapping is page-aligned and large enough, it lives as long as `self`, and any
        // bytes are valid atomics.
        unsafe { &*self.shared.address().cast() }
    }
}

fn nanos(time: Duration) -> i64 {
    i64::try_from(time.as_nanos()).unwrap_or(NEVER)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_open(session: &Session) -> bool {
        session.window().contains(&now())
    }

    #[test]
    fn the_window_stays_open_until_the_last_process_lets_go() {
        let folder = tempfile::tempdir().unwrap();
        let capture =
            Capture { trigger: Trigger::Range("step 1".to_owned()), ..Capture::default() };
        let first = Session::create(folder.path(), &capture).unwrap();
        let second = Session::join(folder.path()).unwrap();
        assert_eq!(second.trigger(), &capture.trigger);
        assert!(!is_open(&second));
        first.hold();
        second.hold();
        first.release();
        assert!(is_open(&first));
        second.release();
        assert!(!is_open(&first) && !first.heeds_trigger());
    }

    #[test]
    fn a_trigger_is_not_heeded_during_the_delay() {
        let folder = tempfile::tempdir().unwrap();
        let capture = Capture {
            delay: Duration::from_secs(3600),
            duration: None,
            trigger: Trigger::ProfilerCalls,
        };
        let session = Session::create(folder.path(), &capture).unwrap();
        assert!(!session.heeds_trigger());
    }
}
