//! Hands a capture's files to each vendor's readers.

use super::ascend::ClusterFiles;
use super::{CapturePlan, Format, Source, fate};
use crate::model::{Advice, FileFate, Rank, RankId, Repairs};
use crate::text::text;

/// How much of a rank to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// The small files: settings, step totals, communication summaries, operator totals.
    Summary,
    /// Also kernels, copies, collectives and their sub-tasks, with as few host calls as placing them in steps needs.
    #[expect(dead_code)]
    Device,
    /// Also every host call. A database's counters follow by [`Capture::read_counters`].
    Full,
}

/// A recording whose job-wide files are read, and whose ranks can be read in any order and on any thread.
#[derive(Debug, Default)]
pub(crate) struct Capture {
    plan: CapturePlan,
    cluster: ClusterFiles,
    /// What became of the job-wide files, and of every other file of the capture unless a rank reads it.
    pub files: Vec<FileFate>,
    pub repairs: Repairs,
    pub advice: Option<Advice>,
}

impl CapturePlan {
    pub fn open(&self) -> Capture {
        let mut capture = Capture { plan: self.clone(), ..Capture::default() };
        capture.cluster = ClusterFiles::read(&self.job, &mut capture.files, &mut capture.repairs);
        let has_profile = self.sources().any(|source| !source.format.is_advice());
        capture.advice =
            super::advisor::read(&self.job, has_profile, &mut capture.files, &mut capture.repairs);
        // Last, because of two accounts of a skipped file the first stands.
        let unread = self.sources().map(|source| fate::skipped(&source.file, text!("intake.not-needed")));
        capture.files.extend(unread);
        capture
    }
}

impl Capture {
    /// Ascending, with the ranks that only job-wide files know.
    pub fn rank_ids(&self) -> Vec<RankId> {
        let mut ranks = self.cluster.rank_ids();
        ranks.extend(self.plan.ranks.keys());
        ranks.into_iter().collect()
    }

    /// A rank's own files, best first.
    pub fn sources(&self, rank: RankId) -> &[Source] {
        self.plan.ranks.get(&rank).map_or(&[], Vec::as_slice)
    }

    /// Whether reading deeper than [`Depth::Summary`] adds anything.
    pub fn has_events(&self, rank: RankId) -> bool {
        self.sources(rank).iter().any(|source| source.format.has_events())
    }

    /// The size of the files that reading at `depth` goes through.
    pub fn bytes(&self, rank: RankId, depth: Depth) -> u64 {
        let is_read = |source: &&Source| depth > Depth::Summary || !source.format.has_events();
        self.sources(rank).iter().filter(is_read).map(|source| source.file.stored_size()).sum()
    }

    /// Says that every rank's summary files are about to be read.
    pub fn announce_summaries(&self) {
        let is_summary =
            |source: &&Source| !source.format.has_events() && source.format != Format::OperatorDetails;
        self.plan.ranks.values().flatten().filter(is_summary).for_each(|source| source.file.announce());
    }

    /// The finished rank: its own files, best first, with gaps filled from job-wide files.
    pub fn read_rank(&self, id: RankId, depth: Depth) -> Rank {
        let mut rank = Rank { id, ..Rank::default() };
        rank.setup.folder = self.plan.folders.get(&id).cloned();
        rank.events_unread = depth == Depth::Summary && self.has_events(id);
        if self.plan.ranks.keys().next() == Some(&id) {
            rank.setup.unexported_ranks = self.plan.unexported.clone();
        }
        super::ascend::read_rank(self.sources(id), depth, &mut rank);
        super::kineto::read_rank(self.sources(id), depth, &mut rank);
        super::tracelens::read_rank(self.sources(id), &mut rank);
        self.cluster.fill(&mut rank);
        rank.finish();
        super::ascend::mend(&mut rank);
        rank
    }

    /// Whether [`Self::read_counters`] has anything to add to a rank read in full.
    pub fn has_pending_counters(&self, rank: &Rank) -> bool {
        rank.counters_pending
    }

    pub fn read_counters(&self, rank: &mut Rank) {
        super::ascend::read_counters(self.sources(rank.id), rank);
    }
}
