//! Reads the SQLite export of NVIDIA's Nsight Systems. Any of its tables and most of their columns can be absent.

mod device;
mod host;
mod payloads;
mod secrets;
mod session;
mod waits;

pub(super) use self::secrets::SECRETS;
use super::format::{Format, Read, Role};
use super::gpu::log::{self, Log, Reader, Thread};
use super::parts::Outcome;
use super::signature::Signature;
use crate::model::Capability::{ContinuousSteps, CopiesAreWork, FrameworkOperators, ShardPayloads};
use crate::model::{Hardware, Part, Producer, Profiler};
use crate::source::{Database, InputFile, SourceError};

const STRINGS: &str = "StringIds";
const KERNELS: &str = "CUPTI_ACTIVITY_KIND_KERNEL";
const COPIES: &str = "CUPTI_ACTIVITY_KIND_MEMCPY";
const RUNTIME: &str = "CUPTI_ACTIVITY_KIND_RUNTIME";
const RANGES: &str = "NVTX_EVENTS";

const NSIGHT: Producer = Producer {
    hardware: Hardware::Gpu,
    profiler: Profiler::Nsight,
    framework: None,
    capabilities: &[FrameworkOperators, CopiesAreWork, ContinuousSteps, ShardPayloads],
};

const READER: Reader = Reader { scan, tables: [KERNELS, COPIES, "CUPTI_ACTIVITY_KIND_RUNTIME, NVTX_EVENTS"] };

pub(super) const FORMATS: &[Format] = &[Format {
    names: &[("", ".sqlite")],
    signatures: &[Signature::Tables(&[STRINGS, KERNELS, RUNTIME], session::clues)],
    read_for: &[Part::Kernels],
    sql_name: Some("rank{}"),
    ..Format::new(
        &NSIGHT,
        Role::Trace,
        1,
        Read::Together(|sources, parts| log::read(sources, parts, &READER)),
    )
}];

fn scan(file: &InputFile, log: &mut Log) -> Outcome {
    let db = Database::open(file)?;
    if !db.has_table(STRINGS) {
        return Err(db.finish().stopped.unwrap_or(SourceError::MissingTable { table: STRINGS }));
    }
    [KERNELS, RUNTIME, RANGES].into_iter().try_for_each(|table| db.admit(table))?;
    let mut names = db.texts(STRINGS, "value");
    session::describe(&db, log);
    host::ranges(&db, &mut names, log);
    host::runtime_calls(&db, &mut names, log);
    host::overhead(&db, &mut names, log);
    device::read(&db, &mut names, log);
    waits::read(&db, log);
    drop(names);
    Ok(db.finish())
}

/// A `globalTid` or a `globalPid` has the process in bits 24 to 47, and the thread below them.
fn thread(global: Option<i64>) -> Thread {
    const MASK: i64 = (1 << 24) - 1;
    global.map_or((0, 0), |global| (global >> 24 & MASK, global & MASK))
}
