//! `TASK_PMU_INFO`: some 25 rows a kernel, so it is read last and only for the ranks examined.

use std::ops::ControlFlow;

use crate::import::ascend::counter_names::Metric;
use crate::import::ascend::supplies;
use crate::import::id_map::IdMap;
use crate::model::{Counter, KernelId, Part, Rank};
use crate::source::{Damage, Database, InputFile, SourceError};

pub(in crate::import::ascend) fn read(file: &InputFile, rank: &mut Rank) -> Result<Damage, SourceError> {
    let db = Database::open(file)?;
    let mut metrics = IdMap::default();
    db.scan("STRING_IDS", &["id", "value"], |row| {
        metrics
            .extend(row.integer(0).zip(row.text(1).and_then(|name| Metric::named(&name, &mut rank.strings))));
    });
    let mut first_runs: IdMap<KernelId> = IdMap::default();
    let mut replays = Vec::new();
    for (id, kernel) in rank.kernels.iter() {
        match first_runs.get(kernel.task as i64) {
            Some(first) => replays.push((first, id)),
            None => first_runs.insert(kernel.task as i64, id),
        }
    }
    // These rows take no memory of their own, so the row limit does not apply.
    db.scan_until("TASK_PMU_INFO", &["name", "globalTaskId", "value"], |row| {
        if let Some(metric) = row.integer(0).and_then(|name| metrics.get(name))
            && let Some(kernel) = row.integer(1).and_then(|task| first_runs.get(task))
            && let Some(value) = row.float(2)
        {
            metric.record(rank, kernel, value);
        }
        ControlFlow::Continue(())
    });
    // Replays of a graph share a task id, so their rows cannot be told apart.
    let recorded: Vec<Counter> = rank.counters.recorded().collect();
    for &counter in &recorded {
        for &(first, replay) in &replays {
            if let Some(value) = rank.counters.get(first, counter) {
                rank.counters.raise(replay, counter, value);
            }
        }
    }
    if !recorded.is_empty() {
        supplies(rank, Part::Counters, file, "TASK_PMU_INFO");
    }
    Ok(db.finish())
}
