//! SQLite databases, read in place and never written.

mod row;
mod sandbox;
mod vfs;
mod visit;

use std::cell::RefCell;
use std::ops::ControlFlow;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, OpenFlags};

pub(crate) use self::row::DbRow;
pub(crate) use self::sandbox::Sandbox;
use self::vfs::{Mount, VFS_NAME};
use super::limits::{RECORD_BYTES, RowBudget};
use super::{Damage, InputFile, SourceError};

pub(super) const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
/// No row takes less room, so a table with more rows than this allows has pages that refer to each other.
const SMALLEST_ROW_BYTES: u64 = 4;

/// How a scan ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scanned {
    Absent,
    Whole,
    /// The table is damaged. [`Database::finish`] says how.
    Partial,
}

pub(crate) struct Database {
    // Declared before the mount, so that it closes first.
    connection: Connection,
    mount: Mount,
    tables: Vec<String>,
    /// Views and virtual tables. They can run without end, so they are never read.
    computed_tables: Vec<String>,
    size: u64,
    truncated: bool,
    damage: RefCell<Damage>,
}

impl Database {
    pub(crate) fn open(file: &InputFile) -> Result<Self, SourceError> {
        let (size, truncated) = whole_pages(file)?;
        let mount = Mount::new(file, size);
        let open = |lenient| connect(&mount, lenient).and_then(|db| Ok((list_tables(&db, lenient)?, db)));
        let mut damage = Damage::default();
        let (listed, connection) = open(false).or_else(|error| {
            let cause = explain(&mount, truncated, &error);
            damage.stop(cause.clone());
            open(true).ok().filter(|(listed, _)| !listed.is_empty()).ok_or(cause)
        })?;
        visit::register(&connection);
        let names =
            |stored| listed.iter().filter(|table| table.1 == stored).map(|table| table.0.clone()).collect();
        let (tables, computed_tables, damage) = (names(true), names(false), RefCell::new(damage));
        Ok(Self { connection, mount, tables, computed_tables, size, truncated, damage })
    }

    /// The stored tables, by name.
    pub(crate) fn tables(&self) -> &[String] {
        &self.tables
    }

    pub(crate) fn has_table(&self, table: &str) -> bool {
        self.tables.iter().any(|name| name.eq_ignore_ascii_case(table))
    }

    /// Empty when there is no such table.
    pub(crate) fn columns(&self, table: &str) -> Vec<String> {
        let mut columns = Vec::new();
        if self.has_table(table) {
            // A table whose definition cannot be read has no columns to offer.
            let _ = self.connection.pragma(None, "table_info", table, |row| {
                columns.extend(row::text(row.get_ref(1)?).map(String::from));
                Ok(())
            });
        }
        columns
    }

    /// Calls `each` for every row in stored order. A column is a name in any case, or several as in
    /// `"blockNum|blockDim"`, of which the first that the table has is taken.
    pub(crate) fn scan(&self, table: &str, columns: &[&str], mut each: impl FnMut(&DbRow<'_>)) -> Scanned {
        let mut rows = RowBudget::default();
        let mut refused = None;
        let scanned = self.scan_until(table, columns, |row| {
            refused = rows.admit().err();
            if refused.is_some() {
                return ControlFlow::Break(());
            }
            each(row);
            ControlFlow::Continue(())
        });
        refused.map_or(scanned, |cause| {
            self.damage.borrow_mut().stop(cause);
            Scanned::Partial
        })
    }

    /// As [`Self::scan`], but `each` can end it early. The row limit is then up to `each` as well.
    pub(crate) fn scan_until(
        &self,
        table: &str,
        columns: &[&str],
        mut each: impl FnMut(&DbRow<'_>) -> ControlFlow<()>,
    ) -> Scanned {
        if !self.has_table(table) {
            if self.computed_tables.iter().any(|name| name.eq_ignore_ascii_case(table)) {
                self.damage.borrow_mut().stop(SourceError::View { table: table.to_owned() });
            }
            return Scanned::Absent;
        }
        let mut room = self.size / SMALLEST_ROW_BYTES;
        let mut stops = |row: &DbRow<'_>| {
            room = room.saturating_sub(1);
            room == 0 || each(row).is_break()
        };
        let cause = match visit::rows(&self.connection, &quote(table), &self.pick(table, columns), &mut stops)
        {
            Ok(()) if room > 0 => return Scanned::Whole,
            Ok(()) => SourceError::CorruptDatabase,
            Err(error) => explain(&self.mount, self.truncated, &error),
        };
        self.damage.borrow_mut().stop(cause);
        Scanned::Partial
    }

    /// The SQL for each wanted column.
    fn pick(&self, table: &str, columns: &[&str]) -> Vec<String> {
        let present = self.columns(table);
        let find = |wanted: &str| present.iter().find(|name| name.eq_ignore_ascii_case(wanted));
        let pick =
            |names: &&str| names.split('|').find_map(find).map_or("NULL".to_owned(), |name| quote(name));
        columns.iter().map(pick).collect()
    }

    /// What was wrong with the tables scanned so far.
    pub(crate) fn finish(self) -> Damage {
        self.damage.into_inner()
    }
}

/// A name as an SQL identifier.
fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The length of the file's whole pages, and whether its header promises more.
fn whole_pages(file: &InputFile) -> Result<(u64, bool), SourceError> {
    let head = file.head(512)?;
    if !head.starts_with(SQLITE_MAGIC) {
        return Err(SourceError::placeholder(&head).unwrap_or(SourceError::NotADatabase));
    }
    let field = |range| {
        let bytes: &[u8] = head.get(range).ok_or(SourceError::Truncated)?;
        Ok::<_, SourceError>(bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    };
    let page_bytes = match field(16..18)? {
        1 => 1 << 16,
        bytes if bytes.is_power_of_two() => bytes,
        _ => return Err(SourceError::CorruptDatabase),
    };
    // The page count is valid only when these two counters agree.
    let promised = if field(24..28)? == field(92..96)? { field(28..32)? } else { 0 };
    match file.size() / page_bytes {
        0 => Err(SourceError::Truncated),
        pages => Ok((pages * page_bytes, pages < promised)),
    }
}

fn connect(mount: &Mount, lenient: bool) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags_and_vfs(mount.name(), flags, VFS_NAME)?;
    harden(&connection)?;
    // This makes SQLite overlook missing pages until it needs one, and the tables that it cannot list.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, lenient)?;
    Ok(connection)
}

/// Settings for a database that nobody vouches for.
fn harden(connection: &Connection) -> rusqlite::Result<()> {
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, RECORD_BYTES as i32)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    connection.execute_batch("PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY")
}

/// Each table's name, and whether its rows are stored.
fn list_tables(connection: &Connection, lenient: bool) -> rusqlite::Result<Vec<(String, bool)>> {
    let sql = "SELECT name, rootpage FROM sqlite_schema WHERE type IN ('table', 'view')";
    let mut statement = connection.prepare(sql)?;
    let tables = statement.query_map([], |row| {
        let name = row::text(row.get_ref(0)?).unwrap_or_default().into_owned();
        Ok((name, row.get_ref(1)?.as_i64().is_ok_and(|root_page| root_page > 0)))
    })?;
    let mut tables =
        tables.take_while(|table| table.is_ok() || !lenient).collect::<rusqlite::Result<Vec<_>>>()?;
    tables.sort();
    Ok(tables)
}

fn explain(mount: &Mount, truncated: bool, error: &rusqlite::Error) -> SourceError {
    mount.take_read_error().unwrap_or(match error.sqlite_error_code() {
        Some(ErrorCode::TooBig) => SourceError::RecordTooLarge,
        _ if truncated => SourceError::Truncated,
        _ => SourceError::CorruptDatabase,
    })
}
