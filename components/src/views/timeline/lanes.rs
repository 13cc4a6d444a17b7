//! Draws the ruler and the lanes.

use slowstep::{Bar, BarKind, EventDetail, EventKey, EventPlace, Lane, RankTimeline, Timeline};

use super::state::{Range, State};
use crate::prelude::*;

/// The width of the labels on the left.
pub(super) const GUTTER: f64 = 132.0;
const ROW_PIXELS: f64 = 17.0;
/// Deep rows are only a sliver, so that several ranks fit on a screen with nothing hidden.
const THIN_ROW_PIXELS: f64 = 3.0;
const TRACK_GAP: f64 = 3.0;
const RANK_HEAD_PIXELS: f64 = 22.0;

/// Where one lane is drawn.
pub(super) struct Placed<'a> {
    pub(super) rank: u32,
    pub(super) number: u32,
    pub(super) lane: &'a Lane,
    y: f64,
    height: f64,
}

/// The lanes from top to bottom, the top of each rank's heading, and the height of it all.
pub(super) fn layout(timeline: &Timeline, expanded: bool) -> (Vec<Placed<'_>>, Vec<f64>, f64) {
    let (mut placed, mut heads, mut y) = (Vec::new(), Vec::new(), 0.0);
    let full_rows = if timeline.ranks.len() > 1 { 1 } else { 4 };
    for rank in &timeline.ranks {
        heads.push(y);
        y += RANK_HEAD_PIXELS;
        let mut depth = 0;
        // The critical path comes last, where many streams would push it out of sight.
        let (path, others): (Vec<_>, Vec<_>) = (0..).zip(&rank.lanes).partition(|(_, lane)| is_path(lane));
        for (number, lane) in path.into_iter().chain(others) {
            (depth, y) = if lane.label.is_some() { (0, y + TRACK_GAP) } else { (depth + 1, y) };
            let pitch = if expanded || depth < full_rows { ROW_PIXELS } else { THIN_ROW_PIXELS };
            placed.push(Placed { rank: rank.rank, number, lane, y, height: pitch - 1.0 });
            y += pitch;
        }
        y += 2.0 * TRACK_GAP;
    }
    (placed, heads, y)
}

fn is_path(lane: &Lane) -> bool {
    lane.label.as_ref().is_some_and(|label| label.key == "timeline.path")
}

/// From time to pixels.
#[derive(Clone, Copy)]
struct Axis {
    range: Range,
    width: f64,
}

impl Axis {
    fn x(self, us: f64) -> f64 {
        GUTTER + (us - self.range.0) / (self.range.1 - self.range.0) * (self.width - GUTTER)
    }

    /// At least a pixel wide, cut to what is visible.
    fn area(self, (start, end): Range, y: f64, height: f64) -> Option<Area> {
        let (left, right) = (self.x(start).max(GUTTER), self.x(end).min(self.width));
        (left <= right).then(|| Area::new(left, y, (right - left).max(1.0), height))
    }

    fn tick_us(self) -> f64 {
        round_step((self.range.1 - self.range.0) * 110.0 / (self.width - GUTTER).max(110.0))
    }

    fn ticks(self) -> impl Iterator<Item = f64> {
        let (step, first) = (self.tick_us(), (self.range.0 / self.tick_us()).ceil());
        (0..100)
            .map(move |index| (first + f64::from(index)) * step)
            .take_while(move |tick| *tick <= self.range.1)
    }
}

pub(super) fn ruler(state: State) -> AnyView {
    let draw = move |painter: &mut Painter| {
        if state.pixels.get_untracked() != painter.width - GUTTER {
            state.pixels.set(painter.width - GUTTER);
        }
        let Some(range) = state.range.get() else { return };
        let axis = Axis { range, width: painter.width };
        // Enough decimals to tell one tick from the next.
        let decimals = (-(axis.tick_us() / 1000.0).log10() - 0.01).ceil().max(0.0) as usize;
        for tick in axis.ticks() {
            let x = axis.x(tick).round();
            painter.fill(Area::new(x, 6.0, 1.0, painter.height), Hue::Line);
            let label = format!("{:.decimals$} ms", tick / 1000.0 + 0.0);
            painter.text(&label, x + 5.0, 12.0, Align::Left, Hue::Muted);
        }
        let shown = t!("timeline.shown", time = Value::Duration(range.1 - range.0));
        painter.text(&shown, 8.0, 12.0, Align::Left, Hue::Muted);
        if let Some(area) = state.marked.get().and_then(|marked| axis.area(marked, painter.height - 3.0, 3.0))
        {
            painter.fill(area, Hue::Fault);
        }
    };
    Chart::new(t!("timeline.ruler"), 25.0, draw).view()
}

pub(super) fn lanes(state: State) -> AnyView {
    let height =
        memo(move || state.drawn.get().map_or(0.0, |timeline| layout(&timeline, state.expanded.get()).2));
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
        if !state.dragged.get_value() {
            state.selected.set(spots.read_value().get(spot).map(|(key, _)| *key));
        }
    };
    let draw = move |painter: &mut Painter| {
        if let (Some(timeline), Some(range)) = (state.drawn.get(), state.range.get()) {
            spots.set_value(draw(painter, state, &timeline, Axis { range, width: painter.width }));
        }
    };
    Chart::new(t!("timeline.lanes"), height, draw).tip(tip).on_pick(pick).view()
}

fn draw(painter: &mut Painter, state: State, timeline: &Timeline, axis: Axis) -> Vec<(EventKey, usize)> {
    let (placed, heads, height) = layout(timeline, state.expanded.get());
    axis.ticks().for_each(|tick| painter.fill(Area::new(axis.x(tick).round(), 0.0, 1.0, height), Hue::Line));
    timeline.ranks.iter().zip(heads).for_each(|(rank, y)| draw_head(painter, rank, y, axis));
    let searching = !state.search.read().trim().is_empty();
    let mut spots = Vec::new();
    for &Placed { rank, number, lane, y, height } in &placed {
        painter.opacity(1.0);
        if let Some(label) = &lane.label {
            painter.label(&label.text, Area::new(8.0, y, GUTTER - 10.0, ROW_PIXELS), Hue::Muted);
        }
        for (place, bar) in lane.bars.iter().enumerate() {
            let Some(area) = axis.area((bar.start_us, bar.end_us), y, height) else { continue };
            // A run of short events is as faint as it is sparse, but never invisible.
            let density = 0.15 + 0.85 * f64::from(bar.filled) / 100.0;
            painter.opacity(match (searching, bar.matched) {
                (false, _) => density,
                (true, true) => 1.0,
                (true, false) => density * 0.2,
            });
            draw_bar(painter, bar, area);
            painter.spot(Area { x: area.x - 1.0, width: area.width + 2.0, ..area }, spots.len());
            spots.push((EventKey { rank, lane: number, index: bar.index }, place));
        }
    }
    painter.opacity(1.0);
    for edge in state.marked.get().into_iter().flat_map(|marked| [marked.0, marked.1]) {
        axis.area((edge, edge), 0.0, height)
            .inspect(|area| painter.fill(Area { x: area.x.round(), ..*area }, Hue::Fault));
    }
    if let Some(detail) = state.detail.get().as_deref().and_then(Option::as_ref) {
        draw_selection(painter, detail, &placed, axis);
    }
    spots
}

fn draw_head(painter: &mut Painter, rank: &RankTimeline, y: f64, axis: Axis) {
    let band = Area::new(0.0, y, painter.width, RANK_HEAD_PIXELS - 2.0);
    painter.fill(band, Hue::Line);
    painter.label(&rank_name(rank.rank), Area { x: 8.0, width: GUTTER, ..band }, Hue::Ink);
    for &(step, start, end) in &rank.steps {
        let Some(area) = axis.area((start, end), y, band.height) else { continue };
        axis.area((start, start), y, band.height).inspect(|edge| painter.fill(*edge, Hue::Muted));
        painter.label(&step_name(step), Area { x: area.x + 6.0, width: area.width - 8.0, ..area }, Hue::Ink);
    }
}

fn draw_bar(painter: &mut Painter, bar: &Bar, area: Area) {
    let hue = match bar.kind {
        BarKind::Stall => Hue::Muted,
        BarKind::Kernel => Hue::Computing,
        BarKind::Copy => Hue::Copy,
        BarKind::Collective => Hue::Communication,
        BarKind::Wait => Hue::Waiting,
        BarKind::Transfer => Hue::Transfer,
        BarKind::Idle => Hue::Idle,
        _ => bar.part.map_or(Hue::Host, Hue::of_path),
    };
    // A seam between neighbours, where there is room for one.
    painter.fill(Area { width: if area.width > 3.0 { area.width - 1.0 } else { area.width }, ..area }, hue);
    if let Some(name) = bar.name.as_ref().filter(|_| area.height > THIN_ROW_PIXELS) {
        painter.label(name, Area { x: area.x + 4.0, width: area.width - 8.0, ..area }, hue.lettering());
    }
}

fn draw_selection(painter: &mut Painter, detail: &EventDetail, placed: &[Placed], axis: Axis) {
    let row = |place: &EventPlace| {
        let lane = placed.iter().find(|lane| (lane.rank, lane.number) == (place.key.rank, place.key.lane));
        lane.map_or((0.0, 0.0), |lane| (lane.y, lane.height))
    };
    let (place, (y, height)) = (&detail.place, row(&detail.place));
    axis.area((place.start_us, place.end_us), y, height).inspect(|area| painter.outline(*area, Hue::Ink));
    for (from, to) in &detail.arrows {
        let end = |place: &EventPlace| (axis.x(place.start_us), row(place).0 + row(place).1 / 2.0);
        let ((from_x, from_y), (to_x, to_y)) = (end(from), end(to));
        if to_x < GUTTER || from_x > axis.width {
            continue;
        }
        // The line stops where the labels begin.
        let hidden = ((GUTTER - from_x) / (to_x - from_x).max(1e-6)).max(0.0);
        let start = (from_x + (to_x - from_x) * hidden, from_y + (to_y - from_y) * hidden);
        let angle = (to_y - from_y).atan2(to_x - from_x);
        let barb = |turn: f64| (to_x - 8.0 * (angle + turn).cos(), to_y - 8.0 * (angle + turn).sin());
        painter.line(&[start, (to_x, to_y)], 1.2, Hue::Ink);
        painter.line(&[barb(0.4), (to_x, to_y), barb(-0.4)], 1.2, Hue::Ink);
    }
}
