//! Lays out the analysis of each category of operator.

use super::Block;
use super::computation::{bound, shapes};
use super::findings::priority;
use crate::model::brief_shapes;
use crate::report::{
    Advice, Bottleneck, Categories, CategoryAnalysis, CategoryStatus, OperatorRow, OperatorTree, Priority,
    Report, TreeNode,
};
use crate::text::{Table, Text, Value, shortened, text};

const BRIEF_BOTTLENECKS: usize = 3;
const MOST_HOST_OPERATORS: usize = 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Only the bottlenecks and the advice that matter to the step.
    Brief,
    Whole,
}

pub(crate) fn sections(report: &Report) -> Vec<Block> {
    let Some(categories) = &report.categories else { return Vec::new() };
    if !categories.host_operators.is_empty() {
        return vec![Block::Heading(2, text!("category.host-title")), host_operators(categories)];
    }
    let mut blocks = vec![Block::Heading(2, text!("category.title")), overview(categories)];
    let empty = categories.analyses.iter().filter(|analysis| analysis.status == CategoryStatus::Empty);
    let empty: Vec<Text> = empty.map(|analysis| analysis.label.clone()).collect();
    blocks
        .extend((!empty.is_empty()).then(|| Block::Paragraph(text!("category.absent", categories = empty))));
    for analysis in &categories.analyses {
        if analysis.status == CategoryStatus::Error || analysis.priority >= Some(Priority::Medium) {
            blocks.push(Block::Heading(3, analysis.label.clone()));
            blocks.extend(category(report, analysis, Extent::Brief));
        }
    }
    blocks
}

pub(crate) fn overview(categories: &Categories) -> Block {
    let row = |analysis: &CategoryAnalysis| {
        let standing = match analysis.status {
            CategoryStatus::Error => Some(text!("category.not-analysed")),
            _ => analysis.priority.map(priority),
        };
        vec![
            analysis.label.clone().into(),
            analysis.count.into(),
            Value::Duration(analysis.total_us),
            Value::Ratio(analysis.share),
            analysis.efficiency.map(Value::Ratio).into(),
            standing.into(),
        ]
    };
    let present = categories
        .analyses
        .iter()
        .filter(|analysis| analysis.count > 0 || analysis.status == CategoryStatus::Error);
    let columns = ["category", "count", "total", "share", "efficiency", "finding.priority"];
    Block::Table(Table::new(text!("category.overview"), &columns).with_rows(present.map(row)))
}

pub(crate) fn host_operators(categories: &Categories) -> Block {
    let rows = categories.host_operators.iter().take(MOST_HOST_OPERATORS).map(|operator| {
        let times = [operator.self_us, operator.total_us].map(Value::Duration);
        [Value::name(&operator.name), operator.count.into()].into_iter().chain(times).collect()
    });
    Block::Table(
        Table::new(text!("category.host-operators"), &["operator", "count", "category.own-time", "total"])
            .with_rows(rows),
    )
}

/// A category's result, without its heading.
pub(crate) fn category(report: &Report, analysis: &CategoryAnalysis, extent: Extent) -> Vec<Block> {
    let whole = extent == Extent::Whole;
    let parts = analysis
        .parts
        .iter()
        .filter(|_| whole)
        .map(|part| vec![part.label.clone().into(), part.count.into(), Value::Duration(part.total_us)]);
    let row = |bottleneck: &Bottleneck| {
        let mut row = operator_cells(operator(report, bottleneck.operator)?);
        row.extend([Value::Ratio(bottleneck.share), priority(bottleneck.priority).into()]);
        row.push(whole.then(|| bottleneck.reasons.clone()).into());
        Some(row)
    };
    let notable =
        analysis.bottlenecks.iter().filter(|bottleneck| whole || bottleneck.priority >= Priority::Medium);
    let rows = notable.take(if whole { usize::MAX } else { BRIEF_BOTTLENECKS }).filter_map(row);
    let columns = [&OPERATOR_COLUMNS[..], &["share", "finding.priority", "category.criteria"]].concat();
    let mut blocks = vec![
        Block::Paragraph(analysis.summary.clone()),
        Block::Table(Table::new(text!("category.parts"), &["name", "count", "total"]).with_rows(parts)),
        Block::Table(Table::new(text!("category.bottlenecks"), &columns).with_rows(rows)),
    ];
    blocks.extend(
        analysis.advice.iter().filter(|advice| whole || advice.priority >= Priority::Medium).flat_map(advice),
    );
    blocks
}

fn advice(advice: &Advice) -> [Block; 2] {
    let paths = [("category.path-a", &advice.model), ("category.path-b", &advice.kernel)];
    [
        Block::Paragraph(advice.symptom.clone()),
        Block::List(paths.map(|(key, what)| text!(key, advice = what.clone())).into()),
    ]
}

fn operator(report: &Report, index: usize) -> Option<&OperatorRow> {
    report.computation.as_ref()?.operators.get(index)
}

const OPERATOR_COLUMNS: [&str; 6] =
    ["operator", "shapes", "count", "total", "computation.bound", "efficiency"];

fn operator_cells(operator: &OperatorRow) -> Vec<Value> {
    vec![
        Value::name(&operator.name),
        shapes(operator),
        operator.count.into(),
        Value::Duration(operator.total_us),
        bound(operator),
        operator.efficiency.map(Value::Ratio).into(),
    ]
}

pub(crate) fn operator_table<'a>(title: Text, operators: impl Iterator<Item = &'a OperatorRow>) -> Block {
    Block::Table(Table::new(title, &OPERATOR_COLUMNS).with_rows(operators.map(operator_cells)))
}

/// Each tree from the outermost call down to the kernels.
pub(crate) fn trees(report: &Report, analysis: &CategoryAnalysis) -> Vec<Block> {
    const MOST_LETTERS: usize = 140;
    let draw = |tree: &OperatorTree| {
        let operator = operator(report, tree.operator)?;
        let line = |depth: usize, name: &str| "  ".repeat(depth.min(40)) + &shortened(name, MOST_LETTERS);
        let mut lines: Vec<String> =
            tree.parents.iter().rev().enumerate().map(|(depth, name)| line(depth, name)).collect();
        let node = |node: &TreeNode| {
            let name = line(tree.parents.len().saturating_add(node.depth as usize), &node.name);
            let time = Value::Duration(node.duration_us).format(report.language);
            if node.on_device { format!("{name}  [{time}]") } else { name }
        };
        lines.extend(tree.subtree.iter().map(node));
        let shapes = Value::word(brief_shapes(operator.shapes.as_deref().unwrap_or_default()));
        let caption = text!("category.tree", operator = Value::name(&operator.name), shapes = shapes);
        let forward: Vec<Value> = tree.forward.iter().map(|node| Value::name(&node.name)).collect();
        let forward =
            (!forward.is_empty()).then(|| Block::Paragraph(text!("category.forward", calls = forward)));
        Some(
            [Block::Paragraph(caption), Block::Code(Value::name(lines.join("\n")))]
                .into_iter()
                .chain(forward),
        )
    };
    analysis.trees.iter().filter_map(draw).flatten().collect()
}
