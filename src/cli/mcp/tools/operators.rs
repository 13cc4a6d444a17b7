//! Pages of the operator table.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;
use slowstep::report::OperatorRow;
use slowstep::{OperatorGrouping, OperatorQuery, OperatorSort};

use super::Tool;
use crate::mcp::answer::{Answer, PAGE_BYTES, Paging, items, pick, plain};
use crate::mcp::context::{Context, Opened};
use crate::mcp::refusal::Refusal;
use crate::mcp::selection::Selection;

const ROWS: usize = 20;
const MOST_KERNELS: usize = 3;
const MOST_FRAMES: usize = 5;

/// Lists one rank's operators over the selected steps, without collectives: calls, total, mean and longest time, and
/// `efficiency` (the share of the roofline). By shape, a row also has its shapes, data types, formats, core, blocks,
/// pipe ratios, TFLOPS, GB/s, what bounds it, and the code that launched it, where the profile records them.
#[derive(Deserialize, JsonSchema)]
pub struct Operators {
    /// A profile folder, archive or file, or a saved report.
    path: String,
    /// What a row stands for: an operator type (the default), a name, or a name on one set of shapes.
    #[schemars(with = "Option<String>", extend("enum" = ["type", "name", "shape"]))]
    by: Option<OperatorGrouping>,
    /// Words that a row's name, type, category, shapes or data types must all contain, in any case.
    #[serde(default)]
    filter: String,
    /// Only this operator type, exactly.
    op_type: Option<String>,
    /// Only this operator name, exactly.
    name: Option<String>,
    /// The column to sort by, largest first. By default, total.
    #[schemars(with = "Option<String>")]
    #[schemars(extend("enum" = ["total", "count", "mean", "max", "efficiency", "name", "category"]))]
    sort: Option<OperatorSort>,
    /// Smallest first.
    #[serde(default)]
    ascending: bool,
    #[serde(flatten)]
    selection: Selection,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for Operators {
    fn answer(self, context: &mut Context) -> Answer {
        let Opened { analysis, report, redaction } = context.open(&self.path, &self.selection)?;
        let computation = report.get("computation").ok_or_else(|| {
            Refusal::new(
                "MISSING_DATA",
                "This input has no kernels or operator totals.",
                "该输入没有 kernel 或算子汇总数据。",
            )
        })?;
        let mut query = OperatorQuery::default();
        (query.by, query.sort) = (self.by.unwrap_or_default(), self.sort.unwrap_or_default());
        (query.filter, query.ascending) = (redaction.restore(&self.filter), self.ascending);
        query.op_type = self.op_type.map(|op_type| redaction.restore(&op_type));
        query.name = self.name.map(|name| redaction.restore(&name));
        (query.offset, query.limit) = (self.paging.offset, self.paging.limit_or(ROWS));
        let mut page = analysis.operators(&query);
        page.rows.iter_mut().for_each(trim);
        let rows: Json = match query.by {
            OperatorGrouping::Shape => redaction.json(&page.rows)?,
            _ => redaction.json(&page.groups)?,
        };
        let mut answer = pick(computation, "rank kernel_count kernel_us totals_only types_inferred");
        answer["peaks"] = computation["peaks"]["description"].clone();
        self.paging.put(
            &mut answer,
            "rows",
            Paging::fill(items(&plain(rows)).cloned(), PAGE_BYTES),
            page.total,
        );
        Ok(answer)
    }
}

fn trim(row: &mut OperatorRow) {
    row.histogram.clear();
    row.arguments.clear();
    row.counters.clear();
    row.kernels.truncate(MOST_KERNELS);
    row.stack = row.stack.as_ref().map(|stack| Vec::from_iter(stack.lines().take(MOST_FRAMES)).join("\n"));
}
