//! Sums up a set of stalls: how long, under which names, and where to look.

use std::cmp::Reverse;
use std::hash::Hash;

use ridgeline_model::text::listed;
use ridgeline_model::trace::{Span, SpanId, SpanKind, TrackId};
use ridgeline_model::{Nanos, TimeRange, Trace};
use ridgeline_names::ranges::phase_name;
use rustc_hash::FxHashMap;

use crate::stalls::Stall;
use crate::words::quoted;

/// How many places a finding points at.
const EVIDENCE: usize = 8;
/// Stalls this close are seen together on a timeline.
const ADJACENT: Nanos = Nanos(20_000);
/// The share of a total below which a name is left out of a sentence.
const MINOR: f64 = 0.1;

/// Some of a device's stalls, in time order.
pub(super) struct Blame<'a> {
    trace: &'a Trace,
    pub stalls: Vec<&'a Stall>,
    pub total: Nanos,
}

impl<'a> Blame<'a> {
    pub fn new(trace: &'a Trace, stalls: Vec<&'a Stall>) -> Self {
        let total = stalls.iter().map(|stall| stall.range.duration()).sum();
        Self { trace, stalls, total }
    }

    /// The chosen ones among them.
    pub fn those(&self, chosen: impl Fn(&Stall) -> bool) -> Self {
        Self::new(self.trace, self.stalls.iter().copied().filter(|stall| chosen(stall)).collect())
    }

    /// The keys that hold a notable part of the time, most first, at most three.
    pub fn leading<K: Hash + Ord>(&self, key: impl Fn(&'a Stall) -> Option<K>) -> Vec<(K, Nanos)> {
        let mut totals: FxHashMap<K, Nanos> = FxHashMap::default();
        for stall in &self.stalls {
            if let Some(key) = key(stall) {
                *totals.entry(key).or_default() += stall.range.duration();
            }
        }
        let mut leading: Vec<_> =
            totals.into_iter().filter(|(_, time)| time.share_of(self.total) >= MINOR).collect();
        leading.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        leading.truncate(3);
        leading
    }

    /// The leading names of one of each stall's spans: "`load` (3 ms) and `parse` (1 ms)".
    pub fn names(&self, span: impl Fn(&Stall) -> Option<SpanId>) -> Option<String> {
        // A wait that is only a sampled state has no name worth giving.
        let is_named = |span: &&Span| span.kind != SpanKind::BlockedOnFutex;
        let name = |stall: &'a Stall| {
            Some(phase_name(self.trace.name(Some(&self.trace[span(stall)?]).filter(is_named)?)))
        };
        let leading = self.leading(name);
        let named = leading.iter().map(|(_, time)| *time).sum::<Nanos>().share_of(self.total);
        let is_all = leading.len() == 1 && named >= 1.0 - MINOR;
        let item = |(name, time): &(&str, Nanos)| match is_all {
            true => quoted(name),
            false => format!("{} ({time})", quoted(name)),
        };
        let rest = (named < 0.5).then(|| "others".to_owned());
        (!leading.is_empty()).then(|| listed(leading.iter().map(item).chain(rest), "and"))
    }

    /// The label of the thread that holds most of the time.
    pub fn thread(&self, thread: impl Fn(&Stall) -> Option<TrackId>) -> Option<String> {
        self.leading(thread).first().map(|(thread, _)| quoted(&self.trace[*thread].label()))
    }

    /// Where the stalls are densest.
    pub fn evidence(&self) -> Vec<TimeRange> {
        densest(self.stalls.iter().map(|stall| stall.range))
    }
}

/// The clusters that hold most time, of ranges that come in order of their start.
pub(super) fn densest(ranges: impl IntoIterator<Item = TimeRange>) -> Vec<TimeRange> {
    let mut clusters: Vec<(TimeRange, Nanos)> = Vec::new();
    for range in ranges {
        match clusters.last_mut() {
            Some((cluster, time)) if range.start - cluster.end <= ADJACENT => {
                *cluster = cluster.hull(range);
                *time += range.duration();
            }
            _ => clusters.push((range, range.duration())),
        }
    }
    clusters.sort_by_key(|(_, time)| Reverse(*time));
    clusters.into_iter().take(EVIDENCE).map(|(cluster, _)| cluster).collect()
}
