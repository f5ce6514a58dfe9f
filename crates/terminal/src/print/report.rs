//! A report in the order of its page: the answer, what to do, then the numbers.

use ridgeline_model::report::{CaseReport, DeviceReport, Finding};
use ridgeline_model::text::shorten;
use ridgeline_model::units::{counted, grouped, percent};
use ridgeline_model::{CaseStatus, Clock, DeviceKind, Metric, Nanos, Report};
use ridgeline_workloads::pipeline::FIGURES;

use super::text::Column::{Numbers, Words};
use super::text::{bullets, join, paragraph, table, time};

const KERNELS_SHOWN: usize = 8;
const KERNEL_NAME_CHARS: usize = 54;

/// The report as text, with no line end after its last line.
pub fn report(report: &Report) -> String {
    if let Some(comparison) = &report.comparison {
        let error = report.error.as_ref().map(|error| paragraph("Failed: ", error));
        let (compared, warnings) =
            (super::comparison(comparison), bullets("Warnings", &report.warnings));
        return join([
            title(report),
            error.unwrap_or_default(),
            compared,
            super::scaling::costs(report),
            warnings,
        ]);
    }
    let reasons = report
        .measurements
        .iter()
        .filter_map(|case| case.reason.as_ref().map(|reason| format!("{}: {reason}", case.label)));
    let mut blocks = vec![
        title(report),
        paragraph("", &report.headline),
        super::code::steps(report),
        super::dependencies::what_if(report),
        report.error.as_ref().map(|error| paragraph("Failed: ", error)).unwrap_or_default(),
    ];
    blocks.push(super::checks("Health", &report.health));
    blocks.extend(report.findings.iter().enumerate().map(finding));
    blocks.push(super::dependencies::combined(report));
    blocks.push(cases(&report.measurements));
    blocks.extend(report.measurements.iter().map(pipeline));
    blocks.push(bullets("Not measured", reasons));
    blocks.extend(report.scaling.iter().map(super::scaling::scaling));
    blocks.push(super::scaling::costs(report));
    blocks.push(super::kernels::roofline(&report.roofline));
    blocks.push(super::kernels::lines(report));
    blocks.extend(report.devices.iter().map(device));
    blocks.push(super::dependencies::ranks(report));
    blocks.push(super::dependencies::collectives(report));
    // A built-in workload's trace is of its measuring loop, whose path says nothing of the workload.
    if report.measurements.is_empty() || report.steps.is_some() {
        blocks.push(super::dependencies::path("Critical path", &report.critical_path));
    }
    blocks.push(super::code::top_frames(report));
    blocks.push(super::gpu_time::splits(report));
    blocks.push(kernels(report));
    blocks.push(super::kernels::occupancy(report));
    blocks.push(bullets("Warnings", &report.warnings));
    join(blocks)
}

fn title(report: &Report) -> String {
    let environment = &report.environment;
    let device = environment.device_name().map(|name| match environment.device {
        Some(DeviceKind::Cpu) => format!("CPU: {name}"),
        _ => name.to_owned(),
    });
    paragraph("", &report.name.iter().cloned().chain(device).collect::<Vec<_>>().join(" · "))
}

fn finding((index, finding): (usize, &Finding)) -> String {
    let gain = finding.gain_ns.filter(|gain| *gain > Nanos::ZERO);
    let gain = gain.map(|gain| format!(": fixing it would save about {gain}")).unwrap_or_default();
    let mut lines = vec![
        format!("{}. {}{gain}", index + 1, finding.cause.label()),
        paragraph("   ", &finding.summary),
    ];
    lines.extend(finding.culprits.first().map(super::code::stack));
    lines.push(paragraph("   Remedy:  ", &finding.remedy));
    lines.extend(finding.assumption.iter().map(|text| paragraph("   Assumes: ", text)));
    lines.join("\n")
}

fn cases(cases: &[CaseReport]) -> String {
    let [first, second, third, fourth] = Metric::IN_TABLES;
    let columns = [
        Words("Case"),
        Numbers("Time"),
        Numbers("Noise"),
        Numbers("Rate"),
        Numbers(Metric::label(first)),
        Numbers(Metric::label(second)),
        Numbers(Metric::label(third)),
        Numbers(Metric::label(fourth)),
        Numbers("Samples"),
        Words("Result"),
    ];
    let is_contest = cases.iter().any(|case| case.best);
    let row = |case: &CaseReport| {
        let samples = case.samples.as_ref();
        let result = match (case.status, case.verified) {
            (CaseStatus::Failed, _) | (_, Some(false)) => Some("failed"),
            (CaseStatus::Skipped, _) => Some("skipped"),
            (CaseStatus::Other, _) => Some("other"),
            (_, None) => (is_contest || case.clock == Some(Clock::Device)).then_some("unverified"),
            (_, Some(true)) => Some("verified"),
        };
        [
            Some(case.label.clone()),
            time(case.time_ns),
            samples.and_then(|it| it.process_noise).map(percent),
            case.rate().map(|(rate, unit)| unit.format(rate)),
            case.shown_metric(first),
            case.shown_metric(second),
            case.shown_metric(third),
            case.shown_metric(fourth),
            samples.map(|it| grouped(it.count)),
            result.map(|result| format!("{result}{}", if case.best { ", best" } else { "" })),
        ]
    };
    table(columns, cases.iter().map(row))
}

/// The figures of a prover's pipeline, if the case is one.
fn pipeline(case: &CaseReport) -> String {
    let row = |id: &str| Some([Some(Metric::label(id).to_owned()), Some(case.shown_metric(id)?)]);
    table([Words(&case.label), Numbers("")], FIGURES.into_iter().filter_map(row))
}

fn device(device: &DeviceReport) -> String {
    let communication = device.exposed_communication_ns;
    let kernels = counted(device.kernel_count, "kernel");
    let work = [(&*kernels, device.kernel_ns - communication), ("Communication", communication)];
    let stalls = device.stalls.iter().map(|stall| (stall.cause.label(), stall.ns));
    let parts = work.into_iter().chain(stalls).filter(|(_, ns)| *ns > Nanos::ZERO);
    let rows = parts.chain([("Span", device.span_ns)]).map(|(name, ns)| {
        [name.to_owned(), ns.to_string(), percent(ns.share_of(device.span_ns))].map(Some)
    });
    table([Words(&format!("GPU {}", device.id)), Numbers("Time"), Numbers("Share")], rows)
}

fn kernels(report: &Report) -> String {
    let title = match report.kernels.len() {
        count if count > KERNELS_SHOWN => format!("Kernel (top {KERNELS_SHOWN} of {count})"),
        _ => "Kernel".to_owned(),
    };
    let rows = report.kernels.iter().take(KERNELS_SHOWN).map(|kernel| {
        let name = shorten(&kernel.name, KERNEL_NAME_CHARS);
        let [total, critical, median] =
            [kernel.total_ns, kernel.critical_ns, kernel.median_ns].map(|it| it.to_string());
        [name, grouped(kernel.count), total, critical, median].map(Some)
    });
    table(
        [
            Words(&title),
            Numbers("Launches"),
            Numbers("Total"),
            Numbers("Critical"),
            Numbers("Median"),
        ],
        rows,
    )
}
