//! A job whose ranks are too large to be held together.
//!
//! The ranks are read in parallel. Each is handed to the caller and then cut down to an outline,
//! which is enough to put all on one clock. Only those that the caller chooses are read again.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, panic, thread};

use ridgeline_model::trace::Span;
use ridgeline_model::{Nanos, Recording, Trace};

use crate::container::{Provenance, is_hidden};
use crate::import::read_apart;
use crate::merge::{self, Placement};
use crate::{ImportError, ImportOptions, InputFile, Problem};

/// A job of up to so many files is read whole, whatever its size.
const FEW_FILES: usize = 4;

type File = (InputFile, Provenance);

/// The outlines of a job's ranks, on one clock.
pub struct Job<'a> {
    options: &'a ImportOptions,
    /// Each rank's file, and what was added to its times.
    ranks: Vec<(File, Nanos)>,
    /// The ranks' outlines, and then the telemetry that came with them.
    parts: Vec<Recording>,
    placement: Placement,
    /// How many ranks fit in memory at once.
    room: usize,
}

/// What one file holds: a rank's outline with its digest, or else other recordings.
struct Contents<T> {
    parts: Vec<Recording>,
    warnings: Vec<String>,
    digest: Option<T>,
    spans: usize,
}

impl<'a> Job<'a> {
    /// How many spans can be analysed at once in 2 GiB, with room to spare.
    pub const MOST_SPANS: usize = 10_000_000;

    /// Reads files or folders with a file for each rank, and gives the `digest` of each rank. It is
    /// `None` if they are no such job, or have at most `most_spans` and can be imported as usual.
    pub fn read<T: Send>(
        files: &[InputFile],
        options: &'a ImportOptions,
        most_spans: usize,
        digest: impl Fn(&Recording) -> T + Sync,
    ) -> Result<Option<(Self, Vec<T>)>, ImportError> {
        let Some((files, largest)) = list(files, most_spans) else { return Ok(None) };
        let (first, warnings) = read_apart(&files[largest], options)?;
        let spans = first.iter().map(|part| part.trace.spans.len()).sum::<usize>();
        if rank_of(&first).is_none() || spans.saturating_mul(files.len()) <= most_spans {
            return Ok(None);
        }
        let room = (most_spans / spans).max(1);
        let first = Contents::of(first, warnings, &digest);
        let others: Vec<&File> = files[..largest].iter().chain(&files[largest + 1..]).collect();
        let mut all = in_parallel(&others, room, |file| {
            read_apart(file, options)
                .map(|(parts, warnings)| Contents::of(parts, warnings, &digest))
        })?;
        all.insert(largest, first);

        let (mut ranks, mut digests) = (Vec::new(), Vec::new());
        let (mut parts, mut telemetry, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        let mut seen = BTreeSet::new();
        for (file, contents) in files.into_iter().zip(all) {
            warnings.extend(contents.warnings);
            match contents.digest {
                Some(digest) if seen.insert(rank_of(&contents.parts)) => {
                    ranks.push((file, -start(&contents.parts[0])));
                    parts.extend(contents.parts);
                    digests.push(digest);
                }
                None if contents.spans == 0 => telemetry.extend(contents.parts),
                _ => return Ok(None),
            }
        }
        parts.append(&mut telemetry);
        let mut placement = merge::place(&mut parts, options)?;
        placement.notes.append(&mut warnings);
        ranks.iter_mut().zip(&parts).for_each(|((_, offset), part)| *offset += start(part));
        Ok(Some((Self { options, ranks, parts, placement, room }, digests)))
    }

    /// For each rank, what was added to its times, and the new position of each of its hosts.
    pub fn places(&self) -> impl Iterator<Item = (Nanos, &[u32])> {
        self.ranks.iter().zip(&self.placement.hosts).map(|((_, offset), hosts)| (*offset, &**hosts))
    }

    /// The job's recording, with spans of only the first few `wanted` ranks, by their positions.
    pub fn keeping(mut self, wanted: &[usize]) -> Result<Recording, ImportError> {
        // Analysing them together takes one core, so fewer are kept than would fit.
        let kept = &wanted[..wanted.len().min(self.room.clamp(2, FEW_FILES))];
        let read = in_parallel(kept, self.room, |at| {
            let (file, offset) = &self.ranks[*at];
            let changed = || Problem::Damaged("it changed while it was read.".to_owned());
            let whole = read_apart(file, self.options)?.0.pop();
            let mut whole = whole.ok_or_else(|| changed().in_file(&file.0.name))?;
            merge::shift(&mut whole.trace, *offset);
            Ok(whole)
        })?;
        self.parts.iter_mut().for_each(|part| part.trace.spans.clear());
        kept.iter().zip(read).for_each(|(at, whole)| self.parts[*at] = whole);
        Ok(merge::join(self.parts, self.placement))
    }
}

impl<T> Contents<T> {
    fn of(
        mut parts: Vec<Recording>,
        warnings: Vec<String>,
        digest: impl Fn(&Recording) -> T,
    ) -> Self {
        let spans = parts.iter().map(|part| part.trace.spans.len()).sum();
        let digest = rank_of(&parts).map(|_| digest(&parts[0]));
        if digest.is_some() {
            parts[0].trace = outline(std::mem::take(&mut parts[0].trace));
        }
        Self { parts, warnings, digest, spans }
    }
}

/// The plain files, with the position of the largest, if they are many and large enough to matter.
fn list(files: &[InputFile], most_spans: usize) -> Option<(Vec<File>, usize)> {
    let mut all = Vec::new();
    for file in files {
        let Ok(entries) = fs::read_dir(&file.path) else {
            all.push((file.clone(), Provenance::Named));
            continue;
        };
        let mut names = entries.map(|it| Some(it.ok()?.file_name())).collect::<Option<Vec<_>>>()?;
        names.retain(|name| !is_hidden(&name.to_string_lossy()));
        names.sort();
        all.extend(
            names.iter().map(|name| (InputFile::at(file.path.join(name)), Provenance::Found)),
        );
    }
    let size =
        |(file, _): &File| Some(fs::metadata(&file.path).ok().filter(|it| it.is_file())?.len());
    let sizes: Vec<u64> = all.iter().map(size).collect::<Option<_>>()?;
    let largest = (0..sizes.len()).min_by_key(|at| Reverse(sizes[*at]))?;
    // No format stores a span in less than a byte.
    (all.len() > FEW_FILES && sizes.iter().sum::<u64>() > most_spans as u64)
        .then_some((all, largest))
}

/// The rank of a file that holds the trace of exactly one.
fn rank_of(parts: &[Recording]) -> Option<u32> {
    let [Recording { trace, .. }] = parts else { return None };
    let mut ranks = trace.processes.iter().filter_map(|process| process.rank);
    ranks.next().filter(|first| !trace.spans.is_empty() && ranks.all(|rank| rank == *first))
}

fn start(part: &Recording) -> Nanos {
    part.trace.spans.first().map_or(Nanos::ZERO, |span| span.start)
}

/// What placing a trace looks at: its tables, its collectives, its extent and its kinds of spans.
fn outline(trace: Trace) -> Trace {
    let collectives = merge::collectives_of(&trace).copied();
    let mut kinds = BTreeSet::new();
    let firsts = trace.spans.iter().filter(|span| kinds.insert(span.kind as u8));
    let last = trace.spans.iter().max_by_key(|span| span.end);
    let bare = |span: Span| Span::new(span.track, span.kind, span.name, span.range());
    let mut spans: Vec<Span> = firsts.chain(last).copied().chain(collectives).map(bare).collect();
    spans.sort_by_key(|span| (span.start, Reverse(span.end), span.track));
    spans.dedup();
    let Trace { strings, hosts, processes, devices, tracks, .. } = trace;
    let Trace { origin_unix_ns, origin_is_local, utc_offset_s, world_size, .. } = trace;
    let tables = Trace { strings, hosts, processes, devices, tracks, spans, ..Trace::default() };
    Trace { origin_unix_ns, origin_is_local, utc_offset_s, world_size, ..tables }
}

/// Works on every item in order, on all cores but at `most` so many, until one fails.
fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    most: usize,
    work: impl Fn(&I) -> Result<T, ImportError> + Sync,
) -> Result<Vec<T>, ImportError> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut done = Vec::new();
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(outcome) = items.get(at).map(&work) else { return done };
            if outcome.is_err() {
                next.fetch_max(items.len(), Ordering::Relaxed);
            }
            done.push((at, outcome));
        }
    };
    let count = thread::available_parallelism().map_or(1, NonZero::get).min(most);
    let mut done: Vec<_> = thread::scope(|scope| {
        let others: Vec<_> = (1..count).map(|_| scope.spawn(worker)).collect();
        let own = worker();
        let joined =
            others.into_iter().map(|it| it.join().unwrap_or_else(|it| panic::resume_unwind(it)));
        joined.flatten().chain(own).collect()
    });
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, outcome)| outcome).collect()
}
