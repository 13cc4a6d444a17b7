//! Bytes: a dropped or local file, and tolerant readers for tables, JSON and SQLite over it.
//!
//! Everything is synchronous and pulls from [`ReadAt`]. Opening fails with a [`SourceError`] when nothing
//! can be read. After that no reader fails: it yields what can be salvaged, and its `finish` returns the
//! [`Damage`] that it met. Text readers decompress and decode on their own. CSV, SQLite, gzip, zstd, xz, zip,
//! tar, XLSX, pickle and text encodings are read by their crates.
//!
//! | Input | Open with | Then |
//! |---|---|---|
//! | CSV, or a sheet of a workbook | [`Table::open`], [`Workbook::table`] | [`Table::column`], [`Table::next_row`] |
//! | A Chrome trace of any size | [`TraceScanner::open`] | [`TraceScanner::next_item`], [`Event::get`], [`Json`] |
//! | Large nested JSON | [`Document::walk`] | [`Walker::enter`], [`Walker::take`] |
//! | Other JSON | [`Document::read`] | [`Document::root`], [`Json::members`], [`Json::items`] |
//! | An archive | [`unpack`] | each [`Entry`] is a file like any other |
//! | SQLite | [`Database::open`] | [`Database::scan`] |
//! | A pickle, whole or not at all | [`read_pickle`] | a [`PickleVisitor`] is told of its values |

mod archive;
mod budget;
mod cache;
mod compression;
mod damage;
mod encoding;
mod error;
mod file;
#[cfg(fuzzing)]
pub mod fuzzing;
mod json;
pub(crate) mod limits;
#[cfg(not(target_arch = "wasm32"))]
mod local;
mod number;
mod peek;
mod pickle;
mod sqlite;
mod stream;
mod table;
mod text;

pub(crate) use archive::{Entry, unpack};
pub(crate) use damage::Damage;
pub(crate) use error::SourceError;
pub use file::{InputFile, ReadAt};
pub(crate) use json::{Document, Event, Json, KeptEvent, TraceItem, TraceScanner, Walker};
pub(crate) use number::{Timestamp, micros_to_ns};
pub(crate) use peek::{Kind, is_database, leading_text, peek, text_after, text_reader};
pub(crate) use pickle::{PickleVisitor, Scalar, read_pickle};
pub(crate) use sqlite::{Database, DbRow, Sandbox, Texts, Withholding};
pub(crate) use table::{Column, Row, Table, Workbook};
