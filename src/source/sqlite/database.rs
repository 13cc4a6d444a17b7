//! Scans the tables of one database.

use std::cell::RefCell;
use std::ops::ControlFlow;

use rusqlite::Connection;

use super::connection::{connect, explain};
use super::row::DbRow;
use super::schema::{Listed, column_names, count_rows, list_tables, quote};
use super::vfs::Mount;
use crate::source::budget::RowBudget;
use crate::source::limits::ROWS;
use crate::source::{Damage, InputFile, SourceError};

/// No row takes less room, so a table with more rows than this allows has pages that refer to each other.
const SMALLEST_ROW_BYTES: u64 = 4;

type Visitor<'a> = &'a mut dyn FnMut(&DbRow<'_>) -> ControlFlow<()>;

pub(crate) struct Database {
    // Declared before the mount, so that it closes first.
    pub(super) connection: Connection,
    mount: Mount,
    listed: Vec<Listed>,
    damage: RefCell<Damage>,
}

impl Database {
    pub(crate) fn open(file: &InputFile) -> Result<Self, SourceError> {
        let mount = Mount::new(file)?;
        let open = |lenient| connect(&mount, lenient).and_then(|db| Ok((list_tables(&db, lenient)?, db)));
        let mut damage = Damage::default();
        let (listed, connection) = open(false).or_else(|error| {
            let cause = explain(&mount, &error);
            damage.stop(cause.clone());
            open(true).ok().filter(|(listed, _)| !listed.is_empty()).ok_or(cause)
        })?;
        Ok(Self { connection, mount, listed, damage: RefCell::new(damage) })
    }

    /// The stored tables, by name.
    pub(crate) fn tables(&self) -> impl Iterator<Item = &String> {
        self.listed.iter().filter(|table| table.is_stored).map(|table| &table.name)
    }

    pub(crate) fn has_table(&self, table: &str) -> bool {
        self.stored(table).is_some()
    }

    fn stored(&self, table: &str) -> Option<&Listed> {
        self.listed.iter().find(|listed| listed.is_stored && listed.name.eq_ignore_ascii_case(table))
    }

    /// Empty when there is no such table, or its definition cannot be read.
    pub(crate) fn columns(&self, table: &str) -> Vec<String> {
        self.stored(table).and_then(|_| column_names(&self.connection, table).ok()).unwrap_or_default()
    }

    /// About how many rows a table has, to make room for them. 0 in a small file, where asking costs more.
    pub(crate) fn expected_rows(&self, table: &str) -> usize {
        const LARGE_BYTES: u64 = 64 << 20;
        /// A row of a table that is worth making room for takes at least this much of the file.
        const ROW_BYTES: u64 = 32;
        let Some(listed) = self.stored(table).filter(|_| self.mount.header.size >= LARGE_BYTES) else {
            return 0;
        };
        let rows = listed.rows.get_or_init(|| count_rows(&self.connection, table).unwrap_or(0));
        (self.mount.header.size / ROW_BYTES).min(*rows).min(ROWS + 1) as usize
    }

    /// Refuses at once what a scan would refuse only at the row limit.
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
    pub(crate) fn visit(&self, table: &str, columns: &[&str], each: Visitor) {
        if self.has_table(table) {
            if let Err(error) = self.select(table, columns, each) {
                self.fail(&error);
            }
        } else if self.listed.iter().any(|listed| listed.name.eq_ignore_ascii_case(table)) {
            self.stop(SourceError::View { table: table.to_owned() });
        }
    }

    fn select(&self, table: &str, wanted: &[&str], each: Visitor) -> rusqlite::Result<()> {
        let present = column_names(&self.connection, table)?;
        let column = |names: &str| {
            let has = |name: &&str| present.iter().any(|it| it.eq_ignore_ascii_case(name));
            names.split('|').find(has).map_or("NULL".to_owned(), quote)
        };
        let list = wanted.iter().map(|names| column(names)).reduce(|list, next| list + "," + &next);
        let list = list.as_deref().unwrap_or("NULL");
        // A covering index that a viewer added would change the order.
        let sql = format!("SELECT {list} FROM {} NOT INDEXED", quote(table));
        let mut statement = self.connection.prepare(&sql)?;
        let mut rows = statement.raw_query();
        for _ in 0..self.mount.header.size / SMALLEST_ROW_BYTES {
            let Some(row) = rows.next()? else { return Ok(()) };
            if each(&DbRow(row)).is_break() {
                return Ok(());
            }
        }
        self.stop(SourceError::CorruptDatabase);
        Ok(())
    }

    pub(super) fn fail(&self, error: &rusqlite::Error) {
        self.stop(explain(&self.mount, error));
    }

    fn stop(&self, cause: SourceError) {
        self.damage.borrow_mut().stop(cause);
    }

    /// What was wrong with the tables scanned so far.
    pub(crate) fn finish(self) -> Damage {
        self.damage.into_inner()
    }
}
