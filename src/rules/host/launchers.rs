//! Which of the user's code launches most, and what the device loses to it.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::callers::{MOST_ROWS, frame_of, operator_of};
use crate::analysis::intervals::Intervals;
use crate::analysis::operators::modules_of;
use crate::model::Span;
use crate::rules::prelude::*;

/// The first steps' launches stand for all.
const MOST_LAUNCHES: usize = 20_000;

/// By frame, or without stacks by module or operator. Also the frame of the first row, if it is one.
pub(super) fn by_code<'a>(facts: &'a RankFacts, gaps: &Intervals) -> Option<(Table, Option<&'a str>)> {
    let rank = &*facts.rank;
    let mut sums: FxHashMap<(&str, bool), (usize, Nanos)> = FxHashMap::default();
    let (mut previous_end, mut count) = (Nanos::MIN, 0);
    for (id, kernel) in facts.kernels_of(|spec| !spec.from_graph).take(MOST_LAUNCHES) {
        let idle = gaps.total_within(Span::new(previous_end, kernel.start));
        (previous_end, count) = (previous_end.max(kernel.start), count + 1);
        let Some(launch) = kernel.launch else { continue };
        let forward = rank.host.lineage(launch).find_map(|call| rank.forward_calls.get(&call).copied());
        let operator = || operator_of(rank, forward.unwrap_or(launch)).map(|name| &rank.strings[name]);
        let named = || operator().or_else(|| modules_of(rank, id).pop()).map(|name| (name, false));
        if let Some(key) = frame_of(rank, launch).map(|frame| (frame, true)).or_else(named) {
            let sum = sums.entry(key).or_default();
            *sum = (sum.0 + 1, sum.1.saturating_add(idle));
        }
    }
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|&(key, sum)| (Reverse(sum), key));
    let &((first, is_frame), _) = sums.first()?;
    let all_idle = total(sums.iter().map(|(_, sum)| sum.1));
    let rows = sums.iter().take(MOST_ROWS).map(|&((name, is_frame), (launches, idle))| {
        let name = if is_frame { Value::Stack(name.to_owned()) } else { Value::name(name) };
        vec![name, Value::share(launches as Nanos, count), Value::share(idle, all_idle)]
    });
    let table = Table::new(text!("host-bound.launchers"), &["launched-by", "of-launches", "of-idle"]);
    Some((table.with_rows(rows), is_frame.then_some(first)))
}
