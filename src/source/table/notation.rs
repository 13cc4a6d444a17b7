//! Decimal commas and thousands separators.

use super::record::Record;

/// What a lone mark before three digits means in this table. Every other number explains itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Notation {
    /// `1.234` has decimals and `1,234` has thousands.
    Point,
    /// `1,234` has decimals and `1.234` has thousands.
    Comma,
    /// Both have decimals, as profilers write three of them.
    Either,
}

const LONGEST_NUMBER: usize = 48;

impl Notation {
    /// Goes by the cells that can be read only one way.
    pub(super) fn detect<'a>(
        delimiter: u8,
        headers: &[String],
        rows: impl Iterator<Item = &'a Record>,
    ) -> Self {
        // A shape such as `32,16` is a list.
        let is_list =
            |name: &String| ["shape", "dims", "stride"].iter().any(|word| name.to_lowercase().contains(word));
        let numeric: Vec<usize> = (0..headers.len()).filter(|&index| !is_list(&headers[index])).collect();
        let (mut points, mut commas) = (0_usize, 0_usize);
        for cell in rows.flat_map(|row| numeric.iter().map(|&index| row.cell(index))) {
            // A spreadsheet leaves a cell with a trailing tab as it was, whatever it does to the others.
            match Digits::of(cell).filter(|_| !cell.ends_with('\t')).map(|digits| digits.mark()) {
                Some(Mark::Decimal(b'.')) => points += 1,
                Some(Mark::Decimal(_)) => commas += 1,
                _ => {}
            }
        }
        match (points, commas) {
            _ if commas > points => Self::Comma,
            (0, _) if delimiter != b',' => Self::Either,
            _ => Self::Point,
        }
    }

    /// Reads `cell` with `parse`, which knows plain notation only.
    pub(super) fn read<T>(self, cell: &str, parse: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
        if self != Self::Comma
            && let Some(value) = parse(cell.as_bytes())
        {
            return Some(value);
        }
        let mut digits = Digits::of(cell)?;
        let decimal_mark = match (digits.mark(), self) {
            (Mark::Decimal(mark), _) | (Mark::Unclear(mark), Self::Either) => Some(mark),
            (Mark::Unclear(_), Self::Point) => Some(b'.'),
            (Mark::Unclear(_), Self::Comma) => Some(b','),
            (Mark::None, _) => None,
        };
        parse(digits.plain(decimal_mark)?)
    }
}

enum Mark {
    None,
    Decimal(u8),
    Unclear(u8),
}

/// A number's characters without spaces, apostrophes or a percent sign.
struct Digits {
    bytes: [u8; LONGEST_NUMBER],
    length: usize,
}

impl Digits {
    fn of(cell: &str) -> Option<Self> {
        let mut digits = Self { bytes: [0; LONGEST_NUMBER], length: 0 };
        for letter in cell.trim_start_matches('=').trim_end_matches('%').chars() {
            let byte = match letter {
                '0'..='9' | '.' | ',' | '-' | '+' | 'e' | 'E' => letter as u8,
                '−' | '－' => b'-',
                // Full-width forms, as an input method types them, lie at a fixed distance from ASCII.
                '０'..='９' | '．' | '，' => (letter as u32 - 0xFEE0) as u8,
                '\'' | '’' | '"' => continue,
                _ if letter.is_whitespace() => continue,
                _ => return None,
            };
            *digits.bytes.get_mut(digits.length)? = byte;
            digits.length += 1;
        }
        Some(digits)
    }

    fn mark(&self) -> Mark {
        let bytes = &self.bytes[..self.length];
        let Some(last) = bytes.iter().rposition(|byte| matches!(byte, b'.' | b',')) else {
            return Mark::None;
        };
        let (before, mark, after) = (&bytes[..last], bytes[last], &bytes[last + 1..]);
        if before.contains(&mark) {
            return Mark::None;
        }
        let lead = before.strip_prefix(b"-").unwrap_or(before);
        let is_group = after.len() == 3 && after.iter().all(u8::is_ascii_digit);
        let can_lead = lead.len() <= 3 && matches!(lead.first(), Some(b'1'..=b'9'));
        if is_group && can_lead { Mark::Unclear(mark) } else { Mark::Decimal(mark) }
    }

    /// Drops the thousands separators. None if one is not followed by a group of digits.
    fn plain(&mut self, decimal_mark: Option<u8>) -> Option<&[u8]> {
        let mut length = 0;
        for index in 0..self.length {
            let byte = self.bytes[index];
            if Some(byte) == decimal_mark || !matches!(byte, b'.' | b',') {
                self.bytes[length] = if byte == b',' { b'.' } else { byte };
                length += 1;
                continue;
            }
            let group = self.bytes[index + 1..self.length].iter().take_while(|byte| byte.is_ascii_digit());
            // Indian grouping has pairs.
            if !(2..=3).contains(&group.count()) {
                return None;
            }
        }
        Some(&self.bytes[..length])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::number::float;

    #[test]
    fn only_a_lone_mark_before_three_digits_depends_on_the_table() {
        for notation in [Notation::Point, Notation::Comma, Notation::Either] {
            for cell in ["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1,2345E+3"] {
                assert_eq!(notation.read(cell, float), Some(1234.5), "{cell} in {notation:?}");
            }
            assert_eq!(notation.read("0,125", float), Some(0.125));
            assert_eq!(notation.read("1.234.567", float), Some(1_234_567.0));
            assert_eq!(notation.read("1,2,3", float), None);
        }
        assert_eq!(Notation::Point.read("1,234", float), Some(1234.0));
        assert_eq!(Notation::Comma.read("1,234", float), Some(1.234));
        assert_eq!(Notation::Comma.read("1.234", float), Some(1234.0));
    }
}
