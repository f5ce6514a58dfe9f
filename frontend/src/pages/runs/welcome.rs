//! What a server with no runs offers.

use leptos::prelude::*;
use ridgeline_model::api::RunPage;

use crate::intake::Intake;
use crate::ui::{Button, EmptyState, FileButton, Glyph, Icon, Task};
use crate::{api, session};

#[component]
pub fn Welcome() -> impl IntoView {
    if !session::can_write() {
        return view! {
            <div class="card">
                <EmptyState title="No runs yet">
                    <p>"They appear here as soon as a member starts one."</p>
                </EmptyState>
            </div>
        }
        .into_any();
    }
    let intake = expect_context::<Intake>();
    view! {
        <section class="card welcome">
            <Sketch />
            <h2>"Where did the time go?"</h2>
            <p class="muted">
                "A run shows why the GPU was idle, how far it is from the hardware's limit, and whether your change helped."
            </p>
            <div class="offers">
                <Offer
                    glyph=Glyph::Play
                    title="Run an example"
                    text="Measure this machine in seconds. With no GPU, it runs on the CPU."
                >
                    <a class="button primary" href="/new">
                        "Choose an example"
                    </a>
                </Offer>
                <Offer
                    glyph=Glyph::Chart
                    title="See real results"
                    text="Timelines, rooflines and findings that were recorded on an H200."
                >
                    <OpenSamples />
                </Offer>
                <Offer
                    glyph=Glyph::File
                    title="Drop a file anywhere"
                    text="A config, a PyTorch trace, an Nsight export or a benchmark's output."
                >
                    <FileButton on_files=move |files| intake.take(files)>"Choose files"</FileButton>
                </Offer>
            </div>
        </section>
    }
    .into_any()
}

/// Imports the runs that ship with Ridgeline. The list shows them by itself as they arrive.
#[component]
pub fn OpenSamples(#[prop(optional)] class: &'static str) -> impl IntoView {
    let task = Task::default();
    let open = move || task.run(async { api::post_empty::<RunPage>("/samples").await.map(drop) });
    view! {
        <Button class disabled=task.busy on_click=open>
            "Open the sample runs"
        </Button>
    }
}

#[component]
fn Offer(
    glyph: Glyph,
    title: &'static str,
    text: &'static str,
    children: Children,
) -> impl IntoView {
    view! {
        <div class="offer">
            <h3>
                <Icon glyph />
                {title}
            </h3>
            <p class="muted">{text}</p>
            {children()}
        </div>
    }
}

/// A drawing of a timeline: host work, uploads and kernels, with the gaps between them.
#[component]
fn Sketch() -> impl IntoView {
    view! {
        <svg class="sketch" viewBox="0 0 320 52" aria-hidden="true">
            <path class="sketch-lanes" d="M0 6h320M0 26h320M0 46h320" />
            <path class="sketch-host" d="M0 6h34M112 6h34M224 6h34" />
            <path class="sketch-copy" d="M36 26h26M148 26h26M260 26h26" />
            <path
                class="sketch-kernel"
                d="M64 46h14m2 0h8m2 0h20M176 46h14m2 0h8m2 0h20M288 46h14m2 0h16"
            />
        </svg>
    }
}
