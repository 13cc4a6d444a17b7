//! One side of a comparison: a report's target rank, reduced to one step.

use crate::report::{Computation, FileStatus, Report, Times};

pub(super) struct Run<'a> {
    pub report: &'a Report,
    pub rank: Option<u32>,
    /// At least 1.
    pub step_count: u32,
    /// Over all selected steps.
    pub times: Option<Times>,
}

impl<'a> Run<'a> {
    pub fn of(report: &'a Report) -> Self {
        let target = report.target.as_ref().map(|target| target.rank);
        let rank = report.computation.as_ref().map(|computation| computation.rank).or(target);
        let row = report.ranks.iter().find(|row| rank.is_none_or(|rank| row.rank == rank));
        Self {
            report,
            rank: rank.or(row.map(|row| row.rank)),
            step_count: row.map_or(1, |row| row.step_count.max(1)),
            times: row.map(|row| row.times).filter(|times| times.wall_us() > 0.0),
        }
    }

    /// The capture's file or folder. Loose files have none, and go by the first of them.
    pub fn input(&self) -> &'a str {
        let coverage = &self.report.coverage;
        let capture = coverage.captures.get(coverage.capture).map(|capture| &capture.path);
        let used =
            coverage.files.iter().filter(|file| file.status == FileStatus::Used).map(|file| &file.path);
        capture.into_iter().chain(used).find(|path| !path.is_empty()).map_or("", String::as_str)
    }

    pub fn per_step(&self, total: f64) -> f64 {
        total / f64::from(self.step_count)
    }

    pub fn step_us(&self) -> Option<f64> {
        self.times.map(|times| self.per_step(times.wall_us()))
    }

    pub fn computation(&self) -> Option<&'a Computation> {
        self.report.computation.as_ref()
    }

    pub fn kernel_us(&self) -> Option<f64> {
        self.computation().map(|computation| self.per_step(computation.kernel_us))
    }

    /// The time of each selected step.
    pub fn step_times(&self) -> Vec<f64> {
        let selected = self.report.steps.iter().filter(|row| {
            Some(row.rank) == self.rank
                && row.step.is_some()
                && self.report.step.is_none_or(|step| row.step == Some(step))
        });
        selected.map(|row| row.times.wall_us()).collect()
    }

    /// The part of a step's exposed communication that is waiting.
    pub fn waiting_us(&self) -> Option<f64> {
        let row = self.report.communication.as_ref()?.ranks.iter().find(|row| Some(row.rank) == self.rank)?;
        Some(self.per_step(row.exposed_wait_us?.min(self.times?.exposed_communication_us)))
    }
}

/// Operator names mean nothing across vendors; only categories do.
pub(super) fn differ_in_vendor(base: &Run, new: &Run) -> bool {
    base.report.coverage.platform.zip(new.report.coverage.platform).is_some_and(|(base, new)| base != new)
}
