//! The code of each workload that `ridgeline_workloads` declares: a module here and a line in `ALL`.

pub mod roofs;

mod access;
mod circuits;
mod command;
mod divergence;
mod gemm;
mod groth16;
mod identity;
mod kernel;
mod launch;
mod msm;
mod ntt;
mod overlap;
mod pipeline;
mod python;
mod reduction;
mod stark;
mod sync;
mod transfer;
mod transpose;

use anyhow::{Context, Result};
use ridgeline_cuda::{Program, Source, source};
use ridgeline_model::{Arithmetic, Params, WorkloadSpec};
use ridgeline_workloads::health;

use crate::measure::Case;

const ALL: &[Workload] = &[
    roofs::WORKLOAD,
    transfer::WORKLOAD,
    reduction::WORKLOAD,
    access::WORKLOAD,
    transpose::WORKLOAD,
    divergence::WORKLOAD,
    gemm::WORKLOAD,
    overlap::WORKLOAD,
    launch::WORKLOAD,
    sync::WORKLOAD,
    ntt::WORKLOAD,
    msm::WORKLOAD,
    groth16::WORKLOAD,
    pipeline::WORKLOAD,
    stark::lde::WORKLOAD,
    stark::merkle::WORKLOAD,
    stark::fri::WORKLOAD,
    kernel::WORKLOAD,
    python::WORKLOAD,
    command::WORKLOAD,
    Workload { name: health::NAME, programs: Vec::new, ..roofs::WORKLOAD },
];

/// The error of a case that gets to run although the rules in its workload's declaration stop it.
const RULED_OUT: &str = "this case should not have been started";

/// A workload: its kernels, and how one case is run.
#[derive(Debug)]
pub(crate) struct Workload {
    /// The name in its declaration.
    pub name: &'static str,
    /// Every program that it can compile, so that a test can compile them all without a GPU.
    pub programs: fn() -> Vec<Program>,
    /// Whether its cases need [`Case::gpu`]. One that starts another program leaves the GPU to it.
    pub opens_gpu: bool,
    /// Runs one case in a repetition's process. An error fails that case alone, unless it is a
    /// [`Skip`](crate::measure::Skip).
    pub run: fn(&mut Case) -> Result<()>,
}

impl Workload {
    /// The workload's devices, parameters and traits.
    pub fn spec(&self) -> WorkloadSpec {
        ridgeline_workloads::find(self.name).expect("every workload is declared")
    }
}

/// Every CUDA program of the project.
pub fn programs() -> Vec<Program> {
    let own = ALL.iter().flat_map(|workload| (workload.programs)());
    own.chain([crate::measure::program()]).collect()
}

pub(crate) fn find(name: &str) -> Result<&'static Workload> {
    let found = ALL.iter().find(|workload| workload.name == name);
    found.with_context(|| format!("this version of Ridgeline has no workload `{name}`"))
}

/// The CUDA files that the user wrote for a case. Only a `kernel` has any.
pub(crate) fn own_sources(case: &Case) -> Result<Vec<Source>> {
    match case.settings.workload == kernel::WORKLOAD.name {
        true => kernel::sources(case.params, &case.settings.attachments),
        false => Ok(Vec::new()),
    }
}

/// The parameters under which a case's results are kept.
pub(crate) fn identify(workload: &str, params: &Params, swept: &[String]) -> Params {
    match workload {
        ridgeline_config::kernel::NAME | ridgeline_config::python::NAME => {
            identity::identify(params, swept)
        }
        _ => params.clone(),
    }
}

/// The units in which a user's own kernel or program may state its work.
const ARITHMETICS: [(&str, Arithmetic); 14] = [
    ("fp32", Arithmetic::Fp32),
    ("fp64", Arithmetic::Fp64),
    ("int32", Arithmetic::Int32),
    ("tf32", Arithmetic::Tf32),
    ("fp16", Arithmetic::Fp16),
    ("bf16", Arithmetic::Bf16),
    ("fp8", Arithmetic::Fp8),
    ("fp64-tensor", Arithmetic::Fp64Tensor),
    ("modmul256", Arithmetic::Modmul256),
    ("modmul384", Arithmetic::Modmul384),
    ("modmul31", Arithmetic::Modmul31),
    ("modmul64", Arithmetic::Modmul64),
    ("poseidon2-babybear", Arithmetic::Poseidon2BabyBear),
    ("poseidon2-koalabear", Arithmetic::Poseidon2KoalaBear),
];

/// An odd number with no pattern in its bits, for `scramble` in `common.cuh`.
const SCRAMBLE_FACTOR: u32 = 0x2c1b_3c6d;

/// A program that may include `common.cuh`.
fn with_common(main: Source) -> Program {
    Program::new(main).header(source!("common.cuh"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_declared_workload_has_code_and_no_other_does() {
        let declared: Vec<_> = ridgeline_workloads::specs().into_iter().map(|it| it.name).collect();
        assert_eq!(ALL.iter().map(|workload| workload.name).collect::<Vec<_>>(), declared);
    }
}
