//! Seeded input for an MSM, whose answer is known without one.

use rayon::prelude::*;
use ridgeline_cpu::random;

use crate::Curve;
use crate::curve::with_scalar_field;
use crate::field::{Scalar, ScalarField, random_scalars};
use crate::group::PointList;
use crate::points::Subgroup;

/// How scalars are distributed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarMix {
    /// Over the whole field.
    Uniform,
    /// Nine in ten are 0 or 1, as in a circuit of mostly bits, and the others uniform.
    Witness,
    /// Nine in ten are below 256.
    Bytes,
    /// All are one uniform scalar, so each set has a single bucket that takes every point.
    Equal,
    /// Zero, and the neighbours of powers of two and of their negatives, where digits carry.
    Edges,
    /// All are zero.
    Zero,
}

/// How points are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointMix {
    /// Uniformly.
    Distinct,
    /// Among two points, their opposites and the point at infinity.
    Degenerate,
}

/// Scalars, and points given by their discrete logarithms.
#[derive(Clone, Debug)]
pub struct Problem {
    group: Subgroup,
    /// What the generator is multiplied by to give each point.
    pub logarithms: Vec<Scalar>,
    /// What each point is multiplied by.
    pub scalars: Vec<Scalar>,
}

impl Problem {
    /// One of `size` points.
    pub fn new(group: Subgroup, size: usize, mix: (PointMix, ScalarMix), seed: u64) -> Self {
        let curve = group.curve;
        with_scalar_field!(curve, F => Self {
            group,
            logarithms: logarithms::<F>(curve, size, mix.0, random::word(seed, 0)),
            scalars: scalars::<F>(curve, size, mix.1, random::word(seed, 1)),
        })
    }

    /// The sum, as a list of one point: the generator times an inner product in the scalar field.
    pub fn answer(&self) -> PointList {
        let logarithm = with_scalar_field!(self.group.curve, F => {
            let terms = self.logarithms.par_iter().zip(&self.scalars);
            terms.map(|(a, b)| F::from_scalar(*a) * F::from_scalar(*b)).sum::<F>().to_scalar()
        });
        PointList::multiples_of_generator(self.group.curve, self.group.group, &[logarithm])
    }
}

fn logarithms<F: ScalarField>(curve: Curve, size: usize, mix: PointMix, seed: u64) -> Vec<Scalar> {
    let uniform = |count| random_scalars(curve, count, seed);
    match mix {
        PointMix::Distinct => uniform(size),
        PointMix::Degenerate => {
            let [a, b] = [0, 1].map(|index| F::from_scalar(uniform(2)[index]));
            let few = [a, -a, b, -b, 0.into()].map(ScalarField::to_scalar);
            let pick = |index| few[(random::word(!seed, index as u64) % few.len() as u64) as usize];
            (0..size).into_par_iter().map(pick).collect()
        }
    }
}

fn scalars<F: ScalarField>(curve: Curve, size: usize, mix: ScalarMix, seed: u64) -> Vec<Scalar> {
    let mut scalars = random_scalars(curve, size, seed);
    let first = scalars.first().copied().unwrap_or_default();
    scalars.par_iter_mut().enumerate().for_each(|(index, scalar)| {
        let word = random::word(!seed, index as u64);
        let (is_small, bits) = (!(word >> 32).is_multiple_of(10), word as u32);
        *scalar = match mix {
            ScalarMix::Witness if is_small => F::from(bits % 2).to_scalar(),
            ScalarMix::Bytes if is_small => F::from(bits % 256).to_scalar(),
            ScalarMix::Uniform | ScalarMix::Witness | ScalarMix::Bytes => *scalar,
            ScalarMix::Equal => first,
            ScalarMix::Edges => edge::<F>(bits).to_scalar(),
            ScalarMix::Zero => Scalar::default(),
        };
    });
    scalars
}

/// ±(2^k + d) for d from −1 to 1, with k at either end of its range in half of all draws.
fn edge<F: ScalarField>(bits: u32) -> F {
    let [place, exponent, offset, sign] = bits.to_le_bytes();
    let ends = [0, F::MODULUS_BIT_SIZE - 1];
    let exponent = ends.get(usize::from(place % 4)).copied().unwrap_or(exponent.into());
    let value = F::from(2).pow([u64::from(exponent)]) + F::from(i32::from(offset % 3) - 1);
    if sign % 2 == 0 { value } else { -value }
}

#[cfg(test)]
mod tests {
    use ark_bn254::Fr;

    use super::*;
    use crate::group::Group;

    #[test]
    fn nine_in_ten_witness_scalars_are_zero_or_one() {
        let mix = (PointMix::Distinct, ScalarMix::Witness);
        let scalars =
            Problem::new(Subgroup { curve: Curve::Bn254, group: Group::G1 }, 10_000, mix, 1)
                .scalars;
        for value in [0, 1].map(|value| Fr::from(value).to_scalar()) {
            let count = scalars.iter().filter(|scalar| **scalar == value).count();
            assert!((4300..4700).contains(&count), "{count}");
        }
    }
}
