//! Kernels that are over before the host has launched the next.

use ridgeline_model::report::Finding;
use ridgeline_model::trace::{CopyDirection, Span, SpanId, SpanKind};
use ridgeline_model::units::counted;
use ridgeline_model::{Cause, Nanos};
use ridgeline_names::ranges::phase_name;

use super::{listed_elsewhere, sat_idle};
use crate::findings::evidence::{Details, Device};
use crate::findings::finding;
use crate::findings::framework::Framework;
use crate::graph::{GRAPH_GAP, LAUNCH_LATENCY};
use crate::stats;
use crate::words::clause;
use crate::work::transfer;

/// A program with no steps may read so many results without doing it in its loop.
const FEW_READS: usize = 8;
/// With so many copies for each kernel, the copies are what to launch less of.
const MANY_COPIES: usize = 4;

pub fn find(device: &Device) -> Option<Finding> {
    let cause = Cause::LaunchOverhead;
    let gain = device.gain(cause)?;
    let launches = device.involving(cause);
    let blame = match device.is_mostly_exposed(cause) {
        true => device.involving(cause),
        false => device.blame(|stall| {
            stall.activity == cause
                || (stall.cause == Cause::Dependency && stall.range.duration() <= LAUNCH_LATENCY)
        }),
    };
    let durations = |chosen: fn(SpanKind) -> bool| {
        let spans = device.work.spans().filter(|span| chosen(span.kind));
        spans.map(|span| span.duration().as_f64()).collect::<Vec<_>>()
    };
    let (kernels, copies) = (durations(SpanKind::is_compute), durations(|it| it == SpanKind::Copy));
    let are_copies = copies.len() > MANY_COPIES * kernels.len();
    let (durations, noun) = if are_copies { (copies, "transfer") } else { (kernels, "kernel") };
    let median = stats::median(&durations).map(|median| Nanos::from_f64(median).to_string());
    // The profiler's own step says nothing about where a launch comes from.
    let is_telling = |id: &SpanId| {
        let span = &device.trace[*id];
        span.kind != SpanKind::Api && phase_name(device.trace.name(span)) != "ProfilerStep"
    };
    let operators = launches.names(|stall| {
        let names = [stall.within, stall.span].into_iter().flatten();
        // A stack's frame says less than the operator that it calls.
        (names.filter(is_telling)).min_by_key(|id| device.trace[*id].kind == SpanKind::Function)
    });
    let summary = format!(
        "{} between {noun}s that the host could not launch fast enough: {}{}.{}{}",
        sat_idle(device, cause),
        counted(durations.len() as u64, noun),
        clause(" ran for a median of ", median, ""),
        clause(" The launches come from ", operators, "."),
        listed_elsewhere(device, &blame, cause),
    );
    let remedy = match are_copies {
        true => {
            "Most launches are of small copies: gather the data, and copy it at once.".to_owned()
        }
        false => remedy(device),
    };
    let assumption = format!(
        "The launches between two waits cost as much as one, with {GRAPH_GAP} between kernels.{}",
        match device.report.untraced_ns {
            Some(_) => "",
            None => " Tracing slows launches, so an untraced run has less to gain.",
        },
    );
    Some(finding(cause, summary, remedy).predicting(gain, assumption).shown_by(blame.evidence()))
}

fn remedy(device: &Device) -> String {
    let is_read =
        |span: &Span| transfer(device.trace, span).direction == Some(CopyDirection::DeviceToHost);
    let reads = device.work.spans().filter(is_read).count();
    // A graph cannot hold a read by the host, nor what the host decides from it.
    let reads_results = reads * 2 > device.steps.unwrap_or(FEW_READS * 2);
    let fuse = match device.framework {
        Framework::PyTorch => "fuse small kernels with `torch.compile` and fused optimizers",
        Framework::Jax => "put the whole step under one `jit`, with `lax.scan` for its loops",
        Framework::CuPy => "fuse small kernels with `cupy.fuse` or an `ElementwiseKernel`",
        Framework::OtherPython | Framework::Cuda => "fuse small kernels",
    };
    let rest = match device.framework {
        _ if reads_results => {
            " The loop reads results on the host, so it cannot be captured and replayed as it is."
        }
        Framework::PyTorch => {
            " Or replay the step as a CUDA graph, with `mode=\"reduce-overhead\"`."
        }
        Framework::CuPy | Framework::Cuda => " Or capture the sequence in a CUDA graph.",
        Framework::Jax | Framework::OtherPython => "",
    };
    format!(
        "Launch less often: give each launch more work, such as a larger batch, or {fuse}.{rest}"
    )
}
