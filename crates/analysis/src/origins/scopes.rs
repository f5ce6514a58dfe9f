//! The operators, modules and ranges around each of the host's spans.

use std::sync::OnceLock;

use ridgeline_model::trace::{EdgeKind, Span, SpanId, SpanKind, TrackId, TrackKind};
use ridgeline_model::{Nanos, Trace};
use ridgeline_names::ranges::{module_instance, phase_name};
use rustc_hash::FxHashMap;

use crate::host::Host;

/// A kind of span that kernels are launched in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Operator,
    Module,
    Range,
}

/// A scope's kind, and where in its span's name its own begins and ends.
type Named = Option<(Scope, usize, usize)>;

pub(super) struct Scopes<'a> {
    trace: &'a Trace,
    /// By name, what an operator, a range and a function of that name is.
    kinds: Vec<[OnceLock<Named>; 3]>,
    /// By span, the innermost scope around it; empty if the trace has no scopes.
    pub parents: Vec<Option<SpanId>>,
    /// By span, the kind of scope that it is, for walks that pass over most.
    pub of_spans: Vec<Option<Scope>>,
    /// By backward operator.
    pub forwards: FxHashMap<SpanId, SpanId>,
}

impl<'a> Scopes<'a> {
    pub fn new(host: &Host<'a>) -> Self {
        let trace = host.trace;
        let backward = trace.edges.iter().filter(|edge| edge.kind == EdgeKind::Backward);
        let mut scopes = Self {
            trace,
            kinds: vec![Default::default(); trace.strings.len()],
            parents: Vec::new(),
            of_spans: Vec::new(),
            forwards: backward.map(|edge| (edge.to, edge.from)).collect(),
        };
        scopes.of_spans = trace.spans.iter().map(|span| Some(scopes.kind(span)?.0)).collect();
        if scopes.of_spans.iter().any(Option::is_some) {
            scopes.parents = scopes.nest(host);
        }
        scopes
    }

    pub fn kind(&self, span: &Span) -> Option<(Scope, &'a str)> {
        let kinds = [SpanKind::Operator, SpanKind::Range, SpanKind::Function];
        let position = kinds.iter().position(|kind| *kind == span.kind)?;
        let name = self.trace.name(span);
        let read = || match span.kind {
            _ if let Some(own) = module_instance(name) => {
                Some((Scope::Module, name.len() - own.len(), name.len()))
            }
            SpanKind::Function => None,
            // `emit_nvtx` writes an operator as a range, with its serial numbers after its name.
            SpanKind::Range if name.contains("::") || name.contains(", op_id = ") => {
                Some((Scope::Operator, 0, name.find(", ").unwrap_or(name.len())))
            }
            // Old PyTorch files list their annotations, which all have a `#`, as operators.
            SpanKind::Operator if !name.contains('#') => Some((Scope::Operator, 0, name.len())),
            _ => Some((Scope::Range, 0, phase_name(name).len())),
        };
        let (kind, start, end) = (*self.kinds[span.name.index()][position].get_or_init(read))?;
        Some((kind, &name[start..end]))
    }

    fn nest(&self, host: &Host) -> Vec<Option<SpanId>> {
        let trace = self.trace;
        let mut parents = vec![None; trace.spans.len()];
        let mut open: Vec<Vec<(Nanos, SpanId)>> = vec![Vec::new(); trace.tracks.len()];
        // By process, the last thread that called CUDA and is not autograd's.
        let mut callers: Vec<Option<TrackId>> = vec![None; trace.processes.len()];
        for (id, span) in trace.spans_with_ids() {
            let (track, is_scope) = (&trace[span.track], self.of_spans[id.index()].is_some());
            if track.kind != TrackKind::Thread || !(is_scope || span.kind == SpanKind::Api) {
                continue;
            }
            let mut innermost = |thread: TrackId| {
                let open = &mut open[thread.index()];
                while open.pop_if(|(end, _)| *end <= span.start && *end < span.end).is_some() {}
                open.last().map(|(_, id)| *id)
            };
            let caller = &mut callers[track.process.index()];
            parents[id.index()] = innermost(span.track);
            if !host.is_autograd(span.track) {
                *caller = if span.kind == SpanKind::Api { Some(span.track) } else { *caller };
            } else if parents[id.index()].is_none() {
                // A backward pass runs inside the ranges of the thread that waits for it.
                parents[id.index()] = caller.and_then(innermost);
            }
            open[span.track.index()].extend(is_scope.then_some((span.end, id)));
        }
        parents
    }
}
