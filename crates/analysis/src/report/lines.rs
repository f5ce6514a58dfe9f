//! The worst lines of a case's kernels.

use std::cmp::Reverse;

use ridgeline_model::listing::{LineCounters, LineFigures, LineReport, Listing};

/// How many lines are kept for their stall samples, and how many for each fault.
const STALLED: usize = 5;
const FAULTY: usize = 3;

/// The lines to look at first, most stall samples first.
pub(super) fn worst(listing: &Listing) -> Vec<LineReport> {
    let report = |file: Option<&String>, line, text: Option<&String>, counters: &LineCounters| {
        let line = LineReport {
            kernel: listing.kernel.clone(),
            file: file.cloned(),
            line,
            text: text.map(|text| text.trim().to_owned()),
            figures: counters.figures(&listing.total),
        };
        let weight = [LineCounters::SAMPLES, LineCounters::EXECUTED].map(|it| counters.get(it));
        (!counters.0.is_empty()).then_some((weight, line))
    };
    let lines = listing.files.iter().flat_map(|file| file.lines.iter().map(move |it| (file, it)));
    let mut all: Vec<_> = lines
        .filter_map(|(file, it)| {
            report(Some(&file.name), it.number.into(), it.text.as_ref(), &it.counters)
        })
        .collect();
    if all.is_empty() {
        let sass = listing.sass.iter();
        all.extend(sass.filter_map(|it| report(None, it.offset, Some(&it.text), &it.counters)));
    }
    all.sort_by_key(|(weight, _)| Reverse(*weight));
    let most = |excess: fn(&LineFigures) -> Option<u64>| {
        let faulty = all.iter().enumerate();
        let mut faulty: Vec<_> =
            faulty.filter_map(|(at, (_, it))| Some((Reverse(excess(&it.figures)?), at))).collect();
        faulty.sort();
        faulty.into_iter().take(FAULTY).map(|(_, at)| at).collect::<Vec<_>>()
    };
    let faulty =
        [most(|it| Some(it.bank_conflicts?.count)), most(|it| Some(it.uncoalesced?.count))]
            .concat();
    let kept = all.into_iter().enumerate().filter(|(at, _)| *at < STALLED || faulty.contains(at));
    kept.map(|(_, (_, line))| line).collect()
}
