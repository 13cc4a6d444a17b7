//! Opens a connection to an input file, and turns SQLite's errors into ours.

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::vfs::{Mount, VFS_NAME};
use crate::source::SourceError;
use crate::source::limits::RECORD_BYTES;

pub(super) fn connect(mount: &Mount, lenient: bool) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags_and_vfs(&mount.name, flags, VFS_NAME)?;
    harden(&connection)?;
    // This makes SQLite overlook missing pages until it needs one, and the tables that it cannot list.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, lenient)?;
    Ok(connection)
}

/// Settings for an untrusted database.
pub(super) fn harden(connection: &Connection) -> rusqlite::Result<()> {
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, RECORD_BYTES as i32)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    connection.execute_batch("PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY")
}

pub(super) fn explain(mount: &Mount, error: &rusqlite::Error) -> SourceError {
    mount.take_read_error().unwrap_or(match error.sqlite_error_code() {
        Some(ErrorCode::TooBig) => SourceError::RecordTooLarge,
        _ if mount.header.truncated => SourceError::Truncated,
        _ => SourceError::CorruptDatabase,
    })
}
