//! Tells what each file is, groups files into captures and ranks, and reads them into the model.

use std::collections::BTreeMap;

use crate::model::{FileFate, Rank, RankId, Repairs};
use crate::source::InputFile;

/// How much of a rank to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// The small files: settings, step totals, communication summaries, operator totals.
    Summary,
    /// Also kernels, copies, collectives and their sub-tasks, with as few host calls as placing them in steps needs.
    Device,
    /// Also every host call. A database's counters follow by [`Capture::read_counters`].
    Full,
}

/// The input, sorted.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    /// The one to report by default comes first.
    pub captures: Vec<CapturePlan>,
    /// Every file, as it stands if nothing reads it.
    pub files: Vec<FileFate>,
}

/// The files of one recording.
#[derive(Debug, Default)]
pub(crate) struct CapturePlan {
    pub path: String,
    pub ranks: BTreeMap<RankId, Vec<InputFile>>,
}

/// A recording whose job-wide files are read, and whose ranks can be read in any order and on any thread.
#[derive(Debug, Default)]
pub(crate) struct Capture {
    ranks: BTreeMap<RankId, Vec<InputFile>>,
    /// What became of the job-wide files.
    pub files: Vec<FileFate>,
    pub repairs: Repairs,
}

pub(crate) fn survey(files: Vec<InputFile>) -> Survey {
    let capture = CapturePlan { path: String::new(), ranks: BTreeMap::from([(0, files)]) };
    Survey { captures: vec![capture], files: Vec::new() }
}

impl CapturePlan {
    pub fn rank_count(&self) -> usize {
        self.ranks.len()
    }

    pub fn open(&self) -> Capture {
        Capture { ranks: self.ranks.clone(), ..Capture::default() }
    }
}

impl Capture {
    /// Ascending, with the ranks that only job-wide files know.
    pub fn rank_ids(&self) -> Vec<RankId> {
        self.ranks.keys().copied().collect()
    }

    /// Whether reading deeper than [`Depth::Summary`] adds anything.
    pub fn has_events(&self, rank: RankId) -> bool {
        self.ranks.contains_key(&rank)
    }

    /// The size of the files that reading at `depth` goes through.
    pub fn bytes(&self, rank: RankId, _depth: Depth) -> u64 {
        self.ranks.get(&rank).into_iter().flatten().map(InputFile::size).sum()
    }

    /// The finished rank: its own files, best first, with gaps filled from job-wide files.
    pub fn read_rank(&self, id: RankId, _depth: Depth) -> Rank {
        Rank { id, ..Rank::default() }
    }

    /// Whether [`Self::read_counters`] has anything to add to a rank read in full.
    pub fn has_pending_counters(&self, _rank: &Rank) -> bool {
        false
    }

    pub fn read_counters(&self, _rank: &mut Rank) {}
}
