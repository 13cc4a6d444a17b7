//! Reads HCCL's records: collectives and their sub-tasks from a rank's events, and the summaries of them.

pub(super) mod groups;
pub(super) mod names;
pub(super) mod statistics;
pub(super) mod summary;
pub(super) mod summary_db;
pub(super) mod summary_json;
pub(super) mod tasks;
pub(super) mod trace;

use crate::model::{Orchestration, Rank};

/// What needs every file read: groups that only a name points at, and the expansion mode that was asked for.
pub(crate) fn settle(rank: &mut Rank) {
    groups::settle_groups(rank);
    let asked = match rank.setup.environment.get("HCCL_OP_EXPANSION_MODE").map(String::as_str) {
        Some("HOST" | "HOST_TS" | "HOST_ts") => Orchestration::Host,
        Some("AI_CPU" | "AICPU") => Orchestration::DeviceCpu,
        Some("AIV") => Orchestration::VectorCores,
        _ => return,
    };
    for op in &mut rank.communication.collectives {
        op.orchestration.get_or_insert(asked);
    }
}
