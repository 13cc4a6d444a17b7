//! What the SQL console shows of an export.
//!
//! Nsight keeps the job's environment, command line and output, some of it among the kernels' names in `StringIds`.
//! New releases add tables, so only those that are known to hold measurements are shown.

use std::collections::BTreeSet;

use super::STRINGS;
use crate::import::secrets::{PublicStrings, Secrets};
use crate::source::Database;

pub(in crate::import) static SECRETS: Secrets =
    Secrets { is_in, is_withheld, strings: Some(PublicStrings { table: STRINGS, rows: names_of_events }) };

/// How their names start.
const SHOWN: [&str; 20] = [
    "CUPTI_ACTIVITY_KIND_",
    "NVTX_",
    "ENUM_",
    "CUDA_",
    "CUBLAS_",
    "CUDNN_",
    "MPI_",
    "OSRT_API",
    "GPU_METRICS",
    "GPU_CONTEXT_SWITCH_EVENTS",
    "PROFILER_OVERHEAD",
    "SCHED_EVENTS",
    "COMPOSITE_EVENTS",
    "SAMPLING_CALLCHAINS",
    "ThreadNames",
    "ANALYSIS_DETAILS",
    "TARGET_INFO_GPU",
    "TARGET_INFO_CUDA_",
    "TARGET_INFO_SESSION_START_TIME",
    "sqlite_stat1",
];
const NAME_COLUMNS: [&str; 6] = ["demangledName", "shortName", "mangledName", "nameId", "textId", "symbol"];

fn is_in(db: &Database) -> bool {
    let own = [STRINGS, "TARGET_INFO_SYSTEM_ENV", "META_DATA_CAPTURE", "META_DATA_EXPORT", "ProcessStreams"];
    own.iter().any(|table| db.has_table(table))
}

fn is_withheld(table: &str) -> bool {
    !SHOWN.iter().any(|start| table.starts_with(start))
}

fn names_of_events(db: &Database) -> Vec<(i64, String)> {
    let mut ids = BTreeSet::new();
    for table in db.tables().filter(|table| !is_withheld(table)) {
        if db.columns(table).iter().any(|column| NAME_COLUMNS.contains(&column.as_str())) {
            db.scan(table, &NAME_COLUMNS, |row| ids.extend(row.integers::<6>(0).into_iter().flatten()));
        }
    }
    let mut names = db.texts(STRINGS, "value");
    ids.into_iter().filter_map(|id| Some((id, names.get(Some(id))?))).collect()
}
