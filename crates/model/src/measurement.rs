//! Timings of one operation, and the work that the operation does.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::listing::Listing;
use crate::{KernelUse, Metric, Params, Roof, Unit};

/// The timings of one case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measurement {
    /// The workload or benchmark. Cases of one sweep share it and differ in `params`.
    pub name: String,
    /// What the case was run with.
    pub params: Params,
    /// Whether there is a timing.
    pub status: CaseStatus,
    /// Why the case was skipped or failed.
    pub reason: Option<String>,
    /// The samples, grouped by the process that took them.
    pub repetitions: Vec<Repetition>,
    /// The source's own figure for one operation, which is used where it gives no samples.
    pub stated_time_ns: Option<f64>,
    /// What one operation does.
    pub work: Work,
    /// Whether the output equalled an independent reference; `None` where it was not checked.
    pub verified: Option<bool>,
    /// Which clock took the samples.
    pub clock: Option<Clock>,
    /// Further figures, besides the counters of each kernel.
    pub metrics: Vec<Metric>,
    /// What hardware counters saw of one operation, beside a `work` that is modelled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counted: Option<Work>,
    /// The kernels that one operation launches, most time first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<KernelUse>,
    /// The roofs at the clocks that this case ran at, where a profiler gave them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roofs: Vec<Roof>,
    /// The source and SASS of its kernels, with counters by line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listings: Vec<Listing>,
}

impl Measurement {
    /// The parameter with which a phase of a pipeline names the phase that it is a part of. The
    /// samples of both are in the order in which they happened.
    pub const PART_OF: &str = "part_of";

    /// The case's own figures, then the ratios and counts of its longest kernel that has counters.
    pub fn all_metrics(&self) -> impl Iterator<Item = &Metric> {
        const AMOUNTS: [&str; 3] = [Metric::DURATION, Metric::DRAM_BYTES, Metric::INSTANCES];
        let longest = self.kernels.iter().find(|kernel| !kernel.counters.is_empty());
        let is_new = move |new: &&Metric| {
            !AMOUNTS.contains(&&*new.name) && self.metrics.iter().all(|own| own.name != new.name)
        };
        self.metrics.iter().chain(longest.into_iter().flat_map(|it| &it.counters).filter(is_new))
    }
}

/// How a case ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum CaseStatus {
    /// The case was timed.
    #[default]
    Measured,
    /// The case could not be run on this device.
    Skipped,
    /// The case crashed, ran out of time or gave a wrong answer.
    Failed,
    /// A value of a later release.
    #[serde(other)]
    Other,
}

/// One independent observation: a fresh process, or a repetition that a source reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Repetition {
    /// The time of one operation in each sample, in the order taken. All are finite.
    pub samples_ns: Vec<f64>,
}

/// Where a sample's time was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    /// On the device, with launch cost kept out.
    Device,
    /// On the host, from the call to completion.
    Host,
    /// A value of a later release.
    #[serde(other)]
    Other,
}

/// What one operation computes and moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Work {
    /// How many arithmetic operations it does. A fused multiply-add is two.
    pub operations: Option<f64>,
    /// Their kind. Operations of no stated kind are floating-point ones.
    pub arithmetic: Option<Arithmetic>,
    /// Bytes read from and written to the device's memory, or copied over its link.
    pub bytes: Option<f64>,
    /// Bytes through the L2 cache.
    pub l2_bytes: Option<f64>,
    /// Bytes through the L1 caches.
    pub l1_bytes: Option<f64>,
    /// How these numbers were obtained.
    pub origin: WorkOrigin,
}

impl Work {
    /// The operations, if they are floating-point ones.
    pub fn flops(&self) -> Option<f64> {
        self.operations.filter(|_| self.arithmetic.is_none_or(Arithmetic::is_floating_point))
    }
}

/// How an amount of work was obtained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum WorkOrigin {
    /// From a formula of the problem's size.
    #[default]
    Modelled,
    /// From hardware counters.
    Counted,
    /// A value of a later release.
    #[serde(other)]
    Other,
}

impl WorkOrigin {
    /// The origin in a word.
    pub fn label(self) -> &'static str {
        match self {
            Self::Modelled => "modelled",
            Self::Counted => "counted",
            Self::Other => "of another origin",
        }
    }
}

/// A kind of arithmetic with a peak rate of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Arithmetic {
    /// 64-bit floats on the ordinary units.
    Fp64,
    /// 32-bit floats on the ordinary units.
    Fp32,
    /// 32-bit integers.
    Int32,
    /// 64-bit floats on tensor cores.
    Fp64Tensor,
    /// TF32 on tensor cores.
    Tf32,
    /// 16-bit floats on tensor cores.
    Fp16,
    /// bfloat16 on tensor cores.
    Bf16,
    /// 8-bit floats on tensor cores.
    Fp8,
    /// 4-bit floats on tensor cores.
    Fp4,
    /// Multiplications modulo a prime of up to 256 bits.
    Modmul256,
    /// Multiplications modulo a prime of up to 384 bits.
    Modmul384,
    /// Multiplications modulo a prime of up to 31 bits.
    Modmul31,
    /// Multiplications modulo a prime of up to 64 bits.
    Modmul64,
    /// Poseidon2 permutations of 16 elements of BabyBear.
    #[serde(rename = "poseidon2_babybear")]
    Poseidon2BabyBear,
    /// Poseidon2 permutations of 16 elements of KoalaBear, whose S-box is cheaper.
    #[serde(rename = "poseidon2_koalabear")]
    Poseidon2KoalaBear,
    /// A value of a later release.
    #[serde(other)]
    Other,
}

impl Arithmetic {
    /// The name of this arithmetic on a chart.
    pub fn label(self) -> &'static str {
        match self {
            Self::Fp64 => "FP64",
            Self::Fp32 => "FP32",
            Self::Int32 => "INT32",
            Self::Fp64Tensor => "FP64 tensor",
            Self::Tf32 => "TF32 tensor",
            Self::Fp16 => "FP16 tensor",
            Self::Bf16 => "BF16 tensor",
            Self::Fp8 => "FP8 tensor",
            Self::Fp4 => "FP4 tensor",
            Self::Modmul256 => "256-bit modmul",
            Self::Modmul384 => "384-bit modmul",
            Self::Modmul31 => "31-bit modmul",
            Self::Modmul64 => "64-bit modmul",
            Self::Poseidon2BabyBear => "BabyBear Poseidon2",
            Self::Poseidon2KoalaBear => "KoalaBear Poseidon2",
            Self::Other => "other arithmetic",
        }
    }

    /// Whether its operations are FLOPs.
    pub fn is_floating_point(self) -> bool {
        use Arithmetic::{Bf16, Fp4, Fp8, Fp16, Fp32, Fp64, Fp64Tensor, Tf32};
        matches!(self, Fp64 | Fp32 | Fp64Tensor | Tf32 | Fp16 | Bf16 | Fp8 | Fp4)
    }

    /// The unit of its rate.
    pub fn rate_unit(self) -> Unit {
        if self.is_floating_point() { Unit::FlopsPerSecond } else { Unit::OpsPerSecond }
    }
}

/// A label for each case: its name, then the parameters that tell it from others of that name.
pub fn case_labels(cases: &[(&str, &Params)]) -> Vec<String> {
    let mut namesakes: FxHashMap<&str, Vec<&Params>> = FxHashMap::default();
    for (name, params) in cases {
        namesakes.entry(name).or_default().push(params);
    }
    let mut varies: FxHashMap<(&str, &str), bool> = FxHashMap::default();
    let mut labels = Vec::with_capacity(cases.len());
    for (name, params) in cases {
        let mut label = (*name).to_owned();
        for (key, value) in *params {
            let differs = || namesakes[name].iter().any(|other| other.get(key) != Some(value));
            if *varies.entry((name, key)).or_insert_with(differs) {
                label += &format!(" {key}={}", value.label(key));
            }
        }
        labels.push(label);
    }
    labels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_names_only_the_parameters_that_vary() {
        let case = |bytes: i64| {
            Params::from([("memory".into(), "pinned".into()), ("bytes".into(), bytes.into())])
        };
        let (small, large) = (case(4096), case(1 << 30));
        let labels = case_labels(&[("copy", &small), ("copy", &large), ("other", &small)]);
        assert_eq!(labels, ["copy bytes=4KiB", "copy bytes=1GiB", "other"]);
    }
}
