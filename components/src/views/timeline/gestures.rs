//! The wheel, dragging and the keys. They follow Perfetto: W and S zoom, A and D pan, F fits.

use leptos::ev::{self, KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};
use leptos::html::Div;
use slowstep::EventKey;
use wasm_bindgen::JsCast;
use web_sys::Element;

use super::lanes::{GUTTER, layout};
use super::state::State;
use crate::prelude::*;

pub(super) const ZOOM_STEP: f64 = 1.4;
const PAN_STEP: f64 = 0.15;
/// A hand that clicks moves this many pixels too.
const STEADY_PIXELS: i32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    state: State,
    surface: NodeRef<Div>,
    /// Where the held button was last seen.
    held: StoredValue<Option<(i32, i32)>>,
}

impl Pointer {
    pub(super) fn new(state: State, surface: NodeRef<Div>) -> Self {
        Self { state, surface, held: StoredValue::new(None) }
    }

    /// How far across the lanes the pointer is; negative over the labels.
    fn share(self, event: &MouseEvent) -> f64 {
        let left =
            self.surface.get_untracked().map_or(0.0, |surface| surface.get_bounding_client_rect().left());
        (f64::from(event.client_x()) - left - GUTTER) / self.state.pixels.get_untracked()
    }

    /// Over the labels the wheel scrolls, as everywhere else.
    pub(super) fn wheel(self, event: &WheelEvent) {
        let at = self.share(event);
        if at < 0.0 {
            return;
        }
        event.prevent_default();
        let unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 30.0 };
        let (across, down) = (event.delta_x() * unit, event.delta_y() * unit);
        if event.shift_key() || across.abs() > down.abs() {
            self.state.pan((across + down) / self.state.pixels.get_untracked());
        } else {
            self.state.zoom(ZOOM_STEP.powf(down.clamp(-300.0, 300.0) / 100.0), at.min(1.0));
        }
    }

    pub(super) fn press(self, event: &PointerEvent) {
        self.state.dragged.set_value(false);
        let on_lanes = event_target::<Element>(event).tag_name() == "CANVAS";
        self.held.set_value(on_lanes.then(|| (event.client_x(), event.client_y())));
    }

    pub(super) fn drag(self, event: &PointerEvent) {
        self.state.pointer.set_value(self.share(event).clamp(0.0, 1.0));
        let Some((x, y)) = self.held.get_value().filter(|_| event.buttons() == 1) else {
            return self.held.set_value(None);
        };
        let (across, down) = (x - event.client_x(), y - event.client_y());
        if self.state.dragged.get_value() || across.abs().max(down.abs()) > STEADY_PIXELS {
            self.state.dragged.set_value(true);
            self.held.set_value(Some((event.client_x(), event.client_y())));
            self.state.pan(f64::from(across) / self.state.pixels.get_untracked());
            self.surface
                .get_untracked()
                .inspect(|surface| surface.set_scroll_top(surface.scroll_top() + down));
        }
    }
}

/// Letters work wherever no field has the focus; arrows only on the lanes, since elsewhere they scroll.
pub(super) fn listen_to_keys(state: State, surface: NodeRef<Div>) {
    let listener = window_event_listener(ev::keydown, move |event: KeyboardEvent| {
        let focused = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        let typing =
            focused.as_ref().is_some_and(|focused| matches!(&*focused.tag_name(), "INPUT" | "SELECT"));
        if typing || event.ctrl_key() || event.meta_key() || event.alt_key() {
            return;
        }
        let on_lanes = focused
            .zip(surface.get_untracked())
            .is_some_and(|(focused, surface)| surface.contains(Some(&focused)));
        // By position, so that the keys stay together on any layout and under an input method.
        match &*event.code() {
            "KeyW" => state.zoom(1.0 / ZOOM_STEP, state.pointer.get_value()),
            "KeyS" => state.zoom(ZOOM_STEP, state.pointer.get_value()),
            "KeyA" => state.pan(-PAN_STEP),
            "KeyD" => state.pan(PAN_STEP),
            "KeyF" => state.fit_selection(),
            "Digit0" => state.fit_all(),
            "Escape" if on_lanes => state.selected.set(None),
            "ArrowLeft" if on_lanes => step(state, -1, 0),
            "ArrowRight" if on_lanes => step(state, 1, 0),
            "ArrowUp" if on_lanes => step(state, 0, -1),
            "ArrowDown" if on_lanes => step(state, 0, 1),
            _ => return,
        }
        event.prevent_default();
    });
    on_cleanup(move || listener.remove());
}

/// Selects the next event along the lane, or the nearest in the next lane that shows any.
fn step(state: State, along: i32, down: isize) {
    let (Some(timeline), Some(range)) = (state.drawn.get_untracked(), state.range.get_untracked()) else {
        return;
    };
    let selected = state.selected_place();
    if let Some(key) = selected.map(|place| place.key).filter(|_| along != 0) {
        return state.selected.set(Some(EventKey { index: key.index.saturating_add_signed(along), ..key }));
    }
    let mut lanes = layout(&timeline, state.expanded.get_untracked()).0;
    if down < 0 {
        lanes.reverse();
    }
    let current = selected.and_then(|place| {
        lanes.iter().position(|lane| (lane.rank, lane.number) == (place.key.rank, place.key.lane))
    });
    let time = selected.map_or(range.0.midpoint(range.1), |place| place.start_us.max(range.0));
    let nearest = lanes.iter().skip(current.map_or(0, |current| current + 1)).find_map(|placed| {
        let mut visible =
            placed.lane.bars.iter().filter(|bar| bar.end_us >= range.0 && bar.start_us <= range.1);
        let bar = visible.clone().find(|bar| bar.end_us >= time).or(visible.next_back())?;
        Some(EventKey { rank: placed.rank, lane: placed.number, index: bar.index })
    });
    if nearest.is_some() {
        state.selected.set(nearest);
    }
}
