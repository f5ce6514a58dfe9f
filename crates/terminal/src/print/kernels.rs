//! Where each kernel stands under the roofs, and what it asks of a multiprocessor.

use ridgeline_model::kernel_name::short_kernel;
use ridgeline_model::listing::LineReport;
use ridgeline_model::report::Roofline;
use ridgeline_model::text::{plain, shorten};
use ridgeline_model::trace::LaunchShape;
use ridgeline_model::units::{percent, significant};
use ridgeline_model::{Occupancy, Report, Unit};

use super::text::Column::{Numbers, Words};
use super::text::{bullets, join, table};

const OPERATORS_SHOWN: usize = 8;
const KERNELS_SHOWN: usize = 8;
const NAME_CHARS: usize = 44;
const LISTINGS_SHOWN: usize = 4;
const CODE_CHARS: usize = 48;

/// Every case, and a trace's operators with the most time. Advice is not repeated at once.
pub(super) fn roofline(roofline: &Roofline) -> String {
    let (cases, operators): (Vec<_>, Vec<_>) = (roofline.points.iter().chain(&roofline.bytes_only))
        .partition(|point| point.measurement.is_some());
    let title = match operators.len() {
        count if count > OPERATORS_SHOWN => {
            format!("Roofline (top {OPERATORS_SHOWN} of {count} operators)")
        }
        _ => "Roofline".to_owned(),
    };
    let mut last = None;
    let lines = cases.into_iter().chain(operators.into_iter().take(OPERATORS_SHOWN)).map(|point| {
        let is_new = last.replace(&point.advice) != Some(&point.advice);
        let advice = point.advice.as_deref().filter(|_| is_new).unwrap_or_default();
        format!("{}: {} {advice}", point.label, point.summary).trim_end().to_owned()
    });
    bullets(&title, roofline.summary.iter().cloned().chain(lines))
}

/// Each case's longest kernel, or else the trace's kernels with the most time.
pub(super) fn occupancy(report: &Report) -> String {
    let of_cases = report.measurements.iter().filter_map(|case| {
        let longest = case.kernels.first()?;
        row(&case.label, longest.kernel.shape, longest.kernel.spill_bytes, longest.occupancy)
    });
    let mut rows: Vec<_> = of_cases.collect();
    if rows.is_empty() {
        rows.extend(report.kernels.iter().take(KERNELS_SHOWN).filter_map(|kernel| {
            let name = short_kernel(&kernel.name);
            row(&name, kernel.shape?, kernel.spill_bytes, kernel.occupancy)
        }));
    }
    let columns = [
        Words("Resources"),
        Numbers("Registers"),
        Numbers("Shared"),
        Numbers("Spills"),
        Numbers("Waves"),
        Words("Occupancy"),
    ];
    table(columns, rows)
}

/// The worst lines of the first few cases that were profiled by line: those of findings, then the best.
pub(super) fn lines(report: &Report) -> String {
    let is_blamed = |at| report.findings.iter().any(|it| it.measurement == Some(at));
    let cases = report.measurements.iter().enumerate();
    let mut cases: Vec<_> = cases.filter(|(_, case)| !case.lines.is_empty()).collect();
    cases.sort_by_key(|(at, case)| (!is_blamed(*at), !case.best));
    let rest = cases.len().saturating_sub(LISTINGS_SHOWN);
    let tables = cases.iter().take(LISTINGS_SHOWN).map(|(_, case)| {
        let title = format!("Lines of {}", shorten(&short_kernel(&case.label), NAME_CHARS));
        let columns = [Words("Line"), Numbers("Stalls"), Words("Fault"), Words("Code")];
        format!("{}\n{}", plain(&title), table(columns, case.lines.iter().map(line)))
    });
    let more = (rest > 0).then(|| format!("`--json` has the lines of {rest} more."));
    join(tables.chain(more))
}

fn line(line: &LineReport) -> [Option<String>; 4] {
    let conflict = line.figures.conflict_label().map(|it| format!("{it} bank conflict"));
    let faults: Vec<_> = conflict.into_iter().chain(line.figures.uncoalesced_label()).collect();
    [
        Some(shorten(&line.place(), NAME_CHARS)),
        line.figures.stall_share.map(percent),
        (!faults.is_empty()).then(|| faults.join(", ")),
        line.text.as_ref().map(|text| shorten(text, CODE_CHARS)),
    ]
}

fn row(
    name: &str,
    shape: LaunchShape,
    spill_bytes: Option<u32>,
    occupancy: Option<Occupancy>,
) -> Option<[Option<String>; 6]> {
    let bytes = |bytes: u32| Unit::Bytes.format(bytes.into());
    Some([
        Some(shorten(name, NAME_CHARS)),
        Some(shape.registers?.to_string()),
        shape.shared_bytes.map(bytes),
        spill_bytes.map(bytes),
        occupancy.and_then(|it| it.waves).map(significant),
        occupancy.map(|it| it.label()),
    ])
}
