//! Spans that a workload marks on its own threads. Outside the traced pass they cost one load.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ridgeline_model::trace::{SpanKind, TraceBuilder, TrackKind};
use ridgeline_model::{Nanos, TimeRange, Trace};

use crate::unix_now;

static RECORDING: AtomicBool = AtomicBool::new(false);
static ENDED: Mutex<Vec<Ended>> = Mutex::new(Vec::new());

struct Ended {
    thread_id: i32,
    thread_name: Option<String>,
    kind: SpanKind,
    name: String,
    range: TimeRange,
}

/// A span that lasts until this is dropped.
#[derive(Debug)]
#[must_use = "the span ends when this is dropped"]
pub struct Open<'a> {
    kind: SpanKind,
    name: &'a str,
    start: Option<Nanos>,
}

/// Opens a span on the calling thread: a range, a wait for a lock, its holding, or a barrier.
pub fn enter(kind: SpanKind, name: &str) -> Open<'_> {
    let start = RECORDING.load(Ordering::Relaxed).then(unix_now);
    Open { kind, name, start }
}

/// Does `work` inside a span.
pub fn around<T>(kind: SpanKind, name: &str, work: impl FnOnce() -> T) -> T {
    let _span = enter(kind, name);
    work()
}

/// Gives a function that ends the range that it last opened, and opens the next. Dropping the
/// function ends the last one.
pub fn phases() -> impl FnMut(&'static str) {
    let mut open = None;
    move |name| {
        drop(open.take());
        open = Some(enter(SpanKind::Range, name));
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if let Some(start) = self.start {
            add(self.kind, self.name, TimeRange::new(start, unix_now()));
        }
    }
}

/// Keeps a span of the calling thread that has ended.
pub(super) fn add(kind: SpanKind, name: &str, range: TimeRange) {
    let span = Ended {
        thread_id: rustix::thread::gettid().as_raw_pid(),
        thread_name: std::thread::current().name().map(str::to_owned),
        kind,
        name: name.to_owned(),
        range,
    };
    ended().push(span);
}

/// Starts keeping spans.
pub(super) fn start() {
    ended().clear();
    RECORDING.store(true, Ordering::Relaxed);
}

/// Stops, and gives the spans as a trace whose times count from 1970.
pub(super) fn finish() -> Trace {
    RECORDING.store(false, Ordering::Relaxed);
    let mut builder = TraceBuilder::default();
    let process = builder.process(0, &std::process::id().to_string());
    for span in ended().drain(..) {
        let track = builder.track(process, TrackKind::Thread, &span.thread_id.to_string());
        builder.trace[track].name = span.thread_name;
        builder.span(track, span.kind, &span.name, span.range);
    }
    builder.finish()
}

fn ended() -> MutexGuard<'static, Vec<Ended>> {
    ENDED.lock().unwrap_or_else(PoisonError::into_inner)
}
