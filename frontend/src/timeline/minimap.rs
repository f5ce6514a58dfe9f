//! The whole timeline in one row, with the part in view and the search's matches marked.

use leptos::ev::PointerEvent;
use leptos::html;
use leptos::prelude::*;
use leptos::task::spawn_local;
use ridgeline_geometry::viewport::{Band, Paint, Raster, Request, Viewport};
use ridgeline_model::timeline::{MARK_PARTS, View};

use super::requests;
use super::search::Search;
use super::state::State;
use super::surface::{Surface, on_frame};
use crate::api;

const HEIGHT: f64 = 30.0;

/// What a drag on the minimap does.
#[derive(Clone, Copy)]
enum Drag {
    /// Draws a new view from here.
    Choose(f64),
    /// Moves the view, which is held this far right of its middle.
    Move(f64),
}

#[component]
pub fn Minimap(state: State, search: Search) -> impl IntoView {
    let canvas = NodeRef::<html::Canvas>::new();
    let overview = follow_overview(state);
    // A pan or zoom only moves the marks, over the raster of the frame before.
    let is_stale = StoredValue::new(true);
    let scenery = Memo::new_with_compare(
        move |_| {
            state.room.track();
            state.palette.track();
            overview.track();
            is_stale.set_value(true);
        },
        |_, _| true,
    );
    on_frame(
        move || {
            state.viewport();
            scenery.get();
            state.inputs.highlights.track();
            search.matches.track();
        },
        move |raster| {
            let (room, palette) = (state.room.get(), state.palette.read());
            let surface = |it| Surface::new(&it, [room.width, HEIGHT], room.ratio, &palette.font);
            if let Some(surface) = canvas.get().and_then(surface) {
                if is_stale.get_value() {
                    draw_overview(state, overview.read().as_ref(), &surface, raster);
                    is_stale.set_value(false);
                }
                surface.show(raster);
                write_length(state, &surface);
                draw_marks(state, search, &surface);
            }
        },
    );

    let drag = StoredValue::new(None);
    let x = move |event: &PointerEvent| f64::from(event.offset_x()) - state.room.get().gutter();
    let travel = move |event: PointerEvent| match (drag.get_value(), x(&event)) {
        (Some(Drag::Choose(from)), x) if (x - from).abs() > 3.0 => {
            state.show(whole(state).between(from, x))
        }
        (Some(Drag::Move(grip)), x) => {
            state.show(state.viewport().centred(whole(state).time(x - grip), state.bounds));
        }
        _ => {}
    };
    let press = move |event: PointerEvent| {
        _ = event_target::<web_sys::Element>(&event).set_pointer_capture(event.pointer_id());
        drag.set_value(Some(Drag::at(state, x(&event))).filter(|_| x(&event) >= 0.0));
        travel(event);
    };
    view! {
        <canvas
            class="timeline-minimap"
            node_ref=canvas
            aria-hidden="true"
            on:pointerdown=press
            on:pointermove=travel
            on:lostpointercapture=move |_| drag.set_value(None)
            on:dblclick=move |_| state.inputs.range.set(None)
        />
    }
}

impl Drag {
    fn at(state: State, x: f64) -> Self {
        match state.zoomed_range().map(|it| whole(state).x(it.start)..whole(state).x(it.end)) {
            None => Self::Choose(x),
            Some(shown) if shown.contains(&x) => Self::Move(x - shown.start.midpoint(shown.end)),
            Some(_) => Self::Move(0.0),
        }
    }
}

fn whole(state: State) -> Viewport {
    Viewport { range: state.bounds, ..state.viewport() }
}

/// Without an answer the minimap is only empty, and the chart reports what is wrong.
fn follow_overview(state: State) -> RwSignal<Option<View>> {
    let overview = RwSignal::new(None);
    let grid = Memo::new(move |_| (state.room.get().width > 0.0).then(|| whole(state).grid()));
    Effect::new(move || {
        let Some(((range, pixels), row)) = grid.get().zip(state.layout.read_value().overview_row)
        else {
            return;
        };
        let rows = vec![row];
        let path = requests::view_path(state, &Request { range, pixels, rows });
        spawn_local(async move {
            if let Ok(view) = api::get_view(&path).await {
                overview.try_set(Some(view));
            }
        });
    });
    overview
}

fn draw_overview(state: State, view: Option<&View>, surface: &Surface, raster: &mut Raster) {
    let (room, palette) = (state.room.get(), state.palette.read());
    raster.clear(surface.pixels, surface.ratio, palette.sunken);
    raster.clip(room.gutter()..room.width, 0.0..HEIGHT);
    if let Some(view) = view {
        let band = Band { view, viewport: whole(state), left: room.gutter(), y: 7.0..HEIGHT - 7.0 };
        let paints: Vec<Paint> =
            view.labels.iter().map(|it| palette.paint(it).colour.into()).collect();
        for row in &view.rows {
            band.draw_lanes(raster, row, &paints);
        }
    }
}

fn write_length(state: State, surface: &Surface) {
    let (room, palette) = (state.room.get(), state.palette.read());
    let text = format!("{} in all", state.layout.read_value().extent.duration());
    let left = if room.gutter() < 120.0 { 6.0 } else { 18.0 };
    surface.text(&text, left..room.gutter() - 2.0, HEIGHT / 2.0, palette.muted);
}

fn draw_marks(state: State, search: Search, surface: &Surface) {
    let (room, palette) = (state.room.get(), state.palette.read());
    let whole = whole(state);
    let x = |time| (room.gutter() + whole.x(time)).clamp(room.gutter(), room.width);
    if let Some(range) = state.zoomed_range() {
        let (left, right) = (x(range.start), x(range.end));
        for outside in [room.gutter()..left, right..room.width] {
            surface.tint(outside, 0.0..HEIGHT, palette.sunken, 0.6);
        }
        surface.outline(left..right, 4.0..HEIGHT - 4.0, palette.accent, 2.0);
    }
    for range in state.inputs.highlights.read().iter() {
        surface.tint(x(range.start)..x(range.end), 1.0..5.0, palette.evidence, 1.0);
    }
    let own = state.layout.read_value().extent;
    let part_width = (x(own.end) - x(own.start)) / f64::from(MARK_PARTS);
    for part in search.matches.read().iter().flat_map(|matches| &matches.marks) {
        let left = x(own.start) + part_width * f64::from(*part);
        surface.tint(left..left + part_width, HEIGHT - 5.0..HEIGHT - 1.0, palette.text, 1.0);
    }
}
