//! The values of one database row, converted whatever type the writer stored them as.

use std::borrow::Cow;

use rusqlite::types::ValueRef;

use super::visit::Argument;
use crate::source::{encoding, number};

/// Columns are numbered as they were listed for the scan. NULL and absent columns read as `None`.
pub(crate) struct DbRow<'a>(pub(super) &'a [Argument]);

impl DbRow<'_> {
    #[inline]
    pub(crate) fn integer(&self, column: usize) -> Option<i64> {
        match self.0.get(column)?.value() {
            ValueRef::Integer(value) => Some(value),
            ValueRef::Real(value) => (value.abs() < i64::MAX as f64).then(|| value.round() as i64),
            ValueRef::Text(text) => number::integer(text.trim_ascii()),
            ValueRef::Null | ValueRef::Blob(_) => None,
        }
    }

    #[inline]
    pub(crate) fn float(&self, column: usize) -> Option<f64> {
        match self.0.get(column)?.value() {
            ValueRef::Integer(value) => Some(value as f64),
            ValueRef::Real(value) => value.is_finite().then_some(value),
            ValueRef::Text(text) => number::float(text.trim_ascii()),
            ValueRef::Null | ValueRef::Blob(_) => None,
        }
    }

    /// Text as stored, `N/A` included. A number is written out.
    pub(crate) fn text(&self, column: usize) -> Option<Cow<'_, str>> {
        text(self.0.get(column)?.value())
    }
}

pub(super) fn text(value: ValueRef<'_>) -> Option<Cow<'_, str>> {
    match value {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(encoding::decode(bytes)),
        ValueRef::Integer(value) => Some(value.to_string().into()),
        ValueRef::Real(value) => Some(value.to_string().into()),
        ValueRef::Null => None,
    }
}
