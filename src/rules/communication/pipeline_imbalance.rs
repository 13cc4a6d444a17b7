//! One pipeline stage has more work than the others, which wait for it.

use super::pipeline::{Pipeline, UNBALANCED};
use super::{OP_TIMES, STEP_TIMES, cited, missing, need_communication, share_of, time, top};
use crate::finding::{Confidence, Evidence, Experiment, ExperimentPath};
use crate::model::Nanos;
use crate::rules::job::Job;
use crate::rules::{Claims, Draft, Family, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Table, Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: "pipeline-imbalance", family: Family::Waiting, needs: &[], check: Scope::Job(check) };

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_communication(job)?;
    let cluster = &job.cluster;
    if !cluster.layout.is_pipelined {
        return Err(match cluster.records.is_empty() {
            true => missing(job, "collectives"),
            false => NoFinding::NotApplicable(text!("pipeline-imbalance.no-pipeline")),
        });
    }
    let needs_stages = || NoFinding::MissingData(text!("pipeline-imbalance.needs-stages"));
    let pipeline = job.pipeline.as_ref().ok_or_else(needs_stages)?;
    let Some(imbalance) = &pipeline.imbalance else {
        if pipeline.stages.iter().any(|stage| stage.timed.is_empty()) {
            return Err(needs_stages());
        }
        let bubble = pipeline.stages.iter().map(|stage| stage.bubble).fold(0.0, f64::max);
        let share = share_of(bubble, cluster.ranks.iter().map(|view| view.wall).fold(0.0, f64::max));
        let (stages, limit) = (pipeline.stages.len(), Value::Ratio(UNBALANCED));
        return Err(NoFinding::Passed(text!(
            "pipeline-imbalance.passed",
            stages = stages,
            limit = limit,
            bubble = time(bubble),
            share = share
        )));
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
    let confidence = if imbalance.corroborated { Confidence::Likely } else { Confidence::Possible };
    let mut draft = Draft::new(title, confidence, imbalance.worst_hit, imbalance.cost as Nanos);
    draft.ranks.clone_from(&heavy.ranks);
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
    let wait = Evidence::new(
        text!("pipeline-imbalance.wait", rank = Value::Rank(imbalance.worst_hit)),
        time(imbalance.wait),
    );
    let wait = wait.against(text!("pipeline-imbalance.unavoidable", time = time(light.unavoidable)));
    draft.evidence.extend(heavy.timed.first().map(|&rank| cited(job, rank, STEP_TIMES, computing)));
    draft.evidence.push(cited(job, imbalance.worst_hit, OP_TIMES, wait));
    draft.tables.push(stages(pipeline));
    draft.experiments.push(Experiment::new(
        ExperimentPath::Model,
        "pipeline-imbalance.rebalance",
        &[("stage", stage)],
    ));
    if imbalance.cost > imbalance.excess {
        let bubble = [("bubble", time(heavy.bubble))];
        draft.experiments.push(Experiment::new(
            ExperimentPath::Model,
            "pipeline-imbalance.micro-batches",
            &bubble,
        ));
    }
    if let Some(view) = cluster.rank(imbalance.worst_hit) {
        let waits = cluster.records_on(view).iter().filter(|record| cluster.waits_between_stages(record));
        draft.events.extend(
            top(waits, |record| record.exposed_wait).into_iter().filter_map(|record| cluster.event(record)),
        );
    }
    Ok(draft)
}

fn stages(pipeline: &Pipeline) -> Table {
    let rows = pipeline.stages.iter().map(|stage| {
        let bubble = stage.computing.map(|_| time(stage.bubble));
        vec![
            Value::Id(stage.number.into()),
            Value::Ranks(stage.ranks.clone()),
            stage.computing.map(time).into(),
            bubble.into(),
        ]
    });
    Table::new(
        text!("pipeline-imbalance.stages"),
        &["comm.stage", "comm.ranks", "comm.computing", "comm.bubble"],
    )
    .with_rows(rows)
}
