//! Times each thread's calls into CUDA, from CUPTI's callbacks.
//!
//! CUPTI can make records of calls itself, but that costs a launch about half as much again as two
//! readings of the clock and a write to the thread's own journal.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};

use ridgeline_names::Call;

use crate::cupti::Cupti;
use crate::cupti::calls::{CallData, CallId, Calls, Function};
use crate::cupti::graphs::ResourceData;
use crate::cupti::ordering::Ordering as Order;
use crate::polls::{Poll, PollRun};
use crate::stack::call_sites::CallSites;
use crate::{Event, Journal, Session, TextId, now, thread_id};

/// Changes whenever what threads remember no longer holds: with a new window, and after a fork.
static GENERATION: AtomicU64 = AtomicU64::new(0);

/// How many calls' cost one event gives.
const CALLS_OF_A_COST: u32 = 64;
/// A longer time is a call site's first unwinding or a wait for a CPU, which most calls do not pay.
const LONGEST_COST_NS: i64 = 30_000;

thread_local! {
    static TIMER: RefCell<Option<CallTimer>> = const { RefCell::new(None) };
}

/// One thread's calls.
pub struct CallTimer {
    generation: u64,
    thread: u32,
    session: Arc<Session>,
    cupti: &'static Cupti,
    calls: &'static Calls,
    journal: Journal,
    sites: CallSites,
    /// The few functions that this thread has called, which a scan finds sooner than a hash would.
    functions: Vec<(CallId, TextId, Function)>,
    /// The call in progress and its start. The driver's calls inside the runtime's are left out.
    outermost: Option<(CallId, i64)>,
    /// That call's correlation id.
    correlation: u32,
    /// When the creation of a context began inside that call.
    creating_context: Option<i64>,
    polls: PollRun,
    /// The calls whose cost has not been written, and that cost.
    unreported: (u32, i64),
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
pub fn with<T>(new: impl FnOnce() -> Option<CallTimer>, action: impl FnOnce(&mut CallTimer) -> T) {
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
    pub fn new(session: Arc<Session>, cupti: &'static Cupti, calls: &'static Calls) -> Self {
        Self {
            generation: GENERATION.load(Ordering::Relaxed),
            thread: thread_id(),
            journal: Journal::new(session.clone()),
            session,
            cupti,
            calls,
            sites: CallSites::default(),
            functions: Vec::new(),
            outermost: None,
            correlation: 0,
            creating_context: None,
            polls: PollRun::default(),
            unreported: (0, 0),
        }
    }

    pub fn enter(&mut self, call: CallId, data: &CallData) {
        if self.outermost.is_none() {
            (self.outermost, self.correlation) = (Some((call, now())), data.correlation);
        } else if self.calls.creates_context(call) {
            self.creating_context = Some(now());
        }
    }

    pub fn leave(&mut self, call: CallId, data: &CallData) -> Option<()> {
        let (thread, correlation) = (self.thread, data.correlation);
        let Some((_, start)) = self.outermost.take_if(|(open, _)| *open == call) else {
            return self.leave_inner(call);
        };
        let (end, (name, function)) = (now(), self.function(call)?);
        self.session.note_call(thread, end);
        let stack = self.sites.current(&mut self.journal);
        if function.class == Call::Poll {
            let poll = Poll { thread, start, end, name, stack, is_pending: data.is_pending() };
            self.polls.add(poll, &mut self.journal);
            return Some(());
        }
        self.polls = PollRun::default();
        self.journal.write(&Event::Call { thread, start, end, name, correlation, stack });
        // SAFETY: this is the exit from that function.
        let ordered = |it: Order| unsafe { it.event(self.cupti, data, function.is_per_thread) };
        function.ordering.and_then(ordered).inspect(|event| self.journal.write(event));
        self.count_cost(now() - end);
        Some(())
    }

    /// Takes note of the callback `id` about a graph's node.
    pub fn change_graph(&mut self, id: u32, data: &ResourceData) -> Option<()> {
        let correlation = self.outermost.map(|_| self.correlation);
        self.journal.write(&data.event(self.cupti, id, correlation)?);
        Some(())
    }

    /// The runtime creates its context inside whichever call comes first, which would be blamed for
    /// that time. The creation becomes a call of its own, and the other starts after it.
    fn leave_inner(&mut self, call: CallId) -> Option<()> {
        let start = self.creating_context.take_if(|_| self.calls.creates_context(call))?;
        let (thread, end, (name, _)) = (self.thread, now(), self.function(call)?);
        let stack = self.sites.current(&mut self.journal);
        self.journal.write(&Event::Call { thread, start, end, name, correlation: 0, stack });
        self.outermost = self.outermost.map(|(outer, _)| (outer, end));
        Some(())
    }

    fn count_cost(&mut self, cost: i64) {
        if cost <= LONGEST_COST_NS {
            self.unreported = (self.unreported.0 + 1, self.unreported.1 + cost);
        }
        if self.unreported.0 == CALLS_OF_A_COST {
            let (calls, time) = std::mem::take(&mut self.unreported);
            self.journal.write(&Event::Cost { calls, time });
        }
    }

    fn function(&mut self, call: CallId) -> Option<(TextId, Function)> {
        if let Some((_, name, function)) = self.functions.iter().find(|(known, ..)| *known == call)
        {
            return Some((*name, *function));
        }
        let function = self.calls.function(call)?;
        let name = self.journal.intern(function.name.as_bytes());
        self.functions.push((call, name, function));
        Some((name, function))
    }
}
