//! Ascend's memory tables, which the CSVs and the rank database hold alike.

pub(super) mod csv;
pub(super) mod db;

use std::collections::BTreeMap;

use crate::model::{Allocation, MemorySample, Nanos, Rank, Site, StrId};

/// Rows by the device that they name.
struct ByDevice<T>(BTreeMap<Option<u32>, Vec<T>>);

impl<T> ByDevice<T> {
    fn new() -> Self {
        Self(BTreeMap::new())
    }

    fn push(&mut self, device: Option<u32>, row: T) {
        self.0.entry(device).or_default().push(row);
    }

    /// The rank's own. Where its other files hold one device, these can number it differently.
    fn own(mut self, rank: &Rank) -> Vec<T> {
        let named = self.0.remove(&rank.setup.device.index);
        let most = || self.0.into_values().max_by_key(Vec::len).filter(|_| rank.devices.len() < 2);
        named.or_else(most).unwrap_or_default()
    }
}

/// Whose totals a row of the memory record has, the one to prefer last.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Pool {
    /// The whole process, sampled.
    Process,
    GraphEngine,
    Framework,
    /// The framework's and the graph engine's together.
    Both,
}

impl Pool {
    fn named(component: &str) -> Option<Self> {
        match component.to_ascii_uppercase().as_str() {
            "APP" => Some(Self::Process),
            "GE" => Some(Self::GraphEngine),
            "PTA" | "MINDSPORE" => Some(Self::Framework),
            "PTA+GE" | "MINDSPORE+GE" => Some(Self::Both),
            _ => None,
        }
    }
}

fn store_curve(rank: &mut Rank, rows: ByDevice<(Pool, MemorySample)>) {
    let rows = rows.own(rank);
    let of = |pool| rows.iter().filter(move |row| Some(row.0) == pool).map(|row| row.1);
    rank.memory.process_bytes = of(Some(Pool::Process)).map(|sample| sample.reserved).max();
    rank.memory.samples =
        of(rows.iter().map(|row| row.0).max().filter(|pool| *pool != Pool::Process)).collect();
    rank.memory.samples.sort_by_key(|sample| sample.time);
}

/// A row without a start is of a block from before the recording.
fn allocation(
    bytes: u64,
    start: Option<Nanos>,
    end: Option<Nanos>,
    operator: Option<StrId>,
) -> Option<Allocation> {
    let made =
        Allocation::new(bytes, start.unwrap_or(Allocation::EARLIER), Site { operator, ..Site::default() });
    start.or(end).map(|_| Allocation { end: end.unwrap_or(Allocation::NEVER), ..made })
}

fn store_allocations(rank: &mut Rank, rows: ByDevice<Allocation>) {
    let mut rows = rows.own(rank);
    rows.sort_by_key(|row| (row.start, row.end, row.bytes));
    rank.memory.allocations = rows;
}

fn store_components(rank: &mut Rank, rows: ByDevice<(StrId, u64)>) {
    let mut rows = rows.own(rank);
    rows.sort_by_key(|&(name, bytes)| (name, std::cmp::Reverse(bytes)));
    rows.dedup_by_key(|row| row.0);
    rows.sort_by_key(|&(name, bytes)| (std::cmp::Reverse(bytes), &rank.strings[name]));
    rank.memory.components = rows;
}
