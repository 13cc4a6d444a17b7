//! The cells of one row.

use std::cell::OnceCell;

use crate::source::encoding;
use crate::source::limits::{RECORD_BYTES, TABLE_COLUMNS};
use crate::source::search::Block;

/// Bytes before the first cell, so that every cell has a word that ends with it.
const MARGIN: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Record {
    /// The margin, and the cells in UTF-8 with one byte between them.
    bytes: Vec<u8>,
    /// The offset of the byte before each cell, and of that after the last. Only the first `count + 1` mean anything.
    borders: Vec<u32>,
    count: usize,
    /// Cells are as the file has them, quotes included.
    pub(super) is_raw: bool,
    /// The cells that have doubled quotes, by index. Made when one is first asked for.
    unquoted: OnceCell<Vec<String>>,
}

impl Record {
    pub(super) fn len(&self) -> usize {
        self.count
    }

    /// The cells from `first` to `last` as stored, or as many of them as the row has.
    #[inline(always)]
    pub(super) fn stretch(&self, first: usize, last: usize) -> &[u8] {
        if first >= self.count {
            return &[];
        }
        &self.bytes[self.borders[first] as usize + 1..self.borders[self.count.min(last + 1)] as usize]
    }

    /// The eight bytes that end with a cell, as a little-endian number, and the cell's length.
    #[inline(always)]
    pub(super) fn last_word(&self, index: usize) -> Option<(u64, u32)> {
        let &[before, end] = self.borders.get(index..=self.count)?.first_chunk()?;
        Some((u64::from_le_bytes(*self.bytes.get(..end as usize)?.last_chunk()?), end - before - 1))
    }

    /// Empty for a cell that the row does not have.
    pub(super) fn cell(&self, index: usize) -> &str {
        match self.quoted(index) {
            Some(inner) if inner.contains('"') => {
                let unquote = |index| self.quoted(index).unwrap_or_default().replace("\"\"", "\"");
                &self.unquoted.get_or_init(|| (0..self.count).map(unquote).collect())[index]
            }
            Some(inner) => inner,
            None => str::from_utf8(self.stretch(index, index)).unwrap_or_default(),
        }
    }

    fn quoted(&self, index: usize) -> Option<&str> {
        match self.stretch(index, index) {
            [b'"', inner @ .., b'"'] if self.is_raw => str::from_utf8(inner).ok(),
            _ => None,
        }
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

    /// Takes cells that lie end to end, in any encoding.
    pub(super) fn assign(&mut self, bytes: &[u8], ends: &[usize]) {
        self.start(false);
        self.borders.truncate(1);
        let mut start = 0;
        for &end in ends {
            self.bytes.extend_from_slice(encoding::decode_cell(&bytes[start..end]).as_bytes());
            self.borders.push(self.bytes.len() as u32);
            self.bytes.push(0);
            start = end;
        }
        self.count = ends.len();
    }

    #[inline(always)]
    fn start(&mut self, is_raw: bool) {
        self.bytes.resize(MARGIN, 0);
        if self.borders.is_empty() {
            self.borders.push(MARGIN as u32 - 1);
        }
        (self.count, self.is_raw, self.unquoted) = (0, is_raw, OnceCell::new());
    }

    /// Takes the first line of `input` and returns its length, if it is UTF-8 and its quotes enclose whole cells.
    /// Nearly every line is such, and splits several times as fast as a general reader goes.
    #[inline(never)]
    pub(super) fn split_line(&mut self, input: &[u8], delimiter: u8) -> Option<usize> {
        self.start(true);
        // What the last byte of the block before was: inside quotes, a closing quote, or a delimiter.
        let (mut was_inside, mut was_closing, mut was_border) = (0, 0, 1);
        let (mut at, mut count, mut foreign) = (0, 0, 0);
        let length = loop {
            let rest = input.get(at..).filter(|_| at < RECORD_BYTES && count < TABLE_COLUMNS)?;
            let block = rest.first_chunk().map_or_else(|| padded(rest), Block::new);
            let breaks = block.either(b'\r', b'\n');
            let (end, in_line) = (breaks & breaks.wrapping_neg(), !breaks & breaks.wrapping_sub(1));
            let quotes = block.equal(b'"') & in_line;
            let inside = running_parity(quotes) ^ was_inside;
            let (opening, closing) = (quotes & inside, quotes & !inside);
            let mut borders = (block.equal(delimiter) & in_line | end) & !inside;
            let after_closing = closing << 1 | was_closing;
            let stray_opening = opening & !(borders << 1 | was_border | after_closing);
            if stray_opening | after_closing & !(borders | quotes) | end & inside != 0 {
                return None;
            }
            (was_inside, was_closing, was_border) =
                ((inside as i64 >> 63) as u64, closing >> 63, borders >> 63);
            foreign |= block.top_bits() & in_line;
            if self.borders.len() <= count + 64 {
                self.borders.resize(count + 128, 0);
            }
            let slots: &mut [u32; 64] = self.borders[count + 1..].first_chunk_mut()?;
            count += borders.count_ones() as usize;
            // Four at a time and past the last, since a branch for each would be guessed wrong.
            let (mut slot, base) = (0, (MARGIN + at) as u32);
            while borders != 0 {
                let mut next = |place: usize| {
                    slots[place % 64] = base + borders.trailing_zeros();
                    borders &= borders.wrapping_sub(1);
                };
                next(slot);
                next(slot + 1);
                next(slot + 2);
                next(slot + 3);
                slot += 4;
            }
            if end != 0 {
                break at + end.trailing_zeros() as usize;
            }
            at += 64;
        };
        let line = &input[..length];
        if count >= TABLE_COLUMNS
            || (foreign != 0 && !str::from_utf8(line).is_ok_and(|line| !line.starts_with('\u{FEFF}')))
        {
            return None;
        }
        self.bytes.extend_from_slice(line);
        self.count = count;
        Some(length)
    }
}

#[cold]
fn padded(tail: &[u8]) -> Block {
    let mut bytes = [0; 64];
    bytes[..tail.len()].copy_from_slice(tail);
    Block::new(&bytes)
}

/// Each bit says whether an odd number of bits is set up to it.
#[inline(always)]
fn running_parity(mut bits: u64) -> u64 {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    bits ^ bits << 32
}
