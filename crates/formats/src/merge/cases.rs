//! Joins the measurements of several files, each file adding repetitions to the cases that match.

use indexmap::IndexMap;
use indexmap::map::Entry;
use ridgeline_model::kernel_name::short_kernel;
use ridgeline_model::{CaseStatus, Measurement, Metric, Repetition};
use rustc_hash::FxHashMap;

use crate::cases::{Identity, both_verified, identity, observation, prevails};

#[derive(Default)]
pub(crate) struct Joiner(IndexMap<Identity, Measurement>);

impl Joiner {
    pub fn add(&mut self, measurements: Vec<Measurement>) {
        for measurement in measurements {
            match self.0.entry(identity(&measurement)) {
                Entry::Occupied(known) => repeat(known.into_mut(), measurement),
                Entry::Vacant(free) => drop(free.insert(measurement)),
            }
        }
    }

    pub fn finish(self) -> Vec<Measurement> {
        let mut cases: Vec<Measurement> = self.0.into_values().collect();
        give_listings_to_their_kernels(&mut cases);
        cases
    }
}

/// Nsight Compute's source page has no times or launch shapes, so its kernel joins the first case
/// of that name from another page.
fn give_listings_to_their_kernels(cases: &mut Vec<Measurement>) {
    let mut kernels: FxHashMap<String, usize> = FxHashMap::default();
    for (at, case) in cases.iter().enumerate().filter(|(_, case)| !is_only_listing(case)) {
        kernels.entry(spelling(&case.name)).or_insert(at);
    }
    let mut is_joined = vec![false; cases.len()];
    for at in 0..cases.len() {
        if is_only_listing(&cases[at])
            && let Some(&kernel) = kernels.get(&spelling(&cases[at].name))
        {
            let listings = std::mem::take(&mut cases[at].listings);
            cases[kernel].listings.extend(listings);
            is_joined[at] = true;
        }
    }
    let mut is_joined = is_joined.into_iter();
    cases.retain(|_| is_joined.next() == Some(false));
}

fn is_only_listing(case: &Measurement) -> bool {
    !case.listings.is_empty() && case.repetitions.is_empty() && case.params.is_empty()
}

/// A kernel's name without the types of its template's values, which only some pages print.
fn spelling(name: &str) -> String {
    let short = short_kernel(name);
    let pieces =
        short.split('(').map(|piece| piece.split_once(')').map_or(piece, |(_, rest)| rest));
    pieces.collect::<String>().replace(' ', "")
}

fn repeat(known: &mut Measurement, mut other: Measurement) {
    if prevails(other.status, known.status) {
        *known = other;
    } else if other.status == CaseStatus::Measured && known.status == CaseStatus::Measured {
        known.repetitions = take_observations(known);
        known.repetitions.extend(take_observations(&mut other));
        known.verified = both_verified(known.verified, other.verified);
        add_figures(known, other);
    }
}

/// A file that states only a figure has made one observation.
fn take_observations(case: &mut Measurement) -> Vec<Repetition> {
    match case.stated_time_ns.take() {
        Some(time) if case.repetitions.is_empty() => vec![observation(time)],
        _ => std::mem::take(&mut case.repetitions),
    }
}

/// Two profiles of one kernel may have collected different counters.
fn add_figures(known: &mut Measurement, mut other: Measurement) {
    let work = &mut known.work;
    if work.operations.is_none() {
        (work.operations, work.arithmetic) = (other.work.operations, other.work.arithmetic);
    }
    work.bytes = work.bytes.or(other.work.bytes);
    work.l2_bytes = work.l2_bytes.or(other.work.l2_bytes);
    work.l1_bytes = work.l1_bytes.or(other.work.l1_bytes);
    known.counted = known.counted.or(other.counted);
    other.roofs.retain(|new| known.roofs.iter().all(|old| old.limit != new.limit));
    known.roofs.extend(other.roofs);
    if known.listings.is_empty() {
        known.listings = other.listings;
    }
    add_metrics(&mut known.metrics, other.metrics);
    if known.kernels.is_empty() {
        known.kernels = other.kernels;
    } else {
        let pairs = known.kernels.iter_mut().zip(other.kernels);
        for (known, other) in pairs.filter(|(known, other)| known.name == other.name) {
            add_metrics(&mut known.counters, other.counters);
        }
    }
}

fn add_metrics(known: &mut Vec<Metric>, mut other: Vec<Metric>) {
    other.retain(|new| known.iter().all(|old| old.name != new.name));
    known.extend(other);
}
