//! Why the device is idle. Each cause takes its share, and `host-bound` keeps the rest.

pub(super) mod allocator_churn;
pub(super) mod autotuning;
pub(super) mod callers;
mod cause;
pub(super) mod data_loading;
pub(super) mod debug_mode;
pub(super) mod environment;
pub(super) mod garbage_collection;
pub(super) mod graph_break;
pub(super) mod graph_miss;
pub(super) mod graph_overhead;
pub(super) mod host_bound;
pub(super) mod host_device_copy;
pub(super) mod host_stall;
pub(super) mod host_sync;
mod launchers;
pub(super) mod python_loop;
pub(super) mod runtime_compile;
pub(super) mod serial_devices;

use crate::analysis::intervals::Intervals;
use crate::rules::prelude::*;

/// A finding on one rank's idle time, titled `key`, or `{key}-job` if the other ranks idle too.
fn idle_draft(key: &str, confidence: Confidence, rank: RankId, idle: Nanos, count: usize) -> Draft {
    let time = Value::nanos(idle.max(0));
    let title = text!(key, rank = Value::Rank(rank), time = time.clone(), count = count);
    Draft {
        job_title: Some(text!(format!("{key}-job"), time = time)),
        ..Draft::new(title, confidence, rank, idle)
    }
}

/// A fix that takes calls away may leave a little of their time.
const MOST_OF_IT: f32 = 0.8;

/// The host no longer waits in these stretches, and this share of its work and of what it launches in them goes.
fn without(spans: &Intervals, share: f32) -> Vec<Edit> {
    vec![Edit::Host(spans.clone(), share), Edit::Waits(spans.clone()), Edit::Issued(spans.clone(), share)]
}

/// Refuses a rank whose gaps are not known to be idle time.
fn need_gaps(facts: &RankFacts, claims: &Claims) -> Result<(), NoFinding> {
    let are_real = facts.idle_causes().has_gaps && !claims.on(facts.rank.id).idle_unreal;
    if are_real { Ok(()) } else { Err(NoFinding::MissingData(text!("host-bound.unreal"))) }
}

/// These gaps close, whether the host or the device's own latency made them.
pub(super) fn closing(gaps: &Intervals, share: f32) -> [Edit; 2] {
    [Edit::Host(gaps.clone(), share), Edit::Gaps(gaps.clone(), share)]
}
