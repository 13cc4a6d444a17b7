//! `graph-miss`: some steps fall out of the captured graphs and run eagerly.

use std::collections::BTreeSet;

use super::callers::longest;
use super::closing;
use crate::analysis::intervals::Intervals;
use crate::analysis::statistics::fraction;
use crate::analysis::steps::{Source, StepFacts};
use crate::finding::Phase;
use crate::model::CallKind;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_rank("graph-miss", Family::Host, check).needing(&[Need::Timeline]);

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &facts.rank;
    // Prompts differ in length, so servers run them eagerly by design.
    let steps = facts
        .steps
        .iter()
        .filter(|step| matches!(step.label.phase, Phase::Decode | Phase::Train | Phase::Other));
    let [replayed, eager] = [true, false]
        .map(|graph| Vec::from_iter(steps.clone().filter(|step| step.label.graph == Some(graph))));
    let Some(first_replay) = replayed.first() else {
        return Err(NoFinding::NotApplicable(text!("graph-miss.no-graphs")));
    };
    let Some(last_eager) = eager.last() else {
        return Err(NoFinding::Passed(text!("graph-miss.none", count = replayed.len())));
    };
    if last_eager.id < first_replay.id && rank.host.kind.contains(&CallKind::GraphCapture) {
        return Err(NoFinding::Passed(text!("graph-miss.before-capture")));
    }
    let mean = |steps: &[&StepFacts], part: fn(&StepFacts) -> Nanos| {
        total(steps.iter().map(|step| part(step))) / steps.len() as Nanos
    };
    let windows: Intervals = eager.iter().filter_map(|step| step.window()).collect();
    let gaps = facts.idle.intersect(&windows).subtract(&claims.on(rank.id).idle);
    let impact =
        gaps.total().saturating_sub(mean(&replayed, StepFacts::idle).saturating_mul(eager.len() as Nanos));

    let [captured, missed] = [&replayed, &eager]
        .map(|steps| BTreeSet::from_iter(steps.iter().filter_map(|step| step.label.batch)));
    let sizes = |sizes: &BTreeSet<u32>| Value::Ranks(sizes.iter().copied().collect());
    let is_by_size = !missed.is_empty() && missed.is_disjoint(&captured);
    // Without a server's ranges or shapes, an eager step could be a short prefill.
    let is_known = !missed.is_empty() || matches!(facts.source, Source::Vllm | Source::Sglang);
    let key = if is_by_size { "graph-miss.title-by-size" } else { "graph-miss.title" };
    let title = text!(key, eager = eager.len(), steps = eager.len() + replayed.len(), sizes = sizes(&missed));
    let mut draft = Draft::new(
        title,
        if is_known { Confidence::Measured } else { Confidence::Possible },
        rank.id,
        impact,
    );
    draft.explanation.push(text!("graph-miss.explanation"));
    let beside = |key, part: fn(&StepFacts) -> Nanos| {
        let replayed = text!("graph-miss.replayed", value = Value::nanos(mean(&replayed, part)));
        Evidence::new(text!(key), Value::nanos(mean(&eager, part)))
            .against(replayed)
            .citing(rank, Part::Kernels)
    };
    draft.evidence = vec![
        Evidence::new(
            text!("graph-miss.steps"),
            Value::Ranks(eager.iter().filter_map(|step| step.id).collect()),
        ),
        beside("graph-miss.step-time", StepFacts::wall),
        beside("graph-miss.idle", StepFacts::idle),
    ];
    if let Some(&largest) = missed.last() {
        let replayed = (!captured.is_empty()).then(|| text!("graph-miss.replayed", value = sizes(&captured)));
        draft.evidence.push(Evidence::new(text!("graph-miss.batches"), sizes(&missed)).against(replayed));
        let size = [("size", Value::Id(largest.into()))];
        draft.experiments.extend(is_by_size.then(|| Experiment::model("graph-miss.capture", &size)));
    }
    draft.experiments.extend((!is_by_size).then(|| Experiment::model("graph-miss.trigger", &[])));
    draft.change.edits.extend(closing(&gaps, fraction(impact, gaps.total()) as f32));
    // The host prepares a replayed step too, so the time before the first kernel stays unexplained.
    let spans: Intervals = eager.iter().filter_map(|step| step.span).collect();
    draft.claim.idle = gaps.intersect(&spans);
    draft.events = longest(rank.id, &windows);
    Ok(draft)
}
