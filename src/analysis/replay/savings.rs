//! Carries what a change saves in one rank's graph over to every rank's work in the job's.

use super::graph::{NodeId, Weights};
use super::job::{Chain, JobGraph};
use super::rank::RankGraph;
use crate::analysis::statistics::ratio;
use crate::model::{Nanos, RankId};

/// Times on a rank's clock are rounded on their way through the job's graph.
const ROUNDING: Nanos = 1000;

#[derive(Debug, Default)]
pub(super) struct Savings {
    rank: RankId,
    /// In each of its stretches of work. Empty where its graph holds only some of the steps.
    pub by_stretch: Vec<f64>,
    /// The same by the number of collectives issued before.
    by_run: Vec<f64>,
    /// In all, as a share of its recorded work.
    pub share: f64,
    /// The same in nanoseconds, and its time in kernels.
    time: f64,
    busy: f64,
}

/// For each of a rank's stretches in the job's graph, the nodes of its own graph that last passed before the two ends.
#[derive(Debug, Default)]
pub(super) struct Anchors(Vec<[Option<NodeId>; 2]>);

impl RankGraph {
    pub(super) fn anchors(&self, job: &JobGraph) -> Anchors {
        let Some((chain, origin)) = job.chain(self.rank.id).and_then(|chain| Some((chain, chain.origin?)))
        else {
            return Anchors::default();
        };
        let recorded =
            |&(node, is_end): &_| if is_end { self.graph.end(node) } else { self.graph.start(node) };
        let last = |time: f64| {
            let time = origin.saturating_add(time as Nanos).saturating_add(ROUNDING);
            let passed = self.moments.partition_point(|moment| self.at(recorded(moment)) <= time);
            self.moments[..passed].last().map(|&(node, _)| node)
        };
        let ends = |&(node, _): &_| [job.graph.start(node), job.graph.end(node)].map(last);
        Anchors(chain.stretches.iter().map(ends).collect())
    }

    /// Between two runs of this graph, given by their nodes' ends.
    pub(super) fn savings(
        &self,
        job: &JobGraph,
        anchors: &Anchors,
        before: &[f64],
        after: &[f64],
    ) -> Savings {
        let rank = self.rank.id;
        let Some(chain) = job.chain(rank) else { return Savings { rank, ..Savings::default() } };
        // A collective's own time does not change here, so its start moves as its end does.
        let lead =
            |node: Option<NodeId>| node.map_or(0.0, |node| before[node as usize] - after[node as usize]);
        let mut by_stretch: Vec<f64> =
            anchors.0.iter().map(|&[start, end]| lead(end) - lead(start)).collect();
        let work = chain.work(&job.graph.recorded);
        let share = ratio(by_stretch.iter().sum(), work * self.coverage()).unwrap_or(0.0);
        if self.window != self.selected {
            by_stretch.clear();
        }
        Savings::new(job, rank, share, by_stretch)
    }
}

impl Savings {
    pub fn new(job: &JobGraph, rank: RankId, share: f64, mut by_stretch: Vec<f64>) -> Self {
        let Some(chain) = job.chain(rank) else { return Self { rank, ..Self::default() } };
        if by_stretch.len() != chain.stretches.len() {
            by_stretch.clear();
        }
        let mut by_run = vec![0.0; if by_stretch.is_empty() { 0 } else { chain.runs() }];
        chain.stretches.iter().zip(&by_stretch).for_each(|(&(_, run), saved)| by_run[run] += saved);
        let time = share * chain.work(&job.graph.recorded);
        Self { rank, by_stretch, by_run, share, time, busy: chain.busy }
    }
}

impl Chain {
    fn runs(&self) -> usize {
        self.stretches.last().map_or(0, |&(_, issued)| issued + 1)
    }

    /// Another rank saves on its kernels in step with their time, and as much on its host, as far as it idles. One on
    /// the same stage saves between the same collectives, or ranks that meet often would hold each other up.
    pub(super) fn save(
        &self,
        job: &JobGraph,
        weights: &mut Weights,
        savings: &Savings,
        part: f64,
        in_kernels: bool,
    ) {
        if savings.time == 0.0 {
            return;
        }
        let is_own = savings.rank == self.rank && !savings.by_stretch.is_empty();
        let (work, time) = (self.work(&job.graph.recorded), part * savings.time);
        let time = match in_kernels {
            true => time * ratio(self.busy, savings.busy).unwrap_or(1.0),
            false => time.min((work - self.busy).max(0.0)),
        };
        let is_peer = job.chain(savings.rank).is_some_and(|other| other.stage == self.stage);
        let like = ratio(time, savings.time).filter(|_| is_peer && savings.by_run.len() == self.runs());
        let (share, mut owed) = (ratio(time, work).unwrap_or(0.0), 0.0);
        // A kernel that spans two stretches saves its time in the second, which may be too short for it.
        for (place, &(node, run)) in self.stretches.iter().enumerate().rev() {
            let ends_run = self.stretches.get(place + 1).is_none_or(|next| next.1 != run);
            owed += match like {
                _ if is_own => savings.by_stretch[place],
                Some(like) if ends_run => like * savings.by_run[run],
                Some(_) => 0.0,
                None => share * job.graph.recorded.work[node as usize],
            };
            let taken = owed.min(weights.work[node as usize]);
            (weights.work[node as usize], owed) = (weights.work[node as usize] - taken, owed - taken);
        }
    }
}
