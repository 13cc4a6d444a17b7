//! The Markdown files: findings for each category, the working report and the stakeholders' report.

use super::perf_report::target_times;
use super::{category_files, file, file_stem, replay};
use crate::report::render::categories::{Extent, category, host_operators, operator_cells, overview, trees};
use crate::report::render::what_if::saving;
use crate::report::render::{Block, cells, findings, label, layout, markdown};
use crate::report::{
    Artifact, Categories, CategoryAnalysis, CategoryStatus, Check, Confidence, Finding, Outcome, Priority,
    Report,
};
use crate::text::{Text, Value, text};

const TOP_OPERATORS: usize = 20;
const MOST_RECOMMENDATIONS: usize = 8;
const MOST_ACTIONS: usize = 3;

/// The rules behind the two analyses that belong to no category of operator.
const IDLE_RULES: &[&str] = &[
    "host-bound",
    "host-sync",
    "data-loading",
    "garbage-collection",
    "runtime-compile",
    "allocator-churn",
    "graph-overhead",
];
const OVERLAP_RULES: &[&str] = &["host-device-copy", "exposed-communication", "late-rank"];
const FUSION_RULES: &[&str] = &["fusion-candidate", "unfused-attention", "unfused-optimizer"];

pub(super) fn files(report: &Report, categories: &Categories) -> Vec<Artifact> {
    let document = |path: &str, blocks: Vec<Block>| file(path, markdown(&blocks, report.language));
    let mut files = vec![
        document("standalone_analysis_rough.md", rough(report, categories)),
        document("standalone_analysis_fair.md", fair(report, categories)),
    ];
    for analysis in &categories.analyses {
        let mut blocks = vec![Block::Heading(1, analysis.label.clone()), Block::Paragraph(status(analysis))];
        blocks.extend(category(report, analysis, Extent::Whole));
        blocks.extend(trees(report, analysis));
        files.push(document(&findings_path(&analysis.category), blocks));
    }
    for (name, rules) in
        [("cpu_idle", IDLE_RULES), ("multi_kernel", OVERLAP_RULES), ("kernel_fusion", FUSION_RULES)]
    {
        files.push(document(&findings_path(name), by_rules(report, name, rules)));
    }
    files
}

fn status(analysis: &CategoryAnalysis) -> Text {
    text!("jarvis.status", status = Value::word(category_files::status(analysis)))
}

fn findings_path(name: &str) -> String {
    format!("category_findings/{}_findings.md", file_stem(name))
}

fn checks<'a>(title: Text, checks: impl Iterator<Item = &'a Check>) -> Block {
    let row = |check: &Check| cells!["name" => check.label.clone(), "note" => check.message.clone()];
    Block::table(title, checks.map(row))
}

fn by_rules(report: &Report, name: &str, rules: &[&str]) -> Vec<Block> {
    let own_checks = report.checks.iter().filter(|check| rules.contains(&check.rule.as_str()));
    let own_findings = report.findings.iter().filter(|finding| rules.contains(&finding.rule.as_str()));
    let mut blocks = vec![
        Block::Heading(1, text!(format!("jarvis.{name}"))),
        utilisation(report),
        Block::Paragraph(text!("jarvis.checks-explain")),
        checks(text!("jarvis.checks"), own_checks),
    ];
    for (finding, number) in own_findings.zip(1..) {
        blocks.extend(findings::detail(report, number, finding));
        blocks.extend(findings::experiments(number, finding).into_iter().skip(1));
    }
    blocks
}

fn utilisation(report: &Report) -> Block {
    let label = report.target.as_ref().map(|target| text!("layout.rank", rank = Value::Rank(target.rank)));
    Block::Bars(label.into_iter().zip(target_times(report).copied()).collect())
}

fn peaks(report: &Report) -> Block {
    let peaks = report.computation.as_ref().and_then(|computation| computation.peaks.as_ref());
    Block::Paragraph(peaks.map_or_else(|| text!("jarvis.no-peaks"), |peaks| peaks.description.clone()))
}

fn replay_packages(report: &Report) -> Block {
    let packages: Vec<_> = replay::offered(report).into_iter().map(replay::path).map(Value::Word).collect();
    let key = if packages.is_empty() { "jarvis.no-replays" } else { "jarvis.replays" };
    Block::Paragraph(text!(key, packages = packages))
}

/// The process, step by step, with its raw tables.
fn rough(report: &Report, categories: &Categories) -> Vec<Block> {
    let step = |key: &str| Block::Heading(2, text!(format!("jarvis.rough.{key}")));
    let mut blocks = vec![Block::Heading(1, text!("jarvis.rough.title")), step("input")];
    blocks.push(layout::files(&report.coverage.files));
    blocks.push(Block::List(report.coverage.repairs.iter().map(|repair| repair.message.clone()).collect()));
    blocks.extend([step("utilisation"), utilisation(report)]);
    blocks.extend(report.target.iter().flat_map(|target| &target.reasons).cloned().map(Block::Paragraph));
    let operators = report.computation.iter().flat_map(|computation| &computation.operators);
    let longest = Block::table(text!("jarvis.longest"), operators.take(TOP_OPERATORS).map(operator_cells));
    blocks.extend([step("top"), peaks(report), longest, host_operators(categories), step("trees")]);
    let trees: Vec<Block> = categories.analyses.iter().flat_map(|analysis| trees(report, analysis)).collect();
    blocks.extend(if trees.is_empty() { vec![Block::Paragraph(text!("jarvis.no-trees"))] } else { trees });
    blocks.extend([step("categories"), overview(categories)]);
    blocks.extend([step("analyzers"), Block::Paragraph(text!("jarvis.criteria"))]);
    for analysis in &categories.analyses {
        blocks.extend([Block::Heading(3, analysis.label.clone()), Block::Paragraph(status(analysis))]);
        blocks.extend(category(report, analysis, Extent::Whole));
    }
    blocks.extend([step("priorities"), findings::overview(report)]);
    blocks.extend(report.findings.is_empty().then(|| Block::Paragraph(text!("layout.no-findings"))));
    blocks.extend([step("replay"), replay_packages(report)]);
    blocks.extend([step("gaps"), Block::List(report.limitations.clone())]);
    let unchecked =
        report.checks.iter().filter(|check| matches!(check.outcome, Outcome::MissingData | Outcome::Error));
    blocks.push(checks(text!("layout.unchecked"), unchecked));
    let unsure = report.findings.iter().filter(|finding| finding.confidence != Confidence::Measured);
    let question = |finding: &Finding| {
        let refuted = finding.experiments.first()?.refuted_if.clone();
        Some(text!("jarvis.question", title = finding.message.clone(), refuted = refuted))
    };
    let questions: Vec<Text> = unsure.filter_map(question).collect();
    blocks.push(step("questions"));
    blocks.extend(questions.is_empty().then(|| Block::Paragraph(text!("jarvis.no-questions"))));
    blocks.push(Block::List(questions));
    blocks
}

/// What to do and why, for a reader who has five minutes.
fn fair(report: &Report, categories: &Categories) -> Vec<Block> {
    let section = |key: &str| Block::Heading(2, text!(format!("jarvis.fair.{key}")));
    let mut blocks = vec![Block::Heading(1, text!("jarvis.fair.title")), section("summary")];
    blocks.extend(report.verdict.iter().cloned().map(Block::Paragraph));
    blocks.extend([overview(categories), host_operators(categories), section("recommendations")]);
    blocks.extend(report.findings.is_empty().then(|| Block::Paragraph(text!("layout.no-findings"))));
    let first = report.findings.iter().take(MOST_RECOMMENDATIONS).zip(1..);
    blocks.extend(first.flat_map(|(finding, number)| recommendation(report, finding, number)));
    blocks.push(section("detail"));
    for analysis in categories.analyses.iter().filter(|analysis| analysis.status != CategoryStatus::Empty) {
        blocks.push(Block::Heading(3, analysis.label.clone()));
        blocks.extend(category(report, analysis, Extent::Brief));
        let path = Value::word(findings_path(&analysis.category));
        blocks.push(Block::Paragraph(text!("jarvis.more", file = path)));
    }
    blocks.extend([section("appendix"), peaks(report), replay_packages(report)]);
    blocks.extend(categories.unattributed.iter().map(|unattributed| Block::List(unattributed.notes.clone())));
    blocks
}

fn recommendation(report: &Report, finding: &Finding, number: usize) -> [Block; 2] {
    let light = match finding.priority {
        Priority::Critical | Priority::High => "🔴",
        Priority::Medium => "🟡",
        Priority::Low => "🟢",
    };
    let title = finding.message.clone();
    let heading = text!("jarvis.fair.heading", light = Value::word(light), number = number, title = title);
    let issue = finding.explanation.first().map(|issue| text!("jarvis.issue", issue = issue.clone()));
    let actions = finding.experiments.iter().map(|fix| text!("jarvis.action", action = fix.change.clone()));
    let mut lines: Vec<Text> = issue.into_iter().chain(actions.take(MOST_ACTIONS)).collect();
    lines.push(text!(
        "jarvis.impact",
        saving = report.gain_of(finding).map_or_else(|| text!("jarvis.no-gain"), saving),
        priority = label("priority", finding.priority),
        confidence = label("confidence", finding.confidence)
    ));
    lines.extend(findings::cause(finding));
    lines.push(text!("jarvis.evidence", number = number));
    [Block::Heading(3, heading), Block::List(lines)]
}
