//! Everything that is computed from a recording, cached in files and rebuilt when it is missing or
//! damaged.
//!
//! The server never opens a recording. A child process does, under a memory cap, so a huge or
//! hostile one fails alone and the memory goes back to the system afterwards.

mod checksums;
mod indexes;
mod parts;
mod process;
mod query;
mod task;
mod worker;

pub use indexes::Indexes;
pub use task::{Extent, Part, Task, View, WindowDigest};
pub use worker::serve_parent;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use anyhow::anyhow;
use ridgeline_analysis::compare::{self, Digest};
use ridgeline_model::query::QueryResult;
use ridgeline_model::{Comparison, Paired};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use self::checksums::{Verdict, Verifier};
use crate::base::error::{Error, Result};
use crate::base::lock;
use crate::files::disk::{self, blocking};
use crate::files::folder::{DataFolder, Stage};

/// Raised when the parts change, or what a share link may show.
const LAYOUT_VERSION: u32 = 4;
/// How many children may work for readers at once.
const READER_TURNS: usize = 2;
/// How many may run queries, beside those, so that a slow query holds up no page.
const QUERY_TURNS: usize = 2;

/// Names the code that derived a cache. Any other name marks one as outdated.
pub fn version() -> String {
    let (release, analysis) = (ridgeline_model::VERSION, ridgeline_analysis::VERSION);
    let timeline = ridgeline_analysis::timeline::VERSION;
    format!("{release}-{analysis}-{timeline}-{LAYOUT_VERSION}")
}

pub struct Deriver {
    folder: DataFolder,
    memory_bytes: u64,
    salt: String,
    turns: Semaphore,
    query_turns: Semaphore,
    verifier: Arc<Verifier>,
    /// A lock for each view that is being built, so that a page's many requests build it once.
    building: Mutex<HashMap<PathBuf, Weak<tokio::sync::Mutex<()>>>>,
}

impl Deriver {
    pub fn new(folder: DataFolder, memory_bytes: u64, salt: String) -> Self {
        Self {
            folder,
            memory_bytes,
            salt,
            turns: Semaphore::new(READER_TURNS),
            query_turns: Semaphore::new(QUERY_TURNS),
            verifier: Arc::default(),
            building: Mutex::default(),
        }
    }

    /// Does a task in a child process, and returns the folder with what it wrote.
    /// A fault of the input is [`Error::Invalid`].
    pub async fn work(&self, task: Task) -> Result<Stage> {
        let stage = self.folder.stage()?;
        let order = task::Order {
            task,
            output: stage.path().to_owned(),
            memory_bytes: self.memory_bytes,
            salt: self.salt.clone(),
        };
        process::run(&order).await?;
        Ok(stage)
    }

    /// Does a task for someone who is reading, who may have to wait for a turn.
    pub async fn work_in_turn(&self, task: Task) -> Result<Stage> {
        let _turn = self.turns.acquire().await;
        self.work(task).await
    }

    /// Runs SQL on a recording's tables, in turn.
    pub async fn query(
        &self,
        recording: PathBuf,
        of_base: bool,
        sql: String,
    ) -> Result<QueryResult> {
        let _turn = self.query_turns.acquire().await;
        let stage = self.work(Task::Query { recording, of_base, sql }).await?;
        read_json(Task::product(stage.path())).await
    }

    /// Does a task whose product is JSON, in turn, and reads that.
    pub async fn ask<T: DeserializeOwned + Send + 'static>(&self, task: Task) -> Result<T> {
        let stage = self.work_in_turn(task).await?;
        read_json(Task::product(stage.path())).await
    }

    /// Where the parts of one view of a run are kept.
    pub fn view_folder(&self, run: &str, view: View) -> PathBuf {
        self.run_folder(run).join(view.name())
    }

    pub fn run_folder(&self, run: &str) -> PathBuf {
        self.folder.cache().join(version()).join(run)
    }

    /// The file with one part of a run that has a recording, derived first if need be. The id
    /// may be that of a paired run's base variant.
    pub async fn part(&self, id: &str, view: View, part: Part) -> Result<PathBuf> {
        let run = Paired::run_of(id);
        let folder = self.view_folder(run, view);
        let own = PathBuf::new();
        let name = part.path(&if run == id { own } else { Task::base_parts(&own) });
        let mut verdict = self.check(&folder, &name).await?;
        if verdict == Verdict::Damaged {
            let building = self.building_lock(&folder);
            let _building = building.lock().await;
            verdict = self.check(&folder, &name).await?;
            if verdict == Verdict::Damaged {
                self.derive(run, view).await?;
                verdict = self.check(&folder, &name).await?;
            }
        }
        match verdict {
            Verdict::Sound => Ok(folder.join(name)),
            Verdict::NoBase => Err(Error::NotFound("base variant: this run is not a paired one")),
            Verdict::Damaged => {
                Err(anyhow!("{} does not keep what is written", folder.display()).into())
            }
        }
    }

    async fn check(&self, folder: &Path, name: &Path) -> Result<Verdict> {
        let (verifier, folder, name) =
            (Arc::clone(&self.verifier), folder.to_owned(), name.to_owned());
        blocking(move || Ok(verifier.check(&folder, &name))).await
    }

    async fn derive(&self, run: &str, view: View) -> Result<()> {
        let (recording, folder) = (self.folder.recording(run), self.view_folder(run, view));
        let stage = self.work_in_turn(Task::Derive { recording, view }).await?;
        blocking(move || disk::exchange(&Task::parts(stage.path()), &folder)).await
    }

    pub async fn read<T>(&self, run: &str, view: View, part: Part) -> Result<T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        read_json(self.part(run, view, part).await?).await
    }

    /// Removes what other versions derived.
    pub fn remove_outdated(&self) -> io::Result<()> {
        for entry in fs::read_dir(self.folder.cache())? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_version = name.split('-').count() > 3 && name.split('.').count() > 2;
            if is_version && name != version() {
                disk::remove(&entry.path())?;
            }
        }
        Ok(())
    }

    fn building_lock(&self, folder: &Path) -> Arc<tokio::sync::Mutex<()>> {
        let mut building = lock(&self.building);
        building.retain(|_, held| held.strong_count() > 0);
        let held = building.get(folder).and_then(Weak::upgrade);
        let held = held.unwrap_or_default();
        building.insert(folder.to_owned(), Arc::downgrade(&held));
        held
    }
}

pub async fn read_json<T: DeserializeOwned + Send + 'static>(path: PathBuf) -> Result<T> {
    blocking(move || Ok(serde_json::from_reader(BufReader::new(File::open(path)?))?)).await
}

/// Compares the digests in two files.
pub async fn compare(base: PathBuf, new: PathBuf, options: compare::Options) -> Result<Comparison> {
    let (base, new) = tokio::try_join!(read_json(base), read_json(new))?;
    compare_digests(base, new, options).await
}

pub async fn compare_digests(
    base: Digest,
    new: Digest,
    options: compare::Options,
) -> Result<Comparison> {
    let comparing = tokio::task::spawn_blocking(move || compare::compare(&base, &new, &options));
    comparing.await.map_err(Error::from)
}
