//! Adds up rows, as a whole and by one of their cells.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::model::{Nanos, micros};

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub rows: u64,
    /// Only those of the rows that have a time.
    pub calls: u64,
    total: Nanos,
    shortest: Option<Nanos>,
    longest: Option<Nanos>,
}

impl Tally {
    pub fn add(&mut self, time: Option<Nanos>, calls: u64) {
        self.rows += 1;
        if let Some(time) = time {
            (self.calls, self.total) = (self.calls.saturating_add(calls), self.total.saturating_add(time));
            self.shortest = Some(self.shortest.map_or(time, |shortest| shortest.min(time)));
            self.longest = self.longest.max(Some(time));
        }
    }

    pub fn total_us(&self) -> f64 {
        micros(self.total)
    }

    pub fn mean_us(&self, count: u64) -> Option<f64> {
        (count > 0).then(|| (self.total as f64 / count as f64).round() / 1000.0)
    }

    pub fn share_of(&self, whole: &Self) -> Option<f64> {
        (whole.total > 0).then(|| rounded(self.total as f64 / whole.total as f64))
    }

    /// `about`, with the count and the durations of rows that are one call each.
    pub fn durations(&self, whole: &Self, mut about: Json) -> Json {
        about["count"] = json!(self.rows);
        about["total_duration_us"] = json!(self.total_us());
        about["avg_duration_us"] = json!(self.mean_us(self.calls));
        about["min_duration_us"] = json!(self.shortest.map(micros));
        about["max_duration_us"] = json!(self.longest.map(micros));
        about["time_share"] = json!(self.share_of(whole));
        about
    }
}

pub(super) fn rounded(ratio: f64) -> f64 {
    (ratio * 1e4).round() / 1e4
}

#[derive(Default)]
pub(super) struct Groups(BTreeMap<String, Tally>);

impl Groups {
    /// A row without the cell is in no group.
    pub fn add(&mut self, cell: Option<&str>, time: Option<Nanos>, calls: u64) {
        let Some(cell) = cell else { return };
        match self.0.get_mut(cell) {
            Some(tally) => tally.add(time, calls),
            None => self.0.entry(cell.to_owned()).or_default().add(time, calls),
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn longest(&self, most: usize) -> impl Iterator<Item = (&str, &Tally)> {
        self.first_by(most, |tally| tally.total.unsigned_abs())
    }

    pub fn commonest(&self, most: usize) -> impl Iterator<Item = (&str, &Tally)> {
        self.first_by(most, |tally| tally.rows)
    }

    fn first_by(&self, most: usize, size: fn(&Tally) -> u64) -> impl Iterator<Item = (&str, &Tally)> {
        let mut groups = Vec::from_iter(self.0.iter().map(|(cell, tally)| (cell.as_str(), tally)));
        groups.sort_by_key(|(_, tally)| Reverse(size(tally)));
        groups.into_iter().take(most)
    }
}
