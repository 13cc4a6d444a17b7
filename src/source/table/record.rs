//! Splits CSV bytes into records of decoded cells, reusing its buffers.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::source::encoding;
use crate::source::limits::{RECORD_BYTES, TABLE_COLUMNS};

/// The cells of one row, end to end.
#[derive(Clone, Default)]
pub(super) struct Record {
    text: String,
    ends: Vec<usize>,
}

impl Record {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// Empty for a cell that the row does not have.
    pub(super) fn cell(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else { return "" };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.text.get(start..end).unwrap_or_default()
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.cell(index))
    }

    /// Some Windows tools end a file with a Ctrl-Z, and a crash can leave zeros.
    pub(super) fn is_blank(&self) -> bool {
        self.text.chars().all(|letter| letter.is_whitespace() || matches!(letter, '\u{1A}' | '\0'))
    }

    /// A line of sums that someone added under the data.
    pub(super) fn is_total(&self) -> bool {
        const LABELS: [&str; 6] = ["total", "totals", "grand total", "合计", "总计", "汇总"];
        let label = self.cells().map(str::trim_ascii).find(|cell| !cell.is_empty()).unwrap_or_default();
        LABELS.iter().any(|total| total.eq_ignore_ascii_case(label.trim_end_matches(':')))
    }

    fn assign(&mut self, bytes: &[u8], ends: &[usize]) {
        self.text.clear();
        self.ends.clear();
        if let Ok(text) = str::from_utf8(bytes) {
            self.text.push_str(text);
            self.ends.extend_from_slice(ends);
            return;
        }
        let mut start = 0;
        for &end in ends {
            self.text.push_str(&encoding::decode_cell(&bytes[start..end]));
            self.ends.push(self.text.len());
            start = end;
        }
    }
}

pub(super) enum Parsed {
    Record,
    NeedsInput,
    End,
    TooLarge,
}

pub(super) struct RecordParser {
    reader: Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    byte_count: usize,
    end_count: usize,
}

impl RecordParser {
    pub(super) fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self { reader, bytes: vec![0; 4096], ends: vec![0; 64], byte_count: 0, end_count: 0 }
    }

    /// Consumes `input` up to the end of a record and returns how much that was. Empty input means the end.
    pub(super) fn feed(&mut self, input: &[u8], record: &mut Record) -> (Parsed, usize) {
        let (result, used, bytes, ends) = self.reader.read_record(
            input,
            &mut self.bytes[self.byte_count..],
            &mut self.ends[self.end_count..],
        );
        self.byte_count += bytes;
        self.end_count += ends;
        let parsed = match result {
            ReadRecordResult::Record => {
                record.assign(&self.bytes[..self.byte_count], &self.ends[..self.end_count]);
                (self.byte_count, self.end_count) = (0, 0);
                Parsed::Record
            }
            ReadRecordResult::InputEmpty => Parsed::NeedsInput,
            ReadRecordResult::End => Parsed::End,
            ReadRecordResult::OutputFull => grow(&mut self.bytes, RECORD_BYTES),
            ReadRecordResult::OutputEndsFull => grow(&mut self.ends, TABLE_COLUMNS),
        };
        (parsed, used)
    }
}

fn grow<T: Clone + Default>(buffer: &mut Vec<T>, limit: usize) -> Parsed {
    if buffer.len() >= limit {
        return Parsed::TooLarge;
    }
    buffer.resize(buffer.len() * 2, T::default());
    Parsed::NeedsInput
}
