//! A kernel's source and SASS, with what a profiler counted on each line.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::text::file_name;
use crate::units::significant;

/// The file's name for a kernel's source that is pasted into a config.
pub const PASTED_SOURCE: &str = "source.cu";

/// `GET /runs/{id}/measurements/{index}/source`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Listings {
    /// One for each of the case's kernels that was profiled by line.
    pub listings: Vec<Listing>,
}

/// One kernel, with its counters summed over the launches that were profiled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Listing {
    /// The kernel's full name.
    pub kernel: String,
    /// The counters of all its instructions. An inlined one may stand under several lines.
    pub total: LineCounters,
    /// The files that it was compiled from; none without line information.
    pub files: Vec<ListedFile>,
    /// The kernel's instructions, by offset.
    pub sass: Vec<Instruction>,
}

/// A file of a kernel's source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct ListedFile {
    /// The file's path.
    pub name: String,
    /// The lines that are known, by number. An import has only those with instructions.
    pub lines: Vec<ListedLine>,
}

/// A line of a kernel's source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct ListedLine {
    /// The line's number, from 1.
    pub number: u32,
    /// What the line says; `null` where the profiler had no file, or a share link hides it.
    pub text: Option<String>,
    /// The counters of the line's instructions together.
    pub counters: LineCounters,
    /// The offsets of those instructions.
    pub sass: Vec<u64>,
}

/// A machine instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Instruction {
    /// Bytes from the kernel's first instruction.
    pub offset: u64,
    /// The instruction as NVIDIA's tools print it.
    pub text: String,
    /// What was counted on it.
    pub counters: LineCounters,
}

/// Counts under NVIDIA's metric names. Those that are zero are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = Object))]
pub struct LineCounters(pub IndexMap<String, u64>);

/// Each reason for which a sampled warp stood at an instruction, as its metric's name ends, and in words.
const STALL_REASONS: [(&str, &str); 19] = [
    ("barrier", "Barrier"),
    ("branch_resolving", "Branch resolving"),
    ("dispatch_stall", "Dispatch"),
    ("drain", "Drain (stores at exit)"),
    ("gmma", "GMMA (tensor cores)"),
    ("imc_miss", "Constant cache miss"),
    ("lg_throttle", "LG throttle (global memory queue)"),
    ("long_scoreboard", "Long scoreboard (global memory)"),
    ("math_pipe_throttle", "Math pipe throttle"),
    ("membar", "Memory barrier"),
    ("mio_throttle", "MIO throttle (shared memory queue)"),
    ("misc", "Miscellaneous"),
    ("no_instructions", "No instruction"),
    ("not_selected", "Not selected"),
    ("selected", "Selected (issuing)"),
    ("short_scoreboard", "Short scoreboard (shared memory)"),
    ("sleeping", "Sleeping"),
    ("tex_throttle", "Texture throttle"),
    ("wait", "Wait (fixed latency)"),
];

impl LineCounters {
    /// How often a sampled warp stood here.
    pub const SAMPLES: &str = "smsp__pcsamp_sample_count";
    /// What the name of the samples with one stall reason starts with.
    pub const STALLED: &str = "smsp__pcsamp_warps_issue_stalled_";
    /// Instructions executed, counted by warp.
    pub const EXECUTED: &str = "inst_executed";
    /// The turns that accesses to shared memory took, and the fewest that they could have.
    pub const WAVEFRONTS: [&str; 2] =
        ["memory_l1_wavefronts_shared", "memory_l1_wavefronts_shared_ideal"];
    /// The sectors that accesses to global memory asked for, and the fewest that they could have.
    pub const SECTORS: [&str; 2] =
        ["memory_l2_theoretical_sectors_global", "memory_l2_theoretical_sectors_global_ideal"];
    /// The share of shared memory's wavefronts that must be repeats to count as bank conflicts.
    pub const REPEATED: f64 = 0.25;
    /// The share of sectors that must go unused to count as uncoalesced. Misalignment wastes less.
    pub const WASTED: f64 = 0.4;

    /// Whether a name is that of one of the counters here.
    pub fn is_known(name: &str) -> bool {
        [[Self::SAMPLES, Self::EXECUTED], Self::WAVEFRONTS, Self::SECTORS].concat().contains(&name)
            || stall_label(name).is_some()
    }

    /// One of the counts.
    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    /// Adds the counts of another line or launch.
    pub fn add(&mut self, other: &Self) {
        for (name, count) in &other.0 {
            let sum = self.0.entry(name.clone()).or_default();
            *sum = sum.saturating_add(*count);
        }
    }

    /// What the counts say of a line of a kernel whose own are `total`.
    pub fn figures(&self, total: &Self) -> LineFigures {
        let samples = total.get(Self::SAMPLES) as f64;
        let reasons = self.0.iter().filter_map(|(name, count)| Some((count, stall_label(name)?)));
        LineFigures {
            stall_share: (samples > 0.0).then(|| self.get(Self::SAMPLES) as f64 / samples),
            stall_reason: reasons.max().map(|(_, label)| label.to_owned()),
            bank_conflicts: self.excess(Self::WAVEFRONTS, Self::REPEATED),
            uncoalesced: self.excess(Self::SECTORS, Self::WASTED),
        }
    }

    fn excess(&self, names: [&str; 2], least_share: f64) -> Option<Excess> {
        let [actual, ideal] = names.map(|name| self.get(name));
        let count = actual.checked_sub(ideal).filter(|_| ideal > 0)?;
        (count as f64 >= least_share * actual as f64)
            .then(|| Excess { factor: actual as f64 / ideal as f64, count })
    }
}

fn stall_label(metric: &str) -> Option<&'static str> {
    let reason = metric.strip_prefix(LineCounters::STALLED)?;
    STALL_REASONS.iter().find(|(known, _)| *known == reason).map(|(_, label)| *label)
}

/// What its counters say of a line or an instruction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LineFigures {
    /// The line's share of the kernel's stall samples; `null` where none were taken.
    pub stall_share: Option<f64>,
    /// The stall reason with most of the line's samples, in words.
    pub stall_reason: Option<String>,
    /// Wavefronts of shared memory beyond the ideal; `null` where there are few or none.
    pub bank_conflicts: Option<Excess>,
    /// Sectors of global memory beyond the ideal; `null` where there are few or none.
    pub uncoalesced: Option<Excess>,
}

impl LineFigures {
    /// The bank conflicts in words: "32-way".
    pub fn conflict_label(&self) -> Option<String> {
        self.bank_conflicts.map(|it| format!("{}-way", it.times()))
    }

    /// The uncoalesced accesses in words: "8× the sectors".
    pub fn uncoalesced_label(&self) -> Option<String> {
        self.uncoalesced.map(|it| format!("{}× the sectors", it.times()))
    }
}

/// How far a line's accesses to memory are from the ideal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Excess {
    /// What they took, over the ideal.
    pub factor: f64,
    /// What they took, less the ideal.
    pub count: u64,
}

impl Excess {
    /// The factor, with no decimals where it is whole.
    pub fn times(self) -> String {
        match self.factor.fract() == 0.0 {
            true => (self.factor as u64).to_string(),
            false => significant(self.factor),
        }
    }
}

/// One of a kernel's worst lines or, where it has no line information, instructions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LineReport {
    /// The kernel's full name.
    pub kernel: String,
    /// The source file; `null` for an instruction.
    pub file: Option<String>,
    /// The line in that file, or the instruction's offset.
    pub line: u64,
    /// The code; `null` where it is unknown, or a share link hides it.
    pub text: Option<String>,
    /// What was counted there.
    #[serde(flatten)]
    pub figures: LineFigures,
}

impl LineReport {
    /// "tiles.cu:10" with no folders, or "SASS 0x0120".
    pub fn place(&self) -> String {
        match &self.file {
            Some(file) => format!("{}:{}", file_name(file), self.line),
            None => format!("SASS {:#06x}", self.line),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn figures(names: [&str; 2], counts: [u64; 2]) -> LineFigures {
        let counters = LineCounters(names.map(str::to_owned).into_iter().zip(counts).collect());
        counters.figures(&counters)
    }

    #[test]
    fn a_line_is_marked_only_where_much_of_its_traffic_is_excess() {
        let shared = |counts| figures(LineCounters::WAVEFRONTS, counts).conflict_label();
        assert_eq!(
            [shared([64, 2]), shared([3, 2])],
            ["32-way", "1.50-way"].map(|it| Some(it.into()))
        );
        assert_eq!([shared([11, 10]), shared([5, 0]), shared([0, 0])], [None, None, None]);
        // A misaligned warp touches five sectors where four would do.
        assert_eq!(figures(LineCounters::SECTORS, [5, 4]).uncoalesced, None);
    }
}
