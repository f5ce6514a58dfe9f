//! News from the server, over one event stream for the whole tab.
//!
//! A hidden tab closes its stream, because a browser allows a site only six connections.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use leptos::prelude::*;
use ridgeline_model::api::{Account, Event};
use wasm_bindgen::prelude::*;
use web_sys::{EventSource, MessageEvent};

use crate::api;

const RETRY_AFTER: Duration = Duration::from_secs(3);

type Listener = Rc<dyn Fn(&Event)>;

thread_local! {
    static LISTENERS: RefCell<Vec<(u32, Listener)>> = const { RefCell::new(Vec::new()) };
    static NEXT_LISTENER: Cell<u32> = const { Cell::new(0) };
}

/// Calls `listener` with every event for as long as the calling component lives.
///
/// [`Event::Stale`] also arrives whenever the stream opens, since whatever happened before that was
/// missed. On a shared page there is no stream and nothing arrives.
pub fn on_event(listener: impl Fn(&Event) + 'static) {
    let id = NEXT_LISTENER.replace(NEXT_LISTENER.get() + 1);
    LISTENERS.with_borrow_mut(|listeners| listeners.push((id, Rc::new(listener))));
    on_cleanup(move || LISTENERS.with_borrow_mut(|all| all.retain(|(other, _)| *other != id)));
}

fn announce(event: &Event) {
    for (_, listener) in LISTENERS.with_borrow(Clone::clone) {
        untrack(|| listener(event));
    }
}

/// Keeps the stream open while the calling component lives, and tells whether it is broken.
pub(crate) fn connect() -> ReadSignal<bool> {
    let broken = RwSignal::new(false);
    let reopen = Trigger::new();
    // The event is the document's, and bubbles to the window.
    let visibility = window_event_listener_untyped("visibilitychange", move |_| reopen.notify());
    let stream = StoredValue::new_local(None);
    Effect::new(move || {
        reopen.track();
        let opened = (!document().hidden()).then(|| Stream::open(broken, reopen));
        stream.set_value(opened.flatten());
    });
    on_cleanup(move || visibility.remove());
    broken.read_only()
}

/// An open stream, which closes when dropped.
struct Stream {
    source: EventSource,
    _handler: Closure<dyn Fn(web_sys::Event)>,
}

impl Stream {
    fn open(broken: RwSignal<bool>, reopen: Trigger) -> Option<Self> {
        let source = EventSource::new(&api::url("/events")).ok()?;
        let failed = source.clone();
        let handler = Closure::<dyn Fn(_)>::new(move |event: web_sys::Event| {
            match event.type_().as_str() {
                "open" => {
                    broken.set(false);
                    announce(&Event::Stale);
                }
                "message" => announce(&read(event.unchecked_ref())),
                _ => {
                    // The browser gives up for good on an HTTP error, so retrying is done here.
                    failed.close();
                    broken.set(true);
                    set_timeout(move || retry(reopen), RETRY_AFTER);
                }
            }
        });
        let function = Some(handler.as_ref().unchecked_ref());
        source.set_onopen(function);
        source.set_onmessage(function);
        source.set_onerror(function);
        Some(Self { source, _handler: handler })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.source.close();
    }
}

/// An event that a newer server sends and this page cannot read still means that something changed.
fn read(message: &MessageEvent) -> Event {
    let data = message.data().as_string().unwrap_or_default();
    ridgeline_geometry::json::read(data.as_bytes()).unwrap_or(Event::Stale)
}

/// A stream does not say why it failed. Asking who is signed in notices a session that has ended.
fn retry(reopen: Trigger) {
    leptos::task::spawn_local(async move {
        _ = api::get::<Account>("/session").await;
        reopen.notify();
    });
}
