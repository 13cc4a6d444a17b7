//! The whole job: every rank's digest, and the few ranks that were read in full.

use std::sync::Arc;

use super::communication::Cluster;
use super::digest::{Digest, at_work};
use super::rank_facts::RankFacts;
use super::selection::Selection;
use super::steps::StepFacts;
use crate::model::{FileFate, Nanos, Platform, RankId};

#[derive(Debug)]
pub(crate) struct JobFacts<'a> {
    pub selection: &'a Selection,
    /// By rank.
    pub digests: &'a [Arc<Digest>],
    /// The target first, then the suspects.
    pub examined: &'a [RankFacts],
    pub cluster: Cluster<'a>,
    /// Archives and job-wide files that could be read only in part.
    pub cut_files: Vec<FileFate>,
}

impl<'a> JobFacts<'a> {
    pub fn new(digests: &'a [Arc<Digest>], examined: &'a [RankFacts], selection: &'a Selection) -> Self {
        Self {
            selection,
            digests,
            examined,
            cluster: Cluster::new(digests, selection),
            cut_files: Vec::new(),
        }
    }

    pub fn target(&self) -> Option<&'a RankFacts> {
        self.examined.first()
    }

    pub fn digest(&self, rank: RankId) -> Option<&'a Digest> {
        self.digests.get(self.digests.binary_search_by_key(&rank, |digest| digest.id).ok()?).map(Arc::as_ref)
    }

    pub fn platform(&self) -> Option<Platform> {
        self.digests.iter().find_map(|digest| digest.setup.platform)
    }

    pub fn on_gpu(&self) -> bool {
        self.platform() == Some(Platform::Gpu)
    }

    /// See [`Platform::key`].
    pub fn vendor(&self) -> &'static str {
        Platform::key(self.platform())
    }

    /// The selected steps' time on `rank`; 0 when unknown.
    pub fn wall(&self, rank: RankId) -> Nanos {
        self.digest(rank).map_or(0, |digest| self.selection.wall(&digest.steps))
    }

    /// Whether there are other ranks, and none idles less than `rank` by more than `margin`.
    pub fn all_idle_alike(&self, rank: RankId, margin: Nanos) -> bool {
        let own = idle_times(self.digests, self.selection).find(|&(id, _)| id == rank).map(|(_, idle)| idle);
        let least = idle_times(self.digests, self.selection)
            .filter(|&(id, _)| id != rank)
            .map(|(_, idle)| idle)
            .min();
        own.zip(least).is_some_and(|(own, least)| own.saturating_sub(least) <= margin)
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

/// Each rank's idle time in the selected steps, where it is known.
fn idle_times(
    digests: &[Arc<Digest>],
    selection: &Selection,
) -> impl Iterator<Item = (RankId, Nanos)> + Clone {
    at_work(digests).filter_map(|digest| {
        let idle = |step: &StepFacts| step.breakdown.free.saturating_add(step.lead_in);
        Some((digest.id, selection.steps(&digest.steps).map(idle).reduce(Nanos::saturating_add)?))
    })
}

/// The rank that idles longest, if a cause of its own could show there that `target` lacks.
pub(crate) fn idlest(digests: &[Arc<Digest>], selection: &Selection, target: RankId) -> Option<RankId> {
    let own = idle_times(digests, selection).find(|&(id, _)| id == target).map_or(0, |(_, idle)| idle);
    let (rank, idle) =
        idle_times(digests, selection).min_by_key(|&(id, idle)| (std::cmp::Reverse(idle), id))?;
    let wall = selection.wall(&digests.iter().find(|digest| digest.id == rank)?.steps);
    (idle.saturating_sub(own) > (wall / 33).max(own / 4)).then_some(rank)
}
