//! What launched each kernel: its operators, modules, ranges and line.

mod captures;
mod lines;
mod scopes;

pub(crate) use scopes::Scope;

use ridgeline_model::Trace;
use ridgeline_model::trace::{Span, SpanId, StackId};
use ridgeline_names::operations::Operation;
use rustc_hash::FxHashMap;

use crate::code::Blamed;
use captures::Captured;
use scopes::Scopes;

/// How many scopes around a call are looked at, which keeps time linear.
const MOST_SCOPES: usize = 256;

/// A trace's scopes and captures, ready to be asked about its kernels.
pub(crate) struct Origins<'a> {
    pub trace: &'a Trace,
    pub blamed: &'a Blamed<'a>,
    scopes: Scopes<'a>,
    /// By kernel of a replayed graph.
    captured: FxHashMap<SpanId, Captured>,
    /// By stack, its prefix that ends in the line to name.
    lines: Vec<Option<StackId>>,
}

/// Where one kernel comes from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    /// The call that launched it, or that captured it in a graph.
    pub call: Option<SpanId>,
    /// The innermost operator around that call.
    pub operator: Option<SpanId>,
    /// For a backward kernel, the forward operator.
    pub forward: Option<SpanId>,
    /// Whether the operators' shapes may be those of another graph.
    pub doubts_shapes: bool,
}

impl<'a> Origins<'a> {
    pub fn new(blamed: &'a Blamed<'a>) -> Self {
        let trace = blamed.host.trace;
        let (scopes, lines) = (Scopes::new(blamed.host), lines::of_stacks(trace));
        let mut origins = Self { trace, blamed, scopes, captured: FxHashMap::default(), lines };
        origins.captured = captures::match_replays(&origins);
        origins
    }

    /// The origin of the kernel `id`.
    pub fn of(&self, id: SpanId) -> Origin {
        let captured = self.captured.get(&id);
        let Some(call) = captured.map(|it| it.call).or(self.trace[id].launch) else {
            return Origin::default();
        };
        let mut operators = self.operators_around(call).peekable();
        Origin {
            call: Some(call),
            operator: operators.peek().copied(),
            forward: operators.find_map(|operator| self.forward_of(operator)),
            doubts_shapes: captured.is_some_and(|it| it.doubts_shapes),
        }
    }

    /// What a host span is, if it is an operator, a module's call or a range, and its name as such.
    pub fn scope(&self, id: SpanId) -> Option<(Scope, &'a str)> {
        self.scopes.kind(&self.trace[id])
    }

    /// The innermost scope around a host span.
    pub fn parent(&self, id: SpanId) -> Option<SpanId> {
        self.scopes.parents.get(id.index()).copied().flatten()
    }

    /// The forward operator of a backward one.
    pub fn forward_of(&self, operator: SpanId) -> Option<SpanId> {
        self.scopes.forwards.get(&operator).copied()
    }

    /// The scopes of one kind around a host span, innermost first.
    fn scopes_around(&self, id: Option<SpanId>, kind: Scope) -> impl Iterator<Item = SpanId> {
        let all = std::iter::successors(id.and_then(|id| self.parent(id)), |id| self.parent(*id));
        all.take(MOST_SCOPES).filter(move |id| self.scopes.of_spans[id.index()] == Some(kind))
    }

    /// The same, with their names.
    pub fn around(
        &self,
        id: Option<SpanId>,
        kind: Scope,
    ) -> impl Iterator<Item = (SpanId, &'a str)> {
        self.scopes_around(id, kind).filter_map(|id| Some((id, self.scope(id)?.1)))
    }

    /// The operators around a host span, innermost first.
    pub fn operators_around(&self, id: SpanId) -> impl Iterator<Item = SpanId> {
        self.scopes_around(Some(id), Scope::Operator)
    }

    /// A kernel's modules, innermost first. A backward kernel's are those of its forward operator.
    pub fn modules(&self, origin: &Origin) -> impl Iterator<Item = (SpanId, &'a str)> {
        self.around(origin.forward.or(origin.call), Scope::Module)
    }

    /// The ranges in which the kernel `id` was launched, innermost first.
    pub fn ranges(&self, id: SpanId) -> impl Iterator<Item = (SpanId, &'a str)> {
        self.around(self.trace[id].launch, Scope::Range)
    }

    /// The stack that launched a kernel, or that ran its forward operator.
    pub fn stack(&self, origin: &Origin) -> Option<StackId> {
        let of = |id: Option<SpanId>| self.blamed.stack_of(&self.trace[id?]);
        of(origin.forward).or_else(|| of(origin.call))
    }

    /// A stack up to the innermost line of the program or of its model.
    pub fn line(&self, stack: StackId) -> Option<StackId> {
        self.lines[stack.index()]
    }

    /// What a kernel computes. Its operator says so where its name does not, and a convolution
    /// may be made of products and transforms.
    pub fn operation(&self, kernel: &Span, origin: &Origin) -> Operation {
        use Operation::{Convolution, Other, Product, Transform};
        let names = &self.blamed.host.names;
        let of_operator = origin.operator.map(|id| names.operation(&self.trace[id]));
        match (names.operation(kernel), of_operator) {
            (Product | Transform, Some(Convolution)) => Convolution,
            (Other, Some(operation)) => operation,
            (own, _) => own,
        }
    }
}
