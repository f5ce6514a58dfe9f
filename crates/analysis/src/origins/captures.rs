//! Ties the kernels of a replayed graph to the calls that captured them.
//!
//! Only the tracer says which call made which node. In other traces a replay fits a capture that has
//! as many launches, with the same kernels in the same order where the calls name theirs, as ROCm's do.

use std::collections::BTreeMap;

use ridgeline_model::Nanos;
use ridgeline_model::trace::{EdgeKind, ProcessId, SpanId, SpanKind, Symbol};
use ridgeline_names::Call;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Origins;

/// How many captures of one length are looked at, which keeps time linear.
const MOST_CANDIDATES: usize = 4096;

/// The call that captured a kernel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Captured {
    pub call: SpanId,
    pub doubts_shapes: bool,
}

struct Capture {
    process: ProcessId,
    launches: Vec<SpanId>,
}

/// The captures that a replay fits, which all have the same operators.
struct Fit {
    captures: Vec<usize>,
    doubts_shapes: bool,
}

/// The capturing call of each kernel that has one.
pub(super) fn match_replays(origins: &Origins) -> FxHashMap<SpanId, Captured> {
    let trace = origins.trace;
    let recorded = trace.edges.iter().filter(|edge| edge.kind == EdgeKind::Capture);
    let recorded =
        recorded.map(|edge| (edge.to, Captured { call: edge.from, doubts_shapes: false }));
    let (captures, mut found) = (captures(origins), FxHashMap::from_iter(recorded));
    if captures.is_empty() {
        return found;
    }
    let mut by_length: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for (position, capture) in captures.iter().enumerate() {
        by_length.entry(capture.launches.len()).or_default().push(position);
    }
    let mut replays: BTreeMap<SpanId, Vec<SpanId>> = BTreeMap::new();
    for (id, span) in trace.spans_with_ids().filter(|(_, span)| span.kind == SpanKind::Kernel) {
        let is_replay =
            |call: &SpanId| origins.blamed.host.names.call(&trace[*call]) == Call::GraphLaunch;
        if let Some(call) = span.launch.filter(is_replay).filter(|_| !found.contains_key(&id)) {
            replays.entry(call).or_default().push(id);
        }
    }
    let key = trace.strings.iter().position(|text| text == "kernel").map(Symbol::new);
    let mut fits: FxHashMap<(ProcessId, Vec<Symbol>), Option<Fit>> = FxHashMap::default();
    let mut previous: FxHashMap<ProcessId, usize> = FxHashMap::default();
    for (call, kernels) in replays {
        let process = trace[trace[call].track].process;
        let Some(candidates) =
            by_length.get(&kernels.len()).filter(|it| it.len() <= MOST_CANDIDATES)
        else {
            continue;
        };
        let names = kernels.iter().map(|id| trace[*id].name).collect();
        let fit = fits.entry((process, names)).or_insert_with(|| {
            let fitting = candidates.iter().copied();
            let fitting = fitting.filter(|at| is_fit(origins, key, &captures[*at], &kernels));
            let (own, others): (Vec<_>, Vec<_>) =
                fitting.partition(|at| captures[*at].process == process);
            agreeing(origins, &captures, if own.is_empty() { others } else { own })
        });
        let Some(fit) = fit else { continue };
        // The pieces of a model are captured and replayed in one order.
        let next = previous.get(&process).map(|at| at + 1);
        let chosen = next.filter(|at| fit.captures.binary_search(at).is_ok());
        let chosen = chosen.unwrap_or(fit.captures[0]);
        previous.insert(process, chosen);
        let captured = |call: &SpanId| Captured { call: *call, doubts_shapes: fit.doubts_shapes };
        found.extend(kernels.into_iter().zip(captures[chosen].launches.iter().map(captured)));
    }
    found
}

/// Every capture that was traced from its beginning to its end, with the launches that did not run.
fn captures(origins: &Origins) -> Vec<Capture> {
    let (trace, names) = (origins.trace, &origins.blamed.host.names);
    let (mut all, mut open) = (Vec::new(), FxHashMap::<ProcessId, Vec<SpanId>>::default());
    let mut launching_until = vec![Nanos(i64::MIN); trace.tracks.len()];
    for (id, span) in trace.spans_with_ids().filter(|(_, span)| span.kind == SpanKind::Api) {
        let process = trace[span.track].process;
        match names.call(span) {
            Call::BeginCapture => drop(open.entry(process).or_default()),
            Call::EndCapture => {
                all.extend(open.remove(&process).map(|launches| Capture { process, launches }));
            }
            // The driver's launch inside the runtime's is the same one.
            Call::Launch if span.end > launching_until[span.track.index()] => {
                launching_until[span.track.index()] = span.end;
                open.entry(process).and_modify(|launches| launches.push(id));
            }
            _ => {}
        }
    }
    if !all.is_empty() {
        let ran: FxHashSet<SpanId> = trace.spans.iter().filter_map(|span| span.launch).collect();
        all.iter_mut().for_each(|capture| capture.launches.retain(|call| !ran.contains(call)));
    }
    all
}

/// `key` is the argument under which a launch names its kernel.
fn is_fit(origins: &Origins, key: Option<Symbol>, capture: &Capture, kernels: &[SpanId]) -> bool {
    let trace = origins.trace;
    let stream = trace[kernels[0]].track;
    capture.launches.iter().zip(kernels).all(|(call, kernel)| {
        let mut args = trace.detail(&trace[*call]).into_iter().flat_map(|detail| &detail.args);
        match args.find(|(name, _)| Some(*name) == key) {
            Some((_, named)) => trace[*named] == trace.name(&trace[*kernel]),
            // Branches run side by side, so their kernels start in no known order.
            None => trace[*kernel].track == stream,
        }
    })
}

/// The candidates, unless it matters to the operators or, with none, to the lines which is right.
fn agreeing(origins: &Origins, all: &[Capture], captures: Vec<usize>) -> Option<Fit> {
    let trace = origins.trace;
    let describe = |call: &SpanId| {
        let operator = origins.operators_around(*call).next().map(|id| &trace[id]);
        let stack = trace[*call].stack.filter(|_| operator.is_none());
        let line = stack.and_then(|stack| origins.line(stack)).map(|line| trace[line].frame);
        ((operator.map(|it| it.name), line), operator.and_then(|it| it.detail))
    };
    let first: Vec<_> = all[*captures.first()?].launches.iter().map(describe).collect();
    let mut doubts_shapes = false;
    for other in &captures[1..] {
        for (own, theirs) in first.iter().zip(all[*other].launches.iter().map(describe)) {
            (own.0 == theirs.0).then_some(())?;
            doubts_shapes |= own.1 != theirs.1;
        }
    }
    Some(Fit { captures, doubts_shapes })
}
