//! A change to the step's graph, as a rule or the user states it.

use crate::analysis::communication::Awaited;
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
    /// The edits from here on are to the job's graph. Each of these ranks' work, with its share.
    Ranks(Vec<(RankId, f32)>),
    /// Each rank does the work of the peer beside it.
    LikePeers(Vec<(RankId, RankId)>),
    /// The ranks of each set share their work evenly.
    Even(Vec<Vec<RankId>>),
    /// These ranks, whose profiles are missing, arrive on time.
    Arrivals(Vec<Awaited>),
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
        matches!(
            self,
            Ranks(_) | LikePeers(_) | Even(_) | Arrivals(_) | Transfers(_) | Bubble { .. } | Links(..)
        )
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
    /// The ranks that gain as that one does, with itself. `None` for all.
    pub reach: Option<Vec<RankId>>,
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

    pub(super) fn reaches(&self, rank: RankId) -> bool {
        self.reach.as_ref().is_none_or(|ranks| ranks.binary_search(&rank).is_ok())
    }
}

/// No time can shrink by more than itself.
pub(super) fn sized(share: f32, factor: f64) -> f64 {
    (f64::from(share) * factor).min(1.0)
}
