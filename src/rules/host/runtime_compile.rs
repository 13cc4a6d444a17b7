//! `runtime-compile`: the device waits while kernels or graphs are compiled.

use super::callers::frame_of;
use super::cause;
use crate::analysis::idle::Cause;
use crate::rules::prelude::*;
use crate::rules::wording::change_for_hardware;

pub(crate) static RULE: Rule = Rule::per_rank("runtime-compile", Family::Host, check);

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let mut draft = cause::draft(RULE.name, Cause::Compile, facts, claims)?;
    let frame = cause::costliest(facts, Cause::Compile).and_then(|call| frame_of(&facts.rank, call));
    draft.experiments.extend(change_for_hardware(RULE.name, facts.hardware()).map(|change| change.at(frame)));
    draft.experiments.push(Experiment::measure("runtime-compile.later", &[]));
    Ok(draft)
}
