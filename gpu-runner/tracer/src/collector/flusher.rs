//! The tracer's thread in a program: it follows the capture window, and flushes on a timer, since
//! CUPTI's own timer hands over only buffers that are full.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::Recorder;
use crate::cupti::{buffers, driver};
use crate::session::PERIOD;
use crate::{DRAIN_TIME, Journal, lock, now};

/// Runs until the sender of `stopped` is dropped. Between windows it calls nothing of CUDA's.
pub fn run(recorder: &Recorder, stopped: &Receiver<()>) {
    let session = &recorder.session;
    let (mut described, mut was_empty) = (None, false);
    loop {
        let is_last = stopped.recv_timeout(PERIOD) != Err(RecvTimeoutError::Timeout);
        if !is_last && session.is_due() {
            recorder.switch(true);
        }
        let window = *lock(&recorder.undrained);
        if window.is_some() && window != described {
            described = driver::describe_devices(&mut Journal::new(session.clone())).and(window);
        }
        if is_last {
            return;
        }
        if window.is_none() {
            continue;
        }
        let since_close = u64::try_from(now() - session.window().end).map(Duration::from_nanos);
        if since_close.is_ok() {
            recorder.switch(false);
        }
        recorder.flush(0);
        // Work that was queued in the window may still be running. CUPTI's own thread can be late
        // with a record, so it must have had nothing twice in a row.
        let is_empty = since_close.is_ok() && buffers::are_all_back();
        if (is_empty && was_empty) || since_close.is_ok_and(|time| time > DRAIN_TIME) {
            recorder.drain();
        }
        was_empty = is_empty;
    }
}
