//! Single strings, for a caller who is shown aliases and asks about them again.

use super::Redactor;
use crate::text::Holds;

impl Redactor {
    pub fn string(&mut self, holds: Holds, text: &str, is_public_name: Option<fn(&str) -> bool>) -> String {
        self.private.learn(holds, text, is_public_name);
        self.private.replacement(holds, text, &mut self.aliases)
    }

    /// `text` with names in place of their aliases. Paths and hosts stay aliases, since a message that
    /// repeats them as a name would not hide them again.
    pub fn restore(&self, text: &str) -> String {
        let original = |alias: &str| {
            let (kind, number) = alias.split_once('-').filter(|_| super::is_alias(alias))?;
            let number = number.parse::<usize>().ok()?;
            self.aliases
                .numbers
                .get(kind)?
                .iter()
                .find(|(_, own)| **own == number)
                .map(|(name, _)| name.as_str())
        };
        let is_separator = |c: char| !c.is_alphanumeric() && c != '-';
        let pieces = text.split_inclusive(is_separator).flat_map(|piece| {
            let token = piece.trim_end_matches(is_separator);
            [original(token).unwrap_or(token), &piece[token.len()..]]
        });
        pieces.collect()
    }
}
