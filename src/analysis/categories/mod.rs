//! An analyzer for each category of operator: its bottlenecks, their priorities and the patterns behind them.

mod host_operators;
mod parts;
mod patterns;
mod trees;

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) use host_operators::host_operators;
pub(crate) use parts::{Part, Unattributed};
pub(crate) use trees::{Node, Tree};

use super::operators::OperatorFacts;
use super::rank_facts::RankFacts;
use crate::finding::Priority;
use crate::model::{Category, Nanos, RowId, total};
use crate::text::{Text, Value, text};
use patterns::{Concern, Pattern};

/// Each category, with the time above which an operator is a bottleneck whatever its share.
pub(crate) const CATEGORIES: [(Category, Nanos); 9] = [
    (Category::Gemm, 50_000_000),
    (Category::Attention, 100_000_000),
    (Category::Convolution, 50_000_000),
    (Category::Normalisation, 10_000_000),
    (Category::Elementwise, 10_000_000),
    (Category::Reduce, 10_000_000),
    (Category::Triton, 10_000_000),
    (Category::Moe, 100_000_000),
    (Category::Other, 100_000_000),
];
pub(crate) const BOTTLENECK_SHARE: f64 = 0.05;
pub(crate) const LOW_EFFICIENCY: f64 = 0.40;
/// Low efficiency alone makes no bottleneck of an operator under this share of its category.
const TRIVIAL_SHARE: f64 = 0.01;
const MOST_BOTTLENECKS: usize = 25;
const TREES: usize = 5;
/// A call whose host side takes this many times as long as its kernels is waiting for something.
const HOST_HEAVY: Nanos = 5;

/// An entry of the rank's operator statistics, and its place among them.
type Member<'a> = (usize, &'a OperatorFacts);

#[derive(Debug, Default)]
pub(crate) struct CategoryFacts {
    pub parts: Vec<Part>,
    pub bottlenecks: Vec<Bottleneck>,
    pub matches: Vec<Match>,
    pub trees: Vec<Tree>,
    /// The host's time in its calls, and the excess of the host-heavy ones.
    pub host: Option<(Nanos, Nanos)>,
}

#[derive(Debug)]
pub(crate) struct Bottleneck {
    pub row: usize,
    pub category_share: f64,
    pub share: f64,
    pub over_limit: bool,
    pub headroom: Option<Nanos>,
    pub priority: Priority,
}

/// A pattern, and the work that shows it.
#[derive(Debug)]
pub(crate) struct Match {
    pub pattern: &'static str,
    /// Places in the operator statistics, ascending.
    pub rows: Vec<usize>,
    pub calls: u64,
    pub time: Nanos,
    pub efficiency: Option<f64>,
    pub priority: Priority,
    concern: Concern,
}

/// An analyzer that fails gives the reason and nothing else.
pub(crate) fn analyse(facts: &RankFacts, category: Category, limit: Nanos) -> Result<CategoryFacts, Text> {
    if let Some(path) = facts.rank.damaged_categories.get(&category) {
        return Err(text!("category.damaged", path = Value::path(path)));
    }
    catch_unwind(AssertUnwindSafe(|| CategoryFacts::of(facts, category, limit)))
        .map_err(|_| text!("category.failed"))
}

impl CategoryFacts {
    fn of(facts: &RankFacts, category: Category, limit: Nanos) -> Self {
        let rows = &facts.operators().rows;
        let members: Vec<Member> =
            rows.iter().enumerate().filter(|(_, row)| row.kind.category() == category).collect();
        let whole = total(rows.iter().map(|row| row.times.total));
        let own = total(members.iter().map(|(_, row)| row.times.total));
        let mut matches = patterns::find(facts, category, &members, whole);
        matches.iter_mut().for_each(|found| found.priority = found.priority.min(worth(facts, found.time)));
        let bottleneck = |&(place, row): &Member| {
            let (time, efficiency) = (row.times.total, row.efficiency());
            let (category_share, over_limit) = (ratio(time, own), time > limit);
            let inefficient =
                efficiency.is_some_and(|share| share < LOW_EFFICIENCY) && category_share >= TRIVIAL_SHARE;
            let concern =
                matches.iter().filter(|found| found.concerns(place)).map(|found| found.concern).min();
            (over_limit || category_share > BOTTLENECK_SHARE || inefficient).then(|| Bottleneck {
                row: place,
                category_share,
                share: ratio(time, whole),
                over_limit,
                headroom: efficiency.map(|share| (time as f64 * (1.0 - share).max(0.0)) as Nanos),
                priority: priority(ratio(time, whole), efficiency, concern.unwrap_or(Concern::Unexplained))
                    .min(worth(facts, time)),
            })
        };
        let mut bottlenecks: Vec<Bottleneck> = members.iter().filter_map(bottleneck).collect();
        bottlenecks.sort_by_key(|found| {
            Reverse((found.priority, found.headroom.unwrap_or(rows[found.row].times.total)))
        });
        bottlenecks.truncate(MOST_BOTTLENECKS);
        matches.retain(|found| {
            ratio(found.time, own) > BOTTLENECK_SHARE || bottlenecks.iter().any(|op| found.concerns(op.row))
        });
        let parts = if category == Category::Other {
            parts::of_other(facts, &members, &mut matches)
        } else {
            Vec::new()
        };
        matches.sort_by_key(|found| Reverse((found.priority, found.time)));
        let called = members
            .iter()
            .enumerate()
            .filter(|(nth, (_, row))| *nth < TREES || ratio(row.times.total, own) > 0.1);
        let trees = called.filter_map(|(_, &(place, row))| Tree::of(&facts.rank, place, row)).collect();
        Self { parts, bottlenecks, matches, trees, host: host_time(facts, &members) }
    }
}

impl Match {
    fn of(pattern: Pattern, members: &[Member], whole: Nanos) -> Self {
        let time = total(members.iter().map(|(_, row)| row.times.total));
        let modelled =
            members.iter().filter_map(|(_, row)| Some((row.efficiency()?, row.times.total as f64)));
        let (at_peak, weight) =
            modelled.fold((0.0, 0.0), |(sum, all), (share, time)| (sum + share * time, all + time));
        let efficiency = (weight > 0.0).then(|| at_peak / weight);
        Self {
            pattern: pattern.0,
            rows: members.iter().map(|(place, _)| *place).collect(),
            calls: members.iter().map(|(_, row)| row.times.count).fold(0, u64::saturating_add),
            time,
            efficiency,
            priority: priority(ratio(time, whole), efficiency, pattern.1),
            concern: pattern.1,
        }
    }

    pub fn concerns(&self, row: usize) -> bool {
        self.rows.binary_search(&row).is_ok()
    }
}

pub(crate) fn ratio(part: Nanos, whole: Nanos) -> f64 {
    if whole > 0 { part as f64 / whole as f64 } else { 0.0 }
}

/// `share` is of all operators' time. What runs as well as it can, or hardly runs, has a low priority.
fn priority(share: f64, efficiency: Option<f64>, concern: Concern) -> Priority {
    let under = |limit: f64| efficiency.is_some_and(|efficiency| efficiency < limit);
    match () {
        () if concern == Concern::Expected => Priority::Low,
        () if share > 0.15 && under(0.30) => Priority::Critical,
        () if share > 0.10 || share > 0.03 && under(LOW_EFFICIENCY) => Priority::High,
        () if share > 0.05 || share > 0.02 && concern == Concern::Known => Priority::Medium,
        () => Priority::Low,
    }
}

/// The most that work of this length can matter to the step, however much of the computation it is.
fn worth(facts: &RankFacts, time: Nanos) -> Priority {
    if facts.wall > 0 { Priority::of_step_share(ratio(time, facts.wall)) } else { Priority::Critical }
}

fn host_time(facts: &RankFacts, members: &[Member]) -> Option<(Nanos, Nanos)> {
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
    (spent > 0).then_some((spent, excess))
}
