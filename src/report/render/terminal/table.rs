//! Fits a table into a terminal: as columns where they stay legible, else one cell a line.

use unicode_width::UnicodeWidthStr;

use super::wrap::{hanging, pad, wrap};
use crate::report::render::columns::{ShownColumn, shown_columns};
use crate::report::render::inline::one_line;
use crate::text::{Language, Table, Value};

/// Text that is wrapped tighter than this cannot be read.
const NARROWEST: usize = 12;
const GAP: usize = 2;

pub(super) fn lines(table: &Table, language: Language, width: usize) -> Vec<String> {
    let columns = shown_columns(table, language);
    if columns.is_empty() {
        return Vec::new();
    }
    let mut lines = wrap(&one_line(&table.title.render(language)), width);
    let Some(widths) = fitted(&columns, width) else {
        lines.extend((0..table.rows.len()).flat_map(|row| record(&columns, row, width)));
        return lines;
    };
    let row_lines = |cells: Vec<&str>| {
        let wrapped: Vec<Vec<String>> =
            cells.iter().zip(&widths).map(|(cell, &width)| wrap(cell, width)).collect();
        let line = |depth: usize| {
            let padded = (0..columns.len()).map(|at| {
                pad(wrapped[at].get(depth).map_or("", String::as_str), widths[at], columns[at].numeric)
            });
            format!("  {}", padded.collect::<Vec<_>>().join("  ")).trim_end().to_owned()
        };
        (0..wrapped.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect::<Vec<_>>()
    };
    lines.extend(row_lines(columns.iter().map(|column| column.title.as_str()).collect()));
    lines.push(widths.iter().map(|&width| format!("  {}", "-".repeat(width))).collect());
    for row in 0..table.rows.len() {
        lines.extend(row_lines(columns.iter().map(|column| column.cells[row].1.as_str()).collect()));
    }
    lines
}

/// Headings wrap first, then the widest columns of text. Figures never do.
fn fitted(columns: &[ShownColumn], width: usize) -> Option<Vec<usize>> {
    let of_cells =
        |column: &ShownColumn| column.cells.iter().map(|(_, cell)| cell.width()).max().unwrap_or(0);
    let longest_word = |title: &str| title.split(' ').map(UnicodeWidthStr::width).max().unwrap_or(0);
    let fits = |widths: &[usize]| widths.iter().map(|own| own + GAP).sum::<usize>() <= width;
    let natural: Vec<usize> =
        columns.iter().map(|column| of_cells(column).max(column.title.width())).collect();
    if fits(&natural) {
        return Some(natural);
    }
    let at_most = |most: usize| -> Vec<usize> {
        let own = |column: &ShownColumn| {
            let cells = if column.numeric { of_cells(column) } else { of_cells(column).min(most) };
            cells.max(longest_word(&column.title).min(most))
        };
        columns.iter().map(own).collect()
    };
    (NARROWEST..width).rev().map(at_most).find(|widths| fits(widths))
}

fn record(columns: &[ShownColumn], row: usize, width: usize) -> Vec<String> {
    let known = columns.iter().filter(|column| *column.cells[row].0 != Value::Unknown);
    let cell = |(at, column): (usize, &ShownColumn)| {
        let text = format!("{}: {}", column.title, column.cells[row].1);
        hanging(&text, [if at == 0 { "- " } else { "  " }, "    "], width)
    };
    known.enumerate().flat_map(cell).collect()
}
