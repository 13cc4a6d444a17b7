//! The longest operators' rates against their arithmetic intensity, under the device's roofs.

use slowstep::report::{Computation, Roofline};

use super::chosen::{Chosen, examine, row_id};
use crate::prelude::*;

/// Below this share of the kernel time, the chart says how much of it the dots are.
const NEARLY_ALL: f64 = 0.9;

pub(super) fn roofline(report: &Arc<Report>, chosen: Chosen) -> AnyView {
    let Some(computation) = report.computation.clone().map(Arc::new) else { return ().into_any() };
    let Roofline { points, share, .. } = computation.roofline();
    if points.is_empty() {
        return empty(t!("roofline.none"));
    }
    let (drawn, picked) = (computation.clone(), computation.clone());
    let tip = move |index: usize| {
        let row = &computation.operators[index];
        let rate = t!(
            "roofline.rate",
            rate = row.tflops.map(Value::Number),
            intensity = row.intensity.map(Value::Number)
        );
        let of_peak =
            row.efficiency.map(|share| format!(" · {} {}", t!("operators.efficiency"), percent(share)));
        let time = duration(row.total_us) + &of_peak.unwrap_or_default();
        vec![row.name.clone(), row.shapes.clone().unwrap_or_default(), rate, time]
    };
    let pick = move |index: usize| examine(chosen, Arc::new(picked.operators[index].clone()));
    let paint = move |painter: &mut Painter| draw(painter, &drawn, chosen.read().as_deref().map(row_id));
    vec![
        Chart::new(t!("roofline.note"), 380.0, paint).tip(tip).on_pick(pick).view(),
        note(t!("roofline.note")),
        (share < NEARLY_ALL).then(|| note(&t!("roofline.share", share = Value::Ratio(share)))).into_any(),
    ]
    .into_any()
}

/// Whole powers of ten on both axes.
struct Frame {
    plot: Area,
    across: (f64, f64),
    up: (f64, f64),
}

impl Frame {
    fn at(&self, x: f64, y: f64) -> (f64, f64) {
        let along = |value: f64, (low, high): (f64, f64)| (value - low) / (high - low);
        (
            self.plot.x + along(x, self.across) * self.plot.width,
            self.plot.bottom() - along(y, self.up) * self.plot.height,
        )
    }

    fn draw_axes(&self, painter: &mut Painter) {
        let plot = self.plot;
        let label = |power: i32| format!("{:.*}", (-power).max(0) as usize, 10_f64.powi(power));
        for power in self.across.0 as i32..=self.across.1 as i32 {
            let x = self.at(power.into(), 0.0).0.round();
            painter.fill(Area::new(x, plot.y, 1.0, plot.height), Hue::Line);
            painter.text(&label(power), x, plot.bottom() + 12.0, Align::Centre, Hue::Muted);
        }
        for power in self.up.0 as i32..=self.up.1 as i32 {
            let y = self.at(0.0, power.into()).1.round();
            painter.fill(Area::new(plot.x, y, plot.width, 1.0), Hue::Line);
            painter.text(&label(power), plot.x - 8.0, y, Align::Right, Hue::Muted);
        }
        painter.text("TFLOP/s", plot.x - 8.0, plot.y - 18.0, Align::Right, Hue::Ink);
        let middle = plot.x + plot.width / 2.0;
        painter.text(t!("operator.intensity"), middle, plot.bottom() + 30.0, Align::Centre, Hue::Ink);
    }
}

fn roof_name(key: &str, rate: Value) -> String {
    match key.split_once('_') {
        Some(("matrix", dtype)) => t!("roofline.matrix", rate = rate, dtype = word(dtype.to_uppercase())),
        Some(("vector", dtype)) => t!("roofline.vector", rate = rate, dtype = word(dtype.to_uppercase())),
        _ => format!("{} {key}", show(&rate)),
    }
}

fn draw(painter: &mut Painter, computation: &Computation, chosen: Option<usize>) {
    let Roofline { points, roofs, across, up, .. } = computation.roofline();
    // In a narrow window the roofs' names stand in the empty corner above the slope, the highest first.
    let is_narrow = painter.width < 560.0;
    let (left, right) = if is_narrow { (52.0, 22.0) } else { (64.0, 140.0) };
    let plot = Area::new(left, 28.0, painter.width - left - right, painter.height - 68.0);
    let frame = Frame { plot, across, up };
    frame.draw_axes(painter);
    let mut labelled_down_to = f64::MIN;
    for roof in roofs {
        let corners @ [.., end] = roof.corners.map(|(x, y)| frame.at(x, y));
        painter.line(&corners, 1.5, Hue::Muted);
        let (x, y) = if is_narrow { (plot.x, plot.y + 10.0) } else { end };
        labelled_down_to = y.max(labelled_down_to + 14.0);
        let label = roof_name(roof.name, Value::Number(roof.tflops));
        painter.text(&label, x + 8.0, labelled_down_to, Align::Left, Hue::Ink);
    }
    let longest_us = computation.operators[points[0].0].total_us;
    for (index, x, y) in points {
        let row = &computation.operators[index];
        let ((x, y), radius) = (frame.at(x, y), 3.0 + 11.0 * (row.total_us / longest_us).sqrt());
        let area = Area::new(x - radius, y - radius, radius * 2.0, radius * 2.0);
        painter.opacity(0.55);
        painter.dot(x, y, radius, Hue::Computing);
        painter.opacity(1.0);
        if chosen == Some(row_id(row)) {
            painter.outline(area, Hue::Ink);
        }
        painter.spot(area, index);
    }
}
