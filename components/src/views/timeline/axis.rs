//! From time to pixels, and the ruler that shows it.

use super::state::{Range, State};
use crate::prelude::*;

pub(super) const RULER_PIXELS: f64 = 25.0;
const TICK_PIXELS: f64 = 110.0;

#[derive(Clone, Copy)]
pub(super) struct Axis {
    range: Range,
    /// The width of the labels on the left.
    pub(super) gutter: f64,
    pub(super) width: f64,
}

impl Axis {
    pub(super) fn new(range: Range, width: f64) -> Self {
        Self { range, gutter: if width < 560.0 { 96.0 } else { 132.0 }, width }
    }

    pub(super) fn x(self, us: f64) -> f64 {
        self.gutter + (us - self.range.0) / (self.range.1 - self.range.0) * (self.width - self.gutter)
    }

    /// At least a pixel wide, cut to what is visible.
    pub(super) fn area(self, (start, end): Range, y: f64, height: f64) -> Option<Area> {
        let (left, right) = (self.x(start).max(self.gutter), self.x(end).min(self.width));
        (left <= right).then(|| Area::new(left, y, (right - left).max(1.0), height))
    }

    fn tick_us(self) -> f64 {
        round_step(
            (self.range.1 - self.range.0) * TICK_PIXELS / (self.width - self.gutter).max(3.0 * TICK_PIXELS),
        )
    }

    pub(super) fn ticks(self) -> impl Iterator<Item = f64> {
        let (step, first) = (self.tick_us(), (self.range.0 / self.tick_us()).ceil());
        (0..100)
            .map(move |index| (first + f64::from(index)) * step)
            .take_while(move |tick| *tick <= self.range.1)
    }
}

/// The start and the end, with the digits that tell them apart.
pub(super) fn bounds((start, end): Range) -> Vec<(&'static str, Option<Value>)> {
    let decimals = if end - start < 100.0 { 6 } else { 3 };
    let moment = |us: f64| Some(word(format!("{:.decimals$} ms", us / 1000.0 + 0.0)));
    vec![(t!("timeline.start"), moment(start)), (t!("timeline.end"), moment(end))]
}

pub(super) fn ruler(state: State) -> AnyView {
    let draw = move |painter: &mut Painter| {
        let Some(range) = state.range.get() else { return };
        let axis = Axis::new(range, painter.width);
        state.gutter.set_value(axis.gutter);
        if state.pixels.get_untracked() != axis.width - axis.gutter {
            state.pixels.set(axis.width - axis.gutter);
        }
        // Enough decimals to tell one tick from the next.
        let decimals = (-(axis.tick_us() / 1000.0).log10() - 0.01).ceil().max(0.0) as usize;
        let length =
            state.measuring.get().or(state.measured.get()).and_then(|it| draw_length(painter, axis, it));
        for tick in axis.ticks() {
            let (x, label) = (axis.x(tick).round(), format!("{:.decimals$} ms", tick / 1000.0 + 0.0));
            let end = x + 5.0 + label.len() as f64 * 6.4;
            if length.is_none_or(|length| end < length.x || x > length.right()) {
                painter.fill(Area::new(x, 6.0, 1.0, painter.height - 8.0), Hue::Line);
                painter.text(
                    if end < axis.width { &label } else { "" },
                    x + 5.0,
                    12.0,
                    Align::Left,
                    Hue::Muted,
                );
            }
        }
        let shown = t!("timeline.shown", time = Value::Duration(range.1 - range.0));
        painter.text(&shown, 6.0, 12.0, Align::Left, Hue::Muted);
        if let Some(area) = state.marked.get().and_then(|marked| axis.area(marked, painter.height - 3.0, 3.0))
        {
            painter.fill(area, Hue::Fault);
        }
    };
    Chart::new(t!("timeline.ruler"), RULER_PIXELS, draw).view()
}

/// Returns where the figure stands.
fn draw_length(painter: &mut Painter, axis: Axis, measured: Range) -> Option<Area> {
    const HALF_LABEL: f64 = 30.0;
    let line = axis.area(measured, painter.height - 2.0, 2.0)?;
    painter.fill(line, Hue::Ink);
    let middle = (line.x + line.width / 2.0).min(axis.width - HALF_LABEL).max(axis.gutter + HALF_LABEL);
    let label = Area::new(middle - HALF_LABEL, 3.0, 2.0 * HALF_LABEL, 18.0);
    painter.fill(label, Hue::Ink);
    painter.text(&duration(measured.1 - measured.0), middle, 12.5, Align::Centre, Hue::Surface);
    Some(label)
}
