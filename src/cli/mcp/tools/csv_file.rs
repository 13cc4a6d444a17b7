//! The one tool that writes. Any file may be somebody's input, so it replaces only what it wrote itself.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::{fs, iter};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tempfile::NamedTempFile;

use super::Tool;
use super::sql::warnings;
use crate::mcp::answer::Answer;
use crate::mcp::context::Context;
use crate::mcp::refusal::Refusal;
use crate::mcp::root::Stamp;
use crate::mcp::selection::Selection;
use crate::unfinished::unfinished_in;

const LARGEST_BYTES: u64 = 4 << 30;

/// Runs one read-only query on a profiler database and saves all its rows as CSV. Returns the file's path and the
/// number of rows, not the rows.
#[derive(Deserialize, JsonSchema)]
pub struct ExecuteSqlToCsv {
    /// The SQLite database.
    db_path: String,
    /// One SELECT, WITH, EXPLAIN or listing PRAGMA.
    query: String,
    /// A new file whose name ends in .csv; its folders are made. A file that this session wrote can be written again.
    output_csv_path: String,
}

impl Tool for ExecuteSqlToCsv {
    const WRITES: bool = true;

    fn answer(self, context: &mut Context) -> Answer {
        let given = &self.output_csv_path;
        let refusal =
            |english: &str, chinese: &str| Refusal::new("CSV_EXPORT_FAILED", english, chinese).at(given);
        let failed = |error: io::Error| {
            refusal(&format!("It cannot be written: {error}"), &format!("无法写入：{error}"))
        };
        let place = context.root.resolve(given)?;
        let own = context.written.get(&place).cloned();
        let is_input = place.starts_with(context.root.resolve(&self.db_path)?);
        let console = context.console(&self.db_path, &Selection::default())?;
        let earlier = Stamp::of(&place).ok();
        if earlier.is_some() && (is_input || earlier != own) {
            return Err(refusal(
                "It exists and may be an input, so nothing was written. Choose a new name.",
                "该文件已存在且可能是输入文件，未写入任何内容。请换一个文件名。",
            ));
        }
        if !place.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
            return Err(refusal("The name must end in .csv", "文件名必须以 .csv 结尾"));
        }

        let staged = stage(&place).map_err(failed)?;
        let mut output = BufWriter::new(staged.as_file());
        console.write_csv(&self.query, &mut output, LARGEST_BYTES).map_err(Refusal::of_query)?;
        output.flush().map_err(failed)?;
        drop(output);
        let saved_rows = count_rows(staged.path()).map_err(failed)?;
        place.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
        let moved = if earlier.is_some() { staged.persist(&place) } else { staged.persist_noclobber(&place) };
        moved.map_err(|error| failed(error.error))?;

        let export =
            json!({ "status": "success", "path": place.to_string_lossy(), "saved_rows": saved_rows });
        let answer = json!({ "csv_export": export, "warnings": warnings(console) });
        context.written.extend(Stamp::of(&place).map(|stamp| (place, stamp)));
        Ok(answer)
    }
}

/// In the nearest folder that exists, so that a failed query leaves nothing behind.
fn stage(place: &Path) -> io::Result<NamedTempFile> {
    let folder = place.ancestors().skip(1).find(|folder| folder.is_dir()).ok_or(io::ErrorKind::NotFound)?;
    unfinished_in(folder)
}

fn count_rows(file: &Path) -> io::Result<usize> {
    let (mut reader, mut record) = (csv::Reader::from_path(file)?, csv::ByteRecord::new());
    Ok(iter::from_fn(|| reader.read_byte_record(&mut record).ok().filter(|is_read| *is_read)).count())
}
