//! SQLite databases, read in place and never written. SQLite reads the schema, and [`tree`] the rows.

mod header;
mod record;
mod row;
mod sandbox;
mod schema;
mod tree;
mod vfs;

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use self::header::Header;
use self::record::Fields;
pub(crate) use self::row::{DbRow, Integers};
pub(crate) use self::sandbox::Sandbox;
use self::schema::{Columns, Listed, list_tables};
use self::tree::{Tree, Visitor};
use self::vfs::{CACHED_BLOCKS, Mount, VFS_NAME};
use super::cache::BlockCache;
use super::limits::{RECORD_BYTES, ROWS, RowBudget};
use super::{Damage, InputFile, SourceError};

pub(super) const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
/// No row takes less room, so a table with more rows than this allows has pages that refer to each other.
const SMALLEST_ROW_BYTES: u64 = 4;

pub(crate) struct Database {
    // Declared before the mount, so that it closes first.
    connection: Connection,
    mount: Mount,
    file: InputFile,
    header: Header,
    /// Views and virtual tables among them can run without end, so they are never read.
    listed: Vec<Listed>,
    /// Empty while a scan has it.
    cache: Cell<Option<BlockCache>>,
    damage: RefCell<Damage>,
}

impl Database {
    pub(crate) fn open(file: &InputFile) -> Result<Self, SourceError> {
        let header = Header::read(file)?;
        let mount = Mount::new(file, header.size());
        let open = |lenient| connect(&mount, lenient).and_then(|db| Ok((list_tables(&db, lenient)?, db)));
        let mut damage = Damage::default();
        let (listed, connection) = open(false).or_else(|error| {
            let cause = explain(&mount, header.truncated, &error);
            damage.stop(cause.clone());
            open(true).ok().filter(|(listed, _)| !listed.is_empty()).ok_or(cause)
        })?;
        let (file, cache, damage) = (file.clone(), Cell::default(), RefCell::new(damage));
        Ok(Self { connection, mount, file, header, listed, cache, damage })
    }

    /// The stored tables, by name.
    pub(crate) fn tables(&self) -> impl Iterator<Item = &String> {
        self.listed.iter().filter(|table| table.root.is_some()).map(|table| &table.name)
    }

    pub(crate) fn has_table(&self, table: &str) -> bool {
        self.root(table).is_some()
    }

    fn root(&self, table: &str) -> Option<u32> {
        self.listed
            .iter()
            .filter(|listed| listed.name.eq_ignore_ascii_case(table))
            .find_map(|listed| listed.root)
    }

    /// Empty when there is no such table, or its definition cannot be read.
    pub(crate) fn columns(&self, table: &str) -> Vec<String> {
        self.root(table).and_then(|_| Columns::of(&self.connection, table).ok()).unwrap_or_default().names
    }

    /// About how many rows a table has, to make room for them. 0 in a small file, where asking costs more.
    pub(crate) fn expected_rows(&self, table: &str) -> usize {
        const LARGE_BYTES: u64 = 64 << 20;
        /// A row of a table that is worth making room for takes at least this much of the file.
        const ROW_BYTES: u64 = 32;
        let root = self.root(table).filter(|_| self.header.size() >= LARGE_BYTES);
        let rows = root.and_then(|root| self.with_tree(|tree| tree.estimate(root)));
        rows.unwrap_or(0).min(self.header.size() / ROW_BYTES).min(ROWS + 1) as usize
    }

    /// Refuses at once what a scan would refuse only at the row limit. The table's ids must have no large gaps.
    pub(crate) fn admit(&self, table: &str) -> Result<(), SourceError> {
        if self.expected_rows(table) as u64 > ROWS {
            Err(SourceError::TooManyRows { limit: ROWS })
        } else {
            Ok(())
        }
    }

    /// Calls `each` for every row in stored order. A column is a name in any case, or several as in
    /// `"blockNum|blockDim"`, of which the first that the table has is taken.
    pub(crate) fn scan(&self, table: &str, columns: &[&str], mut each: impl FnMut(&DbRow<'_>)) {
        let mut rows = RowBudget::new(ROWS);
        self.visit(table, columns, &mut |row| match rows.admit(|| 1.0) {
            Ok(()) => {
                each(row);
                ControlFlow::Continue(())
            }
            Err(cause) => {
                self.stop(cause);
                ControlFlow::Break(())
            }
        });
    }

    /// As [`Self::scan`], but `each` can end it early. The row limit is then up to `each` as well.
    pub(crate) fn visit(&self, table: &str, wanted: &[&str], each: Visitor) {
        let Some(root) = self.root(table) else {
            if self.listed.iter().any(|listed| listed.name.eq_ignore_ascii_case(table)) {
                self.stop(SourceError::View { table: table.to_owned() });
            }
            return;
        };
        let explained = |error| explain(&self.mount, self.header.truncated, &error);
        let outcome = Columns::of(&self.connection, table).map_err(explained).and_then(|columns| {
            let places: Vec<Option<usize>> = wanted.iter().map(|names| columns.find(names)).collect();
            let mut fields = Fields::new(&places, columns.id);
            if columns.needs_sqlite || columns.names.is_empty() || self.header.is_utf16 {
                return self.select(table, &columns, &mut fields, each).map_err(explained);
            }
            self.with_tree(|tree| tree.walk(root, &mut fields, each))
        });
        match outcome {
            Ok(()) => {}
            Err(SourceError::CorruptDatabase) if self.header.truncated => self.stop(SourceError::Truncated),
            Err(cause) => self.stop(cause),
        }
    }

    fn with_tree<T>(&self, read: impl FnOnce(&mut Tree) -> T) -> T {
        let mut cache =
            self.cache.take().unwrap_or_else(|| BlockCache::new(self.file.clone(), CACHED_BLOCKS));
        let result = read(&mut Tree::new(&self.header, &mut cache));
        self.cache.set(Some(cache));
        result
    }

    /// The slow way through a table, which knows every way of storing one.
    fn select(
        &self,
        table: &str,
        columns: &Columns,
        fields: &mut Fields,
        each: Visitor,
    ) -> rusqlite::Result<()> {
        let names: String = columns.names.iter().map(|name| quote(name) + ",").collect();
        let mut statement =
            self.connection.prepare(&format!("SELECT {names} 1 FROM {} NOT INDEXED", quote(table)))?;
        let (mut rows, mut record) = (statement.raw_query(), Vec::new());
        for _ in 0..self.header.size() / SMALLEST_ROW_BYTES {
            let Some(row) = rows.next()? else { return Ok(()) };
            let values = (0..columns.names.len()).map(|column| row.get_ref(column).unwrap_or(ValueRef::Null));
            if each(&fields.store(values, &mut record)).is_break() {
                return Ok(());
            }
        }
        self.stop(SourceError::CorruptDatabase);
        Ok(())
    }

    #[cold]
    fn stop(&self, cause: SourceError) {
        self.damage.borrow_mut().stop(cause);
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

fn explain(mount: &Mount, truncated: bool, error: &rusqlite::Error) -> SourceError {
    mount.take_read_error().unwrap_or(match error.sqlite_error_code() {
        Some(ErrorCode::TooBig) => SourceError::RecordTooLarge,
        _ if truncated => SourceError::Truncated,
        _ => SourceError::CorruptDatabase,
    })
}
