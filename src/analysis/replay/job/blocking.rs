//! For how long each of a rank's collectives kept its model from going on.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::communication::{Cluster, RankView, Record};
use crate::analysis::intervals::Intervals;
use crate::analysis::selection::Selection;
use crate::analysis::statistics::largest;
use crate::model::{Carrier, Nanos, Span};

/// A collective runs beside the model from this share of it hidden.
const OVERLAPPED: f64 = 0.1;
/// A collective that waits for another starts within this of its end.
const HANDOVER: f64 = 50_000.0;

/// By record. The time lies at the collective's end.
pub(super) fn blocking(cluster: &Cluster, view: &RankView, selection: &Selection) -> Vec<f64> {
    let records = cluster.records_on(view);
    if records.iter().all(|record| record.op.overlap.is_some()) {
        return as_recorded(records);
    }
    // Summaries give only each step's hidden time. A rank of the same program whose events were read says where it is.
    let is_like = |other: &&RankView| {
        other.records.len() == records.len()
            && cluster.records_on(other).iter().all(|it| it.op.overlap.is_some())
    };
    let likeness = |other: &&RankView| {
        let is_apart = cluster.layout.stage(other.digest.id) != cluster.layout.stage(view.digest.id);
        let pairs = cluster.records_on(other).iter().zip(records);
        -pairs.map(|(one, own)| (one.op.duration - own.op.duration).abs()).sum::<f64>()
            - if is_apart { view.wall } else { 0.0 }
    };
    let peer = largest(cluster.read.iter().map(|&place| &cluster.ranks[place]).filter(is_like), likeness);
    let cover: Vec<f64> = match peer.map(|peer| cluster.records_on(peer)) {
        // What the peer never waited for runs beside the model, however long it takes.
        Some(known) => {
            let cover =
                |(it, block): (&Record, f64)| if block > 0.0 { it.op.duration - block } else { f64::MAX };
            known.iter().zip(as_recorded(known)).map(cover).collect()
        }
        None => records.iter().map(|it| it.op.duration - it.exposed).collect(),
    };
    let mut blocks: Vec<f64> =
        cover.iter().zip(records).map(|(cover, own)| (own.op.duration - cover).max(0.0)).collect();
    let mut by_step: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    records
        .iter()
        .enumerate()
        .for_each(|(place, record)| by_step.entry(record.step).or_default().push(place));
    for step in selection.steps(&view.digest.steps) {
        let Some(places) = by_step.get(&step.id) else { continue };
        let overlapping: BTreeSet<usize> =
            places.iter().filter(|&&it| cover[it] > 0.0).map(|&it| records[it].group).collect();
        let mut movable: Vec<usize> =
            places.iter().copied().filter(|&it| overlapping.contains(&records[it].group)).collect();
        let block = |place: usize, time: f64| {
            let end = records[place].op.end().unwrap_or(0.0);
            Span::new((end - time) as Nanos, end as Nanos)
        };
        let blocked: Intervals = places.iter().map(|&place| block(place, blocks[place])).collect();
        // The step's total is known. Kernels hide the first collectives of a queue, and run out before the last.
        let mut missing = (step.breakdown.exposed_communication - blocked.total()) as f64;
        if missing > 0.0 {
            movable.reverse();
        }
        for place in movable {
            let duration = records[place].op.duration;
            let shift = match missing > 0.0 {
                true => (duration - blocked.total_within(block(place, duration)) as f64).min(missing),
                false => (-blocks[place]).max(missing),
            };
            let is_all = shift > 0.0 && shift < missing;
            (blocks[place], missing) =
                (if is_all { duration } else { blocks[place] + shift }, missing - shift);
        }
    }
    blocks
}

/// Where a group runs beside the model, the device can be idle for another reason as a collective ends. It waited
/// for that one only if it is the step's last, or if a kernel or another collective that it waits for follows at once.
fn as_recorded(records: &[Record]) -> Vec<f64> {
    let mut hidden: BTreeMap<usize, f64> = BTreeMap::new();
    for record in records {
        let own = record.op.overlap.map_or(0.0, |overlap| overlap.hidden);
        *hidden.entry(record.group).or_default() += own - OVERLAPPED * record.op.duration;
    }
    let mut blocks: Vec<f64> = records.iter().map(uncovered).collect();
    let mut seen = BTreeSet::new();
    for (place, record) in records.iter().enumerate().rev() {
        let is_last = seen.insert((record.group, record.step));
        let Some(end) = record.op.end().filter(|_| record.op.carrier != Carrier::Host) else { continue };
        let next = records.partition_point(|it| it.op.start < Some(end - HANDOVER)).max(place + 1);
        let mut following =
            (next..records.len()).take_while(|&it| records[it].op.start <= Some(end + HANDOVER));
        let is_followed = record.op.overlap.is_some_and(|overlap| overlap.resumes)
            || following.any(|it| blocks[it] >= records[it].op.duration);
        if hidden[&record.group] > 0.0 && !is_last && !is_followed {
            blocks[place] = 0.0;
        }
    }
    blocks
}

fn uncovered(record: &Record) -> f64 {
    let duration = record.op.duration;
    match (record.op.carrier, record.op.overlap) {
        (Carrier::Host, Some(overlap)) => duration - overlap.hidden,
        (_, Some(overlap)) if overlap.hidden > OVERLAPPED * duration => overlap.uncovered_end,
        _ => duration,
    }
}
