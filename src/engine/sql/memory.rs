//! The normalised tables of memory.

use std::borrow::Cow;

use super::tables::Read::{Integer, Real, Text};
use super::tables::{Table, call_id, since_origin, snake_case, string};
use super::view::View;
use crate::analysis::memory::holders::{Code, module_name};
use crate::engine::store::Detail;
use crate::model::{Allocation, MemorySample, Nanos, micros};

#[rustfmt::skip]
pub(super) const SAMPLES: Table = Table { name: "memory_samples", detail: Detail::Events, rows: |v| v.rank.memory.samples.len(), columns: &[
    ("id", None, Integer(|_, i| Some(i as i64))),
    ("time_us", None, Real(|v, i| time(v, sample(v, i).time))),
    ("allocated_bytes", None, Integer(|v, i| sample(v, i).allocated.try_into().ok())),
    ("reserved_bytes", None, Integer(|v, i| sample(v, i).reserved.try_into().ok())),
] };

#[rustfmt::skip]
pub(super) const ALLOCATIONS: Table = Table { name: "allocations", detail: Detail::Counters, rows: |v| v.rank.memory.allocations.len(), columns: &[
    ("id", None, Integer(|_, i| Some(i as i64))),
    ("bytes", None, Integer(|v, i| allocation(v, i).bytes.try_into().ok())),
    ("start_us", None, Real(|v, i| time(v, allocation(v, i).start))),
    ("end_us", None, Real(|v, i| time(v, allocation(v, i).end))),
    ("role", None, Text(|v, i| snake_case(allocation(v, i).role))),
    ("operator", None, Text(|v, i| string(v, allocation(v, i).site.operator?))),
    ("module", None, Text(|v, i| code(v, i).module().map(|frame| module_name(frame).unwrap_or(frame).into()))),
    ("line", None, Text(|v, i| code(v, i).line().map(Cow::from))),
    ("stack", None, Text(|v, i| Some(code(v, i).frames.join("\n")).filter(|stack| !stack.is_empty()).map(Cow::from))),
    ("call_id", None, Integer(|v, i| call_id(allocation(v, i).site.call))),
] };

#[rustfmt::skip]
pub(super) const COMPONENTS: Table = Table { name: "memory_components", detail: Detail::Counters, rows: |v| v.rank.memory.components.len(), columns: &[
    ("component", None, Text(|v, i| string(v, v.rank.memory.components[i].0))),
    ("peak_reserved_bytes", None, Integer(|v, i| v.rank.memory.components[i].1.try_into().ok())),
] };

fn sample(view: &View, index: usize) -> MemorySample {
    view.rank.memory.samples[index]
}

fn allocation(view: &View, index: usize) -> Allocation {
    view.rank.memory.allocations[index]
}

fn code(view: &View, index: usize) -> Code<'_> {
    Code::of(&view.rank, allocation(view, index).site)
}

/// As in the other tables, or without a timeline from the first sample.
fn time(view: &View, time: Nanos) -> Option<f64> {
    let memory = &view.rank.memory;
    match memory.samples.first().filter(|_| view.digest.time_origin.is_none() || memory.untimed) {
        _ if [Allocation::EARLIER, Allocation::NEVER].contains(&time) => None,
        Some(first) => time.checked_sub(first.time).map(micros),
        None => since_origin(view, time),
    }
}
