//! Memory-bound kernels in a row, each of which reads what the one before has just written.

use ridgeline_model::trace::Frame;
use ridgeline_model::units::counted;
use ridgeline_model::{Cause, Nanos};
use ridgeline_names::operations::{Operation, is_adaptive_update, is_eager};

use super::{Fault, Kernel, attention, by_name, streams};
use crate::findings::evidence::Device;
use crate::findings::framework::Framework;

/// Two in a row are in every model, as a bias and an activation.
const SHORTEST_CHAIN: usize = 3;
/// A shorter kernel is bound by its launch, which the finding about launches covers.
const MEMORY_BOUND: Nanos = Nanos(5_000);
/// How many kernels are taken to fit into one.
const LONGEST_CHAIN: usize = 8;
/// A fused kernel reads the inputs of all its parts, so it outlasts the longest of them.
const FUSED_OVER_LONGEST: f64 = 1.5;
/// Adam reads or writes a parameter's size 18 times in separate operations, and 7 times in one.
const ADAM_FACTOR: f64 = 18.0 / 7.0;
/// SGD with momentum does so 8 times, or 5.
const SGD_FACTOR: f64 = 8.0 / 5.0;

/// The runs of a framework's own elementwise kernels outside attention, each with the speed-up of
/// a fused optimizer if it is an optimizer's step.
fn runs<'a>(device: &Device, kernels: &'a [Kernel<'a>]) -> Vec<(&'a [Kernel<'a>], Option<f64>)> {
    let (mut is_eager, mut is_adaptive) =
        (by_name(device, is_eager), by_name(device, is_adaptive_update));
    let (trace, origins) = (device.trace, device.origins);
    let is_optimizers =
        |frame: &Frame| frame.file.is_some_and(|it| trace[it].contains("torch/optim/"));
    let is_optimizers: Vec<bool> = trace.frames.iter().map(is_optimizers).collect();
    let is_in_step = |kernel: &Kernel| {
        let mut frames =
            origins.stack(&kernel.origin).into_iter().flat_map(|it| trace.frames_of(it));
        origins.ranges(kernel.id).any(|(_, name)| name.starts_with("Optimizer.step"))
            || frames.any(|frame| is_optimizers[frame.index()])
    };
    let mut runs = Vec::new();
    for stream in streams(kernels) {
        let mut joins: Vec<bool> = (stream.iter())
            .map(|it| {
                matches!(it.operation, Operation::Elementwise | Operation::Copy) && is_eager(it)
            })
            .collect();
        attention::blocks(device, stream).into_iter().for_each(|block| joins[block].fill(false));
        let mut rest = stream;
        for alike in joins.chunk_by(|a, b| a == b) {
            let run;
            (run, rest) = rest.split_at(alike.len());
            if !alike[0] || run.len() < SHORTEST_CHAIN {
                continue;
            }
            // Where ranges or stacks show the step, the backward pass's last kernels stay out of it.
            let (first, last) = (run.iter().position(is_in_step), run.iter().rposition(is_in_step));
            let is_adaptive = run.iter().any(&mut is_adaptive);
            let step = first.zip(last).map(|(first, last)| first..last + 1);
            let Some(step) = step.or(is_adaptive.then_some(0..run.len())) else {
                runs.push((run, None));
                continue;
            };
            // Plain SGD is one operation, however many kernels that takes.
            let own = &run[step.clone()];
            let is_several = own.iter().any(|kernel| kernel.span.name != own[0].span.name);
            let factor = if is_adaptive {
                ADAM_FACTOR
            } else if is_several {
                SGD_FACTOR
            } else {
                1.0
            };
            runs.extend([
                (&run[..step.start], None),
                (own, Some(factor)),
                (&run[step.end..], None),
            ]);
        }
    }
    runs
}

pub fn unfused_optimizer<'a>(device: &Device, kernels: &'a [Kernel<'a>]) -> Option<Fault<'a>> {
    let steps = runs(device, kernels).into_iter().filter_map(|(run, factor)| Some((run, factor?)));
    let fused = |kernel: &'a Kernel<'a>, factor: f64| {
        (kernel, Nanos::from_f64(kernel.span.duration().as_f64() / factor))
    };
    let fixed: Vec<_> =
        steps.flat_map(|(run, by)| run.iter().map(move |it| fused(it, by))).collect();
    (!fixed.is_empty()).then(|| Fault {
        cause: Cause::UnfusedOptimizer,
        fixed,
        subject: "The optimizer".to_owned(),
        detail: " It passes over the parameters once for each of its operations.".to_owned(),
        remedy: "Create the optimizer with `fused=True`.".to_owned(),
        assumption:
            "The update is bound by memory. Fused, Adam moves 7 bytes for every 18 now, and \
                     SGD with momentum 5 for every 8."
                .to_owned(),
    })
}

pub fn fusion<'a>(device: &Device, kernels: &'a [Kernel<'a>]) -> Option<Fault<'a>> {
    let (mut fixed, mut chains) = (Vec::new(), 0);
    for (run, _) in runs(device, kernels).into_iter().filter(|(_, factor)| factor.is_none()) {
        let long: Vec<&Kernel> =
            run.iter().filter(|it| it.span.duration() >= MEMORY_BOUND).collect();
        for chain in long.chunks(LONGEST_CHAIN).filter(|chain| chain.len() >= SHORTEST_CHAIN) {
            // One kernel again and again is a loop over tensors, of which none feeds the next.
            if chain.iter().all(|kernel| kernel.span.name == chain[0].span.name) {
                continue;
            }
            let times = || chain.iter().map(|kernel| kernel.span.duration());
            let share = (FUSED_OVER_LONGEST * times().max()?.share_of(times().sum())).min(1.0);
            let fused = |kernel: &Kernel| Nanos::from_f64(kernel.span.duration().as_f64() * share);
            fixed.extend(chain.iter().map(|kernel| (*kernel, fused(kernel))));
            chains += 1;
        }
    }
    let remedy = match device.framework {
        Framework::CuPy => "Fuse them with `cupy.fuse` or an `ElementwiseKernel`.",
        _ => "Fuse them with `torch.compile`, or call an operator that does them all.",
    };
    (chains > 0).then(|| Fault {
        cause: Cause::Fusion,
        fixed,
        subject: "Elementwise operations that follow one another".to_owned(),
        detail: format!(
            " They form {}, each of which could be one kernel.",
            counted(chains, "chain")
        ),
        remedy: remedy.to_owned(),
        assumption: format!(
            "Each kernel of a chain reads the one before, and the fused kernel takes \
             {FUSED_OVER_LONGEST} times as long as the longest of them."
        ),
    })
}
