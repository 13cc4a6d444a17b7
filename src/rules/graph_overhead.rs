//! The device waits while a graph is captured or launched, or between the kernels of a replay.

use std::collections::BTreeMap;

use super::{Claim, Claims, Draft, Family, Need, NoFinding, Rule, RuleResult, Scope};
use crate::analysis::intervals::Intervals;
use crate::analysis::rank_facts::RankFacts;
use crate::finding::{Confidence, Evidence, Experiment, ExperimentPath};
use crate::model::{CallId, CallKind, Part, Span};
use crate::text::{Value, text};

pub(super) static RULE: Rule = Rule {
    name: "graph-overhead",
    family: Family::Host,
    needs: &[Need::Timeline, Need::HostCalls],
    check: Scope::Rank(check),
};

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &facts.rank;
    let (replays, capturing) = (replays(facts), capturing(facts));
    if replays.is_empty() && capturing.is_empty() {
        let launched = rank.host.kind.contains(&CallKind::GraphLaunch);
        return Err(match launched || rank.specs.iter().any(|(_, spec)| spec.from_graph) {
            true => NoFinding::MissingData(text!("graph-overhead.unrecorded")),
            false => NoFinding::NotApplicable(text!("graph-overhead.no-graphs")),
        });
    }
    let launching: Intervals = replays.keys().map(|&launch| rank.host.get(launch).span()).collect();
    let replaying: Intervals = replays.values().map(|replay| replay.span).collect();
    let mut left = facts.idle.subtract(&claims.on(rank.id).idle);
    let parts =
        [("capture", capturing), ("launch", launching), ("gaps", replaying)].map(|(cause, during)| {
            let idle = left.intersect(&during);
            left = left.subtract(&idle);
            (cause, idle)
        });
    let idle: Intervals = parts.iter().flat_map(|(_, idle)| idle.iter()).collect();
    let Some((cause, largest)) = parts.iter().max_by_key(|(_, idle)| idle.total()) else {
        return Err(NoFinding::NotApplicable(text!("graph-overhead.no-graphs")));
    };
    let title = text!(format!("graph-overhead.{cause}.title"), idle = Value::nanos(idle.total()));
    // Tracing a graph's kernels slows its launch and spreads its kernels, so only a capture is beyond doubt.
    let confidence = if *cause == "capture" { Confidence::Measured } else { Confidence::Possible };
    let mut draft = Draft::new(title, confidence, rank.id, idle.total());
    draft.explanation.push(text!(format!("graph-overhead.{cause}.explanation")));
    for (cause, idle) in parts.iter().filter(|(_, idle)| !idle.is_empty()) {
        let evidence =
            Evidence::new(text!(format!("graph-overhead.{cause}.idle")), Value::nanos(idle.total()));
        draft.evidence.push(evidence.citing(&rank.origins, Part::HostCalls));
    }
    if let Some(mean) =
        replays.values().map(|replay| replay.kernels).sum::<usize>().checked_div(replays.len())
    {
        let counts = [("graph-overhead.replays", replays.len()), ("graph-overhead.kernels", mean)];
        draft.evidence.extend(
            counts.map(|(key, count)| Evidence::new(text!(key), count).citing(&rank.origins, Part::Kernels)),
        );
    }
    draft.experiments.push(Experiment::new(ExperimentPath::Model, &format!("graph-overhead.{cause}"), &[]));
    if *cause != "capture" {
        draft.experiments.push(Experiment::new(ExperimentPath::Measure, "graph-overhead.untraced", &[]));
    }
    draft.events = largest.iter().map(|span| (rank.id, span)).collect();
    draft.events.sort_by_key(|(_, span)| std::cmp::Reverse(span.duration()));
    draft.claim = Claim { idle, ..Claim::default() };
    Ok(draft)
}

struct Replay {
    span: Span,
    kernels: usize,
}

/// The graph launches whose kernels were recorded. The others say nothing about the device.
fn replays(facts: &RankFacts) -> BTreeMap<CallId, Replay> {
    let mut replays = BTreeMap::new();
    for (_, kernel) in facts.kernels_of(|spec| spec.from_graph) {
        if let Some(launch) = kernel.launch {
            let replay = replays.entry(launch).or_insert(Replay { span: kernel.span(), kernels: 0 });
            *replay = Replay { span: replay.span.hull(kernel.span()), kernels: replay.kernels + 1 };
        }
    }
    replays
}

/// The calls that make a graph, and the stretches between them in which launches were recorded and not run.
fn capturing(facts: &RankFacts) -> Intervals {
    let host = &facts.rank.host;
    let of_kind = |kind| host.of_kind(kind);
    let mut calls: Vec<Span> = of_kind(CallKind::GraphCapture).map(|(_, call)| call.span()).collect();
    calls.sort_by(Ord::cmp);
    let recording = calls.windows(2).map(|pair| Span::new(pair[0].end, pair[1].start));
    let nothing_ran = |gap: &Span| facts.activity.busy.total_within(*gap) <= gap.duration() / 100;
    let launches: Intervals = of_kind(CallKind::GraphLaunch).map(|(_, call)| call.span()).collect();
    let recording = recording.filter(nothing_ran).filter(|gap| launches.within(*gap).next().is_none());
    recording.chain(calls.iter().copied()).collect()
}
