//! Groth16 proofs: keys, the host's share of proving, and verification.
//!
//! A proof takes these steps, wherever each runs:
//!
//! 1. [`synthesize`](crate::circuit::ConstraintSystem::synthesize) turns the witness into the
//!    evaluations of the polynomials `a`, `b` and `c` on the subgroup of order `n`.
//! 2. An inverse and a forward transform take each to the [odd points](crate::ntt::Points::Odd).
//! 3. `a × b − c` there gives the scalars of the `h` query.
//! 4. Five MSMs give the [`Sums`].
//! 5. [`Header::assemble`] blinds those into a [`Proof`].
//!
//! That is snarkjs's convention. The division by the vanishing polynomial and the last inverse
//! transform are part of the key, which leaves six transforms where libsnark has seven.

pub mod gpu;

mod arkworks;
mod cache;
mod cpu;
mod key;
mod proof;
mod seeded;

pub use arkworks::{ArkworksProver, Verifier};
pub use cache::KeyCache;
pub use cpu::quotient_on_cpu;
pub use key::{Header, Origin, ProvingKey, Query};
pub use proof::{Blinding, Proof, Sums};
pub use seeded::KeyScalars;
