use ark_ff::{BigInteger, PrimeField};
use ridgeline_prover::Curve;
use ridgeline_prover::field::{Scalar, random_scalars};
use ridgeline_prover::ntt::{Direction, GpuNtt, Order, Points, Transform};

use crate::gpu;

fn every_kind(log_size: u32) -> impl Iterator<Item = Transform> {
    let on = move |curve, points| {
        [Direction::Forward, Direction::Inverse].map(|direction| Transform {
            curve,
            log_size,
            direction,
            points,
        })
    };
    let of = move |curve| [on(curve, Points::Subgroup), on(curve, Points::Coset)].concat();
    Curve::ALL.into_iter().flat_map(of)
}

fn assert_equals_arkworks(transform: Transform, mut values: Vec<Scalar>) {
    let gpu = gpu();
    let mut on_device = gpu.stream.clone_htod(&values).unwrap();
    GpuNtt::new(&gpu, transform).unwrap().queue(&mut on_device, Order::Natural).unwrap();
    transform.on_cpu(&mut values);
    assert!(gpu.download(&on_device).unwrap() == values, "{transform:?}");
}

#[test]
fn transforms_of_one_and_two_passes_with_odd_and_even_stages_equal_arkworks() {
    for transform in [1, 2, 3, 9, 10, 12].into_iter().flat_map(every_kind) {
        assert_equals_arkworks(transform, random_scalars(transform.curve, transform.size(), 1));
    }
}

#[test]
fn the_largest_limbs_leave_no_product_unreduced() {
    for transform in every_kind(6) {
        let mut limbs = match transform.curve {
            Curve::Bls12_381 => ark_bls12_381::Fr::MODULUS,
            Curve::Bn254 => ark_bn254::Fr::MODULUS,
        };
        limbs.sub_with_borrow(&1u64.into());
        let mut values = vec![Scalar::default(); transform.size()];
        values[transform.size() / 2..].fill(bytemuck::cast(limbs.0));
        assert_equals_arkworks(transform, values);
    }
}

#[test]
fn the_work_leaves_out_factors_of_one_and_counts_an_inverses_scaling() {
    let products = |transform| GpuNtt::new(&gpu(), transform).unwrap().multiplications();
    let counts: Vec<f64> = every_kind(3).take(4).map(products).collect();
    assert_eq!(counts, [5.0, 13.0, 12.0, 16.0].map(|count| count * (214.0 / 264.0)));
}
