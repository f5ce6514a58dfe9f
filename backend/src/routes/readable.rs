//! Who may read which run, and through which view.

use std::collections::HashMap;
use std::path::PathBuf;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use ridgeline_model::Paired;
use ridgeline_model::api::{Run, RunOrigin, RunStatus, Share};
use serde::de::DeserializeOwned;

use super::caller::Reader;
use crate::app::App;
use crate::base::error::{Error, Result};
use crate::derived::{Part, View};
use crate::http::extract::Path;
use crate::queue;
use crate::redact::{HIDDEN_ERROR, Scrubber};
use crate::store::{StoredRun, Summary};

/// A caller who may read runs: all of them as they are, or a share link's through its view.
pub struct Audience {
    app: App,
    link: Option<Share>,
}

impl Audience {
    pub async fn run(&self, id: &str) -> Result<ReadableRun> {
        let run = Paired::run_of(id);
        let view = match self.link.as_ref().map(|link| link.target.runs()) {
            None => View::Own,
            Some(opened) if opened.contains(&id) || opened.contains(&run) => View::Shared,
            Some(_) => return Err(Error::NotFound("run")),
        };
        let stored = self.app.store.run(run).await?;
        // A paired run has one log and one list of sources, so its base alone opens neither.
        let opens = |chosen: fn(&Share) -> bool| {
            self.link.as_ref().is_none_or(|link| chosen(link) && link.target.runs().contains(&run))
        };
        let (opens_log, opens_sources) = (opens(|link| link.log), opens(|link| link.sources));
        Ok(ReadableRun {
            number: self.link.as_ref().and_then(|link| number_in(link, run)),
            app: self.app.clone(),
            stored,
            view,
            is_base: run != id,
            opens_log,
            opens_sources,
        })
    }
}

fn number_in(link: &Share, run: &str) -> Option<usize> {
    let mut runs: Vec<_> = link.target.runs().into_iter().map(Paired::run_of).collect();
    runs.dedup();
    Some(runs.iter().position(|id| *id == run).filter(|_| runs.len() > 1)? + 1)
}

impl FromRequestParts<App> for Audience {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let link = match path_parameter(parts, app, "secret").await {
            Some(secret) => Some(app.store.share(&secret).await?),
            None => Reader::from_request_parts(parts, app).await.map(|_| None)?,
        };
        Ok(Self { app: app.clone(), link })
    }
}

/// The run that the path's `{id}` names. Its row is private, so that a handler can send nothing
/// but what the caller's view allows.
pub struct ReadableRun {
    app: App,
    stored: StoredRun,
    view: View,
    /// Whether it is the base variant of a paired run that is read.
    pub is_base: bool,
    /// The run's place among the several that a share link opens, from 1.
    number: Option<usize>,
    pub opens_log: bool,
    pub opens_sources: bool,
}

impl FromRequestParts<App> for ReadableRun {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let audience = Audience::from_request_parts(parts, app).await?;
        let id = path_parameter(parts, app, "id").await;
        audience.run(&id.unwrap_or_default()).await
    }
}

async fn path_parameter(parts: &mut Parts, app: &App, name: &str) -> Option<String> {
    let parameters = Path::<HashMap<String, String>>::from_request_parts(parts, app).await;
    parameters.ok()?.0.remove(name)
}

impl ReadableRun {
    pub fn id(&self) -> &str {
        &self.stored.run.id
    }

    pub fn view(&self) -> View {
        self.view
    }

    /// The stored recording, for a task that is also given the view. It is 409 until there is one.
    pub fn recording(&self) -> Result<PathBuf> {
        let reason = match self.stored.run.status {
            _ if self.stored.run.has_report => return Ok(self.app.folder.recording(self.id())),
            RunStatus::Queued | RunStatus::Running => "has not ended yet",
            RunStatus::Cancelled => "was cancelled",
            RunStatus::Succeeded | RunStatus::Failed => "failed before anything was recorded",
        };
        Err(Error::Conflict(format!("Run {} has no result: it {reason}.", self.id())))
    }

    /// The cached file with one part of the result, in the caller's view.
    pub async fn part(&self, part: Part) -> Result<PathBuf> {
        self.recording()?;
        self.app.derived.part(&self.named_as(), self.view, part).await
    }

    /// The cached file with the listings, whose source a link opens only if its maker chose so.
    pub async fn listings(&self) -> Result<PathBuf> {
        self.recording()?;
        let view = if self.opens_sources { View::Own } else { self.view };
        self.app.derived.part(&self.named_as(), view, Part::Listings).await
    }

    fn named_as(&self) -> String {
        if self.is_base { Paired::base_of(self.id()) } else { self.id().to_owned() }
    }

    pub async fn read<T: DeserializeOwned + Send + 'static>(&self, part: Part) -> Result<T> {
        crate::derived::read_json(self.part(part).await?).await
    }

    /// The run as the caller may see it.
    pub async fn describe(&self) -> Result<Run> {
        let run = self.describe_whole().await?;
        if !self.is_base {
            return Ok(run);
        }
        let Summary { figure, .. } = self.read(Part::Summary).await?;
        let name = format!("{} (base)", run.name);
        Ok(Run { id: self.named_as(), name, figure, baseline: None, ..run })
    }

    async fn describe_whole(&self) -> Result<Run> {
        if self.view == View::Shared {
            return self.describe_to_stranger().await;
        }
        let mut run = self.stored.run.clone();
        queue::describe(&self.app.queue, std::slice::from_mut(&mut run)).await?;
        Ok(run)
    }

    /// Field by field, like the recording's copy. Every text comes from that copy, or is scrubbed.
    async fn describe_to_stranger(&self) -> Result<Run> {
        let run = &self.stored.run;
        let summary: Option<Summary> = match run.has_report {
            true => Some(self.read(Part::Summary).await?),
            false => None,
        };
        let summary = summary.as_ref();
        let workload = summary.map(|summary| summary.workload.clone());
        let workload =
            workload.or(run.workload.clone().filter(|_| run.origin == RunOrigin::Config));
        let name = match summary {
            Some(_) if self.stored.renamed => Some(self.scrubbed_name().await?),
            // Such a run goes by its format, as the others in its comparison may.
            Some(Summary { name: Some(name), has_config: false, .. }) => {
                Some(self.number.map_or_else(|| name.clone(), |number| format!("{name} {number}")))
            }
            Some(summary) => summary.name.clone(),
            None => workload.clone(),
        };
        Ok(Run {
            id: run.id.clone(),
            name: name.unwrap_or_else(|| "Import".to_owned()),
            status: run.status,
            error: run.error.as_ref().map(|_| HIDDEN_ERROR.to_owned()),
            origin: run.origin,
            workload,
            device: summary.and_then(|summary| summary.device.clone()),
            device_kind: run.device_kind,
            runner: None,
            author: None,
            project: String::new(),
            commit: None,
            branch: None,
            pinned: false,
            tags: Vec::new(),
            hypothesis: String::new(),
            change: String::new(),
            outcome: String::new(),
            notes: String::new(),
            created_at_ms: run.created_at_ms,
            started_at_ms: run.started_at_ms,
            finished_at_ms: run.finished_at_ms,
            recorded_at_ms: run.recorded_at_ms,
            waiting_for: None,
            progress: None,
            attempts: run.attempts,
            has_report: run.has_report,
            has_config: summary.is_some_and(|summary| summary.has_config),
            figure: summary.and_then(|summary| summary.figure.clone()),
            baseline: None,
        })
    }

    async fn scrubbed_name(&self) -> Result<String> {
        let own: Summary = self.app.derived.read(self.id(), View::Own, Part::Summary).await?;
        Ok(Scrubber::new(own.private_words, &self.app.salt).scrub_name(&self.stored.run.name))
    }
}
