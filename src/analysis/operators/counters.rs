//! Each operator's hardware counters, as means weighted by time.

use super::row::OperatorFacts;
use crate::analysis::rank_window::RankWindow;
use crate::model::{Kernels, RowId};

/// Goes through each column in order. An operator's kernels lie far apart, and each would miss the cache.
pub(super) fn add_means(facts: &RankWindow, row_of_spec: &[Option<usize>], rows: &mut [OperatorFacts]) {
    let rank = &facts.rank;
    for (counter, column) in rank.counters.columns() {
        let mut sums = vec![(0.0, 0.0); rows.len()];
        for run in facts.kernel_runs() {
            add_run(&rank.kernels, run.start, &column.values(run), row_of_spec, &mut sums);
        }
        for (row, (sum, weight)) in rows.iter_mut().zip(sums) {
            row.counters.extend((weight > 0.0).then(|| (counter, sum / weight)));
        }
    }
}

fn add_run(
    kernels: &Kernels,
    first: usize,
    values: &[f32],
    row_of_spec: &[Option<usize>],
    sums: &mut [(f64, f64)],
) {
    for (index, &value) in (first..).zip(values) {
        if let Some(row) = row_of_spec[kernels.spec[index].index()]
            && value.is_finite()
        {
            let (weight, (sum, all)) = (kernels.duration[index].max(1) as f64, &mut sums[row]);
            (*sum, *all) = (*sum + f64::from(value) * weight, *all + weight);
        }
    }
}
