//! msprof-mcp's tools on `kernel_details.csv` and `op_statistic.csv`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use slowstep::InputFile;
use slowstep::agent::{self, KernelQuery, Redaction};

use super::Tool;
use crate::mcp::answer::{Answer, LARGE_PAGE_BYTES, LONGEST_CHARS, Paging, items, shorten};
use crate::mcp::context::Context;
use crate::mcp::refusal::Refusal;

const DETAILS: usize = 100;

/// Sums up an Ascend kernel_details.csv or op_summary_*.csv: the top operators, and time by operator type, accelerator
/// core and stream, with the share of dynamic shapes and the columns that are missing. Every row counts, also those of
/// collectives and warm-up. For causes and gains, use `diagnose`.
#[derive(Deserialize, JsonSchema)]
pub struct KernelDetails {
    /// The file.
    csv_path: String,
}

impl Tool for KernelDetails {
    fn answer(self, context: &mut Context) -> Answer {
        of_file(&self.csv_path, context, agent::kernel_details)
    }
}

/// Sums up an Ascend op_statistic.csv: the top operator types with their calls and times, and time by core type.
#[derive(Deserialize, JsonSchema)]
pub struct OpStatistic {
    /// The file.
    csv_path: String,
}

impl Tool for OpStatistic {
    fn answer(self, context: &mut Context) -> Answer {
        of_file(&self.csv_path, context, agent::op_statistic)
    }
}

/// Lists the runs of one operator in an Ascend kernel_details.csv or op_summary_*.csv, 100 by default, with their times
/// (microseconds), streams, shapes, data types, formats, block dims and pipe ratios such as aic_mac_ratio. `summary` and
/// `shape_clusters` cover all matches. Give `operator_name`, `operator_type` or both.
#[derive(Deserialize, JsonSchema)]
pub struct OperatorDetails {
    /// The file.
    csv_path: String,
    /// The exact Name, such as "aclnnMatmul_MatMulV3Common_MatMulV3".
    operator_name: Option<String>,
    /// The exact Type, such as "MatMulV3". A Level0 profile has none.
    operator_type: Option<String>,
    /// The most runs to list; 0 for the sums alone.
    #[schemars(extend("default" = DETAILS))]
    limit: Option<usize>,
    /// Runs to skip: the `next_offset` of the answer before.
    #[serde(default)]
    offset: usize,
}

impl Tool for OperatorDetails {
    fn answer(self, context: &mut Context) -> Answer {
        let given =
            [self.operator_name, self.operator_type].map(|given| given.filter(|text| !text.is_empty()));
        if given == [None, None] {
            return Err(Refusal::invalid(
                "Give `operator_name`, `operator_type` or both.",
                "请提供 `operator_name` 或 `operator_type`。",
            ));
        }
        let [name, op_type] =
            given.each_ref().map(|given| given.as_ref().map(|text| context.redaction.restore(text)));
        let paging =
            Paging { offset: self.offset, limit: self.limit.and_then(|limit| limit.try_into().ok()) };
        let count = if self.limit == Some(0) { 0 } else { paging.limit_or(DETAILS) };
        let query = KernelQuery {
            name,
            op_type,
            listed: self.offset as u64..self.offset.saturating_add(count) as u64,
        };
        let mut answer = of_file(&self.csv_path, context, |file, redaction| {
            agent::operator_details(file, &query, redaction)
        })?;
        let details = Paging::fill(items(&answer["details"]).cloned(), LARGE_PAGE_BYTES);
        answer["summary"]["returned_records"] = json!(details.len());
        let criteria = ["operator_name", "operator_type"].into_iter().zip([query.name, query.op_type]);
        answer["filter_criteria"] =
            criteria.filter_map(|(key, text)| Some((key, context.redaction.name(&text?)))).collect();
        let total = answer["total_matches"].as_u64().unwrap_or(0) as usize;
        paging.put(&mut answer, "details", details, total);
        Ok(answer)
    }
}

fn of_file(
    path: &str,
    context: &mut Context,
    read: impl FnOnce(&InputFile, &mut Redaction) -> Result<Json, slowstep::Error>,
) -> Answer {
    let mut answer = read(&context.file(path)?, &mut context.redaction)?;
    shorten(&mut answer, LONGEST_CHARS);
    answer["file"] = json!(context.redaction.path(path));
    Ok(answer)
}
