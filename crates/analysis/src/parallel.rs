//! Two jobs at once, where a trace is large enough to repay a thread.

use std::{panic, thread};

use ridgeline_model::Trace;

/// A pass over fewer spans takes about as long as starting a thread.
const MANY_SPANS: usize = 20_000;

/// The results of two jobs on a trace.
pub(crate) fn both<A, B: Send>(
    trace: &Trace,
    first: impl FnOnce() -> A,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if trace.spans.len() < MANY_SPANS {
        return (first(), second());
    }
    thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
    })
}
