//! `MEMORY_RECORD`, `NPU_MEM`, `OP_MEMORY` and `NPU_MODULE_MEM` in a rank's database. They count in bytes.

use std::sync::Arc;

use super::{ByDevice, Pool, allocation, store_allocations, store_components, store_curve};
use crate::import::ascend::rank_db::strings::{StringTable, enumeration};
use crate::import::ascend::specs::as_id;
use crate::import::memory::size;
use crate::import::parts::{Deferred, Outcome, Parts, cite};
use crate::model::{MemorySample, Part, Rank};
use crate::source::{Damage, Database, InputFile};

pub(in crate::import::ascend) const CURVE: &str = "MEMORY_RECORD";
const DEVICE: &str = "deviceId|device_id";

pub(in crate::import::ascend) fn read_curve(
    db: &Database,
    strings: &StringTable,
    file: &InputFile,
    rank: &mut Rank,
) {
    let mut rows = ByDevice::new();
    let columns = [
        "component",
        DEVICE,
        "timestamp|time_stamp",
        "totalAllocated|total_allocated",
        "totalReserved|total_reserved",
    ];
    db.scan(CURVE, &columns, |row| {
        let [component, device, time, allocated, reserved] = row.integers(0);
        let Some(pool) = strings.get(component).and_then(Pool::named) else { return };
        match (time, allocated.and_then(size), reserved.and_then(size)) {
            (Some(time), Some(allocated), Some(reserved)) => {
                rows.push(device.and_then(as_id), (pool, MemorySample { time, allocated, reserved }));
            }
            _ => rank.repairs.add("bad-memory-event", 1),
        }
    });
    db.scan("NPU_MEM", &["type", DEVICE, "hbm", "ddr"], |row| {
        let [kind, device, hbm, ddr] = row.integers(0);
        if strings.get(kind).and_then(Pool::named) == Some(Pool::Process) {
            let reserved = [hbm, ddr].into_iter().flatten().filter_map(size).sum();
            rows.push(
                device.and_then(as_id),
                (Pool::Process, MemorySample { reserved, ..MemorySample::default() }),
            );
        }
    });
    store_curve(rank, rows);
    cite(rank, Part::Memory, file.path(), CURVE);
}

/// The curve alone, of a rank whose events are not read.
pub(in crate::import::ascend) fn glance(file: &InputFile, parts: &mut Parts) -> Outcome {
    let db = Database::open(file)?;
    if db.has_table(CURVE) {
        read_curve(&db, &StringTable::read(&db), file, &mut parts.rank);
    }
    Ok(db.finish())
}

pub(in crate::import::ascend) fn defer_details(file: InputFile) -> Deferred {
    Arc::new(move |parts| {
        let outcome = read_details(&file, &mut parts.rank);
        // The first pass has reported on the file, and only damage changes that.
        if outcome != Ok(Damage::default()) {
            parts.outcomes.push((file.clone(), outcome));
        }
    })
}

fn read_details(file: &InputFile, rank: &mut Rank) -> Outcome {
    let db = Database::open(file)?;
    let (strings, mut rows) = (StringTable::read(&db), ByDevice::new());
    db.scan(
        "OP_MEMORY",
        &["name", DEVICE, "size", "allocationTime|allocation_time", "releaseTime|release_time"],
        |row| {
            let [name, device, bytes, start, end] = row.integers(0);
            let operator = strings.get(name).map(|name| rank.strings.intern(name));
            match bytes.and_then(|bytes| allocation(size(bytes.saturating_abs())?, start, end, operator)) {
                Some(allocation) => rows.push(device.and_then(as_id), allocation),
                None => rank.repairs.add("bad-memory-event", 1),
            }
        },
    );
    store_allocations(rank, rows);
    cite(rank, Part::Allocations, file.path(), "OP_MEMORY");

    let (modules, mut rows) =
        (enumeration(&db, "ENUM_MODULE", |name| Some(name.to_owned())), ByDevice::new());
    db.scan("NPU_MODULE_MEM", &["moduleId", DEVICE, "totalReserved"], |row| {
        let [module, device, bytes] = row.integers(0);
        if let (Some(name), Some(bytes @ 1..)) =
            (module.and_then(|id| modules.get(&id)), bytes.and_then(size))
        {
            rows.push(device.and_then(as_id), (rank.strings.intern(name), bytes));
        }
    });
    store_components(rank, rows);
    cite(rank, Part::MemoryComponents, file.path(), "NPU_MODULE_MEM");
    Ok(db.finish())
}
