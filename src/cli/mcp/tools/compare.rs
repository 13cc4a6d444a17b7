//! Two runs, or two views of one.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::mcp::answer::{Answer, Paging, plain};
use crate::mcp::context::Context;
use crate::mcp::refusal::Refusal;
use crate::mcp::sections::{fit, section};
use crate::mcp::selection::{NumberOrText, Selection};

const OVERVIEW_BYTES: usize = 10_000;

/// Says whether a change worked, and where the time moved. Returns the verdict, `step_delta_us` (new minus base, for the
/// typical step), a waterfall, the operators that changed, and the findings that were resolved or are new. Without
/// `new` it compares two ranks, steps or captures of `base`.
#[derive(Deserialize, JsonSchema)]
pub struct Compare {
    /// The baseline: a profile folder, archive or file, or a saved report.
    base: String,
    /// The new run.
    new: Option<String>,
    /// The rank to examine on each side, as [base, new].
    ranks: Option<[u32; 2]>,
    /// The step to cover on each side, as [base, new].
    steps: Option<[u32; 2]>,
    /// The capture to report on each side, as [base, new].
    captures: Option<[usize; 2]>,
    /// Cover one phase: warm-up, train, prefill, decode, mixed or other.
    phase: Option<String>,
    /// Cover the host ranges of this name in place of the steps.
    range: Option<String>,
    /// Return only this part of the comparison: "waterfall", "changes", "operators", "modules", "lines", "findings",
    /// "phases", "memory", or any {"section": ...} that an answer has in place of something large.
    section: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for Compare {
    fn answer(self, context: &mut Context) -> Answer {
        let [base, new] = [0, 1].map(|side| Selection {
            rank: self.ranks.map(|ranks| ranks[side]),
            step: self.steps.map(|steps| NumberOrText::Number(steps[side])),
            capture: self.captures.map(|captures| captures[side]),
            phase: self.phase.clone(),
            range: self.range.clone(),
            ..Selection::default()
        });
        let mut comparison = match &self.new {
            Some(path) => {
                let baseline = context.open(&self.base, &base)?.analysis;
                let (report, by_phase) = (baseline.report().clone(), baseline.phase_reports());
                let mut comparison = context.open(path, &new)?.analysis.compare_by_phase(&report, &by_phase);
                comparison.new.input.clone_from(path);
                comparison
            }
            None if self.ranks.is_some() || self.steps.is_some() || self.captures.is_some() => {
                let opened = context.open(&self.base, &base)?;
                opened
                    .analysis
                    .compare_views(&base.options(opened.redaction), &new.options(opened.redaction))?
            }
            None => {
                return Err(Refusal::invalid(
                    "Give `new`, or one of `ranks`, `steps` and `captures`.",
                    "请提供 `new`，或 `ranks`、`steps`、`captures` 之一。",
                ));
            }
        };
        comparison.base.input = self.base;
        let comparison = plain(context.redaction.comparison(&comparison)?);
        match self.section.filter(|path| !path.is_empty()) {
            Some(path) => section(&comparison, &path, &self.paging),
            None => Ok(fit(&comparison, "", OVERVIEW_BYTES)),
        }
    }
}
