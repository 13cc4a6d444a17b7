//! `STRING_IDS`, which every text column of a rank database points into, and the `ENUM_*` tables.

use rustc_hash::FxHashMap;

use crate::source::Database;

pub(in crate::import::ascend) struct StringTable(pub FxHashMap<i64, Box<str>>);

impl StringTable {
    pub fn read(db: &Database) -> Self {
        Self(enumeration(db, "STRING_IDS", |text| (!matches!(text, "" | "N/A")).then(|| text.into())))
    }

    /// `None` for an id that is NULL or unknown, or that stands for `N/A`.
    pub fn get(&self, id: impl Into<Option<i64>>) -> Option<&str> {
        Some(self.0.get(&id.into()?)?)
    }
}

/// What each id of `table` means, going by its text. Ids moved between versions, so none is assumed.
pub(in crate::import::ascend) fn enumeration<T>(
    db: &Database,
    table: &str,
    meaning: impl Fn(&str) -> Option<T>,
) -> FxHashMap<i64, T> {
    let mut values = FxHashMap::default();
    db.scan(table, &["id", "name|value"], |row| {
        values.extend(row.integer(0).zip(row.text(1).and_then(|text| meaning(&text))));
    });
    values
}
