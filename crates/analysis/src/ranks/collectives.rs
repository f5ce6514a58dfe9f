//! The table of collectives.

use std::cmp::Reverse;

use ridgeline_model::{Collective, Nanos, TimeRange};
use rustc_hash::FxHashMap;

use super::Member;
use super::operation::Operation;

/// How many rows the table has at most. A job whose sizes all differ would have one for each call.
const MOST_ROWS: usize = 200;

/// Sums over all ranks.
#[derive(Default)]
struct Totals {
    gpus: Vec<usize>,
    count: u64,
    time: Nanos,
    /// The time of the kernels that the window does not cut, after the last rank had joined.
    moving: (u64, Nanos),
    waiting: Option<Nanos>,
    hidden: Nanos,
    longest: TimeRange,
}

/// Each operation and size, most time first.
pub(crate) fn table(members: &[Member]) -> Vec<Collective> {
    let mut rows: FxHashMap<Operation, Totals> = FxHashMap::default();
    for (gpu, member) in members.iter().enumerate() {
        for kernel in &member.kernels {
            let row = rows.entry(member.kinds[kernel.kind as usize].operation()).or_default();
            let time = kernel.range.duration();
            if row.gpus.last() != Some(&gpu) {
                row.gpus.push(gpu);
            }
            row.count += 1;
            row.time += time;
            row.hidden += kernel.hidden;
            row.waiting = row.waiting.into_iter().chain(kernel.waited).reduce(|a, b| a + b);
            if !kernel.is_cut {
                row.moving =
                    (row.moving.0 + 1, row.moving.1 + time - kernel.waited.unwrap_or_default());
            }
            if time >= row.longest.duration() {
                row.longest = kernel.range;
            }
        }
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|(operation, row)| (Reverse(row.time.0 / row.gpus.len() as i64), *operation));
    rows.into_iter().take(MOST_ROWS).map(|(operation, totals)| row(operation, &totals)).collect()
}

fn row(operation: Operation, totals: &Totals) -> Collective {
    let each = |time: Nanos| Nanos(time.0 / totals.gpus.len() as i64);
    let (count, moving) = totals.moving;
    let moved = operation.bytes.filter(|_| moving > Nanos::ZERO);
    let rate = moved.map(|bytes| bytes as f64 * count as f64 / moving.as_f64() * 1e9);
    Collective {
        name: operation.name.to_owned(),
        bytes: operation.bytes,
        ranks: operation.ranks,
        count: totals.count.div_ceil(totals.gpus.len() as u64),
        time_ns: each(totals.time),
        algorithm_bytes_per_second: rate,
        bus_bytes_per_second: rate.zip(operation.bus_factor()).map(|(rate, factor)| rate * factor),
        wait_ns: totals.waiting.map(each),
        overlap: totals.hidden.share_of(totals.time),
        longest: totals.longest,
    }
}
