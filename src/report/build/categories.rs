//! Builds the report's analysis by category.

use crate::analysis::categories::{
    self, BOTTLENECK_SHARE, CATEGORIES, CategoryFacts, LOW_EFFICIENCY, Match, Node, Part, Tree,
    host_operators, ratio,
};
use crate::analysis::operators::Group;
use crate::analysis::rank_facts::RankFacts;
use crate::model::{Category, Nanos, micros, total};
use crate::report::{
    Advice, Bottleneck, Categories, CategoryAnalysis, CategoryPart, CategoryStatus, HostOperator,
    OperatorTree, TreeNode, Unattributed,
};
use crate::text::{Value, text};

const MOST_HOST_OPERATORS: usize = 200;

pub(super) fn categories(facts: &RankFacts) -> Option<Categories> {
    let stats = facts.operators();
    let host = if stats.rows.is_empty() { host_operators(&facts.rank) } else { Vec::new() };
    if stats.rows.is_empty() && host.is_empty() {
        return None;
    }
    let groups = stats.by_category();
    let whole = total(groups.iter().map(|group| group.times.total));
    let analyse = |(category, limit): (Category, Nanos)| {
        analysis(facts, (category, limit), groups.iter().find(|group| group.category == category), whole)
    };
    let mut analyses: Vec<CategoryAnalysis> = CATEGORIES.map(analyse).into();
    analyses.sort_by(|a, b| b.total_us.total_cmp(&a.total_us));
    let host = host.into_iter().take(MOST_HOST_OPERATORS).map(|(name, sum)| HostOperator {
        name: name.to_owned(),
        count: sum.count,
        total_us: micros(sum.total),
        self_us: micros(sum.own.max(0)),
    });
    Some(Categories {
        total_us: micros(whole),
        analyses,
        unattributed: unattributed(facts),
        host_operators: host.collect(),
    })
}

fn analysis(
    facts: &RankFacts,
    (category, limit): (Category, Nanos),
    group: Option<&Group>,
    whole: Nanos,
) -> CategoryAnalysis {
    let label = text!(format!("computation.category.{}", category.name()));
    let (count, time) = group.map_or((0, 0), |group| (group.times.count, group.times.total));
    let efficiency = group.and_then(|group| group.efficiency);
    let (found, status, summary) = match categories::analyse(facts, category, limit) {
        Err(cause) => (CategoryFacts::default(), CategoryStatus::Error, cause),
        Ok(found) if count == 0 && found.parts.is_empty() => {
            (found, CategoryStatus::Empty, text!("category.empty", category = label.clone()))
        }
        Ok(found) if count == 0 => (found, CategoryStatus::Ok, text!("category.no-operators")),
        Ok(found) => {
            let key = if efficiency.is_some() { "category.measured" } else { "category.unmeasured" };
            let (share, efficiency) = (Value::share(time, whole), efficiency.map(Value::Ratio));
            (
                found,
                CategoryStatus::Ok,
                text!(key, count = count, time = Value::nanos(time), share = share, efficiency = efficiency),
            )
        }
    };
    // Communication and copies to the host have findings of their own, and no part in the category's time.
    let of_operators =
        found.matches.iter().filter(|found| !matches!(found.pattern, "other.communication" | "other.copies"));
    let priorities =
        found.bottlenecks.iter().map(|op| op.priority).chain(of_operators.map(|found| found.priority));
    CategoryAnalysis {
        category: category.name().to_owned(),
        label,
        status,
        summary,
        count,
        total_us: micros(time),
        share: ratio(time, whole),
        efficiency: efficiency.filter(|_| status == CategoryStatus::Ok),
        host_us: found.host.map(|(spent, _)| micros(spent)),
        host_excess_us: found.host.map(|(_, excess)| micros(excess)),
        priority: priorities.max(),
        parts: found.parts.iter().map(part).collect(),
        bottlenecks: found
            .bottlenecks
            .iter()
            .map(|op| bottleneck(facts, op, &found.matches, limit))
            .collect(),
        advice: found.matches.iter().map(|found| advice(facts, found)).collect(),
        trees: found.trees.iter().map(|found| tree(facts, found)).collect(),
    }
}

fn part(part: &Part) -> CategoryPart {
    let label = text!(format!("category.part.{}", part.kind));
    CategoryPart { kind: part.kind.to_owned(), label, count: part.count, total_us: micros(part.time) }
}

fn bottleneck(
    facts: &RankFacts,
    found: &categories::Bottleneck,
    matches: &[Match],
    limit: Nanos,
) -> Bottleneck {
    let inefficient =
        facts.operators().rows[found.row].efficiency().is_some_and(|share| share < LOW_EFFICIENCY);
    let reasons = [
        found.over_limit.then(|| text!("category.over-limit", limit = Value::nanos(limit))),
        (found.category_share > BOTTLENECK_SHARE)
            .then(|| text!("category.large-share", share = Value::Ratio(found.category_share))),
        inefficient.then(|| text!("category.inefficient", limit = Value::Ratio(LOW_EFFICIENCY))),
    ];
    Bottleneck {
        operator: listed_at(facts, found.row),
        category_share: found.category_share,
        share: found.share,
        priority: found.priority,
        reasons: reasons.into_iter().flatten().collect(),
        headroom_us: found.headroom.map(micros),
        advice: (0..matches.len()).filter(|&index| matches[index].concerns(found.row)).collect(),
    }
}

fn advice(facts: &RankFacts, found: &Match) -> Advice {
    let rank = &facts.rank;
    let longest = found.rows.first().map(|&row| rank.operators[facts.operators().rows[row].id].name);
    let key = |part: &str| format!("advice.{}.{part}", found.pattern);
    Advice {
        pattern: found.pattern.to_owned(),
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

/// The place of an operator's main entry among the computation's operators.
fn listed_at(facts: &RankFacts, row: usize) -> usize {
    facts.operators().listing.iter().position(|listed| listed.row == row && listed.is_main).unwrap_or(row)
}

fn tree(facts: &RankFacts, tree: &Tree) -> OperatorTree {
    let rank = &facts.rank;
    let node = |node: &Node| TreeNode {
        name: rank.strings[node.name].to_owned(),
        depth: node.depth as u32,
        on_device: node.on_device,
        duration_us: micros(node.duration),
    };
    OperatorTree {
        operator: listed_at(facts, tree.row),
        parents: tree.parents.iter().map(|parent| rank.strings[parent.name].to_owned()).collect(),
        forward: tree.forward.iter().map(node).collect(),
        subtree: tree.subtree.iter().map(node).collect(),
    }
}

fn unattributed(facts: &RankFacts) -> Option<Unattributed> {
    let categories::Unattributed { graph, unlaunched, bare } = categories::Unattributed::of(facts)?;
    let whole = facts.operators().kernel_time;
    let causes = [("graph", graph), ("unlaunched", unlaunched), ("bare", bare)]
        .into_iter()
        .filter(|(_, time)| *time > 0);
    Some(Unattributed {
        graph_us: micros(graph),
        unlaunched_us: micros(unlaunched),
        bare_us: micros(bare),
        share: ratio(total([graph, unlaunched, bare]), whole),
        notes: causes
            .map(|(cause, time)| {
                text!(format!("category.by-name.{cause}"), share = Value::share(time, whole))
            })
            .collect(),
    })
}
