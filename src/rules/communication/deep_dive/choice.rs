//! Which operations to examine: those that the user names, or else the costliest of the chosen rank or of the job.

use std::collections::BTreeSet;

use crate::rules::communication::share_of;
use crate::rules::prelude::*;

const MOST_CANDIDATES: usize = 200;
const MOST_REQUESTED: usize = 32;

/// Instances, by their places in the cluster.
pub(super) struct Choice {
    /// Longest first, each with the reason.
    pub chosen: Vec<(usize, Text)>,
    pub candidates: Vec<usize>,
    pub sentences: Vec<Text>,
}

impl Choice {
    pub fn of(job: &Job) -> Self {
        let (cluster, requested) = (&job.cluster, &job.selection.op_names);
        let (mut order, mut sentences) = (job.by_duration(), Vec::new());
        let chosen = if requested.is_empty() {
            let of_rank = job.selection.rank.and_then(|rank| keep_rank(job, rank, &mut order));
            let chosen = job.select(&order);
            let time = |index: usize| cluster.longest(&cluster.instances[index]).op.duration;
            let covered = chosen.iter().map(|&(index, _)| time(index)).sum();
            let share = share_of(covered, order.iter().copied().map(time).sum());
            let key = match chosen.len() {
                0 => "communication.selection.none",
                count if count == order.len() => "communication.selection.all",
                _ => "communication.selection.some",
            };
            sentences.push(text!(key, count = chosen.len(), all = order.len(), share = share));
            sentences.extend(of_rank);
            chosen
        } else {
            by_name(job, &order, &mut sentences)
        };
        order.truncate(MOST_CANDIDATES);
        Self { chosen, candidates: order, sentences }
    }
}

/// Leaves the operations that `rank` recorded, and says so if that drops any. Without any of its own, all stay.
fn keep_rank(job: &Job, rank: RankId, order: &mut Vec<usize>) -> Option<Text> {
    let cluster = &job.cluster;
    let is_own = |&index: &usize| cluster.records_of(&cluster.instances[index]).any(|it| it.rank == rank);
    let own: Vec<usize> = order.iter().copied().filter(is_own).collect();
    let key = match own.len() {
        count if count == order.len() => return None,
        0 => "communication.selection.none-of-rank",
        _ => {
            *order = own;
            "communication.selection.of-rank"
        }
    };
    Some(text!(key, rank = Value::Rank(rank)))
}

fn by_name(job: &Job, order: &[usize], sentences: &mut Vec<Text>) -> Vec<(usize, Text)> {
    let mut named = BTreeSet::new();
    for name in &job.selection.op_names {
        let found = job.named(order, name);
        sentences.extend(
            found.is_empty().then(|| text!("communication.selection.unknown", name = Value::name(name))),
        );
        named.extend(found);
    }
    let longest = order.iter().filter(|index| named.contains(index)).take(MOST_REQUESTED);
    let chosen: Vec<_> = longest.map(|&index| (index, text!("communication.reason.requested"))).collect();
    let key = if chosen.len() < named.len() { "longest-requested" } else { "requested" };
    let key = format!("communication.selection.{key}");
    sentences.insert(0, text!(key, count = chosen.len(), named = named.len(), all = order.len()));
    chosen
}
