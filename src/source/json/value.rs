//! A JSON value that is parsed only as far as it is looked at.

use std::borrow::Cow;
use std::iter;

use super::syntax::{Cursor, Fault, Parent};
use crate::source::number;

/// The text of one value. Asking for the wrong type gives `None` or nothing to iterate.
#[derive(Clone, Copy, Debug, Default)]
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

    /// A string, borrowed unless it has escapes. One that is not valid JSON stands as written, since its
    /// writer escaped nothing, as in `torch\nn\module.py`.
    pub(crate) fn as_str(self) -> Option<Cow<'a, str>> {
        let written = self.quoted()?;
        let unescaped = written.contains('\\').then(|| serde_json::from_str(self.0).ok()).flatten();
        Some(unescaped.map_or(Cow::Borrowed(written), Cow::Owned))
    }

    /// An integer, written as a number or inside a string.
    pub(crate) fn as_i64(self) -> Option<i64> {
        number::integer(self.unquoted().as_bytes())
    }

    /// A finite number, written as a number or inside a string.
    pub(crate) fn as_f64(self) -> Option<f64> {
        number::float(self.unquoted().as_bytes())
    }

    /// Decimal microseconds, written as a number or inside a string, as exact nanoseconds.
    pub(crate) fn micros_as_ns(self) -> Option<i64> {
        number::micros_to_ns(self.unquoted())
    }

    fn quoted(self) -> Option<&'a str> {
        self.0.strip_prefix('"')?.strip_suffix('"')
    }

    /// A number or a string as written, for text that needs no escapes.
    pub(crate) fn unquoted(self) -> &'a str {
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

#[test]
fn escapes_are_resolved_unless_one_is_invalid() {
    assert_eq!(Json(r#""a\"b\n\u7b97\ud83d\ude00""#).as_str().unwrap(), "a\"b\n算😀");
    assert_eq!(Json(r#""torch\nn\modules\utils.py""#).as_str().unwrap(), r"torch\nn\modules\utils.py");
}
