//! Draws the lanes.

use slowstep::{Bar, EventKey, RankTimeline, Timeline};

use super::axis::Axis;
use super::layout::{self, Placed, RANK_HEAD_PIXELS, ROW_PIXELS};
use super::state::State;
use super::{kinds, marks};
use crate::prelude::*;

pub(super) fn lanes(state: State) -> AnyView {
    let height = memo(move || state.drawn.get().map_or(0.0, |timeline| layout::of(state, &timeline).height));
    // The events under the spots of the last drawing.
    let spots = StoredValue::new(Vec::<(EventKey, usize)>::new());
    let tip = move |spot: usize| {
        let describe = || {
            let ((key, place), timeline) = (*spots.read_value().get(spot)?, state.drawn.get_untracked()?);
            let lanes = &timeline.ranks.iter().find(|rank| rank.rank == key.rank)?.lanes;
            let bar = lanes.get(key.lane as usize)?.bars.get(place)?;
            let count = u64::from(bar.count);
            let title = bar.name.clone().unwrap_or_else(|| match bar.part {
                Some(part) => t!("timeline.stretches", count = count, part = word(path_part_name(part))),
                None => t!("timeline.events", count = count),
            });
            Some(vec![title, duration(bar.end_us - bar.start_us)])
        };
        describe().unwrap_or_default()
    };
    let pick = move |spot: usize| {
        let key = spots.read_value().get(spot).map(|(key, _)| *key);
        key.filter(|_| !state.dragged.get_value()).inspect(|key| state.select(*key));
    };
    let draw = move |painter: &mut Painter| {
        if let (Some(timeline), Some(range)) = (state.drawn.get(), state.range.get()) {
            spots.set_value(draw(painter, state, &timeline, Axis::new(range, painter.width)));
        }
    };
    Chart::new(t!("timeline.lanes"), height, draw).tip(tip).on_pick(pick).view()
}

fn draw(painter: &mut Painter, state: State, timeline: &Timeline, axis: Axis) -> Vec<(EventKey, usize)> {
    let layout = layout::of(state, timeline);
    for tick in axis.ticks() {
        painter.fill(Area::new(axis.x(tick).round(), 0.0, 1.0, layout.height), Hue::Line);
    }
    timeline.ranks.iter().zip(&layout.heads).for_each(|(rank, y)| draw_head(painter, rank, *y, axis));
    let searching = !state.search.read().trim().is_empty();
    let mut spots = Vec::new();
    let near = near_sight(state);
    for placed @ &Placed { rank, number, lane, y, height } in
        layout.lanes.iter().filter(|it| near.contains(&it.y))
    {
        painter.opacity(1.0);
        if let Some(label) = &lane.label {
            painter.label(&label.text, Area::new(6.0, y, axis.gutter - 6.0, ROW_PIXELS), Hue::Muted);
        }
        for (place, bar) in lane.bars.iter().enumerate() {
            let Some(area) = axis.area((bar.start_us, bar.end_us), y, height) else { continue };
            draw_bar(painter, bar, area, searching, !placed.is_sliver());
            painter.spot(Area { x: area.x - 1.0, width: area.width + 2.0, ..area }, spots.len());
            spots.push((EventKey { rank, lane: number, index: bar.index }, place));
        }
    }
    painter.opacity(1.0);
    marks::draw(painter, state, &layout, axis);
    spots
}

/// Python's rows run to thousands of pixels, and their deep ones have the most bars. The lanes' box is some hundred
/// pixels lower than the window, which leaves a margin below too.
fn near_sight(state: State) -> std::ops::Range<f64> {
    const MARGIN: f64 = 250.0;
    const EMBEDDED_PIXELS: f64 = 640.0;
    let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(f64::MAX);
    let top = state.scrolled.get();
    top - MARGIN..top + height.max(EMBEDDED_PIXELS)
}

fn draw_head(painter: &mut Painter, rank: &RankTimeline, y: f64, axis: Axis) {
    let band = Area::new(0.0, y, painter.width, RANK_HEAD_PIXELS - 2.0);
    painter.fill(band, Hue::Line);
    painter.label(&rank_name(rank.rank), Area { x: 6.0, width: axis.gutter, ..band }, Hue::Ink);
    for &(step, start, end) in &rank.steps {
        let Some(area) = axis.area((start, end), y, band.height) else { continue };
        axis.area((start, start), y, band.height).inspect(|edge| painter.fill(*edge, Hue::Muted));
        let name = if area.width < 66.0 { step.to_string() } else { step_name(step) };
        painter.label(&name, Area { x: area.x + 6.0, width: area.width - 8.0, ..area }, Hue::Ink);
    }
}

fn draw_bar(painter: &mut Painter, bar: &Bar, area: Area, searching: bool, has_room: bool) {
    /// A few letters tell nothing, and a lane full of them is hard to read.
    const LABEL_PIXELS: f64 = 40.0;
    let hue = bar.part.map_or(kinds::hue(bar.kind), Hue::of_path);
    // A run of short events is as faint as it is sparse, but never invisible.
    let density = 0.15 + 0.85 * f64::from(bar.filled) / 100.0;
    let (opacity, lettering) = match (searching, bar.matched) {
        (false, _) => (density, hue.lettering()),
        (true, true) => (1.0, hue.lettering()),
        (true, false) => (density * 0.25, Hue::Muted),
    };
    painter.opacity(opacity);
    // A seam between neighbours, where there is room for one.
    painter.fill(Area { width: if area.width > 3.0 { area.width - 1.0 } else { area.width }, ..area }, hue);
    if let Some(name) = bar.name.as_ref().filter(|_| has_room && area.width >= LABEL_PIXELS) {
        painter.opacity(1.0);
        painter.label(name, Area { x: area.x + 4.0, width: area.width - 9.0, ..area }, lettering);
    }
}
