//! Copies from or to pageable host memory.

use ridgeline_model::report::Finding;
use ridgeline_model::trace::{CopyDirection, Span};
use ridgeline_model::units::counted;
use ridgeline_model::{Cause, Nanos, Unit};

use super::transfer::share_of_link;
use super::{listed_elsewhere, lock_waits_that_follow};
use crate::findings::evidence::{Details, Device};
use crate::findings::finding;
use crate::findings::framework::Framework;
use crate::findings::scaling::memory_contention::competing_threads;
use crate::words::clause;
use crate::work::{is_pageable, transfer};

pub fn find(device: &Device) -> Option<Finding> {
    let cause = Cause::PageableTransfer;
    let gain = device.gain(cause)?;
    let (trace, blame) = (device.trace, device.involving(cause));
    let copies = device.work.spans_with_ids().map(|(id, _)| &trace[id]);
    let copies: Vec<&Span> = copies.filter(|copy| is_pageable(trace, copy)).collect();
    let direction = copies.first().and_then(|copy| transfer(trace, copy).direction);
    let direction = direction
        .filter(|first| copies.iter().all(|copy| transfer(trace, copy).direction == Some(*first)));
    let (noun, preposition) = match direction {
        Some(CopyDirection::HostToDevice) => ("upload", "from"),
        Some(CopyDirection::DeviceToHost) => ("download", "to"),
        _ => ("copy", "from or to"),
    };
    let bytes: Option<f64> =
        copies.iter().map(|copy| Some(transfer(trace, copy).bytes? as f64)).sum();
    let time: Nanos = copies.iter().map(|copy| copy.duration()).sum();
    let rate = bytes.filter(|_| time > Nanos::ZERO).map(|bytes| bytes / time.as_f64() * 1e9);
    let moved = bytes.zip(rate).map(|(bytes, rate)| {
        let share = clause(", ", share_of_link(device, rate), "");
        format!("{} at {}{share}", Unit::Bytes.format(bytes), Unit::BytesPerSecond.format(rate))
    });
    // A thread that is held in a copy for one GPU launches nothing on the others.
    let is_bystander = copies.is_empty() && trace.devices.len() > 1;
    let subject = match copies.len() {
        0 if is_bystander => "Copies from or to pageable memory for other GPUs".to_owned(),
        0 => "Copies from or to pageable memory".to_owned(),
        count => format!("{} {preposition} pageable memory", counted(count as u64, noun)),
    };
    let summary = format!(
        "{subject} kept {} from running kernels for {}{}.{}{}{}",
        device.label,
        device.cost(device.listed_under(cause)),
        clause(", moving ", moved, ""),
        listed_elsewhere(device, &blame, cause),
        competing_threads(device, &copies),
        lock_waits_that_follow(device, cause),
    );
    let remedy = match device.framework {
        Framework::PyTorch => {
            "Copy through pinned memory: set `pin_memory=True`, or reuse one pinned tensor, and copy \
             with `non_blocking=True`. Keep on the GPU what does not change."
        }
        Framework::Jax => {
            "Keep arrays on the GPU between steps, and send the next batch ahead with `jax.device_put` \
             from another thread."
        }
        Framework::CuPy => {
            "Keep arrays on the GPU between steps, or copy through buffers from `cupyx.empty_pinned` \
             and reuse them."
        }
        Framework::OtherPython | Framework::Cuda => {
            "Copy through pinned memory: allocate the buffers once with `cudaHostAlloc` and reuse \
             them, since pinning is slow."
        }
    };
    let speed = match bytes {
        Some(_) => format!("reach {}", device.pinned.describe(direction, rate)),
        None => "take half as long (the trace does not give their sizes)".to_owned(),
    };
    let assumption = match is_bystander {
        true => "Those copies are made from pinned memory, and still hold the thread.".into(),
        false => format!("Pinned copies {speed}. They still do not overlap with kernels."),
    };
    Some(finding(cause, summary, remedy).predicting(gain, assumption).shown_by(blame.evidence()))
}
