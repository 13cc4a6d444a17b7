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

    /// `None` if the record is damaged. It may lack columns that were added to the table later.
    #[inline(always)]
    pub(super) fn locate<'a>(&'a mut self, record: &'a [u8], id: i64) -> Option<DbRow<'a>> {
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
        if let Some(field) = self.id_column.and_then(|column| self.stored.get_mut(column)) {
            field.code = if field.code == NULL { ROW_ID } else { field.code };
        }
        (end <= record.len() as u64).then_some(self.row(record, id))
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
        let bytes = record.get(self.start as usize..)?;
        let high = |byte: u8| i32::from(byte as i8);
        let half = |a: u8, b: u8| high(a) << 8 | i32::from(b);
        let word = |a: u8, b: u8, c: u8, d: u8| half(a, b) << 16 | i32::from(c) << 8 | i32::from(d);
        let long = |high: i32, low: i32| i64::from(high) << 32 | i64::from(low as u32);
        Some(match (self.code, bytes) {
            (1, &[a, ..]) => high(a).into(),
            (2, &[a, b, ..]) => half(a, b).into(),
            (3, &[a, b, c, ..]) => (half(a, b) << 8 | i32::from(c)).into(),
            (4, &[a, b, c, d, ..]) => word(a, b, c, d).into(),
            (5, &[a, b, c, d, e, f, ..]) => long(half(a, b), word(c, d, e, f)),
            (INTEGER, _) => i64::from_be_bytes(*bytes.first_chunk()?),
            (8, _) => 0,
            (9, _) => 1,
            (ROW_ID, _) => id,
            _ => return None,
        })
    }

    #[inline(always)]
    pub(super) fn real(self, record: &[u8]) -> Option<f64> {
        let bytes = record.get(self.start as usize..).filter(|_| self.code == REAL)?;
        Some(f64::from_be_bytes(*bytes.first_chunk()?))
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
fn length(code: u32) -> u32 {
    const FIXED: [u8; BLOB as usize] = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0];
    if code < BLOB { FIXED[code as usize].into() } else { (code - BLOB) / 2 }
}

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
