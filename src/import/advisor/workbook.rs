//! `mstt_advisor_*.xlsx`: a sheet of problems, and a sheet of details for most of them.

use super::problem::Problem;
use crate::source::{Column, Damage, InputFile, SourceError, Workbook};

pub(super) const PROBLEM_SHEETS: &[&str] = &["problems", "问题综述"];
/// The advisor lists a few dozen problems, for a cluster too.
const MOST_PROBLEMS: usize = 1000;

pub(super) fn read(file: &InputFile) -> Result<(Vec<Problem>, Damage), SourceError> {
    let mut workbook = Workbook::open(file)?;
    let is_overview =
        |sheet: &String| PROBLEM_SHEETS.iter().any(|name| sheet.trim().eq_ignore_ascii_case(name));
    let (overviews, details): (Vec<String>, Vec<String>) =
        workbook.sheet_names().into_iter().partition(is_overview);
    let wanted = ["category", "description"];
    let mut table = workbook.table(overviews.first().ok_or(SourceError::NotAWorkbook)?, &wanted)?;
    let [category, description] = table.columns(wanted);
    let mut problems = Vec::new();
    while let Some(row) = table.next_row().filter(|_| problems.len() < MOST_PROBLEMS) {
        let description = row.text(description).unwrap_or_default();
        problems.extend(row.text(category).and_then(|heading| Problem::new(heading, description)));
    }
    for sheet in details {
        let Some(problem) = problems.iter_mut().find(|problem| problem.owns(&sheet)) else { continue };
        // Without its details a problem is still checked, only with less to measure.
        let Ok(mut rows) = workbook.table(&sheet, &["op_name", "op name", "Affinity API", "Description"])
        else {
            continue;
        };
        let columns: Vec<(Column, String)> = rows.headers().map(|(at, name)| (at, name.to_owned())).collect();
        while let Some(row) = rows.next_row() {
            for (column, name) in &columns {
                problem.add_cell(name, row.text(*column).unwrap_or_default());
            }
        }
    }
    Ok((problems, table.finish()))
}
