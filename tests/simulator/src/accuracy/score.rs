//! Holds one report against the truth.

use std::fmt;

use serde_json::Value;

use super::truth::{Answer, LATE_RANK, Truth, makes_late};
use super::{Case, Coverage};

const IMPACT_TOLERANCE: f64 = 0.25;

/// How one report fared. `None` means that the question does not apply to it.
#[derive(Clone, Debug)]
pub struct Score {
    pub case: Case,
    pub coverage: Coverage,
    pub missing: Vec<u32>,
    pub is_right: Option<bool>,
    pub has_right_impact: Option<bool>,
    pub names_wrong_rank: bool,
    pub is_false_alarm: Option<bool>,
    /// The truth and the first findings, in a line.
    summary: String,
}

struct Finding<'a> {
    rule: &'a str,
    ranks: Vec<u32>,
    priority: &'a str,
    confidence: &'a str,
    impact_us: f64,
}

impl<'a> Finding<'a> {
    fn read(json: &'a Value, steps: u32) -> Self {
        let word = |field| json[field].as_str().expect("findings follow the report's contract");
        let ranks = json["ranks"].as_array().into_iter().flatten().filter_map(Value::as_u64);
        Self {
            rule: word("rule"),
            ranks: ranks.map(|rank| rank as u32).collect(),
            priority: word("priority"),
            confidence: word("confidence"),
            impact_us: json["impact_us"].as_f64().unwrap_or(0.0) / f64::from(steps),
        }
    }

    fn has_ranks_of(&self, answer: &Answer) -> bool {
        let culprits = &answer.fault.ranks;
        culprits.is_empty()
            || (!self.ranks.is_empty() && self.ranks.iter().all(|rank| culprits.contains(rank)))
    }

    /// A symptom stands for a cause that is not recorded, and `late-rank` for one reported on the same rank.
    fn gives(&self, answer: &Answer, all: &[Self]) -> bool {
        let names_cause = |finding: &Self| finding.rule == answer.rule && finding.has_ranks_of(answer);
        let is_stand_in =
            answer.symptoms.contains(&self.rule) || (self.rule == LATE_RANK && all.iter().any(names_cause));
        names_cause(self) || (is_stand_in && makes_late(answer.fault) && self.has_ranks_of(answer))
    }
}

impl Score {
    pub(super) fn of(case: &Case, coverage: Coverage, truth: &Truth, report: &Value) -> Self {
        let findings = report["findings"].as_array().expect("the report has a list of findings");
        let findings: Vec<Finding> =
            findings.iter().map(|json| Finding::read(json, truth.scenario.steps)).collect();
        let answers = truth.answers();
        let found = findings.iter().enumerate().find_map(|(place, finding)| {
            let answer = answers.iter().find(|answer| finding.gives(answer, &findings))?;
            Some((place, (finding.impact_us / answer.cost_us - 1.0).abs()))
        });
        let is_scored = !answers.is_empty();
        let is_alarm = |finding: &Finding| matches!(finding.priority, "high" | "critical");
        let is_false_accusation = |finding: &Finding| {
            finding.confidence != "possible" && truth.is_false_accusation(finding.rule, &finding.ranks)
        };

        let percent = |us: f64| 100.0 * us / truth.step_us;
        let faults = truth.scenario.faults.iter().zip(truth.costs_us);
        let faults = faults.map(|(fault, cost)| format!("{:?} {:.1}%", fault.ranks, percent(*cost)));
        let shown =
            findings.iter().enumerate().filter(|(place, finding)| *place < 3 || is_false_accusation(finding));
        let shown = shown.map(|(_, found)| {
            format!("{} {:?} {:.1}% {}", found.rule, found.ranks, percent(found.impact_us), found.confidence)
        });
        let (parallel, hosts) =
            (truth.scenario.parallel, truth.scenario.ranks().div_ceil(truth.scenario.ranks_per_host));
        Self {
            case: case.clone(),
            coverage,
            missing: truth.missing.into(),
            is_right: is_scored.then(|| found.is_some_and(|(place, _)| place == 0)),
            has_right_impact: is_scored.then(|| found.is_some_and(|(_, error)| error <= IMPACT_TOLERANCE)),
            names_wrong_rank: findings.iter().any(is_false_accusation),
            is_false_alarm: case.faults.is_empty().then(|| findings.iter().any(is_alarm)),
            summary: format!(
                "TP{} PP{} DP{} EP{} on {hosts}; true: {}; found: {}",
                parallel.tp,
                parallel.pp,
                parallel.dp,
                parallel.ep,
                faults.collect::<Vec<_>>().join(", "),
                shown.collect::<Vec<_>>().join(", ")
            ),
        }
    }

    /// The ways in which the report falls short.
    pub fn misses(&self) -> Vec<&'static str> {
        let misses = [
            (self.names_wrong_rank, "wrong rank"),
            (self.is_right == Some(false), "first finding"),
            (self.has_right_impact == Some(false), "impact"),
            (self.is_false_alarm == Some(true), "false alarm"),
        ];
        misses.into_iter().filter_map(|(is_miss, name)| is_miss.then_some(name)).collect()
    }
}

/// The misses, the arguments with which `simulate` writes these files, and what was found in them.
impl fmt::Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: draw {}", self.misses().join(", "), self.case.seed)?;
        self.case.faults.iter().try_for_each(|fault| write!(out, " {}", fault.name()))?;
        write!(out, " --format {}", self.case.format.name())?;
        if !self.missing.is_empty() {
            let ranks: Vec<String> = self.missing.iter().map(u32::to_string).collect();
            write!(out, " --without {}", ranks.join(","))?;
        }
        write!(out, " ({})", self.summary)
    }
}
