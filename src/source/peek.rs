//! A file's kind and its plain text, without a parser.

use std::io::Read;

use memchr::memmem;

use super::archive::ZIP_MAGIC;
use super::pickle::is_pickle;
use super::sqlite::SQLITE_MAGIC;
use super::stream::Stream;
use super::{InputFile, SourceError};

/// Which reader a file needs. Text comes with its first 64 KB.
pub(crate) enum Kind {
    Database,
    Workbook,
    Json(String),
    Markup(String),
    Pickle(String),
    Text,
    Binary,
}

pub(crate) fn peek(file: &InputFile) -> Result<Kind, SourceError> {
    let stream = Stream::open(file)?;
    let head = stream.unread();
    let text = || String::from_utf8_lossy(head).into_owned();
    Ok(match head.trim_ascii_start() {
        _ if head.starts_with(SQLITE_MAGIC) => Kind::Database,
        _ if head.starts_with(ZIP_MAGIC) => Kind::Workbook,
        _ if is_pickle(head) => Kind::Pickle(text()),
        [_, 0, ..] => Kind::Binary,
        [b'{' | b'[', ..] => Kind::Json(text()),
        [b'<', ..] => Kind::Markup(text()),
        _ if stream.is_binary() => Kind::Binary,
        _ => Kind::Text,
    })
}

pub(crate) fn is_database(file: &InputFile) -> bool {
    file.head(SQLITE_MAGIC.len()).is_ok_and(|head| head.starts_with(SQLITE_MAGIC))
}

/// The file's text, or about its first `limit` bytes.
pub(crate) fn leading_text(file: &InputFile, limit: usize) -> Result<String, SourceError> {
    let mut stream = Stream::open(file)?;
    while stream.unread().len() < limit && stream.extend() {}
    Ok(String::from_utf8_lossy(stream.unread()).into_owned())
}

/// All of the file's text, in UTF-8. Errors convert back to [`SourceError`].
pub(crate) fn text_reader(file: &InputFile) -> Result<impl Read + use<>, SourceError> {
    Stream::open(file)
}

/// Up to 64 KB of the text that follows the first `marker` in the file.
pub(crate) fn text_after(file: &InputFile, marker: &str) -> Option<String> {
    const LENGTH: usize = 64 << 10;
    let (mut stream, finder) = (Stream::open(file).ok()?, memmem::Finder::new(marker));
    loop {
        if let Some(at) = finder.find(stream.unread()) {
            stream.consume(at + marker.len());
            stream.extend();
            let text = stream.unread();
            return Some(String::from_utf8_lossy(&text[..text.len().min(LENGTH)]).into_owned());
        }
        stream.consume(stream.unread().len().saturating_sub(marker.len()));
        stream.extend().then_some(())?;
    }
}
