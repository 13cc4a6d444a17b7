//! Looks for a few bytes sixteen at a time. Most cells and strings end sooner than `memchr` pays for its start.

use wide::u8x16;

pub(super) const LANES: usize = 16;

/// One bit for each of the sixteen bytes from `at`, set where it is one of `wanted`.
#[inline(always)]
pub(super) fn matches<const N: usize>(bytes: &[u8], at: usize, wanted: [u8; N]) -> u32 {
    let rest = bytes.get(at..).unwrap_or_default();
    let Some(&block) = rest.first_chunk::<LANES>() else { return matches_in_tail(rest, &wanted) };
    let (block, mut found, mut index) = (u8x16::from_array(block), u8x16::ZERO, 0);
    while index < N {
        found |= block.simd_eq(u8x16::splat(wanted[index]));
        index += 1;
    }
    found.to_bitmask()
}

#[cold]
fn matches_in_tail(tail: &[u8], wanted: &[u8]) -> u32 {
    tail.iter().rev().fold(0, |bits, byte| bits << 1 | u32::from(wanted.contains(byte)))
}

/// The offset of the first of `wanted` at or after `at`.
#[inline(always)]
pub(super) fn find<const N: usize>(bytes: &[u8], mut at: usize, wanted: [u8; N]) -> Option<usize> {
    while at < bytes.len() {
        match matches(bytes, at, wanted) {
            0 => at += LANES,
            bits => return Some(at + bits.trailing_zeros() as usize),
        }
    }
    None
}
