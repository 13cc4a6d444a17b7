//! Holds the last query's result, so that scrolling and sorting need not run it again.

use std::cmp::Ordering;

use rusqlite::Rows;

use super::cell::Cell;
use super::run::{cell_text, cells};
use super::{PAGE_BYTES, SqlConsole};
use crate::api::{Error, SqlOrder, SqlPage, SqlSlice};
use crate::source::limits::MIB;

/// Of a larger result the first rows are held: in a sorted one, the first of all its rows.
const MOST_ROWS: usize = 200_000;
const MOST_BYTES: usize = 128 * MIB;

/// With its place in the query's own order, which breaks ties.
type Row = (usize, Box<[Cell]>);

#[derive(Default)]
pub(super) struct Held {
    query: String,
    order: Option<SqlOrder>,
    rows: Vec<Row>,
    bytes: usize,
    /// The first of the rows for which there was no room.
    dropped: Option<Row>,
    /// All but the rows.
    outline: SqlPage,
}

impl SqlConsole {
    /// Up to `limit` rows from row `offset` on, with the whole result in `order`. Long cells are cut.
    #[doc(hidden)]
    pub fn slice(
        &mut self,
        query: &str,
        order: Option<SqlOrder>,
        offset: usize,
        limit: usize,
    ) -> Result<SqlSlice, Error> {
        let serves = |held: &Held| held.query == query && (held.order == order || !held.outline.more);
        let mut held = match self.held.take().filter(serves) {
            Some(held) => held,
            None => {
                let read = self.run(query, |columns, rows| Held::read(columns, rows, order));
                let (held, databases) = read.map_err(|problem| self.error(*problem))?;
                Held { query: query.to_owned(), outline: SqlPage { databases, ..held.outline }, ..held }
            }
        };
        if held.order != order {
            held.order = order;
            held.sort();
        }
        Ok(self.held.insert(held).slice(offset, limit))
    }
}

impl Held {
    fn read(columns: Vec<String>, mut rows: Rows<'_>, order: Option<SqlOrder>) -> rusqlite::Result<Self> {
        let outline = SqlPage { numeric: vec![true; columns.len()], columns, ..SqlPage::default() };
        let (mut held, mut place) = (Self { order, outline, ..Self::default() }, 0);
        // Sorting only now and then keeps the work near that of one sort.
        let slack = if order.is_some() { 1.5 } else { 1.0 };
        while let Some(row) = rows.next()? {
            let row: Row =
                (place, cells(row, held.outline.columns.len())?.into_iter().map(Cell::of).collect());
            for (numeric, cell) in held.outline.numeric.iter_mut().zip(&row.1) {
                *numeric &= !matches!(cell, Cell::Text(_));
            }
            place += 1;
            // It would follow rows that are no longer held.
            if held.dropped.as_ref().is_some_and(|dropped| compare(order, &row, dropped).is_gt()) {
                continue;
            }
            held.bytes += size(&row);
            held.rows.push(row);
            if held.is_over(slack) {
                if order.is_none() {
                    break;
                }
                held.trim();
            }
        }
        held.trim();
        Ok(held)
    }

    fn is_over(&self, times: f64) -> bool {
        self.rows.len() as f64 > MOST_ROWS as f64 * times || self.bytes as f64 > MOST_BYTES as f64 * times
    }

    fn trim(&mut self) {
        self.sort();
        while self.is_over(1.0) {
            self.dropped = self.rows.pop();
            self.bytes -= self.dropped.as_ref().map_or(0, size);
            self.outline.more = true;
        }
    }

    fn sort(&mut self) {
        self.rows.sort_by(|a, b| compare(self.order, a, b));
    }

    fn slice(&self, offset: usize, limit: usize) -> SqlSlice {
        let offset = offset.min(self.rows.len().saturating_sub(limit));
        // Every row of the slice is needed, so in a very wide result each cell gets less.
        let most_chars = PAGE_BYTES / limit.saturating_mul(self.outline.columns.len()).max(1);
        let text = |cell: &Cell| Some(cell_text(cell.value())?.chars().take(most_chars).collect());
        let rows = self.rows[offset..].iter().take(limit).map(|(_, cells)| cells.iter().map(text).collect());
        SqlSlice {
            offset,
            total: self.rows.len(),
            page: SqlPage { rows: rows.collect(), ..self.outline.clone() },
        }
    }
}

fn compare(order: Option<SqlOrder>, a: &Row, b: &Row) -> Ordering {
    let by_column =
        |SqlOrder { column, descending }| Some(a.1.get(column)?.compare(b.1.get(column)?, descending));
    order.and_then(by_column).unwrap_or(Ordering::Equal).then(a.0.cmp(&b.0))
}

fn size((_, cells): &Row) -> usize {
    let text = |cell: &Cell| if let Cell::Text(text) = cell { text.len() } else { 0 };
    size_of_val(&**cells) + cells.iter().map(text).sum::<usize>()
}
