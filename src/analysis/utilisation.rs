//! How much of the device's arithmetic and memory bandwidth a step uses.

use std::collections::BTreeSet;

use super::cost::Cost;
use super::operators::OperatorFacts;
use super::peaks::{Peaks, Roofline};
use super::rank_facts::RankFacts;
use super::statistics::ratio;
use crate::finding::Utilisation;
use crate::model::{DataType, OpKind};
use crate::text::{Text, Value, text};

/// A figure needs cost models for this share of the time that it is about.
const COVERED: f64 = 0.5;
/// A doubt about some of the arithmetic is worth a sentence from this share of it.
const NOTABLE: f64 = 0.05;

/// `at_limit_share` is a judgement, and is left to the rules.
pub(crate) fn utilisation(facts: &RankFacts) -> Utilisation {
    let waits = |row: &&OperatorFacts| matches!(row.kind, OpKind::Scheduler | OpKind::Communication);
    let rows: Vec<&OperatorFacts> = facts.operators().rows.iter().filter(|row| !waits(row)).collect();
    let covered = |is_meant: fn(&OperatorFacts) -> bool| {
        let meant = rows.iter().filter(|row| is_meant(row));
        let time = |row: &&OperatorFacts| row.times.total as f64;
        ratio(meant.clone().filter(|row| cost(row).is_some()).map(time).sum(), meant.map(time).sum())
    };
    let (modelled, wall) = (covered(|_| true).unwrap_or(0.0), facts.wall as f64);
    let mut found = Utilisation { unmodelled_share: (1.0 - modelled).max(0.0), ..Utilisation::default() };
    if wall <= 0.0 {
        found.basis.push(text!("model.basis.no-step"));
        return found;
    }
    let costs: Vec<(&OperatorFacts, Cost)> = rows.iter().filter_map(|&row| Some((row, cost(row)?))).collect();
    match covered(|row| row.kind.uses_matrix_units()) {
        None => found.basis.push(text!("model.basis.no-matrix-work")),
        Some(..COVERED) => found.basis.push(text!("model.basis.no-shapes")),
        Some(share) => add_arithmetic(&costs, facts.peaks(), wall, share, &mut found),
    }
    if modelled >= COVERED {
        add_traffic(&costs, facts.peaks(), wall, &mut found);
    }
    if found.tflops.is_some() || found.gb_per_s.is_some() {
        found.basis.push(text!("model.basis.unmodelled", share = Value::Ratio(found.unmodelled_share)));
        found.basis.push(facts.peaks().map_or_else(|| text!("peaks.unknown"), Peaks::description));
    }
    found
}

fn cost(row: &OperatorFacts) -> Option<Cost> {
    row.cost.filter(|_| !row.roofline.as_ref().is_some_and(Roofline::refutes_cost))
}

fn add_arithmetic(
    costs: &[(&OperatorFacts, Cost)],
    peaks: Option<&Peaks>,
    wall: f64,
    covered: f64,
    found: &mut Utilisation,
) {
    let matrix = || costs.iter().filter(|(_, cost)| cost.on_matrix_units);
    let flops = |(row, cost): &(&OperatorFacts, Cost)| cost.flops * row.times.count as f64;
    let all: f64 = matrix().map(flops).sum();
    found.tflops = Some(all / wall / 1e3);
    let rated: Option<Vec<_>> = matrix().map(|one| Some((flops(one), peak(peaks?, one)?))).collect();
    let Some(rated) = rated else { return };
    found.mfu =
        Some((rated.iter().map(|(flops, (_, tflops))| flops / (tflops * 1e3)).sum::<f64>() / wall).min(1.0));
    let used: BTreeSet<&str> =
        rated.iter().filter(|(flops, _)| *flops > 0.0).map(|(_, (key, _))| *key).collect();
    let describe = |key: &str| -> Option<Text> {
        let (rate, dtype) = (*peaks?.tflops.get(key)?, key.trim_start_matches("matrix_").to_uppercase());
        Some(text!("model.basis.peak", rate = Value::Number(rate.round()), dtype = Value::word(dtype)))
    };
    let (rate, used) =
        (Value::Number(all / wall / 1e3), Vec::from_iter(used.into_iter().filter_map(describe)));
    found.basis.push(text!("model.basis.mfu", rate = rate, peaks = used));
    let share_of = |is_meant: fn(&Cost) -> bool| {
        ratio(matrix().filter(|(_, cost)| is_meant(cost)).map(flops).sum(), all)
    };
    for (key, share) in [
        ("model.basis.wide", share_of(|cost| cost.dtype == DataType::Float32)),
        ("model.basis.mask", share_of(|cost| cost.mask_unknown)),
        ("model.basis.bound", share_of(|cost| cost.is_upper_bound)),
        ("model.basis.uncounted", Some(1.0 - covered)),
    ] {
        found.basis.extend(
            share
                .filter(|&share| share >= NOTABLE)
                .map(|share| text!(key, share = Value::Ratio(share.min(1.0)))),
        );
    }
}

/// FP32 is held against the 16-bit peak, as MFU is usually stated: its own would make a slow job look efficient.
fn peak<'a>(peaks: &'a Peaks, (row, cost): &(&OperatorFacts, Cost)) -> Option<(&'a str, f64)> {
    let own = row.roofline.as_ref().and_then(|roofline| roofline.peak.as_deref());
    let keys =
        [own.filter(|_| cost.dtype != DataType::Float32), Some("matrix_bf16"), Some("matrix_fp16"), own];
    let (key, &tflops) = keys.into_iter().flatten().find_map(|key| peaks.tflops.get_key_value(key))?;
    (tflops > 0.0).then_some((key, tflops))
}

fn add_traffic(costs: &[(&OperatorFacts, Cost)], peaks: Option<&Peaks>, wall: f64, found: &mut Utilisation) {
    // What a kernel moves faster than memory can came from a cache.
    let fastest = peaks.map_or(f64::INFINITY, |peaks| peaks.gb_per_s[1]);
    let bytes = |(row, cost): &(&OperatorFacts, Cost)| {
        (cost.bytes * row.times.count as f64).min(fastest * row.times.total as f64)
    };
    let rate = costs.iter().map(bytes).sum::<f64>() / wall;
    found.gb_per_s = Some(rate);
    if let Some(peak) = peaks.and_then(Peaks::bandwidth).filter(|&peak| peak > 0.0) {
        found.bandwidth_use = Some((rate / peak).min(1.0));
        found.basis.push(text!(
            "model.basis.bandwidth",
            rate = Value::Bandwidth(rate),
            peak = Value::Bandwidth(peak)
        ));
    }
}
