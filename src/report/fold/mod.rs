//! Folds the long tails of a report's tables into remainder rows, so that any report can be exported and reopened.
//!
//! A remainder has its `folded` count set and comes last. Every total stays what it was.

mod operators;
mod steps;

use std::mem::take;

use super::Report;
use crate::text::text;
pub(crate) use operators::list_operators;

/// Whether a table is still too long, as in a report that the first release saved.
pub(crate) fn is_unfolded(report: &Report) -> bool {
    report.computation.as_ref().is_some_and(operators::has_tail) || steps::has_tail(&report.steps)
}

/// Folds what is still too long, and states every remainder in the limitations. Once for each report.
pub(crate) fn fold(report: &mut Report) {
    if let Some(computation) =
        report.computation.as_mut().filter(|computation| operators::has_tail(computation))
    {
        let rows = take(&mut computation.operators);
        list_operators(computation, rows.into_iter(), report.categories.as_mut());
    }
    if steps::has_tail(&report.steps) {
        steps::fold(report);
    }
    let operators = report.computation.iter().flat_map(|computation| &computation.operators);
    for (key, (folded, all)) in [
        ("fold.operators", tally(operators.map(|row| row.folded))),
        ("fold.steps", tally(report.steps.iter().map(|row| row.folded))),
    ] {
        let mut note = text!(key, folded = folded, all = all);
        note.translate(report.language);
        report.limitations.extend((folded > 0).then_some(note));
    }
}

/// How many rows were folded, and how many there were.
fn tally(counts: impl Iterator<Item = u64>) -> (u64, u64) {
    counts
        .fold((0, 0), |(folded, all), count| (folded.saturating_add(count), all.saturating_add(count.max(1))))
}
