//! Reads HCCL's records: collectives and their sub-tasks from a rank's events, and the summaries of them.
//!
//! Several files describe the same operations, so every reader adds through [`merge::merge`], which keeps
//! one record of each.

mod cluster;
mod groups;
mod merge;
mod names;
mod rank_db;
mod statistics;
mod summary;
mod summary_db;
mod summary_json;
mod tasks;
mod trace;

pub(crate) use cluster::ClusterFiles;
pub(super) use groups::read_parallel_groups;
pub(super) use merge::add_rows;
pub(super) use rank_db::read_rank_db;
pub(super) use statistics::read_statistics;
pub(super) use summary_db::read_analysis_db;
pub(super) use summary_json::{read_matrix_json, read_times_json};
pub(super) use trace::CommunicationTracks;

use crate::model::{Orchestration, Rank};

/// What needs every file read: groups that only a name points at, and the expansion mode that was asked for.
pub(super) fn settle(rank: &mut Rank) {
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
