//! Draws the steps: colour by phase, height by time. Where they outnumber the pixels, a bar is the longest of several.

use std::ops::RangeInclusive;

use slowstep::report::ListedStep;

use crate::prelude::*;

pub(super) const HEIGHT: f64 = 48.0;
/// Above it is room for the dot of an eager step, and below it for the underline and the numbers.
const PLOT: (f64, f64) = (7.0, 31.0);
const WIDEST_BAR: f64 = 112.0;
/// From this width a bar's label gives its time too.
const WIDE_BAR: f64 = 88.0;
const LABEL_PIXELS: f64 = 44.0;
/// A step this many times the median is cut off, or one prefill would flatten every decode step.
const TALLEST: f64 = 10.0;

/// Which steps stand where.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    steps: usize,
    bars: usize,
    pitch: f64,
}

impl Layout {
    pub(super) fn new(steps: usize, width: f64) -> Self {
        let bars = steps.min(width as usize / 2).max(1);
        Self { steps: steps.max(1), bars, pitch: (width / bars as f64).min(WIDEST_BAR) }
    }

    fn steps_in(self, bar: usize) -> RangeInclusive<usize> {
        (bar * self.steps).div_ceil(self.bars)..=((bar + 1) * self.steps).div_ceil(self.bars) - 1
    }

    /// The steps of the bar nearest to `x`.
    pub(super) fn steps_at(self, x: f64) -> RangeInclusive<usize> {
        self.steps_in(((x / self.pitch) as usize).min(self.bars - 1))
    }

    pub(super) fn width(self) -> f64 {
        self.pitch * self.bars as f64
    }

    fn area(self, run: RangeInclusive<usize>) -> Area {
        let bar = |step: usize| (step * self.bars / self.steps) as f64;
        let (left, right) = (bar(*run.start()) * self.pitch, (bar(*run.end()) + 1.0) * self.pitch);
        Area::new(left.round(), 0.0, right.round() - left.round(), PLOT.1 + 4.0)
    }
}

/// The step that stands for `run`.
pub(super) fn longest(steps: &[ListedStep], run: RangeInclusive<usize>) -> usize {
    let time = |place: &usize| steps.get(*place).map_or(0.0, |step| step.us);
    run.max_by(|a, b| time(a).total_cmp(&time(b))).unwrap_or(0)
}

/// The time that the full height stands for.
pub(super) fn full_height_us(steps: &[ListedStep]) -> f64 {
    let mut times: Vec<f64> = steps.iter().map(|step| step.us).collect();
    times.sort_unstable_by(f64::total_cmp);
    let at = |place: usize| times.get(place).copied().unwrap_or(0.0);
    at(times.len().saturating_sub(1)).min(at(times.len() / 2) * TALLEST).max(1e-3)
}

/// `outlined` is the run that the user is about to select.
pub(super) fn draw(
    painter: &mut Painter,
    steps: &[ListedStep],
    covered: &[bool],
    full_us: f64,
    outlined: Option<RangeInclusive<usize>>,
) {
    if steps.is_empty() || covered.len() != steps.len() {
        return;
    }
    let layout = Layout::new(steps.len(), painter.width);
    let air = if layout.pitch < 4.0 { 0.0 } else { (layout.pitch * 0.1).clamp(1.0, 4.0).round() };
    let has_replays = steps.iter().any(|step| step.graph == Some(true));
    let mut labelled_up_to = 0.0;
    for run in (0..layout.bars).map(|bar| layout.steps_in(bar)) {
        let (place, slot) = (longest(steps, run.clone()), layout.area(run.clone()));
        let (step, is_covered) = (&steps[place], covered[run.clone()].contains(&true));
        let height = ((step.us / full_us).min(1.0) * (PLOT.1 - PLOT.0)).max(2.0).round();
        let bar = Area::new(slot.x, PLOT.1 - height, slot.width - air, height);
        painter.opacity(if is_covered { 1.0 } else { 0.4 });
        painter.fill(bar, Hue::of_phase(step.phase));
        painter.opacity(1.0);
        if step.us > full_us {
            painter.fill(Area { y: bar.y + 4.0, height: 2.0, ..bar }, Hue::Surface);
        }
        if has_replays && steps[run.clone()].iter().any(|step| step.graph == Some(false)) {
            painter.dot(bar.x + bar.width / 2.0, bar.y - 4.0, (bar.width / 2.0).clamp(1.0, 2.5), Hue::Ink);
        }
        if is_covered {
            painter.fill(Area { y: PLOT.1 + 2.0, height: 2.0, ..slot }, Hue::Ink);
        }
        let has_room = slot.x >= labelled_up_to && slot.x + LABEL_PIXELS / 2.0 < painter.width;
        if let Some(id) = steps[*run.start()].step.filter(|_| has_room) {
            let time = (layout.pitch >= WIDE_BAR).then(|| format!(" · {}", duration(step.us)));
            let label = format!("{id}{}", time.unwrap_or_default());
            painter.text(&label, slot.x + 1.0, HEIGHT - 5.0, Align::Left, Hue::Muted);
            labelled_up_to =
                slot.x + if layout.pitch * 2.0 > LABEL_PIXELS { 0.0 } else { LABEL_PIXELS * 1.5 };
        }
        painter.spot(Area { height: HEIGHT, ..slot }, place);
    }
    if let Some(area) = outlined.map(|run| layout.area(run)) {
        painter.outline(Area::new(area.x + 0.5, 1.0, (area.width - 1.0).max(1.0), area.height), Hue::Ink);
    }
}

/// A step in words, its name first.
pub(super) fn describe(step: &ListedStep, is_covered: bool) -> Vec<String> {
    let name = step.step.map(step_name).unwrap_or_default();
    let lines = [
        Some(format!("{name} · {}", duration(step.us))),
        Some(group_name(step.phase, step.graph)),
        step.batch.map(|batch| t!("steps.at-batch", batch = u64::from(batch))),
        (step.between_us > 0.0).then(|| t!("strip.between", time = Value::Duration(step.between_us))),
        step.start_us.map(|us| t!("strip.starts", time = word(format!("{:.1}", us / 1000.0)))),
        Some(if is_covered { t!("strip.covered") } else { t!("strip.left-out") }.to_owned()),
    ];
    lines.into_iter().flatten().collect()
}
