//! SQLite databases, read in place through a VFS and never written.

mod connection;
mod database;
mod header;
mod row;
mod sandbox;
mod schema;
mod texts;
mod vfs;

pub(crate) use database::Database;
pub(super) use header::SQLITE_MAGIC;
pub(crate) use row::DbRow;
pub(crate) use sandbox::{Sandbox, Withholding};
pub(crate) use texts::Texts;
