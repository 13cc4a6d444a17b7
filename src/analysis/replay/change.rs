//! A change to the step's graph, as a rule or the user states it.

use crate::analysis::intervals::Intervals;
use crate::model::{KernelId, RankId};

/// A share is the part of a time that goes. A negative one adds time. Stretches are on the recorded clock.
#[derive(Clone, Debug)]
pub(crate) enum Edit {
    /// Each kernel with its share.
    Kernels(Vec<(KernelId, f32)>),
    /// The host's work that leads up to the launch of each of these kernels.
    Launches(Vec<KernelId>, f32),
    /// The host's work in these stretches.
    Host(Intervals, f32),
    /// The kernels and copies that the host launches in these stretches.
    Issued(Intervals, f32),
    /// The copies that start in these stretches.
    Copies(Intervals, f32),
    /// The time that a task takes to start once it may, in these stretches.
    Gaps(Intervals, f32),
    /// The calls in these stretches no longer wait for the device.
    Waits(Intervals),
    /// A part of a fix that was replayed on the rank's node, by its number in the rehearsal.
    Rehearsed { part: u16, in_kernels: bool },
    /// The edits from here on are to the job's graph. Each of these ranks' work, with its share.
    Ranks(Vec<(RankId, f32)>),
    /// Each rank does the work of the peer beside it.
    LikePeers(Vec<(RankId, RankId)>),
    /// The ranks of each set share their work evenly.
    Even(Vec<Vec<RankId>>),
    /// The same for the work between two exchanges of tokens. Each set has its size, with the ranks that are missing.
    /// Ranks differ for other reasons too, so no more is evened out than the `excess` nanoseconds of their kernels.
    EvenExperts { sets: Vec<(Vec<RankId>, usize)>, excess: f64 },
    /// The waits for the ranks whose profiles are missing.
    Arrivals(f32),
    /// Records of the cluster, each with the nanoseconds by which its collective gets shorter.
    Transfers(Vec<(usize, f64)>),
    /// More micro-batches: the stages no longer wait for each other, apart from what remains of the least waiting.
    Bubble { recorded: f64, saved: f64 },
    /// The transfers of one group, or of all.
    Links(Option<usize>, f32),
}

impl Edit {
    pub fn is_of_job(&self) -> bool {
        use Edit::*;
        self.singles_out() || matches!(self, Arrivals(_) | Transfers(_) | Bubble { .. } | Links(..))
    }

    pub fn is_in_kernels(&self) -> bool {
        matches!(self, Self::Kernels(_) | Self::Rehearsed { in_kernels: true, .. })
    }

    fn singles_out(&self) -> bool {
        matches!(self, Self::Ranks(_) | Self::LikePeers(_) | Self::Even(_) | Self::EvenExperts { .. })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub edits: Vec<Edit>,
    /// What every share is multiplied by for the two ends of the gain's range.
    pub cautious: f32,
    pub hopeful: f32,
    /// It takes a larger batch, so the step gets no shorter and each sample does.
    pub per_sample: bool,
}

impl Default for Change {
    fn default() -> Self {
        Self { edits: Vec::new(), cautious: 0.7, hopeful: 1.25, per_sample: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Size {
    Cautious,
    Expected,
    Hopeful,
}

/// A change, and where it is made.
#[derive(Clone, Debug)]
pub(crate) struct Fix {
    pub change: Change,
    /// The rank whose events the edits name.
    pub rank: RankId,
    /// The ranks that gain too, ascending and with itself, each with its part of that one's saving. `None` for all alike.
    pub reach: Option<Vec<(RankId, f64)>>,
}

impl Fix {
    /// The edits of one level, each with what its shares are multiplied by.
    pub(super) fn edits(&self, size: Size, of_job: bool) -> impl Iterator<Item = (&Edit, f64)> {
        let factor = match size {
            Size::Cautious => self.change.cautious,
            Size::Expected => 1.0,
            Size::Hopeful => self.change.hopeful,
        };
        let own = self.change.edits.iter().filter(move |edit| edit.is_of_job() == of_job);
        own.map(move |edit| (edit, f64::from(factor)))
    }

    pub fn edits_level(&self, of_job: bool) -> bool {
        self.edits(Size::Expected, of_job).next().is_some()
    }

    /// Whether it leaves some ranks as they are.
    pub(super) fn is_uneven(&self) -> bool {
        self.reach.is_some() || self.change.edits.iter().any(Edit::singles_out)
    }

    pub(super) fn part_of(&self, rank: RankId) -> f64 {
        let part = |ranks: &Vec<(RankId, f64)>| {
            ranks.binary_search_by_key(&rank, |it| it.0).map_or(0.0, |at| ranks[at].1)
        };
        self.reach.as_ref().map_or(1.0, part)
    }
}

/// No time can shrink by more than itself.
pub(super) fn sized(share: f32, factor: f64) -> f64 {
    (f64::from(share) * factor).min(1.0)
}
