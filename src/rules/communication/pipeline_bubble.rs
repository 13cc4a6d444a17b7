//! A pipeline has so few micro-batches that filling and draining it takes much of each step.

use super::{OP_TIMES, cited, events, share_of, time, top};
use crate::analysis::communication::Record;
use crate::analysis::statistics::largest;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job("pipeline-bubble", Family::Waiting, check);

/// Micro-batches for each stage: too few, and what is advised.
const FEW: usize = 2;
const ENOUGH: usize = 4;

fn check(job: &Job, _: &Claims) -> RuleResult {
    let (cluster, pipeline) = (&job.cluster, super::pipeline_imbalance::need_pipeline(job)?);
    let micro_batches =
        pipeline.micro_batches.ok_or_else(|| NoFinding::MissingData(text!("pipeline-bubble.uncounted")))?;
    // The stage that waits least waits for nothing but the pipeline to fill and drain.
    let timed =
        pipeline.stages.iter().filter_map(|stage| Some((stage, cluster.rank(*stage.timed.first()?)?)));
    let least = largest(timed, |(stage, _)| -stage.bubble);
    let (stage, view) =
        least.ok_or_else(|| NoFinding::MissingData(text!("pipeline-imbalance.needs-stages")))?;
    let (depth, rank) = (pipeline.stages.len(), view.digest.id);
    if micro_batches >= FEW * depth {
        let share = share_of(stage.unavoidable, view.wall);
        return Err(NoFinding::Passed(text!(
            "pipeline-bubble.passed",
            count = micro_batches,
            stages = depth,
            share = share
        )));
    }
    let (advised, bubble) = (ENOUGH * depth, stage.unavoidable);
    let saved = bubble * (1.0 - micro_batches as f64 / advised as f64);
    let title = text!("pipeline-bubble.title", count = micro_batches, stages = depth, time = time(bubble));
    let mut draft = Draft::job_wide(title, Confidence::Likely, rank, saved as Nanos);
    // It takes a larger global batch, or smaller micro-batches, whose kernels are less efficient.
    draft.risky = true;
    draft.explanation.push(text!("pipeline-bubble.explanation"));
    let waits = Evidence::new(text!("pipeline-imbalance.wait", rank = Value::Rank(rank)), time(stage.bubble));
    draft.evidence.push(cited(job, rank, OP_TIMES, waits));
    draft.evidence.push(cited(
        job,
        rank,
        OP_TIMES,
        Evidence::new(text!("pipeline-bubble.micro-batches"), micro_batches),
    ));
    draft.experiments.push(Experiment::model("pipeline-bubble.more", &[("advised", advised.into())]));
    draft.change =
        Change { per_sample: true, ..Change::of([Edit::Bubble { recorded: stage.bubble, saved }]) };
    let wait = |record: &Record| cluster.waits_between_stages(record).then_some(record.exposed_wait);
    draft.events = events(job, top(job, rank, wait));
    Ok(draft)
}
