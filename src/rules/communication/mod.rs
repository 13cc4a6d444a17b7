//! The rules about waiting and transfer, and what they share.

pub(super) mod bandwidth_contention;
mod co_stragglers;
pub(super) mod communication_mode;
pub(super) mod congestion;
mod deep_dive;
pub(super) mod expert_imbalance;
pub(super) mod exposed_communication;
mod fault;
mod gate;
mod late_cause;
pub(super) mod late_rank;
pub(super) mod lateness;
mod leads;
pub(super) mod misaligned_transfer;
pub(super) mod pipeline;
mod slow_pairs;
mod thresholds;
pub(super) mod transfers;

pub(super) mod pipeline_imbalance;
pub(super) mod relay;
pub(super) mod retry;
pub(super) mod slow_link;
pub(super) mod small_packets;
mod transfer_draft;

pub(crate) use deep_dive::DeepDive;
pub(crate) use leads::{Leads, idlest};

use super::wording::missing_data;
use super::{Draft, NoFinding};
use crate::analysis::communication::Record;
use crate::analysis::communication::labels::{awaited, group_label};
use crate::analysis::statistics::ratio;
use crate::finding::Evidence;
use crate::model::{Nanos, Part, RankId};
use crate::rules::job::Job;
use crate::text::{Value, text};

/// The rows of a finding's table.
const MOST_ROWS: usize = 8;

fn time(nanos: f64) -> Value {
    Value::Duration(nanos / 1000.0)
}

fn share_of(part: f64, whole: f64) -> Value {
    ratio(part, whole).map_or(Value::Unknown, Value::Ratio)
}

/// Evidence from the first of `parts` that `rank` has.
fn cited(job: &Job, rank: RankId, parts: &[Part], evidence: Evidence) -> Evidence {
    let origins = job.digest(rank).map(|digest| &digest.origins);
    match origins.and_then(|origins| Some((origins, *parts.iter().find(|part| origins.contains_key(part))?)))
    {
        Some((origins, part)) => evidence.citing(origins, part),
        None => evidence,
    }
}

const OP_TIMES: &[Part] =
    &[Part::Collectives, Part::CollectiveSummaries, Part::CollectiveTotals, Part::Kernels];
const STEP_TIMES: &[Part] = &[Part::StepTotals, Part::Kernels];

/// What a profile lacks, in the words of its profiler.
fn missing(job: &Job, what: &str) -> NoFinding {
    missing_data(&format!("communication.need.{what}"), job.profiler())
}

/// Refuses a job that does not communicate, or whose input does not show whether it does.
fn need_communication(job: &Job) -> Result<(), NoFinding> {
    let ranks = || job.cluster.ranks.iter();

    match () {
        () if job.cluster.communicates() => Ok(()),
        () if job.cluster.links.is_empty() && ranks().any(|view| view.computing.is_some()) => {
            Err(NoFinding::NotApplicable(text!("communication.need.none")))
        }
        () => Err(missing(job, "collectives")),
    }
}

fn need_collectives(job: &Job) -> Result<(), NoFinding> {
    need_communication(job)?;
    if job.cluster.records.is_empty() { Err(missing(job, "collectives")) } else { Ok(()) }
}

/// The few records with the largest measure, largest first.
fn top<'a, 'b>(
    records: impl Iterator<Item = &'a Record<'b>>,
    measure: impl Fn(&Record) -> f64,
) -> Vec<&'a Record<'b>> {
    let mut records: Vec<_> = records.filter(|record| measure(record) > 0.0).collect();
    records.sort_by(|a, b| measure(b).total_cmp(&measure(a)));
    records.truncate(MOST_ROWS);
    records
}

fn step_cell(record: &Record) -> Value {
    record.op.step.map_or(Value::Unknown, |step| Value::Id(step.into()))
}

/// Claims the same time on every rank, since ranks that meet in collectives all lose it.
fn claim_everywhere(job: &Job, draft: &mut Draft) {
    let impact: Nanos = draft.impact;
    draft.claim.communication = job.digests.iter().map(|digest| (digest.id, impact)).collect();
}
