//! `mstt_advisor_*.html`: each problem is a heading with tables under it.

use super::problem::{Problem, rank_in, topic};
use crate::source::{Damage, InputFile, SourceError, leading_text};

const MOST_BYTES: usize = 32 << 20;
/// How much text under a heading is looked at for a rank or an all-clear.
const OPENING_CHARACTERS: usize = 400;

pub(super) fn read(file: &InputFile) -> Result<(Vec<Problem>, Damage), SourceError> {
    let page = leading_text(file, MOST_BYTES)?;
    let mut problems = Vec::new();
    for section in page.split("<h2").skip(1) {
        let Some((opening, body)) = section.split_once("</h2>") else { continue };
        let (attributes, heading) = opening.split_once('>').unwrap_or_default();
        let heading = plain(heading);
        // The headings that only group others have no colour of priority.
        if topic(&heading).is_none() && !attributes.contains("background-color") {
            continue;
        }
        let pieces = || body.split('<').filter_map(|piece| Some(piece.split_once('>')?.1.trim()));
        let described =
            pieces().filter(|piece| !piece.is_empty()).take(8).find(|piece| rank_in(piece).is_some());
        let opening: String =
            described.into_iter().chain(pieces()).flat_map(str::chars).take(OPENING_CHARACTERS).collect();
        let Some(mut problem) = Problem::new(&heading, &opening) else { continue };
        read_tables(body, &mut problem);
        let boxes = ["collapsible-header", "api-box"].into_iter().flat_map(|class| body.split(class).skip(1));
        boxes.filter_map(|rest| rest.split(['>', '<']).nth(1)).for_each(|name| problem.add_replacement(name));
        problems.push(problem);
    }
    Ok((problems, Damage::default()))
}

/// The first row of each table names its columns.
fn read_tables(body: &str, problem: &mut Problem) {
    for table in body.split("<table").skip(1) {
        let table = table.split("</table>").next().unwrap_or_default();
        let mut rows = table.split("<tr").skip(1).map(cells);
        let columns = rows.next().unwrap_or_default();
        for row in rows {
            columns.iter().zip(&row).for_each(|(column, cell)| problem.add_cell(column, cell));
        }
    }
}

fn cells(row: &str) -> Vec<String> {
    let cells = row.split("<t").skip(1).filter(|cell| cell.starts_with(['d', 'h']));
    cells.filter_map(|cell| Some(plain(cell.split_once('>')?.1))).collect()
}

/// Without tags.
fn plain(markup: &str) -> String {
    let first = markup.split('<').next().into_iter();
    let rest = markup.split('<').skip(1).filter_map(|piece| Some(piece.split_once('>')?.1));
    first.chain(rest).collect::<String>().trim().to_owned()
}
