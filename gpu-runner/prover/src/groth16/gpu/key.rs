//! A proving key in a GPU's memory.

use std::borrow::Cow;

use rayon::prelude::*;
use ridgeline_cuda::{CudaError, Gpu};

use super::rows::Rows;
use crate::circuit::ConstraintSystem;
use crate::field::Scalar;
use crate::groth16::{Header, ProvingKey, Query};
use crate::group::{Group, PointList};
use crate::msm::{Bases, Plan, TooManyDigits, Tuning};
use crate::ntt::{Direction, GpuNtt, Points, Transform};
use crate::points::{GpuPoints, Subgroup};

/// The shapes of a circuit's five MSMs, which say how much memory it needs before any is taken.
#[derive(Clone, Copy, Debug)]
pub struct KeyPlan {
    /// In the order of [`Query::ALL`].
    plans: [Plan; 5],
    size: usize,
    variables: usize,
    matrix_bytes: usize,
}

impl KeyPlan {
    /// Every MSM takes the same `tuning`.
    pub fn new(system: &ConstraintSystem, tuning: Tuning) -> Result<Self, TooManyDigits> {
        let (size, variables) = (system.size(), system.variables);
        let plan = |group, size, window| {
            Plan::new(Subgroup { curve: system.curve, group }, size, Tuning { window, ..tuning })
        };
        let (h, a) =
            (plan(Group::G1, size, tuning.window)?, plan(Group::G1, variables, tuning.window)?);
        // The two groups' sums for `B` share one sort, and so their window.
        let b2 = plan(Group::G2, variables, tuning.window)?;
        let b1 = plan(Group::G1, variables, Some(b2.window()))?;
        let matrix_bytes = [&system.a, &system.b]
            .map(|matrix| size_of_val(&matrix.terms[..]) + size_of_val(&matrix.row_starts[..]));
        Ok(Self {
            plans: [h, a, a, b1, b2],
            size,
            variables,
            matrix_bytes: matrix_bytes.iter().sum(),
        })
    }

    /// The shape of one query's MSM. That of `L` has the public variables too, at infinity.
    pub fn msm(&self, query: Query) -> &Plan {
        &self.plans[query as usize]
    }

    /// About the device memory of the key with this many provers.
    pub fn device_bytes(&self, provers: usize) -> u64 {
        let scalars = |count: usize| (count * size_of::<Scalar>()) as u64;
        let tables: u64 = self.plans.iter().map(Plan::table_bytes).sum();
        let working = self.plans.iter().map(Plan::working_bytes).fold(0, u64::max);
        let prover = working + scalars(3 * self.size + self.variables);
        tables + scalars(4 * self.size) + self.matrix_bytes as u64 + provers as u64 * prover
    }
}

/// All that proofs of one circuit read: the points, the matrices and the twiddle factors.
#[derive(Debug)]
pub struct GpuKey {
    pub(super) header: Header,
    pub(super) size: usize,
    pub(super) variables: usize,
    /// In the order of [`Query::ALL`].
    pub(super) bases: Vec<Bases>,
    pub(super) rows: Rows,
    pub(super) to_coefficients: GpuNtt,
    pub(super) to_odd_points: GpuNtt,
}

impl GpuKey {
    /// Uploads `key`, and computes the tables that its `plan` asks for.
    pub fn new(gpu: &Gpu, key: &ProvingKey, plan: &KeyPlan) -> Result<Self, CudaError> {
        let ConstraintSystem { curve, log_size, variables, .. } = key.system;
        let ntt =
            |direction, points| GpuNtt::new(gpu, Transform { curve, log_size, direction, points });
        let bases = |query| {
            Bases::new(gpu, GpuPoints::upload(gpu, &arranged(key, query))?, *plan.msm(query))
        };
        let uploaded = Self {
            header: key.header.clone(),
            size: key.system.size(),
            variables,
            bases: Query::ALL.into_iter().map(bases).collect::<Result<_, _>>()?,
            rows: Rows::upload(gpu, &key.system)?,
            to_coefficients: ntt(Direction::Inverse, Points::Subgroup)?,
            to_odd_points: ntt(Direction::Forward, Points::Odd)?,
        };
        // Provers read it from streams of their own.
        gpu.finish()?;
        Ok(uploaded)
    }
}

/// A query's points in the order of its scalars on the device, so that no proof moves those.
fn arranged(key: &ProvingKey, query: Query) -> Cow<'_, PointList> {
    let points = key.query(query);
    let length = points.group().point_limbs(points.curve());
    let limbs = match query {
        Query::H => {
            let mut reversed = vec![0; points.limbs().len()];
            reversed.par_chunks_mut(length).enumerate().for_each(|(place, point)| {
                let source = place.reverse_bits() >> (usize::BITS - key.system.log_size);
                point.copy_from_slice(&points.limbs()[source * length..][..length]);
            });
            reversed
        }
        Query::L => [&vec![0; key.system.public_variables * length], points.limbs()].concat(),
        Query::A | Query::B1 | Query::B2 => return Cow::Borrowed(points),
    };
    Cow::Owned(PointList::new(points.curve(), points.group(), limbs))
}
