//! Folds the long tails of a report's tables into remainder rows, so that any report can be exported and reopened.
//!
//! A remainder has its `folded` count set and comes last. Every total stays what it was.

use std::collections::{BTreeMap, BTreeSet};

use super::{Categories, Computation, OperatorGroup, OperatorRow, Report, StepTimes, Times};
use crate::text::text;

const MOST_OPERATORS: usize = 10_000;
const MOST_STEP_ROWS: usize = 65_536;

/// Only a report of a release that did not fold is.
pub(crate) fn is_unfolded(report: &Report) -> bool {
    has_operator_tail(report) || has_step_tail(report)
}

pub(crate) fn fold(report: &mut Report) {
    let mut notes = Vec::new();
    if has_operator_tail(report)
        && let Some(computation) = &mut report.computation
    {
        let all = computation.operators.len();
        let folded = operators(computation, report.categories.as_mut());
        notes.extend((folded > 0).then(|| text!("fold.operators", folded = folded, all = all)));
    }
    if has_step_tail(report) {
        let all = report.steps.len();
        notes.push(text!("fold.steps", folded = steps(report), all = all));
    }
    notes.iter_mut().for_each(|note| note.translate(report.language));
    report.limitations.extend(notes);
}

fn has_operator_tail(report: &Report) -> bool {
    let rows = report.computation.as_ref().map_or(&[][..], |computation| &computation.operators);
    rows.len() > MOST_OPERATORS && rows.iter().all(|row| row.folded == 0)
}

fn has_step_tail(report: &Report) -> bool {
    report.steps.len() > MOST_STEP_ROWS && report.steps.iter().all(|row| row.folded == 0)
}

/// Keeps the longest rows and those that a category points at. Returns how many were folded.
fn operators(computation: &mut Computation, categories: Option<&mut Categories>) -> usize {
    let analyses = categories.into_iter().flat_map(|categories| &mut categories.analyses);
    let mut pointers: Vec<&mut usize> = Vec::new();
    for analysis in analyses {
        pointers.extend(analysis.bottlenecks.iter_mut().map(|bottleneck| &mut bottleneck.operator));
        pointers.extend(analysis.trees.iter_mut().map(|tree| &mut tree.operator));
    }
    let spared: BTreeSet<usize> = pointers.iter().map(|at| **at).filter(|&at| at >= MOST_OPERATORS).collect();
    for pointer in pointers.into_iter().filter(|at| **at >= MOST_OPERATORS) {
        *pointer = MOST_OPERATORS + spared.range(..*pointer).count();
    }
    let mut tail = computation.operators.split_off(MOST_OPERATORS);
    let mut place = MOST_OPERATORS..;
    computation
        .operators
        .extend(tail.extract_if(.., |_| place.next().is_some_and(|at| spared.contains(&at))));
    let folded = tail.len();
    let pooled_types = types(computation);
    let mut remainders: BTreeMap<_, OperatorRow> = BTreeMap::new();
    for row in tail {
        let op_type = pooled_types.get(&row.op_type).unwrap_or(&row.op_type);
        let rest = remainders
            .entry((op_type.clone(), row.category.clone(), row.shares_calls))
            .or_insert_with(|| OperatorRow {
                name: op_type.clone(),
                op_type: op_type.clone(),
                kind: row.kind,
                category: row.category,
                backward: row.backward,
                shares_calls: row.shares_calls,
                ..OperatorRow::default()
            });
        rest.folded += 1;
        rest.count = rest.count.saturating_add(row.count);
        rest.total_us += row.total_us;
        rest.mean_us = rest.total_us / rest.count.max(1) as f64;
        rest.min_us = rest.min_us.into_iter().chain(row.min_us).reduce(f64::min);
        rest.max_us = rest.max_us.into_iter().chain(row.max_us).reduce(f64::max);
    }
    computation.operators.extend(remainders.into_values());
    computation.operators.shrink_to_fit();
    folded
}

/// Pools by category the shortest types, unless a listed operator has one. Returns each one's pool.
fn types(computation: &mut Computation) -> BTreeMap<String, String> {
    let listed: BTreeSet<&String> = computation.operators.iter().map(|row| &row.op_type).collect();
    let from = MOST_OPERATORS.min(computation.op_types.len());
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

/// Keeps the selected step, and the steps of the target and the ranks at fault. Returns how many were folded.
fn steps(report: &mut Report) -> usize {
    let mut counts: BTreeMap<u32, usize> = BTreeMap::new();
    report.steps.iter().for_each(|row| *counts.entry(row.rank).or_default() += 1);
    let at_fault = report.findings.iter().flat_map(|finding| finding.ranks.first().copied());
    let (mut allowances, mut room) = (BTreeMap::new(), MOST_STEP_ROWS);
    for rank in report.target.iter().map(|target| target.rank).chain(at_fault) {
        let allowance = counts.remove(&rank).unwrap_or(0).min(room);
        *allowances.entry(rank).or_insert(0) += allowance;
        room -= allowance;
    }
    let (all, mut remainders) = (report.steps.len(), BTreeMap::new());
    report.steps.retain(|row| {
        if let Some(left @ 1..) = allowances.get_mut(&row.rank) {
            *left -= 1;
            return true;
        }
        let is_selected = report.step.is_some() && row.step == report.step;
        if !is_selected {
            let empty = StepTimes { rank: row.rank, step: None, times: Times::default(), folded: 0 };
            let rest = remainders.entry(row.rank).or_insert(empty);
            (rest.times, rest.folded) = (sum(&rest.times, &row.times), rest.folded + 1);
        }
        is_selected
    });
    let folded = all - report.steps.len();
    report.steps.extend(remainders.into_values());
    report.steps.shrink_to_fit();
    folded
}

fn sum(a: &Times, b: &Times) -> Times {
    Times {
        span_us: a.span_us + b.span_us,
        computing_us: a.computing_us + b.computing_us,
        exposed_communication_us: a.exposed_communication_us + b.exposed_communication_us,
        exposed_copy_us: a.exposed_copy_us + b.exposed_copy_us,
        free_us: a.free_us + b.free_us,
        preparing_us: a.preparing_us + b.preparing_us,
        lead_in_us: a.lead_in_us + b.lead_in_us,
        communication_us: a.communication_us + b.communication_us,
        copy_us: a.copy_us + b.copy_us,
    }
}
