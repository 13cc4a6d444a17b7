//! Zooming, panning, and bringing an event into sight.

use slowstep::EventPlace;

use super::axis::RULER_PIXELS;
use super::layout;
use super::state::{Panel, Range, State, range_of, widened};
use crate::prelude::*;

pub(super) const ZOOM_STEP: f64 = 1.4;
const SHORTEST_US: f64 = 0.05;
/// A jump zooms in on an event that is narrower than this.
const READABLE_PIXELS: f64 = 12.0;

impl State {
    /// Shows `range`, or the nearest that keeps some events in sight.
    pub(super) fn show(self, (start, end): Range) {
        let Some(timeline) = self.drawn.get_untracked() else { return };
        let (first, last) = widened(timeline.extent_us, 0.05);
        let length = (end - start).min(last - first).max(SHORTEST_US);
        let start = ((start + end - length) / 2.0).min(last - length).max(first);
        self.range.set(Some((start, start + length)));
    }

    /// Keeps the time that is `at` of the way across where it is.
    pub(super) fn zoom(self, factor: f64, at: f64) {
        if let Some((start, end)) = self.range.get_untracked() {
            let (fixed, length) = (start + (end - start) * at, ((end - start) * factor).max(SHORTEST_US));
            self.show((fixed - length * at, fixed + length * (1.0 - at)));
        }
    }

    /// By a share of the visible range.
    pub(super) fn pan(self, share: f64) {
        if let Some((start, end)) = self.range.get_untracked() {
            let by = (end - start) * share;
            self.show((start + by, end + by));
        }
    }

    pub(super) fn fit_all(self) {
        self.drawn.get_untracked().inspect(|timeline| self.show(widened(timeline.extent_us, 0.01)));
    }

    /// What the details are about, or else what a link pointed at.
    pub(super) fn fit_selection(self) {
        let (selected, measured) =
            (self.selected_place().as_ref().map(range_of), self.measured.get_untracked());
        let is_event = self.panel.get_untracked() == Panel::Event;
        let range = if is_event { selected.or(measured) } else { measured.or(selected) };
        range.or(self.marked.get_untracked()).inspect(|range| self.show(widened(*range, 0.25)));
    }

    /// Selects an event, and opens and zooms whatever it takes to see it.
    pub(super) fn go_to(self, place: EventPlace) {
        let Some((timeline, (start, end))) = self.drawn.get_untracked().zip(self.range.get_untracked())
        else {
            return;
        };
        let is_sliver = || Some(untrack(|| layout::of(self, &timeline)).lane_of(place.key)?.is_sliver());
        if is_sliver().is_none() {
            self.python.set(true);
        }
        if is_sliver() == Some(true) {
            self.expanded.set(true);
        }
        self.select(place.key);
        match (place.end_us - place.start_us) / (end - start) {
            share if share * self.pixels.get_untracked() < READABLE_PIXELS => {
                self.show(widened(range_of(&place), 4.0))
            }
            1.0.. => self.show(widened(range_of(&place), 0.25)),
            _ => self.pan_to(&place),
        }
    }

    /// For a control that goes away with what it does.
    pub(super) fn focus_lanes(self) {
        self.surface.get_untracked().and_then(|surface| surface.focus().ok());
    }

    pub(super) fn follow_selection(self) {
        let detail = self.detail.get();
        let Some(place) = detail.as_deref().and_then(Option::as_ref).map(|detail| detail.place) else {
            return;
        };
        if self.stepped.get_value() {
            self.pan_to(&place);
        }
        if self.selected.get_untracked() == Some(place.key) {
            self.stepped.set_value(false);
        }
        // By then the lanes have the height that the details leave them.
        request_animation_frame(move || {
            if !self.range.is_disposed() {
                self.scroll_to(&place);
            }
        });
    }

    fn pan_to(self, place: &EventPlace) {
        let is_hidden = |range: &Range| place.end_us < range.0 || place.start_us > range.1;
        if let Some((start, end)) = self.range.get_untracked().filter(is_hidden) {
            let middle = place.start_us.midpoint(place.end_us.min(place.start_us + (end - start) * 0.8));
            self.pan((middle - start.midpoint(end)) / (end - start));
        }
    }

    fn scroll_to(self, place: &EventPlace) -> Option<()> {
        const AIR: f64 = 40.0;
        let (surface, timeline) = (self.surface.get_untracked()?, self.drawn.get_untracked()?);
        let layout = untrack(|| layout::of(self, &timeline));
        let lane = layout.lane_of(place.key)?;
        let (top, height) =
            (f64::from(surface.scroll_top()), f64::from(surface.client_height()) - RULER_PIXELS);
        if lane.y < top {
            surface.set_scroll_top((lane.y - AIR) as i32);
        } else if lane.y + lane.height > top + height {
            surface.set_scroll_top((lane.y + lane.height + AIR - height) as i32);
        }
        Some(())
    }
}
