//! Scores a diagnosis against real jobs that were recorded slow and fixed, and timed without the profiler.
//!
//! Each job is a folder with its traces and a `truth.json`, which only this scorer reads.

use std::fmt;
use std::path::Path;

use regex::RegexBuilder;
use serde_json::Value;

use super::Rate;

/// A fix that gains less may rightly stand among the first three, since another change may gain more.
const SMALL_GAIN: f64 = 0.25;
const GAIN_TOLERANCE: f64 = 0.25;
const STEP_TOLERANCE: f64 = 0.2;
const WIDEST_RANGE: f64 = 3.0;

/// How one job fared. `None` means that the question does not apply to it. Times are milliseconds.
#[derive(Clone, Debug, Default)]
pub struct Measured {
    pub name: String,
    pub first: Vec<String>,
    pub is_right: Option<bool>,
    /// The true gain, then the accepted finding's low, expected and high ones.
    pub gains: Option<(f64, [f64; 3])>,
    /// What the accepted finding still promises on the fixed side, as a share of what it did on the slow one.
    pub remains: Option<f64>,
    /// Each trace's true step time, and the estimate of it.
    pub steps: Vec<(f64, Option<f64>)>,
    pub is_false_alarm: Option<bool>,
}

impl Measured {
    /// `None` for a folder whose step time was not measured.
    pub fn of(folder: &Path, analyse: &dyn Fn(&Path) -> Value) -> Option<Self> {
        let truth: Value = serde_json::from_slice(&std::fs::read(folder.join("truth.json")).ok()?).ok()?;
        let step = |report: &Value, key: &str| {
            Some((
                truth[key].as_f64()?,
                report["typical_step"]["unprofiled_us"].as_f64().map(|us| us / 1000.0),
            ))
        };
        let is_pair = truth["kind"] == "pair";
        let trace = folder.join(if is_pair { "slow.json.gz" } else { "trace.json.gz" });
        let report = (trace.exists() && (is_pair || truth["ms"].is_number())).then(|| analyse(&trace))?;
        let findings = report["findings"].as_array()?;
        let first = findings.iter().take(3).filter_map(|it| it["rule"].as_str()).map(str::to_owned).collect();
        let job = Self { name: folder.file_name()?.to_str()?.to_owned(), first, ..Self::default() };
        if !is_pair {
            let is_alarm =
                |finding: &Value| finding["priority"] == "high" || finding["priority"] == "critical";
            let is_false_alarm = (truth["kind"] == "healthy").then(|| findings.iter().any(is_alarm));
            return Some(Self { is_false_alarm, steps: vec![step(&report, "ms")?], ..job });
        }
        let fixed = analyse(&folder.join("fixed.json.gz"));
        let steps = vec![step(&report, "slow_ms")?, step(&fixed, "fixed_ms")?];
        let [found, left] = [&report, &fixed].map(|report| accepted(&truth["accept"], report));
        let places = if truth["gain"].as_f64()? < SMALL_GAIN { 3 } else { 1 };
        Some(Self {
            is_right: Some(found.is_some_and(|(place, _)| place < places)),
            gains: found.map(|(_, gains)| (steps[0].0 - steps[1].0, gains)),
            remains: found.map(|(_, before)| left.map_or(0.0, |(_, after)| after[1] / before[1])),
            steps,
            ..job
        })
    }
}

/// The place and the gains of the first finding with an accepted rule, whose title or first two experiments name the fix.
fn accepted(accept: &Value, report: &Value) -> Option<(usize, [f64; 3])> {
    let says = RegexBuilder::new(accept["says"].as_str()?).case_insensitive(true).build().ok()?;
    let is_accepted = |(_, finding): &(usize, &Value)| {
        let changes = (0..2).map(|place| &finding["experiments"][place]["change"]["text"]);
        let mut texts = [&finding["title"]].into_iter().chain(changes).filter_map(Value::as_str);
        accept["rules"].as_array().is_some_and(|rules| rules.contains(&finding["rule"]))
            && texts.any(|text| says.is_match(text))
    };
    let (place, finding) = report["findings"].as_array()?.iter().enumerate().find(is_accepted)?;
    Some((
        place,
        ["low_us", "us", "high_us"].map(|key| finding["gain"][key].as_f64().unwrap_or(0.0) / 1000.0),
    ))
}

/// A row of a Markdown table.
impl fmt::Display for Measured {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let right = self.is_right.map_or("-", |is_right| if is_right { "yes" } else { "**no**" });
        let gain = self
            .gains
            .map(|(true_ms, [low, ms, high])| format!("{ms:.1} ({low:.1}-{high:.1}) | {true_ms:.1}"));
        let step =
            |(true_ms, ms): &(f64, Option<f64>)| format!("{:.1} / {true_ms:.1}", ms.unwrap_or(f64::NAN));
        let steps: Vec<String> = self.steps.iter().map(step).collect();
        let (first, gain) = (self.first.join(", "), gain.unwrap_or("- | -".into()));
        write!(out, "| {} | {first} | {right} | {gain} | {} |", self.name, steps.join(", "))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct MeasuredTally {
    pub right: Rate,
    pub right_gain: Rate,
    pub in_range: Rate,
    pub right_step: Rate,
    pub gone: Rate,
    pub false_alarms: Rate,
}

impl MeasuredTally {
    pub fn of(jobs: &[Measured]) -> Self {
        let gains = || jobs.iter().filter_map(|job| job.gains);
        let is_near = |ms: f64, true_ms: f64, tolerance| (ms / true_ms - 1.0).abs() <= tolerance;
        let steps = jobs.iter().flat_map(|job| &job.steps);
        Self {
            right: jobs.iter().filter_map(|job| job.is_right).collect(),
            right_gain: gains().map(|(true_ms, [_, ms, _])| is_near(ms, true_ms, GAIN_TOLERANCE)).collect(),
            in_range: gains()
                .map(|(ms, [low, _, high])| (low..=high).contains(&ms) && high <= WIDEST_RANGE * low)
                .collect(),
            right_step: steps
                .map(|&(true_ms, ms)| ms.is_some_and(|ms| is_near(ms, true_ms, STEP_TOLERANCE)))
                .collect(),
            gone: jobs.iter().filter_map(|job| job.remains).map(|share| share == 0.0).collect(),
            false_alarms: jobs.iter().filter_map(|job| job.is_false_alarm).collect(),
        }
    }

    pub fn meets_targets(&self) -> bool {
        let targets =
            [(self.right, 0.9), (self.right_gain, 0.75), (self.in_range, 0.85), (self.right_step, 0.85)];
        targets.iter().all(|(rate, least)| rate.share() >= *least) && self.false_alarms.count == 0
    }
}

impl fmt::Display for MeasuredTally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "| Measure | Result | Target |\n|---|--:|--:|")?;
        let rows = [
            ("The first finding leads to the fix", self.right, "90%"),
            ("Its gain is within 25% of the measured one", self.right_gain, "75%"),
            ("The measured gain is in its range, whose ends are at most 3 times apart", self.in_range, "85%"),
            ("The step without the profiler is estimated within 20%", self.right_step, "85%"),
            ("The finding is gone from the fixed side", self.gone, "all"),
            ("Healthy jobs with a high finding", self.false_alarms, "none"),
        ];
        rows.iter().try_for_each(|(name, rate, target)| writeln!(out, "| {name} | {rate:#} | {target} |"))
    }
}

/// Every job in `folder` that can be scored, by name.
pub fn score_all(folder: &Path, analyse: &dyn Fn(&Path) -> Value) -> std::io::Result<Vec<Measured>> {
    let mut folders =
        std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    folders.sort();
    Ok(folders.iter().filter_map(|folder| Measured::of(folder, analyse)).collect())
}
