//! Finds where JSON values begin and end, without building them.

use std::ops::Range;

use memchr::memchr2;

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

#[derive(Clone, Copy)]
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
    pub(super) fn value(&mut self, parent: Parent, depth: usize) -> Result<Range<usize>, Fault> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => self.string(parent)?,
            b'{' | b'[' => self.container(first, JSON_DEPTH.saturating_sub(depth))?,
            _ => self.word()?,
        }
        Ok(start..self.at)
    }

    fn container(&mut self, mut first: u8, most_open: usize) -> Result<(), Fault> {
        const { assert!(JSON_DEPTH <= u64::BITS as usize) };
        // One bit for each open container, set for an object; the innermost is the lowest.
        let (mut objects, mut open) = (0_u64, 0);
        loop {
            match first {
                b'"' => self.string(if objects & 1 == 1 { Parent::Object } else { Parent::Array })?,
                b'{' | b'[' if open == most_open => return Err(Fault::TooDeep),
                b'{' | b'[' => {
                    (objects, open, self.at) =
                        (objects << 1 | u64::from(first == b'{'), open + 1, self.at + 1)
                }
                _ => self.word()?,
            }
            while !(if objects & 1 == 1 { self.next_key()?.is_some() } else { self.next_item()? }) {
                (objects, open) = (objects >> 1, open - 1);
                if open == 0 {
                    return Ok(());
                }
            }
            first = self.peek()?;
        }
    }

    /// A number, a literal, or whatever was written in place of one.
    fn word(&mut self) -> Result<(), Fault> {
        let start = self.at;
        let ends_word = |byte: &u8| matches!(byte, b',' | b'}' | b']' | b'\n' | b'\r' | b'"' | b'{' | b'[');
        let Some(end) = self.bytes[start..].iter().position(ends_word).map(|length| start + length) else {
            self.at = self.bytes.len();
            return Err(Fault::Incomplete);
        };
        self.at = end;
        if matches!(self.bytes[end], b'"' | b'{' | b'[') {
            return Err(Fault::Broken);
        }
        let word = self.bytes[start..end].trim_ascii_end();
        self.at = start + word.len();
        self.repaired |= !matches!(word, [.., b'0'..=b'9'] | b"true" | b"false" | b"null");
        Ok(())
    }

    /// A quote ends the string only where the JSON can go on after it.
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

    fn next_quote_or_backslash(&mut self) -> Result<u8, Fault> {
        let Some(found) = memchr2(b'"', b'\\', self.bytes_in(self.at..self.bytes.len())) else {
            self.at = self.bytes.len();
            return Err(Fault::Incomplete);
        };
        self.at += found + 1;
        Ok(self.bytes[self.at - 1])
    }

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
