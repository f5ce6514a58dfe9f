//! The project, commit and branch that uploaded files are filed under.

mod fields;

pub use fields::ProjectField;

use leptos::prelude::*;
use ridgeline_model::Config;
use web_sys::File;

use crate::api;
use crate::lazy::lazy;
use crate::ui::{Button, Dialog, Glyph};

/// Where the files at hand go. The signed-in shell provides it.
#[derive(Clone, Copy, Default)]
pub struct Filing {
    project: RwSignal<String>,
    commit: RwSignal<String>,
    branch: RwSignal<String>,
    /// The project of the page in view, if it has one.
    viewed: StoredValue<Option<Signal<Option<String>>>>,
    /// Whether the Upload dialog is open.
    is_asking: RwSignal<bool>,
}

/// Makes `project` the default for uploads, for as long as the calling page is shown.
pub fn viewing(project: impl Fn() -> Option<String> + Send + Sync + 'static) {
    if let Some(filing) = use_context::<Filing>() {
        // The signal goes with its page, and then reads as no project.
        filing.viewed.set_value(Some(Signal::derive(project)));
    }
}

impl Filing {
    pub fn provide() -> Self {
        let filing = Self::default();
        provide_context(filing);
        filing
    }

    /// Notes that files have arrived. They go where the Upload dialog says, if it is open, and
    /// else to the project in view.
    pub fn begin(self) {
        match self.is_asking.get_untracked() {
            true => self.is_asking.set(false),
            false => self.reset(),
        }
    }

    fn reset(self) {
        let viewed = self.viewed.get_value().and_then(|project| project.try_get_untracked());
        self.project.set(viewed.flatten().unwrap_or_default());
        self.commit.set(String::new());
        self.branch.set(String::new());
    }

    /// The `path` of a request that makes a run, with the filing as its query.
    pub fn apply(self, path: &str) -> String {
        self.apply_to_config(path, &Config::default())
    }

    /// Like [`Filing::apply`], but what `config` says for itself stands.
    pub fn apply_to_config(self, path: &str, config: &Config) -> String {
        let unless = |own: &Option<String>, typed: RwSignal<String>| {
            typed.try_get_untracked().filter(|_| own.is_none()).unwrap_or_default()
        };
        let project = unless(&config.project, self.project);
        let (commit, branch) =
            (unless(&config.commit, self.commit), unless(&config.branch, self.branch));
        let query =
            [("project", project.trim()), ("commit", commit.trim()), ("branch", branch.trim())];
        api::with_query(path, &query)
    }
}

/// The fields of a filing, for a dialog about files.
#[component]
pub fn FilingFields(filing: Filing) -> impl IntoView {
    filing_fields(filing)
}

/// Opens the dialog that asks where files belong, and then for the files.
#[component]
pub fn UploadButton(
    filing: Filing,
    #[prop(into)] on_files: UnsyncCallback<(Vec<File>,)>,
) -> impl IntoView {
    let ask = move || {
        filing.reset();
        filing.is_asking.set(true);
    };
    view! {
        <Button icon=Glyph::Upload on_click=ask>
            <span class="wide-only">"Upload"</span>
        </Button>
        <Dialog open=filing.is_asking title="Upload">{upload_form(filing, on_files)}</Dialog>
    }
}

lazy! {
    in forms;
    fn filing_fields(filing: Filing) { fields::all(filing) }
    fn upload_form(filing: Filing, on_files: UnsyncCallback<(Vec<File>,)>) {
        fields::upload_form(filing, on_files)
    }
}
