//! `memory_record.csv`, `operator_memory.csv` and `npu_module_mem.csv`. Their units are powers of two.

use std::sync::Arc;

use super::{ByDevice, Pool, allocation, store_allocations, store_components, store_curve};
use crate::import::memory::size;
use crate::import::parts::{Parts, cite};
use crate::model::{MemorySample, Nanos, Part, Rank};
use crate::source::{Column, InputFile, Row, Table, Timestamp};

const DEVICE: &[&str] = &["Device Type", "Device", "Device_id"];
const TIME: &str = "Timestamp(us)";

/// A column of sizes. The frameworks write MB where msprof writes KB.
#[derive(Clone, Copy)]
struct Sizes(Column, f64);

impl Sizes {
    fn of(table: &Table, name: &str) -> Self {
        let in_unit = |(unit, bytes)| Self(table.column(&[&format!("{name}({unit})")]), bytes);
        let [kilobytes, megabytes] = [("KB", 1024.0), ("MB", 1024.0 * 1024.0)].map(in_unit);
        if kilobytes.0.is_present() { kilobytes } else { megabytes }
    }

    /// Early releases give a negative size to a block of which only the release was seen.
    fn get(self, row: &Row) -> Option<u64> {
        size((row.float(self.0)?.abs() * self.1).round() as i64)
    }
}

/// Reads `NPU:4`.
fn device(row: &Row, column: Column) -> Option<u32> {
    row.text(column)?.rsplit(':').next()?.parse().ok()
}

fn time(row: &Row, column: Column) -> Option<Nanos> {
    if let Timestamp::Nanos(time) = row.timestamp(column) { Some(time) } else { None }
}

/// Reads the slices of one table, and returns the first one's path.
fn each_table<'a>(
    files: &'a [InputFile],
    header: &[&str],
    parts: &mut Parts,
    mut read: impl FnMut(&mut Table, &mut Rank),
) -> &'a str {
    for file in files {
        let outcome = Table::open(file, header).map(|mut table| {
            read(&mut table, &mut parts.rank);
            table.finish()
        });
        parts.outcomes.push((file.clone(), outcome));
    }
    files.first().map_or("", InputFile::path)
}

pub(in crate::import::ascend) fn read_curve(files: Vec<InputFile>, parts: &mut Parts) {
    let (mut rows, mut untimed) = (ByDevice::new(), false);
    let path = each_table(&files, &["Component", TIME], parts, |table, rank| {
        let ([component, at], on) = (table.columns(["Component", TIME]), table.column(DEVICE));
        let [allocated, reserved] = ["Total Allocated", "Total Reserved"].map(|name| Sizes::of(table, name));
        while let Some(row) = table.next_row() {
            let Some(pool) = row.text(component).and_then(Pool::named) else { continue };
            let is_destroyed = matches!(row.timestamp(at), Timestamp::Destroyed);
            let time = time(&row, at).or(is_destroyed.then_some(0));
            let allocated = allocated.get(&row).or((pool == Pool::Process).then_some(0));
            let (Some(time), Some(allocated), Some(reserved)) = (time, allocated, reserved.get(&row)) else {
                rank.repairs.add("bad-memory-event", 1);
                continue;
            };
            untimed |= is_destroyed;
            rows.push(device(&row, on), (pool, MemorySample { time, allocated, reserved }));
        }
    });
    store_curve(&mut parts.rank, rows);
    if untimed {
        parts
            .rank
            .memory
            .samples
            .iter_mut()
            .zip(1..)
            .for_each(|(sample, number)| sample.time = number * 1000);
        parts.rank.memory.untimed = true;
    }
    cite(&mut parts.rank, Part::Memory, path, "Total Allocated, Total Reserved");
}

/// The table waits for the pass over the ranks that are examined, unless it must also give the curve.
pub(in crate::import::ascend) fn offer_allocations(files: Vec<InputFile>, parts: &mut Parts) {
    if parts.known.wants(Part::Memory) {
        read_allocations(&files, parts);
    } else {
        defer(files, Part::Allocations, parts, read_allocations);
    }
}

pub(in crate::import::ascend) fn offer_components(files: Vec<InputFile>, parts: &mut Parts) {
    defer(files, Part::MemoryComponents, parts, read_components);
}

fn defer(files: Vec<InputFile>, part: Part, parts: &mut Parts, read: fn(&[InputFile], &mut Parts)) {
    parts.deferred.push(Arc::new(move |parts| {
        if parts.known.wants(part) {
            read(&files, parts);
        }
    }));
}

fn read_allocations(files: &[InputFile], parts: &mut Parts) {
    const COLUMNS: [&str; 4] = ["Name", "Allocation Time(us)", "Release Time(us)", "Duration(us)"];
    let (mut rows, mut samples, lacks_curve) =
        (ByDevice::new(), ByDevice::new(), parts.known.wants(Part::Memory));
    let path = each_table(files, &COLUMNS, parts, |table, rank| {
        let ([name, start, end, duration], on) = (table.columns(COLUMNS), table.column(DEVICE));
        let bytes = Sizes::of(table, "Size");
        let totals = ["Allocation", "Release"].map(|moment| {
            ["Allocated", "Reserved"].map(|total| Sizes::of(table, &format!("{moment} Total {total}")))
        });
        while let Some(row) = table.next_row() {
            let (start, operator) = (time(&row, start), row.text(name).map(|name| rank.strings.intern(name)));
            let end = time(&row, end).or_else(|| start?.checked_add(row.micros_as_ns(duration)?));
            for (time, [allocated, reserved]) in [start, end].into_iter().zip(totals).filter(|_| lacks_curve)
            {
                if let (Some(time), Some(allocated), Some(reserved)) =
                    (time, allocated.get(&row), reserved.get(&row))
                {
                    let is_engines = row.text(name).is_some_and(|name| name.starts_with("cann::"));
                    let pool = if is_engines { Pool::GraphEngine } else { Pool::Framework };
                    samples.push(device(&row, on), (pool, MemorySample { time, allocated, reserved }));
                }
            }
            match bytes.get(&row).and_then(|bytes| allocation(bytes, start, end, operator)) {
                Some(allocation) => rows.push(device(&row, on), allocation),
                None => rank.repairs.add("bad-memory-event", 1),
            }
        }
    });
    store_curve(&mut parts.rank, samples);
    store_allocations(&mut parts.rank, rows);
    cite(&mut parts.rank, Part::Memory, path, "Allocation Total Allocated, Allocation Total Reserved");
    cite(&mut parts.rank, Part::Allocations, path, "Size, Allocation Time, Release Time");
}

fn read_components(files: &[InputFile], parts: &mut Parts) {
    let mut rows = ByDevice::new();
    let path = each_table(files, &["Component", TIME], parts, |table, rank| {
        let (name, on) = (table.column(&["Component"]), table.column(DEVICE));
        let reserved = Sizes::of(table, "Total Reserved");
        while let Some(row) = table.next_row() {
            match row.text(name).zip(reserved.get(&row)) {
                Some((_, 0)) => {}
                Some((name, bytes)) => rows.push(device(&row, on), (rank.strings.intern(name), bytes)),
                None => rank.repairs.add("bad-memory-event", 1),
            }
        }
    });
    store_components(&mut parts.rank, rows);
    cite(&mut parts.rank, Part::MemoryComponents, path, "Total Reserved");
}
