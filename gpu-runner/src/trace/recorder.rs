//! A recording in progress: the session's folder, and the sampler of host threads.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use ridgeline_cuda::Library;
use ridgeline_model::trace::TraceBuilder;
use ridgeline_model::{Device, Nanos, TimeRange, Trace};
use ridgeline_tracer::stack::STACKS_VARIABLE;
use ridgeline_tracer::{
    CUPTI_VARIABLE, Capture, Collector, CuptiError, DRAIN_TIME, SESSION_VARIABLE, Session, now,
};
use rustix::fs::{StatVfsMountFlags, statvfs};
use tempfile::TempDir;

use super::journals;
use super::threads::{ProcessTree, Sampler};
use super::window::Window;
use crate::unix_now;

/// The library that is injected, as `build.rs` made it.
const LIBRARY: &[u8] = include_bytes!(env!("RIDGELINE_TRACER"));

/// The variable through which the CUDA driver loads a profiler.
pub(super) const CUDA_INJECTION: &str = "CUDA_INJECTION64_PATH";
const NVTX_INJECTION: &str = "NVTX_INJECTION64_PATH";

const FOLDER_PREFIX: &str = "ridgeline-trace-";
/// How often the window and the processes that owe records are looked at.
pub(super) const POLL: Duration = Duration::from_millis(20);

/// Why nothing can be recorded.
#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    /// CUPTI is missing or refused. The message names the remedy.
    #[error(transparent)]
    Cupti(#[from] CuptiError),
    /// The temporary folder cannot be used.
    #[error("the tracer cannot use the temporary folder ({0}): set TMPDIR to another")]
    Folder(#[from] io::Error),
}

/// How much of a program is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// NVTX ranges alone, which leaves CUDA's calls as fast as they are untraced.
    Ranges,
    /// Ranges, CUDA calls and the GPU's work.
    WithoutStacks,
    /// Those, and the stacks of threads and calls. The program must be waited for with
    /// [`ridgeline_stacks::try_wait`].
    Everything,
}

/// A finished trace.
#[derive(Debug)]
pub struct Traced {
    /// The spans and counters. Zero is when the recorder was made or reopened; `origin_unix_ns` says when.
    pub trace: Trace,
    /// The part of the time that was captured, if the window ever opened.
    pub captured: Option<TimeRange>,
    /// How many processes started CUDA under the tracer.
    pub cuda_processes: u64,
    /// What is missing from it, and why.
    pub warnings: Vec<String>,
}

/// Records a program: [`inject`](Self::inject), spawn, [`watch`](Self::watch), wait,
/// [`finish`](Self::finish). On standby, each recording is [`reopen`](Self::reopen), `watch`, wait,
/// [`collect`](Self::collect).
#[derive(Debug)]
pub struct Recorder {
    folder: TempDir,
    session: Arc<Session>,
    origin: i64,
    origin_unix: Nanos,
    takes_stacks: bool,
    unwatched: Option<ProcessTree>,
    sampler: Option<io::Result<Sampler>>,
}

impl Recorder {
    /// Prepares to record. The capture's delay counts from now.
    pub fn new(capture: &Capture) -> Result<Self, TraceError> {
        let private = fs::Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix(FOLDER_PREFIX).permissions(private).tempdir()?;
        let unwatched = Some(ProcessTree::new(Path::new("/proc")));
        let (origin, origin_unix) = (now(), unix_now());
        Ok(Self {
            session: Session::create(folder.path(), capture)?,
            folder,
            origin,
            origin_unix,
            takes_stacks: false,
            unwatched,
            sampler: None,
        })
    }

    /// Makes `command` and its descendants report here.
    pub fn inject(&mut self, command: &mut Command, depth: Depth) -> Result<(), TraceError> {
        let folder = std::path::absolute(self.folder.path())?;
        // The driver says nothing of a library that it cannot load.
        if statvfs(&folder).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::NOEXEC)) {
            return Err(io::Error::other("it is mounted with `noexec`").into());
        }
        let library = folder.join("libridgeline_tracer.so");
        fs::write(&library, LIBRARY)?;
        command.env(SESSION_VARIABLE, folder).env(NVTX_INJECTION, &library);
        self.takes_stacks = depth == Depth::Everything;
        if self.takes_stacks {
            command.env(STACKS_VARIABLE, "1");
        } else {
            command.env_remove(STACKS_VARIABLE);
        }
        if depth != Depth::Ranges {
            command.env(CUDA_INJECTION, library);
            command.envs(cupti().map(|path| (CUPTI_VARIABLE, path)));
        }
        Ok(())
    }

    /// Starts to sample the threads of `process` and of its descendants.
    pub fn watch(&mut self, process: u32) {
        if let Some(tree) = self.unwatched.take() {
            let stacks = self.takes_stacks.then(|| ridgeline_stacks::Sampler::new(process));
            self.sampler = Some(tree.watch(process, self.session.clone(), stacks));
        }
    }

    /// The folder that only this user can enter, and that lasts as long as the recorder.
    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Schedules the next window of a program on standby.
    pub fn reopen(&mut self, duration: Duration) {
        self.unwatched = Some(ProcessTree::new(Path::new("/proc")).adopting());
        self.session.reopen(duration);
        let opens = self.session.window().start;
        (self.origin, self.origin_unix) = (opens, unix_now() + Nanos(opens - now()));
    }

    /// Returns once the window that [`reopen`](Self::reopen) scheduled has opened.
    pub fn wait_until_open(&self) {
        thread::sleep(Duration::from_nanos((self.origin - now()).max(0).unsigned_abs()));
    }

    /// Whether the window's time is up, or its trigger has closed it.
    pub fn has_closed(&self) -> bool {
        self.session.window().end <= now()
    }

    /// Ends the only capture and reads all that was written. GPUs are numbered as in `gpus`.
    pub fn finish(mut self, gpus: &[Device]) -> Result<Traced, TraceError> {
        self.collect(gpus)
    }

    /// Ends the window, reads what was written in it and deletes that. The program may run on.
    pub fn collect(&mut self, gpus: &[Device]) -> Result<Traced, TraceError> {
        let outlasts_window = self.has_closed();
        self.session.close();
        let mut tree = self.sampler.take().map(|sampler| sampler.map(Sampler::finish));
        let stacks = tree.as_mut().and_then(|tree| tree.as_mut().ok()?.take_stacks());
        let mut stacks = stacks.unwrap_or_default();
        self.wait_for_records()?;
        let window = Window { origin: self.origin, captured: self.session.window() };
        let mut builder = TraceBuilder::default();
        builder.trace.origin_unix_ns = Some(self.origin_unix.0);
        let mut notes = journals::add_to(&mut builder, &self.session, &window, gpus, &mut stacks)?;
        self.session.discard_window()?;
        if outlasts_window {
            notes.unended_ranges = 0;
        }
        let mut warnings = notes.warnings();
        match tree {
            Some(Ok(tree)) => {
                tree.add_to(&mut builder, &window);
                warnings.extend(tree.warnings());
            }
            Some(Err(error)) => warnings.push(format!("Host threads were not sampled: {error}.")),
            None => {}
        }
        warnings.extend(stacks.add_to(&mut builder, |time| window.clip(time)));
        Ok(Traced {
            trace: builder.finish(),
            captured: (!window.captured.is_empty()).then(|| window.place(window.captured.clone())),
            cuda_processes: notes.cuda_processes,
            warnings,
        })
    }

    /// Waits for the processes that still run to hand over their records of the closed window.
    fn wait_for_records(&self) -> io::Result<()> {
        let deadline = Instant::now() + DRAIN_TIME * 2;
        let takes_part = |process: &u32| folder_of(*process).is_ok_and(|it| it.is_some());
        while self.session.undrained()?.iter().any(takes_part) && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        Ok(())
    }
}

/// Records this process's own CUDA activity and threads, for a pass apart from any timing.
///
/// There can be one at a time, and any number in turn.
#[derive(Debug)]
pub struct InProcess {
    collector: Collector,
    recorder: Recorder,
}

impl InProcess {
    /// Starts recording. On an error, fall back to CUDA events and show its message.
    pub fn start() -> Result<Self, TraceError> {
        let mut recorder = Recorder::new(&Capture::default())?;
        let collector = Collector::attach(recorder.session.clone(), cupti(), None)?;
        recorder.watch(std::process::id());
        Ok(Self { collector, recorder })
    }

    /// Stops recording. Wait for the device first: work that is still on it is left out.
    pub fn finish(self) -> Result<Traced, TraceError> {
        self.recorder.session.close();
        drop(self.collector);
        self.recorder.finish(&[])
    }
}

/// The folder of the session that a process has made or joined. Its memory map says so, unlike its
/// environment, which servers overwrite with their title. Only the same user may read either.
pub(super) fn folder_of(process: u32) -> io::Result<Option<PathBuf>> {
    let maps = fs::read(format!("/proc/{process}/maps"))?;
    let folder = |line: &[u8]| {
        let path = &line[line.iter().position(|byte| *byte == b'/')?..];
        let folder = Path::new(OsStr::from_bytes(path)).parent()?;
        folder.file_name()?.to_str()?.starts_with(FOLDER_PREFIX).then(|| folder.to_owned())
    };
    Ok(maps.split(|byte| *byte == b'\n').find_map(folder))
}

fn cupti() -> Option<&'static Path> {
    Library::Cupti.load().ok().map(|loaded| &*loaded.path)
}
