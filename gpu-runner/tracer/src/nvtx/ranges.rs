//! Each thread's open ranges, and what of them falls in the capture window.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Event, Journal, Session, Trigger, collector, inject, now};

/// Set in the id of a range that keeps the capture window open.
const HOLDS_WINDOW: u64 = 1 << 63;
/// What NVTX answers to a pop with nothing to pop.
const NO_RANGE: c_int = -1;

thread_local! {
    static THREAD: RefCell<Option<Thread>> = const { RefCell::new(None) };
}

struct Thread {
    session: &'static Arc<Session>,
    process: u32,
    id: u32,
    /// The number of the window that the journal is for.
    window: u64,
    journal: Journal,
    pushed: Vec<Pushed>,
    /// The names that this thread has given to threads, which every window needs.
    names: BTreeMap<u32, Box<[u8]>>,
}

struct Pushed {
    domain: usize,
    id: u64,
    start: i64,
    name: Box<[u8]>,
    /// A range that began before the window is written only if it reaches the window.
    is_written: bool,
}

/// Runs `action` on the calling thread's state, unless the thread is ending or a signal handler has
/// interrupted another action. After a fork, the parent's state is left behind.
fn with_thread<T>(action: impl FnOnce(&mut Thread) -> T) -> Option<T> {
    let session = inject::session()?;
    let run = |cell: &RefCell<Option<Thread>>| {
        let mut slot = cell.try_borrow_mut().ok()?;
        slot.take_if(|thread| thread.process != inject::process());
        let thread = slot.get_or_insert_with(|| Thread::new(session));
        thread.follow_window();
        Some(action(thread))
    };
    THREAD.try_with(run).ok().flatten()
}

impl Thread {
    fn new(session: &'static Arc<Session>) -> Self {
        Self {
            session,
            process: inject::process(),
            id: crate::thread_id(),
            window: session.serial(),
            journal: Journal::new(session.clone()),
            pushed: Vec::new(),
            names: BTreeMap::new(),
        }
    }

    /// Starts afresh if there is a new window, since what was written for the last is gone.
    fn follow_window(&mut self) {
        let window = self.session.serial();
        if std::mem::replace(&mut self.window, window) == window {
            return;
        }
        self.journal = Journal::new(self.session.clone());
        self.pushed.iter_mut().for_each(|range| range.is_written = false);
        for (thread, name) in &self.names {
            write_name(&mut self.journal, *thread, name);
        }
    }

    /// Begins a range: gives its id, its start, and whether it was written.
    fn begin(&mut self, name: &[u8]) -> (u64, i64, bool) {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let mut id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let is_trigger =
            matches!(self.session.trigger(), Trigger::Range(wanted) if wanted.as_bytes() == name);
        if is_trigger && self.session.heeds_trigger() {
            collector::start_capture(self.session, inject::is_injected_here());
            id |= HOLDS_WINDOW;
        }
        let time = now();
        let is_captured = self.session.window().contains(&time);
        if is_captured {
            self.write_enclosing();
            self.write_start(id, time, name);
        }
        (id, time, is_captured)
    }

    fn finish(&mut self, id: u64, is_written: bool) {
        if is_written {
            let (thread, time) = (self.id, now());
            self.journal.write(&Event::RangeEnd { thread, time, id });
        }
        if id & HOLDS_WINDOW != 0 {
            self.session.release();
        }
    }

    /// Writes the open ranges that began before the window ended and are not written yet.
    fn write_enclosing(&mut self) {
        let (thread, closes) = (self.id, self.session.window().end);
        for range in self.pushed.iter_mut().filter(|it| !it.is_written && it.start < closes) {
            range.is_written = true;
            let (time, id, name) = (range.start, range.id, self.journal.intern(&range.name));
            self.journal.write(&Event::RangeStart { thread, time, id, name });
        }
    }

    fn write_start(&mut self, id: u64, time: i64, name: &[u8]) {
        let (thread, name) = (self.id, self.journal.intern(name));
        self.journal.write(&Event::RangeStart { thread, time, id, name });
    }

    fn depth(&self, domain: usize) -> c_int {
        let ranges = self.pushed.iter().filter(|range| range.domain == domain);
        ranges.count() as c_int
    }
}

/// Opens a nested range and gives its depth in its domain.
pub fn push(domain: usize, name: &[u8]) -> c_int {
    let push = |thread: &mut Thread| {
        let depth = thread.depth(domain);
        let (id, start, is_written) = thread.begin(name);
        thread.pushed.push(Pushed { domain, id, start, name: name.into(), is_written });
        depth
    };
    with_thread(push).unwrap_or(NO_RANGE)
}

/// Closes the innermost range of a domain and gives its depth.
pub fn pop(domain: usize) -> c_int {
    let pop = |thread: &mut Thread| {
        let position = thread.pushed.iter().rposition(|range| range.domain == domain)?;
        if thread.session.window().start <= now() {
            thread.write_enclosing();
        }
        let range = thread.pushed.remove(position);
        thread.finish(range.id, range.is_written);
        Some(thread.depth(domain))
    };
    with_thread(pop).flatten().unwrap_or(NO_RANGE)
}

/// Opens a range that any thread may end. One that starts outside the window gets the id 0.
pub fn start(name: &[u8]) -> u64 {
    match with_thread(|thread| thread.begin(name)) {
        Some((id, _, is_written)) if is_written || id & HOLDS_WINDOW != 0 => id,
        _ => 0,
    }
}

pub fn end(id: u64) {
    with_thread(|thread| thread.finish(id, id != 0));
}

pub fn mark(name: &[u8]) {
    with_thread(|Thread { session, id, journal, .. }| {
        let (thread, time) = (*id, now());
        if session.window().contains(&time) {
            let name = journal.intern(name);
            journal.write(&Event::Mark { thread, time, name });
        }
    });
}

pub fn name_thread(thread: u32, name: &[u8]) {
    with_thread(|Thread { session, journal, names, .. }| {
        names.insert(thread, name.into());
        if now() < session.window().end {
            write_name(journal, thread, name);
        }
    });
}

fn write_name(journal: &mut Journal, thread: u32, name: &[u8]) {
    let name = journal.intern(name);
    journal.write(&Event::ThreadName { thread, name });
}
