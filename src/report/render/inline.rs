//! Splits a message into prose and code, and makes text from a profile safe to print.

pub(super) enum Piece<'a> {
    Prose(&'a str),
    /// Holds no backtick.
    Code(&'a str),
}

/// A backtick without a partner stays prose.
pub(super) fn pieces(message: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = message;
    while let Some((before, (code, after))) =
        rest.split_once('`').and_then(|(before, open)| Some((before, open.split_once('`')?)))
    {
        pieces.push(Piece::Prose(before));
        pieces.extend((!code.is_empty()).then_some(Piece::Code(code)));
        rest = after;
    }
    pieces.push(Piece::Prose(rest));
    pieces
}

/// Replaces what could move a terminal's cursor or reverse the reading order. Line feeds stay.
pub(super) fn printable(text: &str) -> String {
    let shown = |c: char| match c {
        '\n' => c,
        '\t' | '\r' => ' ',
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}' => '\u{FFFD}',
        _ if c.is_control() => '\u{FFFD}',
        _ => c,
    };
    text.chars().map(shown).collect()
}

pub(super) fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}
