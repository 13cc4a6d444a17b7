//! `environment`: a variable was set to a value that slows the host down. Defaults never count.

use super::callers::longest;
use crate::analysis::idle::Cause;
use crate::model::Slowdown;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("environment", Family::Host, check).needing(&[Need::Capability(Capability::Environment)]);

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, idle) = (&facts.rank, facts.idle_causes());
    if !rank.origins.contains_key(&Part::Environment) {
        return Err(NoFinding::MissingData(text!("environment.unrecorded")));
    }
    let Some((&worst, variable)) = rank.setup.slow_settings.iter().next() else {
        return Err(NoFinding::Passed(text!("environment.none", count = rank.setup.environment.len())));
    };
    let variable = Value::word(variable);
    let Some(all_idle) = idle.total else {
        return Err(NoFinding::MissingData(text!("environment.untimed", variable = variable)));
    };
    let blocking = worst == Slowdown::BlockingLaunches;
    let waits = &idle.blame(Cause::Synchronize).idle;
    let gaps = idle.dispatch.union(waits).subtract(&claims.on(rank.id).idle);
    let impact = if idle.has_gaps { gaps.total() } else { all_idle };
    let title =
        text!("environment.title", variable = variable, effect = effect(worst), time = Value::nanos(impact));
    let confidence = Confidence::likely_if(blocking);
    let mut draft = Draft::new(title, confidence, rank.id, impact);
    draft.explanation.push(text!("environment.explanation"));
    for (&slowdown, name) in &rank.setup.slow_settings {
        let value = rank.setup.environment.get(name).cloned().map(Value::Secret);
        let label = text!("environment.variable", variable = Value::word(name));
        draft
            .evidence
            .push(Evidence::new(label, value).against(effect(slowdown)).citing(rank, Part::Environment));
        let args = [("variable", Value::word(name))];
        draft.experiments.push(Experiment::model("environment.unset", &args));
    }
    draft
        .evidence
        .push(Evidence::new(text!("host.idle"), Value::nanos(all_idle)).citing(rank, Part::Kernels));
    draft.events = longest(rank.id, &gaps);
    // A blocking launch waits for its kernel. The other settings slow each launch by an unknown part.
    let edits =
        [Edit::Waits(facts.window.clone()), Edit::Host(gaps.clone(), if blocking { 0.8 } else { 0.5 })];
    draft.change.edits.extend(edits.into_iter().skip(usize::from(!blocking)).filter(|_| idle.has_gaps));
    // The other settings explain an unknown part of the gaps, so `host-bound` keeps them.
    if blocking {
        draft.claim.idle = gaps;
    }
    Ok(draft)
}

fn effect(slowdown: Slowdown) -> Text {
    text!(match slowdown {
        Slowdown::BlockingLaunches => "environment.blocking",
        Slowdown::VerboseLogging => "environment.logging",
        Slowdown::SmallKernelCache => "environment.small-cache",
    })
}
