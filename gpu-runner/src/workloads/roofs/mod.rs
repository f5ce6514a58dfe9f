//! `roofs`: the highest rates that a device reaches, against which all else is judged.

mod cpu;
mod gpu;
mod modmul;
mod stark;
mod tensor;
mod thread_time;

use anyhow::{Result, ensure};
use ridgeline_analysis::stats::time_ns;
use ridgeline_cpu::chains::{Chains, Number};
use ridgeline_cuda::Program;
use ridgeline_model::{Arithmetic, Limit, Measurement, MemoryLevel, Roof, RoofOrigin, Value, Work};
use ridgeline_plonky3::Field;
use ridgeline_prover::field::powers::{self, Width};
use ridgeline_prover::stark::chains;
pub use ridgeline_workloads::roofs::NAME;

use self::stark::Step;
use super::Workload;
use crate::measure::Case;
use crate::workloads::RULED_OUT;

pub(super) const WORKLOAD: Workload = Workload { name: NAME, programs, opens_gpu: true, run };

const LIMITS: [(&str, Limit); 17] = [
    ("memory", Limit::Bandwidth(MemoryLevel::Memory)),
    ("l2", Limit::Bandwidth(MemoryLevel::L2)),
    ("l1", Limit::Bandwidth(MemoryLevel::L1)),
    ("fp32", Limit::Compute(Arithmetic::Fp32)),
    ("fp64", Limit::Compute(Arithmetic::Fp64)),
    ("int32", Limit::Compute(Arithmetic::Int32)),
    ("modmul256", Limit::Compute(Arithmetic::Modmul256)),
    ("modmul384", Limit::Compute(Arithmetic::Modmul384)),
    ("modmul31", Limit::Compute(Arithmetic::Modmul31)),
    ("modmul64", Limit::Compute(Arithmetic::Modmul64)),
    ("poseidon2-babybear", Limit::Compute(Arithmetic::Poseidon2BabyBear)),
    ("poseidon2-koalabear", Limit::Compute(Arithmetic::Poseidon2KoalaBear)),
    ("bf16", Limit::Compute(Arithmetic::Bf16)),
    ("fp16", Limit::Compute(Arithmetic::Fp16)),
    ("fp8", Limit::Compute(Arithmetic::Fp8)),
    ("tf32", Limit::Compute(Arithmetic::Tf32)),
    ("fp64-tensor", Limit::Compute(Arithmetic::Fp64Tensor)),
];

fn programs() -> Vec<Program> {
    let wide = [Width::Bits256, Width::Bits384].map(powers::program);
    let small = [Field::BabyBear, Field::Goldilocks].map(chains::program);
    [gpu::program()].into_iter().chain(wide).chain(small).collect()
}

fn run(case: &mut Case) -> Result<()> {
    match (case.choice("limit", &LIMITS)?, case.gpu) {
        (Limit::Bandwidth(level), Some(gpu)) => gpu::bandwidth(case, gpu, level),
        (Limit::Bandwidth(level), None) => cpu::bandwidth(case, level),
        (Limit::Other, _) => unreachable!("`LIMITS` has none"),
        (Limit::Compute(Arithmetic::Modmul256), _) => modmul::run(case, Width::Bits256),
        (Limit::Compute(Arithmetic::Modmul384), _) => modmul::run(case, Width::Bits384),
        (Limit::Compute(Arithmetic::Modmul31), _) => {
            stark::run(case, Field::BabyBear, Step::Product)
        }
        (Limit::Compute(Arithmetic::Modmul64), _) => {
            stark::run(case, Field::Goldilocks, Step::Product)
        }
        (Limit::Compute(Arithmetic::Poseidon2BabyBear), _) => {
            stark::run(case, Field::BabyBear, Step::Permutation)
        }
        (Limit::Compute(Arithmetic::Poseidon2KoalaBear), _) => {
            stark::run(case, Field::KoalaBear, Step::Permutation)
        }
        (Limit::Compute(arithmetic), gpu) => match (number(arithmetic), gpu) {
            (Some(number), Some(gpu)) => gpu::multiply_adds(case, gpu, arithmetic, number),
            (Some(number), None) => cpu::multiply_adds(case, arithmetic, number),
            (None, Some(gpu)) => tensor::run(case, gpu, arithmetic),
            (None, None) => anyhow::bail!(RULED_OUT),
        },
    }
}

/// The STARK roofs that a device lacks because its roofs were measured before there were any.
pub(crate) fn missing_from(roofs: &[Roof]) -> Vec<Value> {
    use Arithmetic::{Modmul31, Modmul64, Modmul256, Poseidon2BabyBear, Poseidon2KoalaBear};
    let has = |limit: Limit| roofs.iter().any(|roof| roof.limit == limit);
    let later = [Modmul31, Modmul64, Poseidon2BabyBear, Poseidon2KoalaBear].map(Limit::Compute);
    let is_missing =
        |limit| has(Limit::Compute(Modmul256)) && later.contains(&limit) && !has(limit);
    LIMITS
        .into_iter()
        .filter(|(_, limit)| is_missing(*limit))
        .map(|(word, _)| word.into())
        .collect()
}

/// Replaces or adds the roof of each case of this workload that was measured.
pub fn update(roofs: &mut Vec<Roof>, measurements: &[Measurement]) {
    for roof in measurements.iter().filter_map(roof) {
        match roofs.iter_mut().find(|known| known.limit == roof.limit) {
            Some(known) => *known = roof,
            None => roofs.push(roof),
        }
    }
}

/// What a case of this workload measures.
pub(crate) fn limit_of(measurement: &Measurement) -> Option<Limit> {
    let word = measurement.params.get("limit")?.as_text()?;
    LIMITS.into_iter().find(|(known, _)| *known == word).map(|(_, limit)| limit)
}

/// The roof that it found, if it has a time.
pub(crate) fn roof(measurement: &Measurement) -> Option<Roof> {
    let limit = limit_of(measurement)?;
    let amount = match limit {
        Limit::Bandwidth(_) => measurement.work.bytes,
        Limit::Compute(_) => measurement.work.operations,
        Limit::Other => None,
    };
    let time = thread_time::undisturbed(measurement, time_ns(measurement)?);
    (time > 0.0).then_some(Roof { limit, rate: amount? / time * 1e9, origin: RoofOrigin::Measured })
}

/// The type of the chains that measure `arithmetic`, if chains do.
fn number(arithmetic: Arithmetic) -> Option<Number> {
    match arithmetic {
        Arithmetic::Fp32 => Some(Number::F32),
        Arithmetic::Fp64 => Some(Number::F64),
        Arithmetic::Int32 => Some(Number::U32),
        _ => None,
    }
}

fn reading(bytes: usize) -> Work {
    Work { bytes: Some(bytes as f64), ..Work::default() }
}

/// Work that stays in registers, and so has no place on a roofline's horizontal axis.
fn computing(arithmetic: Arithmetic, operations: f64) -> Work {
    Work { operations: Some(operations), arithmetic: Some(arithmetic), ..Work::default() }
}

fn check_sum(sum: u64, expected: u64) -> Result<()> {
    ensure!(sum == expected, "the words that were read add up to {sum}, not {expected}");
    Ok(())
}

/// Follows a sample of chains on the host, one step at a time, and expects the same bits.
fn check_chains(chains: &Chains, starts: &[u64], ends: &[u64]) -> Result<()> {
    // An odd stride reaches every lane and every chain of a thread.
    for index in (0..starts.len()).step_by((starts.len() / 32) | 1) {
        let (end, expected) = (ends[index], chains.reference(starts[index]));
        ensure!(end == expected, "chain {index} ends in the bits {end:#x}, not {expected:#x}");
    }
    Ok(())
}
