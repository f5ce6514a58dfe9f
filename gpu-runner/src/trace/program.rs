//! Runs a program under the tracer, and takes recordings of it while it runs.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::OnceLock;
use std::time::Duration;
use std::{io, thread};

use ridgeline_model::{Device, DeviceKind, Recording};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::recorder::POLL;
use super::recording::Subject;
use super::standby::Listener;
use super::{Capture, Depth, Recorder, TraceError, Traced, Trigger, WATCH_THREAD, cupti_cost};
use crate::devices;
use crate::telemetry::{Readings, Sampler};

/// Signals that are meant for the program. The tracer outlives them, to write what it has.
const PASSED_ON: [i32; 6] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2];

/// Why there is no recording.
#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    /// The program did not start.
    #[error("cannot run `{0}`: {1}")]
    Start(String, io::Error),
    /// The program could not be waited for.
    #[error("lost track of the program: {0}")]
    Wait(#[from] io::Error),
    /// The tracer could not work.
    #[error(transparent)]
    Trace(#[from] TraceError),
}

/// How a program ended, and what was made of its recordings.
#[derive(Debug)]
pub struct Ended<T> {
    /// What the work beside the program gave.
    pub result: T,
    /// Why the program counts as failed, if it does.
    pub error: Option<String>,
}

/// Runs `command` to its end, and calls `deliver` with its recording as soon as the window has
/// closed. If the program has failed by then, the recording says so in `header.error`.
pub fn record<T: Send>(
    command: Command,
    capture: &Capture,
    depth: Depth,
    deliver: impl FnOnce(Result<Recording, TraceError>) -> T + Send,
) -> Result<Ended<T>, ProgramError> {
    let gpus = gpus();
    let telemetry = gpus.iter().map(Sampler::start).collect();
    let recorder = Recorder::new(capture)?;
    run(command, capture, depth, gpus, recorder, |program| {
        deliver(program.record_window(telemetry, || false))
    })
}

/// Runs `command` to its end, and records it whenever `capture` asks. `announce` gets its id.
pub fn stand_by(
    command: Command,
    depth: Depth,
    announce: impl FnOnce(u32) + Send,
) -> Result<Ended<()>, ProgramError> {
    let capture = Capture { trigger: Trigger::Standby, ..Capture::default() };
    let recorder = Recorder::new(&capture)?;
    let listener = Listener::bind(recorder.folder()).map_err(TraceError::Folder)?;
    run(command, &capture, depth, gpus(), recorder, |program| {
        announce(program.subject.process);
        while program.status.get().is_none() {
            if let Some(request) = listener.next_request() {
                let recording = program.record_for(request.duration, || request.is_cut_short());
                request.answer(recording);
            }
        }
    })
}

/// A program that is running or has just ended.
struct Program<'a> {
    subject: Subject<'a>,
    recorder: Recorder,
    /// Set when it ends: to nothing, if it could not be waited for.
    status: &'a OnceLock<Option<ExitStatus>>,
    /// Whether all of a `--duration` has been recorded.
    is_complete: bool,
}

impl Program<'_> {
    fn record_for(
        &mut self,
        duration: Duration,
        is_cut_short: impl Fn() -> bool,
    ) -> Result<Recording, TraceError> {
        let telemetry = self.subject.gpus.iter().map(Sampler::start).collect();
        self.recorder.reopen(duration);
        self.record_window(telemetry, is_cut_short)
    }

    /// Waits for the end of the window or of the program, and makes the recording.
    fn record_window(
        &mut self,
        telemetry: Vec<Option<Sampler>>,
        is_cut_short: impl Fn() -> bool,
    ) -> Result<Recording, TraceError> {
        self.recorder.watch(self.subject.process);
        while self.status.get().is_none() && !self.recorder.has_closed() && !is_cut_short() {
            thread::park_timeout(POLL);
        }
        let traced = self.recorder.collect(&self.subject.gpus)?;
        let readings = telemetry.into_iter().map(|sampler| sampler.map(Sampler::finish));
        let readings: Vec<Readings> = readings.map(Option::unwrap_or_default).collect();
        self.is_complete = is_complete(self.subject.capture, &traced);
        let mut recording = self.subject.recording(traced, readings, self.error());
        let has_succeeded = self.status.get().copied().flatten().is_some_and(|it| it.success());
        cupti_cost::add_to(&mut recording, has_succeeded);
        Ok(recording)
    }

    /// A program that is told to stop once all that was asked for has been recorded has not
    /// failed: that is how the trace of a server ends.
    fn error(&self) -> Option<String> {
        let status = self.status.get().copied().flatten()?;
        let may_be_stopped = self.is_complete || self.subject.capture.trigger == Trigger::Standby;
        let was_dismissed = may_be_stopped && matches!(status.signal(), Some(SIGINT | SIGTERM));
        (!status.success() && !was_dismissed)
            .then(|| format!("`{}` ended with {status}", self.subject.name()))
    }
}

/// Starts the program, and does `work` on another thread while this one passes signals on.
fn run<T: Send>(
    mut command: Command,
    capture: &Capture,
    depth: Depth,
    gpus: Vec<Device>,
    mut recorder: Recorder,
    work: impl FnOnce(&mut Program) -> T + Send,
) -> Result<Ended<T>, ProgramError> {
    let words = words(&command);
    recorder.inject(&mut command, depth)?;
    let not_started = |error| ProgramError::Start(words[0].clone(), error);
    let mut child = command.spawn().map_err(not_started)?;
    // Handlers are installed only after the program has started, so that it inherits what `nohup`
    // and the like have set.
    let mut signals = SignalsInfo::new(PASSED_ON.into_iter().chain([SIGCHLD]))?;
    let status = OnceLock::new();
    let subject = Subject { command: words, process: child.id(), capture, gpus };
    let mut program = Program { subject, recorder, status: &status, is_complete: false };
    let result = thread::scope(|scope| {
        let builder = thread::Builder::new().name(WATCH_THREAD.to_owned());
        let worker = builder.spawn_scoped(scope, || work(&mut program))?;
        let ended = wait(&mut child, &mut signals);
        status.get_or_init(|| ended.as_ref().ok().copied());
        worker.thread().unpark();
        let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        ended.map(|_| result)
    })?;
    Ok(Ended { result, error: program.error() })
}

fn gpus() -> Vec<Device> {
    let mut gpus = devices::list().devices;
    gpus.retain(|device| device.kind == DeviceKind::Cuda);
    gpus
}

fn words(command: &Command) -> Vec<String> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| word.to_string_lossy().into_owned()).collect()
}

fn wait(child: &mut Child, signals: &mut SignalsInfo<WithRawSiginfo>) -> io::Result<ExitStatus> {
    loop {
        if let Some(status) = ridgeline_stacks::try_wait(child)? {
            return Ok(status);
        }
        // What the kernel sends, such as a terminal's Ctrl-C, has reached the program too.
        let sent_to_us = signals.wait().filter(|signal| signal.si_code <= 0);
        for signal in sent_to_us.filter_map(|signal| Signal::from_named_raw(signal.si_signo)) {
            // It fails only if the program has become another user's.
            let _ = kill_process(Pid::from_child(child), signal);
        }
    }
}

fn is_complete(capture: &Capture, traced: &Traced) -> bool {
    let lengths = capture.duration.zip(traced.captured);
    lengths.is_some_and(|(asked, got)| i128::from(got.duration().0) >= asked.as_nanos() as i128)
}
