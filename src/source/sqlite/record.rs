//! Finds the values in a stored row, without decoding them.

use rusqlite::types::ValueRef;

use super::DbRow;

/// The format's codes for how a value is stored. 1 to 6 are integers; from 12 on they are blobs and texts.
const NULL: u32 = 0;
const INTEGER: u32 = 6;
const REAL: u32 = 7;
/// The format reserves this one. Here it stands for the row's id.
const ROW_ID: u32 = 10;
const BLOB: u32 = 12;
const TEXT: u32 = 13;

/// Bytes after a record, so that a whole word can be read at any of its values.
pub(super) const PADDING: usize = 8;

#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    code: u32,
    start: u32,
}

/// Where the wanted columns are in the current row.
pub(super) struct Fields {
    /// By stored column, up to the last that is wanted.
    stored: Vec<Field>,
    /// For each wanted column, its place in `stored`, or one past the end.
    places: Vec<usize>,
    /// An `INTEGER PRIMARY KEY` is stored as the row's id, with NULL in its place.
    id_column: Option<usize>,
}

impl Fields {
    pub(super) fn new(wanted: &[Option<usize>], id_column: Option<usize>) -> Self {
        let count = wanted.iter().flatten().max().map_or(0, |last| last + 1);
        let places = wanted.iter().map(|place| place.unwrap_or(count)).collect();
        Self { stored: vec![Field::default(); count], places, id_column }
    }

    /// The record is the first `length` of `bytes`, which go on for [`PADDING`] more. It may lack columns that
    /// were added to the table later. `None` if it is damaged.
    #[inline(always)]
    pub(super) fn locate<'a>(&'a mut self, bytes: &'a [u8], length: usize, id: i64) -> Option<DbRow<'a>> {
        let end = self.locate_small(bytes).or_else(|| self.locate_any(bytes.get(..length)?))?;
        if let Some(field) = self.id_column.and_then(|column| self.stored.get_mut(column)) {
            field.code = if field.code == NULL { ROW_ID } else { field.code };
        }
        (end <= length && length + PADDING <= bytes.len()).then_some(self.row(bytes, id))
    }

    /// Where the last wanted value ends, in a record of numbers and short texts, whose codes take one byte each.
    #[inline(always)]
    fn locate_small(&mut self, record: &[u8]) -> Option<usize> {
        let (&header_length, rest) = record.split_first()?;
        let codes = rest.get(..self.stored.len()).filter(|codes| codes.len() < header_length.into())?;
        let (mut end, mut all_bits, mut index) = (u32::from(header_length), header_length, 0);
        while index < codes.len() {
            let code = codes[index];
            self.stored[index] = Field { code: code.into(), start: end };
            (end, all_bits, index) =
                (end + u32::from(LENGTHS[usize::from(code)]), all_bits | code, index + 1);
        }
        (all_bits < 0x80).then_some(end as usize)
    }

    #[inline(never)]
    fn locate_any(&mut self, record: &[u8]) -> Option<usize> {
        let (mut end, rest) = varint(record)?;
        let mut codes = record.get(record.len() - rest.len()..usize::try_from(end).ok()?)?;
        for field in &mut self.stored {
            let mut code = 0;
            if !codes.is_empty() {
                (code, codes) = varint(codes)?;
            }
            *field = Field { code: u32::try_from(code).ok()?, start: end as u32 };
            end += u64::from(length(field.code));
        }
        end.try_into().ok()
    }

    /// Lays out values that SQLite has read as if they were stored, in `record`.
    pub(super) fn store<'a, 'v>(
        &'a mut self,
        values: impl Iterator<Item = ValueRef<'v>>,
        record: &'a mut Vec<u8>,
    ) -> DbRow<'a> {
        record.clear();
        for (field, value) in self.stored.iter_mut().zip(values) {
            let (code, bytes) = match value {
                ValueRef::Null => (NULL, &[][..]),
                ValueRef::Integer(value) => (INTEGER, &value.to_be_bytes()[..]),
                ValueRef::Real(value) => (REAL, &value.to_be_bytes()[..]),
                ValueRef::Text(bytes) => (TEXT + 2 * bytes.len() as u32, bytes),
                ValueRef::Blob(bytes) => (BLOB + 2 * bytes.len() as u32, bytes),
            };
            *field = Field { code, start: record.len() as u32 };
            record.extend_from_slice(bytes);
        }
        record.extend([0; PADDING]);
        self.row(record, 0)
    }

    #[inline(always)]
    fn row<'a>(&'a self, record: &'a [u8], id: i64) -> DbRow<'a> {
        DbRow { record, id, stored: &self.stored, places: &self.places }
    }
}

impl Field {
    /// The value, if it is stored as an integer.
    #[inline(always)]
    pub(super) fn integer(self, record: &[u8], id: i64) -> Option<i64> {
        /// By code: how far to shift the word that starts with the value, what to keep of that, and what to add.
        static WAYS: [(u8, i8, i8); 10] = [
            (0, 0, 0),
            (56, -1, 0),
            (48, -1, 0),
            (40, -1, 0),
            (32, -1, 0),
            (16, -1, 0),
            (0, -1, 0),
            (0, 0, 0),
            (0, 0, 0),
            (0, 0, 1),
        ];
        if self.code >= ROW_ID || self.code == NULL || self.code == REAL {
            return (self.code == ROW_ID).then_some(id);
        }
        // Sizes change from row to row, so a branch for each would often be guessed wrong.
        let (shift, mask, constant) = WAYS[self.code as usize];
        Some(self.word(record)? as i64 >> shift & i64::from(mask) | i64::from(constant))
    }

    #[inline(always)]
    fn word(self, record: &[u8]) -> Option<u64> {
        record.get(self.start as usize..)?.first_chunk().copied().map(u64::from_be_bytes)
    }

    #[inline(always)]
    pub(super) fn real(self, record: &[u8]) -> Option<f64> {
        if self.code == REAL { self.word(record).map(f64::from_bits) } else { None }
    }

    /// The bytes of a text or a blob.
    #[inline(always)]
    pub(super) fn bytes(self, record: &[u8]) -> Option<&[u8]> {
        record.get(self.start as usize..).filter(|_| self.code >= BLOB)?.get(..length(self.code) as usize)
    }

    pub(super) fn is_blob(self) -> bool {
        self.code >= BLOB && self.code.is_multiple_of(2)
    }
}

#[inline(always)]
const fn length(code: u32) -> u32 {
    const FIXED: [u8; BLOB as usize] = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0];
    if code < BLOB { FIXED[code as usize] as u32 } else { (code - BLOB) / 2 }
}

static LENGTHS: [u8; 256] = {
    let (mut lengths, mut code) = ([0; 256], 0);
    while code < lengths.len() {
        lengths[code] = length(code as u32) as u8;
        code += 1;
    }
    lengths
};

/// A number of seven bits a byte, high bits first, and the bytes after it.
#[inline(always)]
pub(super) fn varint(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (&first, mut rest) = bytes.split_first()?;
    let mut value = u64::from(first & 0x7F);
    if first < 0x80 {
        return Some((value, rest));
    }
    for _ in 1..8 {
        let byte = *rest.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7F);
        if byte < 0x80 {
            return Some((value, rest));
        }
    }
    let (&last, rest) = rest.split_first()?;
    Some((value << 8 | u64::from(last), rest))
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use crate::source::{Database, InputFile};

    #[test]
    fn integers_of_every_size_and_text_in_every_encoding_come_back() {
        let edges = (0..63).flat_map(|bits| [1 << bits, (1 << bits) - 1, -(1 << bits), -(1_i64 << bits) - 1]);
        let numbers: Vec<i64> = edges.chain([i64::MIN, i64::MAX]).collect();
        for encoding in ["UTF-8", "UTF-16le"] {
            let file = tempfile::NamedTempFile::new().unwrap();
            let writer = Connection::open(&file).unwrap();
            let setup = format!(
                "PRAGMA encoding = '{encoding}'; PRAGMA synchronous = OFF; CREATE TABLE t (id INTEGER PRIMARY KEY, number, text)"
            );
            writer.execute_batch(&setup).unwrap();
            for number in &numbers {
                writer.execute("INSERT OR IGNORE INTO t VALUES (?1, ?1, '算' || ?1)", [number]).unwrap();
            }
            let db = Database::open(&InputFile::from_bytes("t.db", std::fs::read(&file).unwrap())).unwrap();
            let mut read = Vec::new();
            db.scan("t", &["text", "number", "absent", "id"], |row| {
                let number = row.integer(1).unwrap();
                assert_eq!((row.integer(3), row.integer(2)), (Some(number), None));
                assert_eq!(row.text(0).unwrap(), format!("算{number}"));
                read.push(number);
            });
            assert!(numbers.iter().all(|number| read.binary_search(number).is_ok()), "{encoding}");
        }
    }
}
