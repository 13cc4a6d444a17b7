//! `autotuning`: a library times its candidate kernels again for each shape that it meets.

use std::collections::{BTreeMap, BTreeSet};

use super::callers::{call_name, frame_of, idle_by_name, longest};
use super::without;
use crate::analysis::idle::Cause;
use crate::analysis::intervals::Intervals;
use crate::analysis::loops::outermost_operator;
use crate::model::{CallId, Idiom, OpKind};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("autotuning", Family::Host, check).needing(&[Need::Timeline, Need::HostCalls]);

/// One call that waits for the device this often, and reads nothing back, is timing kernels.
const FEWEST_TRIALS: usize = 4;
/// The call still runs the kernel that it would have picked.
const TRIALS: f32 = 0.95;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, host, claimed) = (&*facts.rank, &facts.rank.host, claims.on(facts.rank.id));
    super::need_gaps(facts, claims)?;
    let tuner =
        |call: CallId| host.lineage(call).filter(|&it| rank.is(host.get(it).name, Idiom::Tuning)).last();
    let caller = |call: CallId| tuner(call).or_else(|| outermost_operator(rank, call));
    let mut trials: BTreeMap<CallId, usize> = BTreeMap::new();
    let calls_of =
        |cause| facts.idle_causes().blame(cause).calls.iter().filter_map(|&(call, _)| caller(call));
    calls_of(Cause::Synchronize).for_each(|call| *trials.entry(call).or_default() += 1);
    let reading: BTreeSet<CallId> = calls_of(Cause::Copy).collect();
    trials.retain(|call, count| {
        *count >= FEWEST_TRIALS && !reading.contains(call) && !claimed.host.contains(host.span(*call).start)
    });
    let spans: Intervals = trials.keys().map(|&call| host.span(call)).collect();
    let launched = facts.kernels_of(|_| !trials.is_empty());
    let kernels: Vec<_> = launched
        .filter(|(_, it)| it.launch.is_some_and(|call| spans.contains(host.span(call).start)))
        .collect();
    let kinds = || kernels.iter().map(|(_, kernel)| rank.operators[rank.specs[kernel.spec].operator].kind);
    let worst = trials.keys().copied().max_by_key(|&call| host.span(call).duration());
    let worst = worst.filter(|&call| tuner(call).is_some() || kinds().any(OpKind::uses_matrix_units));
    let worst = worst.ok_or_else(|| NoFinding::Passed(text!("autotuning.none")))?;
    let hit = facts
        .steps
        .iter()
        .filter_map(|step| step.window())
        .filter(|&step| spans.total_within(step) > 0)
        .count();
    let (name, time) = (call_name(rank, worst), Value::nanos(spans.total()));
    let title = text!("autotuning.title", name = name, count = trials.len(), time = time);
    // In one step alone it may be the last shapes of a warm-up.
    let confidence = if hit > 1 { Confidence::Measured } else { Confidence::Possible };
    let mut draft = Draft::new(title, confidence, rank.id, spans.intersect(&facts.window).total());
    draft.explanation.push(text!("autotuning.explanation", hit = hit, steps = facts.steps.len()));
    for (key, count) in [("autotuning.waits", trials.values().sum()), ("autotuning.kernels", kernels.len())] {
        draft.evidence.push(Evidence::new(text!(key), count).citing(rank, Part::HostCalls));
    }
    let idle = |&call: &CallId| (host.get(call).name, Some(call), facts.idle.total_within(host.span(call)));
    draft.tables.extend(idle_by_name(rank, text!("host.by-caller"), trials.keys().map(idle)));
    let how = if kinds().any(|kind| kind == OpKind::Convolution) { "convolution" } else { "kernel" };
    let change = Experiment::model(&format!("autotuning.{how}"), &[]);
    draft.experiments = vec![
        change.at(frame_of(rank, worst).filter(|_| how == "kernel")),
        Experiment::model("autotuning.shapes", &[]),
    ];
    draft.change = Change { cautious: 0.8, ..Change::of(without(&spans, TRIALS)) };
    draft.events = longest(rank.id, &spans);
    draft.claim.kernels = kernels.iter().map(|(id, _)| *id).collect();
    (draft.claim.idle, draft.claim.host) = (facts.idle.intersect(&spans), spans);
    Ok(draft)
}
