//! Lays a comparison out as blocks for people, and as rows for a spreadsheet.

use super::{Comparison, FindingChange, WaterfallPart};
use crate::report::json_name;
use crate::report::render::csv::csv;
use crate::report::render::{Block, Cells, cells};
use crate::text::{Text, Value, text};

pub(crate) const CSV_HEADER: &str = "section,name,status,base_us,new_us,delta_us,base_count,new_count";
/// The JSON and the CSV have them all.
const MOST_OPERATORS: usize = 25;
/// Within a part, smaller differences than this share of the step are left to the JSON and the CSV.
const SHARE_OF_STEP: f64 = 0.005;

pub(crate) fn document(comparison: &Comparison) -> Vec<Block> {
    let inputs = sides(comparison).map(|(role, input)| text!(format!("compare.input.{role}"), input = input));
    let mut blocks = vec![Block::Heading(1, text!("compare.title")), Block::List(inputs.into())];
    blocks.extend(comparison.verdict.iter().cloned().map(Block::Paragraph));
    for (key, content) in [
        ("warnings", vec![Block::List(comparison.warnings.clone())]),
        ("waterfall", vec![waterfall(comparison)]),
        ("modules", super::module_table::blocks(comparison)),
        ("operators", vec![operators(comparison)]),
        ("findings", vec![findings(comparison)]),
        ("memory", vec![super::build::memory::table(comparison)]),
        ("experiments", comparison.findings.iter().flat_map(experiments).collect()),
    ] {
        if !content.iter().all(Block::is_empty) {
            blocks.push(Block::Heading(2, text!(format!("compare.section.{key}"))));
            blocks.extend(content.into_iter().filter(|block| !block.is_empty()));
        }
    }
    // The columns of the two runs bear their own labels.
    for block in &mut blocks {
        let Block::Table(table) = block else { continue };
        for column in &mut table.columns {
            match column.id.as_str() {
                "compare.base" => column.title = comparison.base.label.clone(),
                "compare.new" => column.title = comparison.new.label.clone(),
                _ => {}
            }
        }
    }
    blocks
}

/// Each side's role, and its input with the rank or step that tells two views of one capture apart.
fn sides(comparison: &Comparison) -> [(&'static str, Text); 2] {
    let Comparison { base, new, .. } = comparison;
    [("base", base), ("new", new)].map(|(role, run)| {
        let rank = run.rank.filter(|_| base.rank != new.rank && base.input == new.input);
        let rank = rank.map(|rank| text!("compare.label.rank", rank = Value::Rank(rank)));
        let step = run.step.map(|step| text!("compare.label.step", step = Value::Id(step.into())));
        let view: Vec<Text> = rank.into_iter().chain(step).collect();
        let key = if view.is_empty() { "compare.input.whole" } else { "compare.input.view" };
        (role, text!(key, input = Value::path(&run.input), view = view))
    })
}

fn change_row(column: &str, label: Text, base_us: f64, new_us: f64) -> Cells<'_> {
    let [base, new, change] = [base_us, new_us, new_us - base_us].map(Value::Duration);
    cells![column => label, "compare.base" => base, "compare.new" => new, "compare.change" => change]
}

/// Every part with its depth, parents first.
fn flatten(parts: &[WaterfallPart], depth: usize) -> Vec<(usize, &WaterfallPart)> {
    parts.iter().flat_map(|part| [vec![(depth, part)], flatten(&part.parts, depth + 1)].concat()).collect()
}

fn waterfall(comparison: &Comparison) -> Block {
    let total = |time: fn(&WaterfallPart) -> f64| comparison.waterfall.iter().map(time).sum::<f64>();
    let (base_us, new_us) = (total(|part| part.base_us), total(|part| part.new_us));
    let row = |(depth, part): (usize, &WaterfallPart)| {
        let is_shown = depth < 2 || (part.new_us - part.base_us).abs() > SHARE_OF_STEP * base_us;
        let label = (0..depth).fold(part.label.clone(), |part, _| text!("compare.part.within", part = part));
        is_shown.then(|| change_row("compare.part", label, part.base_us, part.new_us))
    };
    let mut rows: Vec<Cells> = flatten(&comparison.waterfall, 0).into_iter().filter_map(row).collect();
    if comparison.waterfall.len() > 1 {
        rows.push(change_row("compare.part", text!("compare.part.step"), base_us, new_us));
    }
    let title = match (comparison.base.rank, comparison.new.rank) {
        (Some(base), Some(new)) if base != new => {
            text!("compare.table.two-ranks", base = Value::Rank(base), new = Value::Rank(new))
        }
        (rank, _) => text!("compare.table.one-rank", rank = Value::Rank(rank.unwrap_or(0))),
    };
    Block::table(title, rows)
}

fn operators(comparison: &Comparison) -> Block {
    let all = &comparison.operators;
    if all.is_empty() && !comparison.changes.is_empty() {
        return Block::Paragraph(text!("compare.operator.none"));
    }
    let rows = all.iter().map(|row| change_row("compare.what", row.message.clone(), row.base_us, row.new_us));
    let key =
        if all.len() > MOST_OPERATORS { "compare.table.some-operators" } else { "compare.table.operators" };
    Block::table(text!(key, shown = MOST_OPERATORS, all = all.len()), rows.take(MOST_OPERATORS))
}

fn findings(comparison: &Comparison) -> Block {
    let rows = comparison.findings.iter().map(|finding| {
        cells![
            "compare.status" => text!(format!("compare.status.{}", json_name(finding.status))),
            "compare.rule" => Value::word(&finding.rule),
            "compare.finding" => finding.message.clone(),
            "compare.base" => finding.base_us.map(Value::Duration),
            "compare.new" => finding.new_us.map(Value::Duration),
        ]
    });
    Block::table(text!("compare.table.findings"), rows)
}

fn experiments(finding: &FindingChange) -> Vec<Block> {
    let Some(movement) = finding.movement.clone().filter(|_| !finding.experiments.is_empty()) else {
        return Vec::new();
    };
    let proposals = finding.experiments.iter().map(|experiment| {
        text!("compare.experiment", change = experiment.change.clone(), expect = experiment.expect.clone())
    });
    let metrics = finding.metrics.iter().cloned().map(|metric| {
        cells!["compare.metric" => metric.label, "compare.base" => metric.base, "compare.new" => metric.new]
    });
    vec![
        Block::Heading(3, text!("compare.part.operator", name = Value::word(&finding.rule))),
        Block::Paragraph(movement),
        Block::List(proposals.collect()),
        Block::table(text!("compare.table.metrics"), metrics),
    ]
}

/// One row for the step, for each phase, each part of the waterfall, each operator type, each finding and each input.
pub(crate) fn rows(comparison: &Comparison) -> Vec<u8> {
    let number = |value: Option<f64>| value.map(|value| format!("{value:.3}")).unwrap_or_default();
    let row = |section: &str, name: &str, status: &str, times: [Option<f64>; 2], counts: [Option<f64>; 2]| {
        let difference = times[0].zip(times[1]).map(|(base, new)| new - base);
        let figures = [times[0], times[1], difference, counts[0], counts[1]].map(number);
        [section, name, status].map(str::to_owned).into_iter().chain(figures).collect::<Vec<String>>()
    };
    let (base, new) = (&comparison.base, &comparison.new);
    let step_counts = [base.step_count, new.step_count].map(|count| Some(count.into()));
    let mut rows = vec![
        CSV_HEADER.split(',').map(str::to_owned).collect(),
        row("step", "step", "", [base.step_us, new.step_us], step_counts),
    ];
    for phase in &comparison.phases {
        let counts = [phase.base_steps, phase.new_steps].map(|count| Some(count.into()));
        let status = if Some(phase.name) == base.phase { "compared" } else { "" };
        rows.push(row("phase", phase.name.name(), status, [Some(phase.base_us), Some(phase.new_us)], counts));
    }
    for whole in &comparison.waterfall {
        let parts = whole.parts.iter().map(|part| (format!("{}/{}", whole.id, part.id), part));
        for (name, part) in [(whole.id.clone(), whole)].into_iter().chain(parts) {
            rows.push(row("waterfall", &name, "", [Some(part.base_us), Some(part.new_us)], [None; 2]));
        }
    }
    for change in &comparison.changes {
        let status = match (change.base_count, change.new_count) {
            (0.0, _) => "appeared",
            (_, 0.0) => "vanished",
            _ => "",
        };
        let (times, counts) = ([change.base_us, change.new_us], [change.base_count, change.new_count]);
        rows.push(row("op_type", &change.name, status, times.map(Some), counts.map(Some)));
    }
    for finding in &comparison.findings {
        let times = [finding.base_us, finding.new_us];
        rows.push(row("finding", &finding.rule, &json_name(finding.status), times, [None; 2]));
    }
    for (role, input) in sides(comparison) {
        rows.push(row("input", &input.render(comparison.language), role, [None; 2], [None; 2]));
    }
    csv(rows)
}
