//! The files of one capture, by rank.

use std::collections::BTreeMap;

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
}

impl CapturePlan {
    pub fn rank_count(&self) -> usize {
        self.ranks.len()
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.ranks.values().flatten().chain(&self.job)
    }
}
