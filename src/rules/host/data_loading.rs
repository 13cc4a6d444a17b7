//! `data-loading`: the device waits for the next batch.

use super::cause;
use crate::analysis::idle::Cause;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_rank("data-loading", Family::Host, check);

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let mut draft = cause::draft(RULE.name, Cause::DataLoader, facts, claims)?;
    draft.experiments =
        vec![Experiment::model("data-loading.workers", &[]), Experiment::measure("data-loading.cached", &[])];
    Ok(draft)
}
