//! Finds where JSON values begin and end, without building them.

use std::ops::Range;

use crate::source::limits::JSON_DEPTH;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// The bytes end inside the value.
    Incomplete,
    Broken,
    TooDeep,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parent {
    Object,
    Array,
}

pub(super) struct Cursor<'a> {
    bytes: &'a [u8],
    pub(super) at: usize,
    /// Something passed so far was not valid JSON.
    pub(super) repaired: bool,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at, repaired: false }
    }

    pub(super) fn bytes_in(&self, extent: Range<usize>) -> &'a [u8] {
        self.bytes.get(extent).unwrap_or_default()
    }

    /// Moves past white space and returns the byte there.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Result<u8, Fault> {
        while self.at < self.bytes.len() {
            let byte = self.bytes[self.at];
            if byte > b' ' {
                return Ok(byte);
            }
            self.at += 1;
        }
        Err(Fault::Incomplete)
    }

    /// Moves to the next member's value and returns its key, or moves past the closing brace.
    #[inline]
    pub(super) fn next_key(&mut self) -> Result<Option<Range<usize>>, Fault> {
        loop {
            match self.peek()? {
                b'"' => break,
                b',' => self.at += 1,
                b'}' => {
                    self.at += 1;
                    return Ok(None);
                }
                _ => return Err(Fault::Broken),
            }
        }
        let start = self.at + 1;
        self.at = start;
        while self.next_quote_or_backslash()? == b'\\' {
            self.at += 1;
        }
        let key = start..self.at - 1;
        if self.peek()? != b':' {
            return Err(Fault::Broken);
        }
        self.at += 1;
        Ok(Some(key))
    }

    /// Moves to the next item and returns true, or moves past the closing bracket.
    #[inline]
    pub(super) fn next_item(&mut self) -> Result<bool, Fault> {
        loop {
            match self.peek()? {
                b',' => self.at += 1,
                b']' => {
                    self.at += 1;
                    return Ok(false);
                }
                b'}' | b':' => return Err(Fault::Broken),
                _ => return Ok(true),
            }
        }
    }

    /// Moves past one value and returns its extent, which is empty for a key that has none.
    #[inline]
    pub(super) fn value(&mut self, parent: Parent, depth: usize) -> Result<Range<usize>, Fault> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => self.string(parent)?,
            b'{' | b'[' => self.container(first, depth)?,
            _ => self.word()?,
        }
        Ok(start..self.at)
    }

    fn container(&mut self, opener: u8, depth: usize) -> Result<(), Fault> {
        if depth >= JSON_DEPTH {
            return Err(Fault::TooDeep);
        }
        self.at += 1;
        if opener == b'{' {
            while self.next_key()?.is_some() {
                self.value(Parent::Object, depth + 1)?;
            }
        } else {
            while self.next_item()? {
                self.value(Parent::Array, depth + 1)?;
            }
        }
        Ok(())
    }

    /// A number, a literal, or whatever was written in place of one.
    #[inline]
    fn word(&mut self) -> Result<(), Fault> {
        let start = self.at;
        while self.at < self.bytes.len() {
            match self.bytes[self.at] {
                b',' | b'}' | b']' | b'\n' | b'\r' => {
                    let word = self.bytes[start..self.at].trim_ascii_end();
                    self.at = start + word.len();
                    self.repaired |= !matches!(word, [.., b'0'..=b'9'] | b"true" | b"false" | b"null");
                    return Ok(());
                }
                b'"' | b'{' | b'[' => return Err(Fault::Broken),
                _ => self.at += 1,
            }
        }
        Err(Fault::Incomplete)
    }

    /// A quote ends the string only where the JSON can go on after it.
    #[inline]
    fn string(&mut self, parent: Parent) -> Result<(), Fault> {
        self.at += 1;
        let mut raw_backslashes = false;
        loop {
            if self.next_quote_or_backslash()? == b'"' {
                if self.string_can_end(parent) {
                    return Ok(());
                }
                self.repaired = true;
                continue;
            }
            match self.bytes.get(self.at).ok_or(Fault::Incomplete)? {
                // In a Windows path, a backslash before the closing quote escapes nothing.
                b'"' if raw_backslashes => {}
                b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' | b'u' => self.at += 1,
                _ => (raw_backslashes, self.repaired) = (true, true),
            }
        }
    }

    #[inline(always)]
    fn next_quote_or_backslash(&mut self) -> Result<u8, Fault> {
        let rest = self.bytes.get(self.at..).unwrap_or_default();
        let Some(offset) = quote_or_backslash(rest) else {
            self.at = self.bytes.len();
            return Err(Fault::Incomplete);
        };
        self.at += offset + 1;
        Ok(rest[offset])
    }

    #[inline]
    fn string_can_end(&self, parent: Parent) -> bool {
        let mut ahead = Cursor::new(self.bytes, self.at);
        let Ok(next) = ahead.peek() else { return true };
        let gap = self.at..ahead.at;
        ahead.at += 1;
        match (next, parent) {
            (b',', Parent::Array) => true,
            (b',', Parent::Object) => matches!(ahead.peek(), Ok(b'"' | b'}' | b',') | Err(_)),
            (b'}', Parent::Object) | (b']', Parent::Array) => {
                matches!(ahead.peek(), Ok(b',' | b'}' | b']' | b'{') | Err(_))
            }
            // A comma is missing between two lines.
            (b'"', _) => self.bytes[gap].contains(&b'\n'),
            _ => false,
        }
    }
}

/// Eight bytes at a time. Most strings end within a few words, sooner than `memchr` pays for its start.
#[inline(always)]
fn quote_or_backslash(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = bytes.as_chunks::<8>();
    let mut offset = 0;
    for word in words {
        let word = u64::from_le_bytes(*word);
        let (quotes, backslashes) = (word ^ (ONES * u64::from(b'"')), word ^ (ONES * u64::from(b'\\')));
        // The lowest top bit that this sets is that of the first zero byte.
        let zeros = (quotes.wrapping_sub(ONES) & !quotes) | (backslashes.wrapping_sub(ONES) & !backslashes);
        let found = zeros & (ONES << 7);
        if found != 0 {
            return Some(offset + found.trailing_zeros() as usize / 8);
        }
        offset += 8;
    }
    Some(offset + tail.iter().position(|byte| matches!(byte, b'"' | b'\\'))?)
}
