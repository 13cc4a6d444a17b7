//! What SQLite says about a database's tables.

use rusqlite::Connection;
use rusqlite::types::ValueRef;

use crate::source::encoding;

pub(super) struct Listed {
    pub name: String,
    /// Its first page. Views and virtual tables have none.
    pub root: Option<u32>,
}

/// A stored table's columns.
#[derive(Default)]
pub(super) struct Columns {
    pub names: Vec<String>,
    /// The column that is the row's id.
    pub id: Option<usize>,
    /// Its pages do not tell every value: it has defaults or generated columns, or is stored as an index.
    pub needs_sqlite: bool,
}

/// By name. With `lenient`, those before a fault.
pub(super) fn list_tables(connection: &Connection, lenient: bool) -> rusqlite::Result<Vec<Listed>> {
    let sql = "SELECT name, rootpage FROM sqlite_schema WHERE type IN ('table', 'view')";
    let mut statement = connection.prepare(sql)?;
    let tables = statement.query_map([], |row| {
        let root = row.get_ref(1)?.as_i64().ok().filter(|&page| page > 0);
        Ok(Listed { name: text(row.get_ref(0)?), root: root.map(|page| page.try_into().unwrap_or(u32::MAX)) })
    })?;
    let mut tables =
        tables.take_while(|table| table.is_ok() || !lenient).collect::<rusqlite::Result<Vec<_>>>()?;
    tables.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tables)
}

impl Columns {
    pub(super) fn of(connection: &Connection, table: &str) -> rusqlite::Result<Self> {
        let (mut columns, mut keys) = (Self::default(), Vec::new());
        connection.pragma(None, "table_xinfo", table, |row| {
            let is_set = |field| row.get_ref(field).map(|value| value != ValueRef::Integer(0));
            if is_set(5)? {
                keys.push(
                    text(row.get_ref(2)?).eq_ignore_ascii_case("INTEGER").then_some(columns.names.len()),
                );
            }
            columns.needs_sqlite |= is_set(6)? || row.get_ref(4)? != ValueRef::Null;
            if !is_set(6)? {
                columns.names.push(text(row.get_ref(1)?));
            }
            Ok(())
        })?;
        if let [Some(key)] = keys[..] {
            columns.id = Some(key);
        }
        if !keys.is_empty() {
            // A key that is not the row's id has an index, which in a table `WITHOUT ROWID` is the table.
            connection.pragma(None, "index_list", table, |row| {
                columns.needs_sqlite |= text(row.get_ref(3)?) == "pk";
                Ok(())
            })?;
        }
        Ok(columns)
    }

    /// The place of a name in any case, or of the first that the table has of several, as in `a|b`.
    pub(super) fn find(&self, names: &str) -> Option<usize> {
        names
            .split('|')
            .find_map(|wanted| self.names.iter().position(|name| name.eq_ignore_ascii_case(wanted)))
    }
}

fn text(value: ValueRef<'_>) -> String {
    encoding::decode(value.as_bytes().unwrap_or_default()).into_owned()
}
