//! `msprof-analyze advisor`'s question, answered by Slowstep's rules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use slowstep::agent;

use super::Tool;
use super::diagnose::{coverage, findings, unchecked};
use crate::mcp::answer::{Answer, Paging, items, pick};
use crate::mcp::context::{Context, Opened};
use crate::mcp::sections::fit;
use crate::mcp::selection::Selection;

const FINDINGS: usize = 10;
const PART_BYTES: usize = 4000;

/// Finds the known problems in a profile: AICPU operators, dynamic shapes, block dim, no-bound and inefficient kernels,
/// frequency, fusion, dispatch, synchronisation, slow ranks and links. Slowstep's own rules answer; msprof-analyze is not
/// run, and no HTML or XLSX is written. Findings are already ranked by their measured gain. Where the folder holds the
/// vendor advisor's output, `vendor_advisor` holds each of its items against the profile.
#[derive(Deserialize, JsonSchema)]
pub struct Advisor {
    /// One rank's profile folder, or the folder of all ranks.
    profiler_data_dir: String,
    /// "computation" keeps the rules on kernels, and "schedule" those on the host. "all" has both, communication and memory.
    #[serde(default)]
    mode: Mode,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    All,
    Computation,
    Schedule,
}

impl Mode {
    /// Flaws in the data matter in every mode.
    fn covers(self, family: &str) -> bool {
        match self {
            Self::All => true,
            Self::Computation => matches!(family, "trust" | "computation" | "outliers"),
            Self::Schedule => matches!(family, "trust" | "host"),
        }
    }
}

impl Tool for Advisor {
    fn answer(self, context: &mut Context) -> Answer {
        let Opened { report, redaction, .. } =
            context.open(&self.profiler_data_dir, &Selection::default())?;
        let mut rules = agent::rules(redaction.language);
        rules.retain(|entry| self.mode.covers(&entry.family));
        let is_covered = |rule: &Json| rules.iter().any(|entry| rule == entry.rule);
        let mut answer = json!({
            "execution_info": {
                "directory": redaction.path(&self.profiler_data_dir),
                "mode": self.mode,
                "status": "success",
                "answered_by": concat!("slowstep ", env!("CARGO_PKG_VERSION")),
            },
            "verdict": report["verdict"],
            "coverage": coverage(report),
            "target_rank": report["target"]["rank"],
        });
        let explained = |mut brief: Json| {
            let section = brief["section"].as_str().unwrap_or_default();
            brief["explanation"] = json!(report.pointer(&format!("/{section}/explanation")));
            brief
        };
        let all = findings(report, "findings").chain(findings(report, "memory/findings"));
        let covered = Vec::from_iter(all.filter(|finding| is_covered(&finding["rule"])).map(explained));
        self.paging.put_list(&mut answer, "findings", covered.into_iter(), FINDINGS);
        let passed = items(&report["checks"]).filter(|check| check["outcome"] == "passed");
        answer["passed"] = passed.map(|check| check["rule"].clone()).filter(is_covered).collect();
        let unchecked = unchecked(report).filter(|check| is_covered(&check["rule"]));
        answer["not_checked"] = unchecked.map(|check| pick(check, "rule note")).collect();
        if report["advisor"].get("path").is_some() {
            answer["vendor_advisor"] = fit(&report["advisor"], "advisor", PART_BYTES);
        }
        Ok(answer)
    }
}
