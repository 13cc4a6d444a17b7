//! The rules about waiting and transfer, and what they share.

pub(super) mod bandwidth_contention;
mod co_stragglers;
pub(super) mod communication_mode;
pub(super) mod congestion;
pub(super) mod data_imbalance;
mod deep_dive;
pub(super) mod expert_imbalance;
pub(super) mod exposed_communication;
mod extra_work;
mod gate;
mod late_cause;
pub(super) mod late_rank;
mod late_start;
mod leads;
pub(super) mod misaligned_transfer;
mod on_time;
pub(super) mod pipeline_bubble;
pub(super) mod pipeline_imbalance;
pub(super) mod relay;
pub(super) mod retry;
pub(super) mod slow_link;
pub(super) mod small_packets;
mod transfer_draft;

pub(crate) use deep_dive::DeepDive;
pub(crate) use leads::{Leads, idlest};

use super::wording::missing_data;
use crate::analysis::communication::Record;
use crate::analysis::communication::labels::{awaited, group_label};
use crate::analysis::statistics::ratio;
use crate::model::{Carrier, Span};
use crate::rules::prelude::*;

/// The rows of a finding's table.
const MOST_ROWS: usize = 8;

fn time(nanos: f64) -> Value {
    Value::Duration(nanos / 1000.0)
}

fn share_of(part: f64, whole: f64) -> Value {
    ratio(part.min(whole), whole).map_or(Value::Unknown, Value::Ratio)
}

/// Evidence from the first of `parts` that `rank` has.
fn cited(job: &Job, rank: RankId, parts: &[Part], evidence: Evidence) -> Evidence {
    evidence.with_origin(
        job.digest(rank).and_then(|digest| parts.iter().find_map(|part| digest.origins.get(part))),
    )
}

const OP_TIMES: &[Part] =
    &[Part::Collectives, Part::CollectiveSummaries, Part::CollectiveTotals, Part::Kernels];

/// Where the times of operations with this carrier are recorded.
fn op_times(carrier: Carrier) -> &'static [Part] {
    match carrier {
        Carrier::Library | Carrier::CustomKernel => OP_TIMES,
        Carrier::ComputeKernel | Carrier::FusedGemm => &[Part::Kernels],
        Carrier::Host => &[Part::HostCalls],
    }
}

const STEP_TIMES: &[Part] = &[Part::StepTotals, Part::Kernels];

/// What a profile lacks, in the words of its profiler.
fn missing(job: &Job, what: &str) -> NoFinding {
    missing_data(&format!("communication.need.{what}"), job.profiler())
}

/// Refuses a job that does not communicate, or whose input does not show whether it does.
fn need_communication(job: &Job) -> Result<(), NoFinding> {
    let cluster = &job.cluster;
    if cluster.communicates() {
        return Ok(());
    }
    let is_timed = cluster.links.is_empty() && cluster.ranks.iter().any(|view| view.computing.is_some());
    Err(if is_timed {
        NoFinding::NotApplicable(text!("communication.need.none"))
    } else {
        missing(job, "collectives")
    })
}

fn need_collectives(job: &Job) -> Result<(), NoFinding> {
    need_communication(job)?;
    if job.cluster.records.is_empty() { Err(missing(job, "collectives")) } else { Ok(()) }
}

/// The few of `rank`'s records with the largest positive measure, largest first.
fn top<'a>(job: &'a Job, rank: RankId, measure: impl Fn(&Record) -> Option<f64>) -> Vec<&'a Record<'a>> {
    let measured =
        job.cluster.records_on_rank(rank).iter().filter_map(|record| Some((measure(record)?, record)));
    let mut records: Vec<_> = measured.filter(|(measure, _)| *measure > 0.0).collect();
    records.sort_by(|a, b| b.0.total_cmp(&a.0));
    records.into_iter().take(MOST_ROWS).map(|(_, record)| record).collect()
}

fn events(job: &Job, records: Vec<&Record>) -> Vec<(RankId, Span)> {
    records.into_iter().filter_map(|record| job.cluster.event(record)).collect()
}

fn step_cell(record: &Record) -> Value {
    record.step.map_or(Value::Unknown, |step| Value::Id(step.into()))
}
