//! The cells of one row as text, numbers and times.

use csv::StringRecord;

use super::notation::Notation;
use crate::source::number::{self, Timestamp};

/// A column of a table, or one that the table lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Column(pub(super) usize);

impl Column {
    pub(crate) const ABSENT: Self = Self(usize::MAX);

    pub(crate) fn is_present(self) -> bool {
        self != Self::ABSENT
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(super) record: &'a StringRecord,
    pub(super) notation: &'a Notation,
}

impl<'a> Row<'a> {
    /// The trimmed cell. None when it is empty or says `N/A`.
    pub(crate) fn text(&self, column: Column) -> Option<&'a str> {
        let cell = self.record.get(column.0)?.trim().trim_end_matches('\0');
        (!matches!(cell, "" | "N/A" | "n/a" | "#N/A" | "NA" | "NULL" | "nan" | "NaN")).then_some(cell)
    }

    pub(crate) fn float(&self, column: Column) -> Option<f64> {
        self.number(column, number::float)
    }

    pub(crate) fn integer(&self, column: Column) -> Option<i64> {
        self.number(column, number::integer)
    }

    /// A duration in decimal microseconds, as nanoseconds.
    pub(crate) fn micros_as_ns(&self, column: Column) -> Option<i64> {
        self.number(column, number::nanoseconds)
    }

    /// A point in time in decimal microseconds.
    pub(crate) fn timestamp(&self, column: Column) -> Timestamp {
        self.number(column, number::timestamp).unwrap_or(Timestamp::Missing)
    }

    /// Rows of one table that give the same `key` have the same cells in `columns`.
    pub(crate) fn write_key(&self, columns: impl IntoIterator<Item = Column>, key: &mut Vec<u8>) {
        const NEVER_IN_UTF8: u8 = 0xFF;
        key.clear();
        for column in columns {
            key.extend_from_slice(self.record.get(column.0).unwrap_or_default().as_bytes());
            key.push(NEVER_IN_UTF8);
        }
    }

    fn number<T>(&self, column: Column, parse: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
        self.notation.read(column.0, self.record.get(column.0)?, parse)
    }
}
