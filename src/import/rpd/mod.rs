//! Reads the rpd files of AMD's rocmProfileData. Its tables start with `rocpd_`, but it is not rocprofv3's database.

mod device;
mod host;

use super::format::{Format, Read, Role};
use super::gpu::log::{self, Log, Reader};
use super::parts::Outcome;
use super::signature::{Clues, Signature};
use crate::model::Capability::{ContinuousSteps, CopiesAreWork, FrameworkOperators};
use crate::model::{Hardware, Part, Producer, Profiler};
use crate::source::{Database, InputFile, SourceError};

const STRINGS: &str = "rocpd_string";
const TASKS: &str = "rocpd_op";
const CALLS: &str = "rocpd_api";

const RPD: Producer = Producer {
    hardware: Hardware::Gpu,
    profiler: Profiler::Rpd,
    framework: None,
    capabilities: &[FrameworkOperators, CopiesAreWork, ContinuousSteps],
};

const READER: Reader = Reader { scan, tables: [TASKS, TASKS, CALLS] };

pub(super) const FORMATS: &[Format] = &[Format {
    names: &[("", ".rpd")],
    signatures: &[Signature::Tables(&[TASKS, CALLS], |_| Clues::default())],
    read_for: &[Part::Kernels],
    sql_name: Some("rank{}"),
    ..Format::new(&RPD, Role::Trace, 1, Read::Together(|sources, parts| log::read(sources, parts, &READER)))
}];

fn scan(file: &InputFile, log: &mut Log) -> Outcome {
    let db = Database::open(file)?;
    if !db.has_table(STRINGS) {
        return Err(db.finish().stopped.unwrap_or(SourceError::MissingTable { table: STRINGS }));
    }
    log.header.is_amd = true;
    let launches = host::read(&db, log);
    device::read(&db, &launches, log);
    Ok(db.finish())
}
