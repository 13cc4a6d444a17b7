//! Sequences of kernels that one fused kernel could replace.

use super::cases::share_of_computing;
use super::fusions::{draft, fusable};
use super::{change_model, passed};
use crate::analysis::sequences::Fusion;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("fusion-candidate", Family::Computation, check).needing(&[Need::Timeline]);

/// A pattern that could save less than this share of computation is not worth a change of its own.
const PATTERN_FLOOR: f64 = 0.01;
const MOST_EXPERIMENTS: usize = 3;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let mut found = fusable(facts, claims, |fusion| !matches!(fusion, Fusion::Attention | Fusion::Optimizer));
    let computing = facts.computing();
    found.retain(|sum| sum.gain as f64 >= computing as f64 * PATTERN_FLOOR);
    let first = found.first().ok_or_else(|| passed(RULE.name))?;
    let (pattern, share) = (first.fusion.label(), share_of_computing(facts, first.time));
    let title = match found.len() - 1 {
        0 => text!("fusion-candidate.title", pattern = pattern, share = share),
        more => text!("fusion-candidate.title-more", pattern = pattern, share = share, more = more),
    };
    // The order of kernels does not prove that one feeds the next.
    let is_recognised = first.fusion != Fusion::Chain && first.has_shapes(facts);
    let mut draft = draft(facts, &found, title, Confidence::likely_if(is_recognised));
    draft.explanation.push(text!("fusion-candidate.explanation"));
    draft.explanation.extend((found.len() > 1).then(|| text!("fusion-candidate.first-only")));
    for sum in found.iter().take(MOST_EXPERIMENTS) {
        let change = change_model(RULE.name, sum.fusion.label(), sum.replacement(facts));
        draft.experiments.push(change.at(sum.frame(facts)));
    }
    Ok(draft)
}
