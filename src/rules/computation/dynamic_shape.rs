//! Operators that meet a new shape on almost every call.

use std::collections::BTreeMap;

use super::cases::{Case, Cases};
use crate::model::{RowId, Span};
use crate::rules::prelude::*;
use crate::rules::wording::for_hardware;

pub(crate) static RULE: Rule =
    Rule::per_rank("dynamic-shape", Family::Computation, check).needing(&[Need::Operators, Need::Shapes]);

/// A model's layers alone give an operator fewer shapes of one width than this.
const MANY_SHAPES: usize = 12;

/// The number of dimensions and the last one, of each of the first two operands.
type Widths = Vec<(usize, u64)>;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &facts.rank;
    // Batch and sequence length vary; a layer's widths do not. Eager mode flags every kernel as dynamic, so
    // the flag can only clear a kernel.
    let mut families: BTreeMap<(&str, Widths), Vec<Case>> = BTreeMap::new();
    for case in Case::open(facts, claims) {
        let spec = case.row.longest_kernel.map(|kernel| rank.spec_of(kernel));
        let matrices = case.operator.inputs.iter().filter(|tensor| tensor.dims.len() > 1).take(2);
        let widths: Widths =
            matrices.filter_map(|tensor| Some((tensor.dims.len(), *tensor.dims.last()?))).collect();
        if !widths.is_empty() && spec.is_none_or(|spec| spec.dynamic_shape != Some(false)) {
            families.entry((case.label(facts), widths)).or_default().push(case);
        }
    }
    let (mut varied, mut shapes, mut stalls) = (Vec::new(), 0, 0);
    for family in families.into_values() {
        let mut sizes: Vec<u64> = family.iter().map(size).collect();
        sizes.sort_unstable();
        sizes.dedup();
        if sizes.len() < MANY_SHAPES {
            continue;
        }
        shapes = shapes.max(sizes.len());
        let good_pace = good_pace(&family);
        for case in family {
            let stall = first_call_stall(facts, claims, &case);
            stalls = total([stalls, stall]);
            let slowdown = 1.0 - good_pace / pace(&case);
            let case = case.saving(slowdown);
            varied.push(Case { gain: case.gain.saturating_add(stall), ..case });
        }
    }
    let cases = Cases::to_tune(&RULE, facts, varied)?;
    let title = text!("dynamic-shape.title", subject = cases.subject(), shapes = shapes);
    let stall = |case: &Case| Value::nanos(first_call_stall(facts, claims, case));
    let mut draft = cases.draft(title, Confidence::Possible, "computation.stall", stall);
    draft.explanation.push(text!("dynamic-shape.explanation"));
    let count = Evidence::new(text!("dynamic-shape.shapes"), shapes)
        .against(text!("dynamic-shape.many", many = MANY_SHAPES));
    draft.evidence.push(count.citing(rank, Part::Kernels));
    draft.evidence.push(Evidence::new(text!("dynamic-shape.stalls"), Value::nanos(stalls)));
    draft.experiments.push(cases.change_model(for_hardware("dynamic-shape.how", facts.hardware())));
    Ok(draft)
}

/// The work in one call: its arithmetic, or failing that the elements of its inputs.
fn size(case: &Case) -> u64 {
    let elements =
        || case.operator.inputs.iter().map(|tensor| tensor.elements()).fold(0, u64::saturating_add);
    case.row.cost.map(|cost| cost.flops as u64).filter(|&flops| flops > 0).unwrap_or_else(elements).max(1)
}

/// Time for a unit of work.
fn pace(case: &Case) -> f64 {
    case.row.times.mean() / size(case) as f64
}

/// The pace of the best quarter of the shapes.
fn good_pace(family: &[Case]) -> f64 {
    let mut paces: Vec<f64> = family.iter().map(pace).collect();
    paces.sort_by(f64::total_cmp);
    paces[paces.len() / 4]
}

/// Unexplained idle time before a shape's first call, beyond what its later calls have: tiling or compiling.
fn first_call_stall(facts: &RankFacts, claims: &Claims, case: &Case) -> Nanos {
    let kernels = &facts.rank.kernels;
    let stall = |place: usize| {
        let index = case.row.kernels.get(place)?.index();
        let gap = Span::new(kernels.start[index.checked_sub(1)?], kernels.start[index]);
        Some(facts.idle.total_within(gap) - claims.on(facts.rank.id).idle.total_within(gap))
    };
    stall(0).zip(stall(1)).map_or(0, |(first, second)| first.saturating_sub(second).max(0))
}
