//! The wheel and dragging. As in Perfetto, a drag measures and a drag with Shift pans.

use leptos::ev::{MouseEvent, PointerEvent, WheelEvent};
use web_sys::Element;

use super::movement::ZOOM_STEP;
use super::state::State;
use crate::prelude::*;

/// A hand that clicks moves this many pixels too.
const STEADY_PIXELS: i32 = 4;

#[derive(Clone, Copy)]
struct Hold {
    /// Where the pointer was last seen.
    at: (i32, i32),
    /// The time at which a measuring drag began.
    anchor: Option<f64>,
}

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    state: State,
    held: StoredValue<Option<Hold>>,
}

impl Pointer {
    pub(super) fn new(state: State) -> Self {
        Self { state, held: StoredValue::new(None) }
    }

    /// How far across the lanes the pointer is; negative over the labels.
    fn share(self, event: &MouseEvent) -> f64 {
        let State { surface, gutter, pixels, .. } = self.state;
        let left = surface.get_untracked().map_or(0.0, |surface| {
            surface.get_bounding_client_rect().left() + f64::from(surface.client_left())
        });
        (f64::from(event.client_x()) - left - gutter.get_value()) / pixels.get_untracked()
    }

    fn time(self, event: &MouseEvent) -> Option<f64> {
        let (start, end) = self.state.range.get_untracked()?;
        Some(start + (end - start) * self.share(event).clamp(0.0, 1.0))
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

    /// A finger has no Shift, so it pans the lanes and measures on the ruler.
    pub(super) fn press(self, event: &PointerEvent) {
        self.state.dragged.set_value(false);
        let target = event_target::<Element>(event);
        let on_ruler = target.closest(".ruler").is_ok_and(|ruler| ruler.is_some());
        let pans = event.shift_key() || event.pointer_type() == "touch" && !on_ruler;
        let hold =
            Hold { at: (event.client_x(), event.client_y()), anchor: self.time(event).filter(|_| !pans) };
        self.held.set_value((target.tag_name() == "CANVAS" && event.button() == 0).then_some(hold));
    }

    pub(super) fn drag(self, event: &PointerEvent) {
        let state = self.state;
        state.pointer.set_value(self.share(event).clamp(0.0, 1.0));
        let Some(hold) = self.held.get_value().filter(|_| event.buttons() == 1) else {
            return self.release();
        };
        let (across, down) = (hold.at.0 - event.client_x(), hold.at.1 - event.client_y());
        let Some(surface) = state.surface.get_untracked() else { return };
        if !state.dragged.get_value() {
            if across.abs().max(down.abs()) <= STEADY_PIXELS {
                return;
            }
            state.dragged.set_value(true);
            // Not at the press, or a click would no longer reach the canvas.
            let _ = surface.set_pointer_capture(event.pointer_id());
        }
        self.held.set_value(Some(Hold { at: (event.client_x(), event.client_y()), ..hold }));
        if let Some((anchor, time)) = hold.anchor.zip(self.time(event)) {
            state.measuring.set(Some((anchor.min(time), anchor.max(time))));
        } else {
            state.pan(f64::from(across) / state.pixels.get_untracked());
            surface.set_scroll_top(surface.scroll_top() + down);
        }
    }

    pub(super) fn release(self) {
        self.held.set_value(None);
        if let Some(range) = self.state.measuring.get_untracked() {
            self.state.measuring.set(None);
            self.state.measure(range);
        }
    }
}
