//! The stragglers: whom the waiting leads back to, and what each costs.

use std::collections::{BTreeMap, BTreeSet};

use super::fault::Mode;
use super::pipeline::Pipeline;
use super::thresholds::WAITS_TOO;
use super::transfers::Transfers;
use super::waits::{Basis, Loss, Losses, waits};
use crate::analysis::communication::{Awaited, Cluster};
use crate::analysis::selection::Selection;
use crate::analysis::statistics::largest;
use crate::model::{RankId, StepId};

/// A rank is named beside the worst one when it costs this share of what that one costs.
const COMPARABLE: f64 = 0.5;
/// A step counts towards the pattern when its waiting is at least this share of the worst step's.
const NOTABLE_STEP: f64 = 0.2;

#[derive(Debug, Default)]
pub(crate) struct Lateness {
    /// Costliest first.
    pub stragglers: Vec<Straggler>,
    /// Ranks that others wait for only because they are held up themselves.
    pub held_up: Vec<RankId>,
    /// The steps with notable waiting.
    pub steps: usize,
    /// What each waiting rank loses to each straggler.
    losses: BTreeMap<(RankId, Awaited), Loss>,
}

#[derive(Clone, Debug)]
pub(crate) struct Straggler {
    pub who: Awaited,
    pub worst_hit: RankId,
    /// On the worst-hit rank.
    pub loss: Loss,
    /// The ranks that lose a notable part of that, ascending.
    pub waiters: Vec<RankId>,
    /// In how many steps nobody cost more.
    pub steps_worst: usize,
    pub basis: Basis,
}

impl Lateness {
    pub fn of(
        cluster: &Cluster,
        selection: &Selection,
        pipeline: Option<&Pipeline>,
        transfers: &Transfers,
    ) -> Self {
        let mut lateness = Self::default();
        let mut bases = BTreeMap::new();
        let mut by_step: BTreeMap<(Option<StepId>, Awaited), f64> = BTreeMap::new();
        let (found, passed_on) = waits(cluster, selection, pipeline);
        for (step, waiter, who, loss, basis) in found {
            lateness.losses.entry((waiter, who)).or_default().add(loss);
            let kept = bases.entry(who).or_insert((basis, loss.cost));
            if loss.cost > kept.1 {
                *kept = (basis, loss.cost);
            }
            let worst = by_step.entry((step, who)).or_default();
            *worst = worst.max(loss.cost);
        }
        lateness.rank_stragglers(&bases);
        lateness.excuse_absent(cluster, pipeline, transfers);
        lateness.count_steps(&by_step);
        let worst_step = by_step.values().copied().fold(0.0, f64::max);
        let named: BTreeSet<_> = lateness.named().filter_map(|straggler| straggler.who.rank()).collect();
        let held_up = passed_on
            .into_iter()
            .filter(|(rank, time)| *time > COMPARABLE * worst_step && !named.contains(rank));
        lateness.held_up = held_up.map(|(rank, _)| rank).collect();
        lateness
    }

    fn rank_stragglers(&mut self, bases: &BTreeMap<Awaited, (Basis, f64)>) {
        let mut victims: BTreeMap<Awaited, Vec<(RankId, Loss)>> = BTreeMap::new();
        self.losses
            .iter()
            .for_each(|(&(waiter, who), &loss)| victims.entry(who).or_default().push((waiter, loss)));
        let straggler = |(who, victims): (Awaited, Vec<(RankId, Loss)>)| {
            let &(worst_hit, loss) =
                largest(&victims, |victim| victim.1.cost).filter(|worst| worst.1.cost > 0.0)?;
            let waiters = victims.iter().filter(|victim| victim.1.cost >= WAITS_TOO * loss.cost);
            let waiters = waiters.map(|victim| victim.0).collect();
            Some(Straggler { who, worst_hit, loss, waiters, steps_worst: 0, basis: bases.get(&who)?.0 })
        };
        self.stragglers = victims.into_iter().filter_map(straggler).collect();
        self.stragglers.sort_by(|a, b| b.loss.cost.total_cmp(&a.loss.cost));
    }

    fn count_steps(&mut self, by_step: &BTreeMap<(Option<StepId>, Awaited), f64>) {
        let places: BTreeMap<Awaited, usize> =
            self.stragglers.iter().map(|straggler| straggler.who).zip(0..).collect();
        let placed =
            by_step.iter().filter_map(|(&(step, who), &cost)| Some((step, *places.get(&who)?, cost)));
        let by_step: Vec<_> = placed.collect();
        let worst_step = by_step.iter().map(|entry| entry.2).fold(0.0, f64::max);
        let worst = by_step.chunk_by(|a, b| a.0 == b.0).filter_map(|step| largest(step, |entry| entry.2));
        for &(_, place, _) in worst.filter(|entry| entry.2 >= NOTABLE_STEP * worst_step) {
            self.steps += 1;
            self.stragglers[place].steps_worst += 1;
        }
    }

    /// An absent rank cannot show that it was held up, so a cause that is in sight comes first.
    fn excuse_absent(&mut self, cluster: &Cluster, pipeline: Option<&Pipeline>, transfers: &Transfers) {
        let is_absent =
            |straggler: &Straggler| matches!(straggler.basis, Basis::Absence | Basis::AbsentStage);
        let present = self.stragglers.iter().filter(|straggler| !is_absent(straggler));
        let stage = pipeline
            .iter()
            .filter_map(|pipeline| pipeline.imbalance.as_ref().map(|it| it.excess.min(it.wait)));
        let faults = transfers.faults.iter().filter(|fault| fault.mode != Mode::SmallPackets);
        let transfer = faults.map(|fault| fault.cost).fold(0.0, f64::max);
        let in_sight = present.map(|straggler| straggler.loss.cost).chain(stage).fold(transfer, f64::max);
        let named =
            self.stragglers.iter().filter(|straggler| is_absent(straggler) && straggler.loss.is_clear());
        let named = named.map(|straggler| straggler.loss.cost).fold(0.0, f64::max);
        let on_slow_link = |who| transfers.slow_pairs.iter().any(|pair| pair.destination == who);
        self.stragglers.retain(|straggler| {
            let rival = match straggler.loss.is_clear() {
                true if cluster.layout.is_flat && !on_slow_link(straggler.who) => 0.0,
                true => in_sight,
                false => in_sight.max(named),
            };
            !is_absent(straggler) || rival < COMPARABLE * straggler.loss.cost
        });
    }

    /// The stragglers that cost about as much as the worst.
    pub fn named(&self) -> impl Iterator<Item = &Straggler> + Clone {
        Self::comparable(&self.stragglers)
    }

    pub fn comparable(stragglers: &[Straggler]) -> impl Iterator<Item = &Straggler> + Clone {
        let worst = stragglers.first().map_or(0.0, |straggler| straggler.loss.cost);
        stragglers.iter().take_while(move |straggler| straggler.loss.cost >= COMPARABLE * worst)
    }

    /// What each rank loses to `stragglers` together.
    pub fn losses_to<'a>(&self, stragglers: impl Iterator<Item = &'a Straggler>) -> Losses {
        let stragglers: BTreeSet<Awaited> = stragglers.map(|straggler| straggler.who).collect();
        let mut losses = Losses::new();
        for (&(waiter, _), &loss) in self.losses.iter().filter(|((_, who), _)| stragglers.contains(who)) {
            losses.entry(waiter).or_default().add(loss);
        }
        losses
    }
}
