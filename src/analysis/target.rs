//! Chooses the rank whose computation is examined.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::digest::{Digest, at_work};
use super::selection::Selection;
use crate::model::{Nanos, RankId};

/// Computing times this close together differ by noise.
pub(crate) const TIE_MARGIN: f64 = 0.02;

/// Ranks with their computing time, or failing that their summed kernel time, longest first.
pub(crate) fn by_computing(digests: &[Arc<Digest>], selection: &Selection) -> Vec<(RankId, Option<Nanos>)> {
    let computing = |digest: &Digest| {
        let totals_only = digest.kernel_time.filter(|_| digest.steps.is_empty());
        selection.breakdown(&digest.steps).map(|steps| steps.computing).or(totals_only)
    };
    let working: BTreeSet<RankId> = at_work(digests).map(|digest| digest.id).collect();
    let timed = |digest: &Digest| (digest.id, computing(digest).filter(|_| working.contains(&digest.id)));
    let mut ranks: Vec<_> = digests.iter().map(|digest| timed(digest)).collect();
    ranks.sort_by_key(|&(id, computing)| (std::cmp::Reverse(computing), id));
    ranks
}

/// One rank's computing time beside the others'.
pub(crate) struct Comparison {
    pub own: Option<Nanos>,
    /// The other rank that computes longest.
    pub runner_up: Option<(RankId, Nanos)>,
    pub tied_with: Vec<RankId>,
    pub longer: Vec<RankId>,
}

impl Comparison {
    pub fn of(digests: &[Arc<Digest>], selection: &Selection, id: RankId) -> Option<Self> {
        let ranked = by_computing(digests, selection);
        let own = ranked.iter().find(|(rank, _)| *rank == id)?.1;
        let others = ranked.iter().filter(|(rank, _)| *rank != id);
        let others: Vec<(RankId, Nanos)> = others.filter_map(|&(rank, time)| Some((rank, time?))).collect();
        let is_tied =
            |time: Nanos| own.is_some_and(|own| own.abs_diff(time) as f64 <= own as f64 * TIE_MARGIN);
        let ranks_where = |keep: &dyn Fn(Nanos) -> bool| {
            let mut ranks: Vec<RankId> =
                others.iter().filter(|(_, time)| keep(*time)).map(|(rank, _)| *rank).collect();
            ranks.sort_unstable();
            ranks
        };
        let (tied_with, longer) = (ranks_where(&is_tied), ranks_where(&|time| Some(time) > own));
        Some(Self { own, runner_up: others.first().copied(), tied_with, longer })
    }
}
