//! `serial-devices`: one process spreads a model over several devices, and they take turns.

use super::callers::longest;
use super::{closing, idle_draft};
use crate::analysis::intervals::Intervals;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_rank("serial-devices", Family::Host, check);

/// Devices that run together for under one part in this many of their time take turns.
const HARDLY_TOGETHER: Nanos = 5;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &facts.rank;
    if rank.sibling_work.is_empty() {
        return Err(NoFinding::NotApplicable(text!("serial-devices.one-device")));
    }
    Need::Timeline.check(facts)?;
    let others = rank.sibling_work.iter().copied().collect::<Intervals>().intersect(&facts.window);
    let own = facts.window.subtract(&facts.idle);
    let together = others.intersect(&own).total();
    if together.saturating_mul(HARDLY_TOGETHER) >= others.total().min(own.total()) {
        return Err(NoFinding::Passed(text!("serial-devices.passed")));
    }
    let waiting = others.intersect(&facts.idle).subtract(&claims.on(rank.id).idle);
    let mut draft =
        idle_draft("serial-devices.title", Confidence::Measured, rank.id, waiting.total(), waiting.len());
    draft.risky = true;
    draft.explanation.push(text!("serial-devices.explanation"));
    for (key, time) in [("serial-devices.waiting", waiting.total()), ("serial-devices.together", together)] {
        let of_step = text!("serial-devices.of-step", share = Value::share(time, facts.wall));
        let evidence = Evidence::new(text!(key), Value::nanos(time)).against(of_step);
        draft.evidence.push(evidence.citing(rank, Part::Kernels));
    }
    draft.experiments.push(Experiment::model("serial-devices.parallel", &[]));
    draft.events = longest(rank.id, &waiting);
    draft.change = Change::at_most(closing(&waiting, 1.0), 0.5);
    draft.claim.idle = waiting;
    Ok(draft)
}
