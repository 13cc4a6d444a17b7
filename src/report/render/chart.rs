//! Charts as data. Only HTML draws them; in the other formats a table beside each has its figures.

use crate::text::{Text, Value};

/// The name of a colour in `report.css`.
pub(crate) type Class = &'static str;
/// Across, then up.
pub(crate) type Point = (f64, f64);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Chart {
    /// A stacked bar for each label.
    Rows(Vec<(Text, Vec<Piece>)>),
    /// Upright bars, side by side.
    Columns(Vec<Piece>),
    /// The time of the full width, and the frames, each followed by its descendants.
    Flame(f64, Vec<Frame>),
    Plot(Box<Plot>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Piece {
    pub class: Class,
    /// What its colour stands for.
    pub label: Text,
    pub us: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frame {
    pub depth: usize,
    pub us: f64,
    pub title: Value,
    pub class: Class,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Plot {
    pub across: Axis,
    pub up: Axis,
    pub lines: Vec<(Class, Text, Vec<Point>)>,
    /// Each with its size, from 0 to 1.
    pub dots: Vec<(Point, f64, Value)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Axis {
    pub title: Text,
    /// Ascending. The first and the last are its ends.
    pub ticks: Vec<(f64, Value)>,
}

impl Axis {
    /// With a tick at each quarter.
    pub fn even(title: Text, low: f64, high: f64, words: impl Fn(f64) -> Value) -> Self {
        let values = (0..=4).map(|quarter| low + (high - low) * f64::from(quarter) / 4.0);
        Self { title, ticks: values.map(|value| (value, words(value))).collect() }
    }

    /// How far along it `value` is, from 0 to 1.
    pub fn along(&self, value: f64) -> f64 {
        let (low, high) =
            self.ticks.first().zip(self.ticks.last()).map_or((0.0, 1.0), |ends| (ends.0.0, ends.1.0));
        ((value - low) / (high - low).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
    }
}
