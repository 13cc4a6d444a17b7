//! The caps that keep a hostile file from taking unbounded time or memory.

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
/// A pickle, which is held in memory whole.
pub(crate) const PICKLE_BYTES: u64 = if cfg!(target_arch = "wasm32") { 512 << 20 } else { 2 << 30 };
/// Each takes 70 bytes in a browser and 150 elsewhere, in a table that doubles. A browser cannot double it again.
const PICKLE_VALUES: u64 = if cfg!(target_arch = "wasm32") { 16_000_000 } else { 64_000_000 };
/// The unpacked parts of a workbook.
pub(crate) const WORKBOOK_BYTES: usize = 512 * MIB;

/// The history that a zstd or xz file may ask its decoder to keep: the limit of the `zstd` command, doubled.
pub(crate) const WINDOW_BYTES: u64 = 256 * MIB as u64;
/// What an archive or a database in zstd or xz may take in memory, where it is kept deflated.
pub(crate) const REPACKED_BYTES: u64 = if cfg!(target_arch = "wasm32") { 1 << 30 } else { 16 << 30 };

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

/// The most values that a pickle of `packed` bytes may hold. A compressed snapshot has up to five for each byte.
pub(crate) fn pickle_values(packed: u64) -> u64 {
    packed.saturating_mul(16).clamp(1_000_000, PICKLE_VALUES)
}

/// How many values a pickle may refer to again. Call stacks make that up to eight for each unpacked byte.
pub(crate) fn pickle_repeats(packed: u64, unpacked: u64) -> usize {
    let most = packed.saturating_mul(1024).min(unpacked.saturating_mul(32)).max(1_000_000);
    usize::try_from(most).unwrap_or(usize::MAX)
}
