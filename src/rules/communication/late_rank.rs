//! Ranks wait in collectives for one that arrives late.

use super::expert_imbalance::work;
use super::late_cause::explain_cause;
use super::{
    OP_TIMES, STEP_TIMES, awaited, cited, floored, group_label, missing, need_communication, share_of,
    step_cell, time, top,
};
use crate::analysis::communication::lateness::{Basis, Culprit, Lateness, Loss};
use crate::analysis::communication::{Awaited, Cluster, Instance};
use crate::analysis::job::JobFacts;
use crate::analysis::statistics::largest;
use crate::finding::{Confidence, Evidence, Experiment, ExperimentPath};
use crate::model::{Nanos, Part, RankId};
use crate::rules::{Claims, Draft, Family, NoFinding, Rule, RuleResult, STEP_FLOOR, Scope};
use crate::text::{Table, Text, Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: "late-rank", family: Family::Waiting, needs: &[], check: Scope::Job(check) };

/// One rank is always the late one when it is the worst in this share of the steps.
const STEADY: f64 = 0.66;

/// A title counts the waiting ranks where listing them takes more runs than this.
const MOST_RUNS: usize = 3;

fn check(job: &JobFacts, claims: &Claims) -> RuleResult {
    need_communication(job)?;
    let cluster = &job.cluster;
    let overloaded =
        claims.findings.iter().find(|finding| finding.rule == super::expert_imbalance::RULE.name);
    let is_explained = |culprit: &&Culprit| {
        overloaded.is_some_and(|finding| culprit.who.rank().is_some_and(|rank| finding.ranks.contains(&rank)))
    };
    // Of two ranks that both wait for a third, one is always the later.
    let is_unproven = |culprit: &Culprit| culprit.waiters.len() < 2 && cluster.may_wait_too(culprit);
    let (unproven, culprits): (Vec<Culprit>, Vec<Culprit>) = cluster
        .lateness
        .culprits
        .iter()
        .filter(|culprit| !is_explained(culprit))
        .cloned()
        .partition(is_unproven);
    let named: Vec<&Culprit> = Lateness::comparable(&culprits).collect();
    let losses = cluster.lateness.losses_to(named.iter().copied());
    let worst = largest(&losses, |(_, loss)| loss.cost).map(|(rank, loss)| (*rank, *loss));
    let found = named.first().zip(worst).map(|(first, (worst_hit, loss))| {
        let waiters =
            losses.iter().filter(|(_, own)| own.cost >= 0.1 * loss.cost).map(|(rank, _)| *rank).collect();
        let mut ranks: Vec<RankId> = named.iter().filter_map(|culprit| culprit.who.rank()).collect();
        // Beside an overloaded expert, ordinary ranks look late.
        if overloaded.is_none() {
            ranks.extend(cluster.as_late_as(first));
        }
        let mut draft = draft(job, &named, ranks, waiters, worst_hit, loss);
        describe(job, first, &mut draft);
        explain_cause(job, claims, first, &mut draft);
        if let Some(second) =
            culprits.get(named.len()).filter(|next| next.loss.cost >= 0.15 * first.loss.cost)
        {
            let (who, cost) = (awaited(cluster, second.who), time(second.loss.cost));
            draft.explanation.push(text!("late-rank.second", who = who, cost = cost));
        }
        draft.tables.extend(tables(cluster, &culprits, &named, worst_hit));
        floored(job, draft)
    });
    match found {
        Some(Ok(draft)) => Ok(draft),
        _ if !can_tell(cluster) || !unproven.is_empty() => Err(missing(job, "peers")),
        Some(under_floor) => under_floor,
        None => Err(NoFinding::Passed(text!("late-rank.passed"))),
    }
}

/// Whether waiting was told from transfer in most of the communication.
fn can_tell(cluster: &Cluster) -> bool {
    if cluster.shares.is_empty() {
        return cluster.ranks.iter().filter(|view| view.exposed > 0.0).count() > 1;
    }
    let balance = |instance: &Instance| {
        let sign = if instance.transfer.is_some() { 1.0 } else { -1.0 };
        sign * cluster.longest(instance).op.duration
    };
    cluster.instances.iter().map(balance).sum::<f64>() >= 0.0
}

fn draft(
    job: &JobFacts,
    named: &[&Culprit],
    mut ranks: Vec<RankId>,
    waiters: Vec<RankId>,
    worst_hit: RankId,
    loss: Loss,
) -> Draft {
    let (cluster, first) = (&job.cluster, named[0]);
    ranks.sort_unstable();
    ranks.dedup();
    let steps = cluster.lateness.steps;
    let changes = steps > 1 && (first.steps_worst as f64) < STEADY * steps as f64;
    let who = match ranks[..] {
        [] => awaited(cluster, first.who),
        _ => text!("communication.who.ranks", ranks = Value::Ranks(ranks.clone())),
    };
    let is_scattered = waiters.chunk_by(|a, b| a + 1 == *b).count() > MOST_RUNS;
    let title = match changes && named.len() > 1 {
        false if is_scattered => {
            text!("late-rank.title-many", count = waiters.len(), wait = time(loss.wait), who = who.clone())
        }
        true => text!("late-rank.title-changing", wait = time(loss.wait), who = who.clone()),
        false => text!(
            "late-rank.title",
            waiters = Value::Ranks(waiters),
            wait = time(loss.wait),
            who = who.clone()
        ),
    };
    let exposed = cluster.rank(worst_hit).map_or(0.0, |view| view.exposed);
    let mut draft = Draft::new(title, confidence(cluster, named), worst_hit, loss.cost.min(exposed) as Nanos);
    draft.ranks = ranks;
    let (rank, first_who) = (Value::Rank(worst_hit), awaited(cluster, first.who));
    let parts = if first.basis == Basis::Absence {
        &[Part::CommunicationTasks, Part::CollectiveSummaries]
    } else {
        OP_TIMES
    };
    let waited = Evidence::new(text!("late-rank.waited", rank = rank.clone(), who = who), time(loss.wait));
    let cost = Evidence::new(text!("late-rank.exposed"), time(draft.impact as f64));
    let cost = cost.against(text!("late-rank.of-exposed", exposed = time(exposed)));
    let parts = if first.basis == Basis::Totals { STEP_TIMES } else { parts };
    draft.evidence.extend([cited(job, worst_hit, parts, waited), cited(job, worst_hit, STEP_TIMES, cost)]);
    if loss.ops > 0 {
        draft.evidence.push(cited(job, worst_hit, OP_TIMES, Evidence::new(text!("late-rank.ops"), loss.ops)));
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

fn confidence(cluster: &Cluster, named: &[&Culprit]) -> Confidence {
    let is_sure = |culprit: &&Culprit| {
        let wall = cluster.rank(culprit.worst_hit).map_or(0.0, |view| view.wall);
        let late = culprit.who.rank().and_then(|rank| cluster.rank(rank));
        let is_repeated = culprit.waiters.len() > 1 || culprit.loss.ops > 1;
        culprit.loss.cost >= STEP_FLOOR * wall
            && match culprit.basis {
                // The order of arrival and the step totals agree, or without totals, two ranks or operations.
                Basis::Arrivals => {
                    // Beside ranks whose tokens an overloaded expert took, an ordinary rank looks late.
                    let works = late
                        .and_then(|view| view.digest.communication.work.as_ref())
                        .zip(work(cluster, culprit.worst_hit));
                    (late.is_some_and(|view| view.computing.is_some()) || is_repeated)
                        && !cluster.may_wait_too(culprit)
                        && culprit.loss.standout >= 0.5 * STEP_FLOOR * wall
                        && !works.is_some_and(|(own, peer)| {
                            own.has_busier_experts(peer) && own.total - peer.total > 0.5 * culprit.loss.cost
                        })
                }
                Basis::Stage => true,
                // Two ranks or two operations agree, and no other absent rank can be behind it.
                Basis::Absence => {
                    culprit.who.rank().is_some()
                        && culprit.loss.is_clear()
                        && is_repeated
                        && (cluster.layout.is_flat || cluster.missing.len() <= 1)
                }
                Basis::AbsentStage | Basis::Totals => false,
            }
    };
    if named.iter().all(is_sure) { Confidence::Likely } else { Confidence::Possible }
}

/// Says what shows the culprit, and what to do where its profile is missing.
fn describe(job: &JobFacts, culprit: &Culprit, draft: &mut Draft) {
    let cluster = &job.cluster;
    let who = awaited(cluster, culprit.who);
    let is_clear = culprit.loss.is_clear();
    let key = match culprit.basis {
        Basis::Arrivals => "arrivals",
        Basis::Stage => "stage",
        Basis::AbsentStage => "absent-stage",
        Basis::Totals => "totals",
        Basis::Absence if culprit.who == Awaited::Unknown => "unknown",
        Basis::Absence if is_clear && (cluster.layout.is_flat || cluster.missing.len() <= 1) => "absent",
        Basis::Absence => "absent-unclear",
    };
    draft.explanation.insert(0, text!(format!("late-rank.basis.{key}"), who = who.clone()));
    if cluster.may_wait_too(culprit) {
        draft.explanation.push(text!("late-rank.may-wait-too", who = who.clone()));
    }
    if !cluster.lateness.messengers.is_empty() {
        draft
            .explanation
            .push(text!("late-rank.messengers", ranks = Value::Ranks(cluster.lateness.messengers.clone())));
    }
    let measure = |key: &str| Experiment::new(ExperimentPath::Measure, key, &[("who", who.clone().into())]);
    match culprit.basis {
        Basis::Absence if culprit.who == Awaited::Unknown => {
            draft.experiments.push(measure("late-rank.record-peers"))
        }
        Basis::Absence | Basis::AbsentStage => draft.experiments.push(measure("late-rank.fetch")),
        _ => {}
    }
    if let Some(view) = cluster.rank(draft.worst_hit) {
        let waits = cluster.shares_on(view).iter().filter(|share| share.awaited == culprit.who);
        let longest = top(waits, |share| share.wait.unwrap_or(0.0));
        draft.events.extend(longest.into_iter().filter_map(|share| cluster.event(share)));
    }
}

fn tables(cluster: &Cluster, culprits: &[Culprit], named: &[&Culprit], worst_hit: RankId) -> Vec<Table> {
    let Some(view) = cluster.rank(worst_hit) else { return Vec::new() };
    let is_named = |who: Awaited| named.iter().any(|culprit| culprit.who == who);
    let waits = cluster.shares_on(view).iter().filter(|share| is_named(share.awaited));
    let rows = top(waits, |share| share.wait.unwrap_or(0.0)).into_iter().map(|share| {
        let who: Text = awaited(cluster, share.awaited);
        let (name, group) = (Value::name(cluster.name(share)), group_label(cluster, share.group));
        vec![
            name,
            step_cell(share),
            group.into(),
            time(share.op.duration),
            share.wait.map(time).into(),
            who.into(),
        ]
    });
    let title = text!("late-rank.longest-waits", rank = Value::Rank(worst_hit));
    let longest = Table::new(title, &["operator", "step", "group", "time", "comm.wait", "comm.waits-for"])
        .with_rows(rows);
    let notable = culprits
        .iter()
        .take(super::MOST_ROWS)
        .filter(|culprit| culprit.loss.cost >= 0.05 * named[0].loss.cost);
    let rows = notable.map(|culprit| {
        let (who, cost) = (awaited(cluster, culprit.who), culprit.loss.cost);
        vec![
            who.into(),
            time(cost),
            share_of(cost, view.wall),
            culprit.steps_worst.into(),
            Value::Ranks(culprit.waiters.clone()),
        ]
    });
    let columns = ["comm.waits-for", "impact", "share", "comm.steps-worst", "comm.waiters"];
    let ranking = Table::new(text!("late-rank.ranking"), &columns).with_rows(rows);
    [(longest, 1), (ranking, 2)]
        .into_iter()
        .filter(|(table, fewest)| table.rows.len() >= *fewest)
        .map(|(table, _)| table)
        .collect()
}
