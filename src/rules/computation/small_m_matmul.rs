//! GEMMs with so few rows that loading the weights is all they do.

use super::cases::{Case, Cases};
use crate::analysis::peaks::Bound;
use crate::finding::Phase;
use crate::model::{Counter, OpKind, Problem};
use crate::rules::baselines::{
    NEAR_PEAK, SATURATED, bound, efficiency_evidence, intensity_evidence, pipe_evidence, traffic,
};
use crate::rules::memory::headroom::Headroom;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("small-m-matmul", Family::Computation, check).needing(&[Need::Operators]);

const MOST_ROWS: u64 = 128;
/// Both sides of a weight are at least this many times the rows, and at least this long.
const WEIGHT_FACTOR: u64 = 4;
const SMALLEST_WEIGHT_SIDE: u64 = 256;
/// How many times more rows, or narrower weights, a job can realistically have.
const GROWTH: f64 = 4.0;
/// At about this many rows, a 16-bit GEMM's arithmetic takes as long as loading its weights.
const BALANCED_ROWS: f64 = 256.0;
/// More tokens also reach more experts, whose weights must then be loaded.
const SHARED_BY_EXPERTS: f64 = 0.5;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let tokens = decoded_tokens(facts);
    if tokens.is_none() {
        Need::Shapes.check(facts)?;
    }
    // A graph's kernels have no shapes, but a decode step gives each GEMM one row for each of its tokens.
    let unsized_rows = Case::open(facts, claims).filter_map(|case| {
        let saving = (1.0 - tokens? as f64 / BALANCED_ROWS) * (1.0 - 1.0 / GROWTH);
        match case.row.kind {
            _ if !case.operator.inputs.is_empty() => None,
            OpKind::MatMul => Some(case.saving(saving)),
            OpKind::GroupedMatMul | OpKind::Moe => Some(case.saving(saving * SHARED_BY_EXPERTS)),
            _ => None,
        }
    });
    let few_rows = Case::open(facts, claims).filter(|case| rows_per_weight(case).is_some());
    let starved = few_rows.filter_map(|case| {
        let row = case.row;
        let by_model = row.roofline.as_ref().map(|roofline| roofline.compute_time / row.times.mean());
        // Only the arithmetic grows with the batch.
        let arithmetic =
            by_model.into_iter().chain(row.counter(Counter::MatrixCompute)).reduce(f64::max).unwrap_or(0.0);
        (bound(row) != Some(Bound::Compute) && arithmetic < NEAR_PEAK)
            .then(|| case.saving((1.0 - arithmetic) * (1.0 - 1.0 / GROWTH)))
    });
    let cases = Cases::new(&RULE, facts, starved.chain(unsized_rows))?;
    let worst = cases.worst();
    let rows = |case: &Case| rows_per_weight(case).or(tokens);
    let title =
        text!("small-m-matmul.title", name = cases.worst_name(), rows = rows(worst), share = cases.share());
    let is_confirmed = traffic(worst.row).map_or(worst.row.roofline.is_some(), |ratio| ratio >= SATURATED);
    let mut draft = cases.draft(title, Confidence::likely_if(is_confirmed), "computation.rows", rows);
    draft.change.per_sample = !claims.headroom.is_some_and(Headroom::forbids_larger_batch);
    draft.explanation.push(text!("small-m-matmul.explanation"));
    draft.explanation.extend(rows_per_weight(worst).is_none().then(|| text!("small-m-matmul.by-batch")));
    draft.evidence.extend(intensity_evidence(worst.row));
    draft.evidence.extend(efficiency_evidence(facts, worst.row));
    draft.evidence.extend(pipe_evidence(facts, worst.row));
    draft.experiments.push(cases.larger_batch(claims));
    Ok(draft)
}

/// The most tokens of any step, if they all decode and that is few.
fn decoded_tokens(facts: &RankFacts) -> Option<u64> {
    let labels = facts.steps.iter().map(|step| step.label);
    let tokens = labels.map(|label| label.tokens.or(label.batch).filter(|_| label.phase == Phase::Decode));
    let most = tokens.collect::<Option<Vec<u32>>>()?.into_iter().max()?;
    Some(u64::from(most)).filter(|tokens| (1..=MOST_ROWS).contains(tokens))
}

/// How many rows each loaded weight serves, if that is few.
fn rows_per_weight(case: &Case) -> Option<u64> {
    let (rows, n, k) = match case.operator.workload.as_ref()?.problem {
        Problem::MatMul { batch: 1, m, n, k, .. } => (m, n, k),
        Problem::GroupedMatMul { groups, m, n, k } => (m.div_ceil(groups.max(1)), n, k),
        Problem::Moe { tokens, hidden, inner, experts, top_k, .. } => {
            (tokens.saturating_mul(top_k).div_ceil(experts.max(1)), inner, hidden)
        }
        _ => return None,
    };
    ((1..=MOST_ROWS).contains(&rows) && n.min(k) >= SMALLEST_WEIGHT_SIDE.max(rows * WEIGHT_FACTOR))
        .then_some(rows)
}
