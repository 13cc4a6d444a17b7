//! A rank's database, from torch_npu, MindSpore or bare msprof. Each table is scanned once and joined here.

mod calls;
mod collectives;
mod counters;
mod device;
pub(super) mod strings;
mod tables;
mod tasks;

use self::strings::StringTable;
use super::memory;
use super::repairs::tidy;
use super::settings::metadata_entry;
use super::specs::as_id;
use super::trace::overlap;
use crate::import::parts::{Outcome, Parts, cite};
use crate::import::signature::rank_id;
use crate::model::{ClockSample, Framework, Part, Rank, RankId, Span, reorder};
use crate::source::{Database, InputFile, Json, SourceError};

/// With `has_fallback` a damaged database is refused, since part of it is a lesser source than a whole table.
pub(super) fn read(file: &InputFile, has_fallback: bool, parts: &mut Parts) -> Outcome {
    if has_fallback && let Some(cause) = Database::open(file)?.finish().stopped {
        return Err(cause);
    }
    let (db, rank) = (Database::open(file)?, &mut parts.rank);
    db.admit("TASK")?;
    let strings = StringTable::read(&db);
    for (table, repair) in tables::missing(&db, &strings) {
        if has_fallback {
            // A view or a corrupt page also leaves a table without rows.
            return Err(db.finish().stopped.unwrap_or(SourceError::MissingTable { table }));
        }
        rank.repairs.add(repair, 1);
    }
    read_setup(&db, file, rank);
    let launches = calls::read(&db, &strings, file, rank);
    let stated = stated_ranks(&db);
    if rank.devices.is_empty() {
        let own = stated.iter().find(|(_, id)| *id == rank.id).map(|(device, _)| *device);
        rank.setup.device.index = own.or(rank.setup.device.index);
    }
    let (tasks, mut kernel_tasks) = device::read(&db, &strings, &launches, file, rank);
    for (device, id) in stated.into_iter().filter(|(_, id)| *id != rank.id) {
        rank.devices.entry(device).and_modify(|known| *known = known.or(Some(id)));
    }
    collectives::read(&db, &strings, tasks, launches, file.path(), rank);
    read_clock(&db, file, rank);
    overlap::read_db(&db, file, rank);
    rank.host.nest();
    if let Some(order) = tidy(rank) {
        reorder(&mut kernel_tasks, &order);
    }
    if !kernel_tasks.is_empty() && db.has_table(counters::TABLE) {
        parts.deferred.push(counters::defer(file.clone(), &strings, kernel_tasks));
    }
    if db.has_table(memory::db::CURVE) {
        memory::db::read_curve(&db, &strings, file, rank);
        parts.deferred.push(memory::db::defer_details(file.clone()));
    }
    Ok(db.finish())
}

/// Devices with their ranks.
fn stated_ranks(db: &Database) -> Vec<(u32, RankId)> {
    let mut stated = Vec::new();
    db.scan("RANK_DEVICE_MAP", &["deviceId", "rankId"], |row| {
        stated.extend(row.integer(0).and_then(as_id).zip(row.integer(1).and_then(rank_id)));
    });
    stated
}

fn read_setup(db: &Database, file: &InputFile, rank: &mut Rank) {
    db.scan("META_DATA", &["name", "value"], |row| {
        if let (Some(key), Some(value)) = (row.text(0), row.text(1)) {
            metadata_entry(&key, Json::parse(&value), file, rank);
        }
    });
    let setup = &mut rank.setup;
    let writers = [("ascend_pytorch", Framework::PyTorch), ("ascend_mindspore", Framework::MindSpore)];
    setup.framework = writers.into_iter().find(|(name, _)| file.name().starts_with(name)).map(|(_, it)| it);
    db.scan("NPU_INFO", &["name"], |row| {
        setup.device.name = setup.device.name.take().max(row.text(0).map(String::from));
    });
    db.scan("HOST_INFO", &["hostUid", "hostName"], |row| {
        setup.host_id = row.text(0).map(String::from);
        setup.host_name = row.text(1).map(String::from);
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
    cite(rank, Part::Clock, file.path(), "AICORE_FREQ");
}
