//! Reading a run: its report, config and samples, and its downloads.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use ridgeline_model::api::{Run, RunConfig, Samples};
use ridgeline_model::query::{QueryRequest, QueryResult};
use ridgeline_model::{Change, Nanos, Report, TimeRange, WhatIf};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::caller::Reader;
use super::openapi::Binary;
use super::readable::ReadableRun;
use crate::app::App;
use crate::base::error::{Error, Result};
use crate::derived::{Part, Task, View};
use crate::files::disk::blocking;
use crate::http::download::{self, JSON, STORED_FILE, save_as};
use crate::http::extract::{Json, Path, Query, Repeated};
use crate::runs::witnesses;
use crate::store::Input;

/// How many changes one what-if can have. Each is a pass over the trace.
const MAX_CHANGES: usize = 16;

/// What a share link opens too.
pub fn router() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_run))
        .routes(routes!(get_report))
        .routes(routes!(get_what_if))
        .routes(routes!(get_config))
        .routes(routes!(get_samples))
        .routes(routes!(export_trace))
        .routes(routes!(export_measurements))
}

/// What no share link opens.
pub fn private_router() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(download_recording)).routes(routes!(query_trace))
}

/// A run and where it stands.
#[utoipa::path(get, path = "/runs/{id}", responses((status = 200, body = Run)))]
async fn get_run(run: ReadableRun) -> Result<Json<Run>> {
    run.describe().await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Window {
    /// The first nanosecond of the trace to analyse.
    from: Option<i64>,
    /// The first nanosecond after that stretch.
    to: Option<i64>,
    /// Whether to analyse from the first GPU work to the last, and not only the steady steps.
    whole: Option<bool>,
}

impl Window {
    async fn range(&self, run: &ReadableRun) -> Result<Option<TimeRange>> {
        let window = match (self.from, self.to) {
            (None, None) => return Ok(None),
            (Some(from), Some(to)) => TimeRange::new(Nanos(from), Nanos(to)),
            (from, to) => {
                let whole = run.read::<Report>(Part::Report).await?.extent.unwrap_or_default();
                TimeRange::new(from.map_or(whole.start, Nanos), to.map_or(whole.end, Nanos))
            }
        };
        if window.is_empty() {
            return Err(Error::BadRequest(
                "The window is empty: `from` must be before `to`.".into(),
            ));
        }
        Ok(Some(window))
    }
}

/// The report, of the run or of a stretch of its trace. It is 409 until there is one.
#[utoipa::path(get, path = "/runs/{id}/report", params(Window), responses((status = 200, body = Report)))]
async fn get_report(
    run: ReadableRun,
    State(app): State<App>,
    Query(asked): Query<Window>,
) -> Result<Response> {
    let window = asked.range(&run).await?;
    if window.is_none() && asked.whole != Some(true) {
        return download::file(&run.part(Part::Report).await?, JSON).await;
    }
    let task = Task::Window {
        recording: run.recording()?,
        view: run.view(),
        of_base: run.is_base,
        window,
    };
    let stage = app.derived.work_in_turn(task).await?;
    download::file(&Task::product(stage.path()), JSON).await
}

/// The window's predicted length with a kernel, function, range or cause made faster or slower.
#[utoipa::path(
    get, path = "/runs/{id}/what-if",
    params(Window, ("change" = Vec<String>, Query, description = "`NAME=FACTOR`, where 0.5 is twice as fast. May be repeated.")),
    responses((status = 200, body = WhatIf))
)]
async fn get_what_if(
    run: ReadableRun,
    State(app): State<App>,
    Query(asked): Query<Window>,
    repeated: Repeated,
) -> Result<Json<WhatIf>> {
    let changes: std::result::Result<Vec<Change>, _> =
        repeated.values("change").map(str::parse).collect();
    let changes = changes.map_err(|cause| Error::BadRequest(format!("In `change`, {cause}.")))?;
    if !(1..=MAX_CHANGES).contains(&changes.len()) {
        return Err(Error::BadRequest(format!(
            "Give `change=NAME=FACTOR` 1 to {MAX_CHANGES} times."
        )));
    }
    let (window, whole) = (asked.range(&run).await?, asked.whole == Some(true));
    let task = Task::WhatIf {
        recording: run.recording()?,
        view: run.view(),
        of_base: run.is_base,
        window,
        whole,
        graph: if window.is_none() && !whole { Some(run.part(Part::Graph).await?) } else { None },
        changes,
    };
    let stage = app.derived.work_in_turn(task).await?;
    let answer: std::result::Result<WhatIf, String> =
        crate::derived::read_json(Task::product(stage.path())).await?;
    answer.map(Json).map_err(Error::BadRequest)
}

/// The config that the run was started from.
#[utoipa::path(get, path = "/runs/{id}/config", responses((status = 200, body = RunConfig)))]
async fn get_config(
    run: ReadableRun,
    State(app): State<App>,
    headers: HeaderMap,
) -> Result<Json<RunConfig>> {
    if run.view() == View::Own
        && let Input::Config(config) = app.store.run_input(run.id()).await?
    {
        let caller = app.auth.identify(&headers).await?;
        return witnesses::config_for(&app.runs, &caller, *config).await.map(Json);
    }
    let recorded: Option<RunConfig> = run.read(Part::Config).await?;
    recorded.map(Json).ok_or(Error::NotFound("config: this run was not made from one"))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct Case {
    /// The case's position in the report's `measurements`.
    index: usize,
}

impl Case {
    /// The case's line in a part that has one for each.
    pub async fn line_of(self, part: PathBuf) -> Result<String> {
        let read = move || BufReader::new(File::open(part)?).lines().nth(self.index).transpose();
        blocking(read).await?.ok_or(Error::NotFound("measurement"))
    }
}

/// One case's samples, by process.
#[utoipa::path(
    get, path = "/runs/{id}/measurements/{index}/samples", params(Case),
    responses((status = 200, body = Samples))
)]
async fn get_samples(run: ReadableRun, Path(case): Path<Case>) -> Result<Response> {
    let line = case.line_of(run.part(Part::Samples).await?).await?;
    Ok(([(header::CONTENT_TYPE, JSON)], line).into_response())
}

/// The trace as Chrome JSON, which Perfetto opens.
#[utoipa::path(
    get, path = "/runs/{id}/export/trace.json",
    responses((status = 200, body = Binary, content_type = "application/json"))
)]
async fn export_trace(run: ReadableRun, State(app): State<App>) -> Result<impl IntoResponse> {
    let task =
        Task::ExportTrace { recording: run.recording()?, view: run.view(), of_base: run.is_base };
    let stage = app.derived.work_in_turn(task).await?;
    let file = download::file(&Task::product(stage.path()), JSON).await?;
    Ok((save_as(&run.describe().await?.name, "json"), file))
}

/// Runs one read-only SQL statement on the trace's tables, under limits of time, memory and rows.
#[utoipa::path(post, path = "/runs/{id}/query", responses((status = 200, body = QueryResult)))]
async fn query_trace(
    _: Reader,
    run: ReadableRun,
    State(app): State<App>,
    Json(request): Json<QueryRequest>,
) -> Result<Json<QueryResult>> {
    app.derived.query(run.recording()?, run.is_base, request.sql).await.map(Json)
}

/// The measurements as CSV.
#[utoipa::path(
    get, path = "/runs/{id}/export/measurements.csv",
    responses((status = 200, body = String, content_type = "text/csv"))
)]
async fn export_measurements(run: ReadableRun) -> Result<impl IntoResponse> {
    let file = download::file(&run.part(Part::Csv).await?, "text/csv; charset=utf-8").await?;
    Ok((save_as(&run.describe().await?.name, "csv"), file))
}

/// The stored `.ridge` file.
#[utoipa::path(
    get, path = "/runs/{id}/recording",
    responses((status = 200, body = Binary, content_type = "application/vnd.ridgeline.file"))
)]
async fn download_recording(_: Reader, run: ReadableRun) -> Result<impl IntoResponse> {
    let file = download::file(&run.recording()?, STORED_FILE).await?;
    Ok((save_as(&run.describe().await?.name, "ridge"), file))
}
