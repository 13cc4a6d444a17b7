//! Splits CSV bytes into records, reusing its buffers.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::record::Record;
use crate::source::limits::{RECORD_BYTES, TABLE_COLUMNS};

pub(super) enum Parsed {
    Record,
    NeedsInput,
    End,
    TooLarge,
}

pub(super) struct RecordParser {
    /// Slow to build, and seldom needed.
    reader: Option<Reader>,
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
        Self {
            reader: None,
            delimiter,
            in_record: false,
            bytes: Vec::new(),
            ends: Vec::new(),
            byte_count: 0,
            end_count: 0,
        }
    }

    /// Consumes `input` up to the end of a record and returns how much that was. Empty input means the end.
    pub(super) fn feed(&mut self, input: &[u8], record: &mut Record) -> (Parsed, usize) {
        if !self.in_record {
            let breaks = input.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            if breaks == input.len() {
                return (if input.is_empty() { Parsed::End } else { Parsed::NeedsInput }, breaks);
            }
            if let Some(length) = record.split_line(&input[breaks..], self.delimiter) {
                return (Parsed::Record, breaks + length + 1);
            }
        }
        self.feed_general(input, record)
    }

    #[inline(never)]
    fn feed_general(&mut self, input: &[u8], record: &mut Record) -> (Parsed, usize) {
        let reader = self.reader.get_or_insert_with(|| {
            (self.bytes, self.ends) = (vec![0; 4096], vec![0; 64]);
            ReaderBuilder::new().delimiter(self.delimiter).build()
        });
        let (result, used, bytes, ends) =
            reader.read_record(input, &mut self.bytes[self.byte_count..], &mut self.ends[self.end_count..]);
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
        fn records_are_those_of_the_general_reader(text in r#"(,|"|""|,"|",|\n|\r\n|算| |abcdefg|1){0,60}|((ab|"a,b"|"""1,2"""|算|)(,|,|,|,|,|,|,|,|,|,|,|,|,|\n)){0,99}"#) {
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
