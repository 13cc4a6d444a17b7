//! An optimizer that sweeps the parameters once for each arithmetic step.

use super::cases::{Case, Cases};
use super::passed;
use crate::analysis::sequences::Fusion;
use crate::model::{CallKind, Category, Kernel, KernelId, OpKind, Rank};
use crate::rules::baselines::{busiest_pipe_text, pipe_evidence};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("unfused-optimizer", Family::Computation, check).needing(&[Need::Operators]);

/// A single pass is as fused as it gets.
const FEWEST_PASSES: u64 = 2;
/// An update written out per parameter shows this often at least.
const FEWEST_PARAMETERS: usize = 4;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, stats) = (&*facts.rank, facts.operators());
    let has_ranges = rank.host.kind.contains(&CallKind::Optimizer);
    let in_full = |kernel: KernelId| (kernel, stats.exposed(&facts.rank, kernel));
    let is_multi_tensor = |case: &Case| case.row.kind == OpKind::MultiTensor;
    let found = if has_ranges && rank.kernels.launch.iter().any(Option::is_some) {
        let updates = facts.kernels_of(|spec| is_arithmetic(rank.operators[spec.operator].kind));
        let updates = updates.filter(|(_, kernel)| is_in_optimizer(rank, kernel));
        Case::of_kernels(facts, claims, updates.map(|(id, _)| in_full(id)))
    } else {
        let updates =
            facts.sequences().fusable.iter().filter(|occurrence| occurrence.fusion == Fusion::Optimizer);
        let repeats = updates.clone().count() >= FEWEST_PARAMETERS;
        let kernels = updates.filter(|_| repeats).flat_map(|occurrence| &occurrence.kernels).copied();
        let mut found = Case::of_kernels(facts, claims, kernels.map(in_full));
        found.extend(Case::open(facts, claims).filter(is_multi_tensor));
        found
    };
    let is_fused = stats.rows.iter().any(|row| row.kind == OpKind::FusedOptimizer);
    // Beside a fused update, list kernels scale or clip gradients.
    let passes = Cases::new(&RULE, facts, found).ok().filter(|_| has_ranges || !is_fused);
    let steps = facts.steps.len().max(1) as u64;
    let Some(cases) = passes.filter(|cases| cases.count() >= FEWEST_PASSES * steps) else {
        let has_optimizer =
            is_fused || has_ranges || stats.rows.iter().any(|row| row.kind == OpKind::MultiTensor);
        let absent = || NoFinding::NotApplicable(text!("unfused-optimizer.absent"));
        return Err(if has_optimizer { passed(RULE.name) } else { absent() });
    };
    let title = text!("unfused-optimizer.title", count = cases.count() / steps, share = cases.share());
    let is_certain = has_ranges || cases.iter().any(is_multi_tensor);
    let confidence = Confidence::likely_if(is_certain);
    let mut draft = cases.draft(title, confidence, "computation.pipe", |case| busiest_pipe_text(case.row));
    draft.explanation.push(text!("unfused-optimizer.explanation"));
    draft.evidence.extend(pipe_evidence(facts, cases.worst().row));
    draft.experiments.push(cases.change_model(Fusion::Optimizer.replacement(facts.hardware())));
    Ok(draft)
}

fn is_arithmetic(kind: OpKind) -> bool {
    kind.category() == Category::Elementwise && !matches!(kind, OpKind::Copy | OpKind::Fill)
}

fn is_in_optimizer(rank: &Rank, kernel: &Kernel) -> bool {
    let mut callers = kernel.launch.into_iter().flat_map(|launch| rank.host.ancestry(launch));
    callers.any(|(_, call)| call.kind == CallKind::Optimizer)
}
