//! The whole job: every rank's digest, and the few ranks that were read in full.

use super::communication::Cluster;
use super::digest::Digest;
use super::rank_facts::RankFacts;
use super::selection::Selection;
use crate::model::{Nanos, Platform, RankId};

#[derive(Debug)]
pub(crate) struct JobFacts<'a> {
    pub selection: &'a Selection,
    /// By rank.
    pub digests: &'a [Digest],
    /// The target first, then the suspects.
    pub examined: &'a [RankFacts],
    pub cluster: Cluster<'a>,
}

impl<'a> JobFacts<'a> {
    pub fn new(digests: &'a [Digest], examined: &'a [RankFacts], selection: &'a Selection) -> Self {
        Self { selection, digests, examined, cluster: Cluster::new(digests, selection) }
    }

    pub fn target(&self) -> Option<&'a RankFacts> {
        self.examined.first()
    }

    pub fn digest(&self, rank: RankId) -> Option<&'a Digest> {
        self.digests.get(self.digests.binary_search_by_key(&rank, |digest| digest.id).ok()?)
    }

    pub fn platform(&self) -> Option<Platform> {
        self.digests.iter().find_map(|digest| digest.setup.platform)
    }

    /// The selected steps' time on `rank`; 0 when unknown.
    pub fn wall(&self, rank: RankId) -> Nanos {
        self.digest(rank).map_or(0, |digest| self.selection.wall(&digest.steps))
    }

    /// Ranks that the job has and the input lacks.
    pub fn missing_ranks(&self) -> Vec<RankId> {
        self.cluster.missing.clone()
    }

    /// Ranks whose events would say who waits for whom. Asked again after they are read, until none is new.
    pub fn ranks_worth_opening(&self) -> Vec<RankId> {
        self.cluster.ranks_worth_opening()
    }

    /// Ranks that others wait for, likeliest first. Their own rules run as the target's do.
    pub fn suspects(&self) -> Vec<RankId> {
        self.cluster.suspects()
    }
}
