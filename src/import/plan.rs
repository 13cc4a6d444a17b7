//! The files of one capture, by rank.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::digests::DigestFile;
use super::format::Source;
use crate::model::RankId;

/// The better sources come first.
#[derive(Clone, Debug, Default)]
pub(crate) struct CapturePlan {
    pub path: String,
    pub ranks: BTreeMap<RankId, Vec<Source>>,
    /// The folder or file that holds each rank.
    pub folders: BTreeMap<RankId, String>,
    /// Ranks whose folders hold settings and no data.
    pub unexported: Vec<RankId>,
    pub job: Vec<Source>,
    /// Ranks that were reduced on their nodes. Where a rank has files too, those are read.
    pub digests: BTreeMap<RankId, Arc<DigestFile>>,
}

impl CapturePlan {
    pub fn rank_count(&self) -> usize {
        self.ranks.len() + self.digests.keys().filter(|rank| !self.ranks.contains_key(rank)).count()
    }

    /// Of all of a rank's own files.
    pub fn profile_bytes(&self, rank: RankId) -> u64 {
        self.ranks
            .get(&rank)
            .into_iter()
            .flatten()
            .map(|source| source.file.size())
            .fold(0, u64::saturating_add)
    }

    /// Whether it has the very files that `digest` was made from.
    pub fn is_source_of(&self, digest: &DigestFile) -> bool {
        digest.header.profile_bytes > 0
            && self.profile_bytes(digest.header.rank) == digest.header.profile_bytes
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.ranks.values().flatten().chain(&self.job)
    }
}
