//! Communication that no computation hides, and that neither waiting nor a slow transfer explains.

use std::collections::BTreeMap;

use super::{
    MOST_ROWS, OP_TIMES, STEP_TIMES, cited, events, group_label, missing, need_communication, op_times,
    share_of, time, top,
};
use crate::analysis::communication::digest::Total;
use crate::analysis::communication::{Cluster, RankView, Record};
use crate::analysis::statistics::largest;
use crate::finding::GroupRole;
use crate::model::Carrier;
use crate::rules::job::thresholds::{MOST, SLOWER_THAN_LIKE};
use crate::rules::prelude::*;
use crate::rules::priority::STEP_FLOOR;

pub(crate) static RULE: Rule = Rule::per_job("exposed-communication", Family::Waiting, check);

/// A group and type of operation is listed from this share of the impact.
const WORTH_LISTING: f64 = 0.01;

/// Overlapping hides most of a transfer, and never the last one's end.
const HIDDEN: f32 = 0.7;

fn check(job: &Job, claims: &Claims) -> RuleResult {
    need_communication(job)?;
    let cluster = &job.cluster;
    // What every rank of a stage has left is the job's; anything above that is one rank waiting for another.
    let mut stages: BTreeMap<Option<u32>, (&RankView, f64)> = BTreeMap::new();
    let is_usable = |view: &&RankView| {
        view.computing.is_some()
            && view.exposed > 0.0
            && view.records.is_empty() == cluster.records.is_empty()
    };
    for view in cluster.ranks.iter().filter(is_usable) {
        let waiting: f64 = cluster.records_on(view).iter().map(|record| record.exposed_wait).sum();
        let left = (view.exposed - waiting - claims.job.communication as f64).max(0.0);
        let kept = stages.entry(cluster.layout.stage(view.digest.id)).or_insert((view, left));
        *kept = if left < kept.1 { (view, left) } else { *kept };
    }
    let Some((view, left)) =
        largest(stages.into_values(), |stage| if cluster.records.is_empty() { -stage.1 } else { stage.1 })
    else {
        // On one rank, the time of a fused GEMM may be computation or waiting.
        let is_unsplit = |record: &Record| record.op.carrier == Carrier::FusedGemm && record.wait.is_none();
        return match !cluster.records.is_empty() && cluster.records.iter().all(is_unsplit) {
            true => Err(missing(job, "peers")),
            false => from_kernel_totals(job),
        };
    };
    let rank = view.digest.id;
    let records = cluster.records_on(view);
    let unsplit = records.iter().filter(|record| cluster.instances[record.instance].transfer.is_none());
    let is_split = !records.is_empty() && unsplit.map(|record| record.exposed).sum::<f64>() < MOST * left;
    let key = if is_split { "exposed-communication.title" } else { "exposed-communication.title-unsplit" };
    let mut draft = Draft::job_wide(text!(key, time = time(left)), Confidence::Measured, rank, left as Nanos);
    // Healthy transfers cannot be made faster, only hidden, and that changes the schedule and the memory.
    draft.risky = is_split;
    draft.change = Change {
        edits: vec![Edit::Links(None, HIDDEN)],
        cautious: 0.6,
        hopeful: 1.0 / HIDDEN,
        per_sample: false,
    };
    draft.is_remainder = true;
    let key = if is_split { "exposed-communication.split" } else { "exposed-communication.unsplit" };
    draft.explanation.push(text!(key));
    let label = text!("exposed-communication.exposed", rank = Value::Rank(rank));
    let explained = text!("exposed-communication.explained", time = time(view.exposed - left));
    let exposed = Evidence::new(label, time(view.exposed)).against(explained);
    draft.evidence.push(cited(job, rank, STEP_TIMES, exposed));
    if let Some(times) = job.selection.breakdown(&view.digest.steps).filter(|times| times.communication > 0) {
        let hidden = times.communication.saturating_sub(times.exposed_communication).max(0);
        let share = Value::share(hidden, times.communication);
        let hidden = Evidence::new(text!("exposed-communication.hidden"), share);
        draft.evidence.push(cited(job, rank, STEP_TIMES, hidden));
    }
    let in_kernels = records.iter().filter(|record| record.op.carrier == Carrier::ComputeKernel);
    let in_kernels: f64 = in_kernels.map(|record| record.op.duration).sum();
    if in_kernels > 0.0 {
        draft.explanation.push(text!("exposed-communication.filed-as-compute", time = time(in_kernels)));
    }
    let on_host = view.digest.blocked_on_host(job.selection);
    if on_host > WORTH_LISTING * left {
        draft.explanation.push(text!("exposed-communication.on-host", time = time(on_host)));
    }
    let longest = top(job, rank, |record| Some(record.exposed_transfer()));
    let dominant = longest.first().filter(|record| record.exposed_transfer() > MOST * left);
    if let Some(record) = dominant.filter(|_| !is_split && records.len() > 2) {
        let (name, time) = (Value::name(cluster.name(record)), time(record.op.duration));
        draft.explanation.push(text!("exposed-communication.one-long", name = name, time = time));
    }
    draft.events = events(job, longest);
    draft
        .experiments
        .extend((!is_split).then(|| Experiment::measure("exposed-communication.all-ranks", &[])));
    by_group(job, view, &mut draft);
    Ok(draft)
}

/// Lists the exposed transfers by group and type, with the advice for the costliest group's role.
fn by_group(job: &Job, view: &RankView, draft: &mut Draft) {
    let cluster: &Cluster = &job.cluster;
    let mut sums: BTreeMap<(usize, &str), (usize, f64)> = BTreeMap::new();
    for record in cluster.records_on(view) {
        let sum = sums.entry((record.group, cluster.op_type(record))).or_default();
        *sum = (sum.0 + 1, sum.1 + record.exposed_transfer());
    }
    let mut sums: Vec<_> =
        sums.into_iter().filter(|(_, sum)| sum.1 >= WORTH_LISTING * draft.impact as f64).collect();
    sums.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
    let on_host = cluster.records_on(view).iter().filter(|record| record.op.carrier == Carrier::Host);
    let on_host: f64 = on_host.map(|record| record.exposed_transfer()).sum();
    let advice = match sums.first().and_then(|((group, _), _)| cluster.layout.roles[*group]) {
        _ if on_host > MOST * draft.impact as f64 => "host",
        Some(GroupRole::Tp | GroupRole::Cp) => "tensor",
        Some(GroupRole::Ep) => "expert",
        Some(GroupRole::Pp) => "pipeline",
        Some(GroupRole::Dp) => "data",
        Some(GroupRole::World) | None => "general",
    };
    draft.experiments.push(Experiment::model(&format!("exposed-communication.{advice}"), &[]));
    if let Some(((group, op_type), (_, exposed))) = sums.first() {
        let example = cluster.records_on(view).iter().find(|record| cluster.op_type(record) == *op_type);
        let parts = example.map_or(OP_TIMES, |record| op_times(record.op.carrier));
        let (op_type, group) = (Value::name(*op_type), group_label(cluster, *group));
        let label = text!("exposed-communication.costliest", op_type = op_type, group = group);
        draft.evidence.push(cited(job, view.digest.id, parts, Evidence::new(label, time(*exposed))));
        let rows = sums.iter().take(MOST_ROWS).map(|&((group, op_type), (count, exposed))| {
            vec![group_label(cluster, group).into(), Value::name(op_type), count.into(), time(exposed)]
        });
        let title = text!("exposed-communication.table", rank = Value::Rank(view.digest.id));
        draft.tables.push(Table::new(title, &["group", "type", "count", "comm.exposed"]).with_rows(rows));
    }
}

/// Without a timeline, only kernels that communicate on the compute cores are known to be exposed.
fn from_kernel_totals(job: &Job) -> RuleResult {
    let digest = job.target_id().and_then(|id| job.digest(id)).ok_or_else(|| missing(job, "timeline"))?;
    let kernels = || digest.communication.totals.iter().filter(|total| total.filed_as_compute);
    let (all, summed) =
        (digest.kernel_time.unwrap_or(0) as f64, kernels().map(|total| total.time).sum::<f64>());
    let Some(worst) = largest(kernels(), |total| total.time).filter(|_| summed >= STEP_FLOOR * all) else {
        let is_hidden = job.cluster.ranks.iter().any(|view| view.computing.is_some());
        let passed = || NoFinding::Passed(text!("exposed-communication.passed"));
        return Err(if is_hidden { passed() } else { missing(job, "timeline") });
    };
    let title =
        text!("exposed-communication.title-kernels", time = time(summed), name = Value::name(&worst.op_type));
    let mut draft = Draft::job_wide(title, Confidence::Measured, digest.id, summed as Nanos);
    draft.explanation.push(text!("exposed-communication.filed-as-compute", time = time(summed)));
    if let Total { time: total, count, shortest: Some(shortest), longest: Some(longest), .. } = *worst
        && total > SLOWER_THAN_LIKE * shortest * count as f64
    {
        let (name, shortest, longest) = (Value::name(&worst.op_type), time(shortest), time(longest));
        let uneven =
            text!("exposed-communication.uneven", name = name, shortest = shortest, longest = longest);
        draft.explanation.push(uneven);
    }
    let evidence = Evidence::new(text!("exposed-communication.kernel-share"), share_of(summed, all));
    draft.evidence.push(cited(job, digest.id, &[Part::OperatorTotals], evidence));
    draft.experiments.push(Experiment::measure("exposed-communication.all-ranks", &[]));
    Ok(draft)
}
