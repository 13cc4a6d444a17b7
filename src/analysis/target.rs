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
