//! The cells of one row as text, numbers and times. No accessor allocates.

use super::notation::Notation;
use super::record::Record;
use crate::source::number::{self, Decimal, Short, Timestamp};

/// A column of a table, or one that the table lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Column(usize);

impl Column {
    pub(crate) const ABSENT: Self = Self(usize::MAX);

    pub(super) fn at(index: usize) -> Self {
        Self(index)
    }

    pub(crate) fn is_present(self) -> bool {
        self != Self::ABSENT
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    record: &'a Record,
    notation: Notation,
}

impl<'a> Row<'a> {
    pub(super) fn new(record: &'a Record, notation: Notation) -> Self {
        Self { record, notation }
    }

    /// The trimmed cell. None when it is empty or says `N/A`.
    #[inline]
    pub(crate) fn text(&self, column: Column) -> Option<&'a str> {
        let cell = self.record.cell(column.0);
        // Most cells have nothing to trim, and telling so needs no decoding.
        let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        let is_tight = is_plain(cell.as_bytes().first()) && is_plain(cell.as_bytes().last());
        let cell = if is_tight { cell } else { cell.trim().trim_end_matches('\0') };
        (!matches!(cell, "" | "N/A" | "n/a" | "#N/A" | "NA" | "NULL" | "nan" | "NaN")).then_some(cell)
    }

    #[inline(always)]
    fn short_number(&self, column: Column) -> Option<Short> {
        let (word, length) = self.record.last_word(column.0).filter(|_| self.notation != Notation::Comma)?;
        Short::parse(word, length)
    }

    #[inline]
    pub(crate) fn float(&self, column: Column) -> Option<f64> {
        match self.short_number(column) {
            Some(short) => Some(short.float()),
            None => self.number(column, number::float),
        }
    }

    pub(crate) fn integer(&self, column: Column) -> Option<i64> {
        self.short_number(column)
            .and_then(|short| short.scaled(0))
            .or_else(|| self.number(column, number::integer))
    }

    /// A duration in decimal microseconds, as nanoseconds.
    pub(crate) fn micros_as_ns(&self, column: Column) -> Option<i64> {
        let short = self.short_number(column).and_then(|short| short.scaled(3));
        short.or_else(|| self.number(column, |text| Decimal::parse(text)?.scaled(3)))
    }

    /// A point in time in decimal microseconds.
    pub(crate) fn timestamp(&self, column: Column) -> Timestamp {
        self.number(column, number::timestamp).unwrap_or(Timestamp::Missing)
    }

    #[inline(never)]
    fn number<T>(&self, column: Column, parse: fn(&[u8]) -> Option<T>) -> Option<T> {
        if !column.is_present() {
            return None;
        }
        if self.notation != Notation::Comma
            && let Some(value) = parse(self.record.stretch(column.0, column.0).trim_ascii_end())
        {
            return Some(value);
        }
        self.notation.read(self.text(column)?, parse)
    }
}

/// Tells quickly whether rows are alike in some columns.
pub(crate) struct RowKey {
    /// The first and last of each run of neighbouring columns.
    runs: Vec<(usize, usize)>,
}

impl RowKey {
    pub(crate) fn over(columns: impl Iterator<Item = Column>) -> Self {
        let mut columns: Vec<usize> =
            columns.filter(|column| column.is_present()).map(|column| column.0).collect();
        columns.sort_unstable();
        let runs = columns.chunk_by(|one, next| next - one <= 1).map(|run| (run[0], run[run.len() - 1]));
        Self { runs: runs.collect() }
    }

    /// Rows of one table that give the same bytes have the same cells.
    pub(crate) fn write(&self, row: &Row, key: &mut Vec<u8>) {
        key.clear();
        key.push(row.record.is_raw.into());
        for &(first, last) in &self.runs {
            key.extend_from_slice(row.record.stretch(first, last));
            key.push(b'\n');
        }
    }
}
