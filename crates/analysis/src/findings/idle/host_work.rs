//! Host code, on the launching thread or on its producer, that the device waits for.

use ridgeline_model::report::Finding;
use ridgeline_model::trace::{SpanId, SpanKind, TrackId};
use ridgeline_model::{Cause, Nanos};
use ridgeline_names::frames::Task;

use super::{listed_elsewhere, sat_idle, share_in, waiting_line};
use crate::findings::blame::Blame;
use crate::findings::evidence::{Details, Device};
use crate::findings::finding;
use crate::findings::framework::Framework;
use crate::words::clause;

pub fn find(device: &Device) -> Option<Finding> {
    let cause = Cause::HostWork;
    let gain = device.gain(cause)?;
    let blame = device.involving(cause);
    let on_producers = blame.those(|stall| stall.holder.is_some());
    let (summary, remedy) = match on_producers.total.share_of(blame.total) > 0.5 {
        true => of_producer(device, &on_producers),
        false => of_launcher(device, &blame),
    };
    let summary = format!(
        "{} while its launching thread {summary}{}",
        sat_idle(device, cause),
        listed_elsewhere(device, &blame, cause),
    );
    let assumption = "The work is removed, or spread over enough threads to keep ahead; the span \
                      cannot shrink below the GPU's own time.";
    Some(finding(cause, summary, remedy).predicting(gain, assumption).shown_by(blame.evidence()))
}

/// What the launching thread did while another made its input, and the remedy.
fn of_producer(device: &Device, blame: &Blame) -> (String, &'static str) {
    let process = |thread: Option<TrackId>| thread.map(|thread| device.trace[thread].process);
    let elsewhere = blame.those(|stall| process(stall.holder) != process(stall.thread));
    let summary = format!(
        "waited{} for another {}.",
        clause(" in ", waiting_line(device, blame), ""),
        if elsewhere.total.share_of(blame.total) > 0.5 { "process" } else { "thread" },
    );
    let remedy = "The producer does not keep up: make its work cheaper, spread it over more threads or \
                  processes, or let it work on the next input while the GPU runs this one.";
    (summary, remedy)
}

/// What the launching thread itself did, and the remedy.
fn of_launcher(device: &Device, blame: &Blame) -> (String, &'static str) {
    let has_stacks = !device.trace.samples.is_empty();
    // With stacks, the culprit says more than the outermost function does.
    let is_telling = |id: &SpanId| !has_stacks || device.trace[*id].kind != SpanKind::Function;
    let named = blame.names(|stall| stall.span.filter(is_telling));
    let unnamed = || {
        let within = clause(" within ", blame.names(|stall| stall.within), "");
        match has_stacks {
            true => "host code".to_owned(),
            false => format!("host code that the trace does not name{within}"),
        }
    };
    let summary = format!(
        "was in {}.{}",
        named.clone().unwrap_or_else(unnamed),
        clause(" For ", resting(device, blame), " of that it was asleep or blocked on I/O."),
    );
    let remedy = match device.framework {
        _ if share_in(device, blame, Task::DetectAnomalies) > 1.0 / 3.0 => {
            "Autograd's anomaly detection is on, which records a stack for every operator and checks \
             every gradient. Turn it off with `torch.autograd.set_detect_anomaly(False)`."
        }
        _ if share_in(device, blame, Task::Request) > 0.5 => {
            "The thread waits for another service or program to answer: ask from another thread, \
             ahead of time, or less often."
        }
        _ if has_stacks || named.is_some() => {
            "Take this work off the launching thread: prepare the next step on other threads or \
             processes while the GPU runs this one, do it once beforehand or less often, or move it \
             to the GPU."
        }
        Framework::PyTorch => {
            "This trace has no stacks. Record with `ridgeline trace`, or give PyTorch's profiler \
             `with_stack=True`, to see which code this is."
        }
        _ => {
            "This trace has no stacks. Record with `ridgeline trace` to see which code this is, then \
             move it to other threads that work ahead of the GPU."
        }
    };
    (summary, remedy)
}

/// The part in which sampling found the thread off the CPU, if that is much of it.
fn resting(device: &Device, blame: &Blame) -> Option<String> {
    let rested = (blame.stalls.iter())
        .filter_map(|stall| {
            Some(device.host.states.of(stall.thread?)?.resting.covered(stall.range))
        })
        .sum::<Nanos>();
    (rested.share_of(blame.total) >= 0.25).then(|| rested.to_string())
}
