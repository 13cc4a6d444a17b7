//! Long kernels in which no pipe is busy.

use super::cases::{Case, Cases};
use crate::analysis::operators::OperatorFacts;
use crate::model::{Counter, OpKind};
use crate::rules::baselines::{
    SATURATED, busiest_pipe, busiest_pipe_text, has_pipes, need_pipes, pipe_evidence, traffic,
};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_rank("no-bound", Family::Computation, check)
    .needing(&[Need::Capability(Capability::PipeCounters), Need::Operators]);

/// Between this and saturation a kernel is merely imperfect.
const SLACK: f64 = 0.6;
/// Nanoseconds. In shorter kernels start-up alone keeps every pipe low.
const LONG: f64 = 20_000.0;
/// Pipes that take turns keep the core busy from this share of its cycles together.
const BUSY_BY_TURNS: f64 = 0.9;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    need_pipes(facts)?;
    let stalled = Case::open(facts, claims).filter_map(|case| {
        let busy = busy_share(case.row)?;
        // A fused collective idles while it waits for other ranks.
        let is_judged = case.row.times.mean() >= LONG && case.row.kind != OpKind::MatMulWithCommunication;
        (is_judged && busy < SLACK).then(|| case.saving(1.0 - busy / SATURATED))
    });
    let cases = Cases::new(&RULE, facts, stalled)?;
    let title = text!("no-bound.title", subject = cases.subject(), share = cases.share());
    let mut draft =
        cases.draft(title, Confidence::Possible, "computation.pipe", |case| busiest_pipe_text(case.row));
    draft.explanation.push(text!("no-bound.explanation"));
    draft.evidence.extend(pipe_evidence(facts, cases.worst().row));
    draft.experiments = vec![cases.change_model(None), cases.tune_kernel()];
    Ok(draft)
}

/// The busiest pipe, or a vector core's pipes together where they are busy all the time by turns.
fn busy_share(row: &OperatorFacts) -> Option<f64> {
    let (_, busiest) = busiest_pipe(row).filter(|_| has_pipes(row))?;
    let by_turns = traffic(row)? + row.counter(Counter::VectorCompute).unwrap_or(0.0);
    let takes_turns = !row.kind.uses_matrix_units() && by_turns >= BUSY_BY_TURNS;
    Some(if takes_turns { 1.0 } else { busiest.max(row.efficiency().unwrap_or(0.0)) })
}
