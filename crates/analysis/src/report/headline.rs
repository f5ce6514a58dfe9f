//! The main result in a sentence or two, and the one figure for a list of runs.

use ridgeline_model::report::{DeviceReport, Figure, Finding};
use ridgeline_model::trace::{CopyDirection, CounterKind, HostMemory};
use ridgeline_model::units::{counted, percent};
use ridgeline_model::{Cause, Nanos, Recording, Report, Trace, Unit};

use super::result::measured;
use crate::stats;
use crate::words::{clause, located};

/// The share of the span from which a cause is worth a place in the headline.
const NOTABLE: f64 = 0.05;
/// Gaps with no cause are put down to the tracer where its cost is this share of them.
const MOSTLY: f64 = 0.8;

/// A sentence, and the figure that stands for it.
pub(super) type Statement = (String, Option<Figure>);

pub(super) fn write(recording: &Recording, report: &Report) -> Statement {
    if !report.health.is_empty() {
        return (super::health_headline(&report.health), None);
    }
    let measured = measured(recording, report);
    let traced = gpu_time(&recording.trace, report)
        .filter(|_| measured.is_none() || !recording.header.traits.is_harness);
    let failure = report.failure_sentence().map(|sentence| (sentence, None));
    let incomplete = report.missing_records.map(|it| (super::incomplete::sentence(&it), None));
    let mut statements: Vec<Statement> =
        [failure, measured, incomplete, traced].into_iter().flatten().collect();
    if statements.is_empty() {
        statements.push(without_gpu_work(&recording.trace, report));
    }
    let (sentences, figures): (Vec<_>, Vec<_>) = statements.into_iter().unzip();
    (sentences.join(" "), figures.into_iter().flatten().next())
}

pub(super) fn figure(value: f64, unit: Unit, caption: &str) -> Option<Figure> {
    Some(Figure { value, unit, caption: caption.to_owned() })
}

/// How much of their time the GPUs did useful work, and what cost most of the rest.
fn gpu_time(trace: &Trace, report: &Report) -> Option<Statement> {
    let total = |part: fn(&DeviceReport) -> Nanos| report.devices.iter().map(part).sum::<Nanos>();
    let span = Some(total(|device| device.span_ns)).filter(|span| *span > Nanos::ZERO)?;
    let communication = total(|device| device.exposed_communication_ns);
    let useful = (total(|device| device.kernel_ns) - communication).share_of(span);
    let (subject, whole) = match report.devices.len() {
        1 => ("GPU".to_owned(), span.to_string()),
        count => (format!("{count} GPUs"), format!("{span} in total")),
    };
    let kernels = if communication > Nanos::ZERO { "compute kernels" } else { "kernels" };
    let cost_of = |cause: Cause| {
        let totals = report.devices.iter().flat_map(|device| &device.stalls);
        (cause, totals.filter(|total| total.cause == cause).map(|total| total.ns).sum::<Nanos>())
    };
    let mut costs = Cause::STALLS.map(cost_of).to_vec();
    let missing = report.missing_records.unwrap_or_default();
    for (_, cost) in costs.iter_mut().filter(|(cause, _)| *cause == Cause::Unknown) {
        *cost -= missing.unknown_ns;
    }
    costs.push((Cause::ExposedCommunication, communication));
    costs.retain(|(_, cost)| cost.share_of(span) >= NOTABLE);
    // The first finding knows more than the totals do, so the headline follows it where it can.
    let first = report.findings.first().map(|finding| finding.cause);
    let largest = costs.into_iter().max_by_key(|(cause, cost)| (Some(*cause) == first, *cost));
    let tracing = total(|it| it.untraced_ns.map_or(Nanos::ZERO, |untraced| it.span_ns - untraced));
    let cost = largest.map(|(cause, cost)| match cause {
        Cause::Dependency => {
            format!("Queued kernels waited {cost} of {whole} to start{}.", place(report, cause))
        }
        Cause::Unknown if tracing.share_of(cost) >= MOSTLY => {
            format!("Tracing itself cost {tracing} of {whole}.")
        }
        _ => {
            format!("{} cost {cost} of {whole}{}.", subject_of(trace, cause), place(report, cause))
        }
    });
    if missing.substantial {
        let unknown = (missing.unknown_ns > Nanos::ZERO)
            .then(|| format!("GPU activity is unknown for {} of {whole}.", missing.unknown_ns));
        let sentences: Vec<String> = unknown.into_iter().chain(cost).collect();
        return (!sentences.is_empty()).then(|| (sentences.join(" "), None));
    }
    let of_kernels = report.findings.iter().find(|it| Cause::OF_KERNELS.contains(&it.cause));
    let of_kernels = of_kernels.filter(|it| cost.is_none() || Some(it.cause) == first);
    let cost = of_kernels.and_then(|finding| slow_kernels(report, finding)).or(cost);
    let rest = cost.unwrap_or_else(|| {
        format!("No cause of idle time reaches {:.0}% of {whole}.", NOTABLE * 100.0)
    });
    let sentence = format!("{subject} ran {kernels} {} of the time. {rest}", percent(useful));
    Some((sentence, figure(useful * 100.0, Unit::Percent, "in kernels")))
}

/// What a finding about kernels costs the GPU that it is about.
fn slow_kernels(report: &Report, finding: &Finding) -> Option<String> {
    let device = report.devices.iter().find(|it| Some(&it.id) == finding.device.as_ref())?;
    let fix = match finding.cause {
        Cause::SlowPrecision => "Using the tensor cores",
        Cause::FallbackKernel => "Avoiding fallback kernels",
        Cause::UnfusedAttention => "Fused attention",
        Cause::Fusion => "Fusing elementwise kernels",
        Cause::UnfusedOptimizer => "A fused optimizer",
        Cause::LayoutConversion => "Avoiding layout conversions",
        Cause::Autotuning => "Not tuning kernels again",
        _ => "Filling the kernels' last waves",
    };
    let (gain, place) = (finding.gain_ns?, place(report, finding.cause));
    Some(format!("{fix} would save about {gain} of {}{place}.", device.span_ns))
}

/// The code with most of a cause's time, if one function has.
fn place(report: &Report, cause: Cause) -> String {
    let finding = report.findings.iter().find(|finding| finding.cause == cause);
    let culprits = finding.map_or(&[][..], |finding| &finding.culprits);
    let all: Nanos = culprits.iter().map(|culprit| culprit.ns).sum();
    let first = culprits.first().filter(|culprit| culprit.ns.share_of(all) > 0.5);
    let lead = match cause {
        Cause::LockWait | Cause::BarrierWait | Cause::GilContention => ", mostly because of ",
        _ => ", mostly in ",
    };
    clause(lead, first.map(|culprit| located(&culprit.frame)), "")
}

fn subject_of(trace: &Trace, cause: Cause) -> &'static str {
    let transfers = trace.details.iter().filter_map(|detail| detail.transfer);
    let mut pageable = transfers.filter(|moved| moved.host_memory == Some(HostMemory::Pageable));
    let only_uploads = pageable.all(|moved| moved.direction == Some(CopyDirection::HostToDevice));
    match cause {
        Cause::PageableTransfer if only_uploads => "Pageable uploads",
        Cause::PageableTransfer => "Pageable copies",
        Cause::Transfer => "Copies",
        Cause::PageMigration => "Page migration",
        Cause::Allocation => "Allocating and freeing memory",
        Cause::Synchronization => "Synchronization",
        Cause::GilContention => "Waiting for the GIL",
        Cause::NoWork => "Waiting for work",
        Cause::LockWait => "Waiting for locks",
        Cause::BarrierWait => "Waiting at barriers",
        Cause::Unknown => "Gaps that the trace cannot explain",
        other => other.label(),
    }
}

fn without_gpu_work(trace: &Trace, report: &Report) -> Statement {
    let utilization =
        trace.counters.iter().filter(|counter| counter.kind == CounterKind::GpuUtilization);
    let in_window = |time: &Nanos| report.window.is_none_or(|window| window.contains(*time));
    let readings: Vec<f64> = (utilization.flat_map(|counter| &counter.points))
        .filter_map(|(time, value)| in_window(time).then_some(*value))
        .collect();
    let Some(length) = report.window.or(report.extent).map(|range| range.duration()) else {
        return ("The recording has no measurements and no timeline.".to_owned(), None);
    };
    if let Some(mean) = stats::mean(&readings).filter(|_| trace.spans.is_empty()) {
        let sentence = match length {
            Nanos::ZERO => format!("GPU utilisation was {}.", percent(mean / 100.0)),
            _ => format!("GPU utilisation averaged {} over {length}.", percent(mean / 100.0)),
        };
        return (sentence, figure(mean, Unit::Percent, "utilisation"));
    }
    let sentence = match report.window {
        Some(_) => format!("The chosen window of {length} holds no timed GPU work."),
        None if trace.spans.is_empty() => {
            format!("{} over {length}.", counted(trace.counters.len() as u64, "counter"))
        }
        None if !trace.samples.is_empty() => format!("No kernel or copy was recorded in {length}."),
        None => format!(
            "{} over {length}, with no timed kernels or copies.",
            counted(trace.spans.len() as u64, "span"),
        ),
    };
    (sentence, figure(length.as_f64(), Unit::Nanoseconds, "traced"))
}
