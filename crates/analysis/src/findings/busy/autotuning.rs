//! Kernels that only run so that an autotuner can time them.

use ridgeline_model::report::Finding;
use ridgeline_model::trace::{StackId, TrackId};
use ridgeline_model::{Cause, Nanos, TimeRange};
use ridgeline_names::frames::Task;
use rustc_hash::FxHashMap;

use super::{Fault, Kernel, is_notable, leading, longest};
use crate::findings::evidence::Device;
use crate::intervals::Intervals;

/// Unlike the other findings about kernels, its remedy also saves the host's time.
pub fn find(device: &Device, kernels: &[Kernel]) -> Option<Finding> {
    let tunes = |stack: StackId| device.host.meaning(stack).task == Some(Task::Autotune);
    let is_trial = |it: &&Kernel| device.origins.stack(&it.origin).is_some_and(tunes);
    let fixed: Vec<_> = kernels.iter().filter(is_trial).map(|it| (it, Nanos::ZERO)).collect();
    // Tuning a kernel before its first use is start-up.
    let (name, _) = *leading(&fixed, |kernel| Some(kernel.span.name)).first()?;
    let mut since_use = kernels.iter().filter(|it| it.span.name == name).skip_while(is_trial);
    since_use.find(is_trial)?;
    let detail = format!(" The longest is {}.", longest(device, &fixed)?);

    let samples = device.trace.samples.iter().filter(|sample| tunes(sample.stack));
    let on_gpu = fixed.iter().map(|(kernel, _)| (kernel.span.track, kernel.span.range()));
    let mut ranges: FxHashMap<TrackId, Vec<TimeRange>> = FxHashMap::default();
    for (track, range) in samples.map(|sample| (sample.track, sample.range)).chain(on_gpu) {
        ranges.entry(track).or_default().push(range);
    }
    let times: FxHashMap<_, _> =
        ranges.into_iter().map(|(id, own)| (id, Intervals::union(own))).collect();
    let gain = device.gains.of_erasing(|track| times.get(&track))[device.position];
    let fault = Fault {
        cause: Cause::Autotuning,
        subject: "The trials of Triton's autotuner".to_owned(),
        detail,
        remedy: "It tunes again for each new value of its `key`: take sizes that keep changing out of \
                 that, or round them. `cache_results=True` keeps its choices from one run to the next."
            .to_owned(),
        assumption: "Every kernel is tuned before the span begins.".to_owned(),
        fixed,
    };
    is_notable(device, gain).then(|| fault.into_finding(device, gain))
}
