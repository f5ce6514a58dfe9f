//! `analyze`: the report of a recording, or of any file that can be imported.

use clap::Args;
use ridgeline_analysis::{Analysis, Options};
use ridgeline_model::{Change, Nanos, Report, TimeRange};
use ridgeline_terminal::{Failure, PriceArguments, print, show};

use super::files::FileArguments;
use super::roofs::RoofArguments;

#[derive(Debug, Args)]
pub struct AnalyzeArguments {
    #[command(flatten)]
    input: FileArguments,
    /// Leaves out the trace before this time on its timeline, such as `2.5s` or `300ms`.
    #[arg(long, value_name = "TIME", value_parser = time)]
    from: Option<Nanos>,
    /// Leaves out the trace after this time.
    #[arg(long, value_name = "TIME", value_parser = time)]
    to: Option<Nanos>,
    /// Analyses from the first GPU work to the last, and not only the steady steps.
    #[arg(long, conflicts_with_all = ["from", "to"])]
    whole: bool,
    /// Predicts the time with a kernel, function, range or cause taking FACTOR times as long, where
    /// 0.5 is twice as fast. May be repeated.
    #[arg(long, value_name = "NAME=FACTOR")]
    what_if: Vec<Change>,
    /// Prints the report as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    price: PriceArguments,
    #[command(flatten)]
    roofs: RoofArguments,
}

pub fn run(arguments: &AnalyzeArguments) -> Result<(), Failure> {
    let AnalyzeArguments { input, from, to, whole, .. } = arguments;
    let (mut recording, all_ranks) = match from.or(*to) {
        None => input.import_job(&Options { window: None, whole: *whole })?,
        Some(_) => {
            (input.import_around(from.zip(*to).map(|(from, to)| TimeRange::new(from, to)))?, None)
        }
    };
    arguments.price.apply(&mut recording);
    arguments.roofs.apply(&mut recording);
    let window = match (*from, *to) {
        (None, None) => None,
        (from, to) => Some(window(from, to, recording.trace.extent()).map_err(Failure::BadInput)?),
    };
    let analysis = Analysis::new(&recording, &Options { window, whole: *whole });
    let what_if = (!arguments.what_if.is_empty()).then(|| analysis.what_if(&arguments.what_if));
    let what_if =
        what_if.transpose().map_err(|error| Failure::BadInput(format!("--what-if: {error}")))?;
    let mut report = Report { what_if, ..analysis.report() };
    if let Some(all) = all_ranks {
        all.complete(&recording, &mut report);
    }
    show(&report, arguments.json, print::report)
}

fn window(
    from: Option<Nanos>,
    to: Option<Nanos>,
    extent: Option<TimeRange>,
) -> Result<TimeRange, String> {
    let extent = extent.ok_or("--from and --to choose a part of a trace, and there is none")?;
    let asked = TimeRange::new(from.unwrap_or(extent.start), to.unwrap_or(extent.end));
    asked.intersect(extent).ok_or_else(|| {
        let TimeRange { start, end } = extent;
        format!("--from and --to leave nothing of the trace, which goes from {start} to {end}")
    })
}

fn time(text: &str) -> Result<Nanos, &'static str> {
    // A timeline shows any unit from ns to s, so a bare number could mean any of them.
    if text != "0" && !text.ends_with(char::is_alphabetic) {
        return Err("write a number and a unit: ns, us, ms or s");
    }
    ridgeline_config::parse_nanoseconds(text).map(Nanos::from_f64)
}
