//! Tables read row by row: CSV as profilers write it or spreadsheets re-save it, and workbook sheets.

mod layout;
mod notation;
mod parser;
mod record;
mod row;
mod workbook;

use self::layout::{Layout, fold_name};
use self::notation::Notation;
use self::parser::{Parsed, RecordParser};
use self::record::Record;
pub(crate) use self::row::{Column, Row, RowKey};
pub(crate) use self::workbook::Workbook;
use super::limits::{RowBudget, TABLE_ROWS};
use super::stream::Stream;
use super::{Damage, InputFile, Repair, SourceError};

pub(crate) struct Table {
    stream: Stream,
    parser: RecordParser,
    record: Record,
    headers: Vec<String>,
    folded_headers: Vec<String>,
    /// The header does not start with a digit.
    starts_with_name: bool,
    notation: Notation,
    rows: RowBudget,
    damage: Damage,
}

impl Table {
    /// Opens a CSV file or a workbook. The header is the early row, on any sheet, that has most of the
    /// `wanted` names; when none has any, it is the first row that is not a title.
    pub(crate) fn open(file: &InputFile, wanted: &[&str]) -> Result<Self, SourceError> {
        let stream = Stream::open(file)?;
        if stream.unread().starts_with(super::archive::ZIP_MAGIC) {
            return Workbook::open(file)?.best_table(wanted);
        }
        Self::over(stream, wanted)
    }

    fn over(mut stream: Stream, wanted: &[&str]) -> Result<Self, SourceError> {
        let layout = Layout::detect(stream.unread(), stream.ended(), wanted).ok_or(SourceError::NotATable)?;
        stream.consume(layout.body_start);
        Ok(Self {
            stream,
            parser: RecordParser::new(layout.delimiter),
            record: Record::default(),
            folded_headers: layout.headers.iter().map(|name| fold_name(name)).collect(),
            starts_with_name: !layout.headers.first().is_some_and(|name| name.starts_with(char::is_numeric)),
            headers: layout.headers,
            notation: layout.notation,
            rows: RowBudget::new(TABLE_ROWS),
            damage: Damage::default(),
        })
    }

    /// Every column with its name as written.
    pub(crate) fn headers(&self) -> impl Iterator<Item = (Column, &str)> {
        self.headers.iter().enumerate().map(|(index, name)| (Column::at(index), name.as_str()))
    }

    /// The column under the first of `names` that the table has, ignoring case, spaces and underscores.
    /// When it has none, the column is absent and all of its cells read as `None`.
    pub(crate) fn column(&self, names: &[&str]) -> Column {
        let find = |name: &&str| {
            let folded = fold_name(name);
            let exact = self.headers.iter().position(|header| header == name);
            exact.or_else(|| self.folded_headers.iter().position(|header| *header == folded))
        };
        names.iter().find_map(find).map_or(Column::ABSENT, Column::at)
    }

    /// The next row of data. Blank rows and repeated headers are passed over, and broken rows counted.
    #[inline(never)]
    pub(crate) fn next_row(&mut self) -> Option<Row<'_>> {
        loop {
            let terminated = self.read_record()?;
            let record = &self.record;
            // Most rows start with a number, which spares them the checks for other kinds of row.
            let is_data =
                record.stretch(0, 0).first().is_some_and(u8::is_ascii_digit) && self.starts_with_name;
            if !is_data && (record.is_blank() || self.repeats_header()) {
                continue;
            }
            let cut_short = record.len() < self.headers.len() || self.stream.stopped().is_some();
            if !terminated && cut_short {
                self.damage.count(Repair::CutRow);
                self.damage.stop(self.stream.stopped().unwrap_or(SourceError::Truncated));
            } else if (self.headers.len()..record.len()).any(|index| !record.cell(index).trim().is_empty()) {
                self.damage.count(Repair::MisalignedRow);
            } else if !is_data && record.is_total() {
                self.damage.count(Repair::TotalRow);
            } else if let Err(error) = self.rows.admit(|| self.stream.share_read()) {
                self.damage.stop(error);
            } else {
                return Some(Row::new(&self.record, self.notation));
            }
        }
    }

    /// About how many rows a file that is not compressed has, to make room for them.
    pub(crate) fn expected_rows(&self, file: &InputFile) -> usize {
        let sample = self.stream.unread();
        let lines = memchr::memchr_iter(b'\n', sample).count();
        // Lines shorter than a kernel's would promise more rows than they are worth.
        let line_bytes = (sample.len() / lines.max(1)).max(64) as u64;
        (file.size() / line_bytes * 9 / 8).min(self.rows.limit) as usize
    }

    /// Counts the last row as one that the caller had to leave out.
    pub(crate) fn reject_row(&mut self) {
        self.damage.count(Repair::UnusableRow);
    }

    /// Reads one record and tells whether a line break ended it.
    fn read_record(&mut self) -> Option<bool> {
        while self.damage.stopped().is_none() {
            if self.stream.unread().is_empty() {
                self.stream.extend();
            }
            let at_end = self.stream.unread().is_empty();
            let (parsed, used) = self.parser.feed(self.stream.unread(), &mut self.record);
            self.stream.consume(used);
            match parsed {
                Parsed::Record => return Some(!at_end),
                Parsed::NeedsInput => {}
                Parsed::End => break,
                Parsed::TooLarge => self.damage.stop(SourceError::RecordTooLarge),
            }
        }
        None
    }

    fn repeats_header(&self) -> bool {
        let cell = |index| self.record.cell(index).trim_start_matches('\u{FEFF}').trim_ascii();
        self.headers.iter().enumerate().all(|(index, header)| cell(index) == header)
    }

    /// What was wrong with the rows read so far.
    pub(crate) fn finish(mut self) -> Damage {
        if let Some(error) = self.stream.stopped() {
            self.damage.stop(error);
        }
        self.damage
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stops_at_the_row_limit() {
        let mut table =
            Table::open(&InputFile::from_bytes("t.csv", b"a,b\n1,2\n3,4\n5,6\n".to_vec()), &[]).unwrap();
        table.rows.limit = 2;
        assert_eq!(std::iter::from_fn(|| table.next_row().map(drop)).count(), 2);
        assert_eq!(table.finish().stopped(), Some(&SourceError::TooManyRows { limit: 2 }));
    }
}
