//! Keeps one record of each collective, however many files describe it.

use rustc_hash::FxHashMap;

use super::names;
use crate::import::ascend::kernel_table::CollectiveRow;
use crate::model::{Collective, CollectiveId, Nanos, Origin, Part, Rank, RowId, StrId};

/// Two files' start times for one operation differ by tens of microseconds.
const SAME_START: Nanos = 100_000;

/// Adds the communication rows of a kernel table.
pub(in crate::import::ascend) fn add_rows(rows: &[CollectiveRow], path: &str, rank: &mut Rank) {
    let collective = |row: &CollectiveRow| {
        let name = rank.strings[row.name].to_owned();
        let named = names::collective(&mut rank.strings, &name, row.start, row.duration);
        Collective { step: row.step, stream: row.stream, ..named }
    };
    let mut found: Vec<Collective> = rows.iter().map(collective).collect();
    // Some versions list an operation twice: without a stream, and on the stream that ran it.
    let listed = found.len();
    if !rank.starts_lost {
        found.sort_by_key(|op| (op.name, op.start, op.stream));
        found.dedup_by(|again, first| {
            let twin = again.name == first.name && again.stream.is_some() != first.stream.is_some();
            twin && gap(again, first).is_some_and(|gap| gap <= first.duration.min(SAME_START))
        });
        found.sort_by_key(|op| op.start);
    }
    rank.repairs.add("collective-listed-twice", (listed - found.len()) as u64);
    note_origin(rank, Part::Collectives, !found.is_empty(), path, None);
    merge(rank, found);
}

pub(super) fn note_origin(
    rank: &mut Rank,
    part: Part,
    supplied: bool,
    path: &str,
    table: Option<&'static str>,
) {
    if supplied {
        rank.origins.entry(part).or_insert_with(|| Origin { path: path.to_owned(), table });
    }
}

/// Adds `found`, or completes the records of the same operations. Returns each one's id.
pub(super) fn merge(rank: &mut Rank, found: Vec<Collective>) -> Vec<CollectiveId> {
    let known = &mut rank.communication.collectives;
    let twins = twins(known, &found);
    let add = |(op, twin): (Collective, Option<usize>)| {
        match twin {
            Some(place) => complete(&mut known[place], op),
            None => known.push(op),
        }
        CollectiveId::from_index(twin.unwrap_or(known.len() - 1))
    };
    found.into_iter().zip(twins).map(add).collect()
}

/// For each of `found`, the place in `known` of the same operation: by name and order, or else by time.
fn twins(known: &[Collective], found: &[Collective]) -> Vec<Option<usize>> {
    let mut twins = vec![None; found.len()];
    if known.is_empty() {
        return twins;
    }
    let mut namesakes: FxHashMap<StrId, [Vec<usize>; 2]> = FxHashMap::default();
    for (side, ops) in [known, found].into_iter().enumerate() {
        for place in by_start(ops, 0..ops.len()) {
            namesakes.entry(ops[place].name).or_default()[side].push(place);
        }
    }
    let mut taken = vec![false; known.len()];
    for [old, new] in namesakes.values().filter(|[old, new]| old.len() == new.len()) {
        for (&old, &new) in old.iter().zip(new) {
            (taken[old], twins[new]) = (true, Some(old));
        }
    }
    let mut left = by_start(known, (0..known.len()).filter(|&place| !taken[place])).into_iter().peekable();
    for new in by_start(found, (0..found.len()).filter(|&place| twins[place].is_none())) {
        let Some(start) = found[new].start else { continue };
        while left.next_if(|&old| known[old].start < Some(start.saturating_sub(SAME_START))).is_some() {}
        twins[new] = left.next_if(|&old| {
            let close = gap(&known[old], &found[new]).is_some_and(|gap| gap <= SAME_START);
            close && known[old].kind == found[new].kind
        });
    }
    twins
}

fn by_start(ops: &[Collective], places: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut places: Vec<usize> = places.collect();
    places.sort_by_key(|&place| (ops[place].start, ops[place].step));
    places
}

fn gap(one: &Collective, other: &Collective) -> Option<Nanos> {
    Some(one.start?.saturating_sub(other.start?).saturating_abs())
}

fn complete(op: &mut Collective, more: Collective) {
    // A summary's times follow one plane on a slightly different clock, so an event's replace them.
    if op.start.is_none() || (op.stored.is_some() && more.stored.is_none() && more.start.is_some()) {
        (op.start, op.duration) = (more.start, more.duration);
    }
    // Only a summary has the whole hash, by which the ranks that are not opened know the group.
    op.group = more.group.filter(|_| more.stored.is_some()).or(op.group).or(more.group);
    op.step = op.step.or(more.step);
    op.stream = op.stream.or(more.stream);
    op.elements = op.elements.or(more.elements);
    op.dtype = op.dtype.or(more.dtype);
    op.algorithm = op.algorithm.or(more.algorithm);
    op.retried = op.retried.or(more.retried);
    op.relayed = op.relayed.or(more.relayed);
    op.orchestration = op.orchestration.or(more.orchestration);
    op.launch = op.launch.or(more.launch);
    op.stored = op.stored.or(more.stored);
    if op.traffic.is_empty() {
        op.traffic = more.traffic;
    }
}
