//! Attaches CUPTI to this process and moves its records into a journal.

use std::ffi::c_void;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{mem, ptr};

use crate::call_timer::{self, CallTimer};
use crate::cupti::calls::{self, CallData, CallId, Calls};
use crate::cupti::{Cupti, SUCCESS, Subscriber, buffers, driver, records};
use crate::{CuptiError, Event, FLUSH_THREAD, Journal, Session, Trigger, lock, now};

/// How much a process that is killed can lose.
const FLUSH_PERIOD: Duration = Duration::from_millis(100);

/// `CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM`, so that ids equal those in `/proc`.
const SYSTEM_THREAD_IDS: u32 = 1;
/// `CUPTI_ACTIVITY_FLAG_FLUSH_FORCED`.
const FORCED: u32 = 1;
/// The callback ids of `cuProfilerStart` and `cuProfilerStop`, which the runtime's twins call.
const PROFILER_START: CallId = (calls::DRIVER, 308);
const PROFILER_STOP: CallId = (calls::DRIVER, 309);
/// `CUPTI_API_ENTER`.
const ON_ENTRY: u32 = 0;

const KINDS: [u32; 5] = [
    records::CONCURRENT_KERNEL,
    records::COPY,
    records::PEER_COPY,
    records::MEMSET,
    records::OVERHEAD,
];

// CUPTI's buffer callbacks take no argument of ours, so what they need is global.
static LOADED: OnceLock<Result<Loaded, CuptiError>> = OnceLock::new();
static ACTIVE: Mutex<Option<Arc<Recorder>>> = Mutex::new(None);

#[derive(Debug)]
struct Loaded {
    cupti: Cupti,
    calls: Calls,
}

/// Records this process's CUDA activity until it is dropped. There can be one at a time.
///
/// Work that is still on the GPU at the drop has no times, so wait for the device first.
#[derive(Debug)]
pub struct Collector {
    recorder: Arc<Recorder>,
    flusher: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

#[derive(Debug)]
struct Recorder {
    loaded: &'static Loaded,
    subscriber: Subscriber,
    session: Arc<Session>,
    journal: Mutex<Journal>,
    is_recording: Mutex<bool>,
    /// Whether this process has called `cudaProfilerStart` and not yet `cudaProfilerStop`.
    holds_window: AtomicBool,
}

// SAFETY: the subscriber is an opaque handle that CUPTI accepts from any thread.
unsafe impl Send for Recorder {}
// SAFETY: as above.
unsafe impl Sync for Recorder {}

impl Collector {
    /// Starts to record within the session's window. `library` is where CUPTI was found, for a
    /// process that has not loaded it already.
    pub fn attach(session: Arc<Session>, library: Option<&Path>) -> Result<Self, CuptiError> {
        let loaded = LOADED.get_or_init(|| {
            let cupti = Cupti::load(library)?;
            let calls = Calls::select(&cupti);
            Ok(Loaded { cupti, calls })
        });
        let loaded = loaded.as_ref().map_err(Clone::clone)?;
        let cupti = &loaded.cupti;
        let mut subscriber = ptr::null_mut();
        // SAFETY: the callback is a plain function. Subscribing comes first, because it is what
        // fails if another profiler is attached.
        cupti.check(unsafe { (cupti.subscribe)(&raw mut subscriber, on_call, ptr::null_mut()) })?;
        let recorder = Arc::new(Recorder {
            loaded,
            subscriber,
            journal: Mutex::new(Journal::new(session.clone())),
            session,
            is_recording: Mutex::new(false),
            holds_window: AtomicBool::new(false),
        });
        *lock(&ACTIVE) = Some(recorder.clone());
        call_timer::reset();
        let mut collector = Self { recorder, flusher: None };
        collector.configure()?;
        collector.recorder.write(&Event::Attached {});
        if collector.recorder.session.window().contains(&now()) {
            collector.recorder.set_recording(true)?;
        }
        collector.start_flusher();
        Ok(collector)
    }

    fn configure(&self) -> Result<(), CuptiError> {
        let cupti = &self.recorder.loaded.cupti;
        // SAFETY: the callbacks are plain functions, and the subscriber is alive.
        unsafe {
            cupti.check((cupti.set_thread_id_type)(SYSTEM_THREAD_IDS))?;
            cupti.check((cupti.register_clock)(clock))?;
            cupti.check((cupti.register_buffers)(buffers::lend, read_buffer))?;
            if *self.recorder.session.trigger() == Trigger::ProfilerCalls {
                for (domain, id) in [PROFILER_START, PROFILER_STOP] {
                    cupti.check((cupti.enable_callback)(
                        1,
                        self.recorder.subscriber,
                        domain,
                        id,
                    ))?;
                }
            }
        }
        Ok(())
    }

    fn start_flusher(&mut self) {
        let (stop, stopped) = mpsc::channel();
        let recorder = self.recorder.clone();
        let builder = thread::Builder::new().name(FLUSH_THREAD.to_owned());
        match builder.spawn(move || recorder.flush_until(&stopped)) {
            Ok(thread) => self.flusher = Some((stop, thread)),
            Err(error) => self.recorder.write(&Event::Problem {
                message: format!("the tracer could not start its thread: {error}"),
            }),
        }
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.flusher.take() {
            mem::drop(stop);
            // A panic there has been reported already, and the records are still worth flushing.
            let _ = thread.join();
        }
        let cupti = &self.recorder.loaded.cupti;
        let is_taken = buffers::are_kept_through(|| self.recorder.flush(FORCED));
        self.recorder.switch(false);
        self.recorder.flush(FORCED);
        // SAFETY: the subscriber is alive and is not used again.
        unsafe { (cupti.unsubscribe)(self.recorder.subscriber) };
        if is_taken {
            let message = CuptiError::Taken.to_string();
            self.recorder.write(&Event::Problem { message });
        }
        self.recorder.write(&Event::Detached {});
        *lock(&ACTIVE) = None;
    }
}

impl Recorder {
    fn active() -> Option<Arc<Self>> {
        lock(&ACTIVE).clone()
    }

    fn write(&self, event: &Event) {
        lock(&self.journal).write(event);
    }

    fn set_recording(&self, on: bool) -> Result<(), CuptiError> {
        if mem::replace(&mut *lock(&self.is_recording), on) == on {
            return Ok(());
        }
        let Loaded { cupti, calls } = self.loaded;
        let switch = if on { cupti.enable } else { cupti.disable };
        // SAFETY: a recorder is active only while its subscriber is alive, and the activity
        // functions take a plain number.
        unsafe {
            calls.switch(cupti, self.subscriber, on);
            KINDS.into_iter().try_for_each(|kind| cupti.check(switch(kind)))
        }
    }

    /// Switches recording where there is no caller to return a failure to.
    fn switch(&self, on: bool) {
        if let (Err(error), true) = (self.set_recording(on), on) {
            let message = error.to_string();
            self.write(&Event::Problem { message });
        }
    }

    /// Follows the capture window and flushes on a timer, since CUPTI's own timer hands over only
    /// buffers that are full.
    fn flush_until(&self, stopped: &mpsc::Receiver<()>) {
        let mut described = false;
        loop {
            let until_open = u64::try_from(self.session.window().start - now());
            let pause =
                until_open.map_or(FLUSH_PERIOD, |ns| FLUSH_PERIOD.min(Duration::from_nanos(ns)));
            let is_last = stopped.recv_timeout(pause) != Err(mpsc::RecvTimeoutError::Timeout);
            described = described
                || driver::describe_devices(&mut Journal::new(self.session.clone())).is_some();
            if is_last {
                return;
            }
            let window = self.session.window();
            if window.start <= now() {
                self.switch(now() < window.end);
                self.flush(0);
            }
        }
    }

    fn flush(&self, flags: u32) {
        // SAFETY: the buffer callbacks stay valid for ever.
        unsafe { (self.loaded.cupti.flush)(flags) };
    }

    /// # Safety
    /// `buffer` must hold `length` bytes of records from CUPTI.
    unsafe fn read(&self, buffer: *mut u8, length: usize) {
        let cupti = &self.loaded.cupti;
        let journal = &mut *lock(&self.journal);
        let mut record = ptr::null();
        // SAFETY: CUPTI walks its own buffer and gives one whole record at a time.
        unsafe {
            while (cupti.next_record)(buffer, length, &raw mut record) == SUCCESS {
                records::write(record, journal);
            }
        }
    }
}

/// Opens the capture window. Recording starts first, because that takes long enough to look like
/// a stall.
pub(crate) fn start_capture(session: &Session, is_attached_here: bool) {
    if let Some(recorder) = is_attached_here.then(Recorder::active).flatten() {
        recorder.switch(true);
    }
    session.hold();
}

extern "C" fn clock() -> u64 {
    now() as u64
}

unsafe extern "C" fn on_call(_: *mut c_void, domain: u32, id: u32, data: *const c_void) {
    // SAFETY: only API callbacks are enabled, and this is the data that they are given.
    let data = unsafe { &*data.cast::<CallData>() };
    let new = || Recorder::active().map(|it| CallTimer::new(it.session.clone(), &it.loaded.calls));
    match ((domain, id), data.site == ON_ENTRY) {
        (call @ (PROFILER_START | PROFILER_STOP), is_entry) => on_profiler_call(call, is_entry),
        (call, true) => call_timer::with(new, |timer| timer.enter(call)),
        (call, false) => call_timer::with(new, |timer| timer.leave(call, data.correlation)),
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

unsafe extern "C" fn read_buffer(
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
