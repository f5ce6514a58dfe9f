//! `trace` and `capture`, on programs that do not end.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use ridgeline_model::Recording;
use ridgeline_model::trace::SpanKind;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::support::said;
use crate::trace::{names, read};
use crate::{collector, trace};

/// A traced program in a folder that is also its temporary one.
struct Service {
    folder: TempDir,
    tracer: Child,
}

fn runner(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ridgeline-runner"));
    command.current_dir(folder).env("TMPDIR", folder);
    command
}

fn wait_until(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came to pass");
        sleep(Duration::from_millis(10));
    }
}

impl Service {
    fn start(arguments: &[&str]) -> Self {
        // The name is too long for a socket's address.
        let folder = tempfile::Builder::new().prefix(&"long".repeat(25)).tempdir().unwrap();
        let mut command = runner(folder.path());
        let tracer = command.arg("trace").args(arguments).stderr(Stdio::piped()).spawn().unwrap();
        Self { folder, tracer }
    }

    /// Gives the id that the tracer says to capture.
    fn on_standby(program: &[&str]) -> (Self, String) {
        let mut service = Self::start(&[&["--standby", "--"], program].concat());
        let mut hint = String::new();
        BufReader::new(service.tracer.stderr.as_mut().unwrap()).read_line(&mut hint).unwrap();
        let process = hint.split(' ').skip_while(|word| *word != "capture").nth(1).expect(&hint);
        let process = process.to_owned();
        (service, process)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn capturing(&self, process: &str, duration: &str) -> Command {
        let mut command = runner(self.folder.path());
        command.args(["capture", process, "--duration", duration, "--out", "c.ridge"]);
        command
    }

    fn capture(&self, process: &str) -> Recording {
        let output = self.capturing(process, "400ms").output().unwrap();
        assert!(output.status.success(), "{}", said(&output));
        read(self.path("c.ridge"))
    }

    fn session(&self) -> PathBuf {
        let mut paths = fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path());
        paths.find(|path| path.is_dir()).unwrap()
    }

    fn journals(&self) -> usize {
        let files = fs::read_dir(self.session()).unwrap().flatten();
        files.filter(|file| file.path().extension().is_some_and(|it| it == "journal")).count()
    }

    /// Whether it ends well when it is told to.
    fn stop(&mut self) -> bool {
        if self.tracer.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&self.tracer), Signal::TERM).unwrap();
        }
        self.tracer.wait().unwrap().success()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.stop();
    }
}

#[test]
fn the_file_is_written_when_the_window_closes_and_the_program_runs_on() {
    let program = ["--duration", "1", "--out", "t.ridge", "--", &collector::PROGRAM, "service"];
    let mut service = Service::start(&program);
    wait_until(|| service.path("t.ridge").exists());
    assert!(service.tracer.try_wait().unwrap().is_none());
    let Recording { trace, warnings, header, .. } = read(service.path("t.ridge"));
    let (kernels, calls) = (names(&trace, SpanKind::Kernel), names(&trace, SpanKind::Api));
    assert!(!kernels.is_empty() && kernels.len() == calls.len(), "{warnings:?}");
    assert!(header.error.is_none() && !warnings.concat().contains("exit normally"));
    assert!(service.stop());
}

#[test]
fn a_program_on_standby_is_captured_again_and_again_and_writes_nothing_between() {
    let (mut service, program) = Service::on_standby(&[&collector::PROGRAM, "service"]);
    assert_eq!(service.journals(), 0);
    for process in [program, service.tracer.id().to_string()] {
        let Recording { trace, warnings, .. } = service.capture(&process);
        let kernels = names(&trace, SpanKind::Kernel);
        assert!(kernels.len() > 1 && kernels.iter().all(|name| *name == "tick()"), "{warnings:?}");
        let calls = trace.spans.iter().filter(|span| span.kind == SpanKind::Api);
        let times: Vec<i64> = calls.flat_map(|call| [call.start.0, call.end.0]).collect();
        assert!(!times.is_empty() && times.iter().all(|time| (0..=400_000_000).contains(time)));
        assert_eq!(service.journals(), 0);
    }
    assert!(service.stop());
}

#[test]
fn cupti_stays_out_until_a_capture_and_each_capture_tries_again() {
    let (service, program) = Service::on_standby(&[&collector::PROGRAM, "contested"]);
    wait_until(|| service.path("ready").exists());
    assert!(!service.path("subscribed").exists());
    let refused = service.capture(&program).warnings;
    assert!(refused[0].contains("another profiler"), "{refused:?}");
    assert!(service.path("subscribed").exists());
    let Recording { trace, warnings, .. } = service.capture(&program);
    assert!(!warnings.concat().contains("another profiler"));
    assert!(names(&trace, SpanKind::Kernel).contains(&"tick()"));
}

#[test]
fn every_capture_has_the_threads_names_and_open_ranges_of_an_older_child() {
    let script = format!("trap 'kill $!' TERM; {} serve & wait", *trace::PROGRAM);
    let (service, program) = Service::on_standby(&["sh", "-c", &script]);
    for _ in 0..2 {
        let Recording { trace, warnings, .. } = service.capture(&program);
        assert_eq!(names(&trace, SpanKind::Range)[..2], ["serving", "request"]);
        let feeder = trace.tracks.iter().find(|track| track.label() == "feeder").unwrap();
        assert!(feeder.affinity.is_some(), "it was sampled");
        assert!(!warnings.concat().contains("left open"));
    }
}

#[test]
fn an_interrupted_capture_saves_what_it_has() {
    let (service, program) = Service::on_standby(&[&collector::PROGRAM, "service"]);
    let mut capture = service.capturing(&program, "9m").stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| service.journals() > 0);
    sleep(Duration::from_millis(500));
    kill_process(Pid::from_child(&capture), Signal::INT).unwrap();
    assert!(capture.wait().unwrap().success());
    assert!(!names(&read(service.path("c.ridge")).trace, SpanKind::Kernel).is_empty());
}

fn assert_refused(output: &Output, words: &str) {
    assert_eq!(output.status.code(), Some(2), "{}", said(output));
    assert!(said(output).contains(words), "{}", said(output));
}

#[test]
fn a_capture_that_cannot_work_is_refused_with_its_cause() {
    let (service, program) = Service::on_standby(&["sleep", "120"]);
    assert_eq!(service.session().metadata().unwrap().permissions().mode() & 0o77, 0);
    let attempt = |process: &str| service.capturing(process, "1").output().unwrap();
    assert_refused(&attempt(&std::process::id().to_string()), "not on standby");
    assert_refused(&attempt("99999999"), "no process");
    fs::write(service.path("c.ridge"), "mine").unwrap();
    assert_refused(&attempt(&program), "is not a recording");
    let mut both = runner(service.folder.path());
    assert_refused(
        &both.args(["trace", "--standby", "-o", "x", "true"]).output().unwrap(),
        "--out",
    );
}
