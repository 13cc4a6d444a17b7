//! Each operator's hardware counters, as means weighted by time.

use super::row::OperatorFacts;
use crate::analysis::rank_window::RankWindow;
use crate::model::RowId;

/// Goes through each column in order. An operator's kernels lie far apart, and each would miss the cache.
pub(super) fn add_means(facts: &RankWindow, row_of_spec: &[Option<usize>], rows: &mut [OperatorFacts]) {
    let kernels = &facts.rank.kernels;
    for (counter, column) in facts.rank.counters.columns() {
        let mut sums = vec![(0.0, 0.0); rows.len()];
        for run in facts.kernel_runs() {
            for (index, &value) in run.clone().zip(column.values(run).iter()) {
                if let Some(row) = row_of_spec[kernels.spec[index].index()].filter(|_| value.is_finite()) {
                    let weight = kernels.duration[index].max(1) as f64;
                    sums[row] = (sums[row].0 + f64::from(value) * weight, sums[row].1 + weight);
                }
            }
        }
        for (row, (sum, weight)) in rows.iter_mut().zip(sums) {
            row.counters.extend((weight > 0.0).then(|| (counter, sum / weight)));
        }
    }
}
