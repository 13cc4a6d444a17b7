//! For how long each of a rank's collectives kept its model from going on.

use std::collections::BTreeMap;

use crate::analysis::communication::{Cluster, RankView, Record};
use crate::analysis::selection::Selection;
use crate::analysis::statistics::{largest, ratio};
use crate::model::Carrier;

/// A collective runs beside the model from this share of it hidden.
const OVERLAPPED: f64 = 0.1;

/// By record. The time lies at the collective's end.
pub(super) fn blocking(cluster: &Cluster, view: &RankView, selection: &Selection) -> Vec<f64> {
    let records = cluster.records_on(view);
    if records.iter().all(|record| record.op.overlap.is_some()) {
        return records.iter().map(as_recorded).collect();
    }
    // Summaries give only each step's hidden time. A rank of the same program whose events were read says where it is.
    let is_like = |other: &&RankView| {
        other.records.len() == records.len()
            && cluster.records_on(other).iter().all(|it| it.op.overlap.is_some())
    };
    let likeness = |other: &&RankView| {
        let is_apart = cluster.layout.stage(other.digest.id) != cluster.layout.stage(view.digest.id);
        -(other.exposed - view.exposed).abs() - if is_apart { view.wall } else { 0.0 }
    };
    let peer = largest(cluster.read.iter().map(|&place| &cluster.ranks[place]).filter(is_like), likeness);
    let cover: Vec<f64> = match peer {
        Some(peer) => cluster.records_on(peer).iter().map(|it| it.op.duration - as_recorded(it)).collect(),
        None => records
            .iter()
            .map(|it| if it.op.kind.is_point_to_point() { 0.0 } else { it.op.duration })
            .collect(),
    };
    let mut hidden: Vec<f64> =
        cover.iter().zip(records).map(|(cover, own)| cover.min(own.op.duration)).collect();
    let mut by_step: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    records
        .iter()
        .enumerate()
        .for_each(|(place, record)| by_step.entry(record.step).or_default().push(place));
    for step in selection.steps(&view.digest.steps) {
        let Some(places) = by_step.get(&step.id) else { continue };
        let own =
            step.breakdown.communication.saturating_sub(step.breakdown.exposed_communication).max(0) as f64;
        let guessed: f64 = places.iter().map(|&place| hidden[place]).sum();
        // Collectives that run together are hidden together, so a peer's sum can rightly exceed the step's.
        let scale = if peer.is_some() { 1.0 } else { ratio(own, guessed).unwrap_or(0.0).min(1.0) };
        let mut spare = (own - guessed).max(0.0);
        for &place in places {
            let room = if cover[place] > 0.0 { records[place].op.duration - hidden[place] } else { 0.0 };
            hidden[place] = scale * hidden[place] + room.min(spare);
            spare -= room.min(spare);
        }
    }
    records.iter().zip(hidden).map(|(record, hidden)| record.op.duration - hidden).collect()
}

fn as_recorded(record: &Record) -> f64 {
    let duration = record.op.duration;
    match (record.op.carrier, record.op.overlap) {
        (Carrier::Host, Some(overlap)) => duration - overlap.hidden,
        (_, Some(overlap)) if overlap.hidden > OVERLAPPED * duration => overlap.uncovered_end,
        _ => duration,
    }
}
