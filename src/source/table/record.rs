//! Splits CSV bytes into records of decoded cells, reusing its buffers.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::source::encoding;
use crate::source::limits::{RECORD_BYTES, TABLE_COLUMNS};
use crate::source::search::{LANES, find, matches};

/// The cells of one row.
#[derive(Clone, Default)]
pub(super) struct Record {
    text: String,
    /// Where each starts and ends in `text`.
    cells: Vec<(usize, usize)>,
}

impl Record {
    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }

    /// Empty for a cell that the row does not have.
    #[inline(always)]
    pub(super) fn cell(&self, index: usize) -> &str {
        let Some(&(start, end)) = self.cells.get(index) else { return "" };
        self.text.get(start..end).unwrap_or_default()
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.cell(index))
    }

    /// Some Windows tools end a file with a Ctrl-Z, and a crash can leave zeros.
    pub(super) fn is_blank(&self) -> bool {
        self.cells()
            .flat_map(str::chars)
            .all(|letter| letter.is_whitespace() || matches!(letter, '\u{1A}' | '\0'))
    }

    /// A line of sums that someone added under the data.
    pub(super) fn is_total(&self) -> bool {
        const LABELS: [&str; 6] = ["total", "totals", "grand total", "合计", "总计", "汇总"];
        let label = self.cells().map(str::trim_ascii).find(|cell| !cell.is_empty()).unwrap_or_default();
        let label = label.trim_end_matches(':');
        LABELS.iter().any(|total| total.eq_ignore_ascii_case(label))
    }

    fn assign(&mut self, bytes: &[u8], ends: &[usize]) {
        self.text.clear();
        self.cells.clear();
        let mut start = 0;
        for &end in ends {
            let before = self.text.len();
            self.text.push_str(&encoding::decode_cell(&bytes[start..end]));
            self.cells.push((before, self.text.len()));
            start = end;
        }
    }

    /// Splits a line in which every quoted cell is whole and well formed. `None` for any other.
    fn split(&mut self, line: &str, delimiter: u8) -> Option<()> {
        line.clone_into(&mut self.text);
        self.cells.clear();
        let (bytes, mut start, mut block) = (line.as_bytes(), 0, 0);
        while block < bytes.len() {
            let (mut found, mut next_block) = (matches(bytes, block, [delimiter, b'"']), block + LANES);
            while found != 0 {
                let at = block + found.trailing_zeros() as usize;
                found &= found - 1;
                if bytes[at] == delimiter {
                    self.cells.push((start, at));
                    start = at + 1;
                } else if at == start {
                    let end = self.add_quoted(line, at + 1)?;
                    if end == bytes.len() {
                        return Some(());
                    }
                    (bytes[end] == delimiter).then_some(())?;
                    (start, next_block, found) = (end + 1, end + 1, 0);
                }
            }
            block = next_block;
        }
        self.cells.push((start, bytes.len()));
        Some(())
    }

    /// Adds the cell whose content begins at `from`, and returns the offset after its closing quote.
    fn add_quoted(&mut self, line: &str, mut from: usize) -> Option<usize> {
        let start = self.text.len();
        loop {
            let quote = find(line.as_bytes(), from, [b'"'])?;
            let is_doubled = line.as_bytes().get(quote + 1) == Some(&b'"');
            self.text.push_str(line.get(from..quote + usize::from(is_doubled))?);
            if !is_doubled {
                self.cells.push((start, self.text.len()));
                return Some(quote + 1);
            }
            from = quote + 2;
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
    delimiter: u8,
    /// `reader` holds part of a record.
    in_record: bool,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    byte_count: usize,
    end_count: usize,
}

impl RecordParser {
    pub(super) fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            reader,
            delimiter,
            in_record: false,
            bytes: vec![0; 4096],
            ends: vec![0; 64],
            byte_count: 0,
            end_count: 0,
        }
    }

    /// Consumes `input` up to the end of a record and returns how much that was. Empty input means the end.
    pub(super) fn feed(&mut self, input: &[u8], record: &mut Record) -> (Parsed, usize) {
        if let Some(used) = self.whole_line(input, record) {
            return (Parsed::Record, used);
        }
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
        self.in_record = !matches!(parsed, Parsed::Record);
        (parsed, used)
    }

    /// Nearly every record is one line of UTF-8, which splits four times as fast as the general reader goes.
    fn whole_line(&self, input: &[u8], record: &mut Record) -> Option<usize> {
        if self.in_record {
            return None;
        }
        let start = input.iter().position(|byte| !matches!(byte, b'\r' | b'\n'))?;
        let end = find(input, start, *b"\r\n").filter(|end| end - start < RECORD_BYTES)?;
        let line = str::from_utf8(&input[start..end]).ok().filter(|line| !line.starts_with('\u{FEFF}'))?;
        record.split(line, self.delimiter)?;
        (record.len() < TABLE_COLUMNS).then_some(end + 1)
    }
}

fn grow<T: Clone + Default>(buffer: &mut Vec<T>, limit: usize) -> Parsed {
    if buffer.len() >= limit {
        return Parsed::TooLarge;
    }
    buffer.resize(buffer.len() * 2, T::default());
    Parsed::NeedsInput
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn records_are_those_of_the_general_reader(text in r#"(,|"|""|,"|",|\n|\r\n|算| |abcdefg|1){0,60}"#) {
            let mut general = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
            let expected: Vec<Vec<String>> =
                general.records().map(|row| row.unwrap().iter().map(String::from).collect()).collect();
            let (mut parser, mut record, mut rest, mut rows) =
                (RecordParser::new(b','), Record::default(), text.as_bytes(), Vec::new());
            loop {
                let (parsed, used) = parser.feed(rest, &mut record);
                rest = &rest[used..];
                match parsed {
                    Parsed::Record => rows.push(record.cells().map(String::from).collect::<Vec<_>>()),
                    Parsed::NeedsInput => {}
                    Parsed::End | Parsed::TooLarge => break,
                }
            }
            prop_assert_eq!(rows, expected);
        }
    }
}
