//! `garbage-collection`: Python's collector stops the host, and the device runs dry.

use super::callers::{frame_of, longest};
use super::{MOST_OF_IT, cause, idle_draft, without};
use crate::analysis::idle::{Cause, PauseKind};
use crate::analysis::intervals::Intervals;
use crate::model::{CallKind, Idiom};
use crate::rules::prelude::*;
use crate::rules::wording::missing_data;

pub(crate) static RULE: Rule = Rule::per_rank("garbage-collection", Family::Host, check);

/// A full collection of a training process's heap takes this long; ordinary Python between calls does not.
const LONG_SILENCE: Nanos = 200_000_000;
/// Collections of the younger generations are up to this many times shorter.
const YOUNGER: Nanos = 10;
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
    let calls = facts.idle_causes().blame(Cause::GarbageCollection).calls.iter().map(|&(call, _)| call);
    let mut called = calls.filter(|&call| rank.is(rank.host.get(call).name, Idiom::Collecting));
    let change = match called.next() {
        Some(call) => Experiment::model("garbage-collection.called", &[]).at(frame_of(rank, call)),
        None => Experiment::model("garbage-collection.freeze", &[]),
    };
    draft.experiments.insert(0, change);
    Ok(draft)
}

/// Without records of collections, the trace that one leaves is a long gap with no call at all.
fn conjecture(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &facts.rank;
    let idle = facts.idle_causes().dispatch.subtract(&claims.on(rank.id).idle);
    if idle.total() < facts.wall / NO_ROOM {
        return Err(NoFinding::Passed(text!("garbage-collection.no-room")));
    }
    let silences = silences(facts);
    if silences.is_empty() || silences.len() > MOST_SILENCES_PER_STEP * facts.steps.len() {
        return Err(missing_data("garbage-collection.unrecorded", facts.profiler()));
    }
    let (time, count) = (Value::nanos(silences.total()), silences.len());
    let idle = idle.intersect(&silences);
    let mut draft =
        idle_draft("garbage-collection.title-silent", Confidence::Possible, rank.id, idle.total(), count);
    draft.explanation.push(text!("garbage-collection.silent"));
    draft.evidence.push(
        Evidence::new(text!("garbage-collection.silence"), time)
            .against(text!("garbage-collection.each-over", least = Value::nanos(LONG_SILENCE / YOUNGER)))
            .citing(rank, Part::HostCalls),
    );
    draft.experiments.push(Experiment::measure("garbage-collection.record", &[]));
    draft.events = longest(rank.id, &silences);
    draft.change = Change::at_most(without(&silences, 1.0), MOST_OF_IT);
    (draft.claim.host, draft.claim.idle) = (silences, idle);
    Ok(draft)
}

/// Collections come at any moment. A pause of much the same length in every step is some code of the step's.
fn silences(facts: &RankFacts) -> Intervals {
    let silent = facts.pauses().iter().filter(|pause| pause.kind == PauseKind::Silent);
    let silent: Intervals =
        silent.flat_map(|it| it.own.iter()).filter(|it| it.duration() >= LONG_SILENCE / YOUNGER).collect();
    let longest = silent.iter().map(|span| span.duration()).max().unwrap_or(0);
    let mut steps = facts.steps.iter().filter_map(|step| step.window());
    let is_regular = facts.steps.len() > 1 && steps.all(|step| silent.total_within(step) > longest / 3 * 2);
    // Without operators, silence means nothing.
    let is_telling =
        facts.rank.host.kind.contains(&CallKind::Operator) && facts.has(Capability::DenseHostCalls);
    if is_telling && longest >= LONG_SILENCE && !is_regular { silent } else { Intervals::default() }
}
