//! Names the code behind a finding about idle time.

use std::collections::BTreeMap;

use ridgeline_model::report::Finding;
use ridgeline_model::trace::{EdgeKind, StackId};
use ridgeline_model::units::percent;
use ridgeline_model::{Cause, CodeFrame, Nanos};

use super::evidence::Device;
use crate::code::{Suspect, suspects};
use crate::stalls::Stall;
use crate::words::{clause, function_name, located};

/// The share of a finding's idle time from which its first culprit opens the summary.
const LEADING: f64 = 0.15;
/// A line that launches this share of the kernels' time is the whole program.
const WHOLE_PROGRAM: f64 = 0.9;

/// Lists a finding's culprits, and opens its summary with the first.
pub(super) fn name(device: &Device, finding: &mut Finding) {
    let cause = finding.cause;
    if device.trace.stacks.is_empty() || !Cause::STALLS.contains(&cause) {
        return;
    }
    let mut times: BTreeMap<StackId, Nanos> = BTreeMap::new();
    // A wait is to blame for what it exposes, also where that is listed as slow work.
    let is_own = |stall: &&Stall| {
        stall.cause == cause || (stall.root == cause && stall.after_wait.is_some())
    };
    let mut add = |stack, time| *times.entry(stack).or_default() += time;
    for stall in device.stalls.iter().filter(is_own) {
        match cause {
            Cause::Dependency => callbacks(device, stall).for_each(|(it, time)| add(it, time)),
            _ => device.blamed.divide(&Stall { cause, ..*stall }, &mut add),
        }
    }
    let hides_code = matches!(cause, Cause::HostWork | Cause::DataLoading);
    let launching = hides_code.then(|| launching_line(device)).flatten();
    let suspects = suspects(device.host, &times, |line| Some(line) == launching);
    let idle: Nanos = device.stalls.iter().filter(is_own).map(|stall| stall.range.duration()).sum();
    let first = suspects.first().filter(|it| it.culprit.ns.share_of(idle) >= LEADING);
    finding.summary.insert_str(0, &clause("", first.map(|it| sentence(device, cause, it)), " "));
    finding.culprits = suspects.into_iter().map(|suspect| suspect.culprit).collect();
}

/// Of all that queued work waits for, only a host callback is on a stack.
fn callbacks(device: &Device, stall: &Stall) -> impl Iterator<Item = (StackId, Nanos)> {
    let wait = stall.span.and_then(|work| device.gains.waits.binding(device.trace, work));
    let call = wait.filter(|it| it.edge.kind == EdgeKind::HostCallback).and_then(|it| it.edge.call);
    let thread = call.map(|call| device.trace[call].track);
    thread.into_iter().flat_map(|thread| device.blamed.callbacks(thread, stall.range))
}

/// The user's stack from which nearly all kernels are launched, if there is one.
fn launching_line(device: &Device) -> Option<StackId> {
    let mut times: BTreeMap<StackId, Nanos> = BTreeMap::new();
    for kernel in device.work.spans().filter(|span| span.kind.is_compute()) {
        if let Some(line) =
            device.blamed.stack_of(&kernel).and_then(|it| device.host.meaning(it).user)
        {
            *times.entry(line).or_default() += kernel.duration();
        }
    }
    let has_all =
        |(_, time): &(StackId, Nanos)| time.share_of(device.report.kernel_sum_ns) >= WHOLE_PROGRAM;
    times.into_iter().find(has_all).map(|(line, _)| line)
}

/// "`collate` (train.py:88) kept the GPU idle for 44 ms of each 65 ms step, in `stack`."
fn sentence(device: &Device, cause: Cause, suspect: &Suspect) -> String {
    let Suspect { culprit, caller, entry, hot, deep } = suspect;
    let span = device.report.span_ns;
    let time = match device.steps.filter(|steps| *steps > 1) {
        Some(steps) => {
            let each = |time: Nanos| Nanos::from_f64(time.as_f64() / steps as f64);
            format!("{} of each {} step", each(culprit.ns), each(span))
        }
        None => format!("{} of {span}", culprit.ns),
    };
    let (subject, call) = match caller {
        Some(caller) => (caller, Some(&culprit.frame)),
        None => (&culprit.frame, entry.as_ref()),
    };
    let part = |(frame, time): &(CodeFrame, Nanos), of: &str| {
        format!("{} of that is {of} {}", percent(time.share_of(culprit.ns)), function_name(frame))
    };
    let inner = (hot.as_ref().map(|hot| part(hot, "self time of")))
        .or_else(|| deep.as_ref().map(|deep| part(deep, "in")))
        // The time is that of the work after a wait, and the stack only says where the wait was.
        .filter(|_| cause != Cause::Synchronization);
    format!(
        "{} kept {} idle for {time}{}.{}",
        located(subject),
        device.label,
        clause(", in ", call.map(located), ""),
        clause(" ", inner, "."),
    )
}
