//! Attention written out as GEMM, softmax and GEMM.

use super::cases::share_of_computing;
use super::fusions::{draft, fusable};
use super::{change_model, passed};
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::sequences::Fusion;
use crate::finding::Confidence;
use crate::rules::{Claims, Family, Need, Rule, RuleResult, Scope};
use crate::text::text;

pub(in crate::rules) static RULE: Rule = Rule {
    name: "unfused-attention",
    family: Family::Computation,
    needs: &[Need::Timeline],
    check: Scope::Rank(check),
};

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let found = fusable(facts, claims, |fusion| fusion == Fusion::Attention);
    let attention = found.first().ok_or_else(|| passed(RULE.name))?;
    let share = share_of_computing(facts, attention.time);
    let title = text!("unfused-attention.title", count = attention.count, share = share);
    let confidence = if attention.has_shapes(facts) { Confidence::Likely } else { Confidence::Possible };
    let mut draft = draft(facts, &found, title, confidence);
    draft.explanation.push(text!("unfused-attention.explanation"));
    draft.experiments.push(change_model(RULE.name, attention.fusion.label(), attention.replacement(facts)));
    Ok(draft)
}
