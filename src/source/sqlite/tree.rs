//! Walks the pages that hold one table, in stored order.
//!
//! SQLite's virtual machine costs five times as much for each row, and a profile has tens of millions.
//! The layout is that of <https://www.sqlite.org/fileformat.html>.

use std::ops::ControlFlow;

use super::header::Header;
use super::record::{Fields, PADDING, varint};
use crate::source::SourceError::{self, CorruptDatabase};
use crate::source::cache::BlockCache;
use crate::source::limits::RECORD_BYTES;

const INTERIOR: u8 = 5;
const LEAF: u8 = 13;
/// SQLite's own limit.
const DEEPEST: usize = 20;

pub(crate) type Visitor<'a> = &'a mut dyn FnMut(&super::DbRow<'_>) -> ControlFlow<()>;

pub(super) struct Tree<'a> {
    header: &'a Header,
    cache: &'a mut BlockCache,
    /// No page is used twice, so reading more than the file has means that pages refer to each other.
    pages_left: u64,
    /// A row that continues on other pages, put together.
    spilled: Vec<u8>,
}

struct Page {
    bytes: Vec<u8>,
    is_leaf: bool,
    cell_count: usize,
    /// No cell starts before this.
    content_start: usize,
}

impl<'a> Tree<'a> {
    pub(super) fn new(header: &'a Header, cache: &'a mut BlockCache) -> Self {
        Self { header, cache, pages_left: header.page_count, spilled: Vec::new() }
    }

    pub(super) fn walk(&mut self, root: u32, fields: &mut Fields, each: Visitor) -> Result<(), SourceError> {
        let mut above: Vec<(Page, usize)> = Vec::new();
        let (mut number, mut spare) = (root, Vec::new());
        loop {
            let page = self.page(number, std::mem::take(&mut spare))?;
            if page.is_leaf {
                if self.rows(&page, fields, each)?.is_break() {
                    return Ok(());
                }
                spare = page.bytes;
            } else if above.len() < DEEPEST {
                above.push((page, 0));
            } else {
                return Err(CorruptDatabase);
            }
            while above.pop_if(|(page, next)| *next > page.cell_count).is_some() {}
            let Some((page, next)) = above.last_mut() else { return Ok(()) };
            number = page.child(*next).ok_or(CorruptDatabase)?;
            *next += 1;
        }
    }

    /// A guess at the number of rows that is seldom too low, and no more than there are ids.
    pub(super) fn estimate(&mut self, root: u32) -> Option<u64> {
        let ((first_id, rows), (last_id, _)) = (self.descend(root, false)?, self.descend(root, true)?);
        let page = self.page(root, Vec::new()).ok()?;
        // The root's last child takes the new rows, and can hold twice what the others do.
        let last = page
            .child(page.cell_count)
            .filter(|_| !page.is_leaf)
            .and_then(|child| self.descend(child, false));
        let rows = last.map_or(rows, |(_, last)| rows - rows / (page.cell_count as u64 + 1) + last);
        Some(rows.saturating_add(rows / 3).min(last_id.abs_diff(first_id).saturating_add(1)))
    }

    /// The id of the first or last row below a page, and how many rows there are if all pages are like those passed.
    fn descend(&mut self, top: u32, to_last: bool) -> Option<(i64, u64)> {
        const MOST_ROWS: u64 = 1 << 40;
        let (mut page, mut leaves) = (self.page(top, Vec::new()).ok()?, 1);
        for _ in 0..DEEPEST {
            let cells = page.cell_count;
            if page.is_leaf {
                let cell = page.cell(if to_last { cells.checked_sub(1)? } else { 0 })?;
                return Some((varint(varint(cell)?.1)?.0 as i64, leaves * cells as u64));
            }
            leaves = MOST_ROWS.min(leaves * (cells as u64 + 1));
            page = self.page(page.child(if to_last { cells } else { 0 })?, page.bytes).ok()?;
        }
        None
    }

    // A browser optimises a function only between calls, so the hot loop must not join the one that runs once.
    #[inline(never)]
    fn rows(
        &mut self,
        page: &Page,
        fields: &mut Fields,
        each: Visitor,
    ) -> Result<ControlFlow<()>, SourceError> {
        let most_local = (self.header.usable_bytes - 35) as u64;
        for index in 0..page.cell_count {
            let Some((length, rest)) = page.cell(index).and_then(varint) else { return Err(CorruptDatabase) };
            let Some((id, rest)) = varint(rest) else { return Err(CorruptDatabase) };
            let record = if length <= most_local { rest } else { self.gather(rest, length)? };
            let Some(row) = fields.locate(record, length as usize, id as i64) else {
                return Err(CorruptDatabase);
            };
            if each(&row).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// A row of `length` bytes that starts with `cell` and goes on in a chain of pages.
    #[cold]
    fn gather(&mut self, cell: &[u8], length: u64) -> Result<&[u8], SourceError> {
        if length > RECORD_BYTES as u64 {
            let fits_file = length <= self.header.size();
            return Err(if fits_file { SourceError::RecordTooLarge } else { CorruptDatabase });
        }
        let (length, usable) = (length as usize, self.header.usable_bytes);
        let least = (usable - 12) * 32 / 255 - 23;
        let local = Some(least + (length - least) % (usable - 4)).filter(|&local| local <= usable - 35);
        let (local, mut link) = cell.split_at_checked(local.unwrap_or(least)).ok_or(CorruptDatabase)?;
        local.clone_into(&mut self.spilled);
        let mut page = Vec::new();
        while self.spilled.len() < length {
            let next = page_number(link).ok_or(CorruptDatabase)?;
            self.read(next, &mut page)?;
            self.spilled.extend_from_slice(&page[4..usable.min(4 + length - self.spilled.len())]);
            link = &page;
        }
        self.spilled.extend([0; PADDING]);
        Ok(&self.spilled)
    }

    fn page(&mut self, number: u32, mut bytes: Vec<u8>) -> Result<Page, SourceError> {
        self.read(number, &mut bytes)?;
        let cell_count = usize::from(u16::from_be_bytes([bytes[3], bytes[4]]));
        if !matches!(bytes[0], INTERIOR | LEAF) || cell_count > (self.header.usable_bytes - 8) / 6 {
            return Err(CorruptDatabase);
        }
        let content_start = usize::from(u16::from_be_bytes([bytes[5], bytes[6]])).max(8 + 2 * cell_count);
        Ok(Page { is_leaf: bytes[0] == LEAF, cell_count, content_start, bytes })
    }

    /// The first page holds the schema, and belongs to no table.
    fn read(&mut self, number: u32, bytes: &mut Vec<u8>) -> Result<(), SourceError> {
        let is_in_file = (2..=self.header.page_count).contains(&u64::from(number));
        self.pages_left = self.pages_left.checked_sub(1).filter(|_| is_in_file).ok_or(CorruptDatabase)?;
        bytes.resize(self.header.usable_bytes + PADDING, 0);
        self.cache
            .read(u64::from(number - 1) * self.header.page_bytes, &mut bytes[..self.header.usable_bytes])?;
        Ok(())
    }
}

impl Page {
    /// The page's bytes from one cell on.
    #[inline(always)]
    fn cell(&self, index: usize) -> Option<&[u8]> {
        let pointers = if self.is_leaf { 8 } else { 12 };
        let &[high, low] = self.bytes.get(pointers + 2 * index..)?.first_chunk()?;
        let start = usize::from(high) << 8 | usize::from(low);
        self.bytes.get(start..).filter(|_| start >= self.content_start)
    }

    /// There is one more child than there are cells.
    fn child(&self, index: usize) -> Option<u32> {
        page_number(if index == self.cell_count { &self.bytes[8..] } else { self.cell(index)? })
    }
}

fn page_number(bytes: &[u8]) -> Option<u32> {
    bytes.first_chunk().copied().map(u32::from_be_bytes)
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use crate::source::{Database, InputFile};

    #[test]
    fn the_estimate_covers_a_table_with_sparse_ids_at_every_size() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let writer = Connection::open(&file).unwrap();
        writer.execute_batch("PRAGMA page_size = 512; PRAGMA synchronous = OFF; CREATE TABLE t (id INTEGER PRIMARY KEY, pad)").unwrap();
        let add = "WITH RECURSIVE n(i) AS (SELECT ?1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1 + 999)
                   INSERT INTO t SELECT 3000000 + 10 * i, zeroblob(30) FROM n";
        for rows in (1000..=60_000).step_by(1000) {
            writer.execute(add, [rows as i64]).unwrap();
            let db = Database::open(&InputFile::from_bytes("t.db", std::fs::read(&file).unwrap())).unwrap();
            let estimate = db.with_tree(|tree| tree.estimate(2)).unwrap();
            assert!((rows..2 * rows).contains(&estimate), "{estimate} for {rows}");
        }
    }
}
