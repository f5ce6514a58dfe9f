//! Sums the kernels' time by operator, module, range, line and class.

use std::cmp::Reverse;
use std::hash::Hash;

use indexmap::IndexMap;
use ridgeline_model::trace::{FrameId, Span, SpanId, TrackKind};
use ridgeline_model::{GpuTime, GpuTimeRow, Nanos, TimeRange};
use ridgeline_names::ranges::module_class;
use rustc_hash::FxBuildHasher;

use crate::origins::{Origins, Scope};
use crate::work::{clipped, is_within};

/// How many rows a list keeps besides the operators', which keeps a report small.
const MOST_ROWS: usize = 1000;

/// The operators' rows and the other splits, of some kernels and of the ranges within `window`.
pub(crate) fn split(
    origins: &Origins,
    kernels: impl Iterator<Item = (SpanId, Span)>,
    window: Option<TimeRange>,
) -> (Vec<GpuTimeRow>, GpuTime) {
    let trace = origins.trace;
    let [mut operators, mut modules, mut layers, mut ranges, mut classes] =
        std::array::from_fn(|_| Rows::<&str>::default());
    let mut lines = Rows::<FrameId>::default();
    let mut is_counted = vec![false; trace.spans.len()];
    let mut is_new = |id: SpanId| !std::mem::replace(&mut is_counted[id.index()], true);
    let mut time = GpuTime::default();
    for (id, span) in kernels.filter(|(_, span)| span.kind.is_compute()) {
        let origin = origins.of(id);
        let kernel = Kernel { id, range: span.range(), is_backward: origin.forward.is_some() };
        time.total_ns += span.duration();
        if origin.operator.is_none() {
            time.outside_operators_ns += span.duration();
        }
        // A captured operator runs again with each replay, so its calls are counted by replay.
        let replay = span.launch.filter(|launch| Some(*launch) != origin.call);
        for (depth, (scope, name)) in origins.around(origin.call, Scope::Operator).enumerate() {
            let row = operators.add(name, Kernel { is_backward: false, ..kernel }, depth == 0);
            row.count_call(scope, replay, &mut is_new);
        }
        let forward = origin.forward.and_then(|id| origins.scope(id)).map(|(_, name)| name);
        let outer = origins.around(origin.forward, Scope::Operator);
        for name in forward.into_iter().chain(outer.map(|(_, name)| name)) {
            let row = operators.0.entry(name).or_default();
            if row.last_backward.replace(id) != Some(id) {
                row.row.backward_ns += span.duration();
            }
        }
        for (depth, (scope, name)) in origins.modules(&origin).enumerate() {
            let layer = layers.add(name, kernel, depth == 0);
            let is_call = layer.count_call(scope, replay, &mut is_new);
            modules.add(module_class(name), kernel, depth == 0).row.count += u64::from(is_call);
        }
        for (depth, (_, name)) in origins.ranges(id).enumerate() {
            ranges.add(name, kernel, depth == 0);
        }
        if let Some(line) = origins.stack(&origin).and_then(|stack| origins.line(stack)) {
            lines.add(trace[line].frame, kernel, true).row.count += 1;
        }
        classes.add(origins.operation(&span, &origin).class(), kernel, true).row.count += 1;
    }
    add_host_time(origins, &mut ranges, window);
    let own = |name: &str| name.to_owned();
    let place = |frame: FrameId| {
        let frame = trace.code_frame(frame);
        frame.place().map_or(frame.function.clone(), |place| format!("{place} {}", frame.function))
    };
    time.modules = modules.finish(own, MOST_ROWS);
    time.layers = layers.finish(own, MOST_ROWS);
    time.ranges = ranges.finish(own, MOST_ROWS);
    time.lines = lines.finish(place, MOST_ROWS);
    time.classes = classes.finish(own, MOST_ROWS);
    let mut operators = operators.finish(own, usize::MAX);
    operators.sort_by_key(|row| Reverse(row.gpu_ns));
    (operators, time)
}

/// A range that launches nothing, as a prover's synthesis, has a row too.
fn add_host_time<'a>(origins: &Origins<'a>, ranges: &mut Rows<&'a str>, window: Option<TimeRange>) {
    let trace = origins.trace;
    for (id, span) in trace.spans_with_ids() {
        if let Some((Scope::Range, name)) = origins.scope(id)
            && trace[span.track].kind == TrackKind::Thread
            && is_within(span, window)
        {
            let (row, range) =
                (&mut ranges.0.entry(name).or_default().row, clipped(span, window).range());
            row.count += 1;
            *row.host_ns.get_or_insert_default() += range.duration();
            if row.total_ns == Nanos::ZERO && range.duration() >= row.longest.duration() {
                row.longest = range;
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Kernel {
    id: SpanId,
    range: TimeRange,
    is_backward: bool,
}

#[derive(Default)]
struct Tally {
    row: GpuTimeRow,
    /// The last kernels that were added, since scopes of one name can nest.
    last: Option<SpanId>,
    last_backward: Option<SpanId>,
    /// The last captured call that was counted, with its replay.
    last_replayed: Option<(SpanId, SpanId)>,
}

impl Tally {
    /// Counts a call unless an earlier kernel has, and says whether it did.
    fn count_call(
        &mut self,
        call: SpanId,
        replay: Option<SpanId>,
        is_new: &mut impl FnMut(SpanId) -> bool,
    ) -> bool {
        let counts = match replay {
            Some(replay) => self.last_replayed.replace((call, replay)) != Some((call, replay)),
            None => is_new(call),
        };
        self.row.count += u64::from(counts);
        counts
    }
}

struct Rows<K>(IndexMap<K, Tally, FxBuildHasher>);

impl<K> Default for Rows<K> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<K: Hash + Eq> Rows<K> {
    fn add(&mut self, key: K, kernel: Kernel, is_own: bool) -> &mut Tally {
        let tally = self.0.entry(key).or_default();
        let (row, time) = (&mut tally.row, kernel.range.duration());
        if tally.last.replace(kernel.id) != Some(kernel.id) {
            if row.total_ns == Nanos::ZERO || time > row.longest.duration() {
                row.longest = kernel.range;
            }
            row.total_ns += time;
            row.gpu_ns += if is_own { time } else { Nanos::ZERO };
            row.backward_ns += if kernel.is_backward { time } else { Nanos::ZERO };
        }
        tally
    }

    fn finish(self, name: impl Fn(K) -> String, most: usize) -> Vec<GpuTimeRow> {
        let named = |(key, tally): (K, Tally)| GpuTimeRow { name: name(key), ..tally.row };
        let mut rows: Vec<_> = self.0.into_iter().map(named).collect();
        rows.sort_by_key(|row| Reverse((row.total_ns, row.host_ns)));
        rows.truncate(most);
        rows
    }
}
