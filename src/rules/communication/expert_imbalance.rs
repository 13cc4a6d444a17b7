//! Some ranks' experts get more tokens than the others', which wait for them in the exchange that follows.

use super::{OP_TIMES, awaited, cited, events, need_collectives, share_of, time, top};
use crate::analysis::communication::work::Work;
use crate::analysis::communication::{Cluster, Record};
use crate::analysis::statistics::largest;
use crate::finding::GroupRole;
use crate::model::CollectiveKind;
use crate::rules::job::lateness::{Lateness, Straggler};
use crate::rules::job::thresholds::{EXPLAINS, is_reportable};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job("expert-imbalance", Family::Waiting, check);

/// Where the busiest experts change from layer to layer, this share of the waiting is in the exchanges.
const IN_EXCHANGES: f64 = 0.7;
/// A rank that takes this many times as long over the same kernels has a slower card.
const SLOWER_CARD: f64 = 1.03;

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_collectives(job)?;
    let cluster = &job.cluster;
    let has_experts =
        cluster.ranks.iter().any(|view| cluster.work(view.digest.id).is_some_and(|work| work.experts > 0.0));
    let mut groups = cluster.groups.iter().zip(&cluster.layout.roles);
    let has_group = groups.any(|(group, role)| group.is_used() && *role == Some(GroupRole::Ep));
    let exchanges = cluster.records.iter().any(|record| record.op.kind == CollectiveKind::AllToAll);
    let has_kernels = cluster.ranks.iter().any(|view| view.digest.communication.work.is_some());
    if !has_experts && !has_group && (has_kernels || !exchanges) {
        return Err(NoFinding::NotApplicable(text!("expert-imbalance.no-experts")));
    }
    let needs_kernels = || NoFinding::MissingData(text!("expert-imbalance.needs-kernels"));
    if !has_experts || cluster.ranks.len() < 2 {
        return Err(needs_kernels());
    }
    let pair =
        |straggler: &Straggler| cluster.work(straggler.who.rank()?).zip(cluster.work(straggler.worst_hit));
    let named: Vec<&Straggler> = job.lateness.named().collect();
    let busiest = job.lateness.stragglers.iter().take(super::MOST_ROWS).filter(|straggler| {
        // Other groups route other tokens, and a rank that is mostly idle is late for another reason.
        let explains = |(own, peer): (&Work, &Work)| {
            own.has_busier_experts(peer) && own.total - peer.total >= EXPLAINS * straggler.loss.cost
        };
        pair(straggler).is_some_and(explains) && exchange_tokens(cluster, straggler)
    });
    let busiest: Vec<Straggler> = busiest.cloned().collect();
    let busiest: Vec<&Straggler> = Lateness::comparable(&busiest).collect();
    let has_slower_card =
        |(own, peer): (&Work, &Work)| own.is_slower(peer) && own.total > SLOWER_CARD * peer.total;
    let takes_turns = named.len() > 1
        && named.iter().all(|straggler| straggler.loss.in_exchanges >= IN_EXCHANGES * straggler.loss.wait)
        && !named.iter().filter_map(|straggler| pair(straggler)).any(has_slower_card);
    let is_steady = !busiest.is_empty();
    if !is_steady && !takes_turns {
        let is_unread = named.first().is_some_and(|straggler| {
            pair(straggler).is_none() && is_reportable(cluster, straggler.worst_hit, straggler.loss.cost)
        });
        let passed = NoFinding::Passed(text!("expert-imbalance.passed"));
        return Err(if is_unread { needs_kernels() } else { passed });
    }
    let hot = if is_steady { busiest } else { named };
    let losses = job.lateness.losses_to(hot.iter().copied());
    let (&worst_hit, loss) = largest(&losses, |(_, loss)| loss.cost).ok_or_else(needs_kernels)?;
    let mut ranks: Vec<RankId> = hot.iter().filter_map(|straggler| straggler.who.rank()).collect();
    ranks.sort_unstable();
    let key = if is_steady { "expert-imbalance.title" } else { "expert-imbalance.title-changing" };
    let title = text!(key, ranks = Value::Ranks(ranks.clone()), wait = time(loss.cost));
    let mut draft = Draft::new(title, Confidence::likely_if(is_steady), worst_hit, loss.cost as Nanos);
    // The tokens do not vanish: spread evenly, each rank of the group takes a part of the excess.
    let mut groups: Vec<_> = ranks.iter().map(|&rank| exchanging_with(cluster, rank)).collect();
    groups.dedup();
    let excess = pair(hot[0]).filter(|_| is_steady).and_then(|(own, peer)| {
        Some(cluster.rank(hot[0].who.rank()?)?.computing? * (1.0 - peer.total / own.total))
    });
    draft.change =
        Change::at_most([Edit::EvenExperts { sets: groups, excess: excess.unwrap_or(loss.cost) }], 0.6);
    draft.ranks = ranks;
    let key = if is_steady { "expert-imbalance.steady" } else { "expert-imbalance.changing" };
    draft.explanation.push(text!(key));
    if let Some(((own, peer), rank)) = pair(hot[0]).zip(hot[0].who.rank()) {
        let experts =
            Evidence::new(text!("expert-imbalance.experts", rank = Value::Rank(rank)), time(own.experts));
        let on_peer =
            text!("late-rank.on-peer", time = time(peer.experts), rank = Value::Rank(hot[0].worst_hit));
        draft.evidence.push(cited(job, rank, &[Part::Kernels], experts.against(on_peer)));
    }
    let waited = text!("late-rank.waited", rank = Value::Rank(worst_hit), who = awaited(cluster, hot[0].who));
    let in_exchanges =
        Evidence::new(text!("expert-imbalance.in-exchanges"), share_of(loss.in_exchanges, loss.wait));
    draft.evidence.push(cited(job, worst_hit, OP_TIMES, Evidence::new(waited, time(loss.wait))));
    draft.evidence.push(cited(job, worst_hit, OP_TIMES, in_exchanges));
    draft.experiments.push(Experiment::model("expert-imbalance.balance", &[]));
    let wait = |record: &Record| (record.awaited == hot[0].who).then_some(record.exposed_wait);
    draft.events = events(job, top(job, worst_hit, wait));
    Ok(draft)
}

/// The group in which `rank` exchanges tokens, where the profile names one.
fn exchange_group(cluster: &Cluster, rank: RankId) -> Option<usize> {
    let mut records = cluster.records_on_rank(rank).iter();
    records.find(|record| record.op.kind == CollectiveKind::AllToAll).map(|record| record.group)
}

fn exchange_tokens(cluster: &Cluster, straggler: &Straggler) -> bool {
    straggler.who.rank().and_then(|rank| exchange_group(cluster, rank))
        == exchange_group(cluster, straggler.worst_hit)
}

/// The members of the rank's group on record, and its size. Without such a group, all ranks.
fn exchanging_with(cluster: &Cluster, rank: RankId) -> (Vec<RankId>, usize) {
    match exchange_group(cluster, rank).map(|group| &cluster.groups[group]) {
        Some(group) => (group.recorders.clone(), group.size as usize),
        None => (cluster.ranks.iter().map(|view| view.digest.id).collect(), 0),
    }
}
