//! The report: its first screen, or any section of it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Tool;
use crate::mcp::answer::{Answer, Paging, items, pick};
use crate::mcp::context::Context;
use crate::mcp::sections::{fit, section};
use crate::mcp::selection::Selection;

const FINDINGS: usize = 5;
const PART_BYTES: usize = 3000;
const LIST_BYTES: usize = 400;

/// Says why the step is slow. Start here. Returns the verdict, the typical step, what the input covers, and the findings
/// by gain, each with its confidence and the change to try. Gains are per step and can overlap: use `what_if` to combine
/// them. `not_checked` lists the rules that this profile cannot support, which is not the same as passed.
/// With `section` it returns a part of the full report instead.
#[derive(Deserialize, JsonSchema)]
pub struct Diagnose {
    /// A profile folder (best the one that holds all ranks), archive or file, or a saved report.
    path: String,
    /// A path into the report, such as "findings/0" (with evidence), "checks", "ranks", "phases", "model/modules",
    /// "memory", "computation/cores", "computation/sequences", "communication/group_overview",
    /// "communication/link_overview" or "communication/selected" (waiting or slow transfer, for each costly collective).
    /// Where an answer has {"section": ...} in place of something large, pass that here.
    section: Option<String>,
    #[serde(flatten)]
    selection: Selection,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for Diagnose {
    fn answer(self, context: &mut Context) -> Answer {
        let report = context.open(&self.path, &self.selection)?.report;
        if let Some(path) = self.section.filter(|path| !path.is_empty()) {
            return section(report, &path, &self.paging);
        }
        let mut answer = pick(report, "verdict typical_step");
        answer["target"] = fit(&report["target"], "target", PART_BYTES);
        answer["coverage"] = coverage(report);
        self.paging.put_list(&mut answer, "findings", findings(report, "findings"), FINDINGS);
        answer["memory_findings"] = findings(report, "memory/findings").collect();
        answer["not_checked"] = unchecked(report).map(|check| check["rule"].clone()).collect();
        answer["limitations"] = fit(&report["limitations"], "limitations", PART_BYTES);
        let sections =
            report.as_object().into_iter().flatten().filter(|(_, part)| part.is_object() || part.is_array());
        answer["sections"] = sections.map(|(name, _)| name.as_str()).collect();
        Ok(answer)
    }
}

pub(super) fn coverage(report: &Json) -> Json {
    let all = &report["coverage"];
    let mut coverage = pick(all, "platform device level capture");
    for key in ["ranks", "missing_ranks", "digested_ranks", "worth_fetching", "steps", "captures"] {
        if let Some(list) = all.get(key) {
            coverage[key] = fit(list, &format!("coverage/{key}"), LIST_BYTES);
        }
    }
    coverage
}

/// The findings under `path` without their evidence, each with the section that has it.
pub(super) fn findings<'a>(report: &'a Json, path: &'a str) -> impl ExactSizeIterator<Item = Json> + 'a {
    let all = report.pointer(&format!("/{path}")).unwrap_or(&Json::Null);
    items(all).enumerate().map(move |(place, finding)| {
        let mut brief = pick(finding, "rule title priority confidence gain step_share bytes caused_by");
        brief["ranks"] = fit(&finding["ranks"], &format!("{path}/{place}/ranks"), LIST_BYTES);
        brief["experiment"] = pick(&finding["experiments"][0], "change expect refuted_if");
        brief["section"] = json!(format!("{path}/{place}"));
        brief
    })
}

pub(super) fn unchecked(report: &Json) -> impl Iterator<Item = &Json> {
    items(&report["checks"]).filter(|check| check["outcome"] == "missing-data" || check["outcome"] == "error")
}
