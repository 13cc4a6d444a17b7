//! Looks for a few bytes sixteen at a time. Most cells and strings end sooner than `memchr` pays for its start.

use wide::u8x16;

const LANES: usize = 16;

/// One bit for each of the sixteen bytes from `at`, set where it is one of `wanted`.
#[inline(always)]
fn matches<const N: usize>(bytes: &[u8], at: usize, wanted: [u8; N]) -> u32 {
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

/// Sixty-four bytes, to be asked several questions. Each answer has one bit for each byte.
pub(super) struct Block([u8x16; 4]);

impl Block {
    #[inline(always)]
    pub(super) fn new(bytes: &[u8; 64]) -> Self {
        let (parts, _) = bytes.as_chunks();
        let part = u8x16::from_array;
        Self([part(parts[0]), part(parts[1]), part(parts[2]), part(parts[3])])
    }

    #[inline(always)]
    pub(super) fn either(&self, one: u8, other: u8) -> u64 {
        let ([a, b, c, d], one, other) = (self.0, u8x16::splat(one), u8x16::splat(other));
        let (in_a, in_b) = (a.simd_eq(one) | a.simd_eq(other), b.simd_eq(one) | b.simd_eq(other));
        Self([in_a, in_b, c.simd_eq(one) | c.simd_eq(other), d.simd_eq(one) | d.simd_eq(other)]).top_bits()
    }

    #[inline(always)]
    pub(super) fn equal(&self, byte: u8) -> u64 {
        self.either(byte, byte)
    }

    #[inline(always)]
    pub(super) fn top_bits(&self) -> u64 {
        let [a, b, c, d] = self.0;
        u64::from(a.to_bitmask() | b.to_bitmask() << 16)
            | u64::from(c.to_bitmask() | d.to_bitmask() << 16) << 32
    }
}
