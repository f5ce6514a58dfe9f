//! Small traces and measurements written by hand. Times are in microseconds.

use std::ops::Range;

use ridgeline_analysis::{Options, analyze, stalls};
use ridgeline_model::report::Finding;
use ridgeline_model::trace::{
    CopyDirection, Counter, CounterKind, Detail, Frame, HostMemory, Language, ProcessId, Sample,
    SpanId, SpanKind, StackId, TraceBuilder, TrackId, TrackKind, Transfer,
};
use ridgeline_model::{
    Cause, Config, Header, Measurement, Nanos, Recording, Repetition, Report, Source, TimeRange,
};

pub fn micros(count: i64) -> Nanos {
    Nanos(count * 1000)
}

pub fn range(times: Range<i64>) -> TimeRange {
    TimeRange::new(micros(times.start), micros(times.end))
}

/// The header of a run of a built-in workload.
pub fn run_of(workload: &str) -> Header {
    let config = Box::new(Config { workload: workload.to_owned(), ..Config::default() });
    let traits = ridgeline_workloads::find(workload).expect("it is built in").traits;
    Header { source: Source::Config { text: String::new(), config }, traits, ..Header::default() }
}

/// One process, with a current thread and a current stream.
pub struct Sketch {
    pub builder: TraceBuilder,
    pub thread: TrackId,
    pub stream: TrackId,
    process: ProcessId,
}

impl Sketch {
    pub fn new() -> Self {
        let mut builder = TraceBuilder::default();
        let process = builder.process(0, "1");
        let device = builder.device(0, 0);
        let thread = builder.track(process, TrackKind::Thread, "main");
        let stream = builder.track(process, TrackKind::Stream { device }, "7");
        Self { builder, thread, stream, process }
    }

    /// Switches to the thread with this name.
    pub fn on(&mut self, name: &str) -> &mut Self {
        self.thread = self.builder.track(self.process, TrackKind::Thread, name);
        self.builder.trace[self.thread].name = Some(name.to_owned());
        self
    }

    /// Switches to the main thread of another process.
    pub fn in_process(&mut self, pid: &str) -> &mut Self {
        let process = self.builder.process(0, pid);
        self.thread = self.builder.track(process, TrackKind::Thread, pid);
        self
    }

    /// Switches to a stream of a GPU.
    pub fn stream(&mut self, gpu: u32, stream: &str) -> &mut Self {
        let device = self.builder.device(0, gpu);
        self.stream = self.builder.track(self.process, TrackKind::Stream { device }, stream);
        self
    }

    pub fn host(&mut self, kind: SpanKind, name: &str, times: Range<i64>) -> SpanId {
        self.builder.span(self.thread, kind, name, range(times))
    }

    pub fn call(&mut self, name: &str, times: Range<i64>) -> SpanId {
        self.host(SpanKind::Api, name, times)
    }

    pub fn state(&mut self, kind: SpanKind, times: Range<i64>) -> SpanId {
        let thread = self.thread;
        let process = self.builder.trace[thread].process;
        let track = self.builder.track(process, TrackKind::ThreadState { thread }, "");
        self.builder.span(track, kind, kind.label(), range(times))
    }

    /// Interns frames, outermost first, each as `function file:line`.
    pub fn stack(&mut self, frames: &[&str]) -> StackId {
        let builder = &mut self.builder;
        let push = |parent, text: &&str| {
            let (function, place) = text.split_once(' ').expect("a function and a place");
            let (file, line) = place.split_once(':').expect("a file and a line");
            let frame = Frame {
                function: builder.intern(function),
                file: Some(builder.intern(file)),
                line: line.parse().ok(),
                module: None,
                language: if file.ends_with(".py") { Language::Python } else { Language::Native },
                is_users: !ridgeline_names::frames::is_imported_library(file),
            };
            let frame = builder.frame(frame);
            Some(builder.stack(parent, frame))
        };
        frames.iter().fold(None, push).expect("a stack has frames")
    }

    /// Samples the current thread in a stack.
    pub fn running(&mut self, frames: &[&str], times: Range<i64>) {
        let sample = Sample { track: self.thread, range: range(times), stack: self.stack(frames) };
        self.builder.trace.samples.push(sample);
    }

    pub fn work(
        &mut self,
        kind: SpanKind,
        name: &str,
        call: Option<SpanId>,
        times: Range<i64>,
    ) -> SpanId {
        let work = self.builder.span(self.stream, kind, name, range(times));
        self.builder.trace[work].launch = call;
        work
    }

    /// A kernel that starts as its launch call of 5 µs returns.
    pub fn kernel(&mut self, name: &str, times: Range<i64>) -> SpanId {
        let call = self.call("cudaLaunchKernel", times.start - 5..times.start);
        self.work(SpanKind::Kernel, name, Some(call), times)
    }

    /// An upload whose call lasts as long as it does.
    pub fn upload(&mut self, memory: HostMemory, bytes: u64, times: Range<i64>) {
        let call = self.call("cudaMemcpy", times.clone());
        let copy = self.work(SpanKind::Copy, "upload", Some(call), times);
        self.detail(copy, &upload(memory, bytes));
    }

    pub fn detail(&mut self, span: SpanId, detail: &Detail) {
        self.builder.trace[span].detail = Some(self.builder.detail(detail));
    }

    pub fn counter(&mut self, kind: CounterKind, points: impl IntoIterator<Item = (i64, f64)>) {
        let points = points.into_iter().map(|(time, value)| (micros(time), value)).collect();
        self.builder.counter(Counter { points, ..Counter::new(kind) });
    }

    pub fn recording(self) -> Recording {
        Recording { trace: self.builder.finish(), ..Recording::default() }
    }

    pub fn report(self) -> Report {
        report(&self.recording())
    }

    /// The first GPU's stalls in order, each with its length.
    pub fn stalls(self) -> Vec<(Cause, i64)> {
        let all = stalls::attribute(&self.builder.finish(), None);
        all[0].stalls.iter().map(|stall| (stall.cause, stall.range.duration().0 / 1000)).collect()
    }
}

pub fn upload(memory: HostMemory, bytes: u64) -> Detail {
    let transfer = Transfer {
        direction: Some(CopyDirection::HostToDevice),
        host_memory: Some(memory),
        bytes: Some(bytes),
    };
    Detail { transfer: Some(transfer), ..Detail::default() }
}

pub fn case(name: &str, samples: impl IntoIterator<Item = i64>) -> Measurement {
    let samples_ns = samples.into_iter().map(|sample| micros(sample).as_f64()).collect();
    Measurement {
        name: name.to_owned(),
        repetitions: vec![Repetition { samples_ns }],
        ..Measurement::default()
    }
}

pub fn of_cases(measurements: Vec<Measurement>) -> Recording {
    Recording { measurements, ..Recording::default() }
}

pub fn report(recording: &Recording) -> Report {
    analyze(recording, &Options::default())
}

pub fn found(report: &Report, cause: Cause) -> Option<&Finding> {
    report.findings.iter().find(|finding| finding.cause == cause)
}

/// The finding with this cause, whose summary has all these parts.
#[track_caller]
pub fn saying<'a>(report: &'a Report, cause: Cause, parts: &[&str]) -> &'a Finding {
    let finding =
        found(report, cause).unwrap_or_else(|| panic!("no {cause:?} in {:#?}", report.findings));
    for part in parts {
        assert!(finding.summary.contains(part), "no {part:?} in {:?}", finding.summary);
    }
    finding
}
