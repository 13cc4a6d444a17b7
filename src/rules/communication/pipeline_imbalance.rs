//! One pipeline stage has more work than the others, which wait for it.

use super::{
    OP_TIMES, STEP_TIMES, cited, events, extra_work, missing, need_communication, share_of, time, top,
};
use crate::analysis::communication::Record;
use crate::analysis::statistics::{median, ratio};
use crate::rules::job::pipeline::{Pipeline, Stage, UNBALANCED};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job("pipeline-imbalance", Family::Waiting, check);

pub(super) fn need_pipeline<'a>(job: &'a Job) -> Result<&'a Pipeline, NoFinding> {
    need_communication(job)?;
    let cluster = &job.cluster;
    if !cluster.layout.is_pipelined {
        return Err(match cluster.records.is_empty() {
            true => missing(job, "collectives"),
            false => NoFinding::NotApplicable(text!("pipeline-imbalance.no-pipeline")),
        });
    }
    job.pipeline.as_ref().ok_or_else(needs_stages)
}

fn needs_stages() -> NoFinding {
    NoFinding::MissingData(text!("pipeline-imbalance.needs-stages"))
}

fn check(job: &Job, _: &Claims) -> RuleResult {
    let (cluster, pipeline) = (&job.cluster, need_pipeline(job)?);
    let Some(imbalance) = &pipeline.imbalance else {
        if pipeline.stages.iter().any(|stage| stage.timed.is_empty()) {
            return Err(needs_stages());
        }
        let bubble = pipeline.stages.iter().map(|stage| stage.bubble).fold(0.0, f64::max);
        let share = share_of(bubble, cluster.ranks.iter().map(|view| view.wall).fold(0.0, f64::max));
        let (stages, limit, bubble) = (pipeline.stages.len(), Value::Ratio(UNBALANCED), time(bubble));
        let why = text!(
            "pipeline-imbalance.passed",
            stages = stages,
            limit = limit,
            bubble = bubble,
            share = share
        );
        return Err(NoFinding::Passed(why));
    };
    let [heavy, light] = [imbalance.heavy, imbalance.light].map(|place| &pipeline.stages[place]);
    let [stage, other] = [heavy, light].map(|stage| Value::Id(stage.number.into()));
    let [most, least] = [heavy, light].map(|stage| stage.computing.unwrap_or(0.0));
    let ranks = Value::Ranks(heavy.ranks.clone());
    let title = text!(
        "pipeline-imbalance.title",
        stage = stage.clone(),
        ranks = ranks,
        most = time(most),
        least = time(least),
        wait = time(imbalance.wait)
    );
    let confidence = Confidence::likely_if(imbalance.corroborated);
    let mut draft =
        Draft::new(title, confidence, imbalance.worst_hit, imbalance.excess.min(imbalance.wait) as Nanos);
    draft.ranks.clone_from(&heavy.ranks);
    draft.change = Change::at_most([evened_out(job, pipeline)], 0.6);
    let certainty =
        if imbalance.corroborated { "pipeline-imbalance.by-design" } else { "pipeline-imbalance.one-rank" };
    draft
        .explanation
        .extend([text!("pipeline-imbalance.explanation", excess = time(imbalance.excess)), text!(certainty)]);
    let is_last = imbalance.heavy + 1 == pipeline.stages.len();
    draft.explanation.extend(is_last.then(|| text!("pipeline-imbalance.last-stage")));

    let computing = Evidence::new(text!("pipeline-imbalance.computing", stage = stage.clone()), time(most));
    let computing =
        computing.against(text!("pipeline-imbalance.on-stage", time = time(least), stage = other));
    let label = text!("pipeline-imbalance.wait", rank = Value::Rank(imbalance.worst_hit));
    let wait = Evidence::new(label, time(imbalance.wait));
    let wait = wait.against(
        pipeline
            .micro_batches
            .map(|count| text!("pipeline-imbalance.bubble", time = time(light.unavoidable), count = count)),
    );
    draft.evidence.extend(heavy.timed.first().map(|&rank| cited(job, rank, STEP_TIMES, computing)));
    draft.evidence.push(cited(job, imbalance.worst_hit, OP_TIMES, wait));
    draft.tables.push(stages(pipeline));
    let with_kernels = |stage: &Stage| stage.timed.iter().copied().find(|&rank| cluster.work(rank).is_some());
    draft.peer = with_kernels(light).or(light.timed.first().copied());
    if let Some(ranks) = with_kernels(heavy).zip(draft.peer) {
        extra_work::show(job, ranks, &mut draft);
    }
    draft.experiments.push(Experiment::model("pipeline-imbalance.rebalance", &[("stage", stage)]));
    let wait = |record: &Record| cluster.waits_between_stages(record).then_some(record.exposed_wait);
    draft.events = events(job, top(job, imbalance.worst_hit, wait));
    Ok(draft)
}

fn stages(pipeline: &Pipeline) -> Table {
    let rows = pipeline.stages.iter().map(|stage| {
        let (number, ranks) = (Value::Id(stage.number.into()), Value::Ranks(stage.ranks.clone()));
        vec![
            number,
            ranks,
            stage.computing.map(time).into(),
            stage.computing.map(|_| time(stage.bubble)).into(),
        ]
    });
    let columns = ["comm.stage", "comm.ranks", "comm.computing", "comm.bubble"];
    Table::new(text!("pipeline-imbalance.stages"), &columns).with_rows(rows)
}

/// The work does not vanish: every stage computes for the mean time, and one that is missing counts as typical.
fn evened_out(job: &Job, pipeline: &Pipeline) -> Edit {
    let known = || pipeline.stages.iter().filter_map(|stage| stage.computing);
    let typical = median(known()).unwrap_or(0.0);
    let mean = pipeline.stages.iter().map(|stage| stage.computing.unwrap_or(typical)).sum::<f64>()
        / pipeline.stages.len() as f64;
    let shares = pipeline.stages.iter().flat_map(|stage| {
        let views = stage.timed.iter().filter_map(|&rank| job.cluster.rank(rank));
        views.filter_map(move |view| {
            Some((view.digest.id, ratio(stage.computing? - mean, view.wall - view.exposed)? as f32))
        })
    });
    Edit::Ranks(shares.collect())
}
