//! Lays out the analysis of each category of operator.

use super::computation::{bound, shapes};
use super::{Block, Cells, cells, label};
use crate::model::brief_shapes;
use crate::report::{
    Bottleneck, Categories, CategoryAnalysis, CategoryStatus, OperatorRow, Priority, Report,
};
use crate::text::{Text, Value, shortened, text};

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
    let has_failed = |analysis: &CategoryAnalysis| analysis.status == CategoryStatus::Error;
    let present = categories.analyses.iter().filter(|analysis| analysis.count > 0 || has_failed(analysis));
    let rows = present.map(|analysis| {
        let priority = analysis.priority.map(|priority| label("priority", priority));
        cells![
            "category" => analysis.label.clone(),
            "count" => analysis.count,
            "total" => Value::Duration(analysis.total_us),
            "share" => Value::Ratio(analysis.share),
            "efficiency" => analysis.efficiency.map(Value::Ratio),
            "finding.priority" => has_failed(analysis).then(|| text!("category.not-analysed")).or(priority),
        ]
    });
    Block::table(text!("category.overview"), rows)
}

pub(crate) fn host_operators(categories: &Categories) -> Block {
    let rows = categories.host_operators.iter().take(MOST_HOST_OPERATORS).map(|operator| {
        cells![
            "operator" => Value::name(&operator.name),
            "count" => operator.count,
            "category.own-time" => Value::Duration(operator.self_us),
            "total" => Value::Duration(operator.total_us),
        ]
    });
    Block::table(text!("category.host-operators"), rows)
}

/// A category's result, without its heading.
pub(crate) fn category(report: &Report, analysis: &CategoryAnalysis, extent: Extent) -> Vec<Block> {
    let whole = extent == Extent::Whole;
    let is_shown = |priority: Priority| whole || priority >= Priority::Medium;
    let parts = analysis.parts.iter().filter(|_| whole).map(|part| {
        cells!["name" => part.label.clone(), "count" => part.count, "total" => Value::Duration(part.total_us)]
    });
    let row = |bottleneck: &Bottleneck| {
        let standing = cells![
            "share" => Value::Ratio(bottleneck.share),
            "finding.priority" => label("priority", bottleneck.priority),
            "category.criteria" => whole.then(|| bottleneck.reasons.clone()),
        ];
        Some([operator_cells(operator(report, bottleneck.operator)?), standing].concat())
    };
    let notable = analysis.bottlenecks.iter().filter(|bottleneck| is_shown(bottleneck.priority));
    let rows = notable.take(if whole { usize::MAX } else { BRIEF_BOTTLENECKS }).filter_map(row);
    let mut blocks = vec![
        Block::Paragraph(analysis.summary.clone()),
        Block::table(text!("category.parts"), parts),
        Block::table(text!("category.bottlenecks"), rows),
    ];
    for advice in analysis.advice.iter().filter(|advice| is_shown(advice.priority)) {
        let paths = [("category.path-a", &advice.model), ("category.path-b", &advice.kernel)];
        let paths = paths.map(|(key, what)| text!(key, advice = what.clone()));
        blocks.extend([Block::Paragraph(advice.symptom.clone()), Block::List(paths.into())]);
    }
    blocks
}

fn operator(report: &Report, index: usize) -> Option<&OperatorRow> {
    report.computation.as_ref()?.operators.get(index)
}

pub(crate) fn operator_cells(operator: &OperatorRow) -> Cells<'static> {
    cells![
        "operator" => Value::name(&operator.name),
        "shapes" => shapes(operator),
        "count" => operator.count,
        "total" => Value::Duration(operator.total_us),
        "computation.bound" => bound(operator),
        "efficiency" => operator.efficiency.map(Value::Ratio),
    ]
}

/// Each tree from the outermost call down to the kernels.
pub(crate) fn trees(report: &Report, analysis: &CategoryAnalysis) -> Vec<Block> {
    const MOST_LETTERS: usize = 140;
    let line = |depth: usize, name: &str| "  ".repeat(depth.min(40)) + &shortened(name, MOST_LETTERS);
    let mut blocks = Vec::new();
    for tree in &analysis.trees {
        let Some(operator) = operator(report, tree.operator) else { continue };
        let parents = tree.parents.iter().rev().enumerate().map(|(depth, name)| line(depth, name));
        let calls = tree.subtree.iter().map(|node| {
            let name = line(tree.parents.len().saturating_add(node.depth as usize), &node.name);
            let time = Value::Duration(node.duration_us).format(report.language);
            if node.on_device { format!("{name}  [{time}]") } else { name }
        });
        let lines: Vec<String> = parents.chain(calls).collect();
        let shapes = Value::word(brief_shapes(operator.shapes.as_deref().unwrap_or_default()));
        let caption = text!("category.tree", operator = Value::name(&operator.name), shapes = shapes);
        blocks.extend([Block::Paragraph(caption), Block::Code(Value::name(lines.join("\n")))]);
        let calls: Vec<Value> = tree.forward.iter().map(|node| Value::name(&node.name)).collect();
        blocks
            .extend((!calls.is_empty()).then(|| Block::Paragraph(text!("category.forward", calls = calls))));
    }
    blocks
}
