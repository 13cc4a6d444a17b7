//! Reads what CANN's profiler writes for Ascend devices, by itself or through torch_npu or MindSpore.

mod cluster;
mod column_names;
mod communication;
mod counter_names;
mod formats;
mod hardware;
mod host_calls;
mod kernel_table;
#[cfg(feature = "cli")]
pub(super) mod listing;
mod memory;
mod op_profile;
mod operators;
mod rank_db;
mod repairs;
mod settings;
mod signatures;
mod specs;
mod statistics;
mod step_totals;
mod task_time;
mod total_rows;
mod trace;

pub(super) use self::communication::names::kind as collective_kind;
pub(super) use self::formats::{FORMATS, KERNEL_DETAILS, MSPROF, PROFILER_INFO};
pub(super) use self::operators::is_standard_operator;
