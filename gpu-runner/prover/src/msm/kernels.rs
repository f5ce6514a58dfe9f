//! The kernels that add one group's points, and their sizes.

use cudarc::driver::{CudaFunction, CudaSlice, PushKernelArg};
use ridgeline_cuda::{CudaError, Gpu, Program, grid, source};

use super::Plan;
use crate::Curve;
use crate::group::Group;
use crate::points::{GpuPoints, Subgroup, THREADS};

/// A shorter run would cost more in merging its head than it adds in parallelism.
pub(super) const SHORTEST_RUN: usize = 8;
/// Heads that one worker merges. More would take fewer launches, but a longer chain of additions.
pub(super) const FAN_IN: u32 = 4;

/// The most blocks that a multiprocessor's 65,536 registers hold without a spill. Four leave a
/// thread 128 registers, three 168 and two 255.
fn blocks_per_sm(group: Subgroup) -> u32 {
    match (group.curve, group.group) {
        (Curve::Bn254, Group::G1) => 4,
        (Curve::Bn254, Group::G2) | (Curve::Bls12_381, Group::G1) => 3,
        (Curve::Bls12_381, Group::G2) => 2,
    }
}

pub(super) fn programs(group: Subgroup) -> [Program; 2] {
    let calls_multiplication = (group.curve, group.group) == (Curve::Bls12_381, Group::G1);
    [source!("accumulate.cu"), source!("reduce.cu")].map(|main| {
        group
            .add_to(Program::new(main))
            .header(source!("entry.cuh"))
            .header(source!("run.cuh"))
            .define("BLOCKS_PER_SM", blocks_per_sm(group))
            .define("CALL_MULTIPLICATION", u32::from(calls_multiplication))
            .define("SHORTEST_RUN", SHORTEST_RUN)
            .define("FAN_IN", FAN_IN)
    })
}

/// The workers of the last wave end up to a tenth of its time apart, and each wave adds the same to
/// the merge. On an H100 the two balance at about one more wave for each 512 entries of a worker.
fn most_blocks(gpu: &Gpu, plan: &Plan) -> u32 {
    let wave = gpu.info.sm_count * blocks_per_sm(plan.group);
    let balanced = 2 + plan.group.blocks_for(plan.most_entries()) / wave / 512;
    wave * plan.waves.unwrap_or(balanced.min(12)).max(1)
}

/// One group's kernels.
#[derive(Debug)]
pub(super) struct Kernels {
    pub accumulate: CudaFunction,
    pub merge: CudaFunction,
    pub fold: CudaFunction,
    pub collect: CudaFunction,
    mark_absent: CudaFunction,
    /// The blocks of all waves.
    pub most_blocks: u32,
}

impl Kernels {
    pub fn load(gpu: &Gpu, plan: &Plan) -> Result<Self, CudaError> {
        let [accumulate, reduce] = programs(plan.group);
        let (accumulate, reduce) = (gpu.load(&accumulate)?, gpu.load(&reduce)?);
        let of_group = |name| format!("{name}_g{}", plan.group.lanes());
        Ok(Self {
            accumulate: accumulate.load_function(&of_group("msm_accumulate"))?,
            merge: reduce.load_function(&of_group("msm_merge"))?,
            fold: reduce.load_function(&of_group("msm_fold"))?,
            collect: reduce.load_function("msm_collect")?,
            mark_absent: reduce.load_function("msm_mark_absent")?,
            most_blocks: most_blocks(gpu, plan),
        })
    }

    /// A bit for each of `points`, set if it is at infinity.
    pub fn mark_absent(&self, gpu: &Gpu, points: &GpuPoints) -> Result<CudaSlice<u32>, CudaError> {
        let count = points.count() as u32;
        let mut absent = gpu.stream.alloc_zeros(points.count().div_ceil(32))?;
        let mut launch = gpu.stream.launch_builder(&self.mark_absent);
        launch.arg(&mut absent).arg(&points.limbs).arg(&count);
        // SAFETY: the arguments are the kernel's, and there is a bit for each point.
        unsafe { launch.launch(grid(points.group.blocks_for(points.count()), THREADS)) }?;
        Ok(absent)
    }
}
