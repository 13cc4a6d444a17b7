//! The whole job: every rank's digest, and the few ranks that were read in full.

use std::sync::Arc;

use super::communication::Cluster;
use super::digest::{Digest, at_work};
use super::rank_facts::RankFacts;
use super::selection::Selection;
use super::sketch::Sketched;
use super::steps::StepFacts;
use crate::model::{Capability, Hardware, Nanos, Profiler, RankId};

#[derive(Debug)]
pub(crate) struct JobFacts<'a> {
    pub selection: &'a Selection,
    /// By rank.
    pub digests: &'a [Arc<Digest>],
    /// The target first, then the suspects.
    pub examined: &'a [RankFacts],
    /// Those that were examined on their nodes.
    pub sketched: Vec<Sketched<'a>>,
    /// Both kinds, the target first.
    pub in_order: Vec<RankId>,
    pub cluster: Cluster<'a>,
}

impl<'a> JobFacts<'a> {
    pub fn new(digests: &'a [Arc<Digest>], examined: &'a [RankFacts], selection: &'a Selection) -> Self {
        let in_order = examined.iter().map(|facts| facts.rank.id).collect();
        let cluster = Cluster::new(digests, selection);
        Self { selection, digests, examined, sketched: Vec::new(), in_order, cluster }
    }

    pub fn target_id(&self) -> Option<RankId> {
        self.in_order.first().copied()
    }

    /// One fact of a rank that was examined, here or on its node.
    pub fn fact<T>(
        &self,
        rank: RankId,
        of_events: impl FnOnce(&RankFacts) -> T,
        of_sketch: impl FnOnce(&Sketched) -> T,
    ) -> Option<T> {
        let sketched = || self.sketched.iter().find(|it| it.sketch.rank == rank).map(of_sketch);
        self.examined(rank).map(of_events).or_else(sketched)
    }

    /// The first rank whose events are at hand.
    pub fn target(&self) -> Option<&'a RankFacts> {
        self.examined.first()
    }

    pub fn examined(&self, rank: RankId) -> Option<&'a RankFacts> {
        self.examined.iter().find(|facts| facts.rank.id == rank)
    }

    pub fn digest(&self, rank: RankId) -> Option<&'a Digest> {
        self.digests.get(self.digests.binary_search_by_key(&rank, |digest| digest.id).ok()?).map(Arc::as_ref)
    }

    pub fn hardware(&self) -> Option<Hardware> {
        self.digests.iter().find_map(|digest| digest.setup.hardware)
    }

    pub fn profiler(&self) -> Option<Profiler> {
        self.digests.iter().find_map(|digest| digest.setup.profiler)
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.digests.iter().any(|digest| digest.setup.has(capability))
    }

    /// The selected steps' time on `rank`; 0 when unknown.
    pub fn wall(&self, rank: RankId) -> Nanos {
        self.digest(rank).map_or(0, |digest| self.selection.wall(&digest.steps))
    }

    /// The number of selected steps on `rank`, if it has any with a time.
    pub fn step_count(&self, rank: RankId) -> Option<usize> {
        let count = self.selection.steps(&self.digest(rank)?.steps).count();
        (self.wall(rank) > 0).then_some(count)
    }

    /// Whether there are other ranks, and none idles less than `rank` by more than `margin`.
    pub fn all_idle_alike(&self, rank: RankId, margin: Nanos) -> bool {
        let times = idle_times(self.digests, self.selection);
        let own = times.clone().find(|&(id, _)| id == rank).map(|(_, idle)| idle);
        let least = times.filter(|&(id, _)| id != rank).map(|(_, idle)| idle).min();
        own.zip(least).is_some_and(|(own, least)| own.saturating_sub(least) <= margin)
    }
}

/// Each rank's idle time in the selected steps, where it is known, apart from waits for the host's collectives.
pub(crate) fn idle_times(
    digests: &[Arc<Digest>],
    selection: &Selection,
) -> impl Iterator<Item = (RankId, Nanos)> + Clone {
    at_work(digests).filter_map(|digest| {
        let idle = selection.steps(&digest.steps).map(StepFacts::idle).reduce(Nanos::saturating_add)?;
        Some((digest.id, idle.saturating_sub(digest.blocked_on_host(selection) as Nanos)))
    })
}
