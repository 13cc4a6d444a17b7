//! Lays a comparison out as blocks for people, and as rows for a spreadsheet.

use super::{Comparison, FindingChange, FindingStatus, WaterfallPart};
use crate::report::render::Block;
use crate::report::render::csv::csv;
use crate::text::{Table, Text, Value, text};

pub(crate) const CSV_HEADER: &str = "section,name,status,base_us,new_us,delta_us,base_count,new_count";
/// The JSON and the CSV have them all.
const MOST_OPERATORS: usize = 25;
/// Within a part, smaller differences than this share of the step are left to the JSON and the CSV.
const SHARE_OF_STEP: f64 = 0.005;

pub(crate) fn document(comparison: &Comparison) -> Vec<Block> {
    let mut blocks = vec![Block::Heading(1, text!("compare.title")), Block::List(inputs(comparison))];
    blocks.extend(comparison.verdict.iter().cloned().map(Block::Paragraph));
    let mut section = |key: &str, content: Vec<Block>| {
        if !content.is_empty() {
            blocks.push(Block::Heading(2, text!(key)));
            blocks.extend(content);
        }
    };
    let warnings = &comparison.warnings;
    section(
        "compare.section.warnings",
        (!warnings.is_empty()).then(|| Block::List(warnings.clone())).into_iter().collect(),
    );
    section("compare.section.waterfall", waterfall(comparison).into_iter().collect());
    section("compare.section.operators", operators(comparison).into_iter().collect());
    section("compare.section.findings", findings(comparison).into_iter().collect());
    let experiments = comparison.findings.iter().flat_map(|finding| experiments(comparison, finding));
    section("compare.section.experiments", experiments.collect());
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

fn inputs(comparison: &Comparison) -> Vec<Text> {
    sides(comparison).map(|(role, input)| text!(format!("compare.input.{role}"), input = input)).into()
}

/// A table whose `compare.base` and `compare.new` columns bear the runs' own labels.
fn table(comparison: &Comparison, title: Text, columns: &[&str], rows: Vec<Vec<Value>>) -> Option<Block> {
    let mut table = Table::new(title, columns).with_rows(rows);
    for column in &mut table.columns {
        match column.id.as_str() {
            "compare.base" => column.title = comparison.base.label.clone(),
            "compare.new" => column.title = comparison.new.label.clone(),
            _ => {}
        }
    }
    (!table.rows.is_empty()).then_some(Block::Table(table))
}

fn times(base_us: f64, new_us: f64) -> [Value; 3] {
    [base_us, new_us, new_us - base_us].map(Value::Duration)
}

/// Every part with its depth, parents first.
fn flatten<'a>(parts: &'a [WaterfallPart], path: &[&'a WaterfallPart]) -> Vec<Vec<&'a WaterfallPart>> {
    let branch = |part| {
        let path = [path, &[part]].concat();
        let below = flatten(&part.parts, &path);
        [vec![path], below].concat()
    };
    parts.iter().flat_map(branch).collect()
}

fn waterfall(comparison: &Comparison) -> Option<Block> {
    let total = |time: fn(&WaterfallPart) -> f64| comparison.waterfall.iter().map(time).sum::<f64>();
    let (base_us, new_us) = (total(|part| part.base_us), total(|part| part.new_us));
    let row = |path: Vec<&WaterfallPart>| {
        let (part, parents) = path.split_last()?;
        let is_shown = parents.len() < 2 || (part.new_us - part.base_us).abs() > SHARE_OF_STEP * base_us;
        let label =
            parents.iter().fold(part.label.clone(), |label, _| text!("compare.part.within", part = label));
        is_shown.then(|| [label.into()].into_iter().chain(times(part.base_us, part.new_us)).collect())
    };
    let mut rows: Vec<Vec<Value>> = flatten(&comparison.waterfall, &[]).into_iter().filter_map(row).collect();
    if comparison.waterfall.len() > 1 {
        rows.push([text!("compare.part.step").into()].into_iter().chain(times(base_us, new_us)).collect());
    }
    let title = match (comparison.base.rank, comparison.new.rank) {
        (Some(base), Some(new)) if base != new => {
            text!("compare.table.two-ranks", base = Value::Rank(base), new = Value::Rank(new))
        }
        (rank, _) => text!("compare.table.one-rank", rank = Value::Rank(rank.unwrap_or(0))),
    };
    table(comparison, title, &["compare.part", "compare.base", "compare.new", "compare.change"], rows)
}

fn operators(comparison: &Comparison) -> Option<Block> {
    let all = &comparison.operators;
    if all.is_empty() {
        return (!comparison.changes.is_empty()).then(|| Block::Paragraph(text!("compare.operator.none")));
    }
    let shown = all.iter().take(MOST_OPERATORS);
    let rows = shown.map(|change| {
        [change.message.clone().into()].into_iter().chain(times(change.base_us, change.new_us)).collect()
    });
    let key =
        if all.len() > MOST_OPERATORS { "compare.table.some-operators" } else { "compare.table.operators" };
    let title = text!(key, shown = MOST_OPERATORS, all = all.len());
    table(
        comparison,
        title,
        &["compare.what", "compare.base", "compare.new", "compare.change"],
        rows.collect(),
    )
}

fn status_name(status: FindingStatus) -> &'static str {
    match status {
        FindingStatus::Resolved => "resolved",
        FindingStatus::Remains => "remains",
        FindingStatus::New => "new",
        FindingStatus::Unknown => "unknown",
    }
}

fn findings(comparison: &Comparison) -> Option<Block> {
    let row = |finding: &FindingChange| {
        let status = text!(format!("compare.status.{}", status_name(finding.status)));
        let [base, new] = [finding.base_us, finding.new_us].map(|time| time.map(Value::Duration).into());
        vec![status.into(), Value::word(&finding.rule), finding.message.clone().into(), base, new]
    };
    let columns = ["compare.status", "compare.rule", "compare.finding", "compare.base", "compare.new"];
    table(
        comparison,
        text!("compare.table.findings"),
        &columns,
        comparison.findings.iter().map(row).collect(),
    )
}

fn experiments(comparison: &Comparison, finding: &FindingChange) -> Vec<Block> {
    let Some(movement) = finding.movement.clone().filter(|_| !finding.experiments.is_empty()) else {
        return Vec::new();
    };
    let proposals = finding.experiments.iter().map(|experiment| {
        text!("compare.experiment", change = experiment.change.clone(), expect = experiment.expect.clone())
    });
    let metrics = finding
        .metrics
        .iter()
        .map(|metric| vec![metric.label.clone().into(), metric.base.clone(), metric.new.clone()]);
    let columns = ["compare.metric", "compare.base", "compare.new"];
    let heading = text!("compare.part.operator", name = Value::word(&finding.rule));
    let blocks = [Block::Heading(3, heading), Block::Paragraph(movement), Block::List(proposals.collect())];
    blocks
        .into_iter()
        .chain(table(comparison, text!("compare.table.metrics"), &columns, metrics.collect()))
        .collect()
}

/// One row for the step, for each part of the waterfall, each operator type, each finding and each input.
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
    for path in flatten(&comparison.waterfall, &[]).into_iter().filter(|path| path.len() <= 2) {
        let name = path.iter().map(|part| part.id.as_str()).collect::<Vec<_>>().join("/");
        rows.extend(
            path.last()
                .map(|part| row("waterfall", &name, "", [Some(part.base_us), Some(part.new_us)], [None; 2])),
        );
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
        rows.push(row(
            "finding",
            &finding.rule,
            status_name(finding.status),
            [finding.base_us, finding.new_us],
            [None; 2],
        ));
    }
    for (role, input) in sides(comparison) {
        rows.push(row("input", &input.render(comparison.language), role, [None; 2], [None; 2]));
    }
    csv(rows)
}
