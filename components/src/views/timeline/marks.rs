//! Draws over the lanes: the marked and the measured stretch, and the selected event with its arrows.

use slowstep::{EventDetail, EventPlace};

use super::axis::Axis;
use super::layout::Layout;
use super::state::{Range, State, range_of};
use crate::prelude::*;

type Point = (f64, f64);

pub(super) fn draw(painter: &mut Painter, state: State, layout: &Layout, axis: Axis) {
    if let Some(marked) = state.marked.get() {
        edges(painter, axis, marked, Hue::Fault);
    }
    if let Some(measured) = state.measuring.get().or(state.measured.get()) {
        painter.opacity(0.07);
        axis.area(measured, 0.0, layout.height).inspect(|area| painter.fill(*area, Hue::Ink));
        painter.opacity(1.0);
        edges(painter, axis, measured, Hue::Ink);
    }
    if let Some(detail) = state.detail.get().as_deref().and_then(Option::as_ref) {
        selection(painter, detail, layout, axis);
    }
}

fn edges(painter: &mut Painter, axis: Axis, (start, end): Range, hue: Hue) {
    for edge in [start, end] {
        if let Some(area) = axis.area((edge, edge), 0.0, painter.height) {
            painter.fill(Area { x: area.x.round(), ..area }, hue);
        }
    }
}

/// An arrow is drawn only between two events in sight. One that left the picture would seem to belong to whatever
/// it crossed there, so a tag says how far away the other end is.
fn selection(painter: &mut Painter, detail: &EventDetail, layout: &Layout, axis: Axis) {
    let area = |place: &EventPlace| {
        let lane = layout.lane_of(place.key)?;
        axis.area(range_of(place), lane.y, lane.height)
    };
    let middle = |area: Area| (area.x, area.y + area.height / 2.0);
    let mut hidden = None;
    for (from, to) in &detail.arrows {
        match (area(from), area(to)) {
            (Some(launch), Some(work)) => {
                arrow(painter, middle(launch), middle(work));
                painter.dot(middle(launch).0, middle(launch).1, 2.5, Hue::Ink);
            }
            _ => hidden = hidden.or(Some((from, to))),
        }
    }
    let Some(selected) = area(&detail.place) else { return };
    painter.outline(selected, Hue::Ink);
    if let Some((from, to)) = hidden {
        let time = Value::Duration((to.start_us - from.start_us).abs());
        match (area(from), area(to)) {
            (Some(launch), _) => tag(painter, &t!("timeline.runs-later", time = time), launch, axis),
            (_, Some(work)) => tag(painter, &t!("timeline.launched-earlier", time = time), work, axis),
            _ => {}
        }
    }
}

fn arrow(painter: &mut Painter, from: Point, to: Point) {
    let angle = (to.1 - from.1).atan2(to.0 - from.0);
    let barb = |turn: f64| (to.0 - 8.0 * (angle + turn).cos(), to.1 - 8.0 * (angle + turn).sin());
    painter.line(&[from, to], 1.2, Hue::Ink);
    painter.line(&[barb(0.4), to, barb(-0.4)], 1.2, Hue::Ink);
}

/// Just above `event`.
fn tag(painter: &mut Painter, text: &str, event: Area, axis: Axis) {
    let letters: f64 = text.chars().map(|letter| if letter.is_ascii() { 6.0 } else { 11.0 }).sum();
    let width = letters + 8.0;
    let area = Area::new(event.x.min(axis.width - width), event.y - 17.0, width, 16.0);
    painter.fill(area, Hue::Ink);
    painter.text(text, area.x + width / 2.0, area.y + 8.5, Align::Centre, Hue::Surface);
}
