//! What a kernel's counters and resources show to be wrong with it. Findings and the roofline's
//! advice both speak from here, so that they agree.

use ridgeline_model::listing::{Excess, LineCounters, LineFigures, LineReport};
use ridgeline_model::report::CaseReport;
use ridgeline_model::units::{counted, percent, significant};
use ridgeline_model::{Metric, Unit};

use crate::occupancy;

const SECTOR_BYTES: f64 = 32.0;
/// The sectors of a warp's coalesced access, for 4 bytes a thread and for 16.
const COALESCED_SECTORS: [f64; 2] = [4.0, 16.0];
/// Below this occupancy a kernel seldom hides the latency of memory.
const LOW_OCCUPANCY: f64 = 0.5;

const COALESCE: &str = "Let neighbouring threads use neighbouring addresses: keep a structure of \
                        arrays, or reorder through shared memory.";
const PAD: &str = "Pad each row of the tile by one element, or swizzle its columns, so that a \
                   warp's addresses fall on different banks.";

/// A fault that a kernel can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symptom {
    Uncoalesced,
    BankConflicts,
    FewBlocks,
    Spills,
    LowOccupancy,
}

/// A fault as one case shows it.
pub(crate) struct Sign {
    /// What was seen, in a sentence about "it".
    pub evidence: String,
    pub remedy: &'static str,
    /// How bad it is, beside the same fault in other cases.
    pub severity: f64,
}

impl Symptom {
    /// Those that explain most come first.
    pub const ALL: [Self; 5] =
        [Self::Uncoalesced, Self::BankConflicts, Self::FewBlocks, Self::Spills, Self::LowOccupancy];

    pub fn in_case(self, case: &CaseReport) -> Option<Sign> {
        match self {
            Self::Uncoalesced => uncoalesced_with_line(case),
            Self::BankConflicts => bank_conflicts_with_line(case),
            Self::FewBlocks => few_blocks(case),
            Self::Spills => spills(case),
            Self::LowOccupancy => low_occupancy(case),
        }
    }
}

fn uncoalesced_with_line(case: &CaseReport) -> Option<Sign> {
    let line = worst_line(case, |it| it.uncoalesced).map(|(line, excess)| Sign {
        evidence: format!(
            "`{}` touches {} times the sectors that it needs.",
            line.place(),
            excess.times()
        ),
        remedy: COALESCE,
        severity: excess.factor,
    });
    let is_counted = Metric::SECTORS.iter().any(|id| case.metric(id).is_some());
    if is_counted { with_line(uncoalesced(case), line) } else { line }
}

fn bank_conflicts_with_line(case: &CaseReport) -> Option<Sign> {
    let line = worst_line(case, |it| it.bank_conflicts).map(|(line, excess)| Sign {
        evidence: format!("`{}` has {}-way bank conflicts.", line.place(), excess.times()),
        remedy: PAD,
        severity: excess.factor,
    });
    let is_counted = [Metric::BANK_CONFLICTS, Metric::SHARED_WAVEFRONTS]
        .iter()
        .all(|id| case.metric(id).is_some());
    if is_counted { with_line(bank_conflicts(case), line) } else { line }
}

fn worst_line(
    case: &CaseReport,
    fault: fn(&LineFigures) -> Option<Excess>,
) -> Option<(&LineReport, Excess)> {
    let faulty = case.lines.iter().filter_map(|line| Some((line, fault(&line.figures)?)));
    faulty.max_by_key(|(_, excess)| excess.count)
}

/// The whole kernel's counters decide, since a faulty line may seldom run.
fn with_line(of_kernel: Option<Sign>, of_line: Option<Sign>) -> Option<Sign> {
    let mut sign = of_kernel?;
    sign.evidence.extend(of_line.map(|line| format!(" {}", line.evidence)));
    Some(sign)
}

fn uncoalesced(case: &CaseReport) -> Option<Sign> {
    let signs = ["load", "store"].into_iter().enumerate().filter_map(|(at, access)| {
        let sectors = case.metric(Metric::SECTORS[at])?;
        let used = case.metric(Metric::SECTOR_USE[at]).filter(|used| *used > 0.0);
        let [narrow, wide] = COALESCED_SECTORS;
        // A warp that reads one word uses little of its one sector, and that is no fault.
        let needed = used.map_or(wide, |used| (sectors * used / SECTOR_BYTES).max(1.0));
        (sectors > narrow && 1.0 - needed / sectors >= LineCounters::WASTED).then(|| Sign {
            evidence: format!(
                "Its {access}s touch {} sectors per request where {}{} would do.",
                significant(sectors),
                if used.is_some() { "" } else { "at most " },
                significant(needed),
            ),
            remedy: COALESCE,
            severity: sectors / needed,
        })
    });
    signs.max_by(|a, b| a.severity.total_cmp(&b.severity))
}

fn bank_conflicts(case: &CaseReport) -> Option<Sign> {
    let conflicts = case.metric(Metric::BANK_CONFLICTS)?;
    let all = case.metric(Metric::SHARED_WAVEFRONTS).filter(|all| *all > conflicts)?;
    let ways = all / (all - conflicts);
    // The counter also counts clashes with the L1 cache's own traffic, so it is never quite zero.
    (conflicts / all >= LineCounters::REPEATED).then(|| Sign {
        evidence: format!(
            "Bank conflicts make an access to shared memory take {} turns on average.",
            significant(ways)
        ),
        remedy: PAD,
        severity: ways,
    })
}

fn few_blocks(case: &CaseReport) -> Option<Sign> {
    let longest = case.kernels.first()?;
    let occupancy = longest.occupancy?;
    let filled = occupancy.waves.filter(|waves| *waves < LOW_OCCUPANCY)?;
    Some(Sign {
        evidence: format!(
            "Its grid of {} is {} of what the GPU holds at a time.",
            counted(longest.kernel.shape.blocks(), "block"),
            percent(filled),
        ),
        remedy: "Divide the work among more blocks, or batch several problems in one launch.",
        severity: 1.0 - filled,
    })
}

fn spills(case: &CaseReport) -> Option<Sign> {
    let spilled = case.kernels.iter().filter_map(|it| it.kernel.spill_bytes);
    let bytes = f64::from(spilled.max().filter(|bytes| *bytes > 0)?);
    Some(Sign {
        evidence: format!("A thread spills {} of registers to memory.", Unit::Bytes.format(bytes)),
        remedy: "Allow more registers, with smaller blocks or looser `__launch_bounds__`, or \
                 unroll less.",
        severity: bytes,
    })
}

fn low_occupancy(case: &CaseReport) -> Option<Sign> {
    let possible = case.kernels.first().and_then(|longest| longest.occupancy);
    let achieved = case.metric(Metric::ACHIEVED_OCCUPANCY).map(|percent| percent / 100.0);
    let share = achieved.or(possible.map(|it| it.share)).filter(|share| *share < LOW_OCCUPANCY)?;
    let reached = achieved.map(|share| format!("Its achieved occupancy is {}.", percent(share)));
    let (why, remedy) = match possible {
        Some(possible) if possible.share < LOW_OCCUPANCY => {
            let (most, limiter) = (percent(possible.share), possible.limiter.label());
            (
                Some(format!("Occupancy is held to {most} by {limiter}.")),
                occupancy::remedy(possible.limiter),
            )
        }
        _ => (
            possible.map(|possible| format!("Its resources allow {}.", percent(possible.share))),
            "Launch several waves of blocks, and even out their work so that warps end together.",
        ),
    };
    let evidence = [reached, why].into_iter().flatten().collect::<Vec<_>>().join(" ");
    Some(Sign { evidence, remedy, severity: 1.0 - share })
}
