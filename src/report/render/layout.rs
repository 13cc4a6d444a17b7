//! The order of a report's sections, and the ones that belong to no single topic.

use std::collections::BTreeMap;

use super::{Block, cells, findings, label, what_if};
use crate::report::{FileStatus, FileUse, Outcome, RankTimes, Report, Times};
use crate::text::{Text, Value, text};

/// More ranks, steps or files than this are summed up; the JSON has them all.
const MOST_RANKS: usize = 16;
const MOST_STEPS: usize = 20;
const MOST_FILES: usize = 60;

pub(crate) fn document(report: &Report) -> Vec<Block> {
    let section = |key: &str| Block::Heading(2, text!(key));
    let numbered = || report.findings.iter().zip(1..);
    let ranks = notable_ranks(report);
    let has_memory_findings = report.memory.as_ref().is_some_and(|memory| !memory.findings.is_empty());
    let nothing = |key| Block::Paragraph(text!(if has_memory_findings { "memory.below" } else { key }));
    let mut blocks = vec![Block::Heading(1, text!("layout.title")), section("layout.summary")];
    blocks.extend(report.verdict.iter().cloned().map(Block::Paragraph));
    blocks.extend(super::steps::bars(report));
    blocks.push(findings::overview(report));
    blocks.extend(report.healthy_model().into_iter().flat_map(super::model::summary));
    blocks.extend(what_if::plan(report));

    blocks.push(section("layout.evidence"));
    blocks.extend(super::steps::sections(report));
    blocks.extend(what_if::critical_path(report));
    blocks.extend(breakdown(report, &ranks));
    blocks.extend(super::model::sections(report));
    blocks.extend(super::computation::sections(report));

    blocks.push(section("layout.factors"));
    blocks.extend(report.findings.is_empty().then(|| nothing("layout.no-findings")));
    blocks.extend(numbered().flat_map(|(finding, number)| findings::detail(report, number, finding)));

    blocks.push(section("layout.recommendations"));
    blocks.extend(report.findings.is_empty().then(|| nothing("layout.no-recommendations")));
    blocks.extend(numbered().flat_map(|(finding, number)| findings::experiments(number, finding)));

    blocks.extend(super::memory::sections(report));
    blocks.extend([section("layout.limitations"), Block::List(report.limitations.clone())]);
    blocks.extend(checks(report));

    blocks.extend(super::communication::sections(report));
    blocks.extend(super::categories::sections(report));
    blocks.extend(super::advisor::sections(report));

    blocks.push(section("layout.coverage"));
    blocks.extend(coverage(report));
    blocks
}

/// Every rank of a small job; of a large one, those at fault, the target, and the extremes.
fn notable_ranks(report: &Report) -> Vec<&RankTimes> {
    let mut ranks: Vec<&RankTimes> = report.ranks.iter().collect();
    if ranks.len() > MOST_RANKS {
        let at_fault = report.findings.iter().flat_map(|finding| finding.ranks.iter().take(4).copied());
        let mut chosen: Vec<u32> =
            at_fault.take(MOST_RANKS / 2).chain(report.target.as_ref().map(|target| target.rank)).collect();
        let measures: [fn(&Times) -> f64; 3] =
            [|t| t.computing_us, |t| t.exposed_communication_us, |t| t.free_us];
        for measure in measures {
            ranks.sort_by(|a, b| measure(&a.times).total_cmp(&measure(&b.times)).then(a.rank.cmp(&b.rank)));
            chosen.extend([ranks[0].rank, ranks[ranks.len() - 1].rank]);
        }
        ranks = report.ranks.iter().filter(|row| chosen.contains(&row.rank)).collect();
    }
    ranks
}

fn breakdown(report: &Report, ranks: &[&RankTimes]) -> Vec<Block> {
    let table = |title: Text, first: &str, rows: Vec<(Value, Times, Option<&RankTimes>)>| {
        let has_copies = rows.iter().any(|(_, times, _)| times.exposed_copy_us > 0.0);
        let has_lead_in = rows.iter().any(|(_, times, _)| times.lead_in_us > 0.0);
        let part = |rank: Option<&RankTimes>, time: fn(&RankTimes) -> f64| {
            rank.filter(|_| ranks.iter().any(|row| time(row) > 0.0)).map(|row| Value::Duration(time(row)))
        };
        let wait = |rank: &RankTimes| {
            let rows = &report.communication.as_ref()?.ranks;
            rows.iter().find(|row| row.rank == rank.rank)?.exposed_wait_us.map(Value::Duration)
        };
        let rows = rows.into_iter().map(|(label, times, rank)| {
            cells![
                first => label,
                "times.span" => Value::Duration(times.span_us),
                "times.computing" => Value::Duration(times.computing_us),
                "times.in-kernels" => part(rank, |row| row.communication_in_kernels_us),
                "times.communication" => Value::Duration(times.exposed_communication_us),
                "times.copies" => has_copies.then_some(Value::Duration(times.exposed_copy_us)),
                "times.free" => Value::Duration(times.free_us),
                "times.on-host" => part(rank, |row| row.communication_on_host_us),
                "times.lead-in" => has_lead_in.then_some(Value::Duration(times.lead_in_us)),
                "times.wait" => rank.and_then(wait),
            ]
        });
        Block::table(title, rows)
    };
    let title = match report.step {
        _ if ranks.len() < report.ranks.len() => {
            text!("layout.some-ranks", shown = ranks.len(), all = report.ranks.len())
        }
        Some(step) => text!("layout.ranks-in-step", step = Value::Id(step.into())),
        None => text!("layout.ranks"),
    };
    let mut blocks = vec![table(
        title,
        "rank",
        ranks.iter().map(|row| (Value::Rank(row.rank), row.times, Some(*row))).collect(),
    )];
    let bar = |row: &&RankTimes| (text!("layout.rank", rank = Value::Rank(row.rank)), row.attributed());
    blocks.extend((ranks.len() > 1).then(|| Block::Bars(ranks.iter().map(bar).collect())));
    let Some(target) = &report.target else { return blocks };
    let shown = report.typical_step.as_ref().map_or(target.rank, |typical| typical.rank);
    let steps = report.steps.iter().filter(|row| row.rank == shown);
    let steps: Vec<_> =
        steps.filter_map(|row| Some((Value::Id(row.step?.into()), row.times, None))).collect();
    if report.step.is_none() && (2..=MOST_STEPS).contains(&steps.len()) {
        blocks.push(table(text!("layout.steps", rank = Value::Rank(shown)), "step", steps));
    }
    blocks.extend(target.reasons.iter().cloned().map(Block::Paragraph));
    blocks
}

fn checks(report: &Report) -> Vec<Block> {
    let with_outcome = |wanted: Outcome| report.checks.iter().filter(move |check| check.outcome == wanted);
    let mut by_reason: Vec<(&Text, Vec<Value>)> = Vec::new();
    for check in with_outcome(Outcome::MissingData).chain(with_outcome(Outcome::Error)) {
        match by_reason.iter_mut().find(|(reason, _)| **reason == check.message) {
            Some((_, rules)) => rules.push(Value::word(&check.rule)),
            None => by_reason.push((&check.message, vec![Value::word(&check.rule)])),
        }
    }
    let row = |(reason, rules): (&Text, Vec<Value>)| cells!["check.rules" => rules, "check.reason" => reason.clone()];
    let mut blocks = vec![Block::table(text!("layout.unchecked"), by_reason.into_iter().map(row))];
    for (outcome, key) in
        [(Outcome::Passed, "layout.passed"), (Outcome::NotApplicable, "layout.not-applicable")]
    {
        let rules: Vec<Value> = with_outcome(outcome).map(|check| Value::word(&check.rule)).collect();
        blocks.extend((!rules.is_empty()).then(|| Block::Paragraph(text!(key, rules = rules))));
    }
    blocks
}

fn coverage(report: &Report) -> Vec<Block> {
    let coverage = &report.coverage;
    let ranks = |ranks: &[u32]| (!ranks.is_empty()).then(|| Value::Ranks(ranks.to_vec()));
    let facts = [
        ("device", coverage.device.as_deref().map(Value::word)),
        ("level", coverage.level.map(|level| Value::word(format!("{level:?}")))),
        ("ranks", ranks(&coverage.ranks)),
        ("missing-ranks", ranks(&coverage.missing_ranks)),
        ("opened-ranks", ranks(&coverage.opened_ranks)),
        ("digested-ranks", ranks(&coverage.digested_ranks)),
        ("steps", ranks(&coverage.steps)),
    ];
    let fact =
        |(key, value): (&str, Option<Value>)| Some(text!(format!("layout.fact.{key}"), value = value?));
    let mut blocks = vec![Block::List(facts.into_iter().filter_map(fact).collect())];
    if coverage.captures.len() > 1 {
        let rows = coverage.captures.iter().enumerate().map(|(index, capture)| {
            cells![
                "finding.number" => Value::Id(index as i64),
                "capture.path" => Value::path(&capture.path),
                "capture.ranks" => capture.rank_count,
                "note" => (index == coverage.capture).then(|| text!("layout.reported")),
            ]
        });
        blocks.push(Block::table(text!("layout.captures"), rows));
    }
    blocks.push(files(&coverage.files));
    blocks.extend((!coverage.repairs.is_empty()).then(|| Block::Paragraph(text!("layout.repairs"))));
    blocks.push(Block::List(coverage.repairs.iter().map(|repair| repair.message.clone()).collect()));
    blocks
}

/// Each file with its status. In a long list the undamaged files that share a note take one row.
pub(crate) fn files(files: &[FileUse]) -> Block {
    let mut rows: Vec<(&FileUse, usize)> = Vec::new();
    let mut places: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for file in files {
        let stands_alone = files.len() <= MOST_FILES || file.partial || file.status == FileStatus::Failed;
        let kind = if stands_alone { &file.path } else { file.path.rsplit('.').next().unwrap_or_default() };
        let place = *places.entry((kind, &file.note)).or_insert(rows.len());
        match rows.get_mut(place) {
            Some((_, more)) => *more += 1,
            None => rows.push((file, 0)),
        }
    }
    let row = |(file, more): (&FileUse, usize)| {
        let path = Value::path(&file.path);
        let name = if more == 0 { path } else { text!("layout.and-more", path = path, more = more).into() };
        let status = if file.partial { text!("label.file.partial") } else { label("file", file.status) };
        cells!["file.path" => name, "file.status" => status, "note" => file.message.clone()]
    };
    Block::table(text!("layout.files"), rows.into_iter().map(row))
}
