//! `STRING_IDS`, which every text column of a rank database points into.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::source::Database;

#[derive(Default)]
pub(super) struct StringTable {
    text: String,
    places: FxHashMap<i64, Range<usize>>,
}

impl StringTable {
    pub fn read(db: &Database) -> Self {
        let mut table = Self::default();
        db.scan("STRING_IDS", &["id", "value"], |row| {
            if let (Some(id), Some(value)) = (row.integer(0), row.text(1))
                && !matches!(&*value, "" | "N/A")
            {
                let start = table.text.len();
                table.text.push_str(&value);
                table.places.insert(id, start..table.text.len());
            }
        });
        table
    }

    /// The strings that `is_wanted` accepts with their ids, as they are stored.
    pub fn select(&self, is_wanted: fn(&str) -> bool) -> Vec<(i64, String)> {
        let mut places: Vec<_> =
            self.places.iter().filter(|&(_, at)| is_wanted(&self.text[at.clone()])).collect();
        places.sort_by_key(|(_, at)| at.start);
        places.into_iter().map(|(&id, at)| (id, self.text[at.clone()].to_owned())).collect()
    }

    /// `None` for an id that is NULL or unknown, or that stands for `N/A`.
    pub fn get(&self, id: impl Into<Option<i64>>) -> Option<&str> {
        self.text.get(self.places.get(&id.into()?)?.clone())
    }
}
