//! From files to one recording.

use std::path::PathBuf;

use indexmap::IndexMap;
use ridgeline_model::{Recording, Source, TimeRange};

use crate::container::{Provenance, Unpacker};
use crate::format::Format;
use crate::input::{Input, base_name};
use crate::tally::{Note, Tally};
use crate::{ImportError, Limit, Problem, Zone, cases, format, merge};

const IGNORED: Note = Note("file", "Skipped {} with nothing that Ridgeline reads");

/// A file or folder to import.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    /// The name for messages. The file's content alone decides its format.
    pub name: String,
    /// Where the file is.
    pub path: PathBuf,
}

impl InputFile {
    /// The file at `path`, called by that path.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.display().to_string(), path }
    }
}

/// What a file cannot say for itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ImportOptions {
    /// What a table's columns are: nvidia-smi's field names, or the roles of a table of timings.
    pub columns: Option<Vec<String>>,
    /// The zone of the times in logs that name none.
    pub time_zone: Option<Zone>,
    /// The zone of whoever imports, which counts only where the files leave several open.
    pub uploader_zone: Option<Zone>,
    /// The part of a lone `.ridge` file's trace that will be analysed, if not all of it will.
    pub around: Option<TimeRange>,
}

impl ImportOptions {
    /// The options for files that are read on the machine that holds them.
    pub fn local() -> Self {
        Self { uploader_zone: Zone::system(), ..Self::default() }
    }
}

/// One file's recording.
pub(crate) struct Part {
    /// The file's name, after any folders and archives that hold it.
    pub name: String,
    pub recording: Recording,
    format: Format,
}

impl Part {
    fn is_own(&self) -> bool {
        self.format.name == format::RIDGE.name
    }

    fn into_recording(mut self, is_one_of_several: bool) -> Recording {
        if !self.is_own() {
            complete(&mut self);
        }
        for warning in self.recording.warnings.iter_mut().filter(|_| is_one_of_several) {
            *warning = format!("{}: {warning}", base_name(&self.name));
        }
        self.recording
    }
}

/// Reads files of any known format, plain or compressed, as one recording.
///
/// A single `.ridge` file passes through unchanged.
pub fn import(files: &[InputFile], options: &ImportOptions) -> Result<Recording, ImportError> {
    let names: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
    let mut collector = Collector::default();
    let unpacker = Unpacker::new(options);
    for file in files {
        let name = file.name.trim_end_matches('/');
        unpacker
            .walk(name, &file.path, &mut |input, provenance| collector.visit(input, provenance))?;
    }
    collector.finish(&names.join(", "), options)
}

/// Reads one file of several, and gives the recordings in it with the warnings about what is none.
pub(crate) fn read_apart(
    (file, provenance): &(InputFile, Provenance),
    options: &ImportOptions,
) -> Result<(Vec<Recording>, Vec<String>), ImportError> {
    let mut collector = Collector::default();
    Unpacker::new(options).walk(&file.name, &file.path, &mut |input, own| {
        collector.visit(input, if own == Provenance::Named { *provenance } else { own })
    })?;
    let recordings = collector.parts.into_iter().map(|part| part.into_recording(true));
    Ok((recordings.collect(), collector.tally.into_warnings()))
}

#[derive(Default)]
struct Collector {
    parts: Vec<Part>,
    spans: usize,
    tally: Tally,
    /// Why a file was passed over, which is the error if no other could be read.
    passed_over: Option<ImportError>,
}

impl Collector {
    fn visit(&mut self, input: Input, provenance: Provenance) -> Result<(), Problem> {
        let name = input.name.to_owned();
        match read(input) {
            Ok(part) => {
                self.spans += part.recording.trace.spans.len();
                self.parts.push(part);
                Ok(Limit::Rows.check(self.spans)?)
            }
            Err(
                problem @ (Problem::Unrecognised { .. }
                | Problem::NoData(_)
                | Problem::NeedsRoles { .. }
                | Problem::NeedsConversion { .. }),
            ) if provenance == Provenance::Found => {
                self.tally.count_example(IGNORED, || base_name(&name).to_owned());
                if self.passed_over.is_none() || !matches!(problem, Problem::Unrecognised { .. }) {
                    self.passed_over = Some(problem.in_file(&name));
                }
                Ok(())
            }
            Err(problem) => Err(problem),
        }
    }

    fn finish(self, names: &str, options: &ImportOptions) -> Result<Recording, ImportError> {
        let parts = join(self.parts);
        let Some(first) = parts.first() else {
            let nothing =
                || Problem::NoData("no file has events or times.".to_owned()).in_file(names);
            return Err(self.passed_over.unwrap_or_else(nothing));
        };
        let (passes_through, several) = (parts.len() == 1 && first.is_own(), parts.len() > 1);
        // Beside a trace, a log takes the zone's offset at the time of the trace.
        let has_spans = parts.iter().any(|part| !part.recording.trace.spans.is_empty());
        let zone = options.time_zone.as_ref().filter(|_| !has_spans && !passes_through);
        let recordings = parts.into_iter().map(|mut part| {
            let trace = &mut part.recording.trace;
            if let Some(zone) = zone.filter(|_| trace.origin_is_local) {
                trace.origin_unix_ns = trace.origin_unix_ns.and_then(|local| zone.resolve(local));
                trace.origin_is_local = false;
            }
            part.into_recording(several)
        });
        let mut recording = merge::merge(recordings.collect(), options)?;
        recording.warnings.extend(self.tally.into_warnings());
        if !passes_through {
            // Host names have served to tell ranks apart, and are not kept beyond that.
            recording.trace.hosts.fill(None);
        }
        Ok(recording)
    }
}

fn read(input: Input) -> Result<Part, Problem> {
    let (name, format) = (input.name.to_owned(), format::recognise(&input)?);
    let recording = (format.read)(input)?;
    Limit::Cases.check(recording.measurements.len())?;
    let is_empty = recording.trace.is_empty() && recording.measurements.is_empty();
    if is_empty && format.name != format::RIDGE.name {
        let warnings = recording.warnings.join(" ");
        let cause = format!("read as {}, it has no events or rows. {warnings}", format.name);
        return Err(Problem::NoData(cause.trim_end().to_owned()));
    }
    Ok(Part { name, recording, format })
}

/// Lets each format put together the files that belong together.
fn join(parts: Vec<Part>) -> Vec<Part> {
    let mut by_format: IndexMap<&str, Vec<Part>> = IndexMap::new();
    for part in parts {
        by_format.entry(part.format.name).or_default().push(part);
    }
    let joined = by_format.into_values().flat_map(|parts| match parts[0].format.join {
        Some(join) => join(parts),
        None => parts,
    });
    joined.collect()
}

/// Does to another tool's file what is the same for every format.
fn complete(part: &mut Part) {
    let recording = &mut part.recording;
    crate::demangle::kernels_of(&mut recording.trace);
    recording.warnings.extend(cases::tidy(&mut recording.measurements));
    recording.roofs.retain(|roof| roof.rate.is_finite() && roof.rate > 0.0);
    let traced_at_ms = recording.trace.origin_unix_ns.map(|origin| origin / 1_000_000);
    recording.header.recorded_at_ms = traced_at_ms.or(recording.header.recorded_at_ms);
    recording.header.source = Source::Imported {
        formats: vec![part.format.name.to_owned()],
        files: vec![base_name(&part.name).to_owned()],
    };
}
