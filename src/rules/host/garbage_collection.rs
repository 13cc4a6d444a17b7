//! `garbage-collection`: Python's collector stops the host, and the device runs dry.

use super::callers::longest;
use super::{MOST_OF_IT, cause, idle_draft, without};
use crate::analysis::idle::Cause;
use crate::analysis::intervals::Intervals;
use crate::model::CallKind;
use crate::rules::prelude::*;
use crate::rules::wording::missing_data;

pub(crate) static RULE: Rule = Rule::per_rank("garbage-collection", Family::Host, check);

/// A full collection of a training process's heap takes this long; ordinary Python between calls does not.
const LONG_SILENCE: Nanos = 200_000_000;
/// A host that is silent more often than this in a step is doing something else.
const MOST_SILENCES_PER_STEP: usize = 2;
/// Unexplained idle time under one part in this many of the step hides no collection that matters.
const NO_ROOM: Nanos = 50;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &facts.rank;
    let recorded = rank.setup.recording.garbage_collection == Some(true)
        || rank.host.kind.contains(&CallKind::GarbageCollection);
    let mut draft = if recorded || rank.host.is_empty() || !facts.idle_causes().has_gaps {
        cause::draft(RULE.name, Cause::GarbageCollection, facts, claims)?
    } else {
        conjecture(facts, claims)?
    };
    draft.experiments.push(Experiment::model("garbage-collection.freeze", &[]));
    Ok(draft)
}

/// Without records of collections, the trace that one leaves is a long gap with no call at all.
fn conjecture(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &facts.rank;
    let idle = facts.idle_causes().dispatch.subtract(&claims.on(rank.id).idle);
    if idle.total() < facts.wall / NO_ROOM {
        return Err(NoFinding::Passed(text!("garbage-collection.no-room")));
    }
    let silences = silences(facts, &idle);
    if silences.is_empty() || silences.len() > MOST_SILENCES_PER_STEP * facts.steps.len() {
        return Err(missing_data("garbage-collection.unrecorded", facts.profiler()));
    }
    let (time, count) = (Value::nanos(silences.total()), silences.len());
    let mut draft =
        idle_draft("garbage-collection.title-silent", Confidence::Possible, rank.id, silences.total(), count);
    draft.explanation.push(text!("garbage-collection.silent"));
    draft.evidence.push(
        Evidence::new(text!("garbage-collection.silence"), time)
            .against(text!("garbage-collection.each-over", least = Value::nanos(LONG_SILENCE)))
            .citing(rank, Part::HostCalls),
    );
    draft.experiments.push(Experiment::measure("garbage-collection.record", &[]));
    draft.events = longest(rank.id, &silences);
    draft.change = Change::at_most(without(&silences), MOST_OF_IT);
    (draft.claim.host, draft.claim.idle) = (silences.clone(), silences);
    Ok(draft)
}

fn silences(facts: &RankFacts, idle: &Intervals) -> Intervals {
    let host = &facts.rank.host;
    let long = |spans: &Intervals| -> Intervals {
        spans.iter().filter(|gap| gap.duration() >= LONG_SILENCE).collect()
    };
    let gaps = long(idle);
    // With Python frames on record, `host-bound` can name what ran; without operators, silence means nothing.
    let telling = host.kind.contains(&CallKind::Operator) && !host.kind.contains(&CallKind::PythonFrame);
    if gaps.is_empty() || !telling || !facts.has(Capability::DenseHostCalls) {
        return Intervals::default();
    }
    let calls = host.iter().map(|(_, call)| call).filter(|call| call.kind != CallKind::Step);
    long(&gaps.subtract(&calls.map(|call| call.span()).collect()))
}
