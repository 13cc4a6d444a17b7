//! Databases that hold the profiled job's environment, command line or output, and so its tokens and keys.

use super::{nsight, rocprof};
use crate::source::Database;

/// What the SQL console keeps back of one kind of database.
pub(crate) struct Secrets {
    pub(super) is_in: fn(&Database) -> bool,
    pub is_withheld: fn(&str) -> bool,
    pub strings: Option<PublicStrings>,
}

/// A withheld table of strings that the other tables need.
pub(crate) struct PublicStrings {
    pub table: &'static str,
    /// The ids and values of those of its rows that name an event.
    pub rows: fn(&Database) -> Vec<(i64, String)>,
}

impl Secrets {
    /// By content, so that it holds for a file of another capture or a damaged one too.
    pub fn of(db: &Database) -> Option<&'static Self> {
        [&nsight::SECRETS, &rocprof::SECRETS].into_iter().find(|secrets| (secrets.is_in)(db))
    }

    /// Whether a query can name the table.
    pub fn is_listed(&self, table: &str) -> bool {
        !(self.is_withheld)(table) || self.strings.as_ref().is_some_and(|strings| strings.table == table)
    }
}
