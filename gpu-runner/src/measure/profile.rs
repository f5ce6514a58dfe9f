//! What the passes after the timing learn about a case's kernels.

use std::cmp::Reverse;

use indexmap::IndexMap;
use ridgeline_cuda::LoadedKernel;
use ridgeline_formats::demangle;
use ridgeline_model::kernel_name::bare_kernel;
use ridgeline_model::listing::Listing;
use ridgeline_model::trace::{LaunchShape, SpanKind};
use ridgeline_model::{KernelUse, Measurement, Nanos, Trace, Work};
use serde::{Deserialize, Serialize};

/// A pipeline may launch one kernel in hundreds of shapes.
const MOST_KERNELS: usize = 24;

/// What is added to a case's timing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelProfile {
    /// The case's kernels, most time first.
    pub kernels: Vec<KernelUse>,
    /// The work of one operation, as counters saw it.
    pub counted: Option<Work>,
    /// The source of the user's own kernels, with counters by line.
    pub listings: Vec<Listing>,
}

impl KernelProfile {
    /// The kernels of a case's trace, with what the compiler and the driver say of those in `loaded`.
    pub fn of_trace(trace: &Trace, loaded: &[LoadedKernel]) -> Self {
        let mut times: IndexMap<(&str, LaunchShape), Nanos> = IndexMap::new();
        for span in trace.spans.iter().filter(|span| span.kind == SpanKind::Kernel) {
            if let Some(shape) = trace.detail(span).and_then(|detail| detail.shape) {
                *times.entry((trace.name(span), shape)).or_default() += span.duration();
            }
        }
        times.sort_by_key(|_, time| Reverse(*time));
        let kernel = |(name, shape): (&str, LaunchShape)| {
            // Two programs may have a kernel of one name, such as a user's and its reference.
            let own = loaded.iter().rev().find(|kernel| {
                Some(kernel.resources.registers) == shape.registers
                    && demangle(&kernel.resources.name) == name
            });
            let own =
                own.or_else(|| loaded.iter().rev().find(|it| demangle(&it.resources.name) == name));
            KernelUse {
                name: name.to_owned(),
                shape,
                spill_bytes: own.map(|own| own.resources.spill_bytes),
                stated_blocks_per_sm: own.and_then(|own| {
                    own.blocks_per_sm(shape.threads().try_into().ok()?, shape.shared_bytes?)
                }),
                counters: Vec::new(),
            }
        };
        Self {
            kernels: times.into_keys().take(MOST_KERNELS).map(kernel).collect(),
            ..Self::default()
        }
    }

    /// Takes in what a later pass found. The trace's kernels stand, since it also knows spills,
    /// and gain their counters.
    pub fn extend(&mut self, later: Self) {
        self.counted = self.counted.or(later.counted);
        self.listings.extend(later.listings);
        // The profiler and the trace spell a kernel's parameters and template arguments differently.
        let key =
            |it: &KernelUse| (bare_kernel(&it.name).to_owned(), it.shape.grid, it.shape.block);
        let mut unmatched: Vec<usize> = (0..self.kernels.len()).collect();
        for new in later.kernels {
            let alike = unmatched.iter().copied().filter(|at| key(&self.kernels[*at]) == key(&new));
            let differs = |at: &usize| {
                let known = &self.kernels[*at];
                (known.name != new.name, known.shape.registers != new.shape.registers)
            };
            match alike.min_by_key(differs) {
                Some(at) => {
                    unmatched.retain(|other| *other != at);
                    self.kernels[at].counters = new.counters;
                }
                None => self.kernels.push(new),
            }
        }
        self.kernels.truncate(MOST_KERNELS);
    }

    /// Adds the profile to a timing.
    pub fn add_to(&self, measurement: &mut Measurement) {
        measurement.kernels.extend(self.kernels.iter().cloned());
        measurement.listings.extend(self.listings.iter().cloned());
        measurement.counted = measurement.counted.or(self.counted);
    }
}

#[cfg(test)]
mod tests {
    use ridgeline_model::trace::{Detail, TraceBuilder, TrackKind};
    use ridgeline_model::{Metric, TimeRange, Unit};

    use super::*;

    #[test]
    fn each_kernel_is_listed_once_for_each_shape_with_the_most_time_first() {
        let mut builder = TraceBuilder::default();
        let (process, device) = (builder.process(0, "1"), builder.device(0, 0));
        let stream = builder.track(process, TrackKind::Stream { device }, "7");
        for (blocks, start, end) in [(1, 0, 30), (64, 30, 50), (64, 50, 70)] {
            let range = TimeRange::new(Nanos(start), Nanos(end));
            let span = builder.span(stream, SpanKind::Kernel, "sum", range);
            let shape = Some(LaunchShape { grid: [blocks, 1, 1], ..LaunchShape::default() });
            builder.trace[span].detail =
                Some(builder.detail(&Detail { shape, ..Detail::default() }));
        }
        let kernels = KernelProfile::of_trace(&builder.finish(), &[]).kernels;
        assert_eq!(kernels.iter().map(|it| it.shape.blocks()).collect::<Vec<_>>(), [64, 1]);
    }

    #[test]
    fn instances_of_one_template_stay_apart_and_are_told_by_their_registers() {
        let kernel = |name: &str, registers, waves: Option<f64>| KernelUse {
            name: name.to_owned(),
            shape: LaunchShape { registers: Some(registers), ..LaunchShape::default() },
            counters: Vec::from_iter(waves.map(|it| Metric::new(Metric::WAVES, it, Unit::Count))),
            ..KernelUse::default()
        };
        let of = |kernels| KernelProfile { kernels, ..KernelProfile::default() };
        let mut profile = KernelProfile::default();
        profile.extend(of(vec![kernel("each<Mul>", 32, None), kernel("each<Silu>", 24, None)]));
        profile
            .extend(of(vec![kernel("each<b>", 24, Some(2.0)), kernel("each<a>", 32, Some(1.0))]));
        let expected = [kernel("each<Mul>", 32, Some(1.0)), kernel("each<Silu>", 24, Some(2.0))];
        assert_eq!(profile.kernels, expected);
    }

    #[test]
    fn each_traced_kernel_gains_its_own_counters() {
        let kernel = |name: &str, blocks, waves: Option<f64>| KernelUse {
            name: name.to_owned(),
            shape: LaunchShape { grid: [blocks, 1, 1], ..LaunchShape::default() },
            counters: Vec::from_iter(waves.map(|it| Metric::new(Metric::WAVES, it, Unit::Count))),
            ..KernelUse::default()
        };
        let of = |kernels| KernelProfile { kernels, ..KernelProfile::default() };
        let traced = "void sum<4>(float const*)";
        let mut profile = of(vec![kernel(traced, 64, None), kernel(traced, 1, None)]);
        let counted = "void sum<(int)4>(const float *)";
        profile.extend(of(vec![kernel(counted, 1, Some(0.1)), kernel(counted, 64, Some(2.0))]));
        assert_eq!(profile.kernels, [kernel(traced, 64, Some(2.0)), kernel(traced, 1, Some(0.1))]);
    }
}
