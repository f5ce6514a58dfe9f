//! The headline's sentence on the timed cases.

use ridgeline_model::report::{CaseReport, RooflinePoint};
use ridgeline_model::text::listed;
use ridgeline_model::units::{counted, percent};
use ridgeline_model::{Arithmetic, CaseStatus, Recording, Report, Unit};

use super::headline::{Statement, figure};
use crate::pipeline::{Phase, Pipeline};
use crate::roofline::{above_its_roof, busy_beyond_roofs};
use crate::words::{case_in_words, case_name, clause, share_of_roof};

/// The result of the timed cases, and how many have none.
pub(super) fn measured(recording: &Recording, report: &Report) -> Option<Statement> {
    let cases = &report.measurements;
    let mut timed: Vec<_> = cases.iter().filter_map(|case| Some((case, case.time_ns?))).collect();
    let is_search = recording.header.source.config().is_some_and(|config| config.budget.is_some());
    let has_winners = is_search && cases.iter().any(|case| case.best);
    timed.retain(|(case, _)| case.best || !has_winners);
    let with = |status| cases.iter().filter(|case| case.status == status).count();
    let missing = match (with(CaseStatus::Failed), with(CaseStatus::Skipped)) {
        (0, 0) => None,
        (failed, 0) => Some(format!("{failed} of {} failed.", counted(cases.len() as u64, "case"))),
        (0, skipped) => {
            Some(format!("{skipped} of {} skipped.", counted(cases.len() as u64, "case")))
        }
        (failed, skipped) => {
            Some(format!("{failed} of {} cases failed and {skipped} skipped.", cases.len()))
        }
    };
    let (result, figure) = match timed[..] {
        [] if cases.is_empty() => return None,
        [] => untimed(report),
        _ if let Some(statement) = super::own_terms::statement(&timed) => statement,
        [(case, time)] => one_case(report, case, time),
        _ => (longest_phase(recording, report).or_else(|| largest_total(&timed)))
            .or_else(|| best_rates(report, &timed))
            .or_else(|| range_of_times(&timed))?,
    };
    let result = roofs_reached(recording, &timed).unwrap_or(result);
    let result = match timed.len() {
        _ if !has_winners => result,
        1 => format!("The search's winner: {result}"),
        _ => format!("Among the search's winners: {result}"),
    };
    Some((std::iter::once(result).chain(missing).collect::<Vec<_>>().join(" "), figure))
}

fn untimed(report: &Report) -> Statement {
    let mut points = report.roofline.points.iter();
    let Some((case, point)) =
        points.find_map(|it| Some((&report.measurements[it.measurement?], it)))
    else {
        return (most_stalled_line(report).unwrap_or("No case was timed.".to_owned()), None);
    };
    let rate = point.unit.format(point.rate);
    let sentence = format!("{} runs at {rate}.{}", in_words(case), limit_of(case, Some(point)));
    (sentence, figure(point.rate, point.unit, "reached"))
}

/// For a profile by line alone, which has no times.
fn most_stalled_line(report: &Report) -> Option<String> {
    let case = report.measurements.iter().find(|case| !case.lines.is_empty())?;
    let line = case.lines.first()?;
    let (place, share) = (line.place(), percent(line.figures.stall_share?));
    Some(format!("{} has {share} of its stall samples at `{place}`.", in_words(case)))
}

fn one_case(report: &Report, case: &CaseReport, time: f64) -> Statement {
    let rate = case.rate().map(|(rate, unit)| format!(", at {}", unit.format(rate)));
    let sentence = format!(
        "{} takes {}{}.{}",
        in_words(case),
        Unit::Nanoseconds.format(time),
        rate.unwrap_or_default(),
        limit_of(case, point_of(report, case)),
    );
    (sentence, figure(time, Unit::Nanoseconds, "each"))
}

/// For the phases of a pipeline: the whole, and its longest part.
fn longest_phase(recording: &Recording, report: &Report) -> Option<Statement> {
    let pipeline = Pipeline::of(&recording.measurements)?;
    let (whole, part) = pipeline.longest()?;
    let time = |phase: &Phase| report.measurements[phase.position].time_ns;
    let takes = |phase: &Phase| {
        Some(format!("{} takes {}", case_name(phase.name), Unit::Nanoseconds.format(time(phase)?)))
    };
    let part = part.and_then(takes).map(|part| format!(", of which {part}"));
    let sentence = format!("{}{}.", takes(whole)?, part.unwrap_or_default());
    Some((sentence, figure(time(whole)?, Unit::Nanoseconds, "each")))
}

/// For a profiler's summary, whose rows are the parts of one program: the largest.
fn largest_total(timed: &[(&CaseReport, f64)]) -> Option<Statement> {
    let total = |case: &CaseReport| case.metric(ridgeline_model::Metric::TOTAL_TIME);
    let totals: Vec<_> =
        timed.iter().map(|(case, _)| Some((*case, total(case)?))).collect::<Option<_>>()?;
    let sum = Some(totals.iter().map(|(_, total)| total).sum::<f64>()).filter(|sum| *sum > 0.0)?;
    let (case, most) = totals.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let sentence = format!(
        "{} entries add up to {}. The largest is {}, at {}.",
        totals.len(),
        Unit::Nanoseconds.format(sum),
        in_words(case),
        percent(most / sum),
    );
    Some((sentence, figure(sum, Unit::Nanoseconds, "in all")))
}

/// The highest rate of each unit that the cases have.
fn best_rates(report: &Report, timed: &[(&CaseReport, f64)]) -> Option<Statement> {
    let best_in = |unit: Unit| {
        let rates = timed.iter().filter_map(|(case, _)| Some((*case, case.rate()?)));
        let rates = rates.filter(|(_, rate)| rate.1 == unit && rate.0 > 0.0 && rate.0.is_finite());
        rates.max_by(|a, b| a.1.0.total_cmp(&b.1.0))
    };
    let units = [Unit::FlopsPerSecond, Unit::OpsPerSecond, Unit::BytesPerSecond];
    let best: Vec<_> = units.into_iter().filter_map(best_in).collect();
    let (_, (rate, unit)) = *best.first()?;
    let (mut parts, mut roofs) = (Vec::new(), String::new());
    for (case, (rate, unit)) in &best {
        let (rate, point) = (unit.format(*rate), point_of(report, case));
        parts.push(format!("{rate}, by {}", in_words(case)));
        roofs += &match best.len() {
            1 => limit_of(case, point),
            _ => beside_roof(&rate, point.filter(|point| above_its_roof(point).is_some())),
        };
    }
    let sentence = format!("Best of {} cases: {}.{roofs}", timed.len(), parts.join("; "));
    Some((sentence, figure(rate, unit, "at best")))
}

fn range_of_times(timed: &[(&CaseReport, f64)]) -> Option<Statement> {
    let (fastest, least) = timed.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let (slowest, most) = timed.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let sentence = format!(
        "{} cases take from {} ({}) to {} ({}).",
        timed.len(),
        Unit::Nanoseconds.format(*least),
        in_words(fastest),
        Unit::Nanoseconds.format(*most),
        in_words(slowest),
    );
    Some((sentence, figure(*most, Unit::Nanoseconds, "at the slowest")))
}

/// For a run of `roofs`, the ones that a device is known by: memory, FP32 and its fastest FLOPs.
fn roofs_reached(recording: &Recording, timed: &[(&CaseReport, f64)]) -> Option<String> {
    if !recording.header.traits.measures_roofs {
        return None;
    }
    let cases = || timed.iter().map(|(case, _)| *case);
    let memory = cases().filter(|case| case.params.get("limit") == Some(&"memory".into()));
    let memory = memory.filter_map(CaseReport::bandwidth).reduce(f64::max);
    let flops = |chosen: fn(Arithmetic) -> bool| {
        let rates = cases().filter_map(|case| Some((case.work.arithmetic?, case.rate()?.0)));
        let rates = rates.filter(|(kind, _)| chosen(*kind));
        let (kind, rate) = rates.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let kind = kind.label().replace(" tensor", " on tensor cores");
        Some(format!("{} in {kind}", Unit::FlopsPerSecond.format(rate)))
    };
    let reached = [
        memory.map(|rate| format!("{} from memory", Unit::BytesPerSecond.format(rate))),
        flops(|kind| kind == Arithmetic::Fp32),
        flops(Arithmetic::is_floating_point),
    ];
    let mut reached: Vec<String> = reached.into_iter().flatten().collect();
    reached.dedup();
    (!reached.is_empty()).then(|| format!("The device reaches {}.", listed(reached, "and")))
}

fn in_words(case: &CaseReport) -> String {
    case_in_words(&case.name, &case.label, &case.params)
}

fn point_of<'a>(report: &'a Report, case: &CaseReport) -> Option<&'a RooflinePoint> {
    let is_this = |position: usize| std::ptr::eq(&report.measurements[position], case);
    let mut points = report.roofline.points.iter().chain(&report.roofline.bytes_only);
    points.find(|point| point.measurement.is_some_and(is_this))
}

/// A sentence on what limits a case: a busy pipe, or else its nearest roof.
fn limit_of(case: &CaseReport, point: Option<&RooflinePoint>) -> String {
    match point.and_then(|point| busy_beyond_roofs(case, point)) {
        Some(bound) => format!(" It is {bound}."),
        None => beside_roof("That", point),
    }
}

/// A sentence on how near `subject` comes to a point's roof, if it has one.
fn beside_roof(subject: &str, point: Option<&RooflinePoint>) -> String {
    let placed = point.and_then(|point| {
        let doubt = clause(", so ", above_its_roof(point).map(str::to_owned), "");
        Some(share_of_roof(point.share?, point.limit?) + &doubt)
    });
    clause(&format!(" {subject} is "), placed, ".")
}
