//! Calls to the server. Paths are relative to `/api/v1`, and every failure is a [`Problem`].

mod source;
mod upload;

pub use source::Source;
pub use upload::{Upload, upload};

use gloo_net::http::{Method, RequestBuilder, Response};
use ridgeline_geometry::json;
use ridgeline_model::api::Problem;
use ridgeline_model::timeline::View;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

use crate::{session, viewing};

/// The server's answer, or why there is none.
pub type Answer<T> = Result<T, Problem>;

/// The address of an API path, for a link or a download.
pub fn url(path: &str) -> String {
    with_query(&format!("/api/v1{path}"), &[("secret", &viewing::secret().unwrap_or_default())])
}

/// `text` made safe as one path segment or query value.
pub fn encode(text: &str) -> String {
    js_sys::encode_uri_component(text).into()
}

/// `path` with those of `pairs` that have a value as its query.
pub fn with_query(path: &str, pairs: &[(&str, &str)]) -> String {
    let mut address = path.to_owned();
    for (key, value) in pairs.iter().filter(|(_, value)| !value.is_empty()) {
        address.push(if address.contains('?') { '&' } else { '?' });
        address.push_str(&format!("{key}={}", encode(value)));
    }
    address
}

/// Reads JSON.
pub async fn get<T: DeserializeOwned>(path: &str) -> Answer<T> {
    decode(&get_bytes(path).await?)
}

/// Reads a timeline's pixels, which are too many numbers to parse into a tree first.
pub async fn get_view(path: &str) -> Answer<View> {
    serde_json::from_slice(&get_bytes(path).await?).map_err(unreadable_answer)
}

/// Reads a body as it is.
pub async fn get_bytes(path: &str) -> Answer<Vec<u8>> {
    match take_enclosed(path) {
        Some(answer) => Ok(answer.into_bytes()),
        None => send(Method::GET, path, Body::Empty).await,
    }
}

/// An answer that the server put into the page. It serves once, so that asking again is news.
fn take_enclosed(path: &str) -> Option<String> {
    let element = leptos::prelude::document().get_element_by_id(path)?;
    element.remove();
    element.text_content()
}

/// Sends JSON and reads JSON.
pub async fn post<T: DeserializeOwned>(path: &str, body: &impl Serialize) -> Answer<T> {
    decode(&send(Method::POST, path, Body::json(body)).await?)
}

/// Asks for an action that takes no body, and reads JSON.
pub async fn post_empty<T: DeserializeOwned>(path: &str) -> Answer<T> {
    decode(&send(Method::POST, path, Body::Empty).await?)
}

/// Sends a text or a file as it is, and reads JSON.
pub async fn post_raw<T: DeserializeOwned>(path: &str, body: impl Into<JsValue>) -> Answer<T> {
    decode(&send(Method::POST, path, Body::Raw(body.into())).await?)
}

/// Changes part of something, and reads what it has become.
pub async fn patch<T: DeserializeOwned>(path: &str, body: &impl Serialize) -> Answer<T> {
    decode(&send(Method::PATCH, path, Body::json(body)).await?)
}

/// Removes something.
pub async fn delete(path: &str) -> Answer<()> {
    send(Method::DELETE, path, Body::Empty).await.map(drop)
}

enum Body {
    Empty,
    Json(String),
    Raw(JsValue),
}

impl Body {
    fn json(value: &impl Serialize) -> Self {
        Self::Json(serde_json::to_string(value).expect("the API's bodies have only text keys"))
    }
}

/// Not generic, so that the download holds one copy of it whatever the bodies' types.
async fn send(method: Method, path: &str, body: Body) -> Answer<Vec<u8>> {
    let builder = RequestBuilder::new(&url(path)).method(method);
    let request = match body {
        Body::Empty => builder.build(),
        Body::Json(text) => builder.header("content-type", "application/json").body(text),
        Body::Raw(value) => builder.body(value),
    };
    let sent = request.map_err(|_| unreachable_server())?.send().await;
    let response: Response = sent.map_err(|_| unreachable_server())?;
    let bytes = response.binary().await.map_err(|_| unreachable_server())?;
    accept(response.status(), bytes)
}

/// The body of a success, or the problem that any other status stands for.
fn accept(status: u16, body: Vec<u8>) -> Answer<Vec<u8>> {
    if (200..300).contains(&status) {
        return Ok(body);
    }
    if status == 401 {
        session::end();
        // The server's own words are for scripts, which sign in with a token.
        return Err(problem(status, "Signed out", "Your sign-in has ended. Sign in again."));
    }
    // A proxy in front of the server answers in its own way.
    Err(json::read(&body).unwrap_or_else(|_| {
        let detail = format!("The server, or a proxy in front of it, answered {status}.");
        problem(status, "Request failed", &detail)
    }))
}

fn decode<T: DeserializeOwned>(body: &[u8]) -> Answer<T> {
    // An answer with no content reads as `()`.
    json::read(if body.is_empty() { b"null" } else { body }).map_err(unreadable_answer)
}

fn unreadable_answer(error: serde_json::Error) -> Problem {
    let detail = format!("The server may have been updated: reload the page ({error}).");
    problem(0, "Unexpected answer", &detail)
}

/// Whether the server could not be reached, directly or by a proxy in front of it.
pub fn is_outage(problem: &Problem) -> bool {
    matches!(problem.status, 502..=504) || *problem == unreachable_server()
}

fn unreachable_server() -> Problem {
    let detail = match viewing::is_on() {
        true => "This view has ended. Run `ridgeline view` again, and open its new address.",
        false => "The server cannot be reached. Check that it is running, then try again.",
    };
    problem(0, "No connection", detail)
}

fn problem(status: u16, title: &str, detail: &str) -> Problem {
    Problem { status, title: title.to_owned(), detail: detail.to_owned(), errors: Vec::new() }
}
