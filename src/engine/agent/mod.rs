//! What `slowstep mcp` needs beside an `Analysis`: redaction that lasts for a conversation, the list of rules, and
//! the summaries of single Ascend tables that agents know from msprof-mcp.

mod kernel_details;
mod op_statistic;
mod operator_details;
mod redaction;
mod scan;
mod tally;

pub use kernel_details::kernel_details;
pub use op_statistic::op_statistic;
pub use operator_details::{KernelQuery, operator_details};
pub use redaction::Redaction;

use crate::rules::{RULES, memory};
use crate::text::{Language, text};

#[derive(serde::Serialize)]
#[non_exhaustive]
pub struct RuleEntry {
    pub rule: &'static str,
    /// `trust`, `host`, `outliers`, `computation`, `waiting`, `transfer` or `memory`.
    pub family: String,
    pub label: String,
}

pub fn rules(language: Language) -> Vec<RuleEntry> {
    let of_time = RULES.iter().map(|rule| (rule.name, format!("{:?}", rule.family).to_lowercase()));
    let all = of_time.chain(memory::RULES.iter().map(|rule| (rule.name, "memory".to_owned())));
    let label = |rule| text!(format!("{rule}.label")).render(language);
    all.map(|(rule, family)| RuleEntry { rule, family, label: label(rule) }).collect()
}
