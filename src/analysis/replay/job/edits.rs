//! Applies changes to the job's graph.

use std::collections::BTreeMap;

use super::super::change::{Edit, sized};
use super::super::graph::Weights;
use super::{Chain, JobGraph};
use crate::analysis::statistics::ratio;
use crate::model::RankId;

impl JobGraph {
    pub fn apply(&self, weights: &mut Weights, edit: &Edit, factor: f64) {
        let whole = factor.min(1.0);
        match edit {
            Edit::Ranks(shares) => {
                for (chain, share) in
                    shares.iter().filter_map(|(rank, share)| Some((self.chain(*rank)?, share)))
                {
                    chain.scale(weights, 1.0 - sized(*share, factor));
                }
            }
            Edit::LikePeers(pairs) => {
                for (own, peer) in
                    pairs.iter().filter_map(|(own, peer)| self.chain(*own).zip(self.chain(*peer)))
                {
                    let goal = peer.between_collectives(weights);
                    own.approach(weights, &goal, whole);
                }
            }
            Edit::Even(sets) => sets.iter().for_each(|ranks| self.even_out(weights, ranks, whole)),
            Edit::Arrivals(late) => {
                for meeting in
                    self.meetings.iter().filter(|it| it.absent.is_some_and(|who| late.contains(&who)))
                {
                    weights.work[meeting.node as usize] *= 1.0 - whole;
                }
            }
            Edit::Transfers(excesses) => {
                // A collective is as slow for all its members as for the one whose record shows why.
                let mut healthy: BTreeMap<usize, f64> = BTreeMap::new();
                for &(record, excess) in excesses {
                    let Some((node, instance)) = self.transfers.get(record).copied().flatten() else {
                        continue;
                    };
                    let time = (self.graph.recorded.work[node as usize] - excess * factor).max(0.0);
                    healthy.entry(instance).and_modify(|known| *known = known.min(time)).or_insert(time);
                }
                for (instance, time) in healthy {
                    for &node in &self.meetings[instance].transfers {
                        weights.work[node as usize] = weights.work[node as usize].min(time);
                    }
                }
            }
            Edit::Bubble { recorded, saved } => {
                for meeting in self.meetings.iter().filter(|meeting| meeting.is_between_stages) {
                    self.graph
                        .edges_to(meeting.node)
                        .for_each(|edge| weights.delay[edge] = f64::NEG_INFINITY);
                }
                let left = (recorded - saved * factor).max(0.0);
                let firsts = self.chains.iter().filter_map(|chain| chain.stretches.first());
                firsts.for_each(|&(node, _)| weights.work[node as usize] += left);
            }
            Edit::Links(group, share) => {
                let meetings = self.meetings.iter().filter(|it| group.is_none_or(|group| group == it.group));
                for &node in meetings.flat_map(|meeting| &meeting.transfers) {
                    weights.work[node as usize] *= 1.0 - sized(*share, factor);
                }
            }
            _ => {}
        }
    }

    /// A rank whose profile is missing may itself have waited for one that is changed, so its lateness cannot stay.
    pub fn forget_absent(&self, weights: &mut Weights) {
        self.meetings.iter().for_each(|meeting| weights.work[meeting.node as usize] = 0.0);
    }

    fn even_out(&self, weights: &mut Weights, ranks: &[RankId], extent: f64) {
        let chains: Vec<&Chain> = ranks.iter().filter_map(|&rank| self.chain(rank)).collect();
        let works: Vec<Vec<f64>> = chains.iter().map(|chain| chain.between_collectives(weights)).collect();
        let mean = |sum: f64| sum / works.len() as f64;
        let goal: Vec<f64> = match works.first() {
            Some(first) if works.iter().all(|work| work.len() == first.len()) => {
                (0..first.len()).map(|place| mean(works.iter().map(|work| work[place]).sum())).collect()
            }
            _ => vec![mean(works.iter().flatten().sum())],
        };
        chains.iter().for_each(|chain| chain.approach(weights, &goal, extent));
    }
}

impl Chain {
    pub fn work(&self, weights: &Weights) -> f64 {
        self.stretches.iter().map(|&(node, _)| weights.work[node as usize]).sum()
    }

    pub fn scale(&self, weights: &mut Weights, factor: f64) {
        self.stretches.iter().for_each(|&(node, _)| weights.work[node as usize] *= factor.max(0.0));
    }

    /// The work before each collective is issued, and after the last.
    fn between_collectives(&self, weights: &Weights) -> Vec<f64> {
        let runs = self.stretches.chunk_by(|one, next| one.1 == next.1);
        runs.map(|run| run.iter().map(|&(node, _)| weights.work[node as usize]).sum()).collect()
    }

    /// Moves its work towards `goal`: stretch by stretch where the collectives match, and otherwise in all.
    fn approach(&self, weights: &mut Weights, goal: &[f64], extent: f64) {
        let own = self.between_collectives(weights);
        if own.len() != goal.len() {
            let factor = ratio(goal.iter().sum(), own.iter().sum()).unwrap_or(1.0);
            return self.scale(weights, 1.0 + (factor - 1.0) * extent);
        }
        for ((run, own), goal) in self.stretches.chunk_by(|one, next| one.1 == next.1).zip(own).zip(goal) {
            let work = own + (goal - own) * extent;
            for &(node, _) in run {
                let share = ratio(weights.work[node as usize], own).unwrap_or(1.0 / run.len() as f64);
                weights.work[node as usize] = work * share;
            }
        }
    }
}
