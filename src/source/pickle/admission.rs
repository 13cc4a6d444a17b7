//! Two checks that the pickle library cannot make, from a count of the opcodes.
//!
//! It does not show a call whose result is dropped, and it builds every value before it hands out the first.

use crate::source::SourceError;

/// Refuses a pickle that names a class or function anywhere, or holds more than `most_values`.
pub(super) fn admit(bytes: &[u8], most_values: u64) -> Result<(), SourceError> {
    let (mut rest, mut values) = (bytes, 0);
    loop {
        let broken = || SourceError::BrokenPickle { offset: (bytes.len() - rest.len()) as u64 };
        let (&opcode, after) = rest.split_first().ok_or_else(broken)?;
        match opcode {
            b'.' => return Ok(()),
            // GLOBAL, INST, STACK_GLOBAL, the extension registry and persistent ids.
            b'c' | b'i' | 0x93 | 0x82..=0x84 | b'P' | b'Q' => return Err(SourceError::PickleNamesCode),
            // Marks, frames, the memo, and filling a list or a dictionary.
            b'(' | 0x95 | 0x94 | b'q' | b'r' | b'h' | b'j' | b'a' | b'e' | b's' | b'u' => {}
            _ => values += 1,
        }
        if values > most_values {
            return Err(SourceError::TooManyValues { limit: most_values });
        }
        rest = past_argument(opcode, after).ok_or_else(broken)?;
    }
}

/// `None` also for the arguments in lines of text, which no protocol from 2 on writes for data.
fn past_argument(opcode: u8, rest: &[u8]) -> Option<&[u8]> {
    let counted = |width: usize| {
        let (count, rest) = rest.split_at_checked(width)?;
        let count = count.iter().rev().fold(0, |count, &byte| count << 8 | u64::from(byte));
        rest.get(usize::try_from(count).ok()?..)
    };
    match opcode {
        b'K' | b'h' | b'q' | 0x80 => rest.get(1..),
        b'M' => rest.get(2..),
        b'J' | b'j' | b'r' => rest.get(4..),
        b'G' | 0x95 => rest.get(8..),
        b'U' | b'C' | 0x8A | 0x8C => counted(1),
        b'T' | b'X' | b'B' | 0x8B => counted(4),
        0x8D | 0x8E | 0x96 => counted(8),
        b'I' | b'L' | b'F' | b'S' | b'V' | b'p' | b'g' => None,
        _ => Some(rest),
    }
}
