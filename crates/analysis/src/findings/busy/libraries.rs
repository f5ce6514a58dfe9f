//! Products and convolutions for which a library had to choose a slow kernel.

use ridgeline_model::units::{counted, significant};
use ridgeline_model::{Arithmetic, Cause, Limit, Nanos};
use ridgeline_names::has_word;
use ridgeline_names::operations::{Operation, architecture, is_plain_fp32, short_alignment};

use super::{Fault, Kernel, by_name, leading, longest};
use crate::cards::data_sheet_roofs;
use crate::findings::evidence::Device;
use crate::findings::framework::Framework;
use crate::roofline::shapes_of;
use crate::words::clause;

/// How much of the step between two peaks real products gain. Tensor cores are harder to keep fed.
const OF_THE_PEAKS: f64 = 0.55;
/// The ratio of two peaks from which a change of type is worth making.
const HIGHER: f64 = 1.5;

/// The GPU's compute capability, such as 90 for 9.0. ROCm numbers AMD's in the same field.
fn capability(device: &Device) -> Option<u32> {
    let gpu =
        device.gpu.filter(|gpu| !gpu.name.as_deref().is_some_and(|it| has_word(it, "amd")))?;
    gpu.compute_capability.as_deref()?.replace('.', "").parse().ok()
}

fn is_dense(kernel: &&Kernel) -> bool {
    matches!(kernel.operation, Operation::Product | Operation::Convolution)
}

pub fn slow_precision<'a>(device: &Device, kernels: &'a [Kernel<'a>]) -> Option<Fault<'a>> {
    let name = device.trace[device.work.device].name.as_deref();
    let roofs =
        data_sheet_roofs(name.or(device.gpu.and_then(|gpu| gpu.name.as_deref())).unwrap_or(""));
    let peak = |kind| Some(roofs.iter().find(|roof| roof.limit == Limit::Compute(kind))?.rate);
    let higher =
        |kind| Some((kind, peak(kind)? / peak(Arithmetic::Fp32)?)).filter(|it| it.1 >= HIGHER);
    // Every card with tensor cores does at least twice as much in 16 bits.
    let unlisted =
        || (capability(device)? >= 70 && !name?.contains("GTX")).then_some((Arithmetic::Fp16, 2.0));
    let (kind, ratio) = higher(Arithmetic::Tf32).or(higher(Arithmetic::Fp16)).or_else(unlisted)?;
    let factor = 1.0 + (ratio - 1.0) * OF_THE_PEAKS;
    let mut is_plain = by_name(device, is_plain_fp32);
    let plain = kernels.iter().filter(is_dense).filter(|kernel| is_plain(kernel));
    let fixed: Vec<_> = plain.map(|kernel| kernel.faster(factor)).collect();
    let remedy = match (device.framework, kind) {
        (Framework::PyTorch, Arithmetic::Tf32) => {
            "Allow TF32 with `torch.set_float32_matmul_precision(\"high\")` and \
             `torch.backends.cudnn.allow_tf32 = True`, or run under `torch.autocast` in BF16."
        }
        (Framework::PyTorch, _) => "Run the forward pass under `torch.autocast`.",
        (Framework::Jax, Arithmetic::Tf32) => {
            "Set `jax_default_matmul_precision` to `tensorfloat32`, or compute in `bfloat16`."
        }
        (Framework::CuPy, Arithmetic::Tf32) => "Set `CUPY_TF32=1`, or compute in `float16`.",
        (_, Arithmetic::Tf32) => {
            "Allow TF32, in cuBLAS with `CUBLAS_TF32_TENSOR_OP_MATH`, or compute in 16 bits."
        }
        _ => "Compute the products in 16 bits, and accumulate in FP32.",
    };
    Some(Fault {
        cause: Cause::SlowPrecision,
        subject: "FP32 products and convolutions off the tensor cores".to_owned(),
        detail: format!(" The longest is {}.", longest(device, &fixed)?),
        remedy: remedy.to_owned(),
        assumption: format!(
            "They are bound by arithmetic, and run {} times as fast in {}, whose peak is {}{} times \
             FP32's on this card. The results can do with 10 bits of mantissa in the factors.",
            significant(factor),
            kind.label().replace(" tensor", ""),
            if roofs.is_empty() { "at least " } else { "" },
            significant(ratio),
        ),
        fixed,
    })
}

/// Why a library did not use its best kernel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fallback {
    /// The operands' rows are a multiple of only so many elements.
    Misaligned(u32),
    /// The kernel was written for this compute capability.
    Older(u32),
}

impl Fallback {
    /// Tells of a kernel's name. Libraries rightly pick the generation before for small problems.
    pub fn on(device: &Device) -> impl Fn(&str) -> Option<Self> + use<> {
        // GeForce cards of compute capability 12 have the tensor instructions of 8.
        let generation = capability(device).map(|it| if it >= 120 { 8 } else { it / 10 });
        move |name| {
            let older = architecture(name).filter(|own| Some(own / 10 + 2) <= generation);
            let older = older.filter(|_| !is_plain_fp32(name));
            short_alignment(name).map(Self::Misaligned).or(older.map(Self::Older))
        }
    }

    /// How much faster the library's usual kernel is.
    pub fn factor(self) -> f64 {
        match self {
            Self::Misaligned(1) => 3.0,
            Self::Misaligned(2) | Self::Older(_) => 2.0,
            Self::Misaligned(_) => 1.3,
        }
    }
}

pub fn fallback<'a>(device: &Device, kernels: &'a [Kernel<'a>]) -> Option<Fault<'a>> {
    let mut reason = by_name(device, Fallback::on(device));
    let dense = kernels.iter().filter(is_dense);
    let fixed: Vec<_> = dense.filter_map(|it| Some(it.faster(reason(it)?.factor()))).collect();
    let (chief, _) = *leading(&fixed, &mut reason).first()?;
    let (why, remedy) = match chief {
        Fallback::Misaligned(elements) => (
            format!("loads {} at a time", counted(elements.into(), "element")),
            "Pad the sides of the matrices, such as the sequence length, the vocabulary or the \
             channels, to multiples of 8, and best of 64.",
        ),
        Fallback::Older(own) => (
            format!("was written for compute capability {}.{}", own / 10, own % 10),
            "Use a build of the framework, cuBLAS and cuDNN that supports this GPU. If it does, \
             pad the sides of the matrices to multiples of 8.",
        ),
    };
    let (slowest, _) = fixed.iter().max_by_key(|(kernel, _)| kernel.span.duration())?;
    let shapes = shapes_of(device.origins, &slowest.origin);
    Some(Fault {
        cause: Cause::FallbackKernel,
        subject: "Products and convolutions in a library's fallback kernels".to_owned(),
        detail: format!(
            " The longest is {}, which {why}.{}",
            longest(device, &fixed)?,
            clause(" The slowest call is ", shapes, "."),
        ),
        remedy: remedy.to_owned(),
        assumption: format!("The library's usual kernel is {} times as fast.", chief.factor()),
        fixed,
    })
}

pub fn layout_conversion<'a>(device: &Device, kernels: &'a [Kernel<'a>]) -> Option<Fault<'a>> {
    let converting = kernels.iter().filter(|kernel| kernel.operation == Operation::Layout);
    let fixed: Vec<_> = converting.map(|kernel| (kernel, Nanos::ZERO)).collect();
    let remedy = match device.framework {
        Framework::PyTorch => {
            "Keep the model and its input in NHWC, with `.to(memory_format=torch.channels_last)`."
        }
        _ => {
            "Keep the tensors in NHWC, with a multiple of 8 channels, as the tensor cores read them."
        }
    };
    Some(Fault {
        cause: Cause::LayoutConversion,
        subject: "Converting tensors to and from the layout of the convolutions".to_owned(),
        detail: format!(" The longest is {}.", longest(device, &fixed)?),
        remedy: remedy.to_owned(),
        assumption: "The conversions go away, and the other kernels take as long as now."
            .to_owned(),
        fixed,
    })
}
