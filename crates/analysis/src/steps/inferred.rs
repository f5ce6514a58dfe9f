//! Steps from what repeats in a GPU's launches.
//!
//! A kernel that is launched once in each turn of a loop recurs at even distances, counted in
//! launches. The outermost such loop that holds most of the work is the program's.

use std::cmp::Reverse;

use ridgeline_model::trace::{SpanId, Symbol};
use ridgeline_model::{Nanos, StepSource, TimeRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Step, Steps, median, warm_up};
use crate::work::DeviceWork;

/// Fewer turns are no loop.
const FEWEST_TURNS: usize = 3;
/// A loop with fewer turns is as likely to be epochs or requests as steps.
const ENOUGH_TURNS: usize = 8;
/// A loop gives way to one inside it whose turn has this share of its kinds of work, with few turns
/// and with enough. A layer has fewer kinds than its model.
const SAME_KINDS: [f64; 2] = [0.7, 0.85];
/// By how much the launches of two turns may differ for them to be alike.
const ALIKE: f64 = 0.25;
/// The share of the kernel time that a loop must hold, unless it follows a long autotuning.
const MOST_WORK: f64 = 0.8;
/// A loop that lasts this long is what its program is for, whatever came before.
const LONG_LOOP: Nanos = Nanos(250_000_000);

/// One piece of work, with the totals up to and including it.
#[derive(Clone, Copy)]
struct Launch {
    name: Symbol,
    call: Option<SpanId>,
    /// When all of that work had ended.
    reached: Nanos,
    kernel_time: Nanos,
}

/// The launches of one name that recur at even distances.
struct Loop<'a> {
    /// Their positions among all launches.
    marks: &'a [usize],
    /// The usual distance between two.
    period: usize,
    /// How many more of the distances are like that than are not.
    evenness: isize,
}

pub(super) fn find(work: &DeviceWork) -> Option<Steps> {
    let launches = in_launch_order(work);
    let mut positions: FxHashMap<Symbol, Vec<usize>> = FxHashMap::default();
    for (position, launch) in launches.iter().enumerate() {
        let marks = positions.entry(launch.name).or_default();
        // What repeats inside one replay of a graph is no loop of the program's.
        if marks
            .last()
            .is_none_or(|last| launch.call.is_none() || launches[*last].call != launch.call)
        {
            marks.push(position);
        }
    }
    let mut loops: Vec<Loop> = positions.values().filter_map(|marks| Loop::new(marks)).collect();
    loops.retain(|found| found.is_the_programs(&launches, work));
    loops.sort_by_key(|found| (Reverse(found.period), found.marks[0]));
    let edges = choose(&loops, &launches)?.edges(&launches);
    let time = |edge: usize| reached(&launches, edge, work);
    let ranges = edges.windows(2).map(|pair| TimeRange::new(time(pair[0]), time(pair[1])));
    let mut list: Vec<Step> =
        ranges.filter(|range| !range.is_empty()).map(|range| Step { range, kind: None }).collect();
    let turns = Some(list.len()).filter(|turns| *turns >= FEWEST_TURNS)?;

    // Work after the last turn is part of it if it is a rare step's, such as a last checkpoint.
    let steady = &list[warm_up(&list, work)..];
    let lengths = || steady.iter().map(|step| step.range.duration());
    let rare = lengths().max()? - median(lengths());
    let (inside, after) = launches[edges[0]..].split_at(edges.last()? - edges[0]);
    let last = list.last_mut()?;
    if (work.span.end - last.range.end).as_f64() <= rare.as_f64() * 1.5 {
        let known: FxHashSet<Symbol> = inside.iter().map(|launch| launch.name).collect();
        if after.iter().all(|launch| known.contains(&launch.name)) {
            last.range.end = work.span.end;
        }
    }
    Some(Steps { source: StepSource::Inferred, list, turns, first_is_short: edges[0] == 0 })
}

fn in_launch_order(work: &DeviceWork) -> Vec<Launch> {
    let order = |(id, span): (_, ridgeline_model::trace::Span)| {
        (span.launch.map_or(span.start, |call| work.trace[call].start), id)
    };
    let mut order: Vec<_> = work.spans_with_ids().map(order).collect();
    order.sort();
    let (mut reached, mut kernel_time) = (work.span.start, Nanos::ZERO);
    let launch = |(_, id)| {
        let span = work.clipped(id);
        reached = reached.max(span.end);
        kernel_time += if span.kind.is_compute() { span.duration() } else { Nanos::ZERO };
        Launch { name: span.name, call: span.launch, reached, kernel_time }
    };
    order.into_iter().map(launch).collect()
}

/// When the first `count` launches had all ended.
fn reached(launches: &[Launch], count: usize, work: &DeviceWork) -> Nanos {
    launches[..count].last().map_or(work.span.start, |launch| launch.reached)
}

/// The outermost of `loops`, which come in that order, or one inside it that does nearly all it does.
fn choose<'a>(loops: &'a [Loop], launches: &[Launch]) -> Option<&'a Loop<'a>> {
    let levels = loops.chunk_by(|outer, inner| is_alike(outer.period, inner.period));
    let mut levels = levels.filter_map(|level| level.iter().min_by_key(|it| Reverse(it.evenness)));
    let outermost = levels.next()?;
    let share = SAME_KINDS[usize::from(outermost.marks.len() >= ENOUGH_TURNS)];
    let kinds = outermost.usual_kinds(launches);
    let is_like = |inner: &&Loop| inner.usual_kinds(launches) as f64 >= kinds as f64 * share;
    Some(levels.take_while(is_like).last().unwrap_or(outermost))
}

fn is_alike(period: usize, distance: usize) -> bool {
    period.abs_diff(distance) as f64 <= period as f64 * ALIKE
}

impl<'a> Loop<'a> {
    /// The loop that these launches mark, if most launches lie in turns of one length.
    fn new(marks: &'a [usize]) -> Option<Self> {
        let distances = || marks.windows(2).map(|pair| pair[1] - pair[0]);
        let period = Some(median(distances())).filter(|_| marks.len() >= FEWEST_TURNS)?;
        let even: usize = distances().filter(|distance| is_alike(period, *distance)).sum();
        let evenness = distances().map(|it| if is_alike(period, it) { 1 } else { -1 }).sum();
        (even * 3 > distances().sum::<usize>() * 2).then_some(Self { marks, period, evenness })
    }

    /// How many launches come before the first turn, and before the end of each. The last turn
    /// ends where the launches stop repeating those of the turn before.
    fn edges(&self, launches: &[Launch]) -> Vec<usize> {
        let after = |back: usize| launches[self.marks[self.marks.len() - back] + 1..].iter();
        let repeated = after(1).zip(after(2)).take(self.period - 1);
        let reach = 1 + repeated.take_while(|(last, earlier)| last.name == earlier.name).count();
        let limits = self.marks[1..].iter().copied().chain([launches.len()]);
        let ends = self.marks.iter().zip(limits).map(|(mark, limit)| limit.min(mark + reach));
        let mut edges: Vec<usize> = ends.collect();
        if edges[0] >= self.period || is_alike(self.period, edges[0]) {
            edges.insert(0, edges[0].saturating_sub(self.period));
        }
        edges
    }

    /// Whether the loop is what the program does, and not one phase of a job that is done once.
    fn is_the_programs(&self, launches: &[Launch], work: &DeviceWork) -> bool {
        let edges = self.edges(launches);
        let (first, last) = (edges[0], edges[edges.len() - 1]);
        let kernels =
            |count: usize| launches[..count].last().map_or(Nanos::ZERO, |it| it.kernel_time);
        let (inside, all) = (kernels(last) - kernels(first), kernels(launches.len()));
        let range = TimeRange::new(reached(launches, first, work), reached(launches, last, work));
        let is_long = range.duration() >= LONG_LOOP;
        let busy_outside = work.busy.total() - work.busy.covered(range);
        let ends_the_program = inside.share_of(all - kernels(first)) >= MOST_WORK;
        match inside.share_of(all) >= MOST_WORK {
            true => is_long || range.duration() >= busy_outside,
            false => is_long && ends_the_program && self.marks.len() >= ENOUGH_TURNS,
        }
    }

    /// How many names are launched in most turns.
    fn usual_kinds(&self, launches: &[Launch]) -> usize {
        // Each name's last turn, and how many turns have it.
        let mut seen: FxHashMap<Symbol, (usize, usize)> = FxHashMap::default();
        for (turn, pair) in (1..).zip(self.marks.windows(2)) {
            for launch in &launches[pair[0]..pair[1]] {
                let (last, count) = seen.entry(launch.name).or_default();
                *count += usize::from(std::mem::replace(last, turn) != turn);
            }
        }
        seen.values().filter(|(_, count)| count * 2 >= self.marks.len()).count()
    }
}
