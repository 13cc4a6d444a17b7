//! Attention written out as GEMM, softmax and GEMM.

use super::cases::share_of_computing;
use super::fusions::{draft, fusable};
use super::{change_model, passed};
use crate::analysis::passes::is_inside;
use crate::analysis::sequences::Fusion;
use crate::model::Idiom;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("unfused-attention", Family::Computation, check).needing(&[Need::Timeline]);

/// Code that has an option for fused attention.
const OPTIONS: [(Idiom, &str); 2] = [
    (Idiom::LibraryAttention, "unfused-attention.library"),
    (Idiom::AttentionLayer, "unfused-attention.layer"),
];

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let found = fusable(facts, claims, |fusion| fusion == Fusion::Attention);
    let attention = found.first().ok_or_else(|| passed(RULE.name))?;
    let share = share_of_computing(facts, attention.time);
    let title = text!("unfused-attention.title", count = attention.count, share = share);
    let confidence = Confidence::likely_if(attention.has_shapes(facts));
    let mut draft = draft(facts, &found, title, confidence);
    draft.explanation.push(text!("unfused-attention.explanation"));
    let is_in = |idiom| attention.middle().is_some_and(|kernel| is_inside(&facts.rank, kernel, idiom));
    let option = OPTIONS.iter().find(|(idiom, _)| is_in(*idiom)).map(|(_, key)| text!(*key));
    let change = change_model(RULE.name, attention.fusion.label(), option.or(attention.replacement(facts)));
    draft.experiments.push(change.at(attention.frame(facts)));
    Ok(draft)
}
