//! Typed work that has not been sent, kept in the browser so that it outlasts the page.

use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use web_sys::Storage;

use crate::session;

/// One piece of the signed-in person's work. A browser may refuse storage, and then nothing is kept.
#[derive(Clone)]
pub struct Kept {
    key: String,
    outlasts_tab: bool,
}

impl Kept {
    /// Kept until the tab is closed, which suits a config: it may hold secrets.
    pub fn in_tab(name: &str) -> Self {
        let account = session::account().map(|account| account.id).unwrap_or_default();
        Self { key: format!("{account} {name}"), outlasts_tab: false }
    }

    /// Kept until it is removed.
    pub fn in_browser(name: &str) -> Self {
        Self { outlasts_tab: true, ..Self::in_tab(name) }
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        ridgeline_geometry::json::read(self.storage()?.get_item(&self.key).ok()??.as_bytes()).ok()
    }

    pub fn save(&self, work: &impl Serialize) {
        if let (Some(storage), Ok(text)) = (self.storage(), serde_json::to_string(work)) {
            _ = storage.set_item(&self.key, &text);
        }
    }

    pub fn remove(&self) {
        _ = self.storage().map(|storage| storage.remove_item(&self.key));
    }

    fn storage(&self) -> Option<Storage> {
        if self.outlasts_tab { window().local_storage() } else { window().session_storage() }
            .ok()?
    }
}
