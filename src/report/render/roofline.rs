//! Lays out the longest operators' rates against their arithmetic intensity, under the device's roofs.

use super::Block;
use super::chart::{Axis, Chart, Plot};
use crate::report::Computation;
use crate::text::{Text, Value, text};

const ROOF_CLASSES: [&str; 4] = ["transfer", "host", "copies", "train"];

pub(super) fn chart(computation: &Computation) -> Option<Block> {
    let roofline = computation.roofline();
    let longest_us = computation.operators[roofline.points.first()?.0].total_us;
    let axis = |title: Text, (low, high): (f64, f64)| {
        let tick = |power: i32| {
            (f64::from(power), Value::word(format!("{:.*}", (-power).max(0) as usize, 10_f64.powi(power))))
        };
        Axis { title, ticks: (low as i32..=high as i32).map(tick).collect() }
    };
    let lines = roofline.roofs.iter().zip(ROOF_CLASSES.into_iter().cycle()).map(|(roof, class)| {
        (
            class,
            text!("chart.peak", name = Value::word(roof.name), rate = Value::Number(roof.tflops)),
            roof.corners.to_vec(),
        )
    });
    let dots = roofline.points.iter().map(|&(index, x, y)| {
        let row = &computation.operators[index];
        (
            (x, y),
            row.total_us / longest_us,
            Value::List(vec![Value::name(&row.name), Value::Duration(row.total_us)]),
        )
    });
    let (across, up) =
        (axis(text!("chart.intensity"), roofline.across), axis(text!("chart.rate"), roofline.up));
    let plot = Plot { across, up, lines: lines.collect(), dots: dots.collect() };
    Some(Block::Chart(text!("chart.roofline"), Chart::Plot(Box::new(plot))))
}
