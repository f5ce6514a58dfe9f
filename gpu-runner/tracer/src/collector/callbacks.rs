//! The functions that CUPTI calls.

use std::ffi::c_void;
use std::sync::atomic::Ordering;

use super::{IS_RECORDING, Recorder, start_capture};
use crate::call_timer::{self, CallTimer};
use crate::cupti::calls::{self, CallData, CallId, MANAGED_ALLOCATIONS};
use crate::cupti::{buffers, graphs};
use crate::{Event, now};

/// The callback ids of `cuProfilerStart` and `cuProfilerStop`, which the runtime's twins call.
pub const PROFILER_START: CallId = (calls::DRIVER, 308);
pub const PROFILER_STOP: CallId = (calls::DRIVER, 309);
/// `CUPTI_API_ENTER`.
const ON_ENTRY: u32 = 0;

pub extern "C" fn clock() -> u64 {
    now() as u64
}

pub unsafe extern "C" fn on_call(_: *mut c_void, domain: u32, id: u32, data: *const c_void) {
    let new = || {
        let recorder = Recorder::active()?;
        Some(CallTimer::new(
            recorder.session.clone(),
            &recorder.loaded.cupti,
            &recorder.loaded.calls,
        ))
    };
    if domain == graphs::RESOURCE {
        // SAFETY: the only such callbacks that are enabled are about graphs, and get this data.
        return call_timer::with(new, |timer| timer.change_graph(id, unsafe { &*data.cast() }));
    }
    // SAFETY: the other callbacks that are enabled are of calls, and get this data.
    let data = unsafe { &*data.cast::<CallData>() };
    if MANAGED_ALLOCATIONS.contains(&(domain, id)) {
        on_managed_allocation(data.site == ON_ENTRY);
    }
    match ((domain, id), data.site == ON_ENTRY) {
        (call @ (PROFILER_START | PROFILER_STOP), is_entry) => on_profiler_call(call, is_entry),
        _ if !IS_RECORDING.load(Ordering::Relaxed) => {}
        (call, true) => call_timer::with(new, |timer| timer.enter(call, data)),
        (call, false) => call_timer::with(new, |timer| timer.leave(call, data)),
    }
}

/// On the entry the driver may not be initialised yet, so migrations are asked for again on the exit.
fn on_managed_allocation(is_entry: bool) {
    if let Some(recorder) = Recorder::active() {
        recorder.has_unified_memory.store(true, Ordering::SeqCst);
        recorder.record_migrations(!is_entry);
    }
}

fn on_profiler_call(call: CallId, is_entry: bool) {
    let Some(recorder) = Recorder::active() else {
        return;
    };
    let (session, holds) = (&recorder.session, &recorder.holds_window);
    if call == PROFILER_START && !is_entry {
        if session.heeds_trigger() && !holds.swap(true, Ordering::SeqCst) {
            start_capture(session, true);
        }
    } else if call == PROFILER_STOP && is_entry && holds.swap(false, Ordering::SeqCst) {
        session.release();
    }
}

pub unsafe extern "C" fn read_buffer(
    context: *mut c_void,
    stream: u32,
    buffer: *mut u8,
    _size: usize,
    length: usize,
) {
    if let Some(recorder) = Recorder::active() {
        let mut dropped = 0;
        // SAFETY: these are the buffer, context and stream that CUPTI has just passed.
        unsafe {
            recorder.read(buffer, length);
            (recorder.loaded.cupti.dropped_records)(context, stream, &raw mut dropped);
        }
        if dropped > 0 {
            let count = dropped as u64;
            recorder.write(&Event::Dropped { count });
        }
    }
    buffers::take_back(buffer);
}
