//! `TASK_PMU_INFO`: some 25 rows a kernel, so it is read last and only for the ranks examined.

use std::ops::ControlFlow;

use crate::import::ascend::counter_names::Metric;
use crate::import::ascend::supplies;
use crate::import::id_map::IdMap;
use crate::model::{Counter, KernelId, Part, Rank, RowId};
use crate::source::{Damage, Database, InputFile, SourceError};

pub(in crate::import::ascend) fn read(file: &InputFile, rank: &mut Rank) -> Result<Damage, SourceError> {
    let db = Database::open(file)?;
    let (mut metrics, mut places) = (Vec::new(), IdMap::default());
    db.scan("STRING_IDS", &["id", "value"], |row| {
        if let Some((id, metric)) =
            row.integer(0).zip(row.text(1).and_then(|name| Metric::named(&name, rank)))
        {
            places.insert(id, metrics.len());
            metrics.push(metric);
        }
    });
    let mut first_runs: IdMap<KernelId> = IdMap::default();
    first_runs.reserve_dense(db.expected_rows("TASK"));
    let mut replays = Vec::new();
    for (index, task) in std::mem::take(&mut rank.counter_keys).into_iter().enumerate() {
        match first_runs.get(task) {
            Some(first) => replays.push((first, KernelId::from_index(index))),
            None => first_runs.insert(task, KernelId::from_index(index)),
        }
    }
    // These rows take no memory of their own, so the row limit does not apply.
    db.visit("TASK_PMU_INFO", &["name", "globalTaskId", "value"], &mut |row| {
        if let Some(place) = row.integer(0).and_then(|name| places.get(name))
            && let Some(kernel) = row.integer(1).and_then(|task| first_runs.get(task))
            && let Some(value) = row.float(2)
        {
            metrics[place].record(rank, kernel, value);
        }
        ControlFlow::Continue(())
    });
    // Replays of a graph share a task id, so their rows cannot be told apart.
    let recorded: Vec<Counter> = rank.counters.recorded().collect();
    for &counter in &recorded {
        let slot = rank.counters.slot(counter);
        for &(first, replay) in &replays {
            if let Some(value) = rank.counters.get(first, counter) {
                rank.counters.raise(replay, slot, value);
            }
        }
    }
    if !recorded.is_empty() {
        supplies(rank, Part::Counters, file, "TASK_PMU_INFO");
    }
    Ok(db.finish())
}
