//! A report in a screenful: one fact a line, so that a difference reads well.

use slowstep::Error;
use slowstep::Language;
use slowstep::report::{FileStatus, Finding, Memory, Model, Module, Outcome, Report};

/// More would bury the findings.
const MOST_RANKS: usize = 8;
const MOST_TYPES: usize = 5;

pub fn of_refusal(error: &Error) -> String {
    let files = error.files.iter().map(|file| format!("  {}: {}\n", file.path, file.note));
    format!("refused: {error}\n{}", files.collect::<String>())
}

pub fn of_report(report: &Report) -> String {
    let mut lines: Vec<String> =
        report.verdict.iter().map(|sentence| format!("verdict: {sentence}")).collect();
    lines.push(String::new());
    lines.extend(input(report));
    lines.extend(steps(report));
    lines.extend(times(report));
    lines.extend(replay(report));
    lines.extend(report.model.as_ref().map(model));
    lines.extend(report.memory.iter().flat_map(memory));
    for finding in &report.findings {
        lines.push(String::new());
        lines.extend(figures(finding));
    }
    lines.push(String::new());
    for outcome in [Outcome::Passed, Outcome::MissingData, Outcome::NotApplicable, Outcome::Error] {
        let rules = report.checks.iter().filter(|check| check.outcome == outcome);
        let rules: Vec<&str> = rules.map(|check| check.rule.as_str()).collect();
        lines.extend((!rules.is_empty()).then(|| format!("{outcome:?}: {}", rules.join(" "))));
    }
    lines.join("\n") + "\n"
}

fn input(report: &Report) -> Vec<String> {
    let coverage = &report.coverage;
    let files = |status| coverage.files.iter().filter(|file| file.status == status).count();
    let mut lines = vec![
        format!(
            "input: {}, ranks {:?}, missing {:?}, {} steps, {} captures",
            coverage.device.as_deref().unwrap_or("unknown device"),
            coverage.ranks,
            coverage.missing_ranks,
            coverage.steps.len(),
            coverage.captures.len(),
        ),
        format!(
            "files: {} used, {} skipped, {} failed",
            files(FileStatus::Used),
            files(FileStatus::Skipped),
            files(FileStatus::Failed)
        ),
    ];
    lines.extend(coverage.repairs.iter().map(|repair| format!("repair: {} x{}", repair.kind, repair.count)));
    lines
}

fn steps(report: &Report) -> Vec<String> {
    let source = report.typical_step.iter().map(|step| format!("steps: {}", step.source.key));
    let phases = report
        .phases
        .iter()
        .map(|phase| format!("phase: {} x{}, {:.1} us", phase.name.name(), phase.steps, phase.mean.us));
    let one_offs =
        report.one_offs.iter().map(|one_off| format!("one-off: {:?}, {:.1} us", one_off.kind, one_off.us));
    source.chain(phases).chain(one_offs).collect()
}

fn times(report: &Report) -> Vec<String> {
    let mut lines: Vec<String> =
        report.target.iter().map(|target| format!("target: rank {}", target.rank)).collect();
    lines.extend(report.ranks.iter().take(MOST_RANKS).map(|rank| {
        let times = rank.times;
        format!(
            "rank {}: {:.1} us, computing {:.1}, communication {:.1}, copies {:.1}, idle {:.1}",
            rank.rank,
            times.wall_us(),
            times.computing_us,
            times.exposed_communication_us,
            times.exposed_copy_us,
            times.free_us
        )
    }));
    let types = report.computation.iter().flat_map(|computation| &computation.op_types).take(MOST_TYPES);
    lines.extend(
        types.map(|group| format!("type: {:.60} x{}, {:.1} us", group.name, group.count, group.total_us)),
    );
    lines
}

fn replay(report: &Report) -> Vec<String> {
    let Some(what_if) = &report.what_if else { return Vec::new() };
    let parts = what_if.critical_path.parts().map(|(part, us)| format!("{} {us:.0}", part.name()));
    let plan = what_if
        .plan
        .iter()
        .map(|step| format!("plan: {}, {:.0} us, {}", step.rule, step.step_us, step.limit.name()));
    let path = format!(
        "replay: error {:.3}, unprofiled {:.0} us; {}",
        what_if.error,
        what_if.step_us,
        parts.join(", ")
    );
    [path].into_iter().chain(plan).collect()
}

fn model(model: &Model) -> String {
    let percent = |share: Option<f64>| share.map_or("-".to_owned(), |share| format!("{:.1}%", share * 100.0));
    let part = |(_, part): &(Option<&Module>, &Module)| {
        format!("{} {}", part.title().format(Language::En), percent(Some(part.total_us() / model.total_us)))
    };
    let repeats = model
        .modules
        .iter()
        .filter(|row| row.usual_us.is_some() || row.repeats > 1 && row.total_us() > model.total_us / 4.0);
    let repeats = repeats.map(|row| {
        format!("{} {}", row.name, row.usual_us.map_or(format!("x{}", row.repeats), |_| "odd".to_owned()))
    });
    let parts: Vec<String> = model.main_parts().iter().map(part).chain(repeats).collect();
    let (mfu, bandwidth) = (percent(model.utilisation.mfu), percent(model.utilisation.bandwidth_use));
    format!("model: {:?}, MFU {mfu}, bandwidth {bandwidth}; {}", model.source, parts.join(", "))
}

fn memory(memory: &Memory) -> Vec<String> {
    let summary = memory.summary.iter().map(|sentence| format!("memory: {sentence}"));
    summary
        .chain(memory.findings.iter().map(|one| {
            format!("{}: {:?}, {:?}, {} bytes", one.rule, one.priority, one.confidence, one.bytes)
        }))
        .collect()
}

fn figures(finding: &Finding) -> Vec<String> {
    let share = finding.step_share.map(|share| format!(" ({:.1}%)", 100.0 * share)).unwrap_or_default();
    let mut lines = vec![
        format!(
            "{}: {:?}, {:?}, {:.1} us{share}, ranks {:?}",
            finding.rule, finding.priority, finding.confidence, finding.impact_us, finding.ranks
        ),
        format!("  {}", finding.title),
    ];
    lines.extend(finding.caused_by.iter().map(|cause| format!("  caused by {cause}")));
    let evidence = finding.evidence.iter();
    lines.extend(evidence.map(|one| format!("  - {}: {}", one.label, one.value.format(Default::default()))));
    lines.extend(finding.experiments.first().map(|experiment| format!("  try: {}", experiment.change)));
    lines
}
