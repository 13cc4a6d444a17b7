//! The values of one database row, converted whatever type the writer stored them as.

use std::borrow::Cow;

use encoding_rs::UTF_8;
use rusqlite::types::ValueRef;

use crate::source::number;

/// Columns are numbered as they were listed for the scan. NULL and absent columns read as `None`.
pub(crate) struct DbRow<'a>(pub(super) &'a rusqlite::Row<'a>);

impl DbRow<'_> {
    /// Neighbouring columns.
    pub(crate) fn integers<const N: usize>(&self, first: usize) -> [Option<i64>; N] {
        std::array::from_fn(|index| self.integer(first + index))
    }

    pub(crate) fn integer(&self, column: usize) -> Option<i64> {
        match self.0.get_ref(column).ok()? {
            ValueRef::Integer(value) => Some(value),
            ValueRef::Real(value) => (value.abs() < i64::MAX as f64).then(|| value.round() as i64),
            ValueRef::Text(digits) => number::integer(digits.trim_ascii()),
            ValueRef::Null | ValueRef::Blob(_) => None,
        }
    }

    pub(crate) fn float(&self, column: usize) -> Option<f64> {
        match self.0.get_ref(column).ok()? {
            ValueRef::Integer(value) => Some(value as f64),
            ValueRef::Real(value) => value.is_finite().then_some(value),
            ValueRef::Text(digits) => number::float(digits.trim_ascii()),
            ValueRef::Null | ValueRef::Blob(_) => None,
        }
    }

    pub(crate) fn bytes(&self, column: usize) -> Option<&[u8]> {
        self.0.get_ref(column).ok()?.as_bytes().ok()
    }

    /// Text as stored, `N/A` included. A number is written out.
    pub(crate) fn text(&self, column: usize) -> Option<Cow<'_, str>> {
        match self.0.get_ref(column).ok()? {
            ValueRef::Integer(value) => Some(value.to_string().into()),
            ValueRef::Real(value) => Some(value.to_string().into()),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(UTF_8.decode_without_bom_handling(bytes).0),
            ValueRef::Null => None,
        }
    }
}
