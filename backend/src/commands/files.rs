//! The arguments of the commands that read files here, with no server.

use std::path::PathBuf;

use clap::Args;
use ridgeline_analysis::{AllRanks, Options, RankDigest};
use ridgeline_formats::{ImportError, ImportOptions, InputFile, Job, Zone};
use ridgeline_model::{Recording, TimeRange};
use ridgeline_terminal::Failure;

#[derive(Debug, Args)]
pub struct FileArguments {
    /// Recordings, or profiler or benchmark files, plain or compressed. Several make one recording.
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A table's columns: nvidia-smi's fields, or roles such as `name=op,time=median_ms`.
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// The time zone of an nvidia-smi log, such as `Europe/Berlin` or `UTC+2`.
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<Zone>,
}

impl FileArguments {
    pub fn import(&self) -> Result<Recording, Failure> {
        self.import_around(None)
    }

    /// Reads what an analysis of `window` needs. Several files are read whole, to be put on one clock.
    pub fn import_around(&self, window: Option<TimeRange>) -> Result<Recording, Failure> {
        let around = window.filter(|_| matches!(&self.files[..], [file] if file.is_file() && file.extension() == Some("ridge".as_ref())));
        self.announce();
        import(&self.files, &ImportOptions { around, ..self.options() })
    }

    /// Reads what an analysis with no window needs. Of a job that is too large to be held, the
    /// recording has spans of only some ranks, and comes with a digest of all.
    pub fn import_job(&self, options: &Options) -> Result<(Recording, Option<AllRanks>), Failure> {
        self.announce();
        let files: Vec<InputFile> = self.files.iter().map(InputFile::at).collect();
        let (reading, digest) = (self.options(), |rank: &Recording| RankDigest::of(rank, options));
        let job = Job::read(&files, &reading, Job::MOST_SPANS, digest).map_err(bad_input)?;
        let Some((job, digests)) = job else { return Ok((import(&self.files, &reading)?, None)) };
        let all = AllRanks::new(digests.into_iter().zip(job.places()));
        Ok((job.keeping(all.most_telling()).map_err(bad_input)?, Some(all)))
    }

    fn announce(&self) {
        if let count @ 2.. = self.files.len() {
            eprintln!("Reading {count} files as one run. A before and an after go to `compare`.");
        }
    }

    pub fn options(&self) -> ImportOptions {
        let (columns, time_zone) = (self.columns.clone(), self.time_zone.clone());
        ImportOptions { columns, time_zone, ..ImportOptions::local() }
    }
}

pub fn import(paths: &[PathBuf], options: &ImportOptions) -> Result<Recording, Failure> {
    let files: Vec<InputFile> = paths.iter().map(InputFile::at).collect();
    ridgeline_formats::import(&files, options).map_err(bad_input)
}

fn bad_input(error: ImportError) -> Failure {
    Failure::BadInput(error.to_string())
}
