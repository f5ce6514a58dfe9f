//! What files are, told from their starts, and which of them make one run.

use std::io::{Cursor, Read};

use ridgeline_model::api::{HeaderlessTable, Survey, SurveyedFile};
use ridgeline_model::{Nanos, Recording, TimeRange};

use crate::benchmarks::own_table;
use crate::container::Unpacker;
use crate::format::{self, Format};
use crate::input::Input;
use crate::merge::Graphs;
use crate::{ImportOptions, InputFile, Problem, ncu, nsys, smi};

/// How much of a file's content is read.
const MOST_BYTES: u64 = 64 << 20;
/// Ranks of one job are traced within this of each other, whatever their hosts' clocks say.
const SKEW: Nanos = Nanos(60_000_000_000);

/// Describes files, any of which may be cut short, and groups them into runs.
pub fn survey(files: &[InputFile]) -> Survey {
    let seen: Vec<Seen> = files.iter().map(|file| look(file).unwrap_or_default()).collect();
    let (logs, others): (Vec<usize>, Vec<usize>) =
        (0..seen.len()).partition(|at| seen[*at].file.is_log);
    let mut runs: Vec<Vec<usize>> = Vec::new();
    for at in others {
        let fits = |run: &&mut Vec<usize>| run.iter().all(|it| seen[*it].goes_with(&seen[at]));
        match runs.iter_mut().find(fits) {
            Some(run) => run.push(at),
            None => runs.push(vec![at]),
        }
    }
    match &mut runs[..] {
        [only] if seen[only[0]].is_trace => only.extend(logs),
        _ => runs.extend(logs.into_iter().map(|at| vec![at])),
    }
    Survey { files: seen.into_iter().map(|it| it.file).collect(), runs }
}

/// The start of the first table among `files` whose columns the user has to name.
pub fn unnamed_table(files: &[InputFile]) -> HeaderlessTable {
    let mut found = None;
    for file in files {
        visit(file, |input, format| {
            if found.is_none() && format.name == smi::HEADERLESS.name {
                let table = |rows| HeaderlessTable { rows, ..HeaderlessTable::default() };
                found = smi::first_rows(input).map(table);
            } else if found.is_none() && format.name == own_table::FORMAT.name {
                found = own_table::preview(input);
            }
        });
    }
    found.unwrap_or_default()
}

#[derive(Default)]
struct Seen {
    file: SurveyedFile,
    is_trace: bool,
    graphs: Graphs,
    /// The file's name, where its format spreads one result over files of several names.
    piece: Option<String>,
    /// The Unix time that its trace covers.
    extent: Option<TimeRange>,
    /// Each traced process, by its host's name and its id.
    processes: Vec<(Option<String>, String)>,
}

impl Seen {
    fn goes_with(&self, other: &Self) -> bool {
        let gap =
            self.extent.zip(other.extent).map(|(a, b)| a.start.max(b.start) - a.end.min(b.end));
        match (self.file.rank, other.file.rank) {
            _ if self.completes(other) || other.completes(self) => true,
            _ if self.file.format != other.file.format => false,
            (Some(ours), Some(theirs)) => ours != theirs && gap.is_none_or(|gap| gap < SKEW),
            // A before and an after do not run at the same time.
            (None, None) if self.is_trace && other.is_trace => {
                gap.is_some_and(|gap| gap < Nanos::ZERO) && self.processes != other.processes
            }
            _ => self.piece.is_some() && other.piece.is_some() && self.piece != other.piece,
        }
    }

    /// Whether the file names the other's graphs' operators, or has the lines of its kernels.
    fn completes(&self, other: &Self) -> bool {
        let formats = [self, other].map(|it| it.file.format.as_deref());
        (self.graphs.only_captures() && other.graphs.only_replays())
            || formats == [ncu::source::FORMAT, ncu::FORMAT].map(|format| Some(format.name))
    }

    fn learn(&mut self, Recording { header, trace, measurements, .. }: Recording) {
        let origin = trace.origin_unix_ns.map(Nanos);
        self.is_trace = !trace.spans.is_empty();
        self.graphs = Graphs::of(&trace);
        self.file.is_capture = self.graphs.only_captures();
        self.file.is_log = !self.is_trace && measurements.is_empty() && !trace.counters.is_empty();
        self.file.recorded_at_ms = header.recorded_at_ms.or(origin.map(|it| it.0 / 1_000_000));
        let mut ranks = trace.processes.iter().filter_map(|process| process.rank);
        self.file.rank = ranks.next().filter(|first| ranks.all(|rank| rank == *first));
        let extent = origin.zip(trace.extent());
        self.extent = extent.map(|(origin, it)| TimeRange::new(origin + it.start, origin + it.end));
        let host = |at: u32| trace.hosts.get(at as usize).cloned().flatten();
        self.processes = trace.processes.iter().map(|it| (host(it.host), it.pid.clone())).collect();
    }
}

/// `None` for a file in no known format, or an archive of several, which is a run by itself.
fn look(file: &InputFile) -> Option<Seen> {
    let mut found = Vec::new();
    visit(file, |input, format| {
        let mut seen = Seen {
            // A database cannot be read from its start alone.
            is_trace: format.name == nsys::EXPORT.name,
            piece: format.join.map(|_| input.name.to_owned()),
            ..Seen::default()
        };
        seen.file.format = Some(format.name.to_owned());
        if found.is_empty() {
            match read_start(input, format) {
                Ok(recording) => seen.learn(recording),
                Err(_) => seen.file.is_log = format.name == smi::QUERY.name,
            }
        }
        found.push(seen);
    });
    found.pop().filter(|_| found.is_empty())
}

/// Calls `take` with all that `file` holds in a known format. Faults are left to the import.
fn visit(file: &InputFile, mut take: impl FnMut(Input, Format)) {
    let options = ImportOptions::default();
    _ = Unpacker::new(&options).walk(&file.name, &file.path, &mut |input, _| {
        if let Ok(format) = format::recognise(&input) {
            take(input, format);
        }
        Ok(())
    });
}

fn read_start(input: Input, format: Format) -> Result<Recording, Problem> {
    let (name, options, mut start) = (input.name, input.options, Vec::new());
    // Compressed data that is cut short ends in an error, after all that it held.
    _ = input.into_reader().take(MOST_BYTES).read_to_end(&mut start);
    (format.read)(Input::open(name, None, options, &mut Cursor::new(start))?)
}
