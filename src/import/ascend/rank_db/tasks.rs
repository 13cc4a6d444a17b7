//! When each row of `TASK` ran, kept for the sub-tasks of collectives, which have no times of their own.

use crate::import::id_map::IdMap;
use crate::model::{Nanos, RowId, Span, Spans, row_id};

row_id!(RunId);

/// Stands for a task without a type.
const UNTYPED: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Tasks {
    spans: Spans,
    /// The string id of `taskType`.
    types: Vec<u32>,
    /// By `globalTaskId`.
    first_runs: IdMap<RunId>,
    /// Replays of a graph repeat an id. Once finished, this has every run of those ids, in order.
    repeated: Vec<(i64, RunId)>,
}

impl Tasks {
    pub fn reserve(&mut self, count: usize) {
        self.spans.reserve(count);
        self.first_runs.reserve(count);
        let _ = self.types.try_reserve(count);
    }

    pub fn add(&mut self, id: i64, span: Span, task_type: Option<u32>) {
        let run = RunId::from_index(self.types.len());
        self.spans.push(span);
        self.types.push(task_type.unwrap_or(UNTYPED));
        match self.first_runs.get(id) {
            Some(_) => self.repeated.push((id, run)),
            None => self.first_runs.insert(id, run),
        }
    }

    pub fn finish(&mut self) {
        let mut repeated = std::mem::take(&mut self.repeated);
        let firsts: Vec<_> =
            repeated.iter().filter_map(|&(id, _)| Some((id, self.first_runs.get(id)?))).collect();
        repeated.extend(firsts);
        repeated.sort_by_key(|&(id, run)| (id, self.run(run), run));
        repeated.dedup();
        self.repeated = repeated;
    }

    /// The time and the type of a task's first run that starts at `from` or later, or else of its last.
    pub fn run_of(&self, id: i64, from: Nanos) -> Option<(Span, Option<u32>)> {
        let place = self.repeated.partition_point(|&(own, run)| (own, self.run(run).0.start) < (id, from));
        let replay =
            |place: usize| self.repeated.get(place).filter(|(own, _)| *own == id).map(|&(_, run)| run);
        let run =
            replay(place).or_else(|| replay(place.checked_sub(1)?)).or_else(|| self.first_runs.get(id))?;
        Some(self.run(run))
    }

    fn run(&self, run: RunId) -> (Span, Option<u32>) {
        (self.spans.get(run.index()), Some(self.types[run.index()]).filter(|&id| id != UNTYPED))
    }
}
