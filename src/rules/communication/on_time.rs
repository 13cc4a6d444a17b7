//! The change that puts stragglers on time.

use crate::analysis::communication::RankView;
use crate::rules::job::lateness::Straggler;
use crate::rules::job::waits::Basis;
use crate::rules::prelude::*;

/// An absent rank that is awaited in exchanges may have more tokens, of which the others would then take a part.
const UNLESS_TOKENS: f32 = 0.85;

/// Each late rank does the work of a typical peer, and each absent one is not waited for.
pub(super) fn change(job: &Job, named: &[&Straggler], late: &[RankId]) -> Change {
    // Waiting for a missing stage includes filling and draining the pipeline, which would stay.
    if named.iter().any(|straggler| matches!(straggler.basis, Basis::AbsentStage | Basis::Totals)) {
        return Change::default();
    }
    let cluster = &job.cluster;
    let work = |view: &RankView| view.wall - view.exposed;
    let (mut alike, mut alone, mut stages) = (Vec::new(), Vec::new(), Vec::new());
    for view in late.iter().filter_map(|&rank| cluster.rank(rank)) {
        let (rank, stage) = (view.digest.id, cluster.layout.stage(view.digest.id));
        let on_stage = || cluster.ranks.iter().filter(move |it| cluster.layout.stage(it.digest.id) == stage);
        let mut peers: Vec<&RankView> =
            on_stage().filter(|it| !it.records.is_empty() && !late.contains(&it.digest.id)).collect();
        peers.sort_by(|a, b| work(a).total_cmp(&work(b)));
        match (peers.get(peers.len() / 2), named.iter().find(|it| it.who.rank() == Some(rank))) {
            (Some(peer), _) => alike.push((rank, peer.digest.id)),
            (None, Some(own)) if own.basis == Basis::Stage => {
                alone.push((rank, (own.loss.cost / work(view)) as f32))
            }
            // All take turns.
            (None, _) => stages.push(on_stage().map(|it| it.digest.id).collect()),
        }
    }
    stages.dedup();
    let mut edits = vec![Edit::LikePeers(alike), Edit::Ranks(alone), Edit::Even(stages)];
    if let Some(absent) = named.iter().find(|it| it.basis == Basis::Absence) {
        let has_tokens = absent.loss.in_exchanges > absent.loss.wait / 2.0;
        edits.push(Edit::Arrivals(if has_tokens { UNLESS_TOKENS } else { 1.0 }));
    }
    Change::at_most(edits, 0.8)
}
