//! A CPU's roofs: every thread that the process may use does an equal share.

use std::hint::black_box;

use anyhow::Result;
use ridgeline_cpu::chains::{Chains, Number};
use ridgeline_cpu::{caches, random};
use ridgeline_model::trace::SpanKind;
use ridgeline_model::{Arithmetic, MemoryLevel, Work};

use super::{check_chains, check_sum, computing, reading, thread_time};
use crate::measure::{Case, Operation, spans};

/// Waking the threads takes tens of microseconds, so each works for milliseconds.
const LEAST_BYTES_READ: usize = 128 << 20;
/// The smallest first-level data cache of any current core.
const L1_BYTES: usize = 32 << 10;
const STEPS: u32 = 1 << 19;

pub(super) fn bandwidth(case: &mut Case, level: MemoryLevel) -> Result<()> {
    let (caches, threads, seed) = (caches(), rayon::current_num_threads(), case.seed());
    let (bytes_each, passes) = if level == MemoryLevel::Memory {
        // Linux gives the size of one of the last-level caches, and there may be one for each
        // few cores.
        let all = (4 * caches.last_level_bytes).clamp(128 << 20, 1 << 30);
        ((all / threads).max(32 << 20), 1)
    } else {
        // Under half, so that it still fits when two threads share a core.
        let cache = if level == MemoryLevel::L1 { L1_BYTES } else { caches.l2_bytes };
        let bytes = cache * 3 / 8;
        (bytes, LEAST_BYTES_READ / bytes)
    };
    case.ensure_device_memory((threads * bytes_each) as u64)?;
    let buffers = rayon::broadcast(|_| random::words(seed, bytes_each / 8));
    let mut reads = Reads { label: case.label, seed, passes, buffers, sums: Vec::new() };
    thread_time::measure(case, &mut reads)
}

pub(super) fn multiply_adds(case: &mut Case, arithmetic: Arithmetic, number: Number) -> Result<()> {
    let chains = Chains::new(number, STEPS, case.seed());
    let (label, starts) = (case.label, chains.starts(chains.per_thread()));
    let mut operation = MultiplyAdds { label, arithmetic, starts, chains, ends: Vec::new() };
    thread_time::measure(case, &mut operation)
}

/// Runs `share` on every thread, with the thread's number, as a span of that thread.
pub(super) fn on_every_thread<R: Send>(label: &str, share: impl Fn(usize) -> R + Sync) -> Vec<R> {
    rayon::broadcast(|thread| {
        let _span = spans::enter(SpanKind::Function, label);
        share(thread.index())
    })
}

struct Reads<'a> {
    label: &'a str,
    seed: u64,
    passes: usize,
    /// Each thread's own words.
    buffers: Vec<Vec<u64>>,
    sums: Vec<u64>,
}

impl Operation for Reads<'_> {
    fn work(&self) -> Work {
        reading(self.passes * self.buffers.len() * size_of_val(&self.buffers[0][..]))
    }

    fn run(&mut self) -> Result<()> {
        self.sums = on_every_thread(self.label, |thread| {
            let sums =
                (0..self.passes).map(|_| ridgeline_cpu::sum(black_box(&self.buffers[thread])));
            sums.fold(0, u64::wrapping_add)
        });
        Ok(())
    }

    fn verify(&mut self) -> Result<()> {
        self.run()?;
        let once = random::sum_of_words(self.seed, self.buffers[0].len());
        let expected = once.wrapping_mul(self.passes as u64);
        self.sums.iter().try_for_each(|sum| check_sum(*sum, expected))
    }
}

struct MultiplyAdds<'a> {
    label: &'a str,
    arithmetic: Arithmetic,
    chains: Chains,
    starts: Vec<u64>,
    /// Where each thread's chains ended.
    ends: Vec<Vec<u64>>,
}

impl Operation for MultiplyAdds<'_> {
    fn work(&self) -> Work {
        let chains = rayon::current_num_threads() * self.starts.len();
        computing(self.arithmetic, 2.0 * chains as f64 * f64::from(STEPS))
    }

    fn run(&mut self) -> Result<()> {
        self.ends = on_every_thread(self.label, |_| {
            let mut values = self.starts.clone();
            self.chains.advance(&mut values);
            values
        });
        Ok(())
    }

    fn verify(&mut self) -> Result<()> {
        self.run()?;
        anyhow::ensure!(self.ends.iter().all(|ends| *ends == self.ends[0]), "the threads disagree");
        check_chains(&self.chains, &self.starts, &self.ends[0])
    }
}
