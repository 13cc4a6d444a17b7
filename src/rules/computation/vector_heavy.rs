//! A model whose time goes to indexing and other vector work, not to its GEMMs.

use super::cases::{Case, Cases};
use crate::model::{CoreClass, Counter, OpKind};
use crate::rules::baselines::{SATURATED, busiest_pipe_text};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("vector-heavy", Family::Computation, check).needing(&[Need::Operators]);

/// Indexing under this share of computation is what embeddings and routing need anyway.
const MUCH_INDEXING: f64 = 0.1;
/// Vector work counts as a whole from this share of computation.
const DOMINANT: f64 = 0.6;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let computing = facts.computing() as f64;
    let rows = facts.operators().rows.iter();
    let matrix_time = total(rows.filter(|row| row.kind.uses_matrix_units()).map(|row| row.exposed));
    let vector: Vec<Case> = Case::open(facts, claims).filter(is_vector_work).collect();
    let is_irregular = |case: &Case| matches!(case.row.kind, OpKind::Index | OpKind::Sort | OpKind::Mask);
    let indexing = total(vector.iter().filter(|case| is_irregular(case)).map(|case| case.time)) as f64;
    let all = total(vector.iter().map(|case| case.time)) as f64;
    // Without any matrix work, vector work is what the profile is about.
    let is_dominant = matrix_time > 0 && all >= computing * DOMINANT && indexing < all - matrix_time as f64;
    let blamed = vector.into_iter().filter_map(|case| {
        let share = match () {
            () if is_dominant => 1.0 - matrix_time as f64 / all,
            () if is_irregular(&case) && indexing >= computing * MUCH_INDEXING => 1.0,
            () => return None,
        };
        Some(case.saving(share))
    });
    let cases = Cases::to_tune(&RULE, facts, blamed)?;
    let variant = if is_dominant { "dominant" } else { "indexing" };
    let title =
        text!(format!("vector-heavy.{variant}.title"), subject = cases.subject(), share = cases.share());
    // Look-ups can be the model itself; a busy scalar pipe shows that they go element by element.
    let is_scalar = cases.worst().row.counter(Counter::VectorScalar).is_some_and(|ratio| ratio >= SATURATED);
    let confidence = Confidence::likely_if(is_scalar);
    let mut draft = cases.draft(title, confidence, "computation.pipe", |case| busiest_pipe_text(case.row));
    draft.explanation.push(text!(format!("vector-heavy.{variant}.explanation")));
    draft.evidence.push(Evidence::new(text!("vector-heavy.matrix-time"), Value::nanos(matrix_time)));
    draft.experiments.push(cases.change_model(Some(text!(format!("vector-heavy.{variant}.how")))));
    Ok(draft)
}

fn is_vector_work(case: &Case) -> bool {
    match case.row.kind {
        // Random numbers have an engine of their own.
        OpKind::Random | OpKind::Dropout if case.row.core_class() == Some(CoreClass::Other) => false,
        // The update is not the model's work, and the others hold GEMMs.
        OpKind::FusedOptimizer | OpKind::MultiTensor | OpKind::Moe | OpKind::Compiled => false,
        // Pooled look-ups are a recommender's model, and a SuperKernel hides what it runs.
        OpKind::Embedding | OpKind::SuperKernel | OpKind::Sleep => false,
        OpKind::Other => matches!(case.row.core_class(), Some(CoreClass::Vector | CoreClass::MixedVector)),
        kind => !kind.uses_matrix_units(),
    }
}
