//! The list of formats. Adding one is a module with a [`Format`] and a line in [`FORMATS`].

use ridgeline_model::Recording;

use crate::import::Part;
use crate::input::{Head, Input};
use crate::{
    Problem, benchmarks, chrome, cuzk, foreign, gromacs, nccl, ncu, nsys, ridge, rocprof, smi,
};

/// A kind of file that can be imported.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    /// What people call the format.
    pub name: &'static str,
    /// Whether a file that begins so is of this kind.
    pub recognise: fn(&Head) -> bool,
    /// Reads one file.
    pub read: fn(Input) -> Result<Recording, Problem>,
    /// For a format that spreads one result over several files, puts them together.
    pub join: Option<fn(Vec<Part>) -> Vec<Part>>,
}

impl Format {
    /// A format whose files each stand alone.
    pub const fn new(
        name: &'static str,
        recognise: fn(&Head) -> bool,
        read: fn(Input) -> Result<Recording, Problem>,
    ) -> Self {
        Self { name, recognise, read, join: None }
    }
}

/// Ridgeline's own format.
pub(crate) const RIDGE: Format =
    Format::new("Ridgeline recording", |head| head.starts_with(ridge::MAGIC), read_ridge);

fn read_ridge(input: Input) -> Result<Recording, Problem> {
    let window = input.options.around;
    ridge::read_around(input.into_reader(), window).map_err(|error| match error {
        ridge::Error::Io(error) => error.into(),
        other => Problem::Damaged(other.to_string()),
    })
}

/// The formats that have marks of their own. The first to recognise a file reads it.
const FORMATS: &[Format] = &[
    RIDGE,
    nsys::EXPORT,
    chrome::FORMAT,
    rocprof::FORMAT,
    benchmarks::pytest::FORMAT,
    benchmarks::nvbandwidth::JSON,
    benchmarks::nvbench::FORMAT,
    benchmarks::google::FORMAT,
    benchmarks::hyperfine::FORMAT,
    benchmarks::benchmark_tools::FORMAT,
    benchmarks::criterion::FORMAT,
    ncu::source::FORMAT,
    ncu::FORMAT,
    nsys::STATS,
    cuzk::FORMAT,
    nccl::FORMAT,
    benchmarks::nvbandwidth::TEXT,
    benchmarks::go::FORMAT,
    gromacs::FORMAT,
    smi::DCGMI,
    smi::DMON,
    smi::QUERY,
];

/// The formats that take almost any table or JSON, and so are asked after all the others.
const LAST_RESORTS: &[Format] = &[
    benchmarks::plain::FORMAT,
    smi::HEADERLESS,
    benchmarks::own_table::FORMAT,
    chrome::ANY_OTHER_JSON,
];

fn all() -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().chain(LAST_RESORTS)
}

/// The format of a file, or what to do about one that has none.
pub(crate) fn recognise(input: &Input) -> Result<Format, Problem> {
    if let Some(problem) = foreign::needs_conversion(input) {
        return Err(problem);
    }
    let format = all().find(|format| (format.recognise)(&input.head));
    format.copied().ok_or_else(|| foreign::describe(&input.head))
}

/// The formats' names, for a sentence.
pub(crate) fn list() -> String {
    let names: indexmap::IndexSet<_> = all().map(|format| format.name).collect();
    Vec::from_iter(names).join(", ")
}
