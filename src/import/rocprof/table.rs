//! `*_kernel_trace.csv`, which has the kernels and nothing else.

use rustc_hash::FxHashMap;

use crate::import::gpu::log::{Log, Queue, small};
use crate::import::parts::Outcome;
use crate::import::signature::Clues;
use crate::source::{InputFile, Table};

/// A table of counters has these too, apart from `Kind`.
pub(super) const NEEDED: [&str; 6] =
    ["Agent_Id", "Start_Timestamp", "End_Timestamp", "Kernel_Name", "Queue_Id", "Kind"];

/// `Agent 2`, `GPU 0` or a bare number.
fn agent(text: Option<&str>) -> Option<i64> {
    text?.rsplit(' ').next()?.parse().ok()
}

pub(super) fn clues(table: &mut Table) -> Clues {
    let [device, start, ..] = table.columns(NEEDED);
    let Some(row) = table.next_row() else { return Clues::default() };
    let device = agent(row.text(device)).map(|device| (String::new(), device));
    Clues { device, moment: row.integer(start), ..Clues::default() }
}

pub(super) fn scan(file: &InputFile, log: &mut Log) -> Outcome {
    let mut table = Table::open(file, &NEEDED)?;
    let ([device, start, end, name, queue, _], stream) =
        (table.columns(NEEDED), table.column(&["Stream_Id"]));
    let mut kernels = FxHashMap::default();
    log.header.is_amd = true;
    while let Some(row) = table.next_row() {
        let Some(span) = log.span([row.integer(start), row.integer(end)]) else { continue };
        let name = row.text(name);
        let task =
            *kernels.entry(log.strings.intern(name.unwrap_or_default())).or_insert_with(|| log.kernel(name));
        let stream = super::stream(row.integer(stream), row.integer(queue));
        log.add_task(Queue { process: 0, device: small(agent(row.text(device))), stream }, span, task, None);
    }
    Ok(table.finish())
}
