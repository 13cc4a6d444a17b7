//! `TASK_PMU_INFO`: some 25 rows a kernel, so it is read last and only for the ranks examined.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::strings::StringTable;
use crate::import::ascend::counter_names::{Metric, is_metric};
use crate::import::id_map::IdMap;
use crate::import::parts::{Deferred, Outcome, cite};
use crate::model::{Counter, KernelId, Part, Rank, RowId};
use crate::source::{Damage, Database, InputFile};

pub(super) const TABLE: &str = "TASK_PMU_INFO";

/// `kernel_tasks` has each kernel's `globalTaskId`.
pub(super) fn defer(file: InputFile, strings: &StringTable, kernel_tasks: Vec<i64>) -> Deferred {
    let metrics = strings.0.iter().filter(|(_, name)| is_metric(name));
    let names: BTreeMap<i64, Box<str>> = metrics.map(|(id, name)| (*id, name.clone())).collect();
    Arc::new(move |parts| {
        let outcome = read(&file, &names, &kernel_tasks, &mut parts.rank);
        // The first pass has reported on the file, and only damage changes that.
        if outcome != Ok(Damage::default()) {
            parts.outcomes.push((file.clone(), outcome));
        }
    })
}

fn read(file: &InputFile, names: &BTreeMap<i64, Box<str>>, kernel_tasks: &[i64], rank: &mut Rank) -> Outcome {
    let db = Database::open(file)?;
    let mut metrics = IdMap::default();
    metrics.extend(names.iter().filter_map(|(id, name)| Some((*id, Metric::named(name, rank)?))));
    let mut first_runs: IdMap<KernelId> = IdMap::default();
    first_runs.reserve(db.expected_rows("TASK"));
    let mut replays = Vec::new();
    for (index, &task) in kernel_tasks.iter().enumerate() {
        match first_runs.get(task) {
            Some(first) => replays.push((first, KernelId::from_index(index))),
            None => first_runs.insert(task, KernelId::from_index(index)),
        }
    }
    // These rows take no memory of their own, so the row limit does not apply.
    db.visit(TABLE, &["name", "globalTaskId", "value"], &mut |row| {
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
        let slot = rank.counters.slot(counter);
        for &(first, replay) in &replays {
            if let Some(value) = rank.counters.get(first, counter) {
                rank.counters.raise(replay, slot, value);
            }
        }
    }
    cite(rank, Part::Counters, file.path(), TABLE);
    Ok(db.finish())
}
