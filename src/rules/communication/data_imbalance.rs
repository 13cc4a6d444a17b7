//! A different rank is late in each step, because its batch is the largest.

use std::collections::{BTreeMap, BTreeSet};

use super::{MOST_ROWS, STEP_TIMES, cited, missing, need_communication, time};
use crate::analysis::statistics::largest;
use crate::model::StepId;
use crate::rules::job::thresholds::{MOST, is_reportable};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job("data-imbalance", Family::Waiting, check);

/// One rank is always the late one when it has this share of the excess.
const STEADY: f64 = 0.66;

/// One step of one pipeline stage.
struct Turn {
    step: StepId,
    late: RankId,
    longest: f64,
    mean: f64,
    /// How much longer the other ranks communicate than the late one, on average.
    waited: f64,
}

fn check(job: &Job, claims: &Claims) -> RuleResult {
    need_communication(job)?;
    let cluster = &job.cluster;
    let mut stages: BTreeMap<_, Vec<RankId>> = BTreeMap::new();
    let mut steps: BTreeMap<_, Vec<(RankId, f64, f64)>> = BTreeMap::new();
    for view in cluster.ranks.iter().filter(|view| view.exposed > 0.0) {
        let (rank, stage) = (view.digest.id, cluster.layout.stage(view.digest.id));
        stages.entry(stage).or_default().push(rank);
        for (id, times) in
            job.selection.steps(&view.digest.steps).filter_map(|it| Some((it.id?, it.breakdown)))
        {
            steps.entry((stage, id)).or_default().push((
                rank,
                times.computing as f64,
                times.exposed_communication as f64,
            ));
        }
    }
    let turn = |(&(_, step), ranks): (&(_, StepId), &Vec<(RankId, f64, f64)>)| {
        let &(late, longest, own) = largest(ranks, |rank| rank.1).filter(|_| ranks.len() > 1)?;
        let mean =
            |part: fn(&(RankId, f64, f64)) -> f64| ranks.iter().map(part).sum::<f64>() / ranks.len() as f64;
        Some(Turn { step, late, longest, mean: mean(|rank| rank.1), waited: mean(|rank| rank.2) - own })
    };
    let mut turns: Vec<Turn> = steps.iter().filter_map(turn).collect();
    let count = turns.iter().map(|turn| turn.step).collect::<BTreeSet<_>>().len();
    // Waiting inside kernels would count as computing.
    if count < 2 || cluster.records.iter().any(|record| record.op.carrier.is_filed_as_compute()) {
        return Err(if turns.is_empty() {
            missing(job, "peers")
        } else {
            NoFinding::MissingData(text!("data-imbalance.few-steps"))
        });
    }
    let mut by_rank: BTreeMap<RankId, f64> = BTreeMap::new();
    turns.iter().for_each(|turn| *by_rank.entry(turn.late).or_default() += turn.longest - turn.mean);
    let excess: f64 = by_rank.values().sum();
    let is_steady = by_rank.values().any(|&own| own >= STEADY * excess) || by_rank.len() <= stages.len();
    let waited: f64 = turns.iter().map(|turn| turn.waited).sum();
    let is_awaited = waited.min(excess) >= MOST * waited.max(excess);
    let is_explained = claims.finding(super::expert_imbalance::RULE.name).is_some();
    let target = job.target_id().or(by_rank.keys().next().copied());
    let is_large = |&rank: &RankId| is_reportable(cluster, rank, excess / stages.len() as f64);
    let Some(rank) = target.filter(is_large).filter(|_| !is_steady && is_awaited && !is_explained) else {
        return Err(NoFinding::Passed(text!("data-imbalance.passed")));
    };
    let excess = excess / stages.len() as f64;
    let ranks = Value::Ranks(by_rank.keys().copied().collect());
    let title = text!("data-imbalance.title", ranks = ranks, time = time(excess));
    let has_shapes = job.fact(rank, RankFacts::shapes_vary, |it| it.sketch.shapes_vary) == Some(true);
    let mut draft = Draft::job_wide(title, Confidence::likely_if(has_shapes), rank, excess as Nanos);
    draft.explanation.push(text!(if has_shapes {
        "data-imbalance.shapes-vary"
    } else {
        "data-imbalance.no-shapes"
    }));
    draft.evidence.push(cited(
        job,
        rank,
        STEP_TIMES,
        Evidence::new(text!("data-imbalance.excess"), time(excess)),
    ));
    turns.sort_by(|a, b| (b.longest - b.mean).total_cmp(&(a.longest - a.mean)));
    let rows = turns.iter().take(MOST_ROWS);
    let rows =
        rows.map(|it| vec![Value::Id(it.step.into()), Value::Rank(it.late), time(it.longest), time(it.mean)]);
    draft.tables.push(
        Table::new(text!("data-imbalance.turns"), &["step", "rank", "comm.computing", "usual"])
            .with_rows(rows),
    );
    draft.experiments.push(Experiment::model("data-imbalance.balance", &[]));
    draft.change = Change::at_most([Edit::Even(stages.into_values().collect())], 0.6);
    Ok(draft)
}
