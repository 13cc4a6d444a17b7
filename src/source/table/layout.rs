//! Finds a table's delimiter, header row and number notation from its first rows.

use csv::StringRecord;

use super::notation::Notation;
use super::records::first_records;
use super::totals::row_of_sums;
use crate::source::SourceError;
use crate::source::limits::TABLE_COLUMNS;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
const HEADER_SEARCH_ROWS: usize = 30;
const NOTATION_SAMPLE_ROWS: usize = 200;

pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) headers: Vec<String>,
    /// The offset of the first byte after the header row.
    pub(super) body_start: usize,
    pub(super) notation: Notation,
    /// Known only of a table that is short enough to be sampled whole.
    pub(super) row_of_sums: Option<StringRecord>,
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
    /// `whole` says that `head` is the entire file.
    pub(super) fn detect(head: &[u8], whole: bool, wanted: &[&str]) -> Result<Self, SourceError> {
        let wanted: Vec<String> = wanted.iter().map(|name| fold_name(name)).collect();
        let could_be =
            |&delimiter: &u8| delimiter == DELIMITERS[0] || memchr::memchr(delimiter, head).is_some();
        // Reversed, because the last of equal candidates wins.
        let candidates = DELIMITERS.into_iter().rev().filter(could_be).filter_map(|delimiter| {
            let rows = first_records(head, whole, delimiter, HEADER_SEARCH_ROWS);
            let (header, end) = header_row(&rows, &wanted)?;
            Some((delimiter, header.clone(), *end))
        });
        let (delimiter, header, body_start) = candidates
            .max_by_key(|(_, header, _)| (wanted_names(header, &wanted), names(header)))
            .ok_or(SourceError::NotATable)?;
        if header.len() > TABLE_COLUMNS {
            return Err(SourceError::TooManyColumns);
        }
        let headers: Vec<String> =
            header.iter().map(|name| name.trim().trim_matches('"').to_owned()).collect();
        let sample = first_records(&head[body_start..], whole, delimiter, NOTATION_SAMPLE_ROWS);
        let sample: Vec<StringRecord> = sample.into_iter().map(|(row, _)| row).collect();
        let notation = Notation::detect(delimiter, &headers, &sample);
        sample.iter().try_for_each(|row| notation.check(&headers, row))?;
        let is_all = whole && sample.len() < NOTATION_SAMPLE_ROWS;
        let row_of_sums = row_of_sums(&sample, &notation).filter(|_| is_all);
        Ok(Self { delimiter, headers, body_start, notation, row_of_sums })
    }
}

fn header_row<'a>(rows: &'a [(StringRecord, usize)], wanted: &[String]) -> Option<&'a (StringRecord, usize)> {
    let widest = rows.iter().map(|(row, _)| names(row)).max()?;
    let by_name =
        rows.iter().rev().map(|row| (wanted_names(&row.0, wanted), row)).max_by_key(|(count, _)| *count);
    let by_name = by_name.filter(|(count, _)| *count > 0).map(|(_, row)| row);
    by_name.or_else(|| rows.iter().find(|(row, _)| names(row) * 3 > widest * 2))
}

fn wanted_names(row: &StringRecord, wanted: &[String]) -> usize {
    if wanted.is_empty() {
        return 0;
    }
    row.iter().filter(|cell| is_name(cell) && wanted.contains(&fold_name(cell))).count()
}

fn names(row: &StringRecord) -> usize {
    row.iter().filter(|cell| is_name(cell)).count()
}

fn is_name(cell: &str) -> bool {
    cell.len() < 128 && cell.trim_start_matches([' ', '"']).starts_with(char::is_alphabetic)
}
