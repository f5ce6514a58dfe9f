//! A report's steps, and the code that its time went to.

use std::cmp::Reverse;

use ridgeline_model::kernel_name::short_function;
use ridgeline_model::text::plain;
use ridgeline_model::units::counted;
use ridgeline_model::{CodeFrame, Culprit, FunctionTime, Nanos, Report, StepSource};

use super::text::Column::{Numbers, Words};
use super::text::{paragraph, table};

const FRAMES_SHOWN: usize = 6;
const FUNCTION_CHARS: usize = 48;

/// Which steps the figures are of, and what is set apart.
pub fn steps(report: &Report) -> String {
    let Some(steps) = report.steps.as_ref().filter(|steps| steps.steady) else {
        return String::new();
    };
    let each = steps.range().unwrap_or_default().duration().as_f64() / steps.count() as f64;
    let source = match steps.source {
        StepSource::Annotated => "as annotated",
        StepSource::Inferred => "inferred from the launches",
    };
    // A capture begins in the middle of a step.
    let before = if steps.startup_ns.as_f64() > each { "Start-up" } else { "Other work" };
    let text = format!(
        "The figures are of {} of {}, {source}. {before} took {} before that; `--whole` counts from \
         the first GPU work.",
        counted(steps.count(), "steady step"),
        Nanos::from_f64(each),
        steps.startup_ns,
    );
    paragraph("", &text)
}

/// The user's frames that lead to a culprit, innermost first.
pub fn stack(culprit: &Culprit) -> String {
    let frames = culprit.stack.iter().rev().filter(|it| it.is_users || **it == culprit.frame);
    let line = |(depth, frame)| {
        format!("   {} {}", if depth == 0 { "Stack:  " } else { "        " }, named(frame))
    };
    frames.take(FRAMES_SHOWN).enumerate().map(line).collect::<Vec<_>>().join("\n")
}

/// The user's functions with most idle and kernel time, each with the libraries that it calls.
pub fn top_frames(report: &Report) -> String {
    let functions = report.code.iter().flat_map(|code| &code.functions);
    let has_users = functions.clone().any(|function| function.frame.is_users);
    let times = |it: &FunctionTime| if has_users { it.with_libraries } else { it.own };
    let mut top: Vec<_> = functions.filter(|it| it.frame.is_users == has_users).collect();
    top.retain(|function| times(function) != Default::default());
    top.sort_by_key(|it| Reverse((times(it).idle_ns + times(it).gpu_ns, times(it).host_ns)));
    let row = |function: &&FunctionTime| {
        let times = times(function);
        let time = |time: Nanos| (time > Nanos::ZERO).then(|| time.to_string());
        [Some(named(&function.frame)), time(times.idle_ns), time(times.gpu_ns), time(times.host_ns)]
    };
    let columns =
        [Words("Function"), Numbers("GPU idle"), Numbers("GPU time"), Numbers("Host time")];
    table(columns, top.iter().take(FRAMES_SHOWN).map(row))
}

fn named(frame: &CodeFrame) -> String {
    let place = frame.place().map(|place| format!(" ({place})")).unwrap_or_default();
    plain(&(short_function(&frame.function, FUNCTION_CHARS) + &place))
}
