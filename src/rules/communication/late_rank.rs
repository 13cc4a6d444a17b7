//! Ranks wait in collectives for a straggler.

use std::collections::{BTreeMap, BTreeSet};

use super::late_cause::explain_cause;
use super::{
    OP_TIMES, STEP_TIMES, awaited, cited, events, group_label, missing, need_communication, op_times,
    share_of, step_cell, time, top,
};
use crate::analysis::communication::{Awaited, Cluster, Instance, Record};
use crate::analysis::statistics::{largest, us};
use crate::model::Carrier;
use crate::rules::job::lateness::{Lateness, Straggler};
use crate::rules::job::thresholds::{MOST, WAITS_TOO, is_reportable};
use crate::rules::job::waits::{Basis, Losses};
use crate::rules::prelude::*;
use crate::rules::priority::STEP_FLOOR;

pub(crate) static RULE: Rule = Rule::per_job("late-rank", Family::Waiting, check);

/// One rank is always the late one when it is the worst in this share of the steps.
const STEADY: f64 = 0.66;

/// A title counts the waiting ranks where listing them takes more runs than this.
const MOST_RUNS: usize = 3;
/// Uneven batches explain a straggler that costs up to this many times what evening them out gains.
const BY_TURNS: f64 = 2.5;
/// The next straggler is mentioned from this share of what the first costs.
const RUNNER_UP: f64 = 0.15;
/// A straggler is listed from this share of it.
const WORTH_LISTING: f64 = 0.05;

fn check(job: &Job, claims: &Claims) -> RuleResult {
    need_communication(job)?;
    let cluster = &job.cluster;
    let most_us = us(job.lateness.stragglers.first().map_or(0.0, |first| first.loss.cost));
    let by_turns = claims.finding(super::data_imbalance::RULE.name);
    if let Some(turns) = by_turns.filter(|turns| most_us <= BY_TURNS * turns.impact_us) {
        return Err(NoFinding::Passed(text!("late-rank.by-turns", title = turns.message.clone())));
    }
    let overloaded = claims.finding(super::expert_imbalance::RULE.name);
    let is_explained = |straggler: &&Straggler| {
        overloaded
            .is_some_and(|finding| straggler.who.rank().is_some_and(|rank| finding.ranks.contains(&rank)))
    };
    // Of two ranks that both wait for a third, one is always the later.
    let is_unproven = |straggler: &Straggler| straggler.waiters.len() < 2 && job.may_wait_too(straggler);
    let open = job.lateness.stragglers.iter().filter(|straggler| !is_explained(straggler));
    let (unproven, stragglers): (Vec<Straggler>, Vec<Straggler>) = open.cloned().partition(is_unproven);
    let named: Vec<&Straggler> = Lateness::comparable(&stragglers).collect();
    let losses = job.lateness.losses_to(named.iter().copied());
    let is_unclear = !can_tell(cluster) || !unproven.is_empty();
    let Some((first, (&worst_hit, _))) = named.first().zip(largest(&losses, |(_, loss)| loss.cost)) else {
        return Err(if is_unclear {
            missing(job, "peers")
        } else {
            NoFinding::Passed(text!("late-rank.passed"))
        });
    };
    let mut ranks: BTreeSet<RankId> = named.iter().filter_map(|straggler| straggler.who.rank()).collect();
    // Beside an overloaded expert, ordinary ranks look late.
    if overloaded.is_none() {
        ranks.extend(job.as_late_as(first));
    }
    let mut draft = draft(job, &named, ranks.into_iter().collect(), &losses, worst_hit);
    if is_unclear && !is_reportable(cluster, worst_hit, draft.impact as f64) {
        return Err(missing(job, "peers"));
    }
    draft.change = super::on_time::change(job, &named, &draft.ranks);
    describe(job, first, &mut draft);
    explain_cause(job, claims, first, &mut draft);
    super::late_start::doubt(job, &mut draft);
    let second = stragglers.get(named.len()).filter(|next| next.loss.cost >= RUNNER_UP * first.loss.cost);
    if let Some(second) = second {
        let (who, cost) = (awaited(cluster, second.who), time(second.loss.cost));
        draft.explanation.push(text!("late-rank.second", who = who, cost = cost));
    }
    draft.tables.extend(tables(job, &stragglers, &named, worst_hit));
    Ok(draft)
}

/// Whether waiting was told from transfer in most of the communication.
fn can_tell(cluster: &Cluster) -> bool {
    if cluster.records.is_empty() {
        return cluster.ranks.iter().filter(|view| view.exposed > 0.0).count() > 1;
    }
    let balance = |instance: &Instance| {
        let sign = if instance.transfer.is_some() { 1.0 } else { -1.0 };
        sign * cluster.longest(instance).op.duration
    };
    cluster.instances.iter().map(balance).sum::<f64>() >= 0.0
}

fn draft(job: &Job, named: &[&Straggler], ranks: Vec<RankId>, losses: &Losses, worst_hit: RankId) -> Draft {
    let (cluster, first, loss) = (&job.cluster, named[0], losses[&worst_hit]);
    let waiters = losses.iter().filter(|(_, own)| own.cost >= WAITS_TOO * loss.cost);
    let waiters: Vec<RankId> = waiters.map(|(rank, _)| *rank).collect();
    let steps = job.lateness.steps;
    let changes = steps > 1 && (first.steps_worst as f64) < STEADY * steps as f64;
    let who = match ranks[..] {
        [] => awaited(cluster, first.who),
        _ => text!("communication.who.ranks", ranks = Value::Ranks(ranks.clone())),
    };
    let is_scattered = waiters.chunk_by(|a, b| a + 1 == *b).count() > MOST_RUNS;
    let wait = time(loss.wait);
    let title = match changes && named.len() > 1 {
        true => text!("late-rank.title-changing", wait = wait, who = who.clone()),
        false if is_scattered => {
            text!("late-rank.title-many", count = waiters.len(), wait = wait, who = who.clone())
        }
        false => text!("late-rank.title", waiters = Value::Ranks(waiters), wait = wait, who = who.clone()),
    };
    let exposed = cluster.rank(worst_hit).map_or(0.0, |view| view.exposed);
    let mut draft = Draft::new(title, confidence(job, named), worst_hit, loss.cost.min(exposed) as Nanos);
    draft.ranks = ranks;
    let (rank, first_who) = (Value::Rank(worst_hit), awaited(cluster, first.who));
    let op_times = main_carrier(job, first).map_or(OP_TIMES, op_times);
    let parts = match first.basis {
        Basis::Absence => &[Part::CommunicationTasks, Part::CollectiveSummaries],
        Basis::Totals => STEP_TIMES,
        _ => op_times,
    };
    let waited = Evidence::new(text!("late-rank.waited", rank = rank.clone(), who = who), time(loss.wait));
    let cost = Evidence::new(text!("late-rank.exposed"), time(draft.impact as f64));
    let cost = cost.against(text!("late-rank.of-exposed", exposed = time(exposed)));
    draft.evidence.extend([cited(job, worst_hit, parts, waited), cited(job, worst_hit, STEP_TIMES, cost)]);
    if loss.ops > 0 {
        draft.evidence.push(cited(job, worst_hit, op_times, Evidence::new(text!("late-rank.ops"), loss.ops)));
    }
    if matches!(first.basis, Basis::Arrivals | Basis::Absence | Basis::Totals)
        && first.who != Awaited::Unknown
    {
        let key = match steps {
            0 | 1 => "late-rank.one-step",
            _ if changes => "late-rank.changing",
            _ => "late-rank.steady",
        };
        draft.explanation.push(text!(key, who = first_who, worst = first.steps_worst, steps = steps));
    }
    draft
}

fn confidence(job: &Job, named: &[&Straggler]) -> Confidence {
    let cluster = &job.cluster;
    let is_sure = |straggler: &&Straggler| {
        let wall = cluster.rank(straggler.worst_hit).map_or(0.0, |view| view.wall);
        let late = straggler.who.rank().and_then(|rank| cluster.rank(rank));
        let is_repeated = straggler.waiters.len() > 1 || straggler.loss.ops > 1;
        straggler.loss.cost >= STEP_FLOOR * wall
            && match straggler.basis {
                // The order of arrival and the step totals agree, or without totals, two ranks or operations.
                Basis::Arrivals => {
                    // Beside ranks whose tokens an overloaded expert took, an ordinary rank looks late.
                    let works = late
                        .and_then(|view| cluster.work(view.digest.id))
                        .zip(cluster.work(straggler.worst_hit));
                    let has_more_tokens = works.is_some_and(|(own, peer)| {
                        own.has_busier_experts(peer) && own.total - peer.total > MOST * straggler.loss.cost
                    });
                    (late.is_some_and(|view| view.computing.is_some()) || is_repeated)
                        && !job.may_wait_too(straggler)
                        && straggler.loss.standout >= MOST * STEP_FLOOR * wall
                        && !has_more_tokens
                        && unread_peers(job, straggler) == 0
                }
                Basis::Stage => true,
                // Two ranks or two operations agree.
                Basis::Absence => {
                    straggler.who.rank().is_some() && is_repeated && is_pinned(cluster, straggler)
                }
                Basis::AbsentStage | Basis::Totals => false,
            }
    };
    Confidence::likely_if(named.iter().all(is_sure))
}

/// What carries the operations in which most of the waiting for `straggler` is spent.
fn main_carrier(job: &Job, straggler: &Straggler) -> Option<Carrier> {
    let mut waits = BTreeMap::new();
    let records = job.cluster.records_on_rank(straggler.worst_hit).iter();
    for record in records.filter(|record| record.awaited == straggler.who) {
        *waits.entry(record.op.carrier).or_insert(0.0) += record.exposed_wait;
    }
    largest(waits, |(_, wait)| *wait).map(|(carrier, _)| carrier)
}

/// How many ranks could be later still, since the waiting shows only in events and theirs were not read.
fn unread_peers(job: &Job, straggler: &Straggler) -> usize {
    let in_summaries = main_carrier(job, straggler).is_none_or(Carrier::is_in_breakdown);
    job.digests.iter().filter(|digest| !in_summaries && digest.events_unread).count()
}

/// Whether sub-tasks point at an absent straggler, and no other absent rank can be behind it.
fn is_pinned(cluster: &Cluster, straggler: &Straggler) -> bool {
    straggler.loss.is_clear() && (cluster.layout.is_flat || cluster.missing.len() <= 1)
}

/// Says what shows the straggler, and what to do where its profile is missing.
fn describe(job: &Job, straggler: &Straggler, draft: &mut Draft) {
    let cluster = &job.cluster;
    let who = awaited(cluster, straggler.who);
    let key = match straggler.basis {
        Basis::Arrivals => "arrivals",
        Basis::Stage => "stage",
        Basis::AbsentStage => "absent-stage",
        Basis::Totals => "totals",
        Basis::Absence if straggler.who == Awaited::Unknown => "unknown",
        Basis::Absence if is_pinned(cluster, straggler) => "absent",
        Basis::Absence => "absent-unclear",
    };
    draft.explanation.insert(0, text!(format!("late-rank.basis.{key}"), who = who.clone()));
    match main_carrier(job, straggler) {
        Some(Carrier::ComputeKernel | Carrier::FusedGemm) => {
            draft.explanation.push(text!("late-rank.in-kernels"))
        }
        Some(Carrier::Host) => draft.explanation.push(text!("late-rank.on-host")),
        _ => {}
    }
    if let count @ 1.. = unread_peers(job, straggler) {
        draft.explanation.push(text!("late-rank.unread", count = count));
    }
    if job.may_wait_too(straggler) {
        draft.explanation.push(text!("late-rank.may-wait-too", who = who.clone()));
    }
    if !job.lateness.held_up.is_empty() {
        draft
            .explanation
            .push(text!("late-rank.messengers", ranks = Value::Ranks(job.lateness.held_up.clone())));
    }
    let next = match straggler.basis {
        Basis::Absence if straggler.who == Awaited::Unknown => Some("late-rank.record-peers"),
        Basis::Absence | Basis::AbsentStage => Some("late-rank.fetch"),
        _ => None,
    };
    draft.experiments.extend(next.map(|key| Experiment::measure(key, &[("who", who.into())])));
    let wait = |record: &Record| record.wait.filter(|_| record.awaited == straggler.who);
    draft.events = events(job, top(job, draft.worst_hit, wait));
}

fn tables(job: &Job, stragglers: &[Straggler], named: &[&Straggler], worst_hit: RankId) -> Vec<Table> {
    let cluster = &job.cluster;
    let Some(view) = cluster.rank(worst_hit) else { return Vec::new() };
    let is_named = |who: Awaited| named.iter().any(|straggler| straggler.who == who);
    let waits = top(job, worst_hit, |record| record.wait.filter(|_| is_named(record.awaited)));
    let rows = waits.into_iter().map(|record| {
        let (name, group) = (Value::name(cluster.name(record)), group_label(cluster, record.group));
        let (wait, who) = (record.wait.map(time), awaited(cluster, record.awaited));
        vec![name, step_cell(record), group.into(), time(record.op.duration), wait.into(), who.into()]
    });
    let title = text!("late-rank.longest-waits", rank = Value::Rank(worst_hit));
    let longest = Table::new(title, &["operator", "step", "group", "time", "comm.wait", "comm.waits-for"])
        .with_rows(rows);
    let is_notable = |straggler: &&Straggler| straggler.loss.cost >= WORTH_LISTING * named[0].loss.cost;
    let rows = stragglers.iter().take(super::MOST_ROWS).filter(is_notable).map(|straggler| {
        let (who, cost) = (awaited(cluster, straggler.who), straggler.loss.cost);
        let waiters = Value::Ranks(straggler.waiters.clone());
        vec![who.into(), time(cost), share_of(cost, view.wall), straggler.steps_worst.into(), waiters]
    });
    let columns = ["comm.waits-for", "impact", "share", "comm.steps-worst", "comm.waiters"];
    let ranking = Table::new(text!("late-rank.ranking"), &columns).with_rows(rows);
    let ranking = (ranking.rows.len() > 1).then_some(ranking);
    (!longest.rows.is_empty()).then_some(longest).into_iter().chain(ranking).collect()
}
