//! The rates of small fields' products and of Poseidon2, which are the roofs of a STARK prover.

use anyhow::{Result, ensure};
use ridgeline_cuda::Gpu;
use ridgeline_model::Work;
use ridgeline_plonky3::poseidon2::WIDTH;
use ridgeline_plonky3::{Field, Matrix, Shape, Task, check};
use ridgeline_prover::stark::chains::GpuChains;

use super::{computing, thread_time};
use crate::measure::{Case, Operation};
use crate::workloads::stark::{permutations, products, vector_lanes};

/// What each step of a chain is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Product,
    Permutation,
}

pub(super) fn run(case: &mut Case, field: Field, step: Step) -> Result<()> {
    // Many waves of chains on a GPU, and many for each thread of a CPU, so that the last hardly count.
    let (chains, product_steps, permutation_steps) = match case.gpu {
        Some(gpu) => (gpu.info.sm_count as usize * 8192, 1024, 4),
        None => (rayon::current_num_threads() * 1024, 4096, 8),
    };
    let (columns, steps) = match step {
        Step::Product => (1, product_steps),
        Step::Permutation => (WIDTH, permutation_steps),
    };
    let shape = Shape { field, log_rows: chains.next_power_of_two().ilog2(), columns };
    let chains = Chains { starts: Matrix::random(shape, case.seed()), step, steps };
    let Some(gpu) = case.gpu else {
        let mut on_cpu = OnCpu { chains, lanes: 0 };
        thread_time::measure(case, &mut on_cpu)?;
        case.add_metrics([vector_lanes(on_cpu.lanes)]);
        return Ok(());
    };
    let kernel = match step {
        Step::Product => GpuChains::of_products(gpu, &chains.starts, steps)?,
        Step::Permutation => GpuChains::of_permutations(gpu, &chains.starts, steps)?,
    };
    case.measure(&mut OnGpu { gpu, chains, kernel })
}

/// A chain for each row.
struct Chains {
    starts: Matrix,
    step: Step,
    steps: u32,
}

impl Chains {
    fn task(&self) -> Task {
        match self.step {
            Step::Product => Task::Multiply { steps: self.steps },
            Step::Permutation => Task::Permute { steps: self.steps },
        }
    }

    fn work(&self) -> Work {
        let shape = self.starts.shape();
        let arithmetic = if self.step == Step::Product { products } else { permutations };
        computing(arithmetic(shape.field), shape.rows() as f64 * f64::from(self.steps))
    }

    fn check(&self, ends: &[u32]) -> Result<()> {
        let are_right =
            if self.step == Step::Product { check::are_products } else { check::are_permuted };
        ensure!(
            are_right(&self.starts, self.steps, ends),
            "the chains do not end where they should"
        );
        Ok(())
    }
}

struct OnGpu<'a> {
    gpu: &'a Gpu,
    chains: Chains,
    kernel: GpuChains,
}

impl Operation for OnGpu<'_> {
    fn work(&self) -> Work {
        self.chains.work()
    }

    fn run(&mut self) -> Result<()> {
        Ok(self.kernel.queue()?)
    }

    fn verify(&mut self) -> Result<()> {
        self.gpu.stream.memset_zeros(&mut self.kernel.ends)?;
        self.run()?;
        self.chains.check(&self.gpu.download(&self.kernel.ends)?)
    }
}

struct OnCpu {
    chains: Chains,
    lanes: u32,
}

impl Operation for OnCpu {
    fn work(&self) -> Work {
        self.chains.work()
    }

    fn run(&mut self) -> Result<()> {
        self.lanes = self.chains.task().run(&self.chains.starts, &|_| (), &|_| ());
        Ok(())
    }

    fn verify(&mut self) -> Result<()> {
        let chains = &self.chains;
        chains.task().read(&chains.starts, |ends| chains.check(bytemuck::cast_slice(ends)))
    }
}
