//! A team's own program, run from a config.

mod counted;
mod env;
mod metrics;
mod results;

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use ridgeline_model::trace::SpanKind;
use ridgeline_model::{
    Clock, DeviceKind, Measurement, Params, Repetition, TimeRange, Trace, Value,
};

use self::env::CommandEnv;
pub(super) use self::env::copy_files;
use self::results::Results;
use super::Workload;
use crate::measure::{Case, Pass, WRONG_RESULT};
use crate::trace::{Capture, Depth, Recorder};
use crate::unix_now;

pub(super) const WORKLOAD: Workload =
    Workload { name: "command", run, programs: Vec::new, opens_gpu: false };

const WALL_TIME: &str = "wall time";

fn run(case: &mut Case) -> Result<()> {
    let is_traced = case.param("trace", Value::as_bool)?;
    if case.pass == Pass::Tracing && !is_traced {
        return Ok(());
    }
    let env = CommandEnv::prepare(case)?;
    if let Some(setup) = env.command(case.param("setup", Value::as_list)?) {
        execute(setup, None).context("`setup` failed")?;
    }
    let mut program =
        (env.command(case.param("command", Value::as_list)?)).context(super::RULED_OUT)?;
    program.args(case.param("args", Value::as_list)?);
    match case.pass {
        Pass::Timing(repetition) => time(case, &env, program, repetition == 0 && !is_traced),
        Pass::Tracing => trace(case, program),
        Pass::Counting => counted::count(case, &program),
    }
}

/// One timed run. CUPTI is never attached to it: NVTX ranges are timed without.
fn time(
    case: &mut Case,
    env: &CommandEnv,
    mut program: Command,
    keeps_imported_trace: bool,
) -> Result<()> {
    let ranges = case.param("ranges", Value::as_list)?;
    let results = Results::expect(env.folder(), case.param("results", Value::as_list)?);
    let mut recorder =
        (!ranges.is_empty()).then(|| Recorder::new(&Capture::default())).transpose()?;
    if let Some(recorder) = &mut recorder {
        recorder.inject(&mut program, Depth::Ranges)?;
    }
    env.clear_metrics()?;

    let (began, start) = (unix_now(), Instant::now());
    execute(program, None)?;
    let mut measurements = vec![host_timed(WALL_TIME, vec![start.elapsed().as_nanos() as f64])];
    case.output.sampled = Some(TimeRange::new(began, unix_now()));

    let warnings = &mut case.output.warnings;
    if let Some(recorder) = recorder {
        let traced = recorder.finish(&[])?;
        warnings.extend(traced.warnings);
        for name in ranges {
            measurements.push(range_times(&traced.trace, name)?);
        }
    }
    measurements.extend(metrics::read(env.metrics(), warnings)?);
    let imported = results.import()?;
    measurements.extend(imported.measurements);
    warnings.extend(imported.warnings);
    if keeps_imported_trace {
        case.output.trace = imported.trace;
    }
    let is_verified = verify(case, env)?;
    case.output.measurements = measurements;
    label(case, is_verified);
    Ok(())
}

/// Whether there is a `verify` command. One that finds fault is the error.
fn verify(case: &Case, env: &CommandEnv) -> Result<bool> {
    let Some(mut verify) = env.command(case.param("verify", Value::as_list)?) else {
        return Ok(false);
    };
    let status = verify.status().map_err(|error| cannot_start(&verify, error))?;
    ensure!(status.success(), "{WRONG_RESULT}: `verify` ended with {status}");
    Ok(true)
}

/// Tells this case's measurements from the other cases'. Only what is swept goes into them: the
/// rest holds paths and variables, and would keep two versions of a program from being compared.
fn label(case: &mut Case, is_verified: bool) {
    let swept = case.params.iter().filter(|(name, _)| case.settings.swept.contains(name));
    let swept: Params = swept.map(|(name, value)| (name.clone(), value.clone())).collect();
    for measurement in &mut case.output.measurements {
        measurement.params.extend(swept.clone());
        measurement.verified = measurement.verified.or(is_verified.then_some(true));
    }
}

fn trace(case: &mut Case, mut program: Command) -> Result<()> {
    let mut recorder = Recorder::new(&Capture::default())?;
    recorder.inject(&mut program, Depth::Everything)?;
    let outcome = execute(program, Some(&mut recorder));
    let device = &case.settings.device;
    let traced = recorder.finish(std::slice::from_ref(device))?;
    let warnings = &mut case.output.warnings;
    warnings.extend(traced.warnings);
    warnings.extend(outcome.err().map(|error| format!("In the traced run, {error:#}.")));
    if device.kind == DeviceKind::Cuda && traced.cuda_processes == 0 {
        warnings.push(
            "The program did not start CUDA, so its timeline shows only the host.".to_owned(),
        );
    }
    case.output.trace = traced.trace;
    Ok(())
}

/// Runs a command to its end. Its output goes to the run's log.
fn execute(mut command: Command, recorder: Option<&mut Recorder>) -> Result<()> {
    let mut child = command.spawn().map_err(|error| cannot_start(&command, error))?;
    let status = match recorder {
        Some(recorder) => {
            recorder.watch(child.id());
            ridgeline_stacks::wait(&mut child)?
        }
        None => child.wait()?,
    };
    ensure!(status.success(), "`{}` ended with {status}", env::program_name(&command));
    Ok(())
}

fn cannot_start(command: &Command, error: std::io::Error) -> anyhow::Error {
    let name = env::program_name(command);
    let is_missing = error.kind() == std::io::ErrorKind::NotFound;
    match env::why_not_found(command).filter(|_| is_missing) {
        Some(cause) => anyhow!("cannot run `{name}`: {cause}"),
        None if name.contains(' ') => anyhow!(
            "cannot run `{name}` (give each argument as an item of its own in the list): {error}"
        ),
        None => anyhow!("cannot run `{name}`: {error}"),
    }
}

fn range_times(trace: &Trace, name: &str) -> Result<Measurement> {
    let ranges = trace.spans.iter().filter(|span| span.kind == SpanKind::Range);
    let named = ranges.filter(|span| trace.name(span) == name);
    let samples: Vec<f64> = named.map(|span| span.duration().as_f64()).collect();
    ensure!(
        !samples.is_empty(),
        "the program opened no NVTX range named `{name}`, which `ranges` lists"
    );
    Ok(host_timed(name, samples))
}

fn host_timed(name: &str, samples_ns: Vec<f64>) -> Measurement {
    Measurement {
        name: name.to_owned(),
        repetitions: vec![Repetition { samples_ns }],
        clock: Some(Clock::Host),
        ..Measurement::default()
    }
}
