//! Derives every [`Part`] of a recording.

use std::io;
use std::path::Path;
use std::thread;

use ridgeline_analysis::compare::Digest;
use ridgeline_analysis::{Analysis, Options, timeline};
use ridgeline_formats::export;
use ridgeline_model::api::{RunConfig, RunLog, Samples};
use ridgeline_model::listing::Listings;
use ridgeline_model::{Recording, Report, Source};
use serde::Serialize;

use super::checksums::PartWriter;
use super::task::{Part, Task};
use super::worker::join;
use crate::base::limits::{MAX_LABEL_CHARS, MAX_NAME_CHARS, MAX_TAGS, to_line};
use crate::redact;
use crate::store::Summary;

/// Writes the parts and their checksums into `folder`.
pub(super) fn derive(recording: &Recording, folder: &Path) -> io::Result<()> {
    let writer = PartWriter::new(folder);
    Variant { writer: &writer, folder: Path::new("") }.write_all(recording)?;
    writer.finish()
}

/// Where the parts of a recording, or of its base, go.
struct Variant<'a> {
    writer: &'a PartWriter<'a>,
    /// Within the view's folder.
    folder: &'a Path,
}

impl Variant<'_> {
    /// Stalls are attributed once, for the report and the timeline alike.
    fn write_all(&self, recording: &Recording) -> io::Result<()> {
        let analysis = Analysis::new(recording, &Options::default());
        thread::scope(|scope| {
            let index = || self.write(Part::Timeline, |file| timeline::build(&analysis, file));
            let indexing = scope.spawn(index);
            let saving = scope.spawn(|| self.write(Part::Graph, |file| analysis.save_graph(file)));
            self.write_small(recording, &analysis).and(join(indexing)).and(join(saving))
        })?;
        let Some(base) = &recording.base else { return Ok(()) };
        Variant { folder: &Task::base_parts(self.folder), ..*self }.write_all(base)
    }

    fn write_small(&self, recording: &Recording, analysis: &Analysis) -> io::Result<()> {
        let config = match &recording.header.source {
            Source::Config { text, config } => Some(RunConfig {
                text: text.clone(),
                config: (**config).clone(),
                attachments: Vec::new(),
            }),
            Source::Traced { .. } | Source::Imported { .. } | Source::Other => None,
        };
        let report = analysis.report();
        self.write_json(Part::Report, &report)?;
        self.write_json(Part::Summary, &summarize(recording, &report))?;
        self.write_json(Part::Digest, &Digest::with_report(analysis, &report))?;
        self.write_json(Part::Config, &config)?;
        self.write_json(Part::Log, &RunLog { lines: recording.log.clone() })?;
        self.write(Part::Csv, |file| export::measurements_csv(&report, file))?;
        let cases = || recording.measurements.iter();
        let samples = cases().map(|case| Samples { repetitions: case.repetitions.clone() });
        self.write_lines(Part::Samples, samples)?;
        let listings = cases().map(|case| Listings { listings: case.listings.clone() });
        self.write_lines(Part::Listings, listings)
    }

    fn write(
        &self,
        part: Part,
        fill: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
    ) -> io::Result<()> {
        self.writer.write(part.path(self.folder), fill)
    }

    fn write_json(&self, part: Part, value: &impl Serialize) -> io::Result<()> {
        self.write(part, |file| Ok(serde_json::to_writer(file, value)?))
    }

    fn write_lines(
        &self,
        part: Part,
        mut values: impl Iterator<Item = impl Serialize>,
    ) -> io::Result<()> {
        self.write(part, |file| {
            values.try_for_each(|value| {
                serde_json::to_writer(&mut *file, &value)?;
                writeln!(file)
            })
        })
    }
}

fn summarize(recording: &Recording, report: &Report) -> Summary {
    const MAX_ERROR_CHARS: usize = 4000;
    let (header, environment) = (&recording.header, &recording.environment);
    let line = |text: &str| Some(to_line(text, MAX_NAME_CHARS)).filter(|text| !text.is_empty());
    let traced_device = || report.devices.iter().find_map(|device| device.name.as_deref());
    let tags = header.source.config().into_iter().flat_map(|config| &config.tags);
    Summary {
        name: header.name.as_deref().and_then(line),
        error: header.error.as_ref().map(|error| error.chars().take(MAX_ERROR_CHARS).collect()),
        workload: to_line(&header.source.label(), MAX_NAME_CHARS),
        device: environment.device_name().or_else(traced_device).and_then(line),
        device_kind: environment.device,
        tags: tags.take(MAX_TAGS).map(|tag| to_line(tag, MAX_LABEL_CHARS)).collect(),
        recorded_at_ms: header.recorded_at_ms,
        has_config: header.source.config().is_some(),
        figure: report.figure.clone(),
        roofs: recording.roofs.clone(),
        private_words: redact::private_words(recording),
    }
}
