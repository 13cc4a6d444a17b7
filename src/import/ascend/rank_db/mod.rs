//! A rank's database, from torch_npu, MindSpore or bare msprof. Each table is scanned once and joined here.

mod calls;
mod counters;
mod device;
mod strings;
mod tasks;

pub(super) use self::counters::read as read_counters;
pub(super) use self::strings::StringTable;
pub(super) use self::tasks::Tasks;
use super::settings::metadata_entry;
use super::specs::as_id;
use super::supplies;
use crate::import::Depth;
use crate::model::{ClockSample, Part, Rank, Span};
use crate::source::{Damage, Database, InputFile, Json, SourceError};

pub(super) fn read(file: &InputFile, depth: Depth, rank: &mut Rank) -> Result<Damage, SourceError> {
    let db = Database::open(file)?;
    db.admit("TASK")?;
    let strings = StringTable::read(&db);
    read_setup(&db, file, rank);
    let launches = calls::read(&db, &strings, file, depth, rank);
    let tasks = device::read(&db, &strings, &launches, file, rank);
    super::communication::read_rank_db(&db, &strings, tasks, launches, file.path(), rank);
    read_clock(&db, file, rank);
    rank.counters_pending = !rank.kernels.is_empty() && db.has_table("TASK_PMU_INFO");
    Ok(db.finish())
}

fn read_setup(db: &Database, file: &InputFile, rank: &mut Rank) {
    db.scan("META_DATA", &["name", "value"], |row| {
        if let (Some(key), Some(value)) = (row.text(0), row.text(1)) {
            metadata_entry(&key, Json::parse(&value), file, rank);
        }
    });
    let setup = &mut rank.setup;
    db.scan("NPU_INFO", &["name"], |row| {
        setup.device.name = setup.device.name.take().max(row.text(0).map(String::from));
    });
    db.scan("HOST_INFO", &["hostUid", "hostName"], |row| {
        setup.host_id = row.text(0).map(String::from);
        setup.host_name = row.text(1).map(String::from).or(setup.host_name.take());
    });
    db.scan("STEP_TIME", &["id", "startNs", "endNs"], |row| {
        match (row.integer(0).and_then(as_id), row.integer(1), row.integer(2)) {
            (Some(id), Some(start), Some(end)) if start < end => {
                rank.steps.entry(id).or_default().host = Some(Span::new(start, end));
            }
            _ => rank.repairs.add("bad-step-row", 1),
        }
    });
}

fn read_clock(db: &Database, file: &InputFile, rank: &mut Rank) {
    let device = rank.setup.device.index;
    db.scan("AICORE_FREQ", &["deviceId", "timestampNs", "freq"], |row| {
        let on = row.integer(0).and_then(as_id);
        if let (Some(time), Some(megahertz @ 1..)) = (row.integer(1), row.integer(2).and_then(as_id))
            && (on == device || on.is_none() || device.is_none())
        {
            rank.clock.push(ClockSample { time, megahertz });
        }
    });
    if !rank.clock.is_empty() {
        supplies(rank, Part::Clock, file, "AICORE_FREQ");
    }
}
