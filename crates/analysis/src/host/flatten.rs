//! Turns a thread's nested spans into a flat list of segments.

use ridgeline_model::trace::{SpanId, SpanKind};
use ridgeline_model::{Cause, Nanos, Trace};

use super::calls::{Calls, Effect};
use super::{Role, Segment};
use crate::names::Names;

/// A shorter span is bookkeeping between launches, not work that is worth a name, unless it is a
/// range that stands by itself.
const NAMEABLE: Nanos = Nanos(20_000);

/// What the spans that are open at one time say together.
#[derive(Clone, Copy, Debug, Default)]
struct Context {
    /// The outermost API call, of any class.
    api: Option<SpanId>,
    /// The outermost call or wait with a cause of its own, and whether it launches.
    call: Option<(SpanId, Effect, bool)>,
    /// The innermost range that launches nothing, or else the outermost such operator or function.
    quiet: Option<SpanId>,
    /// The outermost operator that launches.
    operator: Option<SpanId>,
    /// The innermost range that launches, or else the innermost such function.
    enclosing: Option<SpanId>,
    compiling: bool,
}

/// The segments of one thread, whose spans come in the trace's order. Host time is all
/// `HostWork` here; which of it is only the cost of launching is judged afterwards.
pub(super) fn flatten(trace: &Trace, calls: &Calls, spans: &[SpanId]) -> Vec<Segment> {
    let launches = spans.iter().filter(|id| calls.launches(**id, &trace[**id]));
    let mut launch_times = launches.map(|id| trace[*id].start).peekable();
    let mut flat = Flattener { trace, names: calls.names, open: Vec::new(), segments: Vec::new() };
    for &id in spans {
        let span = &trace[id];
        flat.close_until(span.start);
        if calls.names.is_users_range(span) {
            // A range outlasts the function that opens it, such as Python's `__enter__`.
            while flat.open.pop_if(|(end, _)| *end < span.end).is_some() {}
        }
        while launch_times.next_if(|time| *time < span.start).is_some() {}
        let launches = launch_times.peek().is_some_and(|time| *time < span.end);
        let context = flat.context().enter(trace, calls, id, launches);
        flat.open.push((span.end, context));
        flat.begin_segment(span.start);
    }
    flat.close_until(Nanos(i64::MAX));
    flat.segments.shrink_to_fit();
    flat.segments
}

struct Flattener<'a> {
    trace: &'a Trace,
    names: &'a Names<'a>,
    /// Each open span's end and what holds inside it, innermost last.
    open: Vec<(Nanos, Context)>,
    segments: Vec<Segment>,
}

impl Flattener<'_> {
    fn context(&self) -> Context {
        self.open.last().map(|(_, context)| *context).unwrap_or_default()
    }

    fn close_until(&mut self, time: Nanos) {
        while let Some((end, _)) = self.open.pop_if(|(end, _)| *end <= time) {
            // A span that a later one outlasted has ended unnoticed.
            while self.open.pop_if(|(outer_end, _)| *outer_end <= end).is_some() {}
            self.begin_segment(end);
        }
    }

    fn begin_segment(&mut self, start: Nanos) {
        let segment = self.context().segment(self.trace, self.names, start);
        self.segments.pop_if(|last| { last.start } >= start);
        if self.segments.last().is_none_or(|last| Segment { start, ..*last } != segment) {
            self.segments.push(segment);
        }
    }
}

impl Context {
    /// What holds inside the span `id`, which may or may not have a launch inside it.
    fn enter(mut self, trace: &Trace, calls: &Calls, id: SpanId, launches: bool) -> Self {
        let span = &trace[id];
        // A range with a launch inside is not a wait, whatever it is called; nor is an unknown call.
        let is_guess =
            |effect: &Effect| span.kind == SpanKind::Range || *effect == Effect::MAY_WAIT;
        if let Some(effect) = calls.effect(id, span).filter(|it| !(launches && is_guess(it))) {
            // The driver's own locks are part of its call; code that it loads there is not.
            let overrides = effect.cause == Cause::Compilation || span.kind == SpanKind::Overhead;
            let is_drivers = self.api.is_some() && span.kind != SpanKind::Api;
            let is_open = self.call.is_none_or(|(_, outer, _)| outer == Effect::MAY_WAIT);
            if overrides || (is_open && !is_drivers) {
                self.call = Some((id, effect, calls.launches(id, span)));
            }
        }
        let is_range = |id: SpanId| calls.names.is_users_range(&trace[id]);
        let is_outer_operator =
            span.kind == SpanKind::Operator && self.operator.is_none() && !is_range(id);
        // Frameworks emit a range for each of their operators, with its namespace in the name.
        let stands_alone = || {
            span.kind == SpanKind::Range
                && self.operator.is_none()
                && !trace.name(span).contains("::")
        };
        let is_bookkeeping = || span.duration() < NAMEABLE && !is_outer_operator && !stands_alone();
        match span.kind {
            SpanKind::Api => self.api = self.api.or(Some(id)),
            _ if self.call.is_some() || self.api.is_some() => {}
            _ if !launches && is_bookkeeping() => {}
            _ if !launches => {
                self.compiling |= calls.names.compiles(span) && span.kind != SpanKind::Function;
                if self.quiet.is_none() || is_range(id) {
                    self.quiet = Some(id);
                }
            }
            _ if is_range(id) => self.enclosing = Some(id),
            SpanKind::Operator => self.operator = self.operator.or(Some(id)),
            _ if self.enclosing.is_some_and(is_range) => {}
            _ => self.enclosing = Some(id),
        }
        self
    }

    fn segment(&self, trace: &Trace, names: &Names, start: Nanos) -> Segment {
        if let Some((call, effect, launches)) = self.call {
            return Segment {
                start,
                span: Some(call),
                within: self.quiet.or(self.operator).or(self.enclosing),
                role: if launches { Role::Launch } else { Role::Call },
                cause: effect.cause,
                waits_for_device: effect.waits_for_device,
            };
        }
        let named = self.quiet.filter(|quiet| names.is_users_range(&trace[*quiet]));
        let role = match (named, self.operator) {
            (Some(_), _) => Role::Named,
            (None, Some(_)) => Role::Dispatch,
            (None, None) => Role::Plain,
        };
        Segment {
            start,
            span: named.or(self.api).or(self.quiet).or(self.operator),
            within: self.enclosing,
            role,
            cause: if self.compiling { Cause::Compilation } else { Cause::HostWork },
            waits_for_device: false,
        }
    }
}
