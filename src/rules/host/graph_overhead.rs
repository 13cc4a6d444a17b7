//! The device waits while a graph is captured or launched, or between the kernels of a replay.

use std::collections::BTreeMap;

use super::closing;
use crate::analysis::intervals::Intervals;
use crate::model::{CallId, CallKind, Span};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("graph-overhead", Family::Host, check).needing(&[Need::Timeline, Need::HostCalls]);

/// A device that is busy for under one part in this many of a stretch ran nothing in it.
const STRAY_WORK: Nanos = 100;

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
    let (cause, largest) = parts.iter().max_by_key(|(_, idle)| idle.total()).unwrap_or(&parts[0]);
    let title = text!(format!("graph-overhead.{cause}.title"), idle = Value::nanos(idle.total()));
    // Tracing a graph's kernels slows its launch and spreads its kernels, so only a capture is beyond doubt.
    let confidence = if *cause == "capture" { Confidence::Measured } else { Confidence::Possible };
    let mut draft = Draft::new(title, confidence, rank.id, idle.total());
    draft.explanation.push(text!(format!("graph-overhead.{cause}.explanation")));
    for (cause, idle) in parts.iter().filter(|(_, idle)| !idle.is_empty()) {
        let evidence =
            Evidence::new(text!(format!("graph-overhead.{cause}.idle")), Value::nanos(idle.total()));
        draft.evidence.push(evidence.citing(rank, Part::HostCalls));
    }
    let kernels: usize = replays.values().map(|replay| replay.kernels).sum();
    if let Some(mean) = kernels.checked_div(replays.len()) {
        for (key, count) in [("graph-overhead.replays", replays.len()), ("graph-overhead.kernels", mean)] {
            draft.evidence.push(Evidence::new(text!(key), count).citing(rank, Part::Kernels));
        }
    }
    draft.experiments.push(Experiment::model(&format!("graph-overhead.{cause}"), &[]));
    if *cause != "capture" {
        draft.experiments.push(Experiment::measure("graph-overhead.untraced", &[]));
    }
    draft.events = largest.iter().map(|span| (rank.id, span)).collect();
    draft.events.sort_by_key(|(_, span)| std::cmp::Reverse(span.duration()));
    draft.change = Change::at_most(closing(&idle, 1.0), 0.5);
    draft.claim.idle = idle;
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
    let mut calls: Vec<Span> = host.of_kind(CallKind::GraphCapture).map(|(_, call)| call.span()).collect();
    calls.sort_by(Ord::cmp);
    let recording = calls.windows(2).map(|pair| Span::new(pair[0].end, pair[1].start));
    let nothing_ran = |gap: &Span| facts.activity.busy.total_within(*gap) <= gap.duration() / STRAY_WORK;
    let launches: Intervals = host.of_kind(CallKind::GraphLaunch).map(|(_, call)| call.span()).collect();
    let recording = recording.filter(nothing_ran).filter(|gap| launches.within(*gap).next().is_none());
    recording.chain(calls.iter().copied()).collect()
}
