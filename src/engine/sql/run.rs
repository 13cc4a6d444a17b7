//! Runs one query on a connection of its own, and words its failures.

use std::borrow::Cow;

use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, Row, Rows};

use super::{SqlConsole, databases, virtual_table};
use crate::source::Sandbox;
use crate::source::limits::SQL_MEMORY_BYTES;
use crate::text::{Text, Value, text};

impl SqlConsole {
    /// What `read` makes of the column names and the rows, and the paths of the databases that were read.
    pub(super) fn run<T>(
        &self,
        query: &str,
        read: impl FnOnce(Vec<String>, Rows<'_>) -> rusqlite::Result<T>,
    ) -> Result<(T, Vec<String>), Box<Text>> {
        let mut sandbox = Sandbox::new(self.databases.first().and_then(|database| database.guarded().ok()))
            .map_err(|error| self.explain(&error))?;
        let attached = databases::attach(&self.databases, query, &mut sandbox)?;
        let ready = virtual_table::register(sandbox.connection(), &self.ranks)
            .and_then(|()| sandbox.seal(self.time_limit));
        let result = ready.and_then(|()| {
            let mut statement = sandbox.connection().prepare(query)?;
            if statement.column_count() == 0 || !statement.readonly() {
                return Err(rusqlite::Error::InvalidQuery);
            }
            let columns = statement.column_names().map(str::to_owned).collect();
            read(columns, statement.query([])?)
        });
        let result = result.map_err(|error| {
            sandbox.read_error().map_or_else(|| self.explain(&error), |cause| cause.text())
        })?;
        let names: Vec<&str> = attached.iter().map(|database| database.name.as_str()).collect();
        let used = sandbox.schemas_read(&names);
        let used = attached.iter().filter(|database| used.contains(&database.name));
        Ok((result, used.map(|database| database.file.path().to_owned()).collect()))
    }

    fn explain(&self, error: &rusqlite::Error) -> Text {
        let (code, message) = match error {
            rusqlite::Error::SqlInputError { error, msg, .. } => (Some(error.code), msg.clone()),
            other => (other.sqlite_error_code(), other.to_string()),
        };
        match (code, error) {
            (_, rusqlite::Error::MultipleStatement) => text!("sql.one-statement"),
            (Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly), _) => {
                text!("sql.read-only")
            }
            (_, rusqlite::Error::InvalidQuery) => text!("sql.read-only"),
            (Some(ErrorCode::OperationInterrupted), _) => {
                text!("sql.too-slow", limit = Value::Duration(self.time_limit.as_secs_f64() * 1e6))
            }
            (Some(ErrorCode::OutOfMemory), _) => {
                text!("sql.out-of-memory", limit = Value::Bytes(SQL_MEMORY_BYTES as u64))
            }
            _ => text!("sql.failed", cause = Value::Secret(message)),
        }
    }
}

pub(super) fn cells<'a>(row: &'a Row<'_>, count: usize) -> rusqlite::Result<Vec<ValueRef<'a>>> {
    (0..count).map(|index| row.get_ref(index)).collect()
}

pub(super) fn cell_text(cell: ValueRef<'_>) -> Option<Cow<'_, str>> {
    Some(match cell {
        ValueRef::Null => return None,
        ValueRef::Integer(value) => value.to_string().into(),
        // Fifteen digits, as the sqlite3 shell prints: the rest is the noise of summing.
        ValueRef::Real(value) if value.abs() < 1e12 => {
            format!("{value:.14e}").parse().unwrap_or(value).to_string().into()
        }
        ValueRef::Real(value) => value.to_string().into(),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes),
        ValueRef::Blob(bytes) => bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>().into(),
    })
}
