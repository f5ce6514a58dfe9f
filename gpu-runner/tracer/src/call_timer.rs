//! Times each thread's calls into CUDA, from CUPTI's callbacks.
//!
//! CUPTI can make records of calls itself, but that costs a launch about half as much again as two
//! readings of the clock and a write to the thread's own journal.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};

use crate::cupti::calls::{CallId, Calls};
use crate::{Event, Journal, Session, TextId, now, thread_id};

/// Changes whenever what threads remember no longer holds: with a new session, and after a fork.
static GENERATION: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static TIMER: RefCell<Option<CallTimer>> = const { RefCell::new(None) };
}

/// One thread's calls.
pub struct CallTimer {
    generation: u64,
    thread: u32,
    calls: &'static Calls,
    journal: Journal,
    /// The few names that this thread has used, which a scan finds sooner than a hash would.
    names: Vec<(CallId, TextId)>,
    /// The call in progress and its start. The driver's calls inside the runtime's are left out.
    outermost: Option<(CallId, i64)>,
}

/// Makes every thread start a new journal at its next call.
pub fn reset() {
    extern "C" fn next_generation() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    static AFTER_FORKS: Once = Once::new();
    AFTER_FORKS.call_once(|| {
        // SAFETY: the handler only adds to an atomic, and this library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(next_generation)) };
    });
    next_generation();
}

/// Runs `action` on the calling thread's timer, unless the thread is ending or `new` gives none.
pub fn with(new: impl FnOnce() -> Option<CallTimer>, action: impl FnOnce(&mut CallTimer)) {
    let run = |cell: &RefCell<Option<CallTimer>>| {
        let mut slot = cell.try_borrow_mut().ok()?;
        let generation = GENERATION.load(Ordering::Relaxed);
        if slot.as_ref().is_none_or(|timer| timer.generation != generation) {
            *slot = new();
        }
        slot.as_mut().map(action)
    };
    let _ = TIMER.try_with(run);
}

impl CallTimer {
    pub fn new(session: Arc<Session>, calls: &'static Calls) -> Self {
        Self {
            generation: GENERATION.load(Ordering::Relaxed),
            thread: thread_id(),
            calls,
            journal: Journal::new(session),
            names: Vec::new(),
            outermost: None,
        }
    }

    pub fn enter(&mut self, call: CallId) {
        self.outermost.get_or_insert_with(|| (call, now()));
    }

    pub fn leave(&mut self, call: CallId, correlation: u32) {
        if let Some((_, start)) = self.outermost.take_if(|(open, _)| *open == call) {
            let (thread, end, name) = (self.thread, now(), self.name(call));
            self.journal.write(&Event::Call { thread, start, end, name, correlation });
        }
    }

    fn name(&mut self, call: CallId) -> TextId {
        if let Some((_, name)) = self.names.iter().find(|(known, _)| *known == call) {
            return *name;
        }
        let name = self.journal.intern(self.calls.name(call).unwrap_or_default().as_bytes());
        self.names.push((call, name));
        name
    }
}
