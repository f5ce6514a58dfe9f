//! From the counters of each kernel to those of the operation that launched them.

use ridgeline_analysis::stats::time_ns;
use ridgeline_model::{Measurement, Metric, Work, WorkOrigin};

use crate::measure::KernelProfile;

/// The work adds up over all launches, in the precision used most. Each kernel keeps its counters.
pub(crate) fn fold(mut kernels: Vec<Measurement>) -> KernelProfile {
    let total_time = |kernel: &Measurement| time_ns(kernel).unwrap_or(0.0) * launches(kernel);
    kernels.sort_by(|a, b| total_time(b).total_cmp(&total_time(a)));
    let amount_of = |kernel: &Measurement, amount: Option<f64>| Some(amount? * launches(kernel));
    let sum = |amount: fn(&Work) -> Option<f64>| {
        kernels.iter().map(|kernel| amount_of(kernel, amount(&kernel.work))).sum::<Option<f64>>()
    };
    let flops = |kind| -> f64 {
        let of_kernel = |kernel: &Measurement| {
            let own = kernel.all_metrics().find(|it| it.name == Metric::operations(kind));
            amount_of(kernel, own.map(|count| count.value))
        };
        kernels.iter().filter_map(of_kernel).fold(0.0, |sum, count| sum + count)
    };
    let computing = kernels.iter().filter(|kernel| kernel.work.operations > Some(0.0));
    let kinds = computing.map(|kernel| kernel.work.arithmetic);
    let most = kinds.max_by(|a, b| flops(*a).total_cmp(&flops(*b)));
    // One kernel whose FLOPs are unknown leaves the operation's unknown.
    let operations = sum(|work| work.operations).map(|_| most.map_or(0.0, flops));
    let counted = (!kernels.is_empty()).then(|| Work {
        operations,
        arithmetic: operations.and(most).flatten(),
        bytes: sum(|work| work.bytes),
        l2_bytes: sum(|work| work.l2_bytes),
        l1_bytes: sum(|work| work.l1_bytes),
        origin: WorkOrigin::Counted,
    });
    KernelProfile {
        counted,
        kernels: kernels.into_iter().flat_map(|kernel| kernel.kernels).collect(),
        listings: Vec::new(),
    }
}

fn launches(kernel: &Measurement) -> f64 {
    kernel.repetitions.iter().map(|process| process.samples_ns.len()).sum::<usize>().max(1) as f64
}
