//! A table of strings by `id`, of which only those that are asked for are read.

use rusqlite::{OptionalExtension, Statement};
use rustc_hash::FxHashMap;

use super::schema::{is_key, quote};
use super::{Database, DbRow};

pub(crate) struct Texts<'a> {
    db: &'a Database,
    lookup: Option<Statement<'a>>,
    /// All of a table that was copied without its key, where each lookup would be a scan.
    loaded: FxHashMap<i64, String>,
}

impl Database {
    pub(crate) fn texts(&self, table: &str, column: &str) -> Texts<'_> {
        let is_keyed =
            self.columns(table).iter().any(|it| it == column) && is_key(&self.connection, table, "id");
        let sql = format!("SELECT {} FROM {} WHERE id = ?1", quote(column), quote(table));
        let lookup = is_keyed.then(|| self.connection.prepare(&sql).ok()).flatten();
        let mut loaded = FxHashMap::default();
        if lookup.is_none() {
            self.scan(table, &["id", column], |row| {
                loaded.extend(row.integer(0).zip(row.text(1).map(String::from)))
            });
        }
        Texts { db: self, lookup, loaded }
    }
}

impl Texts<'_> {
    pub(crate) fn get(&mut self, id: Option<i64>) -> Option<String> {
        let Some(lookup) = &mut self.lookup else { return self.loaded.get(&id?).cloned() };
        let found = lookup.query_row([id?], |row| Ok(DbRow(row).text(0).map(String::from))).optional();
        found.inspect_err(|error| self.db.fail(error)).ok()??
    }
}
