//! The rule reference, and what one rule made of a profile.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use slowstep::{agent, rule_help};

use super::Tool;
use crate::mcp::answer::{Answer, PAGE_BYTES, items, plain};
use crate::mcp::context::Context;
use crate::mcp::refusal::Refusal;
use crate::mcp::sections::fit;
use crate::mcp::selection::Selection;

/// Says what a rule detects, why that costs time, what to try and when it misleads. With `path` it adds what the rule
/// made of that profile: its findings with all evidence, or why it passed or could not be checked. Without `rule` it
/// lists the rules.
#[derive(Deserialize, JsonSchema)]
pub struct Explain {
    /// A rule's name, such as "late-rank".
    rule: Option<String>,
    /// A profile folder, archive or file, or a saved report.
    path: Option<String>,
    #[serde(flatten)]
    selection: Selection,
}

impl Tool for Explain {
    fn answer(self, context: &mut Context) -> Answer {
        let language = context.redaction.language;
        let Some(rule) = self.rule else { return Ok(json!({ "rules": agent::rules(language) })) };
        let help = rule_help(&rule, language);
        if help.is_empty() {
            let rules = Vec::from_iter(agent::rules(language).iter().map(|entry| entry.rule)).join(", ");
            return Err(Refusal::invalid(
                format!("There is no rule `{rule}`. The rules are: {rules}"),
                format!("没有名为 `{rule}` 的规则。可用的规则有：{rules}"),
            ));
        }
        let mut answer = plain(json!({ "rule": rule, "help": help }));
        if let Some(path) = self.path {
            let report = context.open(&path, &self.selection)?.report;
            answer["check"] = json!(items(&report["checks"]).find(|check| check["rule"] == rule));
            let lists =
                [("findings", &report["findings"]), ("memory/findings", &report["memory"]["findings"])];
            let all =
                lists.iter().flat_map(|(path, list)| items(list).enumerate().map(move |found| (path, found)));
            let own = Vec::from_iter(all.filter(|(_, (_, finding))| finding["rule"] == rule));
            let fitted = own.iter().map(|(path, (place, finding))| {
                fit(finding, &format!("{path}/{place}"), PAGE_BYTES / own.len())
            });
            answer["findings"] = Json::from_iter(fitted);
        }
        Ok(answer)
    }
}
