//! Long kernels in which no pipe that computes or moves data is busy.

use super::cases::{Case, Cases};
use super::pipes::{LONG, SLACK, busy_share, scalar_limit};
use crate::rules::baselines::{SATURATED, busiest_pipe_text, need_pipes, pipe_evidence};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_rank("no-bound", Family::Computation, check)
    .needing(&[Need::Capability(Capability::PipeCounters), Need::Operators]);

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    need_pipes(facts)?;
    let stalled = Case::open(facts, claims).filter_map(|case| {
        let busy = busy_share(case.row).filter(|_| scalar_limit(case.row).is_none())?;
        (case.row.times.mean() >= LONG && busy < SLACK).then(|| case.saving(1.0 - busy / SATURATED))
    });
    let cases = Cases::to_tune(&RULE, facts, stalled)?;
    let title = text!("no-bound.title", subject = cases.subject(), share = cases.share());
    let mut draft =
        cases.draft(title, Confidence::Possible, "computation.pipe", |case| busiest_pipe_text(case.row));
    draft.explanation.push(text!("no-bound.explanation"));
    draft.evidence.extend(pipe_evidence(facts, cases.worst().row));
    draft.experiments = vec![cases.change_model(None), cases.tune_kernel()];
    Ok(draft)
}
