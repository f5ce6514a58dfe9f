//! Copies that are as fast as they can be, and that no kernel hides.

use ridgeline_model::report::Finding;
use ridgeline_model::trace::{CopyDirection, EdgeKind, Span, SpanKind, TrackId};
use ridgeline_model::units::percent;
use ridgeline_model::{Cause, Nanos, Unit};
use rustc_hash::FxHashMap;

use super::held_up::HeldUp;
use crate::findings::blame::Blame;
use crate::findings::evidence::{Details, Device};
use crate::findings::finding;
use crate::words::clause;
use crate::work::transfer;

/// The share of the span from which copies are worth explaining even if little can be gained.
const DOMINANT: f64 = 0.25;
/// The share of the span from which they are so even if kernels run beside most of them.
const MOSTLY: f64 = 0.75;

pub fn find(device: &Device) -> Option<Finding> {
    let cause = Cause::Transfer;
    let blame = device.involving(cause);
    if !device.is_worth_saying(blame.total) {
        return None;
    }
    let gain = device.gains.of_cause(device.position, cause)?;
    let is_hidden = !device.is_worth_saying(gain);
    let copying = || device.work.union(|span| span.kind == SpanKind::Copy).total();
    if is_hidden && device.share(blame.total) < DOMINANT && device.share(copying()) < MOSTLY {
        return None;
    }
    let held = HeldUp::find(device, &blame, |work| device.trace[work].kind.is_compute());
    let held = held.filter(|held| held.total.share_of(blame.total) >= 0.5);
    let summary = format!(
        "Copies ran on {} with no kernel beside them for {}{}.{}{}",
        device.label,
        device.cost(blame.total),
        clause(": ", blame.names(|stall| stall.span), ""),
        clause(" They ", held.as_ref().map(|held| held.predicate.clone()), ""),
        link_use(device),
    );
    let is_local = blame.leading(|stall| {
        let copy = &device.trace[stall.span?];
        let direction = transfer(device.trace, copy).direction;
        Some(copy.kind == SpanKind::Memset || direction == Some(CopyDirection::DeviceToDevice))
    });
    let remedy = match held.map(|held| held.kind) {
        _ if is_local.first().is_some_and(|(is_local, _)| *is_local) => {
            "These stay on the GPU: work in place, swap pointers in place of contents, or fold them \
             into the kernels beside them."
        }
        _ if is_hidden => {
            "Kernels can hide little more of these copies, so move less: keep data on the GPU, or use \
             a smaller type."
        }
        Some(EdgeKind::Event) => {
            "That wait keeps the copies from overlapping with kernels. With two buffers, an upload \
             need wait only for the kernel that last used its own buffer, and the next kernel need \
             not wait for a download."
        }
        Some(EdgeKind::DefaultStream | EdgeKind::Other) => {
            "Keep both the copies and the kernels off the legacy default stream, or create their \
             streams with `cudaStreamNonBlocking`."
        }
        _ if has_own_stream(device, &blame) => {
            "The copies are on another stream than the kernels, and still do not overlap with them: \
             queue the next step's copy before waiting for this step, with two buffers. Beyond that, \
             move less: keep data on the GPU, or use a smaller type."
        }
        _ => {
            "Copy the next step's data on a second stream while this step's kernels run, with two \
             buffers and an event between them. Beyond that, move less: keep data on the GPU, or use \
             a smaller type."
        }
    };
    let assumption = "Copies overlap with kernels, apart from the first, and slow neither down.";
    Some(finding(cause, summary, remedy).predicting(gain, assumption).shown_by(blame.evidence()))
}

/// Whether most of the exposed copies could have run beside the kernels of another stream.
fn has_own_stream(device: &Device, blame: &Blame) -> bool {
    let mut kernels: FxHashMap<TrackId, Nanos> = FxHashMap::default();
    for span in device.work.spans().filter(|span| span.kind.is_compute()) {
        *kernels.entry(span.track).or_default() += span.duration();
    }
    let all = device.report.kernel_sum_ns;
    let apart = blame.those(|stall| {
        let own = stall.span.and_then(|copy| kernels.get(&device.trace[copy].track));
        (all - own.copied().unwrap_or_default()).share_of(all) >= DOMINANT
    });
    apart.total.share_of(blame.total) >= 0.5
}

/// For a GPU that mostly copies, a sentence for each direction on how much and how fast.
fn link_use(device: &Device) -> String {
    let sentence = |(direction, noun): (CopyDirection, &str)| {
        let moved = |id| transfer(device.trace, &device.trace[id]);
        let copies =
            device.work.spans_with_ids().filter(|(id, _)| moved(*id).direction == Some(direction));
        let inside = |(id, cut): (_, Span)| {
            Some(moved(id).bytes? as f64 * cut.duration().share_of(device.trace[id].duration()))
        };
        let bytes = copies.map(inside).sum::<Option<f64>>()?;
        let time = device
            .work
            .union(|span| transfer(device.trace, span).direction == Some(direction))
            .total();
        let rate = bytes / time.as_f64() * 1e9;
        let share = share_of_link(device, rate).filter(|_| direction != CopyDirection::Peer);
        (device.share(time) >= DOMINANT).then(|| {
            let (bytes, rate) = (Unit::Bytes.format(bytes), Unit::BytesPerSecond.format(rate));
            format!(" {noun} moved {bytes} at {rate}{}.", clause(", ", share, ""))
        })
    };
    let directions = [
        (CopyDirection::HostToDevice, "Uploads"),
        (CopyDirection::DeviceToHost, "Downloads"),
        (CopyDirection::Peer, "Copies between GPUs"),
    ];
    directions.into_iter().filter_map(sentence).collect()
}

/// A rate of copies to or from the host, as in "84% of PCIe 5 ×16".
pub(super) fn share_of_link(device: &Device, rate: f64) -> Option<String> {
    let (link, most) = device.pinned.link();
    (rate <= most)
        .then(|| format!("{} of PCIe {} ×{}", percent(rate / most), link.generation, link.width))
}
