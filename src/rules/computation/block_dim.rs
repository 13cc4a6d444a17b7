//! Kernels split into a number of blocks that leaves cores idle.

use super::cases::{Case, Cases};
use crate::analysis::hardware::{Chip, CoreEvidence};
use crate::model::CoreClass;
use crate::rules::baselines::{
    SATURATED, busiest_pipe, efficiency_limit, is_substantial, pipe_evidence, traffic,
};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_rank("block-dim", Family::Computation, check)
    .needing(&[Need::Capability(Capability::Cores), Need::Operators]);

/// Tiling often leaves a few cores over on purpose.
const FULL_ENOUGH: f64 = 0.75;
/// A core draws at most about this many times its even share of the memory bandwidth.
const BANDWIDTH_PER_CORE: f64 = 2.0;
/// Nanoseconds. No kernel that starts every core is shorter.
const START_UP: f64 = 3000.0;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    if facts.operators().rows.iter().all(|row| row.blocks.is_none() || row.core.is_none()) {
        return Err(NoFinding::MissingData(text!("block-dim.no-blocks")));
    }
    let chip = facts.chip().ok_or_else(|| NoFinding::MissingData(text!("block-dim.no-cores")))?;
    let split = |case: &Case| Some((case.row.blocks.filter(|&blocks| blocks > 0)?, cores(chip, case)?));
    let underfilled = Case::open(facts, claims).filter_map(|case| {
        let (blocks, cores) = split(&case).filter(|_| is_substantial(facts, case.row))?;
        let occupancy = f64::from(blocks) / (f64::from(blocks.div_ceil(cores)) * f64::from(cores));
        // More cores would only share the same bandwidth.
        let waits_for_memory = traffic(case.row).is_some_and(|ratio| ratio >= SATURATED);
        let useful = if waits_for_memory { occupancy * BANDWIDTH_PER_CORE } else { occupancy };
        let useful = useful.max(efficiency_limit(case.row).unwrap_or(0.0));
        let useful = useful.max(START_UP / case.row.times.mean());
        (useful < FULL_ENOUGH).then(|| case.saving(1.0 - useful))
    });
    let cases = Cases::to_tune(&RULE, facts, underfilled)?;
    let worst = cases.worst();
    let blocks = |case: &Case| {
        let (blocks, cores) = split(case)?;
        Some(text!("block-dim.blocks", blocks = u64::from(blocks), cores = u64::from(cores)))
    };
    let title = text!("block-dim.title", name = cases.worst_name(), blocks = blocks(worst));
    let (confidence, source) = match chip.cores_from {
        CoreEvidence::Recorded => (Confidence::Likely, "recorded"),
        CoreEvidence::Occupancy => (Confidence::Likely, "counted"),
        CoreEvidence::FullKernels => (Confidence::Likely, "inferred"),
        CoreEvidence::Family => (Confidence::Possible, "assumed"),
    };
    let mut draft = cases.draft(title, confidence, "computation.blocks", blocks);
    draft.explanation.push(text!("block-dim.explanation"));
    let moves_data =
        busiest_pipe(worst.row).is_some_and(|(pipe, _)| pipe.ends_with("_load") || pipe.ends_with("_store"));
    draft.explanation.extend(moves_data.then(|| text!("block-dim.small-shape")));
    let cores = Evidence::new(text!("block-dim.cores"), cores(chip, worst).map(u64::from));
    draft
        .evidence
        .push(cores.against(text!(format!("block-dim.source.{source}"))).citing(&facts.rank, Part::Kernels));
    draft.evidence.extend(pipe_evidence(facts, worst.row));
    draft.experiments = vec![cases.larger_batch(claims), cases.tune_kernel()];
    Ok(draft)
}

fn cores(chip: &Chip, case: &Case) -> Option<u32> {
    match case.row.core_class()? {
        CoreClass::Matrix | CoreClass::MixedMatrix | CoreClass::Unified => Some(chip.matrix_cores),
        CoreClass::Vector | CoreClass::MixedVector => Some(chip.vector_cores),
        CoreClass::DeviceCpu | CoreClass::Other => None,
    }
}
