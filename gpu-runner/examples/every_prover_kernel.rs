//! Runs every kernel of the prover in one process and checks its answers, for `compute-sanitizer`.
//!
//! A workload does not suit that tool: it runs in child processes, under CUPTI, and holds its stream.
//! The one argument is the base-2 logarithm of the size.

use anyhow::{Context, Result, ensure};
use ridgeline_cuda::Gpu;
use ridgeline_prover::Curve;
use ridgeline_prover::circuit::{BuiltIn, Circuit};
use ridgeline_prover::field::Scalar;
use ridgeline_prover::groth16::gpu::{GpuKey, GpuProver, KeyPlan, Ones, Provers};
use ridgeline_prover::groth16::{Blinding, KeyScalars, Verifier};
use ridgeline_prover::msm::{Bases, GpuMsm, Plan, PointMix, Problem, ScalarMix, Tuning};
use ridgeline_prover::points::{GpuPoints, Subgroup};

/// Takes every method, which the plan would not at a size that the sanitizer can bear.
const EVERY_METHOD: Tuning =
    Tuning { tables: Some(3), affine_levels: Some(3), endomorphism: Some(true), ..Tuning::PLAIN };

fn main() -> Result<()> {
    let log_size = std::env::args().nth(1).context("give the logarithm of the size")?.parse()?;
    let sizes = BuiltIn::MIN_LOG_SIZE..=BuiltIn::MAX_LOG_SIZE;
    ensure!(sizes.contains(&log_size), "the logarithm of the size must be in {sizes:?}");
    let gpu = Gpu::open(0)?;
    for group in Subgroup::all() {
        sums(&gpu, group, (1 << log_size) - 1)?;
    }
    for (curve, circuit) in Curve::ALL.into_iter().zip([Circuit::Boolean, Circuit::LongRows]) {
        proofs(&gpu, BuiltIn { curve, circuit, log_size })?;
    }
    println!("Every sum and proof is right.");
    Ok(())
}

fn sums(gpu: &Gpu, group: Subgroup, size: usize) -> Result<()> {
    for (mix, tuning) in [
        ((PointMix::Distinct, ScalarMix::Uniform), EVERY_METHOD),
        ((PointMix::Degenerate, ScalarMix::Equal), Tuning::PLAIN),
        (
            (PointMix::Degenerate, ScalarMix::Edges),
            Tuning { affine_levels: Some(2), ..Tuning::PLAIN },
        ),
    ] {
        let problem = Problem::new(group, size, mix, 1);
        let points = GpuPoints::multiples_of_generator(gpu, group, &problem.logarithms)?;
        let plan = Plan::new(group, size, tuning)?;
        let mut msm = GpuMsm::new(gpu, Bases::new(gpu, points, plan)?)?;
        let sum = msm.sum(&gpu.stream.clone_htod(&problem.scalars)?)?;
        ensure!(sum == problem.answer(), "a sum in {group:?} is wrong for {mix:?}");
    }
    Ok(())
}

fn proofs(gpu: &Gpu, circuit: BuiltIn) -> Result<()> {
    let (key, witness) = (KeyScalars::new(circuit).into_key_on_gpu(gpu)?, circuit.witness(1));
    let plan = KeyPlan::new(&key.system, EVERY_METHOD, Provers::Whole, gpu.free_bytes()?)?;
    let resident = GpuKey::new(gpu, &key, &plan)?;
    let mut prover = GpuProver::new(gpu, &resident)?;
    let whole = prover.prove(&witness, Blinding::from_os()?)?;

    let mut rows = [(); 3].map(|()| vec![Scalar::default(); circuit.size()]);
    key.system.synthesize(&witness, rows.each_mut().map(Vec::as_mut_slice));
    prover.upload_witness(&witness)?;
    prover.upload_evaluations(rows.each_ref().map(Vec::as_slice))?;
    prover.quotient()?;
    prover.h_msm()?;
    prover.add_ones(&Ones::find(circuit.curve, &witness))?;
    prover.tail_msms(&mut |_| ())?;
    let in_stages = prover.finish(Blinding::from_os()?)?;

    let (verifier, signals) = (Verifier::new(&key.header), key.system.signals(&witness));
    ensure!(verifier.accepts(&whole, signals), "a whole proof of {circuit:?} is refused");
    ensure!(verifier.accepts(&in_stages, signals), "a proof in stages of {circuit:?} is refused");
    Ok(())
}
