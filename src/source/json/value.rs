//! A JSON value that is parsed only as far as it is looked at.

use std::borrow::Cow;
use std::iter;

use super::syntax::{Cursor, Fault, Parent};
use super::unescape::unescape;
use crate::source::number;

/// The text of one value. Asking for the wrong type gives `None` or nothing to iterate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Json<'a>(pub(super) &'a str);

impl<'a> Json<'a> {
    /// JSON held in a string, such as a database cell.
    pub(crate) fn parse(text: &'a str) -> Self {
        Self(text.trim())
    }

    /// The value as written. Equal text means an equal value, so it can be the key of a cache.
    pub(crate) fn raw(self) -> &'a str {
        self.0
    }

    pub(crate) fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub(crate) fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    /// A string, borrowed unless it has escapes.
    pub(crate) fn as_str(self) -> Option<Cow<'a, str>> {
        self.quoted().map(unescape)
    }

    /// An integer, written as a number or inside a string.
    pub(crate) fn as_i64(self) -> Option<i64> {
        number::integer(self.scalar().as_bytes())
    }

    /// A finite number, written as a number or inside a string.
    pub(crate) fn as_f64(self) -> Option<f64> {
        number::float(self.scalar().as_bytes())
    }

    /// Decimal microseconds, written as a number or inside a string, as exact nanoseconds.
    pub(crate) fn micros_as_ns(self) -> Option<i64> {
        number::micros_to_ns(self.scalar())
    }

    fn quoted(self) -> Option<&'a str> {
        self.0.strip_prefix('"')?.strip_suffix('"')
    }

    fn scalar(self) -> &'a str {
        self.quoted().map_or(self.0, str::trim_ascii)
    }

    /// One member of an object. Each call scans, so for several keys go through [`Self::members`] once.
    pub(crate) fn get(self, key: &str) -> Option<Json<'a>> {
        self.members().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// An object's keys, as written, and values.
    pub(crate) fn members(self) -> impl Iterator<Item = (&'a str, Json<'a>)> {
        let mut cursor = self.is_object().then(|| Cursor::new(self.0.as_bytes(), 1));
        iter::from_fn(move || {
            let key = cursor.as_mut()?.next_key().ok()??;
            Some((self.0.get(key)?, self.child(&mut cursor, Parent::Object)?))
        })
    }

    /// An array's items.
    pub(crate) fn items(self) -> impl Iterator<Item = Json<'a>> {
        let mut cursor = self.is_array().then(|| Cursor::new(self.0.as_bytes(), 1));
        iter::from_fn(move || {
            cursor.as_mut()?.next_item().ok()?.then(|| self.child(&mut cursor, Parent::Array))?
        })
    }

    /// The value at the cursor. A container that is cut off or broken yields its good part, and is the last.
    fn child(self, slot: &mut Option<Cursor<'a>>, parent: Parent) -> Option<Json<'a>> {
        let mut cursor = slot.take()?;
        let first = cursor.peek().ok()?;
        let start = cursor.at;
        match cursor.value(parent, 0) {
            Ok(extent) => {
                *slot = Some(cursor);
                self.0.get(extent).map(Json)
            }
            Err(Fault::Incomplete | Fault::Broken) if matches!(first, b'{' | b'[') => {
                self.0.get(start..).map(Json)
            }
            Err(_) => None,
        }
    }
}
