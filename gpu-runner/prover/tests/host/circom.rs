//! circom's and snarkjs's files, whole and damaged.

use ridgeline_cpu::random;

use ridgeline_prover::Curve;
use ridgeline_prover::circom::*;
use ridgeline_prover::circuit::{BuiltIn, Circuit};
use ridgeline_prover::field::Scalar;
use ridgeline_prover::groth16::{
    ArkworksProver, Blinding, KeyScalars, ProvingKey, Query, Verifier,
};
use ridgeline_prover::group::PointList;

/// A key and its witness, which `fixtures/make.sh` made with circom and snarkjs.
fn files(curve: Curve) -> (&'static [u8], &'static [u8]) {
    match curve {
        Curve::Bls12_381 => (
            include_bytes!("../../fixtures/bls12-381.zkey"),
            include_bytes!("../../fixtures/bls12-381.wtns"),
        ),
        Curve::Bn254 => (
            include_bytes!("../../fixtures/bn254.zkey"),
            include_bytes!("../../fixtures/bn254.wtns"),
        ),
    }
}

fn read(key: &[u8], witness: &[u8]) -> Result<(ProvingKey, Vec<Scalar>), FileError> {
    let key = read_key(&key)?;
    let witness = read_witness(&witness, &key.system)?;
    Ok((key, witness))
}

fn refusal(key: &[u8], witness: &[u8]) -> String {
    read(key, witness).map(drop).unwrap_err().to_string()
}

fn is_proved((key, witness): &(ProvingKey, Vec<Scalar>)) -> bool {
    let proof = ArkworksProver::new(key).prove(witness, Blinding::from_os().unwrap());
    Verifier::new(&key.header).accepts(&proof, key.system.signals(witness))
}

fn changed(file: &[u8], at: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = file.to_vec();
    file[at..at + bytes.len()].copy_from_slice(bytes);
    file
}

/// Where each section's head begins.
fn heads(file: &[u8]) -> Vec<usize> {
    let next = |at: &usize| {
        Some(at + 12 + bytemuck::pod_read_unaligned::<u64>(&file[at + 4..at + 12]) as usize)
            .filter(|next| *next < file.len())
    };
    std::iter::successors(Some(12), next).collect()
}

fn section(file: &[u8], number: u8) -> usize {
    heads(file).into_iter().find(|at| file[*at] == number).unwrap() + 12
}

#[test]
fn snarkjss_keys_prove_circoms_witnesses_on_both_curves() {
    for curve in Curve::ALL {
        let statement = read(files(curve).0, files(curve).1).unwrap();
        assert!(is_proved(&statement), "{curve:?}");
        let signals = signals_json(curve, statement.0.system.signals(&statement.1));
        assert_eq!(signals.as_array().unwrap()[1..], ["1", "7"]);
    }
}

fn written((key, witness): &(ProvingKey, Vec<Scalar>)) -> [Vec<u8>; 2] {
    let mut files = [Vec::new(), Vec::new()];
    write_key(&mut files[0], key).unwrap();
    write_witness(&mut files[1], key.system.curve, witness).unwrap();
    files
}

#[test]
fn snarkjss_files_are_written_back_as_they_were_but_for_the_ceremony() {
    for curve in Curve::ALL {
        let (key, witness) = files(curve);
        let [our_key, our_witness] = written(&read(key, witness).unwrap());
        assert!(our_witness == witness, "{curve:?}");
        let content = |file: &[u8], number| {
            let start = section(file, number);
            let length: u64 = bytemuck::pod_read_unaligned(&file[start - 8..start]);
            file[start..][..length as usize].to_vec()
        };
        for number in 1..=9 {
            assert!(content(&our_key, number) == content(key, number), "{curve:?}, {number}");
        }
    }
}

#[test]
fn long_rows_that_span_the_readers_chunks_come_back_whole() {
    let circuit = BuiltIn { curve: Curve::Bls12_381, circuit: Circuit::LongRows, log_size: 15 };
    let mut key = read_key(&files(circuit.curve).0).unwrap();
    key.system = circuit.constraints();
    key.header.public = infinities(&key.header.public, key.system.public_variables);
    key.queries = Query::ALL.map(|query| infinities(key.query(query), query.length(&key.system)));
    let statement = (key, circuit.witness(1));
    let [key, witness] = written(&statement);
    assert!(statement.0.system.a.terms.len() > 2 << 16);
    assert!(evaluations(&read(&key, &witness).unwrap()) == evaluations(&statement));
}

fn infinities(like: &PointList, count: usize) -> PointList {
    let limbs = vec![0; count * like.group().point_limbs(like.curve())];
    PointList::new(like.curve(), like.group(), limbs)
}

fn evaluations((key, witness): &(ProvingKey, Vec<Scalar>)) -> [Vec<Scalar>; 3] {
    let mut rows = [(); 3].map(|()| vec![Scalar::default(); key.system.size()]);
    key.system.synthesize(witness, rows.each_mut().map(Vec::as_mut_slice));
    rows
}

#[test]
fn a_benchmark_key_of_circoms_circuit_proves_its_witness() {
    let circuit = read_circuit(&&include_bytes!("../../fixtures/bn254.r1cs")[..]).unwrap();
    let key = KeyScalars::of(circuit).into_key_on_cpu();
    let mut witness = read_witness(&files(Curve::Bn254).1, &key.system).unwrap();
    assert!(is_proved(&(key.clone(), witness.clone())));
    witness.swap(1, 2);
    assert!(!is_proved(&(key, witness)));
}

#[test]
fn a_file_cut_anywhere_is_called_cut() {
    let (key, witness) = files(Curve::Bn254);
    for length in (0..40).chain((40..key.len()).step_by(97)).chain([key.len() - 1]) {
        assert!(refusal(&key[..length], witness).contains("cut short"), "{length}");
    }
    let system = read_key(&key).unwrap().system;
    for length in 0..witness.len() {
        let error = read_witness(&&witness[..length], &system).unwrap_err();
        assert!(matches!(error, FileError::Cut { .. }), "{length}: {error}");
    }
}

#[test]
fn each_misfit_is_named() {
    let (key, witness) = files(Curve::Bn254);
    let in_key = |number, at, bytes: &[u8]| {
        refusal(&changed(key, section(key, number) + at, bytes), witness)
    };
    let in_witness = |number, at, bytes: &[u8]| {
        refusal(key, &changed(witness, section(witness, number) + at, bytes))
    };
    let cases = [
        (refusal(witness, key), "it is not a .zkey file"),
        (refusal(key, key), "it is not a .wtns file"),
        (refusal(key, files(Curve::Bls12_381).1), "is for BLS12-381, and the key for BN254"),
        (in_witness(1, 36, &[3]), "the witness has 3 values, and the key's circuit has"),
        (in_witness(1, 4, &[0]), "neither BN254"),
        (in_witness(2, 0, &[2]), "not the constant 1"),
        (in_witness(2, 32, &[0xff; 32]), "beyond the field's modulus"),
        (in_key(1, 0, &[2]), "for PLONK, not for Groth16"),
        (in_key(2, 4, &[0]), "neither BN254"),
        (in_key(2, 76, &[0xff; 4]), "more public signals than variables"),
        (in_key(2, 80, &[0, 0, 0, 0x40]), "2^30 rows, and the limit is 2^27"),
        (in_key(2, 80, &[0, 0, 0, 0x08]), "section of H points does not have the size"),
        (in_key(5, 64, &[1, 2, 3]), "section of A points is off the curve at point 1"),
        (in_key(4, 12, &[0xff; 4]), "points outside the circuit at entry 0"),
        (in_key(4, 16, &[0xff; 32]), "a coefficient beyond the field's modulus"),
    ];
    for (said, wanted) in cases {
        assert!(said.contains(wanted), "{said:?} lacks {wanted:?}");
    }
}

#[test]
fn no_damage_makes_reading_or_proving_panic() {
    let (mut refused, mut proved) = (0, 0);
    for seed in 0..400 {
        let draw = |index, below: usize| random::word(seed, index) as usize % below;
        let (key, witness) = files(Curve::ALL[draw(0, 2)]);
        let mut pair = [key.to_vec(), witness.to_vec()];
        let file = &mut pair[usize::from(draw(1, 4) == 0)];
        // Counts and lengths lie at the start of a section, and do the most harm.
        let heads = heads(file);
        let near_a_head = heads[draw(2, heads.len())] + draw(3, 128) - 12;
        let at = if draw(4, 3) == 0 { draw(5, file.len()) } else { near_a_head };
        let byte = [0, 1, 0xff, draw(6, 256) as u8][draw(7, 4)];
        file.iter_mut().skip(at).take(1 + draw(8, 8)).for_each(|old| *old = byte);
        match read(&pair[0], &pair[1]) {
            Err(_) => refused += 1,
            Ok(statement) if seed % 6 == 0 => proved += usize::from(is_proved(&statement)),
            Ok(_) => {}
        }
    }
    assert!(refused > 200 && proved > 0, "{refused} refused, {proved} proved");
}
