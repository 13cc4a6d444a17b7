//! Follows waiting back to the ranks that wait for nobody.
//!
//! A rank that others wait for is at fault only for as much as it spent less time communicating than they
//! did. The rest of its lateness it was handed: by a rank that it waited for itself, or by a slow transfer.

use std::collections::{BTreeMap, BTreeSet};

use super::faults::Mode;
use super::{Awaited, Cluster, RankView, Share};
use crate::analysis::selection::Selection;
use crate::analysis::statistics::{largest, median, ratio};
use crate::model::{CollectiveKind, RankId, StepId};

/// A rank is named beside the worst one when it costs this share of what that one costs.
const COMPARABLE: f64 = 0.5;
/// A step counts towards the pattern when its waiting is at least this share of the worst step's.
const NOTABLE_STEP: f64 = 0.2;

#[derive(Debug, Default)]
pub(crate) struct Lateness {
    /// Costliest first.
    pub culprits: Vec<Culprit>,
    /// Ranks that others wait for only because they are held up themselves.
    pub messengers: Vec<RankId>,
    /// The steps with notable waiting.
    pub steps: usize,
    /// What each waiting rank loses to each culprit.
    losses: BTreeMap<(RankId, Awaited), Loss>,
}

#[derive(Clone, Debug)]
pub(crate) struct Culprit {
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

/// What shows that a rank is late.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// It arrives last, and communicates less than its peers.
    Arrivals,
    /// Its profile is missing, and other ranks' sub-tasks or idle time in operations point at it.
    Absence,
    /// It is alone on its pipeline stage, and the other stages wait for it.
    Stage,
    /// Its whole stage is missing, and the others wait more than filling and draining explain.
    AbsentStage,
    /// Only step totals were read.
    Totals,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Loss {
    /// Wall time.
    pub cost: f64,
    /// Waiting, hidden or exposed.
    pub wait: f64,
    /// The parts of `wait` that are in all-to-all exchanges, and that a sub-task clearly pins on the culprit.
    pub in_exchanges: f64,
    pub clear: f64,
    pub ops: usize,
    /// The part of `cost` by which the culprit also stands out from the typical rank of its stage.
    pub standout: f64,
}

impl Loss {
    /// Whether sub-tasks pin most of the waiting on the culprit.
    pub fn is_clear(&self) -> bool {
        self.clear > 0.5 * self.wait
    }

    fn add(&mut self, other: Self) {
        self.cost += other.cost;
        self.wait += other.wait;
        self.in_exchanges += other.in_exchanges;
        self.clear += other.clear;
        self.ops += other.ops;
        self.standout += other.standout;
    }
}

/// One rank's waiting for another within one step.
#[derive(Default)]
struct Edge {
    loss: Loss,
    /// Without what the awaited rank carried over from the operation before: all of it, and the exposed part.
    fresh: f64,
    fresh_exposed: f64,
    /// The exposed transfers of these operations apart from the last, which the waiting may have pushed there.
    displaced: f64,
    last_transfer: f64,
    absent: bool,
}

type Edges = BTreeMap<(Option<StepId>, RankId, Awaited), Edge>;

impl Lateness {
    pub fn of(cluster: &Cluster, selection: &Selection) -> Self {
        let mut lateness = Self::default();
        let exposed = exposed_by_step(cluster, selection);
        let mut bases = BTreeMap::new();
        let mut by_step: BTreeMap<(Option<StepId>, Awaited), f64> = BTreeMap::new();
        let mut passed_on: BTreeMap<RankId, f64> = BTreeMap::new();
        let (edges, typical) = (edges(cluster), typical_exposed(cluster, &exposed));
        let mut found = Vec::new();
        for (&(step, waiter, who), edge) in &edges {
            let own = |rank| exposed.get(&(step, rank)).copied().unwrap_or(0.0);
            let mut standout = 0.0;
            let cost = match who {
                Awaited::Rank(late) if !edge.absent => {
                    let returned = edges
                        .get(&(step, late, Awaited::Rank(waiter)))
                        .map_or(0.0, |back| back.fresh_exposed);
                    let cost = (own(waiter) - own(late) + returned).min(edge.fresh).min(own(waiter)).max(0.0);
                    let usual = typical.get(&(step, cluster.layout.stage(late))).copied().unwrap_or(0.0);
                    standout = (usual - own(late) + returned).clamp(0.0, cost);
                    let handed = passed_on.entry(late).or_default();
                    *handed = handed.max(edge.loss.cost - cost);
                    cost
                }
                _ => {
                    // Those transfers would have hidden behind computation as well as the waiting did.
                    let hidden = edge.loss.wait - edge.loss.cost;
                    edge.loss.cost
                        + edge.displaced.min(hidden)
                            * ratio(2.0 * hidden, edge.loss.wait).unwrap_or(0.0).min(1.0)
                }
            };
            let basis = if edge.absent { Basis::Absence } else { Basis::Arrivals };
            found.push((step, waiter, who, Loss { cost, standout, ..edge.loss }, basis));
        }
        found.extend(lone_stages(cluster));
        if cluster.instances.iter().all(|instance| cluster.places(instance).len() < 2) && found.is_empty() {
            found = from_totals(cluster, &exposed);
        }
        for (step, waiter, who, loss, basis) in found {
            lateness.losses.entry((waiter, who)).or_default().add(loss);
            let kept = bases.entry(who).or_insert((basis, loss.cost));
            if loss.cost > kept.1 {
                *kept = (basis, loss.cost);
            }
            let worst = by_step.entry((step, who)).or_default();
            *worst = worst.max(loss.cost);
        }
        lateness.rank_culprits(cluster, &bases, &by_step);
        let worst_step = by_step.values().copied().fold(0.0, f64::max);
        let named: BTreeSet<_> = lateness.named().filter_map(|culprit| culprit.who.rank()).collect();
        let messengers =
            passed_on.into_iter().filter(|(rank, time)| *time > 0.5 * worst_step && !named.contains(rank));
        lateness.messengers = messengers.map(|(rank, _)| rank).collect();
        lateness
    }

    fn rank_culprits(
        &mut self,
        cluster: &Cluster,
        bases: &BTreeMap<Awaited, (Basis, f64)>,
        by_step: &BTreeMap<(Option<StepId>, Awaited), f64>,
    ) {
        let mut victims: BTreeMap<Awaited, Vec<(RankId, Loss)>> = BTreeMap::new();
        self.losses
            .iter()
            .for_each(|(&(waiter, who), &loss)| victims.entry(who).or_default().push((waiter, loss)));
        let culprit = |(who, victims): (Awaited, Vec<(RankId, Loss)>)| {
            let &(worst_hit, loss) =
                largest(&victims, |victim| victim.1.cost).filter(|worst| worst.1.cost > 0.0)?;
            let waiters = victims
                .iter()
                .filter(|victim| victim.1.cost >= 0.1 * loss.cost)
                .map(|victim| victim.0)
                .collect();
            Some(Culprit { who, worst_hit, loss, waiters, steps_worst: 0, basis: bases.get(&who)?.0 })
        };
        self.culprits = victims.into_iter().filter_map(culprit).collect();
        self.culprits.sort_by(|a, b| b.loss.cost.total_cmp(&a.loss.cost));
        self.excuse_absent(cluster);

        let places: BTreeMap<Awaited, usize> =
            self.culprits.iter().map(|culprit| culprit.who).zip(0..).collect();
        let by_step: Vec<_> = by_step
            .iter()
            .filter_map(|(&(step, who), &cost)| Some((step, *places.get(&who)?, cost)))
            .collect();
        let worst_step = by_step.iter().map(|entry| entry.2).fold(0.0, f64::max);
        let worst = by_step.chunk_by(|a, b| a.0 == b.0).filter_map(|step| largest(step, |entry| entry.2));
        for &(_, place, _) in worst.filter(|entry| entry.2 >= NOTABLE_STEP * worst_step) {
            self.steps += 1;
            self.culprits[place].steps_worst += 1;
        }
    }

    /// An absent rank cannot show that it was held up, so a cause that is in sight comes first.
    fn excuse_absent(&mut self, cluster: &Cluster) {
        let is_absent = |culprit: &Culprit| matches!(culprit.basis, Basis::Absence | Basis::AbsentStage);
        let present =
            self.culprits.iter().filter(|culprit| !is_absent(culprit)).map(|culprit| culprit.loss.cost);
        let stage = cluster.pipeline.iter().filter_map(|pipeline| Some(pipeline.imbalance.as_ref()?.cost));
        let faults = cluster.transfers.faults.iter().filter(|fault| fault.mode != Mode::SmallPackets);
        let transfer = faults.map(|fault| fault.cost).fold(0.0, f64::max);
        let in_sight = present.chain(stage).fold(transfer, f64::max);
        let named = self.culprits.iter().filter(|culprit| is_absent(culprit) && culprit.loss.is_clear());
        let named = named.map(|culprit| culprit.loss.cost).fold(0.0, f64::max);
        let on_slow_link = |who| cluster.transfers.slow_pairs.iter().any(|pair| pair.destination == who);
        self.culprits.retain(|culprit| {
            let is_clear = culprit.loss.is_clear();
            let rival = match is_clear {
                true if cluster.layout.is_flat && !on_slow_link(culprit.who) => 0.0,
                true => in_sight,
                false => in_sight.max(named),
            };
            !is_absent(culprit) || rival < 0.5 * culprit.loss.cost
        });
    }

    /// The culprits that cost about as much as the worst.
    pub fn named(&self) -> impl Iterator<Item = &Culprit> + Clone {
        Self::comparable(&self.culprits)
    }

    pub fn comparable(culprits: &[Culprit]) -> impl Iterator<Item = &Culprit> + Clone {
        let worst = culprits.first().map_or(0.0, |culprit| culprit.loss.cost);
        culprits.iter().take_while(move |culprit| culprit.loss.cost >= COMPARABLE * worst)
    }

    /// What each rank loses to `culprits` together.
    pub fn losses_to<'a>(&self, culprits: impl Iterator<Item = &'a Culprit>) -> BTreeMap<RankId, Loss> {
        let culprits: BTreeSet<Awaited> = culprits.map(|culprit| culprit.who).collect();
        let mut losses: BTreeMap<RankId, Loss> = BTreeMap::new();
        for (&(waiter, _), &loss) in self.losses.iter().filter(|((_, who), _)| culprits.contains(who)) {
            losses.entry(waiter).or_default().add(loss);
        }
        losses
    }
}

fn exposed_by_step(cluster: &Cluster, selection: &Selection) -> BTreeMap<(Option<StepId>, RankId), f64> {
    let mut exposed = BTreeMap::new();
    for view in &cluster.ranks {
        let (rank, steps) = (view.digest.id, &view.digest.steps);
        exposed.extend(
            selection.steps(steps).map(|step| ((step.id, rank), step.breakdown.exposed_communication as f64)),
        );
        for share in
            cluster.shares_on(view).iter().filter(|share| share.op.filed_as_compute || steps.is_empty())
        {
            *exposed.entry((share.op.step, rank)).or_default() += share.exposed;
        }
    }
    exposed
}

/// By step and stage, the median rank's exposed communication; of two middle ranks, the one that waits more.
fn typical_exposed(
    cluster: &Cluster,
    exposed: &BTreeMap<(Option<StepId>, RankId), f64>,
) -> BTreeMap<(Option<StepId>, Option<u32>), f64> {
    let mut peers: BTreeMap<_, Vec<f64>> = BTreeMap::new();
    exposed.iter().for_each(|(&(step, rank), time)| {
        peers.entry((step, cluster.layout.stage(rank))).or_default().push(-time)
    });
    peers.into_iter().filter_map(|(key, times)| Some((key, -median(times)?))).collect()
}

fn edges(cluster: &Cluster) -> Edges {
    let mut edges = Edges::new();
    let counts = |share: &&Share| share.awaited != Awaited::Nobody && !cluster.waits_between_stages(share);
    for share in cluster.shares.iter().filter(counts) {
        let wait = share.wait.unwrap_or(0.0);
        let absent =
            cluster.instances[share.instance].absent_wait.filter(|absent| absent.awaited == share.awaited);
        let edge = edges.entry((share.op.step, share.rank, share.awaited)).or_default();
        edge.loss.add(Loss {
            cost: share.exposed_wait,
            wait,
            in_exchanges: if share.op.kind == CollectiveKind::AllToAll || share.op.filed_as_compute {
                wait
            } else {
                0.0
            },
            clear: if absent.is_some_and(|absent| absent.clear) { wait } else { 0.0 },
            ops: usize::from(wait >= super::waits::NOISE),
            standout: 0.0,
        });
        edge.fresh += wait - share.carried;
        edge.fresh_exposed += share.exposed_wait.min(wait - share.carried);
        if share.exposed < 0.99 * share.op.duration || edge.loss.cost < 0.99 * edge.loss.wait {
            edge.displaced += std::mem::replace(&mut edge.last_transfer, share.exposed_transfer());
        }
        edge.absent |= absent.is_some();
    }
    edges
}

type Found = (Option<StepId>, RankId, Awaited, Loss, Basis);

/// Ranks that have no peer on their stage to be compared with, and stages that are missing altogether.
fn lone_stages(cluster: &Cluster) -> Vec<Found> {
    let Some(pipeline) = &cluster.pipeline else { return Vec::new() };
    let typical = |stage: &super::pipeline::Stage| cluster.rank(*stage.timed.get(stage.timed.len() / 2)?);
    let views: Vec<(usize, &RankView)> = pipeline
        .stages
        .iter()
        .enumerate()
        .filter_map(|(place, stage)| Some((place, typical(stage)?)))
        .collect();
    let loss = |cost: f64, wait| Loss { cost: cost.max(0.0), wait, ..Loss::default() };
    let mut found = Vec::new();
    let quietest = largest(&views, |(_, view)| -view.exposed);
    if let Some(&(place, late)) = quietest.filter(|(place, _)| pipeline.stages[*place].timed.len() == 1) {
        let explained = pipeline.imbalance.as_ref().filter(|imbalance| imbalance.heavy == place);
        let others = || views.iter().filter(|(other, _)| *other != place).map(|(_, view)| *view);
        let excess = median(others().map(|view| view.exposed - late.exposed)).unwrap_or(0.0);
        let excess = excess - explained.map_or(0.0, |imbalance| imbalance.excess);
        found.extend(others().map(|view| {
            let wait = cluster.bubble(view);
            (None, view.digest.id, Awaited::Rank(late.digest.id), loss(excess.min(wait), wait), Basis::Stage)
        }));
    }
    let mut absent = pipeline.stages.iter().filter(|stage| stage.timed.is_empty());
    let spare = |(place, view): &(usize, &RankView)| {
        let stage = &pipeline.stages[*place];
        stage.bubble - stage.unavoidable.max(cluster.filling_and_draining(view, pipeline.stages.len()))
    };
    if let Some((stage, least)) = absent.next().zip(views.iter().map(spare).reduce(f64::min)) {
        let on_stage = |share: &&Share| {
            share.awaited.rank().is_some_and(|rank| stage.ranks.binary_search(&rank).is_ok())
        };
        let awaited = largest(cluster.shares.iter().filter(on_stage), |share| share.exposed_wait);
        let who = awaited.map(|share| share.awaited).or(stage.ranks.first().copied().map(Awaited::Rank));
        let who = who.filter(|_| absent.next().is_none()).unwrap_or(Awaited::Unknown);
        let loss = |view: &RankView| loss(least, cluster.bubble(view));
        found.extend(
            views.iter().map(|(_, view)| (None, view.digest.id, who, loss(view), Basis::AbsentStage)),
        );
    }
    found
}

/// In each step and stage, the rank with the least exposed communication is the one that the others wait for.
fn from_totals(cluster: &Cluster, exposed: &BTreeMap<(Option<StepId>, RankId), f64>) -> Vec<Found> {
    let mut peers: BTreeMap<_, Vec<(RankId, f64)>> = BTreeMap::new();
    for (&(step, rank), &time) in exposed.iter().filter(|(_, time)| **time > 0.0) {
        let stage = cluster.layout.stage(rank);
        if stage.is_some() || !cluster.layout.is_pipelined {
            peers.entry((step, stage)).or_default().push((rank, time));
        }
    }
    let mut found = Vec::new();
    for ((step, _), ranks) in peers {
        let Some(&(late, least)) = largest(&ranks, |rank| -rank.1) else { continue };
        let others = || ranks.iter().filter(|rank| rank.0 != late);
        let cost = median(others().map(|rank| rank.1 - least)).unwrap_or(0.0);
        let loss = |time: f64| Loss { cost: cost.min(time - least), wait: time - least, ..Loss::default() };
        found.extend(
            others().map(|&(rank, time)| (step, rank, Awaited::Rank(late), loss(time), Basis::Totals)),
        );
    }
    found
}
