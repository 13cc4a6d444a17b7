//! A connection for a user's own queries. It can read the input's databases and do nothing else.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};

use super::connection::{connect, explain, harden};
use super::schema::quote;
use super::vfs::{self, Mount, VFS_NAME};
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

/// The schema, where it is known, and the table.
type TableName = (Option<String>, String);

/// Says which of a database's tables no query may read.
pub(crate) type Withholding = Option<fn(&str) -> bool>;

pub(crate) struct Sandbox {
    // Declared before the mounts, so that it closes first.
    connection: Connection,
    mounts: Vec<Mount>,
    tables_read: Arc<Mutex<BTreeSet<TableName>>>,
}

impl Sandbox {
    /// With `main` as the database that `sqlite_schema` describes, if it can be opened.
    pub(crate) fn new(main: Option<(&InputFile, Withholding)>) -> rusqlite::Result<Self> {
        let open = |(file, withholding)| {
            let mount = Mount::new(file).ok()?;
            withhold(&mount, withholding).ok()?;
            let connection = connect(&mount, mount.header.truncated).ok()?;
            connection.prepare("SELECT 1 FROM sqlite_schema").ok()?;
            Some((connection, vec![mount]))
        };
        let (connection, mounts) = match main.and_then(open) {
            Some(opened) => opened,
            None => (Self::empty_database()?, Vec::new()),
        };
        connection.execute_batch(&format!("PRAGMA hard_heap_limit = {SQL_MEMORY_BYTES}"))?;
        Ok(Self { connection, mounts, tables_read: Arc::default() })
    }

    fn empty_database() -> rusqlite::Result<Connection> {
        vfs::register();
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags_and_vfs(":memory:", flags, VFS_NAME)?;
        harden(&connection)?;
        Ok(connection)
    }

    pub(crate) fn connection(&self) -> &Connection {
        &self.connection
    }

    pub(crate) fn attach(
        &mut self,
        schema: &str,
        file: &InputFile,
        withholding: Withholding,
    ) -> Result<(), SourceError> {
        let mount = Mount::new(file)?;
        let attach = || {
            withhold(&mount, withholding)?;
            if mount.header.truncated {
                self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
            }
            self.connection.execute("ATTACH ?1 AS ?2", [mount.name.as_str(), schema])
        };
        attach().map_err(|error| explain(&mount, &error))?;
        self.mounts.push(mount);
        Ok(())
    }

    /// Adds a table of ids and values, which hides any of that name in the input's databases.
    pub(crate) fn add_strings(&self, table: &str, rows: &[(i64, String)]) -> rusqlite::Result<()> {
        let table = quote(table);
        self.connection
            .execute_batch(&format!("CREATE TEMP TABLE {table} (id INTEGER PRIMARY KEY, value TEXT)"))?;
        let mut insert = self.connection.prepare(&format!("INSERT INTO temp.{table} VALUES (?1, ?2)"))?;
        rows.iter().try_for_each(|(id, value)| insert.execute((id, value)).map(drop))
    }

    /// From here on only reading is allowed, and only for `time_limit`.
    pub(crate) fn seal(&mut self, time_limit: Duration) -> rusqlite::Result<()> {
        self.connection.execute_batch("PRAGMA query_only = ON")?;
        self.connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        self.connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, VALUE_BYTES as i32)?;
        let tables_read = self.tables_read.clone();
        self.connection.authorizer(Some(move |context: AuthContext<'_>| {
            if let AuthAction::Read { table_name, .. } = context.action {
                vfs::lock(&tables_read).insert((
                    context.database_name.map(str::to_lowercase).filter(|schema| schema != "main"),
                    table_name.to_owned(),
                ));
            }
            if only_reads(context.action) { Authorization::Allow } else { Authorization::Deny }
        }))?;
        let clock = Clock(Connection::open_in_memory()?);
        let deadline = clock.seconds()? + time_limit.as_secs_f64();
        let is_late = move || clock.seconds().map_or(true, |now| now > deadline);
        self.connection.progress_handler(STEPS_BETWEEN_CLOCK_CHECKS, Some(is_late))
    }

    /// Those of the `attached` schemas, given in order of attaching, that queries have read.
    pub(crate) fn schemas_read(&self, attached: &[&str]) -> BTreeSet<String> {
        let holder = |table: &str| {
            attached.iter().find(|&&schema| self.connection.table_exists(Some(schema), table) == Ok(true))
        };
        let tables = vfs::lock(&self.tables_read).clone();
        tables
            .into_iter()
            .filter_map(|(schema, table)| schema.or_else(|| Some((*holder(&table)?).to_owned())))
            .collect()
    }

    /// The cause behind SQLite's "disk I/O error".
    pub(crate) fn read_error(&self) -> Option<SourceError> {
        self.mounts.iter().find_map(Mount::take_read_error)
    }
}

/// Every read of a table or an index starts at its root page. The authorizer would miss some, such as a join's `USING`.
fn withhold(mount: &Mount, withholding: Withholding) -> rusqlite::Result<()> {
    let Some(is_withheld) = withholding else { return Ok(()) };
    let connection = connect(mount, mount.header.truncated)?;
    let mut roots = connection.prepare("SELECT tbl_name, rootpage FROM sqlite_schema WHERE rootpage > 1")?;
    for root in roots.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))? {
        let (table, page) = root?;
        if is_withheld(&table) {
            mount.withhold(page);
        }
    }
    Ok(())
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
