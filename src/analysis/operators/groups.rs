//! Operators added up by type, name, category and core.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::calls::CallTimes;
use super::{OperatorFacts, OperatorStats, listed_type};
use crate::model::{Category, KernelId, Nanos, OpKind, Rank, StrId};

#[derive(Debug)]
pub(crate) struct Group<'a> {
    pub name: &'a str,
    /// The category that holds most of the time.
    pub category: Category,
    /// The kind that holds most of the time.
    pub kind: OpKind,
    pub times: CallTimes,
    /// Weighted by time; `None` unless cost models cover half of it.
    pub efficiency: Option<f64>,
}

/// A group while it is added up.
#[derive(Default)]
struct Sum {
    times: CallTimes,
    categories: BTreeMap<Category, Nanos>,
    kinds: BTreeMap<OpKind, Nanos>,
    modelled: f64,
    at_peak: f64,
}

impl Sum {
    fn add(&mut self, row: &OperatorFacts, times: &CallTimes) {
        self.times.merge(times);
        let in_category = self.categories.entry(row.kind.category()).or_default();
        *in_category = in_category.saturating_add(times.total);
        let of_kind = self.kinds.entry(row.kind).or_default();
        *of_kind = of_kind.saturating_add(times.total);
        if let Some(efficiency) = row.efficiency() {
            self.modelled += times.total as f64;
            self.at_peak += times.total as f64 * efficiency;
        }
    }
}

impl OperatorStats {
    /// One operator call on a GPU can hold kernels of several types, so types are counted from the kernels.
    pub fn by_type<'a>(&self, rank: &'a Rank) -> Vec<Group<'a>> {
        let op_type = |kernel: &KernelId| listed_type(rank, *kernel);
        let mut sums: BTreeMap<&str, Sum> = BTreeMap::new();
        for row in &self.rows {
            let mut add =
                |name: StrId, times: &CallTimes| sums.entry(&rank.strings[name]).or_default().add(row, times);
            if row.kernels.iter().all(|kernel| op_type(kernel) == row.op_type) {
                add(row.op_type, &row.times);
                continue;
            }
            let mut kernels = row.kernels.clone();
            kernels.sort_by_key(op_type);
            for part in kernels.chunk_by(|one, next| op_type(one) == op_type(next)) {
                add(op_type(&part[0]), &CallTimes::of(rank, part));
            }
        }
        for (&name, times) in &self.copies {
            let sum = sums.entry(&rank.strings[name]).or_default();
            sum.times.merge(times);
            sum.categories.entry(Category::Elementwise).or_default();
        }
        longest_first(sums)
    }

    pub fn by_name<'a>(&self, rank: &'a Rank) -> Vec<Group<'a>> {
        self.grouped(|row| Some(&rank.strings[rank.operators[row.id].name]))
    }

    pub fn by_core<'a>(&self, rank: &'a Rank) -> Vec<Group<'a>> {
        self.grouped(|row| Some(&rank.strings[row.core?.name]))
    }

    pub fn by_category(&self) -> Vec<Group<'static>> {
        self.grouped(|row| Some(row.kind.category().name()))
    }

    fn grouped<'a>(&self, name: impl Fn(&OperatorFacts) -> Option<&'a str>) -> Vec<Group<'a>> {
        let mut sums: BTreeMap<&str, Sum> = BTreeMap::new();
        for row in &self.rows {
            if let Some(name) = name(row) {
                sums.entry(name).or_default().add(row, &row.times);
            }
        }
        longest_first(sums)
    }
}

fn longest_first(sums: BTreeMap<&str, Sum>) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    for (name, sum) in sums {
        let largest = sum.categories.iter().min_by_key(|(_, time)| Reverse(**time));
        let is_covered = sum.modelled > 0.0 && sum.modelled * 2.0 >= sum.times.total as f64;
        groups.push(Group {
            name,
            category: largest.map_or(Category::Other, |(category, _)| *category),
            kind: sum
                .kinds
                .iter()
                .min_by_key(|(_, time)| Reverse(**time))
                .map_or(OpKind::Other, |(kind, _)| *kind),
            times: sum.times,
            efficiency: is_covered.then(|| sum.at_peak / sum.modelled),
        });
    }
    groups.sort_by_key(|group| Reverse(group.times.total));
    groups
}
