//! The last step of a proof, which is a few multiplications on the host.

use std::fmt;

use ark_ec::pairing::Pairing;
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::PrimeField;

use super::{Header, Query};
use crate::curve::with_scalar_field;
use crate::field::{Scalar, ScalarField};
use crate::group::{Engine, Group, PointList, with_pairing};

/// The one point that each MSM gives, in the order of [`Query::ALL`].
pub type Sums = [PointList; 5];

/// A proof. Each list holds one point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    /// In G1.
    pub a: PointList,
    /// In G2.
    pub b: PointList,
    /// In G1.
    pub c: PointList,
}

/// The randomness that keeps a proof from telling anything of its witness. It serves one proof.
pub struct Blinding([[u8; 64]; 2]);

impl Blinding {
    /// Draws it from the operating system.
    pub fn from_os() -> std::io::Result<Self> {
        let mut bytes = [[0; 64]; 2];
        getrandom::fill(bytes.as_flattened_mut()).map_err(|error| {
            std::io::Error::other(format!("the operating system gives no randomness: {error}"))
        })?;
        Ok(Self(bytes))
    }

    /// One for comparing two provers. A proof with it hides nothing.
    pub fn predictable() -> Self {
        Self([[7; 64], [9; 64]])
    }

    /// `r` and `s`. Reducing twice as many bits as the field has leaves no bias to speak of.
    pub(super) fn scalars<F: PrimeField>(self) -> [F; 2] {
        self.0.map(|bytes| F::from_le_bytes_mod_order(&bytes))
    }
}

impl fmt::Debug for Blinding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Blinding(secret)")
    }
}

/// What a proof's blinding gives before any MSM is done.
pub(super) struct Blinded<'a> {
    header: &'a Header,
    /// `r` and `s`.
    scalars: [Scalar; 2],
    /// α + rδ in G1, and β + sδ in G2.
    a: PointList,
    b: PointList,
}

impl Header {
    /// Makes the proof of which `sums` are the MSMs.
    pub fn assemble(&self, sums: &Sums, blinding: Blinding) -> Proof {
        self.blind(blinding).assemble(sums)
    }

    pub(super) fn blind(&self, blinding: Blinding) -> Blinded<'_> {
        let curve = self.curve();
        let scalars = with_scalar_field!(curve, F => blinding.scalars::<F>().map(F::to_scalar));
        with_pairing!(curve, E => {
            let [r, s] = scalars.map(<E as Pairing>::ScalarField::from_scalar);
            let a = g1::<E>(&self.alpha_g1) + g1::<E>(&self.delta_g1) * r;
            let b = g2::<E>(&self.beta_g2) + g2::<E>(&self.delta_g2) * s;
            let a = PointList::of(curve, Group::G1, &[a.into_affine()]);
            let b = PointList::of(curve, Group::G2, &[b.into_affine()]);
            Blinded { header: self, scalars, a, b }
        })
    }
}

impl Blinded<'_> {
    pub fn assemble(self, sums: &Sums) -> Proof {
        with_pairing!(self.header.curve(), E => self.assemble_on::<E>(sums))
    }

    fn assemble_on<E: Engine>(self, sums: &Sums) -> Proof {
        let sum = |query: Query| g1::<E>(&sums[query as usize]);
        let [r, s] = self.scalars.map(E::ScalarField::from_scalar);
        let a = g1::<E>(&self.a) + sum(Query::A);
        let b = g2::<E>(&self.b) + g2::<E>(&sums[Query::B2 as usize]);
        // The blinding of b in G1 would add r·s·δ, which the protocol then takes away again.
        let bare_b = g1::<E>(&self.header.beta_g1) + sum(Query::B1);
        let c = sum(Query::H) + sum(Query::L) + a * s + bare_b * r;
        let (a, b, c) = (a.into_affine(), b.into_affine(), c.into_affine());
        Proof::of::<E>(self.header.curve(), &ark_groth16::Proof { a, b, c })
    }
}

fn g1<E: Engine>(point: &PointList) -> E::G1 {
    point.single::<E::G1Affine>().into_group()
}

fn g2<E: Engine>(point: &PointList) -> E::G2 {
    point.single::<E::G2Affine>().into_group()
}

impl Proof {
    /// The proof's three points, uncompressed, in the layout of a [`PointList`].
    pub fn to_bytes(&self) -> Vec<u8> {
        let limbs = [&self.a, &self.b, &self.c].into_iter().flat_map(PointList::limbs);
        limbs.flat_map(|limb| limb.to_le_bytes()).collect()
    }

    pub(super) fn of<E: Engine>(curve: crate::Curve, proof: &ark_groth16::Proof<E>) -> Self {
        Self {
            a: PointList::of(curve, Group::G1, &[proof.a]),
            b: PointList::of(curve, Group::G2, &[proof.b]),
            c: PointList::of(curve, Group::G1, &[proof.c]),
        }
    }
}
