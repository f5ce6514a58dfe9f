//! The stacks of one capture, from their taking until they are in a trace.

use std::ops::Range;
use std::path::PathBuf;

use indexmap::IndexSet;
use ridgeline_model::TimeRange;
use ridgeline_model::trace::{Sample, SpanId, TraceBuilder, TrackKind};
use ridgeline_tracer::stack::Site;
use rustc_hash::FxBuildHasher;

use crate::native::Modules;
use crate::symbols::Symbols;

/// A stack among [`Stacks`], which has no symbols yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RawStack(u32);

/// Stacks as a tree of frames, so that common prefixes are stored once.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub sites: IndexSet<Site, FxBuildHasher>,
    /// A parent, and a position in `sites`.
    nodes: IndexSet<(Option<RawStack>, u32), FxBuildHasher>,
}

impl Tree {
    pub fn intern(&mut self, sites: impl IntoIterator<Item = Site>) -> Option<RawStack> {
        sites.into_iter().fold(None, |parent, site| {
            let site = self.sites.insert_full(site).0 as u32;
            Some(RawStack(self.nodes.insert_full((parent, site)).0 as u32))
        })
    }

    /// The positions in `sites` of a stack's frames, outermost first.
    pub fn path(&self, stack: RawStack) -> Vec<usize> {
        let node = |stack: RawStack| self.nodes[stack.0 as usize];
        let nodes = std::iter::successors(Some(node(stack)), |(parent, _)| parent.map(node));
        let mut path: Vec<usize> = nodes.map(|(_, site)| site as usize).collect();
        path.reverse();
        path
    }
}

/// One thread's samples, on the tracer's clock.
#[derive(Debug)]
pub(crate) struct ThreadSamples {
    pub process: u32,
    pub thread: u32,
    pub samples: Vec<(Range<i64>, RawStack)>,
}

/// What a [`Sampler`](crate::Sampler) took, to which the stacks of calls can be added.
#[derive(Debug, Default)]
pub struct Stacks {
    pub(crate) tree: Tree,
    pub(crate) modules: Modules,
    pub(crate) threads: Vec<ThreadSamples>,
    /// The executable that the user started.
    pub(crate) program: Option<PathBuf>,
    pub(crate) warnings: Vec<String>,
    pub(crate) calls: Vec<(SpanId, RawStack)>,
}

impl Stacks {
    /// The stack of these frames, which come outermost first, unless there are none.
    pub fn intern(&mut self, sites: impl IntoIterator<Item = Site>) -> Option<RawStack> {
        self.tree.intern(sites)
    }

    /// Says that a call was made from `stack`.
    pub fn attach(&mut self, call: SpanId, stack: RawStack) {
        self.calls.push((call, stack));
    }

    /// Resolves symbols, adds the samples and gives calls their stacks. `clip` puts a time of the
    /// tracer's clock on the trace's, if it was captured. Gives warnings of what is missing.
    pub fn add_to(
        mut self,
        builder: &mut TraceBuilder,
        clip: impl Fn(Range<i64>) -> Option<TimeRange>,
    ) -> Vec<String> {
        let program = self.program.as_deref();
        let calls = self.calls.iter().map(|(_, stack)| *stack);
        let mut symbols = Symbols::resolve(&self.tree, calls, &mut self.modules, program, builder);
        for (call, stack) in self.calls {
            builder.trace[call].stack = symbols.call_stack(stack, builder);
        }
        for ThreadSamples { process, thread, samples } in self.threads {
            let mut track = None;
            for (time, stack) in samples {
                let Some(range) = clip(time).filter(|range| !range.is_empty()) else { continue };
                let Some(stack) = symbols.stack(stack, builder) else { continue };
                let track = *track.get_or_insert_with(|| {
                    let process = builder.process(0, &process.to_string());
                    builder.track(process, TrackKind::Thread, &thread.to_string())
                });
                builder.trace.samples.push(Sample { track, range, stack });
            }
        }
        self.warnings
    }
}
