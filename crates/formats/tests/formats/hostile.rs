//! Whatever the bytes, an import ends in an error or in a recording that keeps the model's promises.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use ridgeline_formats::{export, ridge};
use ridgeline_model::Recording;

use crate::containers::{gzip, zip, zstd};
use crate::fixtures::*;
use crate::support::{read, try_files};

/// Pieces that are likely to upset a parser or the arithmetic behind it.
const AWKWARD: &[&str] = &[
    "",
    "\"",
    "\\",
    "\\u",
    "\\ud800",
    "\n",
    "\r",
    ",",
    ";",
    ":",
    "=",
    ".",
    "[",
    "]",
    "{",
    "}",
    "-",
    "0",
    "é",
    "\u{feff}",
    "null",
    "nan",
    "1e308",
    "-1e308",
    "1e-320",
    "4294967295",
    "4611686018427387",
    "-4611686018427387",
    "9223372036854775807",
    "99999999999999999999999",
];

#[derive(Clone, Debug)]
enum Mutation {
    Overwrite(Index, Vec<u8>),
    Insert(Index, &'static str),
    ReplaceNumber(Index, &'static str),
    Repeat(Index, usize),
    Remove(Index, usize),
    Cut(Index),
}

fn mutation() -> impl Strategy<Value = Mutation> {
    let (at, piece) = (any::<Index>, || select(AWKWARD));
    prop_oneof![
        2 => (at(), vec(any::<u8>(), 1..4)).prop_map(|(at, bytes)| Mutation::Overwrite(at, bytes)),
        2 => (at(), piece()).prop_map(|(at, piece)| Mutation::Insert(at, piece)),
        8 => (at(), piece()).prop_map(|(at, piece)| Mutation::ReplaceNumber(at, piece)),
        1 => (at(), 1..200_usize).prop_map(|(at, length)| Mutation::Repeat(at, length)),
        1 => (at(), 1..40_usize).prop_map(|(at, length)| Mutation::Remove(at, length)),
        1 => at().prop_map(Mutation::Cut),
    ]
}

fn mutate(mut bytes: Vec<u8>, mutation: &Mutation) -> Vec<u8> {
    let end = bytes.len();
    let stretch = |start: usize, length: usize| start..start.saturating_add(length).min(end);
    let from = |at: &Index, length| stretch(at.index(end + 1), length);
    let (range, replacement) = match mutation {
        Mutation::Overwrite(at, new) => (from(at, new.len()), new.clone()),
        Mutation::Insert(at, piece) => (from(at, 0), piece.as_bytes().to_vec()),
        Mutation::ReplaceNumber(at, piece) => {
            let start = from(at, end).find(|at| bytes[*at].is_ascii_digit()).unwrap_or(end);
            let digits = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit());
            (stretch(start, digits.count()), piece.as_bytes().to_vec())
        }
        Mutation::Repeat(at, length) => (from(at, 0), bytes[from(at, *length)].to_vec()),
        Mutation::Remove(at, length) => (from(at, *length), Vec::new()),
        Mutation::Cut(at) => (from(at, end), Vec::new()),
    };
    bytes.splice(range, replacement);
    bytes
}

/// The stored format checks ids and order as it reads, and cannot hold a figure that is not finite.
fn assert_is_sound(recording: &Recording) {
    let mut bytes = Vec::new();
    ridge::write(recording, &mut bytes).expect("writing to memory");
    assert_eq!(&ridge::read(&bytes[..]).expect("a consistent recording"), recording);
    export::chrome_trace(recording, std::io::sink()).expect("writing to nowhere");
}

/// Imports mutations of a valid file and its start followed by noise, alone and merged with it.
fn survives(valid: &[u8]) {
    let config = Config {
        cases: std::env::var("PROPTEST_CASES")
            .ok()
            .and_then(|cases| cases.parse().ok())
            .unwrap_or(64),
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    };
    let mutated =
        vec(mutation(), 1..4).prop_map(|mutations| mutations.iter().fold(valid.to_vec(), mutate));
    let noise = (0..valid.len(), vec(any::<u8>(), 0..300))
        .prop_map(|(kept, noise)| [&valid[..kept], &noise].concat());
    let columns = match valid == OWN_TABLE.as_bytes() {
        true => "name,param,skip,skip,time,flops,verified",
        false => "timestamp,power.draw",
    };
    let inputs = (mutated, noise, any::<bool>());
    let outcome = TestRunner::new(config).run(&inputs, |(mutated, noise, is_merged)| {
        for bytes in [mutated, noise] {
            let files = [("changed", &bytes[..]), ("valid", valid)];
            match try_files(&files[..=usize::from(is_merged)], columns) {
                Ok(recording) => assert_is_sound(&recording),
                Err(error) => assert!(error.to_string().len() < 2_000, "{error}"),
            }
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn exported_trace() -> Vec<u8> {
    let mut bytes = Vec::new();
    export::chrome_trace(&read(PYTORCH), &mut bytes).expect("writing to memory");
    bytes
}

macro_rules! never_panics {
    ($($parser:ident: $valid:expr,)*) => {$(
        mod $parser {
            use super::*;

            #[test]
            fn never_panics_whatever_the_bytes() {
                survives($valid.as_ref());
            }
        }
    )*};
}

never_panics! {
    pytorch: PYTORCH,
    jax: JAX,
    begin_end: BEGIN_END,
    own_export: exported_trace(),
    nsys_export: database(NSYS_SCHEMA),
    nsys_trace: NSYS_GPU_TRACE,
    nsys_summary: NSYS_SUMMARY,
    ncu_details: NCU_DETAILS,
    ncu_raw: NCU_RAW,
    ncu_source: NCU_SOURCE,
    smi_query: SMI_QUERY,
    smi_headerless: "1767225600.5, 70\n1767225601.5, 80\n1767225602.5, 90\n",
    smi_dmon: SMI_DMON,
    cuzk: SYNTHETIC_CUZK_LOG,
    google: GOOGLE,
    nvbench: NVBENCH,
    hyperfine: HYPERFINE,
    hyperfine_2: HYPERFINE_2,
    criterion: CRITERION_SAMPLE,
    julia: JULIA,
    plain: PLAIN,
    own_table: OWN_TABLE,
    nccl: NCCL,
    nvbandwidth: NVBANDWIDTH,
    nvbandwidth_json: NVBANDWIDTH_JSON,
    rocprof: ROCPROF,
    dcgmi: DCGMI,
    pytest: PYTEST,
    go: GO,
    gromacs: GROMACS,
    in_gzip: gzip(PLAIN.as_bytes()),
    in_zstd: zstd(PLAIN.as_bytes()),
    in_zip: zip(&[("a.csv", PLAIN.as_bytes())]),
}
