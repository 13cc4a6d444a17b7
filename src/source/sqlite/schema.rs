//! What SQLite says about a database's tables.

use std::cell::OnceCell;

use rusqlite::Connection;
use rusqlite::types::ValueRef;

pub(super) struct Listed {
    pub name: String,
    /// False for a view or a virtual table. These can run without end, so they are never read.
    pub is_stored: bool,
    pub rows: OnceCell<u64>,
}

/// By name. With `lenient`, those before a fault.
pub(super) fn list_tables(connection: &Connection, lenient: bool) -> rusqlite::Result<Vec<Listed>> {
    let sql = "SELECT name, rootpage FROM sqlite_schema WHERE type IN ('table', 'view')";
    let mut statement = connection.prepare(sql)?;
    let tables = statement.query_map([], |row| {
        let is_stored = row.get_ref(1)?.as_i64().is_ok_and(|page| page > 0);
        Ok(Listed { name: text(row.get_ref(0)?), is_stored, rows: OnceCell::new() })
    })?;
    let mut tables =
        tables.take_while(|table| table.is_ok() || !lenient).collect::<rusqlite::Result<Vec<_>>>()?;
    tables.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tables)
}

/// Without generated columns, which would run the file's own expressions.
pub(super) fn column_names(connection: &Connection, table: &str) -> rusqlite::Result<Vec<String>> {
    let mut names = Vec::new();
    connection.pragma(None, "table_info", table, |row| row.get_ref(1).map(|name| names.push(text(name))))?;
    Ok(names)
}

/// Whether a row can be found by this column without a scan.
pub(super) fn is_key(connection: &Connection, table: &str, column: &str) -> bool {
    let sql = "SELECT 1 FROM pragma_table_info(?1) WHERE pk = 1 AND name = ?2";
    connection.query_row(sql, [table, column], |_| Ok(())).is_ok()
}

/// Counting reads the whole table. Without a primary key SQLite numbers the rows itself, so two seeks do.
pub(super) fn count_rows(connection: &Connection, table: &str) -> rusqlite::Result<u64> {
    let mut has_key = false;
    connection.pragma(None, "table_info", table, |row| row.get(5).map(|key: bool| has_key |= key))?;
    let table = quote(table);
    let sql = match has_key {
        true => format!("SELECT count(*) FROM {table}"),
        false => format!("SELECT (SELECT max(rowid) FROM {table}) - (SELECT min(rowid) FROM {table}) + 1"),
    };
    connection.query_row(&sql, [], |row| row.get(0).map(i64::unsigned_abs))
}

/// A name as an SQL identifier.
pub(super) fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn text(value: ValueRef<'_>) -> String {
    String::from_utf8_lossy(value.as_bytes().unwrap_or_default()).into_owned()
}
