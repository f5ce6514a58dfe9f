//! Attention that writes its scores to memory: two products with a softmax between them.

use std::ops::Range;

use ridgeline_model::units::counted;
use ridgeline_model::{Cause, Nanos};
use ridgeline_names::has_word;
use ridgeline_names::operations::Operation;

use super::libraries::Fallback;
use super::{Fault, Kernel, by_name, streams};
use crate::findings::evidence::Device;
use crate::findings::framework::Framework;

/// How many kernels may scale, mask, cast or drop scores on either side of the softmax.
const MOST_BETWEEN: usize = 8;

/// The kernels of each attention on one stream, in order and apart.
pub fn blocks(device: &Device, stream: &[Kernel]) -> Vec<Range<usize>> {
    let mut is_backward = by_name(device, |name| has_word(name, "backward"));
    // A layer's own products, as around a classifier's softmax, have no batch of heads.
    let is_batched = |kernel: &Kernel| {
        let operator = kernel.origin.operator.and_then(|id| device.origins.scope(id));
        kernel.operation == Operation::Product
            && !matches!(operator, Some((_, "aten::mm" | "aten::addmm" | "aten::linear")))
    };
    let product = |steps: &mut dyn Iterator<Item = usize>| {
        let passes =
            |at: &usize| matches!(stream[*at].operation, Operation::Elementwise | Operation::Copy);
        steps.take(MOST_BETWEEN + 1).find(|at| !passes(at)).filter(|at| is_batched(&stream[*at]))
    };
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for (at, softmax) in
        stream.iter().enumerate().filter(|(_, it)| it.operation == Operation::Softmax)
    {
        let free = blocks.last().map_or(0, |block| block.end);
        let before = |at: usize| product(&mut (free..at).rev());
        let after = |at: usize| product(&mut (at + 1..stream.len()));
        let Some((mut first, mut last)) = before(at).zip(after(at)) else { continue };
        // Each product has two gradients.
        if is_backward(softmax) {
            (first, last) = (before(first).unwrap_or(first), after(last).unwrap_or(last));
        }
        blocks.push(first..last + 1);
    }
    blocks
}

pub fn unfused<'a>(device: &Device, kernels: &'a [Kernel<'a>]) -> Option<Fault<'a>> {
    let mut fallback = by_name(device, Fallback::on(device));
    let (mut fixed, mut passes) = (Vec::new(), 0);
    for stream in streams(kernels) {
        for block in blocks(device, stream) {
            passes += 1;
            fixed.extend(stream[block].iter().map(|kernel| match kernel.operation {
                Operation::Product => kernel.faster(fallback(kernel).map_or(1.0, Fallback::factor)),
                _ => (kernel, Nanos::ZERO),
            }));
        }
    }
    let remedy = match device.framework {
        Framework::PyTorch => {
            "Use `torch.nn.functional.scaled_dot_product_attention`; in Transformers, load the model \
             with `attn_implementation=\"sdpa\"`. If it is in use, it has fallen back: give it \
             four-dimensional 16-bit tensors, and `is_causal` in place of a mask."
        }
        Framework::Jax => "Use `jax.nn.dot_product_attention`, with `implementation=\"cudnn\"`.",
        _ => "Use a fused attention kernel, such as FlashAttention's or cuDNN's.",
    };
    (passes > 0).then(|| Fault {
        cause: Cause::UnfusedAttention,
        fixed,
        subject: "Attention as separate products and a softmax".to_owned(),
        detail: format!(" The scores go through memory in {}.", counted(passes, "such pass")),
        remedy: remedy.to_owned(),
        assumption: "A fused kernel takes as long as the products alone, and needs no fallback \
                     kernel for them. Nothing else reads the scores."
            .to_owned(),
    })
}
