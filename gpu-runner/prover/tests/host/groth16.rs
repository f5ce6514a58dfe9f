//! Proofs in stages against arkworks, and the cache of keys.

use std::convert::Infallible;

use ridgeline_prover::Curve;
use ridgeline_prover::circuit::{BuiltIn, Circuit};
use ridgeline_prover::field::Scalar;
use ridgeline_prover::groth16::*;

const SMALL: BuiltIn = BuiltIn { curve: Curve::Bn254, circuit: Circuit::Dense, log_size: 4 };

fn sums_on_cpu(key: &ProvingKey, witness: &[Scalar]) -> Sums {
    let system = &key.system;
    let mut evaluations = [(); 3].map(|()| vec![Scalar::default(); system.size()]);
    system.synthesize(witness, evaluations.each_mut().map(Vec::as_mut_slice));
    let quotient = quotient_on_cpu(system.curve, evaluations);
    Query::ALL.map(|query| {
        key.query(query).msm_on_cpu(query.variables(system).map_or(&quotient, |v| &witness[v]))
    })
}

#[test]
fn a_proof_in_stages_is_the_one_that_arkworks_makes_and_accepts() {
    for curve in Curve::ALL {
        for (circuit, log_size) in [(Circuit::Dense, 2), (Circuit::Dense, 5), (Circuit::Boolean, 8)]
        {
            let circuit = BuiltIn { curve, circuit, log_size };
            let (key, witness) = (KeyScalars::new(circuit).into_key_on_cpu(), circuit.witness(1));
            let blinding = Blinding::predictable;
            let proof = key.header.assemble(&sums_on_cpu(&key, &witness), blinding());
            assert_eq!(proof, ArkworksProver::new(&key).prove(&witness, blinding()), "{circuit:?}");
            assert!(Verifier::new(&key.header).accepts(&proof, &witness[1..2]), "{circuit:?}");
        }
    }
}

#[test]
fn a_wrong_witness_statement_or_point_is_refused() {
    let (key, witness) = (KeyScalars::new(SMALL).into_key_on_cpu(), SMALL.witness(1));
    let (prover, verifier) = (ArkworksProver::new(&key), Verifier::new(&key.header));
    let prove = |witness: &[Scalar]| prover.prove(witness, Blinding::from_os().unwrap());
    let proof = prove(&witness);
    assert!(verifier.accepts(&proof, &witness[1..2]));
    assert!(!verifier.accepts(&proof, &witness[2..3]));
    assert!(!verifier.accepts(&proof, &witness[1..3]));
    let mut wrong = witness.clone();
    wrong.swap(7, 8);
    assert!(!verifier.accepts(&prove(&wrong), &witness[1..2]));
    let b = ridgeline_prover::group::PointList::new(SMALL.curve, proof.b.group(), vec![1; 16]);
    assert!(!verifier.accepts(&Proof { b, ..proof }, &witness[1..2]));
}

#[test]
fn two_proofs_of_one_witness_share_no_point() {
    let key = KeyScalars::new(SMALL).into_key_on_cpu();
    let sums = sums_on_cpu(&key, &SMALL.witness(1));
    let [one, other] = [(); 2].map(|()| key.header.assemble(&sums, Blinding::from_os().unwrap()));
    assert!(one.a != other.a && one.b != other.b && one.c != other.c);
}

/// The key, and whether it had to be made.
fn through(cache: &KeyCache, circuit: BuiltIn) -> (ProvingKey, bool) {
    let mut made = false;
    let Ok(key) = cache.key::<Infallible>(circuit, |scalars| {
        made = true;
        Ok(scalars.into_key_on_cpu())
    });
    (key, made)
}

#[test]
fn a_key_is_made_once_marked_and_made_again_when_its_file_is_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let cache = KeyCache::new(folder.path(), 1 << 20);
    let (key, made) = through(&cache, SMALL);
    assert!(made && key.header.origin == Origin::BenchmarkSeed);
    assert_eq!(through(&cache, SMALL), (key.clone(), false));

    let path = folder.path().join("bn254-dense-4.benchmark-only");
    let mut bytes = std::fs::read(&path).unwrap();
    assert!(String::from_utf8_lossy(&bytes[..60]).contains("FOR BENCHMARKS ONLY"));
    bytes[2000] ^= 1;
    for damaged in [&bytes[..], &bytes[..1000]] {
        std::fs::write(&path, damaged).unwrap();
        assert_eq!(through(&cache, SMALL), (key.clone(), true));
    }
}

#[test]
fn a_full_cache_drops_a_key_to_make_room() {
    let folder = tempfile::tempdir().unwrap();
    let cache = KeyCache::new(folder.path(), 10_000);
    let other = BuiltIn { circuit: Circuit::Boolean, ..SMALL };
    let made = [SMALL, other, other, SMALL].map(|circuit| through(&cache, circuit).1);
    assert_eq!(made, [true, true, false, true]);
}
