//! A grid of cells whose depth of colour stands for a value.

use super::hue::Hue;
use super::painter::{Align, Area, Painter};

/// The faintest cell must still differ from one without a value.
const FAINTEST: f64 = 0.08;
const LEFT: f64 = 56.0;
const TOP: f64 = 36.0;

pub(crate) struct HeatMap<'a> {
    /// The axis's title, and the number of each column.
    pub(crate) across: (&'a str, &'a [u32]),
    pub(crate) down: (&'a str, &'a [u32]),
    /// Column, row, value, and the id for the pointer.
    pub(crate) cells: Vec<(usize, usize, f64, usize)>,
    pub(crate) hue: Hue,
    pub(crate) label: fn(f64) -> String,
}

impl HeatMap<'_> {
    /// The height that the axes and the scale take.
    pub(crate) const MARGINS: f64 = TOP + 30.0;

    /// Colour runs from zero, so that noise between like cells does not look like a difference.
    pub(crate) fn draw(&self, painter: &mut Painter, area: Area) {
        let plot =
            Area::new(area.x + LEFT, area.y + TOP, area.width - LEFT - 4.0, area.height - Self::MARGINS);
        let (width, height) =
            (plot.width / self.across.1.len() as f64, plot.height / self.down.1.len() as f64);
        let most = self.cells.iter().map(|cell| cell.2).fold(f64::MIN_POSITIVE, f64::max);
        let air = if width.min(height) >= 6.0 { 1.0 } else { 0.0 };
        let edges = |origin: f64, index: usize, pitch: f64| {
            let start = (origin + index as f64 * pitch).round();
            (start, ((origin + (index + 1) as f64 * pitch).round() - start - air).max(1.0))
        };
        for &(column, row, value, id) in &self.cells {
            let ((x, width), (y, height)) = (edges(plot.x, column, width), edges(plot.y, row, height));
            let cell = Area::new(x, y, width, height);
            painter.opacity(FAINTEST + (1.0 - FAINTEST) * value / most);
            painter.fill(cell, self.hue);
            painter.spot(cell, id);
            if width >= 56.0 && height >= 16.0 {
                painter.opacity(1.0);
                let ink = if value / most > 0.65 { self.hue.lettering() } else { Hue::Ink };
                let label = (self.label)(value);
                painter.text(&label, x + width / 2.0, y + height / 2.0 + 0.5, Align::Centre, ink);
            }
        }
        painter.opacity(1.0);
        self.axes(painter, plot, width, height);
        self.scale(painter, Area::new(plot.x + 14.0, plot.bottom() + 14.0, 120.0, 8.0), most);
    }

    fn axes(&self, painter: &mut Painter, plot: Area, width: f64, height: f64) {
        let every = |needed: f64, pitch: f64| ((needed / pitch).ceil() as usize).next_power_of_two();
        painter.text(self.across.0, plot.x + plot.width / 2.0, plot.y - 28.0, Align::Centre, Hue::Ink);
        painter.text(self.down.0, plot.x - 8.0, plot.y - 10.0, Align::Right, Hue::Ink);
        for (index, id) in self.across.1.iter().enumerate().step_by(every(30.0, width)) {
            let x = plot.x + (index as f64 + 0.5) * width;
            painter.text(&id.to_string(), x, plot.y - 10.0, Align::Centre, Hue::Muted);
        }
        for (index, id) in self.down.1.iter().enumerate().step_by(every(16.0, height)) {
            let y = plot.y + (index as f64 + 0.5) * height;
            painter.text(&id.to_string(), plot.x - 8.0, y, Align::Right, Hue::Muted);
        }
    }

    fn scale(&self, painter: &mut Painter, area: Area, most: f64) {
        const SHADES: u8 = 12;
        let (pitch, middle) = (area.width / f64::from(SHADES), area.y + area.height / 2.0);
        for shade in (0..SHADES).map(f64::from) {
            painter.opacity(FAINTEST + (1.0 - FAINTEST) * shade / f64::from(SHADES - 1));
            painter.fill(Area::new(area.x + shade * pitch, area.y, pitch, area.height), self.hue);
        }
        painter.text("0", area.x - 6.0, middle, Align::Right, Hue::Muted);
        painter.text(&(self.label)(most), area.right() + 6.0, middle, Align::Left, Hue::Muted);
    }
}
