//! Classifies a name by the words in it.

/// Rows of words with what they stand for.
pub(super) type Keywords<T> = &'static [(&'static [&'static str], T)];

/// The first row that has a word in `name` decides, so the specific rows come first.
pub(super) fn first_match<T: Copy>(name: &str, rows: Keywords<T>) -> Option<T> {
    rows.iter().find(|(words, _)| words.iter().any(|word| name.contains(word))).map(|&(_, meaning)| meaning)
}
