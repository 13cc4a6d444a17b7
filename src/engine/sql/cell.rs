//! One value of a result that is held.

use std::cmp::Ordering;

use rusqlite::types::ValueRef;

use super::cut;
use super::run::cell_text;

pub(super) enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Text(Box<str>),
}

impl Cell {
    pub fn of(value: ValueRef<'_>) -> Self {
        match value {
            ValueRef::Integer(number) => Self::Integer(number),
            ValueRef::Real(number) => Self::Real(number),
            other => cell_text(other).map_or(Self::Null, |text| Self::Text(cut(&text).into())),
        }
    }

    pub fn value(&self) -> ValueRef<'_> {
        match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Real(number) => ValueRef::Real(*number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
        }
    }

    /// Numbers come before text. The whole part tells apart times in nanoseconds, which are equal as floats.
    fn key(&self) -> Option<(Option<&str>, f64, i64)> {
        match self {
            Self::Null => None,
            Self::Integer(number) => Some((None, *number as f64, *number)),
            Self::Real(number) => Some((None, *number, *number as i64)),
            Self::Text(text) => Some((Some(text), 0.0, 0)),
        }
    }

    pub fn compare(&self, other: &Self, descending: bool) -> Ordering {
        match (self.key(), other.key()) {
            // SQLite stores no NaN.
            (Some(a), Some(b)) if descending => b.partial_cmp(&a).unwrap_or(Ordering::Equal),
            (Some(a), Some(b)) => a.partial_cmp(&b).unwrap_or(Ordering::Equal),
            (a, b) => a.is_none().cmp(&b.is_none()),
        }
    }
}
