//! Compares bytes eight at a time. The standard library's `memcmp` for WebAssembly takes them one by one, and
//! every event's name goes through it.

#![expect(unsafe_code, reason = "the compiler calls this by its C name, with pointers")]

use std::slice;

#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(one: *const u8, other: *const u8, length: usize) -> i32 {
    if length == 0 {
        return 0;
    }
    // SAFETY: `memcmp` is called with `length` readable bytes at both addresses.
    let (one, other) = unsafe { (slice::from_raw_parts(one, length), slice::from_raw_parts(other, length)) };
    let word = |bytes: &[u8], at: usize| bytes.get(at..)?.first_chunk().copied().map(u64::from_le_bytes);
    let mut at = 0;
    while let (Some(a), Some(b)) = (word(one, at), word(other, at))
        && a == b
    {
        at += 8;
    }
    while at < length && one[at] == other[at] {
        at += 1;
    }
    if at < length { i32::from(one[at]) - i32::from(other[at]) } else { 0 }
}
