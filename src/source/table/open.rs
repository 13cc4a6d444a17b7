//! Opens a table, whether it was saved as CSV or as a workbook.

use super::reader::Table;
use super::workbook::Workbook;
use crate::source::archive::ZIP_MAGIC;
use crate::source::stream::Stream;
use crate::source::{InputFile, SourceError};

impl Table {
    /// The header is the early row, on any sheet, that has most of the `wanted` names; when none has any, it
    /// is the first row that is not a title.
    pub(crate) fn open(file: &InputFile, wanted: &[&str]) -> Result<Self, SourceError> {
        let stream = Stream::open(file)?;
        if stream.unread().starts_with(ZIP_MAGIC) {
            return Workbook::open(file)?.best_table(wanted);
        }
        Self::over(stream, wanted)
    }
}
