//! Filters, groups, sorts and pages the report's operators, and cuts the report down for the page.

mod filter;

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};

use self::filter::Filter;
use super::Analysis;
use crate::api::{OperatorGrouping, OperatorPage, OperatorQuery, OperatorSort};
use crate::report::{OperatorGroup, OperatorRow, Report, StepTimes};

const SUMMARY_OPERATORS: usize = 300;
const SUMMARY_MODULE_SHARE: f64 = 0.001;
const SUMMARY_STEP_ROWS: usize = 8192;

impl Report {
    /// Small enough to hand to a page at any size of input: only the longest operators and modules, no `step_list`, and in a
    /// very large job only the steps of the ranks that the report names. Not for saving.
    pub fn summary(&self) -> Self {
        let mut summary = Self { steps: listed_steps(self), ..self.clone() };
        summary.fusion_candidates.clear();
        summary.step_list.clear();
        if let Some(communication) = &mut summary.communication {
            communication.timings = Default::default();
        }
        if let Some(computation) = &mut summary.computation {
            computation.operators.truncate(SUMMARY_OPERATORS);
            computation.op_types.truncate(SUMMARY_OPERATORS);
        }
        if let Some(model) = &mut summary.model {
            let floor_us = SUMMARY_MODULE_SHARE * model.total_us;
            model.modules.retain(|module| module.total_us() >= floor_us);
            model.lines.clear();
        }
        for analysis in summary.categories.iter_mut().flat_map(|categories| &mut categories.analyses) {
            analysis.bottlenecks.retain(|bottleneck| bottleneck.operator < SUMMARY_OPERATORS);
            analysis.trees.retain(|tree| tree.operator < SUMMARY_OPERATORS);
        }
        summary
    }
}

/// In a very large job, only the steps of the ranks that the report names.
pub(super) fn listed_steps(report: &Report) -> Vec<StepTimes> {
    let at_fault = report.findings.iter().flat_map(|finding| finding.ranks.first().copied());
    let named: Vec<u32> = report.target.iter().map(|target| target.rank).chain(at_fault).collect();
    let is_listed = |row: &&StepTimes| report.steps.len() <= SUMMARY_STEP_ROWS || named.contains(&row.rank);
    report.steps.iter().filter(is_listed).take(SUMMARY_STEP_ROWS).cloned().collect()
}

impl Analysis {
    /// A page of the target rank's operators.
    pub fn operators(&self, query: &OperatorQuery) -> OperatorPage {
        let Some(computation) = &self.report.computation else { return OperatorPage::default() };
        let filter = Filter::new(query);
        let (rows, others): (Vec<_>, Vec<_>) =
            computation.operators.iter().partition(|row| filter.keeps(row));
        let groups = match query.by {
            OperatorGrouping::Shape => {
                let (total, rows) = page(rows, query, row_cell);
                return OperatorPage { total, rows, groups: Vec::new() };
            }
            OperatorGrouping::Name => grouped(rows.into_iter(), |row| &row.name),
            OperatorGrouping::Type => {
                // A whole type has the report's own figures, which count each call once.
                let [kept, cut] = [&rows, &others]
                    .map(|rows| rows.iter().map(|&row| &row.op_type).collect::<FxHashSet<_>>());
                let is_whole = |name| cut.is_empty() || kept.contains(name) && !cut.contains(name);
                let whole = computation.op_types.iter().filter(|group| is_whole(&group.name));
                let parts = rows.into_iter().filter(|row| cut.contains(&row.op_type));
                whole.cloned().chain(grouped(parts, |row| &row.op_type)).collect()
            }
        };
        let (total, groups) = page(groups.iter().collect(), query, group_cell);
        OperatorPage { total, groups, rows: Vec::new() }
    }
}

fn grouped<'a>(
    rows: impl Iterator<Item = &'a OperatorRow>,
    name: fn(&OperatorRow) -> &String,
) -> Vec<OperatorGroup> {
    let mut places: FxHashMap<&str, usize> = FxHashMap::default();
    let mut names: Vec<Vec<&OperatorRow>> = Vec::new();
    for row in rows {
        let place = *places.entry(name(row)).or_insert(names.len());
        match names.get_mut(place) {
            Some(shapes) => shapes.push(row),
            None => names.push(vec![row]),
        }
    }
    let group = |shapes: Vec<&OperatorRow>| {
        let (count, total_us) = shapes.iter().fold((0_u64, 0.0), |sum, row| {
            (sum.0.saturating_add(if row.shares_calls { 0 } else { row.count }), sum.1 + row.total_us)
        });
        let rated = shapes.iter().filter_map(|row| Some((row.efficiency? * row.total_us, row.total_us)));
        let (at_peak, rated_us) = rated.fold((0.0, 0.0), |sum, row| (sum.0 + row.0, sum.1 + row.1));
        OperatorGroup {
            name: name(shapes[0]).clone(),
            category: shapes[0].category.clone(),
            kind: shapes[0].kind.clone(),
            count,
            total_us,
            mean_us: total_us / count.max(1) as f64,
            max_us: shapes.iter().filter_map(|row| row.max_us).reduce(f64::max),
            efficiency: (rated_us > 0.0).then(|| at_peak / rated_us),
            folded: 0,
        }
    };
    names.into_iter().map(group).collect()
}

#[derive(PartialEq, PartialOrd)]
enum Cell<'a> {
    Figure(f64),
    Text(&'a str),
}

/// Rows and groups name their columns alike.
macro_rules! cell_of {
    ($function:ident, $row:ty) => {
        fn $function(row: &$row, column: OperatorSort) -> Option<Cell<'_>> {
            Some(match column {
                OperatorSort::Name => Cell::Text(&row.name),
                OperatorSort::Category => Cell::Text(&row.category),
                OperatorSort::Total => Cell::Figure(row.total_us),
                OperatorSort::Count => Cell::Figure(row.count as f64),
                OperatorSort::Mean => Cell::Figure(row.mean_us),
                OperatorSort::Max => Cell::Figure(row.max_us?),
                OperatorSort::Efficiency => Cell::Figure(row.efficiency?),
            })
        }
    };
}
cell_of!(row_cell, OperatorRow);
cell_of!(group_cell, OperatorGroup);

fn page<T: Clone>(
    mut rows: Vec<&T>,
    query: &OperatorQuery,
    cell: for<'a> fn(&'a T, OperatorSort) -> Option<Cell<'a>>,
) -> (usize, Vec<T>) {
    rows.sort_by(|a, b| match (cell(a, query.sort), cell(b, query.sort)) {
        (Some(a), Some(b)) if query.ascending => a.partial_cmp(&b).unwrap_or(Ordering::Equal),
        (Some(a), Some(b)) => b.partial_cmp(&a).unwrap_or(Ordering::Equal),
        (a, b) => a.is_none().cmp(&b.is_none()),
    });
    (rows.len(), rows.into_iter().skip(query.offset).take(query.limit).cloned().collect())
}
