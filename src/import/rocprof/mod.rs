//! Reads what AMD's rocprofv3 writes for one process: its JSON, or the table of kernels that its database converts to.

mod json;
mod record;
mod table;

use super::format::{Format, Read, Role};
use super::gpu::log::{self, Reader};
use super::secrets::Secrets;
use super::signature::Signature;
use crate::model::Capability::{ContinuousSteps, CopiesAreWork, FrameworkOperators};
use crate::model::{Hardware, Part, Producer, Profiler, StreamId};
use crate::source::Database;

const ROCPROF: Producer = Producer {
    hardware: Hardware::Gpu,
    profiler: Profiler::Rocprof,
    framework: None,
    capabilities: &[FrameworkOperators, CopiesAreWork, ContinuousSteps],
};

const JSON: Reader =
    Reader { scan: json::scan, tables: ["kernel_dispatch", "memory_copy", "hip_api, marker_api"] };
const TABLE: Reader = Reader { scan: table::scan, tables: ["Start_Timestamp, End_Timestamp"; 3] };

pub(super) const FORMATS: &[Format] = &[
    Format {
        signatures: &[Signature::Json(json::clues)],
        read_for: &[Part::Kernels],
        ..Format::new(
            &ROCPROF,
            Role::Trace,
            1,
            Read::Together(|sources, parts| log::read(sources, parts, &JSON)),
        )
    },
    Format {
        signatures: &[Signature::Columns(&table::NEEDED, table::clues)],
        is_second_copy: |_| true,
        read_for: &[Part::Kernels],
        ..Format::new(
            &ROCPROF,
            Role::Trace,
            2,
            Read::Together(|sources, parts| log::read(sources, parts, &TABLE)),
        )
    },
];

/// Its database is not read, but the SQL console opens it. One table has each process's command and environment.
pub(super) static SECRETS: Secrets = Secrets {
    is_in: is_database,
    is_withheld: |table| table.starts_with("rocpd_info_process"),
    strings: None,
};

/// The names of its tables end in the run's id.
pub(super) fn is_database(db: &Database) -> bool {
    db.tables().any(|table| table.starts_with("rocpd_info_") || table.starts_with("rocpd_kernel_dispatch"))
}

/// Stream 0 is the default stream, or any where streams were not traced. Then the hardware queue tells them apart.
fn stream(stream: Option<i64>, queue: Option<i64>) -> StreamId {
    const FIRST_QUEUE: StreamId = 10_000;
    Some(log::small(stream)).filter(|&id| id != 0).unwrap_or(FIRST_QUEUE.saturating_add(log::small(queue)))
}
