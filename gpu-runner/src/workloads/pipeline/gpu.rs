//! The stages on a GPU, and the GPUs that a case uses.

use std::time::Duration;

use anyhow::Result;
use cudarc::driver::CudaEvent;
use ridgeline_cuda::{Gpu, elapsed_ns};
use ridgeline_prover::field::Scalar;
use ridgeline_prover::groth16::gpu::{GpuKey, GpuProver};
use ridgeline_prover::groth16::{Blinding, Proof};

use super::stages::{Kernels, Stages};
use crate::measure::spans;

/// A worker with a stream and buffers of its own, so that it can upload beside another's kernels.
pub(super) struct OnGpu<'a> {
    gpu: Gpu,
    prover: GpuProver<'a>,
    events: [CudaEvent; 2],
}

impl<'a> OnGpu<'a> {
    pub fn new(device: &Gpu, key: &'a GpuKey) -> Result<Self> {
        let gpu = Gpu { stream: device.context.new_stream()?, ..device.clone() };
        let events = [gpu.timed_event()?, gpu.timed_event()?];
        Ok(Self { prover: GpuProver::new(&gpu, key)?, gpu, events })
    }
}

impl Stages for OnGpu<'_> {
    fn upload(&mut self, witness: &[Scalar], evaluations: [&[Scalar]; 3]) -> Result<()> {
        self.prover.upload_evaluations(evaluations)?;
        Ok(self.prover.upload_witness(witness)?)
    }

    fn run(&mut self, kernels: Kernels) -> Result<Duration> {
        let [start, end] = &self.events;
        start.record(&self.gpu.stream)?;
        match kernels {
            Kernels::Ntts => self.prover.quotient(),
            Kernels::HMsm => self.prover.h_msm(),
            Kernels::BatchAdditions(ones) => self.prover.add_ones(ones),
            Kernels::TailMsms(_) => self.prover.tail_msms(&mut spans::phases()),
        }?;
        end.record(&self.gpu.stream)?;
        self.gpu.finish()?;
        Ok(Duration::from_nanos(elapsed_ns(start, end)? as u64))
    }

    fn finish(&mut self, blinding: Blinding) -> Result<Proof> {
        Ok(self.prover.finish(blinding)?)
    }
}

/// The first `most` of the run's GPUs, which are all that its processes see.
pub(super) fn open(own: &Gpu, most: usize) -> Result<Vec<Gpu>> {
    let others = ridgeline_cuda::devices()?.into_iter().filter(|info| info.uuid != own.info.uuid);
    let others = others.map(|info| Ok(Gpu::open(info.ordinal)?));
    std::iter::once(Ok(own.clone())).chain(others).take(most).collect()
}
