//! Finds a table's delimiter, header row and number notation from its first rows.

use super::notation::Notation;
use super::parser::{Parsed, RecordParser};
use super::record::Record;
use crate::source::encoding;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
const HEADER_SEARCH_ROWS: usize = 30;
const NOTATION_SAMPLE_ROWS: usize = 200;

pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) headers: Vec<String>,
    /// The offset of the first byte after the header row.
    pub(super) body_start: usize,
    pub(super) notation: Notation,
}

/// A column name without the case, spacing and spelling of `µ` that vary between writers.
pub(super) fn fold_name(name: &str) -> String {
    let kept =
        name.chars().filter(|letter| !letter.is_whitespace() && !matches!(letter, '_' | '"' | '\u{FEFF}'));
    let plain = kept.flat_map(char::to_lowercase).map(|letter| match letter {
        'µ' | 'μ' => 'u',
        '（' => '(',
        '）' => ')',
        other => other,
    });
    plain.collect()
}

impl Layout {
    /// `whole` says that `head` is the entire file. None when the bytes are not text.
    pub(super) fn detect(head: &[u8], whole: bool, wanted: &[&str]) -> Option<Self> {
        if encoding::is_binary(head) {
            return None;
        }
        let wanted: Vec<String> = wanted.iter().map(|name| fold_name(name)).collect();
        let could_be =
            |&delimiter: &u8| delimiter == DELIMITERS[0] || memchr::memchr(delimiter, head).is_some();
        // Reversed, because the last of equal candidates wins.
        let candidates = DELIMITERS.into_iter().rev().filter(could_be).filter_map(|delimiter| {
            let rows = first_rows(head, whole, delimiter, HEADER_SEARCH_ROWS);
            let (header, end) = header_row(&rows, &wanted)?;
            Some((delimiter, header.clone(), *end))
        });
        let (delimiter, header, body_start) =
            candidates.max_by_key(|(_, header, _)| (wanted_names(header, &wanted), names(header)))?;
        let headers: Vec<String> =
            header.cells().map(|name| name.trim().trim_matches('"').to_owned()).collect();
        let sample = first_rows(&head[body_start..], whole, delimiter, NOTATION_SAMPLE_ROWS);
        let notation = Notation::detect(delimiter, &headers, sample.iter().map(|(row, _)| row));
        Some(Self { delimiter, headers, body_start, notation })
    }
}

/// Up to `limit` rows that are not blank, each with the offset after it.
fn first_rows(head: &[u8], whole: bool, delimiter: u8, limit: usize) -> Vec<(Record, usize)> {
    let (mut parser, mut record) = (RecordParser::new(delimiter), Record::default());
    let (mut rows, mut offset) = (Vec::new(), 0);
    while rows.len() < limit && (whole || offset < head.len()) {
        let (parsed, used) = parser.feed(&head[offset..], &mut record);
        offset += used;
        match parsed {
            Parsed::Record if !record.is_blank() => rows.push((record.clone(), offset)),
            Parsed::Record | Parsed::NeedsInput => {}
            Parsed::End | Parsed::TooLarge => break,
        }
    }
    rows
}

fn header_row<'a>(rows: &'a [(Record, usize)], wanted: &[String]) -> Option<&'a (Record, usize)> {
    let widest = rows.iter().map(|(row, _)| names(row)).max()?;
    let by_name =
        rows.iter().rev().map(|row| (wanted_names(&row.0, wanted), row)).max_by_key(|(count, _)| *count);
    let by_name = by_name.filter(|(count, _)| *count > 0).map(|(_, row)| row);
    by_name.or_else(|| rows.iter().find(|(row, _)| names(row) * 3 > widest * 2))
}

fn wanted_names(row: &Record, wanted: &[String]) -> usize {
    if wanted.is_empty() {
        return 0;
    }
    row.cells().filter(|cell| is_name(cell) && wanted.contains(&fold_name(cell))).count()
}

fn names(row: &Record) -> usize {
    row.cells().filter(|cell| is_name(cell)).count()
}

fn is_name(cell: &str) -> bool {
    cell.len() < 128 && cell.trim_start_matches([' ', '"']).starts_with(char::is_alphabetic)
}
