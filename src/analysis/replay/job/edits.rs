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
            Edit::EvenExperts { sets, excess } => {
                sets.iter().for_each(|set| self.even_experts(weights, set, *excess, whole));
            }
            Edit::Arrivals(share) => self.scale_absent(weights, 1.0 - sized(*share, factor)),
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

    /// Scales the waits for ranks whose profiles are missing.
    pub fn scale_absent(&self, weights: &mut Weights, factor: f64) {
        self.meetings.iter().for_each(|meeting| weights.work[meeting.node as usize] *= factor);
    }

    /// The same for the waits that a transfer to a missing stage holds.
    pub fn scale_absent_stages(&self, weights: &mut Weights, factor: f64) {
        for meeting in self.meetings.iter().filter(|meeting| meeting.is_between_stages) {
            for (&node, usual) in meeting.transfers.iter().zip(meeting.usual) {
                let work = &mut weights.work[node as usize];
                *work -= (*work - usual).max(0.0) * (1.0 - factor);
            }
        }
    }

    /// Takes them out, with whatever makes a collective that lacks members longer than its like.
    pub fn forget_absent(&self, weights: &mut Weights) {
        self.scale_absent(weights, 0.0);
        for (usual, meeting) in self.meetings.iter().filter_map(|meeting| Some((meeting.usual?, meeting))) {
            meeting
                .transfers
                .iter()
                .for_each(|&node| weights.work[node as usize] = weights.work[node as usize].min(usual));
        }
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

    /// A member that is missing counts as the least busy one.
    fn even_experts(
        &self,
        weights: &mut Weights,
        (ranks, size): &(Vec<RankId>, usize),
        excess: f64,
        extent: f64,
    ) {
        let chains: Vec<&Chain> = ranks.iter().filter_map(|&rank| self.chain(rank)).collect();
        let Some(among) = chains.first().map(|chain| &chain.among_experts) else { return };
        let is_alike = chains.iter().all(|chain| chain.among_experts == *among);
        let work = |chain: &&Chain| {
            if is_alike { chain.between_collectives(weights) } else { vec![chain.work(weights)] }
        };
        let works: Vec<Vec<f64>> = chains.iter().map(work).collect();
        let is_known = is_alike && among.contains(&true);
        let places = || (0..works[0].len()).filter(|&place| !is_known || among.get(place) == Some(&true));
        let at = |place: usize| works.iter().map(move |work| work[place]);
        let least = |place: usize| at(place).fold(f64::MAX, f64::min);
        let spread: f64 = places().map(|place| at(place).fold(0.0, f64::max) - least(place)).sum();
        let extent = extent * ratio(excess, spread).unwrap_or(1.0).min(1.0);
        let missing = size.saturating_sub(chains.len()) as f64;
        let mean = |place: usize| {
            (at(place).sum::<f64>() + missing * least(place)) / (chains.len() as f64 + missing)
        };
        let means: Vec<(usize, f64)> = places().map(|place| (place, mean(place))).collect();
        for (chain, mut goal) in chains.iter().zip(works.clone()) {
            means.iter().for_each(|&(place, mean)| goal[place] = mean);
            chain.approach(weights, &goal, extent);
        }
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
