//! `debug-mode`: a debugging aid was left on, and shows by what it does to every call.

use super::callers::longest;
use super::without;
use crate::analysis::intervals::Intervals;
use crate::analysis::launches::are_blocking;
use crate::analysis::statistics::ratio;
use crate::model::{CallId, CallKind, Idiom, RowId, Span};
use crate::rules::prelude::*;
use crate::rules::wording::change_for_hardware;

pub(crate) static RULE: Rule =
    Rule::per_rank("debug-mode", Family::Host, check).needing(&[Need::Timeline, Need::HostCalls]);

/// Anomaly mode checks the result of nearly every backward node. A hook of the user's checks far fewer.
const MOST_NODES: f64 = 0.4;
const FEWEST_CHECKS: usize = 8;
/// A launch that does not wait for its kernel is this much shorter.
const NOT_WAITING: f32 = 0.6;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    super::need_gaps(facts, claims)?;
    let mut draft = anomaly_mode(facts)
        .or_else(|| blocking_launches(facts))
        .ok_or_else(|| NoFinding::Passed(text!("debug-mode.none")))?;
    // Every call is slowed, so what the host would cost otherwise cannot be told apart.
    let claimed = claims.on(facts.rank.id);
    draft.claim.idle = facts.idle_causes().starved.union(&facts.idle).subtract(&claimed.idle);
    draft.claim.host = facts.window.clone();
    draft.impact = draft.claim.idle.total();
    draft.events = longest(facts.rank.id, &draft.claim.idle);
    Ok(draft)
}

fn anomaly_mode(facts: &RankFacts) -> Option<Draft> {
    let (rank, host) = (&*facts.rank, &facts.rank.host);
    rank.shows(Idiom::NanCheck).then_some(())?;
    let operators = || host.of_kind(CallKind::Operator).filter(|(_, call)| facts.selects(call.start));
    let is_node = |call: CallId| rank.is(host.get(call).name, Idiom::BackwardNode);
    let nodes: Intervals = operators().filter(|(id, _)| is_node(*id)).map(|(_, call)| call.span()).collect();
    // The checks follow the node's own work, up to its end.
    let checks =
        operators().filter(|(_, call)| rank.is(call.name, Idiom::NanCheck)).filter_map(|(_, call)| {
            Some(Span::new(call.start, host.span(call.parent.filter(|&outer| is_node(outer))?).end))
        });
    let (count, checks): (usize, Intervals) = (checks.clone().count(), checks.collect());
    (count >= FEWEST_CHECKS && checks.len() as f64 >= MOST_NODES * nodes.len() as f64).then_some(())?;
    // Each forward operator also saves a traceback. Without that it would take about as long as a backward one.
    let (forward, backward) = (facts.window.subtract(&nodes), nodes.subtract(&checks));
    let pace = |during: &Intervals| {
        ratio(
            during.total() as f64,
            operators().filter(|(_, call)| during.contains(call.start)).count() as f64,
        )
    };
    let saved = pace(&backward).zip(pace(&forward)).map_or(0.0, |(usual, own)| (1.0 - usual / own).max(0.0));
    let mut draft =
        Draft::new(text!("debug-mode.anomaly.title", count = count), Confidence::Measured, rank.id, 0);
    draft.explanation.push(text!("debug-mode.anomaly.explanation"));
    let of_nodes = text!("debug-mode.anomaly.of-nodes", count = nodes.len());
    let evidence = Evidence::new(text!("debug-mode.anomaly.checked"), checks.len()).against(of_nodes);
    draft.evidence.push(evidence.citing(rank, Part::HostCalls));
    draft.experiments.push(Experiment::model("debug-mode.anomaly", &[]));
    draft.change = Change { cautious: 0.8, ..Change::of(without(&checks, 1.0)) };
    draft.change.edits.push(Edit::Host(forward, saved as f32));
    Some(draft)
}

fn blocking_launches(facts: &RankFacts) -> Option<Draft> {
    let (rank, share) = (&*facts.rank, Value::Ratio(are_blocking(facts)?));
    let launches = facts.kernels_of(|_| true).filter_map(|(_, kernel)| kernel.launch);
    let launches = launches.filter(|call| rank.host.kind[call.index()] == CallKind::Launch);
    let launches: Intervals = launches.map(|call| rank.host.span(call)).collect();
    let mut draft = Draft::new(
        text!("debug-mode.blocking.title", share = share.clone()),
        Confidence::Measured,
        rank.id,
        0,
    );
    draft.explanation.push(text!("debug-mode.blocking.explanation"));
    draft
        .evidence
        .push(Evidence::new(text!("debug-mode.blocking.ended"), share).citing(rank, Part::HostCalls));
    draft.experiments.extend(change_for_hardware("host-sync.blocking", facts.hardware()));
    draft.change = Change::of([Edit::Waits(launches.clone()), Edit::Host(launches, NOT_WAITING)]);
    Some(draft)
}
