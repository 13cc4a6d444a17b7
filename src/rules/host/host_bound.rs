//! `host-bound`: the host launches work more slowly than the device finishes it.

use super::callers::{idle_by_name, longest, longest_gaps, operator_of};
use super::idle_draft;
use crate::analysis::intervals::Intervals;
use crate::analysis::sequences::LAUNCH_COST;
use crate::analysis::statistics::upper_median;
use crate::model::CallKind;
use crate::rules::memory::headroom::{Headroom, larger_batch};
use crate::rules::needs::no_starts;
use crate::rules::prelude::*;
use crate::rules::wording::{change_for_hardware, missing_data};

pub(crate) static RULE: Rule = Rule::per_rank("host-bound", Family::Host, check);

/// Less than this is a few launches' ordinary latency, however short the capture.
const LEAST_IDLE: Nanos = 100_000;
/// Without host calls, the gaps between fewer kernels than this show no pattern.
const LEAST_KERNELS: usize = 5;
/// A part of the idle time is shown when it exceeds one in this many.
const MINOR: Nanos = 10;

/// A device that idles for under one part in this many of the step is not waiting for launches.
const NOTICEABLE: Nanos = 100;
/// A graph, or a batch several times as large, leaves little of the work of launching.
const LAUNCH_WORK_SAVED: f32 = 0.9;
/// Where the profiler recorded stacks or memory at a cost that cannot be estimated, this share of the gaps is taken as real.
const UNINFLATED: f32 = 0.5;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let idle = facts.idle_causes();
    let Some(all_idle) = idle.total else {
        return Err(match facts.rank.starts_lost {
            true => NoFinding::MissingData(no_starts(&facts.rank)),
            false => missing_data("need.timeline", facts.profiler()),
        });
    };
    let claimed = claims.on(facts.rank.id);
    if claimed.idle_unreal {
        return Err(NoFinding::MissingData(text!("host-bound.unreal")));
    }
    if idle.has_gaps && facts.rank.host.is_empty() && facts.kernel_count() < LEAST_KERNELS {
        return Err(NoFinding::MissingData(text!("host-bound.few-kernels")));
    }
    // Causes found from totals have no place in time to claim.
    let placed = idle.has_gaps && !facts.rank.host.is_empty();
    let unplaced = if placed { 0 } else { explained_by_totals(facts.rank.id, claims) };
    let mut draft = if idle.has_gaps {
        let gaps = idle.starved.union(&idle.delayed).subtract(&claimed.idle);
        let explained = unplaced.saturating_sub(claimed.idle.total()).max(0);
        let impact = gaps.total().saturating_sub(explained);
        let launching = facts.window.subtract(&claimed.host).subtract(&claimed.idle);
        let recording = facts.rank.setup.recording;
        let is_inflated =
            claims.unprofiled.is_none() && [recording.stacks, recording.memory].contains(&Some(true));
        let saved = if is_inflated { LAUNCH_WORK_SAVED * UNINFLATED } else { LAUNCH_WORK_SAVED };
        let edits = if is_inflated {
            super::closing(&gaps, saved)
        } else {
            [Edit::Host(launching, saved), Edit::Gaps(gaps.clone(), saved)]
        };
        let change = Change { cautious: 0.55, hopeful: 1.0 / saved, ..Change::of(edits) };
        let change =
            if explained == 0 && impact > facts.wall / NOTICEABLE { change } else { Change::default() };
        Draft { change, is_remainder: true, ..from_gaps(facts, impact, gaps) }
    } else {
        from_totals(facts, all_idle.saturating_sub(unplaced))
    };
    if (1..LEAST_IDLE).contains(&draft.impact) {
        let why = text!("host-bound.too-short", time = Value::nanos(draft.impact));
        return Err(NoFinding::UnderFloor(why, draft.impact));
    }
    let of_step = text!("host-bound.of-step", share = Value::share(all_idle, facts.wall));
    let part = if idle.has_gaps { Part::Kernels } else { Part::StepTotals };
    let evidence = Evidence::new(text!("host.idle"), Value::nanos(all_idle)).against(of_step);
    draft.evidence.insert(0, evidence.citing(&facts.rank, part));
    if let Some(profiler) = facts.profiler().filter(|_| facts.rank.host.is_empty()) {
        draft.experiments.push(Experiment::measure(&format!("host-bound.record.{}", profiler.key()), &[]));
    }
    let batch = change_for_hardware("host-bound.batch", facts.hardware());
    draft.experiments.extend(batch.map(|advice| larger_batch(claims.headroom, RULE.name, advice, &[])));
    if let Some((table, frame)) = super::launchers::by_code(facts, &draft.claim.idle) {
        draft.tables.insert(0, table);
        draft.experiments.extend(frame.map(|_| Experiment::model("host-bound.fuse", &[]).at(frame)));
    }
    // A training step is seldom captured as a graph, so its fix is a larger batch.
    draft.change.per_sample =
        facts.rank.trains() && !claims.headroom.is_some_and(Headroom::forbids_larger_batch);
    draft.experiments.push(Experiment::model("host-bound.cpu", &[]));
    Ok(draft)
}

fn explained_by_totals(rank: RankId, claims: &Claims) -> Nanos {
    let causes = claims.found.iter().filter(|found| found.family == Family::Host);
    let here = causes.filter(|found| found.finding.ranks.is_empty() || found.finding.ranks.contains(&rank));
    total(here.map(|found| found.impact))
}

fn from_totals(facts: &RankFacts, impact: Nanos) -> Draft {
    let mut draft =
        idle_draft("host-bound.title-from-totals", Confidence::Possible, facts.rank.id, impact, 0);
    draft.explanation.push(text!("host-bound.from-totals"));
    draft
}

fn from_gaps(facts: &RankFacts, impact: Nanos, gaps: Intervals) -> Draft {
    let (rank, idle) = (&facts.rank, facts.idle_causes());
    let delayed = idle.delayed.intersect(&gaps).total();
    let seen_late = idle.launched_late > 0 && idle.launched_late >= idle.starved.total() / 2;
    // Gaps after a launch are not the host's. Over half they cast doubt, and over two thirds they lead.
    let (half_delayed, mostly_delayed) = (delayed > gaps.total() / 2, delayed > gaps.total() / 3 * 2);
    let (key, explanation, confidence) = match seen_late {
        _ if mostly_delayed => ("title-delayed", "delayed", Confidence::Possible),
        true => ("title", "explanation", Confidence::likely_if(!half_delayed)),
        false => ("title-from-gaps", "from-gaps", Confidence::Possible),
    };
    let mut draft = idle_draft(&format!("host-bound.{key}"), confidence, rank.id, impact, gaps.len());
    draft.explanation.push(text!(format!("host-bound.{explanation}")));

    if half_delayed {
        draft.experiments.push(Experiment::measure("host-bound.unprofiled", &[]));
    }

    let lead_in = total(facts.steps.iter().map(|step| step.lead_in));
    let median = upper_median(gaps.iter().map(|gap| gap.duration() as f64)).map(|gap| gap as Nanos);
    let launched_late = idle.launched_late.min(gaps.total() - delayed);
    for (key, time, part, is_shown) in [
        ("host-bound.launched-late", Some(launched_late), Part::HostCalls, seen_late),
        ("host-bound.launched-early", Some(delayed), Part::HostCalls, delayed > impact / MINOR),
        ("host-bound.lead-in", Some(lead_in), Part::Kernels, lead_in > impact / MINOR),
        ("host-bound.median-gap", median, Part::Kernels, true),
    ] {
        let evidence = Evidence::new(text!(key), time.map(Value::nanos)).citing(rank, part);
        draft.evidence.extend(is_shown.then_some(evidence));
    }
    let durations = facts.kernel_runs().flat_map(|run| &rank.kernels.duration[run]);
    let label = text!("host-bound.short-kernels", limit = Value::nanos(LAUNCH_COST));
    let short = Evidence::new(label, durations.filter(|&&time| time < LAUNCH_COST).count());
    let of_all = text!("host-bound.of-kernels", count = facts.kernel_count());
    draft.evidence.push(short.against(of_all).citing(rank, Part::Kernels));
    add_slow_launches(facts, &gaps, &mut draft);

    let before = gaps.iter().filter_map(|gap| {
        let task = idle.next_task(facts, gap)?;
        let name = task.launch.and_then(|call| operator_of(rank, call)).unwrap_or(task.name);
        Some((name, task.launch, gap.duration()))
    });
    draft.tables.extend(idle_by_name(rank, text!("host-bound.idle-before"), before));
    draft.events = longest(rank.id, &gaps);
    draft.tables.extend(longest_gaps(rank, &draft.events));
    draft.claim.idle = gaps;
    draft
}

/// Calls that look a kernel up for compilation on every launch cost far more than plain launches.
fn add_slow_launches(facts: &RankFacts, gaps: &Intervals, draft: &mut Draft) {
    let rank = &facts.rank;
    let calls = rank.host.of_kind(CallKind::CompileAndLaunch).map(|(_, call)| call);
    let totals = rank.host_totals.iter().filter(|calls| calls.kind == CallKind::CompileAndLaunch);
    let during =
        total(calls.map(|call| gaps.total_within(call.span())).chain(totals.map(|calls| calls.total)));
    if during > draft.impact / MINOR {
        let part = if rank.host.is_empty() { Part::HostTotals } else { Part::HostCalls };
        let time = Value::nanos(during.min(draft.impact));
        draft.evidence.push(Evidence::new(text!("host-bound.slow-launches"), time).citing(rank, part));
        draft.experiments.push(Experiment::model("host-bound.no-jit", &[]));
    }
}
