//! A connection for a user's own queries. It can read the input's databases and do nothing else.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};

use super::vfs::{self, Mount, VFS_NAME};
use super::{harden, whole_pages};
use crate::source::limits::{MIB, SQL_MEMORY_BYTES};
use crate::source::{InputFile, SourceError};

const READING_PRAGMAS: [&str; 7] = [
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "foreign_key_list",
    "database_list",
];
const STEPS_BETWEEN_CLOCK_CHECKS: i32 = 2000;
/// One step of a query can copy a value this long, so this also bounds how late the clock is checked.
const VALUE_BYTES: usize = MIB;

pub(crate) struct Sandbox {
    // Declared before the mounts, so that it closes first.
    connection: Connection,
    mounts: Vec<Mount>,
    schemas_read: Arc<Mutex<BTreeSet<String>>>,
}

impl Sandbox {
    pub(crate) fn new() -> rusqlite::Result<Self> {
        vfs::register();
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags_and_vfs(":memory:", flags, VFS_NAME)?;
        harden(&connection)?;
        connection.execute_batch(&format!("PRAGMA hard_heap_limit = {SQL_MEMORY_BYTES}"))?;
        Ok(Self { connection, mounts: Vec::new(), schemas_read: Arc::default() })
    }

    pub(crate) fn connection(&self) -> &Connection {
        &self.connection
    }

    pub(crate) fn attach(&mut self, schema: &str, file: &InputFile) -> Result<(), SourceError> {
        let (size, truncated) = whole_pages(file)?;
        let mount = Mount::new(file, size);
        let attach = || {
            if truncated {
                self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
            }
            self.connection.execute("ATTACH ?1 AS ?2", [mount.name(), schema])
        };
        attach().map_err(|error| super::explain(&mount, truncated, &error))?;
        self.mounts.push(mount);
        Ok(())
    }

    /// From here on only reading is allowed, and only for `time_limit`.
    pub(crate) fn seal(&mut self, time_limit: Duration) -> rusqlite::Result<()> {
        self.connection.execute_batch("PRAGMA query_only = ON")?;
        self.connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        self.connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, VALUE_BYTES as i32)?;
        let schemas_read = self.schemas_read.clone();
        self.connection.authorizer(Some(move |context: AuthContext<'_>| {
            if let Some(schema) = context.database_name {
                vfs::lock(&schemas_read).insert(schema.to_owned());
            }
            if only_reads(context.action) { Authorization::Allow } else { Authorization::Deny }
        }))?;
        let clock = Clock(Connection::open_in_memory()?);
        let deadline = clock.seconds()? + time_limit.as_secs_f64();
        let is_late = move || clock.seconds().map_or(true, |now| now > deadline);
        self.connection.progress_handler(STEPS_BETWEEN_CLOCK_CHECKS, Some(is_late))
    }

    /// Whether a query has named this schema or a table in it.
    pub(crate) fn has_read(&self, schema: &str) -> bool {
        vfs::lock(&self.schemas_read).iter().any(|read| read.eq_ignore_ascii_case(schema))
    }

    /// The cause behind SQLite's "disk I/O error".
    pub(crate) fn read_error(&self) -> Option<SourceError> {
        self.mounts.iter().find_map(Mount::take_read_error)
    }
}

fn only_reads(action: AuthAction<'_>) -> bool {
    match action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => {
            !matches!(function_name, "load_extension" | "fts3_tokenizer")
        }
        AuthAction::Pragma { pragma_name, .. } => {
            READING_PRAGMAS.iter().any(|name| name.eq_ignore_ascii_case(pragma_name))
        }
        _ => false,
    }
}

/// The standard library has no clock in a browser, and SQLite has one everywhere.
struct Clock(Connection);

impl Clock {
    fn seconds(&self) -> rusqlite::Result<f64> {
        self.0.prepare_cached("SELECT unixepoch('subsec')")?.query_row([], |row| row.get(0))
    }
}
