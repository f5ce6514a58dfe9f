use ridgeline_cuda::{Gpu, Pinned};
use ridgeline_prover::Curve;
use ridgeline_prover::circuit::{BuiltIn, Circuit, Term};
use ridgeline_prover::field::Scalar;
use ridgeline_prover::groth16::gpu::{GpuKey, GpuProver, KeyPlan, Ones, Provers};
use ridgeline_prover::groth16::{Blinding, KeyScalars, ProvingKey, Verifier};
use ridgeline_prover::msm::Tuning;

use crate::gpu;

fn keys(gpu: &Gpu, circuit: BuiltIn, tuning: Tuning) -> (ProvingKey, GpuKey) {
    let key = KeyScalars::new(circuit).into_key_on_cpu();
    let plan = KeyPlan::new(&key.system, tuning, Provers::Whole, gpu.free_bytes().unwrap());
    let resident = GpuKey::new(gpu, &key, &plan.unwrap()).unwrap();
    (key, resident)
}

fn blinding() -> Blinding {
    Blinding::from_os().unwrap()
}

#[test]
fn a_key_made_on_the_gpu_is_the_one_that_arkworks_makes() {
    let circuit = BuiltIn { curve: Curve::Bn254, circuit: Circuit::Dense, log_size: 3 };
    let ours = KeyScalars::new(circuit).into_key_on_gpu(&gpu()).unwrap();
    assert!(ours == KeyScalars::new(circuit).into_key_on_cpu());
}

#[test]
fn arkworks_accepts_a_whole_proof_on_both_curves() {
    let kinds = [(Curve::Bls12_381, Circuit::Dense, 2), (Curve::Bn254, Circuit::Boolean, 7)];
    for (curve, circuit, log_size) in kinds {
        let (gpu, circuit) = (gpu(), BuiltIn { curve, circuit, log_size });
        let ((key, resident), witness) =
            (keys(&gpu, circuit, Tuning::default()), circuit.witness(1));
        let proof = GpuProver::new(&gpu, &resident).unwrap().prove(&witness, blinding()).unwrap();
        assert!(Verifier::new(&key.header).accepts(&proof, &witness[1..2]), "{circuit:?}");
    }
}

#[test]
fn rows_of_thousands_of_terms_are_proved_on_one_stream_too() {
    let (gpu, circuit) =
        (gpu(), BuiltIn { curve: Curve::Bn254, circuit: Circuit::LongRows, log_size: 7 });
    let (mut key, witness) = (KeyScalars::new(circuit).into_key_on_cpu(), circuit.witness(1));
    // Terms that cancel make a row of each matrix several pieces long, and leave the key as it is.
    let minus = key.system.coefficients.len() as u32;
    key.system.coefficients.push(bytemuck::cast((-ark_bn254::Fr::from(1)).0.0));
    for (matrix, row) in [(&mut key.system.a, 9), (&mut key.system.b, 40)] {
        let terms =
            |coefficient| (0..2100).map(move |place| Term { variable: place % 128, coefficient });
        let start = matrix.row_starts[row] as usize;
        matrix.terms.splice(start..start, terms(Term::UNIT).chain(terms(minus)));
        matrix.row_starts[row + 1..].iter_mut().for_each(|start| *start += 4200);
    }
    let plan =
        KeyPlan::new(&key.system, Tuning::default(), Provers::InStages(1), u64::MAX).unwrap();
    let resident = GpuKey::new(&gpu, &key, &plan).unwrap();
    let proof = GpuProver::new(&gpu, &resident).unwrap().prove(&witness, blinding()).unwrap();
    assert!(Verifier::new(&key.header).accepts(&proof, &witness[1..2]));
}

#[test]
fn workers_on_their_own_streams_share_a_key_and_prove_in_stages_and_then_whole() {
    let circuit = BuiltIn { curve: Curve::Bn254, circuit: Circuit::Boolean, log_size: 6 };
    let gpu = gpu();
    let (key, resident) = keys(
        &gpu,
        circuit,
        Tuning { tables: Some(2), affine_levels: Some(1), ..Tuning::default() },
    );
    let verifier = Verifier::new(&key.header);
    let work = |seed| {
        let own = Gpu { stream: gpu.context.new_stream().unwrap(), ..gpu.clone() };
        let (mut prover, witness) =
            (GpuProver::new(&own, &resident).unwrap(), circuit.witness(seed));
        let mut rows = [(); 3].map(|()| Pinned::<Scalar>::new(&own, circuit.size()).unwrap());
        key.system.synthesize(&witness, rows.each_mut().map(|values| &mut values[..]));
        prover.upload_evaluations(rows.each_ref().map(|values| &values[..])).unwrap();
        prover.upload_witness(&witness).unwrap();
        prover.quotient().unwrap();
        prover.h_msm().unwrap();
        prover.add_ones(&Ones::find(circuit.curve, &witness)).unwrap();
        prover.tail_msms(&mut |_| ()).unwrap();
        assert!(verifier.accepts(&prover.finish(blinding()).unwrap(), &witness[1..2]));

        // Nothing of the last proof remains, so a right witness passes and a wrong one does not.
        let (mut next, is_right) = (circuit.witness(seed + 10), seed == 1);
        if !is_right {
            next[20] = next[1];
        }
        let proof = prover.prove(&next, blinding()).unwrap();
        assert_eq!(verifier.accepts(&proof, &next[1..2]), is_right);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| work(1));
        scope.spawn(|| work(2));
    });
}
