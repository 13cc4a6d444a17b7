//! Lays out how the steps were found, the phases and the one-offs.

use super::chart::{Chart, Piece};
use super::what_if::{gain_cell, range_cell};
use super::{Block, Cells, cells, label};
use crate::report::{MeanStep, PhaseTimes, Report, StepGroup};
use crate::text::{Text, Value, text};

/// A part has a column from this share of some step.
const WORTH_A_COLUMN: f64 = 0.001;
const MOST_BARS: usize = 240;

/// The typical step, as one bar.
pub(super) fn bars(report: &Report) -> Option<Block> {
    let typical = report.typical_step.as_ref()?;
    Some(Block::Bars(vec![(text!("steps.bar"), typical.mean.times())]))
}

pub(super) fn sections(report: &Report) -> Vec<Block> {
    let Some(typical) = &report.typical_step else { return Vec::new() };
    let groups: Vec<(Text, u32, &MeanStep)> = report.phases.iter().flat_map(groups).collect();
    let rank = Value::Rank(typical.rank);
    let has =
        |part: fn(&MeanStep) -> f64| groups.iter().any(|(_, _, mean)| part(mean) > mean.us * WORTH_A_COLUMN);
    let shown = |part: fn(&MeanStep) -> f64, mean: &MeanStep| has(part).then(|| Value::Duration(part(mean)));
    let times = groups.iter().map(|(name, steps, mean)| -> Cells {
        cells![
            "steps.phase" => name.clone(),
            "steps.count" => u64::from(*steps),
            "steps.mean" => Value::Duration(mean.us),
            "steps.shortest" => (*steps > 1).then_some(Value::Duration(mean.spread.shortest_us)),
            "steps.longest" => (*steps > 1).then_some(Value::Duration(mean.spread.longest_us)),
            "steps.between" => shown(|mean| mean.between_us, mean),
            "steps.batch" => mean.batch.map(u64::from),
            "steps.token" => mean.token_us.map(Value::Duration),
            "steps.rate" => mean.tokens_per_second.map(|rate| rate.round() as u64),
        ]
    });
    let parts = groups.iter().map(|(name, _, mean)| -> Cells {
        cells![
            "steps.phase" => name.clone(),
            "times.computing" => Value::Duration(mean.breakdown.computing_us),
            "times.communication" => shown(|mean| mean.breakdown.exposed_communication_us, mean),
            "times.copies" => shown(|mean| mean.breakdown.exposed_copy_us, mean),
            "times.free" => Value::Duration(mean.breakdown.idle_us),
            "steps.one-off" => shown(|mean| mean.breakdown.one_off_us, mean),
        ]
    });
    let others = report.phases.iter().filter(|phase| phase.name != typical.phase);
    let findings = others.flat_map(|phase| phase.findings.iter().map(|finding| (phase.name, finding)));
    let findings = findings.map(|(phase, finding)| -> Cells {
        cells![
            "steps.phase" => label("phase", phase),
            "finding.title" => finding.per_step.message.clone(),
            "steps.gain" => gain_cell(finding.stated_gain()),
            "finding.range" => range_cell(finding.stated_gain()),
            "finding.confidence" => label("confidence", finding.confidence),
        ]
    });
    let tables = [
        Block::table(text!("steps.phases", rank = rank.clone()), times),
        Block::table(text!("steps.breakdown", rank = rank), parts),
        Block::List(report.one_offs.iter().map(|one_off| one_off.message.clone()).collect()),
        Block::table(text!("steps.other-findings"), findings),
    ];
    [Block::Paragraph(typical.source.clone())]
        .into_iter()
        .chain(strip(report, typical.rank))
        .chain(tables)
        .collect()
}

/// Where steps outnumber the bars, a bar is the longest of several.
fn strip(report: &Report, rank: u32) -> Option<Block> {
    let runs = report.step_list.chunks(report.step_list.len().div_ceil(MOST_BARS).max(1));
    let longest = runs.filter_map(|run| run.iter().max_by(|one, other| one.us.total_cmp(&other.us)));
    let bars: Vec<Piece> = longest
        .map(|step| Piece { class: step.phase.name(), label: label("phase", step.phase), us: step.us })
        .collect();
    let longest = Value::Duration(bars.iter().map(|bar| bar.us).fold(0.0, f64::max));
    (bars.len() > 1).then(|| {
        Block::Chart(text!("chart.steps", rank = Value::Rank(rank), longest = longest), Chart::Columns(bars))
    })
}

/// A phase, then its replayed and eager steps, or else its batch sizes.
fn groups(phase: &PhaseTimes) -> Vec<(Text, u32, &MeanStep)> {
    let name = label("phase", phase.name);
    let part = |group: &StepGroup| match group.graph.filter(|_| !phase.modes.is_empty()) {
        Some(true) => text!("steps.replayed", phase = name.clone()),
        Some(false) => text!("steps.eager", phase = name.clone()),
        None => text!("steps.at-batch", phase = name.clone(), batch = group.mean.batch.map(u64::from)),
    };
    let parts = if phase.modes.is_empty() { &phase.batches } else { &phase.modes };
    let parts = parts.iter().map(|group| (part(group), group.steps, &group.mean));
    [(name.clone(), phase.steps, &phase.mean)].into_iter().chain(parts).collect()
}
