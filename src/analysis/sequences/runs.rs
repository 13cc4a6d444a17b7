//! Finds conversions around matrix kernels, runs of short vector calls, and repeats, in one stream's calls.

use super::call::{Call, time_of};
use super::tally::{MOST_TYPES, SequenceKind, Tally};
use crate::model::Nanos;

/// About what one launch costs the host, so a shorter kernel ends before the next can arrive.
pub(crate) const LAUNCH_COST: Nanos = 20_000;
const SHORTEST_RUN: usize = 5;
const FEWEST_REPEATS: usize = 3;

pub(super) fn find(calls: &[Call], tally: &mut Tally) {
    conversions(calls, tally);
    let is_matrix = |call: &Call| call.kind.uses_matrix_units();
    let short_runs = calls.split(|call| is_matrix(call) || call.duration >= LAUNCH_COST);
    for run in short_runs.filter(|run| run.len() >= SHORTEST_RUN) {
        tally.add(SequenceKind::ShortRun, run, 1, time_of(run));
    }
    for run in calls.split(is_matrix) {
        // What recurs from layer to layer stands between two matrix kernels.
        if !repeats(run, tally) && (FEWEST_REPEATS..=MOST_TYPES).contains(&run.len()) {
            tally.add(SequenceKind::Repeated, run, 1, time_of(run));
        }
    }
}

/// The time counted is that of the conversions. One between two matrix kernels goes to the first if it is the
/// nearest to it, else to the second.
fn conversions(calls: &[Call], tally: &mut Tally) {
    let converts = |call: &&Call| call.kind.is_conversion();
    let mut counted_until = 0;
    for (at, call) in calls.iter().enumerate().filter(|(_, call)| call.kind.uses_matrix_units()) {
        let before = calls[counted_until..at].iter().rev().take(MOST_TYPES - 2).take_while(converts).count();
        let after = calls[at + 1..].iter().take(1).take_while(converts).count();
        counted_until = at + 1 + after;
        if before + after > 0 {
            let around = &calls[at - before..counted_until];
            tally.add(SequenceKind::Conversion, around, 1, time_of(around).saturating_sub(call.duration));
        }
    }
}

/// Tallies the stretches in which the same few types follow each other over and over. Returns whether any do.
fn repeats(calls: &[Call], tally: &mut Tally) -> bool {
    let (mut rest, mut found) = (calls, false);
    while rest.len() >= FEWEST_REPEATS {
        let turns = |period: usize| {
            let same =
                rest.iter().zip(&rest[period..]).take_while(|(one, other)| one.op_type == other.op_type);
            (period, same.count() / period + 1)
        };
        let periods = 1..=MOST_TYPES.min(rest.len() / FEWEST_REPEATS);
        let repeat = periods.map(turns).find(|&(_, turns)| turns >= FEWEST_REPEATS);
        let (period, turns) = repeat.unwrap_or((1, 1));
        if repeat.is_some() {
            tally.add(
                SequenceKind::Repeated,
                &rest[..period],
                turns as u64,
                time_of(&rest[..period * turns]),
            );
            found = true;
        }
        rest = &rest[period * turns..];
    }
    found
}
