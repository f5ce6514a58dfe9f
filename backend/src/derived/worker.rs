//! The child process: the only code in the server that opens uploads and recordings.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read};
use std::path::{Path, PathBuf};
use std::thread::{self, ScopedJoinHandle};

use ridgeline_analysis::compare::{Digest, LaunchShare};
use ridgeline_analysis::{Analysis, Options, SavedGraph, analyze};
use ridgeline_formats::{ImportOptions, InputFile, export, ridge, survey, unnamed_table};
use ridgeline_model::api::{ImportHints, column_names};
use ridgeline_model::{Recording, Roof};
use rustix::fs::{Advice, fadvise};
use rustix::process::{Resource, Rlimit, setrlimit};
use serde::Serialize;

use super::parts::derive;
use super::task::{DISK_FULL, Extent, Order, REFUSED, Task, View, WindowDigest};
use crate::redact;

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("{0}")]
    Input(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Reads an order from standard input, carries it out, and exits.
pub fn serve_parent() -> ! {
    let status = match receive_order().map_err(Fault::from).and_then(carry_out) {
        Ok(()) => 0,
        Err(Fault::Input(reason)) => {
            print!("{reason}");
            REFUSED
        }
        Err(Fault::Io(error)) => {
            eprintln!("{error}");
            if crate::base::error::is_disk_full(&error) { DISK_FULL } else { 1 }
        }
    };
    std::process::exit(status)
}

fn receive_order() -> io::Result<Order> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let order: Order = serde_json::from_str(&line)?;
    thread::spawn(|| {
        // The read returns only when the server has gone.
        io::stdin().read_exact(&mut [0]).ok();
        std::process::exit(1);
    });
    confine(order.memory_bytes)?;
    Ok(order)
}

fn confine(memory_bytes: u64) -> io::Result<()> {
    let lower = |resource, limit: u64| {
        let maximum = rustix::process::getrlimit(resource).maximum;
        let current = Some(maximum.map_or(limit, |maximum| limit.min(maximum)));
        setrlimit(resource, Rlimit { current, maximum })
    };
    lower(Resource::Data, memory_bytes)?;
    lower(Resource::Core, 0)?;
    // Should the machine run out first, the kernel is to kill this process and not the server.
    fs::write("/proc/self/oom_score_adj", "1000").ok();
    Ok(())
}

fn carry_out(order: Order) -> Result<(), Fault> {
    let (product, parts) = (Task::product(&order.output), Task::parts(&order.output));
    let around = match order.task {
        Task::Window { window, .. } | Task::WhatIf { window, .. } => window,
        _ => None,
    };
    let open = |path: &Path, view| -> Result<Recording, Fault> {
        let recording = ridge::read_around(BufReader::new(File::open(path)?), around)
            .map_err(|error| Fault::Input(format!("The recording cannot be read: {error}")))?;
        Ok(match view {
            View::Own => recording,
            View::Shared => redact::recording(recording, &order.salt),
        })
    };
    match order.task {
        Task::Import { files, hints, roofs } => {
            return import(files, hints, roofs, &product, &parts);
        }
        Task::Survey { files } => write_json(&product, &survey(&input_files(files)))?,
        Task::HeaderlessRows { files } => {
            write_json(&product, &unnamed_table(&input_files(files)))?
        }
        Task::Derive { recording, view } => derive(&open(&recording, view)?, &parts)?,
        Task::Window { recording, view, of_base, window } => {
            let options = Options { window, whole: true };
            write_json(&product, &analyze(&variant(open(&recording, view)?, of_base)?, &options))?;
        }
        Task::WhatIf { recording, view, of_base, window, whole, graph, changes } => {
            let (recording, saved) = thread::scope(|scope| {
                let saved = scope.spawn(|| graph.map(|path| SavedGraph::read(&fs::read(path)?)));
                (open(&recording, view), join(saved))
            });
            let recording = variant(recording?, of_base)?;
            let answer = match saved.transpose()? {
                Some(saved) => saved.what_if(&recording.trace, &changes),
                None => Analysis::new(&recording, &Options { window, whole }).what_if(&changes),
            };
            write_json(&product, &answer.map_err(|error| format!("{error}.")))?;
        }
        Task::Digest { recording, view, of_base, extent } => {
            let recording = variant(open(&recording, view)?, of_base)?;
            let window = match extent {
                Extent::Time(range) => Some(range).zip(LaunchShare::of(&recording.trace, range)),
                Extent::Launches(share) => share.range_in(&recording.trace).zip(Some(share)),
            };
            let options = Options { window: window.map(|(range, _)| range), whole: true };
            let digest = Digest::of_part(&recording, &options);
            write_json(&product, &WindowDigest { digest, window })?;
        }
        Task::ExportTrace { recording, view, of_base } => {
            let recording = variant(open(&recording, view)?, of_base)?;
            write(&product, |file| export::chrome_trace(&recording, file))?;
        }
        Task::Query { recording, of_base, sql } => {
            super::query::answer(&variant(open(&recording, View::Own)?, of_base)?, &sql, &product)?;
        }
    }
    Ok(())
}

fn variant(recording: Recording, base: bool) -> Result<Recording, Fault> {
    let unpaired = || Fault::Input("This run is not a paired one, so it has no base.".to_owned());
    if base { recording.base.map(|base| *base).ok_or_else(unpaired) } else { Ok(recording) }
}

fn input_files(files: Vec<(String, PathBuf)>) -> Vec<InputFile> {
    files.into_iter().map(|(name, path)| InputFile { name, path }).collect()
}

fn import(
    files: Vec<(String, PathBuf)>,
    hints: ImportHints,
    roofs: Vec<(String, Vec<Roof>)>,
    product: &Path,
    parts: &Path,
) -> Result<(), Fault> {
    let files = input_files(files);
    let options = ImportOptions {
        columns: hints.columns.as_deref().map(column_names),
        time_zone: hints.time_zone.map(|zone| zone.parse()).transpose().map_err(Fault::Input)?,
        // A browser may know a zone that is newer than this release. The import then asks.
        uploader_zone: hints.uploader_zone.and_then(|zone| zone.parse().ok()),
        around: None,
    };
    let mut recording = ridgeline_formats::import(&files, &options)
        .map_err(|error| Fault::Input(error.to_string()))?;
    // Kept byte for byte, with any sections that this version does not know.
    let kept = files.first().filter(|only| files.len() == 1 && is_recording(&only.path));
    let is_whole_gpu = recording.environment.gpus.iter().all(|gpu| gpu.mig != Some(true));
    if kept.is_none()
        && recording.roofs.is_empty()
        && !recording.trace.spans.is_empty()
        && is_whole_gpu
    {
        let card = recording.environment.device_name();
        let measured = roofs.into_iter().find(|(name, _)| Some(&**name) == card);
        recording.roofs = measured.map(|(_, roofs)| roofs).unwrap_or_default();
    }
    let save = || match kept {
        Some(only) => crate::files::disk::duplicate(&only.path, product),
        None => {
            files.iter().for_each(|file| uncache(&file.path));
            write(product, |file| ridge::write(&recording, file))?.sync_all()
        }
    };
    thread::scope(|scope| {
        let saving = scope.spawn(save);
        derive(&recording, parts)?;
        Ok(join(saving)?)
    })
}

fn is_recording(path: &Path) -> bool {
    let mut start = [0; ridge::MAGIC.len()];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == ridge::MAGIC
}

/// Gives back the memory in which an upload that has been read is cached, for the deriving to use.
fn uncache(upload: &Path) {
    // Only a hint: the file stays as it is.
    let _ = File::open(upload).map(|file| fadvise(file, 0, None, Advice::DontNeed));
}

fn write(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<File> {
    let mut file = BufWriter::with_capacity(1 << 18, File::create(path)?);
    fill(&mut file)?;
    Ok(file.into_inner()?)
}

fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    write(path, |file| Ok(serde_json::to_writer(file, value)?)).map(drop)
}

pub(super) fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
