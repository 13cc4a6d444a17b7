//! Follows waiting back to the ranks that wait for nobody.
//!
//! A rank that others wait for is at fault only for as much as it spent less time communicating than they
//! did. The rest of its lateness it was handed: by a rank that it waited for itself, or by a slow transfer.

use std::collections::BTreeMap;

use super::pipeline::{Pipeline, Stage};
use super::thresholds::MOST;
use crate::analysis::communication::waits::NOISE;
use crate::analysis::communication::{Awaited, Cluster, RankView, Record};
use crate::analysis::selection::Selection;
use crate::analysis::statistics::{largest, median, ratio, upper_median};
use crate::model::{Carrier, CollectiveKind, RankId, StepId};

/// A time that is exposed beyond this fraction is fully exposed.
const FULLY_EXPOSED: f64 = 0.99;
/// From this hidden share of a wait, the transfers that it displaced would all have been hidden too.
const MOSTLY_HIDDEN: f64 = 0.5;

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
    /// The parts of `wait` that are in all-to-all exchanges, and that a sub-task clearly pins on the straggler.
    pub in_exchanges: f64,
    pub clear: f64,
    pub ops: usize,
    /// The part of `cost` by which the straggler also stands out from the typical rank of its stage.
    pub standout: f64,
}

/// By the rank that waits.
pub(crate) type Losses = BTreeMap<RankId, Loss>;

impl Loss {
    /// Whether sub-tasks pin most of the waiting on the straggler.
    pub fn is_clear(&self) -> bool {
        self.clear > MOST * self.wait
    }

    pub(super) fn add(&mut self, other: Self) {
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
    /// When the latest wait ended: of all, and of those outside the collective library.
    until: Option<f64>,
    until_outside: Option<f64>,
}

impl Edge {
    /// The part of a record's waiting that is not counted yet. The host runs several collectives at once, and a
    /// fused kernel can be listed as a collective too.
    fn take_wait(&mut self, record: &Record) -> f64 {
        let wait = record.wait.unwrap_or(0.0);
        let Some(end) = record.op.start.map(|start| start + wait) else { return wait };
        let is_library = record.op.carrier == Carrier::Library;
        let counted = if is_library { self.until_outside } else { self.until };
        let later = |known: Option<f64>| Some(known.map_or(end, |known| known.max(end)));
        self.until = later(self.until);
        if !is_library {
            self.until_outside = later(self.until_outside);
        }
        counted.map_or(wait, |counted| (end - counted).max(0.0).min(wait))
    }
}

type Edges = BTreeMap<(Option<StepId>, RankId, Awaited), Edge>;

/// Each wait with what it costs, and for each awaited rank the most lateness that it only passed on.
pub(super) fn waits(
    cluster: &Cluster,
    selection: &Selection,
    pipeline: Option<&Pipeline>,
) -> (Vec<Wait>, BTreeMap<RankId, f64>) {
    let exposed = exposed_by_step(cluster, selection);
    let mut passed_on: BTreeMap<RankId, f64> = BTreeMap::new();
    let (edges, typical) = (edges(cluster), typical_exposed(cluster, &exposed));
    // A slow rank holds up its whole pipeline, so its peers mostly wait for it where the stages meet.
    let mut between_stages: BTreeMap<_, f64> = BTreeMap::new();
    for record in cluster
        .records
        .iter()
        .filter(|it| !it.op.kind.is_point_to_point() && cluster.waits_between_stages(it))
    {
        *between_stages.entry((record.step, record.rank)).or_default() += record.exposed_wait;
    }
    let mut found = Vec::new();
    for (&(step, waiter, who), edge) in &edges {
        let own = |rank| exposed.get(&(step, rank)).copied().unwrap_or(0.0);
        let mut standout = 0.0;
        let cost = match who {
            Awaited::Rank(late) if !edge.absent => {
                let returned =
                    edges.get(&(step, late, Awaited::Rank(waiter))).map_or(0.0, |back| back.fresh_exposed);
                let cost = (own(waiter) - own(late) + returned)
                    .min(edge.fresh + between_stages.get(&(step, waiter)).copied().unwrap_or(0.0))
                    .min(own(waiter))
                    .max(0.0);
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
                        * ratio(hidden, MOSTLY_HIDDEN * edge.loss.wait).unwrap_or(0.0).min(1.0)
            }
        };
        let basis = if edge.absent { Basis::Absence } else { Basis::Arrivals };
        found.push((
            step,
            waiter,
            who,
            Loss { cost, standout, wait: edge.loss.wait.max(cost), ..edge.loss },
            basis,
        ));
    }
    found.extend(pipeline.into_iter().flat_map(|pipeline| lone_stages(cluster, pipeline)));
    if cluster.instances.iter().all(|instance| instance.places.len() < 2) && found.is_empty() {
        found = from_totals(cluster, &exposed);
    }
    (found, passed_on)
}

fn exposed_by_step(cluster: &Cluster, selection: &Selection) -> BTreeMap<(Option<StepId>, RankId), f64> {
    let mut exposed = BTreeMap::new();
    for view in &cluster.ranks {
        let (rank, steps) = (view.digest.id, &view.digest.steps);
        exposed.extend(
            selection.steps(steps).map(|step| ((step.id, rank), step.breakdown.exposed_communication as f64)),
        );
        for record in cluster
            .records_on(view)
            .iter()
            .filter(|record| !record.op.carrier.is_in_breakdown() || steps.is_empty())
        {
            *exposed.entry((record.step, rank)).or_default() += record.exposed;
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
    for (&(step, rank), &time) in exposed {
        peers.entry((step, cluster.layout.stage(rank))).or_default().push(time);
    }
    peers.into_iter().filter_map(|(key, times)| Some((key, upper_median(times)?))).collect()
}

fn edges(cluster: &Cluster) -> Edges {
    let mut edges = Edges::new();
    let counts =
        |record: &&Record| record.awaited != Awaited::Nobody && !cluster.waits_between_stages(record);
    for record in cluster.records.iter().filter(counts) {
        let absent =
            cluster.instances[record.instance].absent_wait.filter(|absent| absent.awaited == record.awaited);
        let edge = edges.entry((record.step, record.rank, record.awaited)).or_default();
        let (wait, fresh) = (edge.take_wait(record), record.wait.unwrap_or(0.0) - record.carried);
        let is_exchange =
            record.op.kind == CollectiveKind::AllToAll || record.op.carrier == Carrier::ComputeKernel;
        edge.loss.add(Loss {
            cost: record.exposed_wait,
            wait,
            in_exchanges: if is_exchange { wait } else { 0.0 },
            clear: if absent.is_some_and(|absent| absent.clear) { wait } else { 0.0 },
            ops: usize::from(wait >= NOISE),
            standout: 0.0,
        });
        edge.fresh += fresh.min(wait);
        edge.fresh_exposed += record.exposed_wait.min(fresh);
        if record.exposed < FULLY_EXPOSED * record.op.duration
            || edge.loss.cost < FULLY_EXPOSED * edge.loss.wait
        {
            edge.displaced += std::mem::replace(&mut edge.last_transfer, record.exposed_transfer());
        }
        edge.absent |= absent.is_some();
    }
    edges
}

/// A step, a rank that waits in it, whom for, what that costs, and what shows it.
type Wait = (Option<StepId>, RankId, Awaited, Loss, Basis);

/// Ranks that have no peer on their stage to be compared with, and stages that are missing altogether.
fn lone_stages(cluster: &Cluster, pipeline: &Pipeline) -> Vec<Wait> {
    let typical = |stage: &Stage| cluster.rank(*stage.timed.get(stage.timed.len() / 2)?);
    let stages = pipeline.stages.iter().enumerate();
    let views: Vec<(usize, &RankView)> =
        stages.filter_map(|(place, stage)| Some((place, typical(stage)?))).collect();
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
    let spare =
        |&(place, _): &(usize, &RankView)| pipeline.stages[place].bubble - pipeline.stages[place].unavoidable;
    if let Some((stage, least)) = absent.next().zip(views.iter().map(spare).reduce(f64::min)) {
        let on_stage = |record: &&Record| {
            record.awaited.rank().is_some_and(|rank| stage.ranks.binary_search(&rank).is_ok())
        };
        let awaited = largest(cluster.records.iter().filter(on_stage), |record| record.exposed_wait);
        let who = awaited.map(|record| record.awaited).or(stage.ranks.first().copied().map(Awaited::Rank));
        let who = who.filter(|_| absent.next().is_none()).unwrap_or(Awaited::Unknown);
        // All ranks of a stage are late because it has more work. The stages would share that, and take longer to
        // fill. A stage of one rank is as likely to have a slow card.
        let shared = 1.0 - 1.0 / pipeline.stages.len() as f64;
        let shared = shared * pipeline.micro_batches.map_or(1.0, |count| 1.0 - 1.0 / (count as f64).max(2.0));
        let least = least * if stage.ranks.len() > 1 { shared } else { f64::midpoint(shared, 1.0) };
        let loss = |view: &RankView| loss(least, cluster.bubble(view));
        found.extend(
            views.iter().map(|(_, view)| (None, view.digest.id, who, loss(view), Basis::AbsentStage)),
        );
    }
    found
}

/// In each step and stage, the rank with the least exposed communication is the one that the others wait for.
fn from_totals(cluster: &Cluster, exposed: &BTreeMap<(Option<StepId>, RankId), f64>) -> Vec<Wait> {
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
