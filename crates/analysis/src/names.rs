//! What the names in a trace mean, each looked up once.

use std::sync::OnceLock;

use ridgeline_model::Trace;
use ridgeline_model::trace::{Span, SpanKind};
use ridgeline_names::operations::Operation;
use ridgeline_names::ranges::{self, Locking};
use ridgeline_names::{Call, KernelClass, has_any_word, has_word};

/// What one name means, as each kind of span that has it.
#[derive(Clone, Debug, Default)]
struct Meaning {
    call: OnceLock<Call>,
    class: OnceLock<KernelClass>,
    operation: OnceLock<Operation>,
    compiles: OnceLock<bool>,
    loads_data: OnceLock<bool>,
    /// Old PyTorch files list their annotations, which all have a `#` in their name, as operators.
    annotates: OnceLock<bool>,
    holds_stream: OnceLock<bool>,
    drains_device: OnceLock<bool>,
    locking: OnceLock<Option<Locking>>,
}

/// The meanings of a trace's names.
pub(crate) struct Names<'a> {
    trace: &'a Trace,
    meanings: Vec<Meaning>,
}

impl<'a> Names<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        Self { trace, meanings: vec![Meaning::default(); trace.strings.len()] }
    }

    /// What an API call does.
    pub fn call(&self, span: &Span) -> Call {
        self.look_up(span, |meaning| &meaning.call, Call::of)
    }

    /// Whether a call makes a stream's later work wait, for an event or for a host callback.
    pub fn holds_stream(&self, call: &Span) -> bool {
        let holds =
            |name: &str| Call::of(name) == Call::HostCallback || has_word(name, "streamwait");
        self.look_up(call, |meaning| &meaning.holds_stream, holds)
    }

    /// Whether a call waits for all of a GPU's streams.
    pub fn drains_device(&self, call: &Span) -> bool {
        let drains = |name: &str| match Call::of(name) {
            Call::Wait => has_any_word(name, &["device", "ctx", "thread"]),
            class => class == Call::Free,
        };
        self.look_up(call, |meaning| &meaning.drains_device, drains)
    }

    /// Whether a span is a kernel that moves data between GPUs, and spins while it waits for them.
    pub fn communicates(&self, span: &Span) -> bool {
        span.kind == SpanKind::Kernel
            && self.look_up(span, |meaning| &meaning.class, KernelClass::of)
                == KernelClass::Communication
    }

    /// What a kernel or an operator computes, by its name alone.
    pub fn operation(&self, span: &Span) -> Operation {
        self.look_up(span, |meaning| &meaning.operation, Operation::of)
    }

    /// Whether a host span's name says that it compiles or loads code.
    pub fn compiles(&self, span: &Span) -> bool {
        self.look_up(span, |meaning| &meaning.compiles, ranges::compiles)
    }

    /// Whether a range is a data loader's.
    pub fn loads_data(&self, span: &Span) -> bool {
        self.look_up(span, |meaning| &meaning.loads_data, ranges::loads_data)
    }

    /// Whether the program's author named a span.
    pub fn is_users_range(&self, span: &Span) -> bool {
        span.kind == SpanKind::Range
            || (span.kind == SpanKind::Operator
                && self.look_up(span, |meaning| &meaning.annotates, |name| name.contains('#')))
    }

    /// A span's kind, taking a range that is named as a wait or as holding a lock at its word.
    pub fn kind(&self, span: &Span) -> SpanKind {
        let locking = match span.kind {
            SpanKind::Range => self.look_up(span, |meaning| &meaning.locking, Locking::of_range),
            SpanKind::Function => Locking::of_function(self.trace.name(span)),
            _ => None,
        };
        match locking {
            Some(Locking::LockWait) => SpanKind::LockWait,
            Some(Locking::LockHeld) => SpanKind::LockHeld,
            Some(Locking::BarrierWait) => SpanKind::BarrierWait,
            None => span.kind,
        }
    }

    fn look_up<T: Copy>(
        &self,
        span: &Span,
        cell: impl Fn(&Meaning) -> &OnceLock<T>,
        read: impl Fn(&str) -> T,
    ) -> T {
        *cell(&self.meanings[span.name.index()]).get_or_init(|| read(self.trace.name(span)))
    }
}
