//! Runs one query on a connection of its own, and words its failures.

use std::borrow::Cow;
use std::ops::ControlFlow;

use rusqlite::ErrorCode;
use rusqlite::types::ValueRef;

use super::{SqlConsole, databases, virtual_table};
use crate::api::Error;
use crate::report::rewrite::translated;
use crate::source::Sandbox;
use crate::source::limits::SQL_MEMORY_BYTES;
use crate::text::{Text, Value, text};

pub(super) struct Outcome {
    pub columns: Vec<String>,
    pub databases: Vec<String>,
}

impl SqlConsole {
    /// Calls `each` with the column names: once without cells as soon as the query has started well, then for each row.
    pub(super) fn run(
        &self,
        query: &str,
        each: impl FnMut(&[String], Option<&[ValueRef<'_>]>) -> ControlFlow<()>,
    ) -> Result<Outcome, Error> {
        self.try_run(query, each).map_err(|problem| translated(Error::from(*problem), self.language))
    }

    fn try_run(
        &self,
        query: &str,
        each: impl FnMut(&[String], Option<&[ValueRef<'_>]>) -> ControlFlow<()>,
    ) -> Result<Outcome, Box<Text>> {
        let mut sandbox = Sandbox::new(self.databases.first().map(|database| &database.file))
            .map_err(|error| self.explain(&error))?;
        let attached = databases::attach(&self.databases, query, &mut sandbox)?;
        let ready = virtual_table::register(sandbox.connection(), &self.ranks)
            .and_then(|()| sandbox.seal(self.time_limit));
        let columns = ready.and_then(|()| rows(&sandbox, query, each));
        let columns = columns.map_err(|error| {
            sandbox.read_error().map_or_else(|| self.explain(&error), |cause| cause.text())
        })?;
        let read =
            sandbox.schemas_read(&attached.iter().map(|database| database.name.as_str()).collect::<Vec<_>>());
        let read = attached.into_iter().filter(|database| read.contains(&database.name));
        Ok(Outcome { columns, databases: read.map(|database| database.file.path().to_owned()).collect() })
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

fn rows(
    sandbox: &Sandbox,
    query: &str,
    mut each: impl FnMut(&[String], Option<&[ValueRef<'_>]>) -> ControlFlow<()>,
) -> rusqlite::Result<Vec<String>> {
    let mut statement = sandbox.connection().prepare(query)?;
    if statement.column_count() == 0 || !statement.readonly() {
        return Err(rusqlite::Error::InvalidQuery);
    }
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let mut rows = statement.query([])?;
    let mut started = false;
    loop {
        let row = rows.next()?;
        if !std::mem::replace(&mut started, true) && each(&columns, None).is_break() {
            break;
        }
        let Some(row) = row else { break };
        let cells =
            (0..columns.len()).map(|index| row.get_ref(index)).collect::<rusqlite::Result<Vec<_>>>()?;
        if each(&columns, Some(&cells)).is_break() {
            break;
        }
    }
    Ok(columns)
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
