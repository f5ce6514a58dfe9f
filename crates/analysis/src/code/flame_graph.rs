//! The call tree and the table of functions, by idle time, kernel time launched and host time.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::IndexMap;
use ridgeline_model::trace::{FrameId, StackId, TrackId};
use ridgeline_model::{CallNode, Code, CodeTimes, FunctionTime, Nanos, TimeRange};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Blamed, Function, function_of};
use crate::window::Window;

/// The share of every measure below which a node is left out.
const SMALLEST: f64 = 0.002;

/// A function as called through one chain of callers.
#[derive(Default)]
struct Node {
    total: CodeTimes,
    own: CodeTimes,
    children: Vec<usize>,
}

/// Nodes by their caller's position and their function. A caller comes before what it calls.
type Tree = IndexMap<(Option<usize>, Function), Node, FxBuildHasher>;

/// Where in the code the window's time went, if any of it has a stack.
pub(crate) fn flame_graph(blamed: &Blamed, window: &Window) -> Option<Code> {
    let trace = Some(blamed.host.trace).filter(|trace| !trace.stacks.is_empty())?;
    let own = by_stack(blamed, window);
    let mut total = CodeTimes::default();
    own.iter().for_each(|times| total += *times);
    if total == CodeTimes::default() {
        return None;
    }
    let mut tree = Tree::default();
    let mut node_of: Vec<usize> = Vec::with_capacity(own.len());
    for (stack, times) in trace.stacks.iter().zip(&own) {
        let parent = stack.parent.map(|parent| node_of[parent.index()]);
        let entry = tree.entry((parent, function_of(trace, stack.frame)));
        node_of.push(entry.index());
        entry.or_default().own += *times;
    }
    let mut roots = Vec::new();
    for at in (0..tree.len()).rev() {
        let own = tree[at].own;
        tree[at].total += own;
        let (times, parent) = (tree[at].total, tree.get_index(at)?.0.0);
        if let Some(parent) = parent {
            tree[parent].total += times;
        }
        let siblings = parent.map_or(&mut roots, |parent| &mut tree[parent].children);
        siblings.extend(is_notable(times, total).then_some(at));
    }
    let mut functions = functions(blamed, &own);
    let mut code = Code { total, ..Code::default() };
    let mut listed: FxHashMap<Function, usize> = FxHashMap::default();
    let mut pending: Vec<(usize, Option<usize>)> = roots.into_iter().map(|at| (at, None)).collect();
    while let Some((at, parent)) = pending.pop() {
        let ((_, key), node) = tree.get_index(at)?;
        let function = *listed.entry(*key).or_insert(code.functions.len());
        code.functions.extend(functions.swap_remove(key));
        pending.extend(node.children.iter().map(|child| (*child, Some(code.nodes.len()))));
        code.nodes.push(CallNode { parent, function, total: node.total });
    }
    // A function that is called from many places can matter although none of its calls does.
    code.functions.extend(functions.into_values().filter(|it| is_notable(it.own, total)));
    Some(code)
}

fn is_notable(times: CodeTimes, total: CodeTimes) -> bool {
    let shares = [
        times.idle_ns.share_of(total.idle_ns),
        times.gpu_ns.share_of(total.gpu_ns),
        times.host_ns.share_of(total.host_ns),
    ];
    shares.iter().any(|share| *share >= SMALLEST)
}

/// The self time of each stack.
fn by_stack(blamed: &Blamed, window: &Window) -> Vec<CodeTimes> {
    let trace = blamed.host.trace;
    let mut times = vec![CodeTimes::default(); trace.stacks.len()];
    let mut threads: BTreeSet<TrackId> = BTreeSet::new();
    for (work, stalls) in window.work.iter().zip(&window.stalls) {
        for stall in &stalls.stalls {
            blamed.divide(stall, &mut |stack, time| times[stack.index()].idle_ns += time);
            if let Some(thread) = stall.thread {
                threads.extend(blamed.others(stall, thread).into_iter().chain([thread]));
            }
        }
        for kernel in work.spans().filter(|span| span.kind.is_compute()) {
            threads.extend(kernel.launch.map(|call| trace[call].track));
            if let Some(stack) = blamed.stack_of(&kernel) {
                times[stack.index()].gpu_ns += kernel.duration();
            }
        }
    }
    let range = window.work.iter().map(|work| work.span).reduce(TimeRange::hull);
    let has_gpu = range.is_some();
    if !has_gpu {
        threads.extend(trace.samples.iter().map(|sample| sample.track));
    }
    let range = range.or(window.range).or_else(|| trace.extent()).unwrap_or_default();
    for sample in threads.into_iter().flat_map(|thread| trace.samples_of(thread, range)) {
        let during = sample.range.intersect(range).unwrap_or_default();
        // With no GPU to single threads out, the many that sleep would hide those that work.
        let states = blamed.host.states.of(sample.track).filter(|_| !has_gpu);
        times[sample.stack.index()].host_ns +=
            states.map_or(during.duration(), |states| states.running.covered(during));
    }
    times
}

/// Every function that has any time.
fn functions(
    blamed: &Blamed,
    own: &[CodeTimes],
) -> IndexMap<Function, FunctionTime, FxBuildHasher> {
    #[derive(Default)]
    struct Tally {
        times: [CodeTimes; 3],
        lines: FxHashMap<FrameId, Nanos>,
        /// The last stack that added to its total, since recursion must count once.
        last_stack: Option<usize>,
    }
    let trace = blamed.host.trace;
    let mut tallies: IndexMap<Function, Tally, FxBuildHasher> = IndexMap::default();
    for (position, times) in own.iter().enumerate().filter(|(_, it)| **it != CodeTimes::default()) {
        let mut is_above_users = false;
        let stack = StackId::new(position);
        for (depth, frame) in trace.frames_of(stack).enumerate() {
            let tally = tallies.entry(function_of(trace, frame)).or_default();
            if tally.last_stack.replace(position) != Some(position) {
                let counts = [true, depth == 0, !is_above_users];
                let sums = tally.times.iter_mut().zip(counts).filter(|(_, counts)| *counts);
                sums.for_each(|(sum, _)| *sum += *times);
                *tally.lines.entry(frame).or_default() +=
                    times.idle_ns + times.gpu_ns + times.host_ns;
            }
            is_above_users |= trace[frame].is_users;
        }
    }
    let row = |(function, tally): (Function, Tally)| {
        let (frame, _) =
            tally.lines.into_iter().max_by_key(|(frame, time)| (*time, Reverse(*frame)))?;
        let [total, own, with_libraries] = tally.times;
        Some((
            function,
            FunctionTime { frame: trace.code_frame(frame), total, own, with_libraries },
        ))
    };
    tallies.into_iter().filter_map(row).collect()
}
