//! The rates of Montgomery multiplications, which are the roofs of transforms and MSMs.

use anyhow::{Result, ensure};
use ridgeline_cuda::Gpu;
use ridgeline_model::{Arithmetic, Metric, Unit, Work};
use ridgeline_prover::field::powers::{BLOCK_THREADS, GpuPowers, Powers, Width};

use super::cpu::on_every_thread;
use super::gpu::integer_multiply_rate;
use super::{computing, thread_time};
use crate::measure::{Case, Operation};

/// Many waves of short chains, so that the last wave's idle units hardly count.
const GPU_BLOCKS_PER_SM: usize = 24;
const GPU_STEPS: u32 = 256;
const CPU_CHAINS: usize = 4;
const CPU_STEPS: u32 = 1 << 15;

pub(super) fn run(case: &mut Case, width: Width) -> Result<()> {
    let arithmetic = match width {
        Width::Bits256 => Arithmetic::Modmul256,
        Width::Bits384 => Arithmetic::Modmul384,
    };
    match case.gpu {
        Some(gpu) => {
            let count = gpu.info.sm_count as usize * GPU_BLOCKS_PER_SM * BLOCK_THREADS;
            let powers = Powers::new(width, count, GPU_STEPS, case.seed());
            let bound = integer_multiply_rate(gpu, case.seed())? / width.integer_multiplies();
            let chains = GpuPowers::new(gpu, &powers)?;
            case.measure(&mut OnGpu { gpu, arithmetic, chains, powers })?;
            case.add_metrics([Metric::new(Metric::MULTIPLY_BOUND, bound, Unit::OpsPerSecond)]);
            Ok(())
        }
        None => {
            let powers = Powers::new(width, CPU_CHAINS, CPU_STEPS, case.seed());
            let mut on_cpu = OnCpu { label: case.label, arithmetic, powers, ends: Vec::new() };
            thread_time::measure(case, &mut on_cpu)
        }
    }
}

fn check(powers: &Powers, ends: &[u64]) -> Result<()> {
    ensure!(ends == powers.reference(), "the products differ from arkworks' powers");
    Ok(())
}

struct OnGpu<'a> {
    gpu: &'a Gpu,
    arithmetic: Arithmetic,
    powers: Powers,
    chains: GpuPowers,
}

impl Operation for OnGpu<'_> {
    fn work(&self) -> Work {
        computing(self.arithmetic, self.powers.multiplications())
    }

    fn run(&mut self) -> Result<()> {
        Ok(self.chains.queue()?)
    }

    fn verify(&mut self) -> Result<()> {
        self.gpu.stream.memset_zeros(&mut self.chains.ends)?;
        self.run()?;
        check(&self.powers, &self.gpu.download(&self.chains.ends)?)
    }
}

struct OnCpu<'a> {
    label: &'a str,
    arithmetic: Arithmetic,
    powers: Powers,
    /// Where each thread's chains ended.
    ends: Vec<Vec<u64>>,
}

impl Operation for OnCpu<'_> {
    fn work(&self) -> Work {
        let threads = rayon::current_num_threads() as f64;
        computing(self.arithmetic, threads * self.powers.multiplications())
    }

    fn run(&mut self) -> Result<()> {
        self.ends = on_every_thread(self.label, |_| self.powers.on_cpu());
        Ok(())
    }

    fn verify(&mut self) -> Result<()> {
        self.run()?;
        self.ends.iter().try_for_each(|ends| check(&self.powers, ends))
    }
}
