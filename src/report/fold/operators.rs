//! Folds the shortest operators by type, and the shortest types by category.

use std::collections::{BTreeMap, BTreeSet};

use crate::report::{Categories, Computation, OperatorGroup, OperatorRow};

const MOST_ROWS: usize = 10_000;

type Remainders = BTreeMap<(String, String, bool), OperatorRow>;

pub(super) fn has_tail(computation: &Computation) -> bool {
    computation.operators.len() > MOST_ROWS && computation.operators.iter().all(|row| row.folded == 0)
}

/// Lists the first of `rows` and those that `categories` point at. The others are never in memory together.
pub(crate) fn list_operators(
    computation: &mut Computation,
    rows: impl Iterator<Item = OperatorRow>,
    categories: Option<&mut Categories>,
) {
    let mut pointers: Vec<&mut usize> = Vec::new();
    for analysis in categories.into_iter().flat_map(|categories| &mut categories.analyses) {
        pointers.extend(analysis.bottlenecks.iter_mut().map(|bottleneck| &mut bottleneck.operator));
        pointers.extend(analysis.trees.iter_mut().map(|tree| &mut tree.operator));
    }
    pointers.retain(|at| **at >= MOST_ROWS);
    let spared: BTreeSet<usize> = pointers.iter().map(|at| **at).collect();
    pointers.into_iter().for_each(|at| *at = MOST_ROWS + spared.range(..*at).count());
    let (mut by_type, mut pooled) = (Remainders::new(), Remainders::new());
    for (at, row) in rows.enumerate() {
        if at < MOST_ROWS || spared.contains(&at) {
            computation.operators.push(row);
        } else {
            add(&mut by_type, row.op_type.clone(), row);
        }
    }
    let pools = pool_types(computation);
    for row in by_type.into_values() {
        add(&mut pooled, pools.get(&row.op_type).unwrap_or(&row.op_type).clone(), row);
    }
    computation.operators.extend(pooled.into_values());
}

fn add(remainders: &mut Remainders, op_type: String, row: OperatorRow) {
    let key = (op_type.clone(), row.category.clone(), row.shares_calls);
    let rest = remainders.entry(key).or_insert_with(|| OperatorRow {
        name: op_type.clone(),
        op_type,
        kind: row.kind,
        category: row.category,
        backward: row.backward,
        shares_calls: row.shares_calls,
        ..OperatorRow::default()
    });
    rest.folded += row.folded.max(1);
    rest.count = rest.count.saturating_add(row.count);
    rest.total_us += row.total_us;
    rest.mean_us = rest.total_us / rest.count.max(1) as f64;
    rest.min_us = rest.min_us.into_iter().chain(row.min_us).reduce(f64::min);
    rest.max_us = rest.max_us.into_iter().chain(row.max_us).reduce(f64::max);
}

/// Pools by category the shortest types, unless a listed operator has one. Returns each one's pool.
fn pool_types(computation: &mut Computation) -> BTreeMap<String, String> {
    let listed: BTreeSet<&String> = computation.operators.iter().map(|row| &row.op_type).collect();
    let from = MOST_ROWS.min(computation.op_types.len());
    let (mut pools, mut pool_of) = (BTreeMap::new(), BTreeMap::new());
    for group in computation.op_types.extract_if(from.., |group| !listed.contains(&group.name)) {
        let name = format!("(other {})", group.category);
        pool_of.insert(group.name, name.clone());
        let rest = pools.entry(name.clone()).or_insert_with(|| OperatorGroup {
            name,
            category: group.category,
            kind: group.kind,
            ..OperatorGroup::default()
        });
        rest.folded += 1;
        rest.count = rest.count.saturating_add(group.count);
        rest.total_us += group.total_us;
        rest.mean_us = rest.total_us / rest.count.max(1) as f64;
        rest.max_us = rest.max_us.into_iter().chain(group.max_us).reduce(f64::max);
    }
    computation.op_types.extend(pools.into_values());
    pool_of
}
