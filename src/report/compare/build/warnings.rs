//! Says when a difference may come from the setup or the capture, and not from the experiment.

use super::run::{Run, differ_in_vendor};
use super::types::TypePair;
use crate::report::Coverage;
use crate::report::redact::is_alias;
use crate::text::{Text, Value, text};

/// The share of shaped kernel time on other shapes from which the workload counts as another.
const RESHAPED_SHARE: f64 = 0.25;

pub(super) fn warnings(base: &Run, new: &Run, types: &[TypePair]) -> Vec<Text> {
    let differing = |key: &str, fact: fn(&Run) -> Option<Value>| {
        let (base, new) = (fact(base)?, fact(new)?);
        (base != new).then(|| text!(format!("compare.warning.{key}"), base = base, new = new))
    };
    let only_one_has = |key: &str, has: fn(&Run) -> bool| {
        (has(base) != has(new)).then(|| text!(format!("compare.warning.{key}")))
    };
    let across_vendors = differ_in_vendor(base, new);
    let (reshaped_us, shaped_us) =
        types.iter().map(TypePair::reshaped_us).fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
    let warnings = [
        lost_input(base, "base"),
        lost_input(new, "new"),
        across_vendors.then(|| text!("compare.warning.vendors")),
        differing("device", |run| run.report.coverage.device.as_deref().map(Value::word))
            .filter(|_| !across_vendors),
        differing("world-size", |run| Some(world_size(&run.report.coverage).into())),
        differing("level", |run| run.report.coverage.level.map(|level| Value::word(format!("{level:?}")))),
        differing("steps", |run| run.times.map(|_| Value::Count(run.step_count.into()))),
        differing("stage", |run| stage(run).map(|stage| Value::Id(stage.into()))),
        (reshaped_us > RESHAPED_SHARE * shaped_us)
            .then(|| text!("compare.warning.shapes", share = Value::Ratio(reshaped_us / shaped_us))),
        only_one_has("no-timing", |run| run.times.is_some()),
        only_one_has("no-steps", |run| run.report.coverage.steps.is_empty())
            .filter(|_| base.step_count != new.step_count),
        only_one_has("no-kernels", |run| run.computation().is_some()),
        types.iter().any(|pair| pair.folded).then(|| text!("compare.warning.folded")),
        types.iter().any(|pair| is_alias(pair.name)).then(|| text!("compare.warning.aliases")),
    ];
    warnings.into_iter().flatten().collect()
}

fn lost_input(run: &Run, side: &str) -> Option<Text> {
    let lost = || run.report.coverage.lost_files();
    let path = Value::path(&lost().next()?.path);
    let files = match lost().count() - 1 {
        0 => path,
        more => text!("layout.and-more", path = path, more = more).into(),
    };
    Some(text!(format!("compare.warning.lost-{side}"), files = files))
}

fn world_size(coverage: &Coverage) -> usize {
    (coverage.ranks.len() + coverage.missing_ranks.len()).max(1)
}

fn stage(run: &Run) -> Option<u32> {
    run.report.communication.as_ref()?.ranks.iter().find(|row| Some(row.rank) == run.rank)?.pp_index
}
