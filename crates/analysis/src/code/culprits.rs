//! The functions with most of some time, and the library calls in which they spend it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ridgeline_model::trace::{FrameId, Language, StackId};
use ridgeline_model::{CodeFrame, Culprit, Nanos, Trace};
use ridgeline_names::frames::{is_anonymous, may_define_model, package};

use super::{Function, function_of};
use crate::host::Host;

/// How many functions a finding names.
const MOST_CULPRITS: usize = 5;
/// The share of the time below which a function is not named.
const MINOR: f64 = 0.05;
/// The share of its caller's time from which a library's function stands for all of it.
const NEARLY_ALL: f64 = 0.8;
/// The share of a culprit's time from which a call is worth naming.
const NOTABLE: f64 = 0.3;

/// Time by stack.
type Times = BTreeMap<StackId, Nanos>;

/// A culprit, with what a sentence says of it.
pub(crate) struct Suspect {
    pub culprit: Culprit,
    /// The user's frame around a culprit that is a library's.
    pub caller: Option<CodeFrame>,
    /// The library function that the culprit calls for most of its time.
    pub entry: Option<CodeFrame>,
    /// The function under that with most self time, and that time.
    pub hot: Option<(CodeFrame, Nanos)>,
    /// The deepest function under the culprit that has most of its time with what it calls.
    pub deep: Option<(CodeFrame, Nanos)>,
}

/// The user's innermost functions in `times`, most time first. A line for which `is_whole_program`
/// holds, such as a call of a trainer, says nothing, so the library's own function is named for it.
pub(crate) fn suspects(
    host: &Host,
    times: &Times,
    is_whole_program: impl Fn(StackId) -> bool,
) -> Vec<Suspect> {
    let trace = host.trace;
    let total: Nanos = times.values().copied().sum();
    let mut groups: BTreeMap<Option<Function>, Times> = BTreeMap::new();
    for (stack, time) in times {
        let function = host.meaning(*stack).user.map(|user| function_of(trace, trace[user].frame));
        groups.entry(function).or_default().insert(*stack, *time);
    }
    let suspect = |times: Times| {
        let user =
            heaviest(times.iter().map(|(stack, time)| (host.meaning(*stack).user, *time)))?.0;
        let in_library = match user {
            Some(user) if !is_whole_program(user) => None,
            Some(user) if trace[trace[user].frame].language == Language::Python => {
                // A framework's own functions say less than the line that calls them.
                deepest_with_nearly_all(trace, &times, Some(user)).filter(|stack| {
                    trace[trace[*stack].frame].file.is_some_and(|it| may_define_model(&trace[it]))
                })
            }
            _ => deepest_with_nearly_all(trace, &times, user),
        };
        let caller =
            user.filter(|_| in_library.is_some()).map(|it| trace.code_frame(trace[it].frame));
        Some(Suspect { caller, ..Suspect::new(host, &times, in_library.or(user)?)? })
    };
    let mut all: Vec<Suspect> = groups.into_values().filter_map(suspect).collect();
    all.retain(|suspect| suspect.culprit.ns.share_of(total) >= MINOR);
    all.sort_by_key(|suspect| Reverse(suspect.culprit.ns));
    all.truncate(MOST_CULPRITS);
    all
}

impl Suspect {
    /// The function at the top of `own`, with those of `times` that pass through it.
    fn new(host: &Host, times: &Times, own: StackId) -> Option<Self> {
        let trace = host.trace;
        let function = function_of(trace, trace[own].frame);
        // Each stack's frames below the function's innermost call, outermost first.
        let below = |(stack, time): (&StackId, &Nanos)| {
            let frames: Vec<FrameId> = trace.frames_of(*stack).collect();
            let depth = frames.iter().position(|frame| function_of(trace, *frame) == function)?;
            Some((*stack, frames[..depth].iter().rev().copied().collect::<Vec<_>>(), *time))
        };
        let through: Vec<_> = times.iter().filter_map(below).collect();
        let ns: Nanos = through.iter().map(|(.., time)| *time).sum();
        let is_named = |frame: &&FrameId| !is_anonymous(&trace[trace[**frame].function]);
        let leading = |pick: &dyn Fn(StackId, &[FrameId]) -> Option<FrameId>| {
            let picked = || {
                through.iter().filter_map(|(it, frames, time)| Some((pick(*it, frames)?, *time)))
            };
            let (function, time) =
                heaviest(picked().map(|(it, time)| (function_of(trace, it), time)))?;
            let (frame, _) =
                heaviest(picked().filter(|(it, _)| function_of(trace, *it) == function))?;
            (time.share_of(ns) >= NOTABLE).then(|| (trace.code_frame(frame), time))
        };
        let entry =
            leading(&|_, frames| frames.iter().find(is_named).copied()).map(|(frame, _)| frame);
        let is_awake = |stack: StackId| !host.meaning(stack).sleeps();
        let hot =
            leading(&|it, frames| frames.iter().rfind(is_named).copied().filter(|_| is_awake(it)));
        let awake = through.iter().filter(|(stack, ..)| is_awake(*stack));
        let paths = awake.map(|(_, frames, time)| (frames.iter().filter(is_named).copied(), *time));
        let deep =
            deepest_with_most(trace, paths, ns).map(|(it, time)| (trace.code_frame(it), time));
        let is_news = |(it, _): &(CodeFrame, Nanos)| {
            entry.as_ref().is_none_or(|own| own.function != it.function)
        };
        let at_line =
            through.iter().filter(|(stack, ..)| prefixes(trace, *stack).any(|it| it == own));
        let (stack, _) = heaviest(at_line.map(|(stack, _, time)| (*stack, *time)))?;
        let mut stack: Vec<CodeFrame> =
            trace.frames_of(stack).map(|it| trace.code_frame(it)).collect();
        stack.reverse();
        Some(Self {
            culprit: Culprit { frame: trace.code_frame(trace[own].frame), ns, stack },
            caller: None,
            hot: hot.filter(is_news),
            deep: deep.filter(is_news),
            entry,
        })
    }
}

/// Of the functions on `paths` that have over half of `total`, the one that lies deepest on average.
fn deepest_with_most(
    trace: &Trace,
    paths: impl Iterator<Item = (impl Iterator<Item = FrameId>, Nanos)>,
    total: Nanos,
) -> Option<(FrameId, Nanos)> {
    let mut tallies: BTreeMap<Function, (FrameId, Nanos, f64)> = BTreeMap::new();
    for (frames, time) in paths {
        let mut seen = BTreeSet::new();
        for (depth, frame) in frames.enumerate() {
            let function = function_of(trace, frame);
            if seen.insert(function) {
                let (_, own, depths) = tallies.entry(function).or_insert((frame, Nanos::ZERO, 0.0));
                (*own, *depths) = (*own + time, *depths + depth as f64 * time.as_f64());
            }
        }
    }
    let depth = |(_, time, depths): &(FrameId, Nanos, f64)| depths / time.as_f64();
    let most = tallies.into_values().filter(|(_, time, _)| time.share_of(total) > 0.5);
    most.max_by(|a, b| depth(a).total_cmp(&depth(b))).map(|(frame, time, _)| (frame, time))
}

/// The deepest named function, of the package that `user` calls, that has nearly all of `times`.
fn deepest_with_nearly_all(trace: &Trace, times: &Times, user: Option<StackId>) -> Option<StackId> {
    let total: Nanos = times.values().copied().sum();
    let mut by_function: BTreeMap<Function, Nanos> = BTreeMap::new();
    let below = |stack: StackId| {
        prefixes(trace, stack).take_while(move |it| !trace[trace[*it].frame].is_users)
    };
    for (stack, time) in times {
        let mut functions: Vec<_> =
            below(*stack).map(|it| function_of(trace, trace[it].frame)).collect();
        functions.sort_unstable();
        functions.dedup();
        functions
            .into_iter()
            .for_each(|function| *by_function.entry(function).or_default() += *time);
    }
    let has_nearly_all = |stack: &StackId| {
        let frame = trace[*stack].frame;
        by_function[&function_of(trace, frame)].share_of(total) >= NEARLY_ALL
            && !is_anonymous(&trace[trace[frame].function])
    };
    // The stack that passes through most of those functions, and of several the longest in time.
    let paths = times
        .iter()
        .map(|(stack, time)| (below(*stack).filter(has_nearly_all).count(), *time, *stack));
    let (.., path) = paths.max()?;
    let package_of = |stack: StackId| package(&trace[trace[trace[stack].frame].file?]);
    let called = user.and_then(|_| package_of(below(path).last()?));
    below(path)
        .filter(has_nearly_all)
        .find(|stack| called.is_none() || package_of(*stack) == called)
}

/// A stack and each of its callers'.
fn prefixes(trace: &Trace, stack: StackId) -> impl Iterator<Item = StackId> {
    std::iter::successors(Some(stack), |id| trace[*id].parent)
}

/// The key with most time in all, and that time.
fn heaviest<K: Ord>(times: impl Iterator<Item = (K, Nanos)>) -> Option<(K, Nanos)> {
    let mut totals: BTreeMap<K, Nanos> = BTreeMap::new();
    times.for_each(|(key, time)| *totals.entry(key).or_default() += time);
    totals.into_iter().max_by_key(|(_, time)| *time)
}
