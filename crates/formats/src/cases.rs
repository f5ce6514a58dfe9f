//! What the readers of measurements share.

use indexmap::IndexSet;
use ridgeline_model::{CaseStatus, Measurement, Metric, Repetition, Unit};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::error::excerpt;
use crate::tally::{Note, Tally};

const NAMELESS: Note = Note("case", "Found {} with no name, shown as \"unnamed\"");
const RESPELT: Note =
    Note("name", "Kept {} apart from another that differs only in capitals, spaces or the like");
const NOT_A_TIME: Note = Note("time", "Left out {}, negative or not finite");

/// A case's name and its parameters in alphabetical order.
pub(crate) type Identity = (String, Vec<(String, String)>);

pub(crate) fn identity(case: &Measurement) -> Identity {
    let params = case.params.iter();
    let mut params: Vec<_> =
        params.map(|(name, value)| (name.clone(), value.to_string())).collect();
    params.sort();
    (case.name.clone(), params)
}

/// Whether a repeat of a case replaces what is known of it. One that failed once has failed, so
/// that its good runs cannot hide that, and one that was measured once was not skipped.
pub(crate) fn prevails(new: CaseStatus, known: CaseStatus) -> bool {
    new != known && (new == CaseStatus::Failed || known == CaseStatus::Skipped)
}

/// Whether two repeats of a case were right: wrong if either was, and right only if both were.
pub(crate) fn both_verified(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

/// The figures that are known.
pub(crate) fn metrics<N: Into<String>>(
    figures: impl IntoIterator<Item = (N, Option<f64>, Unit)>,
) -> Vec<Metric> {
    let known = |(name, value, unit): (N, Option<f64>, Unit)| {
        Some(Metric { name: name.into(), value: value?, unit })
    };
    figures.into_iter().filter_map(known).collect()
}

/// An observation that consists of one sample.
pub(crate) fn observation(time_ns: f64) -> Repetition {
    Repetition { samples_ns: vec![time_ns] }
}

/// A case that failed, and so has no time.
pub(crate) fn failed(name: &str, reason: &str) -> Measurement {
    let (name, reason) = (name.to_owned(), Some(reason.to_owned()));
    Measurement { name, status: CaseStatus::Failed, reason, ..Measurement::default() }
}

/// Makes the cases of one file keep the model's promises, whatever the file said: figures are
/// finite, only a measured case has a time, and no two cases are alike.
pub(crate) fn tidy(cases: &mut [Measurement]) -> Vec<String> {
    let mut tally = Tally::default();
    let mut twins: FxHashMap<Identity, i64> = FxHashMap::default();
    note_respelt_names(cases, &mut tally);
    for case in cases {
        drop_impossible_figures(case, &mut tally);
        if case.name.trim().is_empty() {
            case.name = "unnamed".to_owned();
            tally.count(NAMELESS);
        }
        if case.status != CaseStatus::Measured {
            (case.repetitions, case.stated_time_ns) = (Vec::new(), None);
        }
        let occurrence = twins.entry(identity(case)).or_default();
        *occurrence += 1;
        if *occurrence > 1 {
            case.params.insert("occurrence".to_owned(), (*occurrence).into());
        }
    }
    tally.into_warnings()
}

/// `GEMM` beside `gemm` may be a slip or another kernel, and only the file's owner knows which.
fn note_respelt_names(cases: &[Measurement], tally: &mut Tally) {
    let mut firsts: FxHashMap<String, &str> = FxHashMap::default();
    for name in IndexSet::<&str>::from_iter(cases.iter().map(|case| &*case.name)) {
        let letters = name.trim_end_matches('.').nfkc().filter(|letter| !letter.is_whitespace());
        let first = *firsts.entry(letters.flat_map(char::to_lowercase).collect()).or_insert(name);
        if first != name {
            tally.count_example(RESPELT, || format!("`{}`, `{}`", excerpt(name), excerpt(first)));
        }
    }
}

fn drop_impossible_figures(case: &mut Measurement, tally: &mut Tally) {
    let is_possible = |figure: &f64| figure.is_finite() && *figure >= 0.0;
    let mut keep = |time: &f64| {
        tally.add(NOT_A_TIME, (!is_possible(time)).into());
        is_possible(time)
    };
    for repetition in &mut case.repetitions {
        repetition.samples_ns.retain(&mut keep);
    }
    case.repetitions.retain(|repetition| !repetition.samples_ns.is_empty());
    case.stated_time_ns = case.stated_time_ns.filter(keep);
    let counters = case.kernels.iter_mut().map(|kernel| &mut kernel.counters);
    for metrics in counters.chain([&mut case.metrics]) {
        metrics.retain(|metric| metric.value.is_finite());
    }
    let work = &mut case.work;
    for amount in [&mut work.operations, &mut work.bytes, &mut work.l2_bytes, &mut work.l1_bytes] {
        *amount = amount.filter(is_possible);
    }
}
