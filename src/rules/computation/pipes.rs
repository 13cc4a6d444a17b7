//! How busy a kernel keeps the pipes that compute or move data.

use crate::analysis::operators::OperatorFacts;
use crate::model::{CoreClass, Counter};
use crate::rules::baselines::{SATURATED, busiest_pipe, efficiency_limit, has_pipes, traffic};

/// Between this and saturation a kernel is merely imperfect.
pub(super) const SLACK: f64 = 0.6;
/// Nanoseconds. In shorter kernels start-up alone keeps every pipe low.
pub(super) const LONG: f64 = 20_000.0;
/// Pipes that take turns keep the core busy from this share of its cycles together.
const BUSY_BY_TURNS: f64 = 0.9;
/// What the other pipes would have to do in place of a scalar loop is unknown, and is taken to be at least this.
const LEAST_WORK: f64 = 0.08;

/// The busiest pipe, or a vector core's pipes together where they are busy all the time by turns.
pub(super) fn busy_share(row: &OperatorFacts) -> Option<f64> {
    let (_, busiest) = busiest_pipe(row).filter(|_| has_pipes(row))?;
    let busiest = scalar_limit(row).map_or(busiest, |(_, working)| working.max(LEAST_WORK));
    let by_turns = traffic(row)? + row.counter(Counter::VectorCompute).unwrap_or(0.0);
    let takes_turns = !row.kind.uses_matrix_units() && by_turns >= BUSY_BY_TURNS;
    Some(if takes_turns { 1.0 } else { busiest.max(efficiency_limit(row).unwrap_or(0.0)) })
}

/// A saturated scalar pipe, and the busiest of the others. In a kernel on both kinds of core, one side's scalar
/// pipe also spins while it waits for the other.
pub(super) fn scalar_limit(row: &OperatorFacts) -> Option<(f64, f64)> {
    let ratio = |pipe| row.counter(pipe).unwrap_or(0.0);
    let is_scalar = |pipe: &Counter| matches!(pipe, Counter::MatrixScalar | Counter::VectorScalar);
    let working = Counter::PIPES.into_iter().map(|(pipe, _)| pipe).filter(|pipe| !is_scalar(pipe)).map(ratio);
    let scalar = ratio(Counter::MatrixScalar).max(ratio(Counter::VectorScalar));
    let is_mixed = matches!(row.core_class(), Some(CoreClass::MixedMatrix | CoreClass::MixedVector));
    (scalar >= SATURATED && !is_mixed).then(|| (scalar, working.fold(0.0, f64::max)))
}
