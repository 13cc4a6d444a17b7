//! An optimizer that sweeps the parameters once for each arithmetic step.

use std::collections::BTreeSet;

use super::cases::{Case, Cases};
use super::{change_model, passed};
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
/// Fusing cuts Adam's 20 reads and writes to 7, and SGD's 11 to 5. A kernel over lists of tensors moves
/// its data more slowly than a plain one, so a loop of plain kernels gains less.
const SAVING_ON_LISTS: f64 = 0.6;
const SAVING_ON_A_LOOP: f64 = 0.5;
/// The host still gathers the tensors.
const FEWER_LAUNCHES: f32 = 0.9;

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
    let found = found.into_iter().map(|case| {
        let saving = if is_multi_tensor(&case) { SAVING_ON_LISTS } else { SAVING_ON_A_LOOP };
        case.expecting(saving)
    });
    let passes = Cases::new(&RULE, facts, found).ok().filter(|_| has_ranges || !is_fused);
    let steps = facts.steps.len().max(1) as u64;
    let Some(cases) = passes.filter(|cases| count_passes(cases, steps) >= FEWEST_PASSES) else {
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
    draft.change.edits.push(cases.launches(FEWER_LAUNCHES));
    // The change is where the optimizer is made, which no stack shows.
    draft.experiments.push(change_model(
        RULE.name,
        cases.subject(),
        Fusion::Optimizer.replacement(facts.hardware()),
    ));
    Ok(draft)
}

/// A call on lists is one pass, however many kernels it takes. So is one operator on each parameter in turn.
fn count_passes(cases: &Cases, steps: u64) -> u64 {
    let (lists, plain): (Vec<&Case>, Vec<&Case>) =
        cases.iter().partition(|case| case.row.kind == OpKind::MultiTensor);
    let calls = lists.iter().map(|case| case.row.times.count.min(case.count())).fold(0, u64::saturating_add);
    let operators: BTreeSet<_> = plain.iter().map(|case| case.row.op_type).collect();
    (calls / steps).max(operators.len() as u64)
}

fn is_arithmetic(kind: OpKind) -> bool {
    kind.category() == Category::Elementwise && !matches!(kind, OpKind::Copy | OpKind::Fill)
}

pub(super) fn is_in_optimizer(rank: &Rank, kernel: &Kernel) -> bool {
    let mut callers = kernel.launch.into_iter().flat_map(|launch| rank.host.ancestry(launch));
    callers.any(|(_, call)| call.kind == CallKind::Optimizer)
}
