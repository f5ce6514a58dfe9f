//! The first of the two passes over a process's journals.

use std::io;

use ridgeline_model::Nanos;
use ridgeline_tracer::{Event, JournalFile};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Notes;
use crate::trace::window::Window;

/// What must be known before spans can be made, since it may be in another journal or come later.
#[derive(Default)]
pub struct Outline {
    pub gpus: FxHashMap<u32, Gpu>,
    /// By a range's id, the thread that ended it and when.
    pub range_ends: FxHashMap<u64, (u32, i64)>,
    pub calling_threads: FxHashSet<u32>,
    /// The highest correlation id among the captured calls.
    pub last_call: Option<u32>,
    /// How many calls the tracer timed its own code in, and the time that it took.
    cost: (u64, i64),
}

pub struct Gpu {
    pub uuid: [u8; 16],
    pub name: Option<String>,
    pub sm_count: u32,
}

impl Outline {
    pub fn read(journals: &[JournalFile], window: &Window, notes: &mut Notes) -> io::Result<Self> {
        let mut outline = Self::default();
        let mut uses_cuda = false;
        for journal in journals {
            let mut texts = Vec::new();
            for event in journal.events()? {
                match event {
                    Event::Text { text } => texts.push(text),
                    Event::Device { device, uuid, name, sm_count } => {
                        let name = texts.get(name as usize).cloned();
                        outline.gpus.insert(device, Gpu { uuid, name, sm_count });
                    }
                    Event::RangeEnd { thread, time, id } => {
                        outline.range_ends.insert(id, (thread, time));
                    }
                    Event::Call { thread, start, correlation, .. }
                        if start < window.captured.end =>
                    {
                        outline.calling_threads.insert(thread);
                        outline.last_call = outline.last_call.max(Some(correlation));
                    }
                    Event::Cost { calls, time } => {
                        outline.cost = (outline.cost.0 + u64::from(calls), outline.cost.1 + time);
                    }
                    Event::Attached {} => uses_cuda = true,
                    Event::Dropped { count } => notes.dropped += count,
                    Event::Problem { message } => {
                        uses_cuda = true;
                        notes.problems.insert(message);
                    }
                    _ => {}
                }
            }
        }
        notes.cuda_processes += u64::from(uses_cuda);
        Ok(outline)
    }

    /// The mean time of the tracer's own code in a call.
    pub fn call_cost(&self) -> Option<Nanos> {
        self.cost.1.checked_div(self.cost.0 as i64).map(Nanos)
    }
}
