//! Kernels whose last wave of blocks leaves most multiprocessors idle.

use ridgeline_model::units::{counted, grouped};
use ridgeline_model::{Cause, Nanos};
use ridgeline_names::operations::Operation;

use super::{Fault, Kernel, leading, longest};
use crate::findings::evidence::Device;
use crate::occupancy;

/// A shorter kernel is bound by latency, whatever its grid.
const SUBSTANTIAL: Nanos = Nanos(20_000);
/// The share of the multiprocessors with a block in the last wave, up to which it is nearly empty.
const NEARLY_EMPTY: f64 = 0.25;
/// With more waves, the last is too small a part.
const MOST_WAVES: f64 = 4.0;

pub fn last_wave<'a>(device: &Device, kernels: &'a [Kernel<'a>]) -> Option<Fault<'a>> {
    let gpu = device.gpu?;
    let multiprocessors = u64::from(gpu.sm_count.filter(|count| *count > 0)?);
    // Another stream's kernel may fill the multiprocessors that one leaves idle.
    let mut by_start: Vec<&Kernel> = kernels.iter().collect();
    by_start.sort_by_key(|kernel| kernel.span.start);
    let shape = |kernel: &Kernel| device.trace.detail(kernel.span)?.shape;
    let fix = |kernel: &'a Kernel<'a>| {
        // The blocks of these differ in their work.
        let is_even = !matches!(kernel.operation, Operation::Attention | Operation::Communication);
        let shape = shape(kernel).filter(|_| is_even && kernel.span.duration() >= SUBSTANTIAL)?;
        let waves = occupancy::of_launch(&shape, gpu)?.waves?;
        let rounds = shape.blocks() as f64 / multiprocessors as f64;
        let is_nearly_empty = waves > 1.0
            && waves < MOST_WAVES
            && rounds.fract() > 0.0
            && rounds.fract() <= NEARLY_EMPTY;
        is_nearly_empty.then(|| kernel.faster(rounds.ceil() / rounds))
    };
    let (mut fixed, mut busy_until) = (Vec::new(), Nanos(i64::MIN));
    for (at, kernel) in by_start.iter().enumerate() {
        let next = by_start.get(at + 1).filter(|next| next.span.track != kernel.span.track);
        let is_alone = busy_until <= kernel.span.start + super::FLOOR
            && next.is_none_or(|next| next.span.start >= kernel.span.end);
        fixed.extend(fix(kernel).filter(|_| is_alone));
        busy_until = busy_until.max(kernel.span.end);
    }
    let ((_, blocks), _) =
        *leading(&fixed, |it| Some((it.span.name, shape(it)?.blocks()))).first()?;
    Some(Fault {
        cause: Cause::WaveQuantization,
        subject: "Launches with a nearly empty last wave".to_owned(),
        detail: format!(
            " The longest is {}, whose {} blocks leave {} for the last round of {multiprocessors} \
             multiprocessors.",
            longest(device, &fixed)?,
            grouped(blocks),
            counted(blocks % multiprocessors, "block"),
        ),
        remedy:
            "Change the batch or the tile size so that the blocks fill whole waves, or divide the \
                 work more finely, as split-K and stream-K products do."
                .to_owned(),
        assumption: "Every block takes as long, and the same work can be spread evenly.".to_owned(),
        fixed,
    })
}
