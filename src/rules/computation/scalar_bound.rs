//! Kernels whose scalar pipe is saturated while the pipes that compute and move data wait.

use super::cases::{Case, Cases};
use super::pipes::{LONG, SLACK, busy_share, scalar_limit};
use crate::finding::ExperimentPath;
use crate::rules::baselines::{SATURATED, busiest_pipe_text, need_pipes, pipe_evidence};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_rank("scalar-bound", Family::Computation, check)
    .needing(&[Need::Capability(Capability::PipeCounters), Need::Operators]);

/// From here the scalar pipe's time and the kernel's agree.
const ALWAYS_BUSY: f64 = 0.9;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    need_pipes(facts)?;
    let looping = Case::open(facts, claims).filter_map(|case| {
        let busy = scalar_limit(case.row).and(busy_share(case.row))?;
        (case.row.times.mean() >= LONG && busy < SLACK).then(|| case.saving(1.0 - busy / SATURATED))
    });
    let cases = Cases::to_tune(&RULE, facts, looping)?;
    let scalar = scalar_limit(cases.worst().row).map(|(scalar, _)| scalar);
    let title = text!("scalar-bound.title", name = cases.worst_name(), ratio = scalar.map(Value::Ratio));
    let confidence = Confidence::likely_if(scalar >= Some(ALWAYS_BUSY));
    let mut draft = cases.draft(title, confidence, "computation.pipe", |case| busiest_pipe_text(case.row));
    draft.explanation.push(text!("scalar-bound.explanation"));
    draft.evidence.extend(pipe_evidence(facts, cases.worst().row));
    let args = [("name", cases.worst_name())];
    draft.experiments.push(Experiment::new(ExperimentPath::Kernel, "scalar-bound.kernel", &args));
    Ok(draft)
}
