//! CSV records, from the `csv` crate.

use std::io::{self, Read};

use csv::{Reader, ReaderBuilder, StringRecord};

use crate::source::SourceError;
use crate::source::limits::RECORD_BYTES;
use crate::source::stream::Stream;

const BUFFER_BYTES: usize = 64 << 10;

fn builder(delimiter: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    builder
}

/// Up to `limit` records of `head` that are not blank, each with the offset after it. Unless `head` is the
/// `whole` file, its last record may be cut, and is left out.
pub(super) fn first_records(
    head: &[u8],
    whole: bool,
    delimiter: u8,
    limit: usize,
) -> Vec<(StringRecord, usize)> {
    let (mut reader, mut records) = (builder(delimiter).from_reader(head), Vec::new());
    while records.len() < limit
        && let Some(Ok(record)) = reader.byte_records().next()
    {
        let (record, end) = (StringRecord::from_byte_record_lossy(record), reader.position().byte() as usize);
        if !is_blank(&record) && (whole || end < head.len()) {
            records.push((record, end));
        }
    }
    records
}

/// Some Windows tools end a file with a Ctrl-Z, and a crash can leave zeros.
pub(super) fn is_blank(record: &StringRecord) -> bool {
    record.as_slice().chars().all(|letter| letter.is_whitespace() || matches!(letter, '\u{1A}' | '\0'))
}

pub(super) struct Records(Reader<Input>);

impl Records {
    pub(super) fn new(stream: Stream, delimiter: u8) -> Self {
        let input = Input { stream, allowance: 0, is_drained: false };
        Self(builder(delimiter).buffer_capacity(BUFFER_BYTES).from_reader(input))
    }

    pub(super) fn stream(&self) -> &Stream {
        &self.0.get_ref().stream
    }

    /// The next record, in the memory of `spare`.
    pub(super) fn next(&mut self, spare: Option<StringRecord>) -> Result<Option<StringRecord>, SourceError> {
        let mut record = spare.unwrap_or_default().into_byte_record();
        self.0.get_mut().allowance = RECORD_BYTES;
        // This is the only error that `Input` gives.
        let found = self.0.read_byte_record(&mut record).map_err(|_| SourceError::RecordTooLarge)?;
        Ok(found.then(|| StringRecord::from_byte_record_lossy(record)))
    }

    /// The last record ended with the file and not with a line break.
    pub(super) fn was_unterminated(&self) -> bool {
        self.0.get_ref().is_drained
    }
}

struct Input {
    stream: Stream,
    /// How much more the current record may take. An unclosed quote would take the rest of the file.
    allowance: usize,
    is_drained: bool,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A failed read is the end of the text. The stream keeps the cause.
        let count = self.stream.read(buffer).unwrap_or(0);
        self.allowance = self.allowance.checked_sub(count).ok_or(SourceError::RecordTooLarge)?;
        self.is_drained = count == 0;
        Ok(count)
    }
}
