//! Tables read row by row: CSV as profilers write it or spreadsheets re-save it, and workbook sheets.

mod layout;
mod notation;
mod open;
mod reader;
mod records;
mod row;
mod totals;
mod workbook;

pub(crate) use reader::Table;
pub(crate) use row::{Column, Row};
pub(crate) use workbook::Workbook;
