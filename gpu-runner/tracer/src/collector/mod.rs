//! Attaches CUPTI to this process and moves its records into a journal.

mod callbacks;
mod flusher;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread::{self, JoinHandle};
use std::{mem, ptr};

use self::callbacks::{PROFILER_START, PROFILER_STOP, clock, on_call, read_buffer};
use crate::cupti::calls::{Calls, MANAGED_ALLOCATIONS};
use crate::cupti::{Cupti, SUCCESS, Subscriber, buffers, records, unified_memory};
use crate::{CuptiError, Event, FLUSH_THREAD, Journal, Session, Trigger, call_timer, lock};

/// `CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM`, so that ids equal those in `/proc`.
const SYSTEM_THREAD_IDS: u32 = 1;
/// `CUPTI_ACTIVITY_FLAG_FLUSH_FORCED`.
const FORCED: u32 = 1;

const KINDS: [u32; 5] = [
    records::CONCURRENT_KERNEL,
    records::COPY,
    records::PEER_COPY,
    records::MEMSET,
    records::OVERHEAD,
];

// CUPTI's callbacks take no argument of ours, so what they need is global.
static LOADED: OnceLock<Result<Loaded, CuptiError>> = OnceLock::new();
static ACTIVE: Mutex<Option<Arc<Recorder>>> = Mutex::new(None);
static IS_RECORDING: AtomicBool = AtomicBool::new(false);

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
    rank: Option<u32>,
    journal: Mutex<Journal>,
    /// The number of the window of which CUPTI may hold records.
    undrained: Mutex<Option<u64>>,
    /// Whether this process has allocated unified memory. Only then are migrations asked for, so
    /// that other programs pay nothing for them.
    has_unified_memory: AtomicBool,
    records_migrations: AtomicBool,
    /// Whether this process has called `cudaProfilerStart` and not yet `cudaProfilerStop`.
    holds_window: AtomicBool,
}

// SAFETY: the subscriber is an opaque handle that CUPTI accepts from any thread.
unsafe impl Send for Recorder {}
// SAFETY: as above.
unsafe impl Sync for Recorder {}

impl Collector {
    /// Starts to record within the session's window. `library` is where CUPTI was found, for a
    /// process that has not loaded it already, and `rank` the process's place in a job.
    pub fn attach(
        session: Arc<Session>,
        library: Option<&Path>,
        rank: Option<u32>,
    ) -> Result<Self, CuptiError> {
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
            rank,
            undrained: Mutex::new(None),
            has_unified_memory: AtomicBool::new(false),
            records_migrations: AtomicBool::new(false),
            holds_window: AtomicBool::new(false),
        });
        *lock(&ACTIVE) = Some(recorder.clone());
        let mut collector = Self { recorder, flusher: None };
        collector.configure()?;
        if collector.recorder.session.is_due() {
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
            for (domain, id) in MANAGED_ALLOCATIONS {
                (cupti.enable_callback)(1, self.recorder.subscriber, domain, id);
            }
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
        match builder.spawn(move || flusher::run(&recorder, &stopped)) {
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
        self.recorder.drain();
        // SAFETY: the subscriber is alive and is not used again.
        unsafe { (cupti.unsubscribe)(self.recorder.subscriber) };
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
        if on {
            self.enter_window();
        }
        if IS_RECORDING.swap(on, Ordering::SeqCst) == on {
            return Ok(());
        }
        let Loaded { cupti, calls } = self.loaded;
        let switch = if on { cupti.enable } else { cupti.disable };
        // SAFETY: a recorder is active only while its subscriber is alive, and the activity
        // functions take a plain number.
        unsafe {
            if !on && self.records_migrations.swap(false, Ordering::SeqCst) {
                switch(unified_memory::KIND);
            }
            calls.switch(cupti, self.subscriber, on);
            KINDS.into_iter().try_for_each(|kind| cupti.check(switch(kind)))?;
        }
        self.record_migrations(true);
        Ok(())
    }

    /// Starts new journals, unless the current window has them already.
    fn enter_window(&self) {
        let (serial, mut undrained) = (self.session.serial(), lock(&self.undrained));
        if undrained.replace(serial) == Some(serial) {
            return;
        }
        self.session.set_undrained(true);
        call_timer::reset();
        *lock(&self.journal) = Journal::new(self.session.clone());
        self.write(&Event::Attached {});
        if let Some(rank) = self.rank {
            self.write(&Event::Rank { rank });
        }
    }

    /// Stops recording, takes all that CUPTI has of the window, finished or not, and tells the reader.
    fn drain(&self) {
        if lock(&self.undrained).is_none() {
            return;
        }
        let is_taken = buffers::are_kept_through(|| self.flush(FORCED));
        self.switch(false);
        self.flush(FORCED);
        if is_taken {
            self.write(&Event::Problem { message: CuptiError::Taken.to_string() });
        }
        *lock(&self.undrained) = None;
        self.session.set_undrained(false);
    }

    /// Asks for migrations if they are wanted now. A refusal costs nothing else, and is reported
    /// if this is the last try.
    fn record_migrations(&self, is_last_try: bool) {
        let is_wanted =
            self.has_unified_memory.load(Ordering::SeqCst) && IS_RECORDING.load(Ordering::SeqCst);
        if !is_wanted || self.records_migrations.swap(true, Ordering::SeqCst) {
            return;
        }
        match unified_memory::enable(&self.loaded.cupti) {
            Ok(()) => {}
            Err(error) if is_last_try => self.write(&Event::Problem {
                message: format!("page migrations of unified memory are left out, since {error}"),
            }),
            Err(_) => self.records_migrations.store(false, Ordering::SeqCst),
        }
    }

    /// Switches recording where there is no caller to return a failure to.
    fn switch(&self, on: bool) {
        if let (Err(error), true) = (self.set_recording(on), on) {
            let message = error.to_string();
            self.write(&Event::Problem { message });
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
pub(crate) fn start_capture(session: &Session, is_injected_here: bool) {
    if let Some(recorder) = is_injected_here.then(Recorder::active).flatten() {
        recorder.switch(true);
    }
    session.hold();
}
