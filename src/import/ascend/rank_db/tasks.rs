//! When each row of `TASK` ran, kept for the sub-tasks of collectives, which have no times of their own.

use crate::import::id_map::IdMap;
use crate::model::{Nanos, RowId, Span, row_id};

row_id!(RunId);

#[derive(Default)]
pub(super) struct Tasks {
    /// With the string id of `taskType`.
    runs: Vec<(Span, Option<u32>)>,
    /// By `globalTaskId`.
    first_runs: IdMap<RunId>,
    /// Replays of a graph repeat an id. Once finished, this has every run of those ids, in order.
    repeated: Vec<(i64, RunId)>,
}

impl Tasks {
    pub fn reserve(&mut self, count: usize) {
        self.first_runs.reserve(count);
        let _ = self.runs.try_reserve(count);
    }

    pub fn add(&mut self, id: i64, span: Span, task_type: Option<u32>) {
        let run = RunId::from_index(self.runs.len());
        self.runs.push((span, task_type));
        match self.first_runs.get(id) {
            Some(first) => self.repeated.extend([(id, first), (id, run)]),
            None => self.first_runs.insert(id, run),
        }
    }

    pub fn finish(&mut self) {
        self.repeated.sort_by_key(|&(id, run)| (id, self.runs[run.index()], run));
        self.repeated.dedup();
    }

    /// The time and the type of a task's first run that starts at `from` or later, or else of its last.
    pub fn run_of(&self, id: i64, from: Nanos) -> Option<(Span, Option<u32>)> {
        let place =
            self.repeated.partition_point(|&(own, run)| (own, self.runs[run.index()].0.start) < (id, from));
        let replay =
            |place: usize| self.repeated.get(place).filter(|(own, _)| *own == id).map(|&(_, run)| run);
        let run =
            replay(place).or_else(|| replay(place.checked_sub(1)?)).or_else(|| self.first_runs.get(id))?;
        Some(self.runs[run.index()])
    }
}
