//! The Markdown files: findings for each category, the working report and the stakeholders' report.

use super::perf_report::target_times;
use super::{category_files, file, file_stem, replay};
use crate::report::render::categories::{Extent, category, host_operators, operator_table, overview, trees};
use crate::report::render::{Block, draw, findings, layout};
use crate::report::{
    Artifact, Categories, CategoryAnalysis, CategoryStatus, Check, Confidence, Finding, Format, Outcome,
    Priority, Report,
};
use crate::text::{Table, Text, Value, text};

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
    let markdown =
        |path: String, blocks: Vec<Block>| file(path, draw(&blocks, Format::Markdown, report.language));
    let mut files = vec![
        markdown("standalone_analysis_rough.md".to_owned(), rough(report, categories)),
        markdown("standalone_analysis_fair.md".to_owned(), fair(report, categories)),
    ];
    for analysis in &categories.analyses {
        let mut blocks = vec![Block::Heading(1, analysis.label.clone()), Block::Paragraph(status(analysis))];
        blocks.extend(category(report, analysis, Extent::Whole));
        blocks.extend(trees(report, analysis));
        files.push(markdown(findings_path(&analysis.category), blocks));
    }
    for (name, rules) in
        [("cpu_idle", IDLE_RULES), ("multi_kernel", OVERLAP_RULES), ("kernel_fusion", FUSION_RULES)]
    {
        files.push(markdown(findings_path(name), by_rules(report, name, rules)));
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
    let rows = checks.map(|check| vec![check.label.clone().into(), check.message.clone().into()]);
    Block::Table(Table::new(title, &["name", "note"]).with_rows(rows))
}

fn by_rules(report: &Report, name: &str, rules: &[&str]) -> Vec<Block> {
    let mut blocks = vec![
        Block::Heading(1, text!(format!("jarvis.{name}"))),
        utilisation(report),
        Block::Paragraph(text!("jarvis.checks-explain")),
        checks(
            text!("jarvis.checks"),
            report.checks.iter().filter(|check| rules.contains(&check.rule.as_str())),
        ),
    ];
    for (finding, number) in
        report.findings.iter().filter(|finding| rules.contains(&finding.rule.as_str())).zip(1..)
    {
        blocks.extend(findings::detail(number, finding));
        blocks.extend(findings::experiments(number, finding).into_iter().skip(1));
    }
    blocks
}

fn utilisation(report: &Report) -> Block {
    let bar = target_times(report).zip(report.target.as_ref());
    Block::Bars(
        bar.map(|(times, target)| (text!("layout.rank", rank = Value::Rank(target.rank)), *times))
            .into_iter()
            .collect(),
    )
}

fn peaks(report: &Report) -> Block {
    let peaks = report.computation.as_ref().and_then(|computation| computation.peaks.as_ref());
    Block::Paragraph(peaks.map_or_else(|| text!("jarvis.no-peaks"), |peaks| peaks.description.clone()))
}

fn replay_packages(report: &Report) -> Block {
    let packages =
        replay::offered(report).into_iter().map(|name| Value::word(replay::path(name))).collect::<Vec<_>>();
    Block::Paragraph(if packages.is_empty() {
        text!("jarvis.no-replays")
    } else {
        text!("jarvis.replays", packages = packages)
    })
}

/// The process, step by step, with its raw tables.
fn rough(report: &Report, categories: &Categories) -> Vec<Block> {
    let step = |key: &str| Block::Heading(2, text!(format!("jarvis.rough.{key}")));
    let mut blocks = vec![Block::Heading(1, text!("jarvis.rough.title")), step("input")];
    blocks.extend(layout::files(&report.coverage.files));
    blocks.push(Block::List(report.coverage.repairs.iter().map(|repair| repair.message.clone()).collect()));
    blocks.extend([step("utilisation"), utilisation(report)]);
    blocks.extend(report.target.iter().flat_map(|target| &target.reasons).cloned().map(Block::Paragraph));
    let operators = report.computation.iter().flat_map(|computation| &computation.operators);
    blocks.extend([
        step("top"),
        peaks(report),
        operator_table(text!("jarvis.longest"), operators.take(TOP_OPERATORS)),
    ]);
    blocks.extend([host_operators(categories), step("trees")]);
    let trees: Vec<Block> = categories.analyses.iter().flat_map(|analysis| trees(report, analysis)).collect();
    blocks.extend(
        trees.is_empty().then(|| Block::Paragraph(text!("jarvis.no-trees"))).into_iter().chain(trees),
    );
    blocks.extend([
        step("categories"),
        overview(categories),
        step("analyzers"),
        Block::Paragraph(text!("jarvis.criteria")),
    ]);
    for analysis in &categories.analyses {
        blocks.extend([Block::Heading(3, analysis.label.clone()), Block::Paragraph(status(analysis))]);
        blocks.extend(category(report, analysis, Extent::Whole));
    }
    blocks.extend([step("priorities"), findings::overview(&report.findings)]);
    blocks.extend(report.findings.is_empty().then(|| Block::Paragraph(text!("layout.no-findings"))));
    blocks.extend([
        step("replay"),
        replay_packages(report),
        step("gaps"),
        Block::List(report.limitations.clone()),
    ]);
    let unchecked =
        report.checks.iter().filter(|check| matches!(check.outcome, Outcome::MissingData | Outcome::Error));
    blocks.push(checks(text!("layout.unchecked"), unchecked));
    let unsure = report.findings.iter().filter(|finding| finding.confidence != Confidence::Measured);
    let question = |finding: &Finding| {
        Some(text!(
            "jarvis.question",
            title = finding.message.clone(),
            refuted = finding.experiments.first()?.refuted_if.clone()
        ))
    };
    let questions: Vec<Text> = unsure.filter_map(question).collect();
    blocks.push(step("questions"));
    blocks.push(if questions.is_empty() {
        Block::Paragraph(text!("jarvis.no-questions"))
    } else {
        Block::List(questions)
    });
    blocks
}

/// What to do and why, for a reader who has five minutes.
fn fair(report: &Report, categories: &Categories) -> Vec<Block> {
    let section = |key: &str| Block::Heading(2, text!(format!("jarvis.fair.{key}")));
    let mut blocks = vec![Block::Heading(1, text!("jarvis.fair.title")), section("summary")];
    blocks.extend(report.verdict.iter().cloned().map(Block::Paragraph));
    blocks.extend([overview(categories), host_operators(categories), section("recommendations")]);
    blocks.extend(report.findings.is_empty().then(|| Block::Paragraph(text!("layout.no-findings"))));
    blocks.extend(report.findings.iter().take(MOST_RECOMMENDATIONS).zip(1..).flat_map(recommendation));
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

fn recommendation((finding, number): (&Finding, usize)) -> [Block; 2] {
    let light = match finding.priority {
        Priority::Critical | Priority::High => "🔴",
        Priority::Medium => "🟡",
        Priority::Low => "🟢",
    };
    let heading = text!(
        "jarvis.fair.heading",
        light = Value::word(light),
        number = number,
        title = finding.message.clone()
    );
    let mut lines: Vec<Text> = finding
        .explanation
        .first()
        .map(|issue| text!("jarvis.issue", issue = issue.clone()))
        .into_iter()
        .collect();
    lines.extend(
        finding
            .experiments
            .iter()
            .take(MOST_ACTIONS)
            .map(|step| text!("jarvis.action", action = step.change.clone())),
    );
    lines.push(text!(
        "jarvis.impact",
        impact = Value::Duration(finding.impact_us),
        priority = findings::priority(finding.priority),
        confidence = findings::confidence(finding.confidence)
    ));
    lines.extend(findings::cause(finding));
    lines.push(text!("jarvis.evidence", number = number));
    [Block::Heading(3, heading), Block::List(lines)]
}
