//! A bound on how much of the host's activity one pass may read.

use ridgeline_model::Trace;

/// Bounds how much host activity is read for one device. Thousands of devices that all idle
/// across one busy thread would otherwise take quadratic time and memory.
#[derive(Debug)]
pub(crate) struct WorkBudget(usize);

impl WorkBudget {
    /// One device's share, which is enough for one thread that drives 16 of them.
    pub fn new(trace: &Trace) -> Self {
        Self(1024 + trace.spans.len().saturating_mul(32) / trace.devices.len().max(1))
    }

    /// Enough to read every thread a few times.
    pub fn whole(trace: &Trace) -> Self {
        Self(1024 + (trace.spans.len() + trace.samples.len()).saturating_mul(8))
    }

    pub fn spend(&mut self) {
        self.0 = self.0.saturating_sub(1);
    }

    /// Whether `steps` more can be spent.
    pub fn allows(&self, steps: usize) -> bool {
        steps <= self.0
    }

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }
}
