//! Stacked columns, one for each rank or step. A thousand fit across a screen.

use std::rc::Rc;

use crate::prelude::*;

const WIDEST_COLUMN: f64 = 120.0;
const NARROWEST_FLAGGED: f64 = 3.0;
const LABEL_PIXELS: f64 = 34.0;

pub(super) struct Column {
    /// The rank or the step.
    pub(super) id: u32,
    /// Neighbours with the same group stand under one title.
    pub(super) group: String,
    pub(super) flagged: bool,
    pub(super) parts: Vec<Part>,
    /// Why there are no parts, if there are none.
    pub(super) absence: &'static str,
}

impl Column {
    fn total_us(&self) -> f64 {
        self.parts.iter().map(|part| part.us).sum()
    }
}

/// A saved report takes no other rank or step, so there nothing is picked.
pub(super) fn column_chart(
    label: &str,
    height: f64,
    columns: Vec<Column>,
    name: fn(u32) -> String,
    pick: Box<dyn Fn(u32)>,
) -> AnyView {
    let columns = Rc::new(columns);
    let (drawn, picked) = (columns.clone(), columns.clone());
    let tip = move |index: usize| {
        let column = &columns[index];
        let mut lines = vec![name(column.id)];
        lines.extend(
            column.parts.iter().filter(|part| part.us > 0.0).map(|part| part.describe(column.total_us())),
        );
        lines.extend(column.parts.is_empty().then(|| column.absence.to_owned()));
        lines
    };
    let pick = move |index: usize| {
        picked.get(index).iter().filter(|one| !one.parts.is_empty()).for_each(|one| pick(one.id))
    };
    let chart = Chart::new(label, height, move |painter| draw(painter, &drawn)).tip(tip);
    if use_shell().is_saved() { chart.view() } else { chart.on_pick(pick).view() }
}

fn draw(painter: &mut Painter, columns: &[Column]) {
    let groups: Vec<&[Column]> = columns.chunk_by(|a, b| a.group == b.group).collect();
    let top = if groups.len() > 1 { 32.0 } else { 16.0 };
    let plot = Area::new(60.0, top, painter.width - 64.0, painter.height - top - 22.0);
    let longest = columns.iter().map(Column::total_us).fold(1e-3, f64::max);
    painter.value_axis(plot, longest, duration);
    let gap = (plot.width / 8.0 / groups.len() as f64).min(12.0);
    let pitch = ((plot.width - gap * (groups.len() as f64 - 1.0)) / columns.len() as f64).min(WIDEST_COLUMN);
    let (mut x, mut labelled_up_to, mut index) = (plot.x, 0.0, 0);
    let mut flagged = Vec::new();
    for group in groups {
        painter.label(&group[0].group, Area::new(x, 0.0, pitch * group.len() as f64 + gap, 16.0), Hue::Ink);
        for column in group {
            // Whole pixels, or thin columns would blur into stripes.
            let air = if pitch < 4.0 { 0.0 } else { (pitch * 0.16).max(1.0) };
            let area =
                Area::new(x.round(), plot.y, ((x + pitch - air).round() - x.round()).max(1.0), plot.height);
            stack(painter, column, area, longest);
            let middle = area.x + area.width / 2.0;
            if column.flagged {
                flagged.push((column, area));
            }
            if middle >= labelled_up_to {
                painter.text(&column.id.to_string(), middle, plot.bottom() + 12.0, Align::Centre, Hue::Muted);
                let every = ((LABEL_PIXELS / pitch).ceil() as usize).next_power_of_two();
                labelled_up_to = middle + (every as f64 - 0.5) * pitch;
            }
            painter.spot(Area::new(x, 0.0, pitch, painter.height), index);
            (x, index) = (x + pitch, index + 1);
        }
        x += gap;
    }
    // Among thousands, their neighbours would paint over them.
    for (column, area) in flagged {
        let (middle, width) = (area.x + area.width / 2.0, area.width.max(NARROWEST_FLAGGED));
        stack(painter, column, Area { x: middle - width / 2.0, width, ..area }, longest);
        painter.text("▼", middle, plot.y - 7.0, Align::Centre, Hue::Fault);
    }
}

fn stack(painter: &mut Painter, column: &Column, area: Area, longest_us: f64) {
    if column.parts.is_empty() {
        return painter.fill(Area::new(area.x, area.bottom() - 3.0, area.width, 3.0), Hue::Muted);
    }
    let mut y = area.bottom();
    for part in &column.parts {
        let height = part.us / longest_us * area.height;
        y -= height;
        painter.fill(Area::new(area.x, y, area.width, height), part.hue);
    }
}
