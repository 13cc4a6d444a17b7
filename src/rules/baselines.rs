//! What a healthy kernel reaches and what its pipe ratios say, for the rules and the category analyzers alike.

use crate::analysis::cost::output_tiles;
use crate::analysis::operators::OperatorFacts;
use crate::analysis::peaks::{Basis, Bound, Roofline};
use crate::model::{ConvolutionProblem, Counter, OpKind, Problem};
use crate::rules::prelude::*;
use crate::rules::wording::missing_data;
use crate::text::shortened;

/// A pipe this busy sets the kernel's pace.
pub(super) const SATURATED: f64 = 0.8;
/// Nanoseconds. A shorter kernel is mostly start-up, so its rates say nothing.
const SUBSTANTIAL: f64 = 10_000.0;
/// The share of a datasheet's compute peak that can be achieved.
const DATASHEET_REACH: f64 = 0.8;
/// Shares of peak: where tuning gains little, what a memory-bound kernel usually reaches, poor, and very poor.
pub(super) const NEAR_PEAK: f64 = 0.6;
pub(super) const USUAL_BANDWIDTH: f64 = 0.5;
pub(super) const LOW_EFFICIENCY: f64 = 0.4;
pub(super) const FAR_BELOW_PEAK: f64 = 0.3;
/// With fewer input channels in a group, most of each tile is padding.
pub(super) const FEW_CHANNELS: u64 = 8;

/// Shares of peak.
#[derive(Clone, Copy)]
pub(super) struct Band {
    /// Less than this is a fault.
    pub floor: f64,
    /// What a well-tuned kernel reaches.
    pub good: f64,
}

impl Band {
    pub const BANDWIDTH: Self = Self { floor: LOW_EFFICIENCY, good: 0.8 };

    pub fn of(facts: &RankFacts, row: &OperatorFacts) -> Self {
        let problem = facts.rank.operators[row.id].workload.as_ref().map(|workload| &workload.problem);
        let (floor, good) = match problem {
            // Short sequences cannot fill the device, whichever limit is nearer.
            Some(Problem::Attention(attention)) => match attention.query_length.min(attention.key_length) {
                ..512 => (0.05, 0.15),
                512..2048 => (0.2, 0.4),
                2048..4096 => (0.4, 0.6),
                4096.. => (0.5, 0.7),
            },
            _ if bound(row) == Some(Bound::Memory) => return Self::BANDWIDTH,
            _ if row.kind == OpKind::Attention => (0.2, 0.4),
            _ if row.kind == OpKind::Convolution => (LOW_EFFICIENCY, 0.7),
            _ => (NEAR_PEAK, 1.0),
        };
        let reach = reach(facts);
        Self { floor: floor * reach, good: good * reach }
    }

    /// The share of its time that a kernel at `achieved` would save by being well tuned.
    pub fn headroom(self, achieved: f64) -> f64 {
        (1.0 - achieved / self.good).max(0.0)
    }

    pub fn reference(self) -> Text {
        text!("kernels.band", floor = Value::Ratio(self.floor), good = Value::Ratio(self.good))
    }
}

/// The share of the device's stated compute peak that can be achieved.
pub(super) fn reach(facts: &RankFacts) -> f64 {
    if facts.peaks().is_some_and(|peaks| peaks.basis == Basis::Achievable) { 1.0 } else { DATASHEET_REACH }
}

pub(super) fn bound(row: &OperatorFacts) -> Option<Bound> {
    row.roofline.as_ref().map(|roofline| roofline.bound)
}

/// The sizes or the peaks are wrong, or the data never left the cache.
pub(super) fn is_impossible(row: &OperatorFacts) -> bool {
    row.roofline.as_ref().is_some_and(Roofline::beats_peak)
}

/// The most that the row's efficiency can be. It can clear a kernel, and is never shown.
pub(super) fn efficiency_limit(row: &OperatorFacts) -> Option<f64> {
    row.roofline.as_ref().map(|roofline| roofline.efficiency)
}

/// The only operator of a profile is its subject, however short.
pub(super) fn is_substantial(facts: &RankFacts, row: &OperatorFacts) -> bool {
    !is_short(row) || facts.operators().rows.len() == 1
}

pub(super) fn is_short(row: &OperatorFacts) -> bool {
    row.times.mean() < SUBSTANTIAL
}

/// A GEMM's output tiles, if they occupy under half of the cores.
pub(super) fn few_tiles(facts: &RankFacts, problem: &Problem) -> Option<u64> {
    let &Problem::MatMul { batch, m, n, .. } = problem else { return None };
    let cores = facts.chip().map(|chip| chip.matrix_cores).or(facts.rank.setup.device.matrix_cores);
    let cores = cores.or_else(|| facts.peaks()?.cores)?;
    Some(output_tiles(batch, m, n)).filter(|&tiles| tiles < u64::from(cores / 2))
}

/// The share of peak from which a convolution runs as is usual for its window.
pub(super) fn usual_convolution(problem: &ConvolutionProblem) -> f64 {
    match problem.weight_dims.last() {
        _ if problem.weight_dims.get(1) == Some(&1) && problem.groups > 1 => FAR_BELOW_PEAK,
        Some(5..) => NEAR_PEAK,
        Some(2..) => LOW_EFFICIENCY.midpoint(NEAR_PEAK),
        _ => LOW_EFFICIENCY,
    }
}

/// The better of the cost model's and the matrix pipe's account, so that a wrong peak accuses no one.
pub(super) fn utilisation(row: &OperatorFacts) -> Option<f64> {
    let pipe =
        row.counter(Counter::MatrixCompute).filter(|&ratio| ratio > 0.0 && row.kind.uses_matrix_units());
    efficiency_limit(row).into_iter().chain(pipe).reduce(f64::max)
}

/// Whether the full set of pipe ratios was recorded; other metric sets have a compute ratio at most.
pub(super) fn has_pipes(row: &OperatorFacts) -> bool {
    [Counter::MatrixLoad, Counter::VectorLoad].into_iter().any(|pipe| row.counter(pipe).is_some())
        && busiest_pipe(row).is_some()
}

/// The pipes that did anything, busiest first.
fn pipes(row: &OperatorFacts) -> Vec<(&'static str, f64)> {
    let ratios = Counter::PIPES.into_iter().filter_map(|(pipe, name)| Some((name, row.counter(pipe)?)));
    let mut busy: Vec<_> = ratios.filter(|(_, ratio)| *ratio > 0.0).collect();
    busy.sort_by(|one, other| other.1.total_cmp(&one.1));
    // Where one core does all work, the matrix and the vector columns repeat each other.
    busy.dedup_by_key(|(name, ratio)| (name.split_once('_').map(|(_, pipe)| pipe), *ratio));
    busy
}

pub(super) fn busiest_pipe(row: &OperatorFacts) -> Option<(&'static str, f64)> {
    pipes(row).first().copied()
}

pub(super) fn busiest_pipe_text(row: &OperatorFacts) -> Option<Text> {
    busiest_pipe(row).map(pipe_text)
}

fn pipe_text((pipe, ratio): (&str, f64)) -> Text {
    text!("computation.pipe-ratio", pipe = text!(format!("pipe.{pipe}")), ratio = Value::Ratio(ratio))
}

/// The share of cycles spent on traffic with memory. A vector core's loads and stores often take turns.
pub(super) fn traffic(row: &OperatorFacts) -> Option<f64> {
    let ratio = |pipe| row.counter(pipe).unwrap_or(0.0);
    let streaming = (ratio(Counter::VectorLoad) + ratio(Counter::VectorStore)).min(1.0);
    let streaming = if row.kind.uses_matrix_units() { 0.0 } else { streaming };
    has_pipes(row).then_some(streaming.max(ratio(Counter::MatrixLoad)))
}

pub(super) fn pipe_evidence(facts: &RankFacts, row: &OperatorFacts) -> Option<Evidence> {
    let ratios: Vec<Text> = pipes(row).into_iter().map(pipe_text).collect();
    let evidence = (!ratios.is_empty()).then(|| Evidence::new(text!("kernels.pipes"), ratios))?;
    let reference = text!("kernels.saturated", ratio = Value::Ratio(SATURATED));
    Some(evidence.against(reference).citing(&facts.rank, Part::Counters))
}

pub(super) fn efficiency_evidence(facts: &RankFacts, row: &OperatorFacts) -> Option<Evidence> {
    let (roofline, peaks) = (row.roofline.as_ref()?, facts.peaks()?);
    let label = text!(format!("kernels.efficiency.{}", roofline.bound.name()), device = peaks.label());
    let evidence = Evidence::new(label, Value::Ratio(row.efficiency()?));
    Some(evidence.against(Band::of(facts, row).reference()).citing(&facts.rank, Part::Kernels))
}

pub(super) fn intensity_evidence(row: &OperatorFacts) -> Option<Evidence> {
    Some(Evidence::new(text!("kernels.intensity"), Value::Number(row.cost?.intensity())))
}

/// What the row's efficiency is measured against.
pub(super) fn peaks_text(facts: &RankFacts, row: &OperatorFacts) -> Option<Text> {
    facts.peaks().filter(|_| row.roofline.is_some()).map(|peaks| peaks.description())
}

/// Efficiency takes shapes, and with them either peaks or pipe ratios.
pub(super) fn need_baseline(facts: &RankFacts) -> Result<(), NoFinding> {
    Need::Shapes.check(facts)?;
    let is_measurable = facts.peaks().is_some() || facts.operators().rows.iter().any(has_pipes);
    if is_measurable { Ok(()) } else { Err(NoFinding::MissingData(text!("peaks.unknown"))) }
}

/// A rule that found nothing has not passed where much of the time that it judges could not be rated.
pub(super) fn unless_unrated(
    facts: &RankFacts,
    outcome: NoFinding,
    is_unrated: impl Fn(&OperatorFacts) -> bool,
) -> NoFinding {
    const MUCH: f64 = 0.1;
    let rows: Vec<&OperatorFacts> =
        facts.operators().rows.iter().filter(|row| is_substantial(facts, row) && is_unrated(row)).collect();
    let time = total(rows.iter().map(|row| row.exposed));
    let Some(longest) = rows.first().filter(|_| time as f64 >= MUCH * facts.computing() as f64) else {
        return outcome;
    };
    let name = Value::name(shortened(&facts.rank.strings[longest.op_type], 48));
    NoFinding::MissingData(match facts.peaks() {
        None => text!("peaks.unknown"),
        Some(_) if is_impossible(longest) => text!("peaks.refuted", name = name),
        Some(peaks) => match peaks.open_bandwidth().filter(|_| longest.roofline.is_some()) {
            Some(note) => note,
            None => text!("peaks.no-rate", name = name, device = Value::word(&peaks.device)),
        },
    })
}

pub(super) fn need_pipes(facts: &RankFacts) -> Result<(), NoFinding> {
    Need::Counters.check(facts)?;
    let is_recorded = facts.operators().rows.iter().any(has_pipes);
    if is_recorded { Ok(()) } else { Err(missing_data("need.counters", facts.profiler())) }
}
