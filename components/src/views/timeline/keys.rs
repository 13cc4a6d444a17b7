//! The keys. They follow Perfetto: W and S zoom, A and D pan, F fits, M measures, and brackets follow a launch.

use leptos::ev::{self, KeyboardEvent};
use slowstep::{EventKey, EventPlace};
use wasm_bindgen::JsCast;
use web_sys::Element;

use super::layout;
use super::movement::ZOOM_STEP;
use super::state::{State, range_of};
use crate::prelude::*;

const PAN_STEP: f64 = 0.15;

/// Letters work wherever no field has the focus; arrows only on the lanes, since elsewhere they scroll.
pub(super) fn listen(state: State) {
    let listener = window_event_listener(ev::keydown, move |event: KeyboardEvent| {
        let focused = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        let is_field = |it: &Element| it.matches("input:not([type=checkbox]), select").unwrap_or(false);
        if focused.as_ref().is_some_and(is_field) || event.ctrl_key() || event.meta_key() || event.alt_key() {
            return;
        }
        let on_lanes = focused
            .zip(state.surface.get_untracked())
            .is_some_and(|(focused, surface)| surface.contains(Some(&focused)));
        // By position, so that the keys stay together on any layout and under an input method.
        match &*event.code() {
            "KeyW" => state.zoom(1.0 / ZOOM_STEP, state.pointer.get_value()),
            "KeyS" => state.zoom(ZOOM_STEP, state.pointer.get_value()),
            "KeyA" => state.pan(-PAN_STEP),
            "KeyD" => state.pan(PAN_STEP),
            "KeyF" => state.fit_selection(),
            "KeyM" => measure(state, event.shift_key()),
            "Digit0" => state.fit_all(),
            "BracketLeft" => follow(state, |arrow| arrow.0),
            "BracketRight" => follow(state, |arrow| arrow.1),
            "Escape" if on_lanes && state.selected.read_untracked().is_some() => state.selected.set(None),
            "Escape" if on_lanes => state.measured.set(None),
            "ArrowLeft" if on_lanes => along(state, -1),
            "ArrowRight" if on_lanes => along(state, 1),
            "ArrowUp" if on_lanes => to_next_lane(state, true),
            "ArrowDown" if on_lanes => to_next_lane(state, false),
            _ => return,
        }
        event.prevent_default();
    });
    on_cleanup(move || listener.remove());
}

/// The selected event, or else what is shown. `extends` keeps what was measured before inside the stretch.
fn measure(state: State, extends: bool) {
    let selected = state.selected_place().as_ref().map(range_of);
    let Some(own) = selected.or(state.range.get_untracked()) else { return };
    let before = state.measured.get_untracked().filter(|_| extends).unwrap_or(own);
    state.measure((own.0.min(before.0), own.1.max(before.1)));
}

fn follow(state: State, end: fn(&(EventPlace, EventPlace)) -> EventPlace) {
    let detail = state.detail.get_untracked();
    if let Some(arrow) = detail.as_deref().and_then(Option::as_ref).and_then(|it| it.arrows.first()) {
        state.go_to(end(arrow));
    }
}

fn along(state: State, by: i32) {
    match state.selected.get_untracked() {
        // One past a lane's last event has no place, and the only way from there is back.
        Some(_) if by > 0 && state.selected_place().is_none() => {}
        Some(key) => step_to(state, EventKey { index: key.index.saturating_add_signed(by), ..key }),
        None => to_next_lane(state, false),
    }
}

/// Selects the nearest event in the next lane that shows any.
fn to_next_lane(state: State, upwards: bool) {
    let (Some(timeline), Some(range)) = (state.drawn.get_untracked(), state.range.get_untracked()) else {
        return;
    };
    let selected = state.selected_place();
    let mut lanes = untrack(|| layout::of(state, &timeline)).lanes;
    if upwards {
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
    nearest.inspect(|key| step_to(state, *key));
}

fn step_to(state: State, key: EventKey) {
    state.stepped.set_value(true);
    state.select(key);
}
