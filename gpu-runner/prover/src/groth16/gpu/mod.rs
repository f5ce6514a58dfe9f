//! Proofs on a GPU: a [`GpuKey`] that stays there, and a [`GpuProver`] for each worker that uses it.

mod key;
mod ones;
mod plan;
mod prover;
mod rows;

use ridgeline_cuda::Program;

pub use key::GpuKey;
pub use ones::Ones;
pub use plan::{KeyPlan, Provers};
pub use prover::{GpuProver, OnPhase};

use crate::Curve;

/// The kernels that proofs need beside those of transforms and MSMs.
pub fn programs() -> Vec<Program> {
    Curve::ALL.map(rows::program).into()
}
