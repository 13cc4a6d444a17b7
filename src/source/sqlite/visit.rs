//! Hands a table's rows to a closure from inside SQLite's own loop.
//!
//! Stepping a statement leaves and re-enters the virtual machine for every row, and fetches each value
//! through three checked calls. As the arguments of a function in `WHERE`, the same values cost half.

#![expect(unsafe_code, reason = "rusqlite's functions cannot borrow, and its rows are what is slow")]

use std::ffi::c_int;
use std::{ptr, slice};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ffi};

use super::DbRow;

/// Returns whether to stop.
type Visitor<'a> = &'a mut dyn FnMut(&DbRow<'_>) -> bool;

/// One argument of a running call.
#[repr(transparent)]
pub(super) struct Argument(*mut ffi::sqlite3_value);

/// The function's first argument is an address, so `connection` must run no SQL but this crate's own.
/// `SQLITE_DIRECTONLY` keeps a database's schema from calling it.
pub(super) fn register(connection: &Connection) {
    let flags = ffi::SQLITE_UTF8 | ffi::SQLITE_DIRECTONLY;
    // SAFETY: the handle is open and the name is a C string. A failure shows as "no such function" later.
    unsafe {
        let (db, name) = (connection.handle(), c"visit".as_ptr());
        ffi::sqlite3_create_function_v2(db, name, -1, flags, ptr::null_mut(), Some(call), None, None, None);
    }
}

/// Visits `table` in stored order. It and `columns` are SQL, with names quoted.
pub(super) fn rows(
    connection: &Connection,
    table: &str,
    columns: &[String],
    mut visitor: Visitor<'_>,
) -> rusqlite::Result<()> {
    let arguments: String = columns.iter().flat_map(|column| [",", column]).collect();
    let sql = format!("SELECT 1 FROM {table} NOT INDEXED WHERE visit(?1{arguments})");
    let address = (&raw mut visitor).expose_provenance();
    connection.prepare(&sql)?.exists([address as i64]).map(drop)
}

unsafe extern "C" fn call(
    context: *mut ffi::sqlite3_context,
    count: c_int,
    values: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: only `rows` calls this. Its first argument is the address of a visitor that outlives the
    // statement and that nothing else uses meanwhile. SQLite keeps `count` values alive during the call.
    unsafe {
        let arguments = slice::from_raw_parts(values.cast::<Argument>(), count as usize);
        let address = ffi::sqlite3_value_int64(arguments[0].0) as usize;
        let visitor = &mut *ptr::with_exposed_provenance_mut::<Visitor<'_>>(address);
        if visitor(&DbRow(&arguments[1..])) {
            ffi::sqlite3_result_int(context, 1);
        }
    }
}

impl Argument {
    #[inline]
    pub(super) fn value(&self) -> ValueRef<'_> {
        // SAFETY: an `Argument` is only ever borrowed within `call`. Each value is read as its own type,
        // so a second reading converts nothing and leaves the bytes of the first in place.
        unsafe {
            let bytes = |start: *const u8| match usize::try_from(ffi::sqlite3_value_bytes(self.0)) {
                Ok(length) if !start.is_null() => slice::from_raw_parts(start, length),
                _ => &[],
            };
            match ffi::sqlite3_value_type(self.0) {
                ffi::SQLITE_INTEGER => ValueRef::Integer(ffi::sqlite3_value_int64(self.0)),
                ffi::SQLITE_FLOAT => ValueRef::Real(ffi::sqlite3_value_double(self.0)),
                ffi::SQLITE_TEXT => ValueRef::Text(bytes(ffi::sqlite3_value_text(self.0))),
                ffi::SQLITE_BLOB => ValueRef::Blob(bytes(ffi::sqlite3_value_blob(self.0).cast())),
                _ => ValueRef::Null,
            }
        }
    }
}
