//! XLSX workbooks. A sheet is rewritten as CSV in memory, so that both kinds of table are read alike.

use std::fmt::Write;
use std::io::{self, Read};

use calamine::{DataRef, Reader, Xlsx};

use super::reader::Table;
use crate::source::cache::FileCursor;
use crate::source::limits::{TABLE_COLUMNS, WORKBOOK_BYTES};
use crate::source::stream::Stream;
use crate::source::{InputFile, SourceError};

pub(crate) struct Workbook {
    xlsx: Xlsx<FileCursor>,
    /// The most text that one sheet may hold. Cells can share one long string.
    allowance: usize,
}

impl Workbook {
    pub(crate) fn open(file: &InputFile) -> Result<Self, SourceError> {
        let allowance = file.unpacked_limit().min(WORKBOOK_BYTES as u64);
        check_parts(file, allowance)?;
        let xlsx = Xlsx::new(FileCursor::new(file)).map_err(|_| SourceError::NotAWorkbook)?;
        Ok(Self { xlsx, allowance: allowance as usize })
    }

    pub(crate) fn sheet_names(&self) -> Vec<String> {
        self.xlsx.sheet_names()
    }

    /// One sheet, with its header found as in [`Table::open`].
    pub(crate) fn table(&mut self, sheet: &str, wanted: &[&str]) -> Result<Table, SourceError> {
        let csv = InputFile::from_bytes(sheet, self.sheet_as_csv(sheet)?.into_bytes());
        Table::over(Stream::open(&csv)?, wanted)
    }

    /// The sheet with most of the `wanted` columns, or else the widest.
    pub(super) fn best_table(&mut self, wanted: &[&str]) -> Result<Table, SourceError> {
        let mut best = Err(SourceError::Empty);
        let fit = |table: &Table| {
            (wanted.iter().filter(|name| table.column(&[name]).is_present()).count(), table.headers().count())
        };
        for sheet in self.sheet_names() {
            let table = self.table(&sheet, wanted);
            if best.is_err() || table.as_ref().ok().map(fit) > best.as_ref().ok().map(fit) {
                best = table;
            }
        }
        best
    }

    fn sheet_as_csv(&mut self, sheet: &str) -> Result<String, SourceError> {
        let mut cells = self.xlsx.worksheet_cells_reader(sheet).map_err(|_| SourceError::NotAWorkbook)?;
        let (mut csv, mut row, mut column) = (String::new(), 0, 0);
        while let Some(cell) = cells.next_cell().map_err(|_| SourceError::NotAWorkbook)? {
            let (cell_row, cell_column) = cell.get_position();
            if matches!(cell.get_value(), DataRef::Empty) || cell_column as usize >= TABLE_COLUMNS {
                continue;
            }
            if cell_row != row {
                csv.push('\n');
                (row, column) = (cell_row, 0);
            }
            csv.extend((column..cell_column).map(|_| ','));
            column = cell_column;
            push_cell(&mut csv, cell.get_value());
            if csv.len() > self.allowance {
                return Err(SourceError::TooLarge { limit: self.allowance as u64 });
            }
        }
        csv.push('\n');
        Ok(csv)
    }
}

/// The sizes that a zip declares can lie, and the workbook's parser holds whatever it is given.
fn check_parts(file: &InputFile, limit: u64) -> Result<(), SourceError> {
    let mut archive = zip::ZipArchive::new(FileCursor::new(file)).map_err(|_| SourceError::NotAWorkbook)?;
    let mut left = limit;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|_| SourceError::NotAWorkbook)?;
        let size = match part.size() {
            declared if declared > left => declared,
            _ => io::copy(&mut part.take(left + 1), &mut io::sink())
                .map_err(|_| SourceError::CorruptCompression)?,
        };
        left = left.checked_sub(size).ok_or(SourceError::TooLarge { limit })?;
    }
    Ok(())
}

fn push_cell(csv: &mut String, value: &DataRef<'_>) {
    let mut quoted = |text: &str| write!(csv, "\"{}\"", text.replace('"', "\"\"").replace("_x000D_", ""));
    // Writing to a string cannot fail.
    let _ = match value {
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => quoted(text),
        DataRef::Bool(value) => quoted(if *value { "True" } else { "False" }),
        DataRef::Int(value) => write!(csv, "{value}"),
        DataRef::Float(value) => write!(csv, "{value}"),
        DataRef::DateTime(value) => write!(csv, "{}", value.as_f64()),
        DataRef::Error(_) | DataRef::Empty => Ok(()),
    };
}
