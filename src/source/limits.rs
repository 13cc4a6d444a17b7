//! The caps that keep a hostile file from taking unbounded time or memory.

use super::SourceError;

pub(crate) const MIB: usize = 1 << 20;

/// The largest read. A browser fetches the next one while this one is parsed.
pub(crate) const BLOCK_BYTES: usize = MIB;
/// One table row, trace event or database value.
pub(crate) const RECORD_BYTES: usize = 16 * MIB;
/// Of one database table or trace. A browser gives 4 GiB at most; elsewhere row indices are what must fit.
pub(crate) const ROWS: u64 = if cfg!(target_arch = "wasm32") { 25_000_000 } else { 1_000_000_000 };
/// Of one CSV table, where a row is a whole kernel with its counters.
pub(crate) const TABLE_ROWS: u64 = if cfg!(target_arch = "wasm32") { 12_000_000 } else { ROWS };
pub(crate) const TABLE_COLUMNS: usize = 4096;
pub(crate) const JSON_DEPTH: usize = 64;
/// A JSON file other than a trace, which is held in memory whole.
pub(crate) const DOCUMENT_BYTES: usize = 512 * MIB;
/// The unpacked parts of a workbook.
pub(crate) const WORKBOOK_BYTES: usize = 512 * MIB;

/// All that SQLite may hold, most of it for the sorting that a query asks for.
pub(crate) const SQL_MEMORY_BYTES: usize = 768 * MIB;
pub(crate) const ARCHIVE_DEPTH: usize = 4;
pub(crate) const ARCHIVE_MEMBERS: usize = 500_000;
pub(crate) const PATH_BYTES: usize = 1024;

/// Real traces shrink 15 to 60 times, and deflate's ceiling is about 1,000.
const EXPANSION_RATIO: u64 = 400;
const EXPANSION_FLOOR: u64 = 64 * MIB as u64;

/// The most that `packed` compressed bytes may unpack to.
pub(crate) fn unpacked_bytes(packed: u64) -> u64 {
    packed.saturating_mul(EXPANSION_RATIO).max(EXPANSION_FLOOR)
}

/// Counts the rows that a reader hands out.
pub(super) struct RowBudget {
    pub(super) limit: u64,
    admitted: u64,
}

impl RowBudget {
    pub(super) fn new(limit: u64) -> Self {
        Self { limit, admitted: 0 }
    }

    /// Refuses at the limit, or long before it if the rows so far, which fill `share_read` of the file,
    /// promise half as many again.
    #[inline(always)]
    pub(super) fn admit(&mut self, share_read: impl FnOnce() -> f64) -> Result<(), SourceError> {
        const ROWS_PER_FORECAST: u64 = 1 << 18;
        self.admitted += 1;
        let is_hopeless = || self.admitted as f64 > 1.5 * self.limit as f64 * share_read();
        if self.admitted > self.limit || (self.admitted.is_multiple_of(ROWS_PER_FORECAST) && is_hopeless()) {
            return Err(SourceError::TooManyRows { limit: self.limit });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_far_past_the_limit_is_refused_near_its_start() {
        let admitted = |in_file: u64| {
            let mut rows = RowBudget::new(2_000_000);
            (1..=in_file).take_while(|&row| rows.admit(|| row as f64 / in_file as f64).is_ok()).count()
        };
        assert_eq!(admitted(2_000_000), 2_000_000);
        assert_eq!(admitted(2_500_000), 2_000_000);
        assert!(admitted(3_100_000) < 300_000);
    }
}
