//! The step with the caller's choice of changes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slowstep::report::Report;
use slowstep::what_if::{Scalable, Scaled, Scenario};

use super::Tool;
use crate::mcp::answer::{Answer, Paging, pick, plain};
use crate::mcp::context::{Context, Opened};
use crate::mcp::refusal::Refusal;
use crate::mcp::sections::fit;
use crate::mcp::selection::{NumberOrText, Selection};

const ROWS: usize = 100;
const PLAN_BYTES: usize = 4000;

/// Predicts the step time after some changes, by replaying the step's dependency graph: a faster kernel gains nothing
/// on a host-bound step, and overlapping fixes are not counted twice. Without `fixes` and `scales` it returns the
/// critical path, the plan (the step after each fix in turn), and what can be fixed and scaled.
#[derive(Deserialize, JsonSchema)]
pub struct WhatIf {
    /// A profile folder, archive or file that has events.
    path: String,
    /// The rules of the findings to fix, such as ["host-sync"].
    #[serde(default)]
    fixes: Vec<String>,
    /// Things to make faster or slower.
    #[serde(default)]
    scales: Vec<Scale>,
    #[serde(flatten)]
    selection: Selection,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
struct Scale {
    /// An operator type, a class of module, a communication group's transfers, or a rank's own work.
    kind: Kind,
    /// As `scalable` lists it.
    name: NumberOrText,
    /// What its time is multiplied by: 0.5 is twice as fast, and 0 removes it.
    factor: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Kernel,
    Module,
    Link,
    Rank,
}

impl Tool for WhatIf {
    fn answer(self, context: &mut Context) -> Answer {
        let Opened { analysis, report, redaction } = context.open(&self.path, &self.selection)?;
        let (scalable, fixable) = (analysis.scalable()?, fixable(analysis.report()));
        if self.fixes.is_empty() && self.scales.is_empty() {
            let outline = pick(&report["what_if"], "step_us critical_path path_ranks plan notes");
            let mut answer = fit(&outline, "what_if", PLAN_BYTES);
            answer["replay_error"] = report["what_if"]["error"].clone();
            answer["fixable"] = json!(fixable);
            let mut rows = Vec::new();
            for Scalable { what, label, us } in &scalable {
                rows.push(plain(match (named(what), what) {
                    ((kind, name), Scaled::Link(_)) => {
                        json!({ "kind": kind, "name": name, "label": redaction.json(label)? })
                    }
                    ((kind, name), Scaled::Rank(_)) => json!({ "kind": kind, "name": name }),
                    ((kind, name), _) => json!({ "kind": kind, "name": redaction.name(&name), "us": us }),
                }));
            }
            self.paging.put_list(&mut answer, "scalable", rows.into_iter(), ROWS);
            return Ok(answer);
        }
        // The replay passes over what it does not know, which would look like no gain.
        if let Some(rule) = self.fixes.iter().find(|rule| !fixable.contains(&rule.as_str())) {
            let fixable = fixable.join(", ");
            return Err(Refusal::invalid(
                format!("No finding of `{rule}` can be replayed here. These can: [{fixable}]"),
                format!("没有可重放的 `{rule}` 结论。可重放的有：[{fixable}]"),
            ));
        }
        let op_types = analysis.report().computation.iter().flat_map(|computation| &computation.op_types);
        let listed = scalable.into_iter().map(|scalable| scalable.what);
        let known =
            Vec::from_iter(listed.chain(op_types.map(|op_type| Scaled::Kernel(op_type.name.clone()))));
        let scale = |Scale { kind, name, factor }: &Scale| {
            let wanted = (*kind, redaction.restore(&name.to_string()));
            known.iter().find(|what| named(what) == wanted).map(|what| (what.clone(), *factor)).ok_or_else(|| {
                Refusal::invalid(
                    format!("`{name}` cannot be scaled as that kind. Without `fixes` and `scales`, this tool lists what can."),
                    format!("`{name}` 不能按该类别缩放。不带 `fixes` 和 `scales` 调用此工具可列出可缩放的对象。"),
                )
            })
        };
        let scenario =
            Scenario { scales: self.scales.iter().map(scale).collect::<Result<_, _>>()?, fixes: self.fixes };
        let (before, after) = (analysis.predict(&Scenario::default())?, analysis.predict(&scenario)?);
        Ok(plain(json!({
            "before": { "step_us": before.step_us, "critical_path": before.critical_path },
            "after": after,
            "replay_error": report["what_if"]["error"],
            "notes": report["what_if"]["notes"],
        })))
    }
}

fn fixable(report: &Report) -> Vec<&str> {
    let replayed = report.findings.iter().filter(|finding| finding.gain.is_some_and(|gain| !gain.is_bound()));
    replayed.map(|finding| finding.rule.as_str()).collect()
}

fn named(what: &Scaled) -> (Kind, String) {
    match what {
        Scaled::Kernel(name) => (Kind::Kernel, name.clone()),
        Scaled::Module(name) => (Kind::Module, name.clone()),
        Scaled::Link(group) => (Kind::Link, group.to_string()),
        Scaled::Rank(rank) => (Kind::Rank, rank.to_string()),
    }
}
