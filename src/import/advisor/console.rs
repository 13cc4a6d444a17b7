//! The table that the advisor prints, saved with or without the log lines around it.

use super::problem::Problem;
use crate::source::{Damage, InputFile, SourceError, leading_text};

const MOST_BYTES: usize = 4 << 20;

fn cells(line: &str) -> Option<[&str; 3]> {
    let mut cells = line.split_once('|')?.1.split('|').map(str::trim);
    Some([cells.next()?, cells.next()?, cells.next()?])
}

fn is_header(line: &str) -> bool {
    matches!(cells(line), Some(["No.", "Category", "Description"] | ["No.", "类型", "描述"]))
}

pub(super) fn is_console_output(file: &InputFile) -> bool {
    file.size() <= MOST_BYTES as u64
        && leading_text(file, MOST_BYTES).is_ok_and(|text| text.lines().any(is_header))
}

pub(super) fn read(file: &InputFile) -> Result<(Vec<Problem>, Damage), SourceError> {
    let text = leading_text(file, MOST_BYTES)?;
    let mut rows: Vec<[String; 2]> = Vec::new();
    let lines = text.lines().skip_while(|line| !is_header(line)).filter(|line| !is_header(line));
    for [number, heading, description] in lines.filter_map(cells) {
        match rows.last_mut() {
            // A long cell goes on in the next line, which has no number.
            Some(row) if number.is_empty() => {
                row[0].extend([" ", heading]);
                row[1].extend([" ", description]);
            }
            _ => rows.push([heading, description].map(str::to_owned)),
        }
    }
    let problems = rows.iter().filter_map(|[heading, description]| Problem::new(heading, description));
    Ok((problems.collect(), Damage::default()))
}
