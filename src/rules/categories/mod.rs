//! An analyzer for each category of operator: its bottlenecks, their priorities and the patterns behind them.

mod analyzer;
mod matches;
mod other;
mod patterns;

use self::analyzer::analyse;
use self::matches::Operators;
use super::rule::guarded;
use crate::analysis::operators::{self, Group, host_operators};
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::statistics::fraction;
use crate::finding::{Categories, CategoryAnalysis, CategoryStatus, Unattributed};
use crate::model::{Category, Nanos, micros, total};
use crate::text::{Value, text};

/// Each category, with the time above which an operator is a bottleneck whatever its share.
const CATEGORIES: [(Category, Nanos); 9] = [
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
const MOST_HOST_OPERATORS: usize = 200;

pub(super) fn categories(facts: &RankFacts) -> Option<Categories> {
    let stats = facts.operators();
    let mut host = if stats.rows.is_empty() { host_operators(&facts.rank) } else { Vec::new() };
    if stats.rows.is_empty() && host.is_empty() {
        return None;
    }
    host.truncate(MOST_HOST_OPERATORS);
    let groups = stats.by_category();
    let all = Operators { facts, time: total(groups.iter().map(|group| group.times.total)) };
    let group = |category| groups.iter().find(|group| group.category == category);
    let mut analyses: Vec<CategoryAnalysis> =
        CATEGORIES.map(|(category, limit)| analysis(all, category, limit, group(category))).into();
    analyses.sort_by(|a, b| b.total_us.total_cmp(&a.total_us));
    Some(Categories {
        total_us: micros(all.time),
        analyses,
        unattributed: unattributed(facts),
        host_operators: host,
    })
}

/// An analyzer that fails gives the category's totals, the reason, and nothing else.
fn analysis(all: Operators, category: Category, limit: Nanos, group: Option<&Group>) -> CategoryAnalysis {
    let label = text!(format!("computation.category.{}", category.name()));
    let (count, time) = group.map_or((0, 0), |group| (group.times.count, group.times.total));
    let efficiency = group.and_then(|group| group.efficiency);
    let found = match all.facts.rank.damaged_categories.get(&category) {
        Some(path) => Err(text!("category.damaged", path = Value::path(path))),
        None => guarded(|| analyse(all, category, limit)).ok_or_else(|| text!("category.failed")),
    };
    let (status, summary) = match &found {
        Err(cause) => (CategoryStatus::Error, cause.clone()),
        Ok(found) if count == 0 && found.parts.is_empty() => {
            (CategoryStatus::Empty, text!("category.empty", category = label.clone()))
        }
        Ok(_) if count == 0 => (CategoryStatus::Ok, text!("category.no-operators")),
        Ok(_) => {
            let key = if efficiency.is_some() { "category.measured" } else { "category.unmeasured" };
            let (share, efficiency) = (Value::share(time, all.time), efficiency.map(Value::Ratio));
            (
                CategoryStatus::Ok,
                text!(key, count = count, time = Value::nanos(time), share = share, efficiency = efficiency),
            )
        }
    };
    let found = found.unwrap_or_default();
    CategoryAnalysis {
        category: category.name().to_owned(),
        label,
        status,
        summary,
        count,
        total_us: micros(time),
        share: fraction(time, all.time),
        efficiency: efficiency.filter(|_| status == CategoryStatus::Ok),
        host_us: found.host.map(|(spent, _)| micros(spent)),
        host_excess_us: found.host.map(|(_, excess)| micros(excess)),
        priority: found.priority,
        parts: found.parts,
        bottlenecks: found.bottlenecks,
        advice: found.advice,
        trees: found.trees,
    }
}

fn unattributed(facts: &RankFacts) -> Option<Unattributed> {
    let operators::Unattributed { graph, unlaunched, bare } = operators::Unattributed::of(facts)?;
    let whole = facts.operators().kernel_time;
    let causes = [("graph", graph), ("unlaunched", unlaunched), ("bare", bare)];
    let note = |(cause, time)| text!(format!("category.by-name.{cause}"), share = Value::share(time, whole));
    Some(Unattributed {
        graph_us: micros(graph),
        unlaunched_us: micros(unlaunched),
        bare_us: micros(bare),
        share: fraction(total([graph, unlaunched, bare]), whole),
        notes: causes.into_iter().filter(|(_, time)| *time > 0).map(note).collect(),
    })
}
