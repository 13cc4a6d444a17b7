//! Pages of a query's result.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Number, Value as Json, json};
use slowstep::{SqlConsole, SqlPage, SqlTable};

use super::Tool;
use crate::mcp::answer::{Answer, LARGE_PAGE_BYTES, PAGE_BYTES, Paging, plain};
use crate::mcp::context::Context;
use crate::mcp::refusal::Refusal;
use crate::mcp::selection::Selection;

const ROWS: usize = 50;
const LARGE_ROWS: usize = 1000;

/// Runs one read-only SQLite query over a profile of any format. The tables `kernels`, `collectives`, `steps`,
/// `host_calls`, `copies`, `modules` and others cover every rank; `WHERE rank = N` reads only that one. The input's own
/// databases are the schemas `rank0`, `rank0_analysis`, `cluster` and so on. Without `query` it lists the tables, their
/// columns and example queries.
#[derive(Deserialize, JsonSchema)]
pub struct Sql {
    /// A profile folder, archive or file, or any SQLite database.
    path: String,
    /// One SELECT, WITH, EXPLAIN or listing PRAGMA.
    query: Option<String>,
    /// Look for tables such as TASK in this rank's databases, not the first rank's.
    rank: Option<u32>,
    /// Which of several captures in the input, from 0.
    capture: Option<usize>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for Sql {
    fn answer(self, context: &mut Context) -> Answer {
        let selection = Selection { rank: self.rank, capture: self.capture, ..Selection::default() };
        let console = context.console(&self.path, &selection)?;
        let Some(query) = &self.query else { return Ok(listing(console, &self.paging)) };
        rows(console, query, &self.paging, (ROWS, PAGE_BYTES), |_, cells| cells.into())
    }
}

/// Runs one read-only query on a profiler database, such as cluster_analysis.db, analysis.db or
/// ascend_pytorch_profiler_0.db. Returns `columns`, and `rows` as objects. Where `truncated` is true, go on from
/// `next_offset`, or use `execute_sql_to_csv`. `SELECT name, sql FROM sqlite_master` and `PRAGMA table_info(T)` show the
/// schema.
#[derive(Deserialize, JsonSchema)]
pub struct ExecuteSql {
    /// The SQLite database.
    db_path: String,
    /// One SELECT, WITH, EXPLAIN or listing PRAGMA.
    query: String,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ExecuteSql {
    fn answer(self, context: &mut Context) -> Answer {
        let console = context.console(&self.db_path, &Selection::default())?;
        rows(console, &self.query, &self.paging, (LARGE_ROWS, LARGE_PAGE_BYTES), keyed)
    }
}

/// A join can give two columns one name. The second is then `name:1`.
fn keyed(columns: &[String], cells: Vec<Json>) -> Json {
    let mut row = Map::new();
    for (place, (name, cell)) in columns.iter().zip(cells).enumerate() {
        match columns[..place].iter().filter(|earlier| *earlier == name).count() {
            0 => row.insert(name.clone(), cell),
            repeats => row.insert(format!("{name}:{repeats}"), cell),
        };
    }
    row.into()
}

fn rows(
    console: &SqlConsole,
    query: &str,
    paging: &Paging,
    (default_rows, bytes): (usize, usize),
    form: fn(&[String], Vec<Json>) -> Json,
) -> Answer {
    let SqlPage { columns, numeric, rows, more, databases, .. } =
        console.query(query, paging.offset, paging.limit_or(default_rows)).map_err(Refusal::of_query)?;
    let cell = |(text, is_number): (&Option<String>, &bool)| {
        let number = text.as_ref().filter(|_| *is_number).and_then(|text| text.parse::<Number>().ok());
        number.map_or_else(|| json!(text), Json::Number)
    };
    let page = Paging::fill(
        rows.iter().map(|row| form(&columns, row.iter().zip(&numeric).map(cell).collect())),
        bytes,
    );
    let truncated = more || page.len() < rows.len();
    let mut answer =
        json!({ "columns": columns, "rows": page, "row_count": page.len(), "truncated": truncated });
    if truncated {
        answer["next_offset"] = json!(paging.offset + page.len());
    }
    answer["databases"] = json!(databases);
    answer["warnings"] = warnings(console);
    Ok(answer)
}

pub(super) fn warnings(console: &SqlConsole) -> Json {
    const MOST: usize = 10;
    console.warnings().iter().take(MOST).map(|warning| plain(json!(warning))).collect()
}

/// The ranks of a job have the same tables, so a table is listed for the first database that has it.
fn listing(console: &SqlConsole, paging: &Paging) -> Json {
    let schema = console.schema();
    let signature = |table: &SqlTable| format!("{}({})", table.name, table.columns.join(", "));
    let mut entries = Vec::from_iter(
        schema.tables.iter().map(|table| json!({ "table": signature(table), "row": table.description })),
    );
    entries.extend(
        schema.examples.iter().map(|example| json!({ "example": example.title, "query": example.query })),
    );
    let mut listed = Vec::new();
    for database in &schema.databases {
        let tables =
            Vec::from_iter(database.tables.iter().map(signature).filter(|table| !listed.contains(table)));
        entries.push(json!({ "schema": database.name, "file": database.path }));
        entries.extend(tables.iter().map(|table| json!({ "table": format!("{}.{table}", database.name) })));
        listed.extend(tables);
    }
    let mut answer = json!({});
    paging.put_list(&mut answer, "entries", entries.into_iter().map(plain), LARGE_ROWS);
    answer
}
