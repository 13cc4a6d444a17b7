//! Pipeline stages: how long each computes and waits, and whether one holds the others up.

use std::collections::BTreeMap;

use crate::analysis::communication::Cluster;
use crate::analysis::statistics::{largest, median};
use crate::model::RankId;

/// Stages whose computing differs by less are balanced.
pub(crate) const UNBALANCED: f64 = 0.04;

#[derive(Debug)]
pub(crate) struct Pipeline {
    /// By number.
    pub stages: Vec<Stage>,
    pub imbalance: Option<Imbalance>,
    /// In a step, where the transfers show them.
    pub micro_batches: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Stage {
    pub number: u32,
    /// With those whose profile is missing.
    pub ranks: Vec<RankId>,
    /// The ranks that have step times.
    pub timed: Vec<RankId>,
    /// On the rank that computes least, so that one slow card does not make its stage heavy.
    pub computing: Option<f64>,
    /// Exposed waiting for other stages, on a typical rank.
    pub bubble: f64,
    /// The part of `bubble` that equal stages would have too, with as many micro-batches.
    pub unavoidable: f64,
}

#[derive(Debug)]
pub(crate) struct Imbalance {
    /// Indices into `stages`.
    pub heavy: usize,
    pub light: usize,
    /// The heavy stage's computing beyond the typical other stage's.
    pub excess: f64,
    /// The rank that waits longest for other stages, and that wait.
    pub worst_hit: RankId,
    pub wait: f64,
    /// Several ranks of the stage, or its kernels, show that the cause is the stage and not a card.
    pub corroborated: bool,
}

impl Pipeline {
    pub fn of(cluster: &Cluster) -> Option<Self> {
        let mut by_number: BTreeMap<u32, Vec<RankId>> = BTreeMap::new();
        for rank in cluster.all_ranks() {
            if let Some(stage) = cluster.layout.stage(rank) {
                by_number.entry(stage).or_default().push(rank);
            }
        }
        let depth = by_number.len() as f64;
        let counted = |(place, ranks): (usize, &Vec<RankId>)| {
            let is_at_end = place == 0 || place + 1 == by_number.len();
            Some((
                !is_at_end,
                ranks.iter().find_map(|&rank| cluster.micro_batches(cluster.rank(rank)?, is_at_end))?,
            ))
        };
        let micro_batches = by_number.values().enumerate().filter_map(counted).min().map(|(_, count)| count);
        let stage = |(number, mut ranks): (u32, Vec<RankId>)| {
            ranks.sort_unstable();
            let views = || {
                ranks.iter().filter_map(|&rank| cluster.rank(rank)).filter(|view| view.computing.is_some())
            };
            let bubble = median(views().map(|view| cluster.bubble(view))).unwrap_or(0.0);
            let computing = views().filter_map(|view| view.computing).reduce(f64::min);
            let busy = computing.unwrap_or(0.0);
            let unavoidable = bubble.min(busy * (depth - 1.0) / micro_batches.unwrap_or(1) as f64);
            let timed = views().map(|view| view.digest.id).collect();
            Stage { number, timed, computing, bubble, unavoidable, ranks }
        };
        let stages: Vec<Stage> = by_number.into_iter().map(stage).collect();
        (stages.len() > 1).then(|| Self { imbalance: imbalance(cluster, &stages), micro_batches, stages })
    }
}

fn imbalance(cluster: &Cluster, stages: &[Stage]) -> Option<Imbalance> {
    let timed = || (0..stages.len()).filter_map(|place| Some((place, stages[place].computing?)));
    let (heavy, most) = largest(timed(), |stage| stage.1)?;
    let others = || timed().filter(|stage| stage.0 != heavy);
    let typical = median(others().map(|stage| stage.1))?;
    let (light, _) = largest(others(), |stage| -stage.1)?;
    let excess = most - typical;
    let waiting = others().flat_map(|(place, _)| &stages[place].timed).filter_map(|&rank| cluster.rank(rank));
    let (worst_hit, wait) = largest(waiting.map(|view| (view.digest.id, cluster.bubble(view))), |hit| hit.1)?;
    let work = |stage: &Stage| stage.timed.iter().find_map(|&rank| cluster.work(rank));
    let slower = work(&stages[heavy]).zip(work(&stages[light])).map(|(heavy, light)| heavy.is_slower(light));
    let alone = stages[heavy].timed.len() == 1;
    if excess < UNBALANCED * typical || alone && slower == Some(true) {
        return None;
    }
    Some(Imbalance { heavy, light, excess, worst_hit, wait, corroborated: !alone || slower.is_some() })
}
