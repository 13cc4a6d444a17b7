//! The rules about waiting and transfer, and what they share.

pub(super) mod bandwidth_contention;
pub(super) mod communication_mode;
pub(super) mod congestion;
pub(super) mod expert_imbalance;
pub(super) mod exposed_communication;
mod late_cause;
pub(super) mod late_rank;
pub(super) mod misaligned_transfer;
pub(crate) mod modes;
pub(super) mod pipeline_imbalance;
pub(super) mod relay;
pub(super) mod retry;
pub(super) mod slow_link;
pub(super) mod small_packets;
pub(crate) mod transfer;

use super::{Draft, NoFinding, RuleResult, STEP_FLOOR};
use crate::analysis::communication::groups::JobGroup;
use crate::analysis::communication::layout::Role;
use crate::analysis::communication::{Awaited, Cluster, Share};
use crate::analysis::job::JobFacts;
use crate::analysis::statistics::ratio;
use crate::finding::Evidence;
use crate::model::{Nanos, Part, RankId};
use crate::text::{Text, Value, text};

/// The rows of a finding's table.
const MOST_ROWS: usize = 8;

pub(crate) fn time(nanos: f64) -> Value {
    Value::Duration(nanos / 1000.0)
}

pub(crate) fn share_of(part: f64, whole: f64) -> Value {
    ratio(part, whole).map_or(Value::Unknown, Value::Ratio)
}

/// Such as `rank 6`, or `local rank 1 of DP (0, 8)`.
pub(crate) fn awaited(cluster: &Cluster, who: Awaited) -> Text {
    match who {
        Awaited::Rank(rank) => text!("communication.who.ranks", ranks = Value::Ranks(vec![rank])),
        Awaited::Local { group, rank } => {
            text!(
                "communication.who.local",
                rank = Value::Id(rank.into()),
                group = group_label(cluster, group)
            )
        }
        Awaited::Nobody | Awaited::Unknown => text!("communication.who.unknown"),
    }
}

pub(crate) fn group_label(cluster: &Cluster, group: usize) -> Text {
    let JobGroup { key, label, members, size, .. } = &cluster.groups[group];
    let name = match (cluster.layout.roles[group], label) {
        _ if key.is_empty() => return text!("communication.group.none"),
        (Some(Role::World), _) => Value::from(text!("communication.group.world")),
        (Some(Role::Tensor), _) => Value::word("TP"),
        (Some(Role::Pipeline), _) => Value::word("PP"),
        (Some(Role::Data), _) => Value::word("DP"),
        (Some(Role::Expert), _) => Value::word("EP"),
        (Some(Role::Context), _) => Value::word("CP"),
        (None, Some(label)) if label != "undefined" => Value::name(label),
        // Operation names hold the same three digits.
        (None, _) => {
            let number =
                key.parse::<u64>().map_or_else(|_| Value::name(key), |hash| Value::Id((hash % 1000) as i64));
            text!("communication.group.numbered", number = number).into()
        }
    };
    let key = if members.len() < *size as usize {
        "communication.group.partial"
    } else {
        "communication.group.label"
    };
    text!(key, name = name, ranks = Value::Ranks(members.clone()), size = u64::from(*size))
}

/// Evidence from the first of `parts` that `rank` has.
pub(crate) fn cited(job: &JobFacts, rank: RankId, parts: &[Part], evidence: Evidence) -> Evidence {
    let origins = job.digest(rank).map(|digest| &digest.origins);
    match origins.and_then(|origins| Some((origins, *parts.iter().find(|part| origins.contains_key(part))?)))
    {
        Some((origins, part)) => evidence.citing(origins, part),
        None => evidence,
    }
}

pub(crate) const OP_TIMES: &[Part] =
    &[Part::Collectives, Part::CollectiveSummaries, Part::CollectiveTotals, Part::Kernels];
const STEP_TIMES: &[Part] = &[Part::StepTotals, Part::Kernels];

/// What a profile lacks, in the words of its platform.
fn missing(job: &JobFacts, what: &str) -> NoFinding {
    NoFinding::MissingData(text!(format!("communication.need.{what}.{}", job.vendor())))
}

/// Refuses a job that does not communicate, or whose input does not show whether it does.
fn need_communication(job: &JobFacts) -> Result<(), NoFinding> {
    let ranks = || job.cluster.ranks.iter();

    match () {
        () if job.cluster.communicates() => Ok(()),
        () if job.cluster.links.is_empty() && ranks().any(|view| view.computing.is_some()) => {
            Err(NoFinding::NotApplicable(text!("communication.need.none")))
        }
        () => Err(missing(job, "collectives")),
    }
}

fn need_collectives(job: &JobFacts) -> Result<(), NoFinding> {
    need_communication(job)?;
    if job.cluster.shares.is_empty() { Err(missing(job, "collectives")) } else { Ok(()) }
}

/// Holds a draft against the floor where the runner cannot, for want of step times.
fn floored(job: &JobFacts, draft: Draft) -> RuleResult {
    let wall = job.cluster.rank(draft.worst_hit).map_or(0.0, |view| view.wall);
    if (draft.impact as f64) < STEP_FLOOR * wall {
        let (impact, share) = (Value::nanos(draft.impact), share_of(draft.impact as f64, wall));
        return Err(NoFinding::Passed(text!(
            "check.under-step-floor",
            impact = impact,
            share = share,
            floor = Value::Ratio(STEP_FLOOR)
        )));
    }
    Ok(draft)
}

/// The `count` shares with the largest measure, largest first.
fn top<'a, 'b>(
    shares: impl Iterator<Item = &'a Share<'b>>,
    measure: impl Fn(&Share) -> f64,
) -> Vec<&'a Share<'b>> {
    let mut shares: Vec<_> = shares.filter(|share| measure(share) > 0.0).collect();
    shares.sort_by(|a, b| measure(b).total_cmp(&measure(a)));
    shares.truncate(MOST_ROWS);
    shares
}

fn step_cell(share: &Share) -> Value {
    share.op.step.map_or(Value::Unknown, |step| Value::Id(step.into()))
}

/// Claims the same time on every rank, since ranks that meet in collectives all lose it.
fn claim_everywhere(job: &JobFacts, draft: &mut Draft) {
    let impact: Nanos = draft.impact;
    draft.claim.communication = job.digests.iter().map(|digest| (digest.id, impact)).collect();
}
