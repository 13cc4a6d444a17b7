//! Holds each of the advisor's findings against the rules that check the same thing.

use super::priority::{COMPUTATION_FLOOR, STEP_FLOOR};
use crate::analysis::job::JobFacts;
use crate::analysis::rank_facts::RankFacts;
use crate::finding::{Advisor, AdvisorItem, Check, Finding, Outcome, Standing};
use crate::model::{Advice, AdviceItem, Capability, Nanos, Topic, micros, total};
use crate::text::{Text, Value, text};

/// A topic's name, and the rules that check it.
fn describe(topic: Topic) -> (&'static str, &'static [&'static str]) {
    use Topic::*;
    match topic {
        Environment => ("environment", &["environment"]),
        DynamicShape => ("dynamic-shape", &["dynamic-shape", "runtime-compile"]),
        MatrixKernels => ("matrix-kernels", &["low-efficiency", "shape-alignment", "small-m-matmul"]),
        AttentionKernels => {
            ("attention-kernels", &["low-efficiency", "shape-alignment", "attention-backend"])
        }
        VectorKernels => {
            ("vector-kernels", &["memory-bound", "vector-heavy", "unfused-optimizer", "layout-conversion"])
        }
        Kernels => (
            "kernels",
            &[
                "low-efficiency",
                "shape-alignment",
                "small-m-matmul",
                "memory-bound",
                "vector-heavy",
                "unfused-optimizer",
            ],
        ),
        DeviceCpu => ("aicpu", &["aicpu-fallback"]),
        BlockCount => ("block-dim", &["block-dim"]),
        NoBound => ("no-bound", &["no-bound", "scalar-bound"]),
        Frequency => ("frequency", &["frequency-drop"]),
        FusedOptimizer => ("fused-optimizer", &["unfused-optimizer"]),
        FusedAttention => ("fused-attention", &["unfused-attention", "attention-backend"]),
        Fusion => ("fusion", &["fusion-candidate", "unfused-attention", "unfused-optimizer"]),
        Dispatch => ("dispatch", &["runtime-compile", "host-bound"]),
        Synchronization => ("synchronization", &["host-sync", "environment"]),
        SyncBatchNorm => ("sync-batch-norm", &["host-sync", "host-bound"]),
        GarbageCollection => ("garbage-collection", &["garbage-collection"]),
        Allocation => ("allocation", &["allocator-churn"]),
        DataLoader => ("data-loader", &["data-loading"]),
        Alignment => ("alignment", &["misaligned-transfer"]),
        Contention => ("contention", &["bandwidth-contention"]),
        SmallPackets => ("small-packets", &["small-packets"]),
        Retransmission => ("retransmission", &["retry"]),
        SlowRank => ("slow-rank", &["late-rank", "pipeline-imbalance", "expert-imbalance"]),
        SlowLink => ("slow-link", &["slow-link", "congestion", "relay"]),
    }
}

pub(super) fn advisor(
    job: &JobFacts,
    advice: Option<&Advice>,
    findings: &[Finding],
    checks: &[Check],
) -> Option<Advisor> {
    let target = job.target().filter(|_| job.has(Capability::Advisor))?;
    let Some(advice) = advice else {
        return Some(Advisor { path: None, command: Some(command(target)), items: Vec::new() });
    };
    let mut items: Vec<AdvisorItem> =
        advice.items.iter().map(|item| judge(item, job, target, findings, checks)).collect();
    let time = |item: &AdvisorItem| item.time_us.unwrap_or(-1.0);
    items.sort_by(|a, b| a.standing.cmp(&b.standing).then(time(b).total_cmp(&time(a))));
    items.dedup();
    Some(Advisor { path: Some(advice.path.clone()), command: None, items })
}

fn command(target: &RankFacts) -> Text {
    let rank = &target.rank;
    let folder = rank.setup.folder.as_deref().unwrap_or_default();
    let is_file = rank.files.iter().any(|file| file.path == folder);
    let folder = if is_file { folder.rsplit_once('/').unwrap_or_default().0 } else { folder };
    let step = target.selection.only_step().map(|step| format!("_step{step}")).unwrap_or_default();
    let output = Value::word(format!("advisor_rank{}{step}_compute", rank.id));
    text!("advisor.command", folder = Value::path(shell_word(folder)), output = output)
}

fn shell_word(path: &str) -> String {
    let path = if path.is_empty() || path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
    let plain = path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if plain { path } else { format!("'{}'", path.replace('\'', r"'\''")) }
}

fn judge(
    item: &AdviceItem,
    job: &JobFacts,
    target: &RankFacts,
    findings: &[Finding],
    checks: &[Check],
) -> AdvisorItem {
    let (topic, rules) = item.topic.map_or(("other", &[][..]), describe);
    let facts = item.rank.map_or(Some(target), |rank| job.examined(rank));
    let checks: Vec<&Check> = checks.iter().filter(|check| rules.contains(&check.rule.as_str())).collect();
    let concerns = |ranks: &[u32]| item.rank.is_none_or(|rank| ranks.is_empty() || ranks.contains(&rank));
    let agreed = findings.iter().find(|found| rules.contains(&found.rule.as_str()) && concerns(&found.ranks));
    let (time, floor) = measure(item, facts, target);
    let under_floor = checks.iter().filter_map(|check| check.impact_us).filter(|impact| *impact > 0.0);
    let passed =
        checks.iter().find(|check| matches!(check.outcome, Outcome::Passed | Outcome::NotApplicable));
    let unchecked =
        checks.iter().find(|check| matches!(check.outcome, Outcome::MissingData | Outcome::Error));
    let small =
        |time| (Standing::LowImpact, Some(time), text!("advisor.small", time = Value::Duration(time)));
    let (standing, time_us, reason) = if let Some(finding) = agreed {
        let reason = text!("advisor.agrees", title = finding.message.clone());
        (Standing::Supports, Some(finding.impact_us), reason)
    } else if let Some(time) = time.filter(|&time| time < floor) {
        small(micros(time))
    } else if let (None, Some(rank)) = (facts, item.rank) {
        (Standing::Hypothesis, time.map(micros), text!("advisor.other-rank", rank = Value::Rank(rank)))
    } else if let Some(impact) = under_floor.reduce(f64::max) {
        small(impact)
    } else if let Some(check) = unchecked.filter(|check| checks.first() == Some(check) || passed.is_none()) {
        (Standing::Hypothesis, time.map(micros), text!("advisor.unchecked", why = check.message.clone()))
    } else if let Some(check) = passed {
        (Standing::Unsupported, time.map(micros), text!("advisor.refuted", why = check.message.clone()))
    } else {
        (Standing::Hypothesis, time.map(micros), text!("advisor.no-check"))
    };
    let label = match item.topic {
        Some(_) => text!(format!("advisor.topic.{topic}")),
        None => text!("advisor.topic.other", heading = Value::Secret(item.heading.clone())),
    };
    let rules = rules.iter().map(|&rule| rule.to_owned()).collect();
    AdvisorItem { topic: topic.to_owned(), label, rank: item.rank, standing, rules, time_us, reason }
}

/// The time of what the item lists, and the least that would matter.
fn measure(item: &AdviceItem, facts: Option<&RankFacts>, target: &RankFacts) -> (Option<Nanos>, Nanos) {
    let Some(facts) = facts.filter(|_| item.time.is_none() && !item.operators.is_empty()) else {
        return (item.time, (target.wall as f64 * STEP_FLOOR) as Nanos);
    };
    let rank = &facts.rank;
    let is_listed = |name| item.operators.contains(&rank.strings[name]);
    let kernels = facts.kernels_of(|spec| is_listed(spec.name) || is_listed(spec.op_type));
    let time = total(kernels.map(|(_, kernel)| kernel.duration));
    ((time > 0).then_some(time), (facts.computing() as f64 * COMPUTATION_FLOOR) as Nanos)
}
