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
pub(crate) use groups::{read_parallel_groups, settle_groups};
pub(crate) use merge::add_rows;
pub(crate) use rank_db::{DeviceTask, read_rank_db};
pub(crate) use statistics::read_statistics;
pub(crate) use summary_db::read_analysis_db;
pub(crate) use summary_json::{read_matrix_json, read_times_json};
pub(crate) use trace::CommunicationTrack;
