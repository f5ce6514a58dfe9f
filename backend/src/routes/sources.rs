//! A run's log and source files, which a share link opens only if its maker chose so.

use std::fs;

use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use ridgeline_model::api::{RunConfig, RunLog, SourceFile, SourceList};
use ridgeline_model::listing::Listings;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::configs;
use super::readable::ReadableRun;
use super::results::Case;
use crate::app::App;
use crate::base::error::Result;
use crate::derived::{self, Part, View};
use crate::files::disk::blocking;
use crate::http::download::{self, JSON};
use crate::http::extract::{Json, Path, Query};
use crate::redact::extras::{self, Censor};
use crate::runs::witnesses;
use crate::store::{Input, Summary};

/// The largest log that the server reads into its own memory for a visitor.
const MAX_SHARED_LOG_BYTES: u64 = 8 << 20;

pub fn router() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_log))
        .routes(routes!(get_sources))
        .routes(routes!(get_listings))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Tail {
    /// For a run that has no result, only this many lines from the end.
    last: Option<u32>,
}

/// What the runner and the program have said. A share link has it only once there is a result.
#[utoipa::path(get, path = "/runs/{id}/log", params(Tail), responses((status = 200, body = RunLog)))]
async fn get_log(
    run: ReadableRun,
    State(app): State<App>,
    Query(tail): Query<Tail>,
) -> Result<Response> {
    if !run.opens_log {
        return Ok(Json(RunLog::default()).into_response());
    }
    // What a link must hide in a log is known only from the recording.
    if run.view() == View::Own && run.recording().is_err() {
        return Ok(Json(app.store.live_log(run.id(), tail.last).await?).into_response());
    }
    run.recording()?;
    let path = app.derived.part(run.id(), View::Own, Part::Log).await?;
    if run.view() == View::Own {
        return download::file(&path, JSON).await;
    }
    let config = configs::of_run(&app, run.id()).await?;
    let log = if may_print_a_witness(&app, config.as_ref()).await? {
        extras::withheld_log("the program was given a witness, and may have printed it")
    } else if tokio::fs::metadata(&path).await?.len() > MAX_SHARED_LOG_BYTES {
        extras::withheld_log("it is too long")
    } else {
        let (censor, log) = (censor(&app, &run, config.as_ref()).await?, derived::read_json(path));
        let log = log.await?;
        blocking(move || Ok(censor.log(log))).await?
    };
    Ok(Json(log).into_response())
}

async fn may_print_a_witness(app: &App, run: Option<&RunConfig>) -> Result<bool> {
    let Some(run) = run else { return Ok(false) };
    let mut has_one = false;
    for file in &run.attachments {
        has_one |= witnesses::is_secret(&app.runs, &run.config, file).await?;
    }
    Ok(extras::may_print_a_witness(run, has_one))
}

/// The attached files that are source code. Keys, witnesses and other data are never among them.
#[utoipa::path(get, path = "/runs/{id}/sources", responses((status = 200, body = SourceList)))]
async fn get_sources(run: ReadableRun, State(app): State<App>) -> Result<Json<SourceList>> {
    let config = match app.store.run_input(run.id()).await? {
        Input::Config(config) if run.opens_sources => config,
        _ => return Ok(Json(SourceList::default())),
    };
    let censor = match run.view() {
        View::Own => None,
        View::Shared => Some(censor(&app, &run, Some(&config)).await?),
    };
    let reading = blocking(move || {
        let mut sources = Vec::new();
        for attachment in extras::sources(&config) {
            let bytes = fs::read(app.folder.attachments().join(&attachment.sha256))?;
            // A key or a witness is not text, whatever it is called.
            let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
            sources.extend(text.map(|text| SourceFile { name: attachment.name.clone(), text }));
        }
        if let Some(censor) = censor {
            // A link's config has a stand-in where the author's has this code.
            sources.extend(extras::inline_sources(&config.config));
            sources = sources.iter().map(|file| censor.source(file)).collect();
        }
        Ok(SourceList { sources })
    });
    reading.await.map(Json)
}

/// One case's kernels with the counters of each line and instruction. A share link has no SASS,
/// and has the lines' text only with the sources.
#[utoipa::path(
    get, path = "/runs/{id}/measurements/{index}/source", params(Case),
    responses((status = 200, body = Listings))
)]
async fn get_listings(
    run: ReadableRun,
    State(app): State<App>,
    Path(case): Path<Case>,
) -> Result<Response> {
    let line = case.line_of(run.listings().await?).await?;
    if run.view() == View::Own || !run.opens_sources {
        return Ok(([(header::CONTENT_TYPE, JSON)], line).into_response());
    }
    let config = configs::of_run(&app, run.id()).await?;
    let censor = censor(&app, &run, config.as_ref()).await?;
    let listings = blocking(move || {
        let Listings { listings } = serde_json::from_str(&line)?;
        let listings = listings.into_iter().map(|it| censor.listing(it, config.as_ref()));
        Ok(Listings { listings: listings.collect() })
    });
    Ok(Json(listings.await?).into_response())
}

async fn censor(app: &App, run: &ReadableRun, config: Option<&RunConfig>) -> Result<Censor> {
    let private_words = match run.recording() {
        Ok(_) => {
            app.derived.read::<Summary>(run.id(), View::Own, Part::Summary).await?.private_words
        }
        Err(_) => Vec::new(),
    };
    Ok(Censor::new(config.map(|config| &config.config), private_words, &app.salt))
}
