//! How much room the columns of a long table ask for, of whose rows only a slice is known.

use std::sync::Arc;

use leptos::prelude::*;

use super::rows::{Cell, Slice};
use crate::words::show;

/// A column of text asks for no more room than this.
const MOST_CHARACTERS: usize = 60;

/// The characters of a column's widest cell so far, and for text its percentage of the spare room.
pub(super) type Width = (usize, Option<usize>);

/// They only grow, so that columns stay put while slices come and go.
pub(super) fn widths(slice: Memo<Slice>, classes: Arc<[&'static str]>) -> Memo<Vec<Width>> {
    let width = |cell: &Cell| {
        let text = show(&cell.value);
        text.chars().take(MOST_CHARACTERS).map(|letter| if letter.len_utf8() > 2 { 2 } else { 1 }).sum()
    };
    Memo::new(move |before: Option<&Vec<Width>>| {
        let slice = slice.read();
        let widest = |column: usize| {
            let cells = slice.rows.iter().filter_map(|row| row.cells.get(column));
            cells.map(width).fold(before.map_or(1, |before| before[column].0), usize::max)
        };
        let columns: Vec<_> =
            (0..classes.len()).map(|column| (widest(column), classes[column] == "text")).collect();
        let text: usize = columns.iter().filter(|(_, is_text)| *is_text).map(|(width, _)| width).sum();
        columns.into_iter().map(|(width, is_text)| (width, is_text.then(|| width * 100 / text))).collect()
    })
}
