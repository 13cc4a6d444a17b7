//! What one category's operators show.

use std::cmp::Reverse;

use super::matches::{Concern, Match, Member, Operators, time_of};
use super::{other, patterns};
use crate::analysis::operators::call_tree;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::statistics::fraction;
use crate::finding::{Advice, Bottleneck, CategoryAnalysis};
use crate::model::{Category, Nanos, RowId, micros, total};
use crate::rules::baselines::LOW_EFFICIENCY;
use crate::text::{Value, text};

/// Shares of a category: an operator's that makes it a bottleneck, and the least that does so with low efficiency.
const BOTTLENECK_SHARE: f64 = 0.05;
const TRIVIAL_SHARE: f64 = 0.01;
const MOST_BOTTLENECKS: usize = 25;
/// The longest few operators get a call tree, and any other from this share of its category.
const TREES: usize = 5;
const TREE_SHARE: f64 = 0.1;
/// A call whose host side takes this many times as long as its kernels is waiting for something.
const HOST_HEAVY: Nanos = 5;

/// Adds the bottlenecks, advice and call trees to the category's `totals`.
pub(super) fn analyse(
    all: Operators,
    category: Category,
    limit: Nanos,
    totals: CategoryAnalysis,
) -> CategoryAnalysis {
    let (facts, stats) = (all.facts, all.facts.operators());
    let members: Vec<Member> =
        stats.rows.iter().enumerate().filter(|(_, row)| row.kind.category() == category).collect();
    let own = time_of(&members);
    let mut matches = patterns::find(all, category, &members);
    // Until they are linked below, bottlenecks name their operator by its row.
    let mut bottlenecks: Vec<Bottleneck> =
        members.iter().filter_map(|&member| bottleneck(all, member, own, limit, &matches)).collect();
    let gain =
        |found: &Bottleneck| found.headroom_us.unwrap_or(micros(stats.rows[found.operator].times.total));
    bottlenecks.sort_by(|a, b| b.priority.cmp(&a.priority).then(gain(b).total_cmp(&gain(a))));
    bottlenecks.truncate(MOST_BOTTLENECKS);
    matches.retain(|found| {
        fraction(found.time, own) > BOTTLENECK_SHARE
            || bottlenecks.iter().any(|slow| found.concerns(slow.operator))
    });
    let parts =
        if category == Category::Other { other::parts(facts, &members, &mut matches) } else { Vec::new() };
    matches.sort_by_key(|found| Reverse((found.priority, found.time)));
    let of_operators = matches.iter().filter(|found| !other::WITH_OWN_RULES.contains(&found.pattern.0));
    let priorities =
        of_operators.map(|found| found.priority).chain(bottlenecks.iter().map(|found| found.priority));
    let priority = priorities.max();
    for found in &mut bottlenecks {
        found.advice = (0..matches.len()).filter(|&index| matches[index].concerns(found.operator)).collect();
        found.operator = stats.listed_at(found.operator);
    }
    let tree = |(nth, &(place, row)): (usize, &Member)| {
        let has_tree = nth < TREES || fraction(row.times.total, own) > TREE_SHARE;
        has_tree.then(|| call_tree(&facts.rank, stats.listed_at(place), row))?
    };
    let (host_us, host_excess_us) = host_time(facts, &members).unzip();
    let advice = matches.iter().map(|found| advice(facts, found)).collect();
    let trees = members.iter().enumerate().filter_map(tree).collect();
    CategoryAnalysis { host_us, host_excess_us, priority, parts, bottlenecks, advice, trees, ..totals }
}

/// `own` is the category's time, and `limit` the time that makes a bottleneck whatever its share.
fn bottleneck(
    all: Operators,
    (place, row): Member,
    own: Nanos,
    limit: Nanos,
    matches: &[Match],
) -> Option<Bottleneck> {
    let (time, efficiency) = (row.times.total, row.efficiency());
    let (category_share, is_inefficient) =
        (fraction(time, own), efficiency.is_some_and(|share| share < LOW_EFFICIENCY));
    let (is_long, is_large) = (time > limit, category_share > BOTTLENECK_SHARE);
    if !(is_long || is_large || is_inefficient && category_share >= TRIVIAL_SHARE) {
        return None;
    }
    let reasons = [
        is_long.then(|| text!("category.over-limit", limit = Value::nanos(limit))),
        is_large.then(|| text!("category.large-share", share = Value::Ratio(category_share))),
        is_inefficient.then(|| text!("category.inefficient", limit = Value::Ratio(LOW_EFFICIENCY))),
    ];
    let concern = matches.iter().filter(|found| found.concerns(place)).map(|found| found.pattern.1).min();
    Some(Bottleneck {
        operator: place,
        category_share,
        share: fraction(time, all.time),
        priority: all.priority(time, efficiency, concern.unwrap_or(Concern::Unexplained)),
        reasons: reasons.into_iter().flatten().collect(),
        headroom_us: efficiency.map(|share| micros((time as f64 * (1.0 - share).max(0.0)) as Nanos)),
        advice: Vec::new(),
    })
}

fn advice(facts: &RankFacts, found: &Match) -> Advice {
    let (rank, (pattern, _)) = (&facts.rank, found.pattern);
    let longest = found.rows.first().map(|&row| rank.operators[facts.operators().rows[row].id].name);
    let key = |part: &str| format!("advice.{pattern}.{part}");
    Advice {
        pattern: pattern.to_owned(),
        symptom: text!(
            key("symptom"),
            count = found.calls,
            time = Value::nanos(found.time),
            efficiency = found.efficiency.map(Value::Ratio),
            operator = longest.map(|name| Value::name(&rank.strings[name])),
        ),
        model: text!(key("model")),
        kernel: text!(key("kernel")),
        priority: found.priority,
        total_us: micros(found.time),
    }
}

/// Microseconds: the host's time in the calls, and the excess of the host-heavy ones.
fn host_time(facts: &RankFacts, members: &[Member]) -> Option<(f64, f64)> {
    let rank = &facts.rank;
    let (mut spent, mut excess) = (0, 0);
    for (_, row) in members {
        let mut calls: Vec<_> =
            row.kernels.iter().filter_map(|kernel| rank.kernels.operator_call[kernel.index()]).collect();
        calls.dedup();
        let host = total(calls.into_iter().map(|call| rank.host.get(call).span().duration()));
        spent = total([spent, host]);
        if host > row.times.total.saturating_mul(HOST_HEAVY) {
            excess = total([excess, host.saturating_sub(row.times.total)]);
        }
    }
    (spent > 0).then_some((micros(spent), micros(excess)))
}
