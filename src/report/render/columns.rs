//! Turns a table's typed cells into the text that every format shows.

use super::inline::one_line;
use crate::text::{Language, Table, Value, shortened};

/// GPU kernel names run to thousands of characters; the JSON has them whole.
const LONGEST_NAME: usize = 120;

pub(super) struct ShownColumn<'a> {
    pub title: String,
    pub numeric: bool,
    pub cells: Vec<(&'a Value, String)>,
}

/// The columns that have something to show.
pub(super) fn shown_columns(table: &Table, language: Language) -> Vec<ShownColumn<'_>> {
    let column = |(index, column): (usize, &crate::text::Column)| {
        let values: Vec<&Value> =
            table.rows.iter().map(|row| row.get(index).unwrap_or(&Value::Unknown)).collect();
        let mut known = values.iter().filter(|value| ***value != Value::Unknown).peekable();
        known.peek()?;
        Some(ShownColumn {
            title: one_line(&column.title.render(language)),
            numeric: known.all(|value| value.as_number().is_some()),
            cells: values.into_iter().map(|value| (value, cell(value, language))).collect(),
        })
    };
    table.columns.iter().enumerate().filter_map(column).collect()
}

fn cell(value: &Value, language: Language) -> String {
    let text = value.render(language);
    match value {
        Value::Stack(_) => one_line(&text.lines().take(3).collect::<Vec<_>>().join(" < ")),
        Value::Name(_) => one_line(&shortened(&text, LONGEST_NAME)),
        _ => one_line(&text),
    }
}
