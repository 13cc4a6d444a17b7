//! A JSON file that is held in memory whole.

use super::syntax::{Cursor, Fault};
use super::{Json, Walker};
use crate::source::limits::DOCUMENT_BYTES;
use crate::source::stream::Stream;
use crate::source::{Damage, InputFile, SourceError};

pub(crate) struct Document {
    text: String,
    damage: Damage,
}

impl Document {
    /// Reads an object or array. Of a file that is cut off or broken, the part before the fault is kept.
    pub(crate) fn read(file: &InputFile) -> Result<Self, SourceError> {
        Self::walk(file, &mut |_| {})
    }

    /// The same, calling `visit` at the root, so that checking and reading take one pass.
    pub(crate) fn walk(file: &InputFile, visit: &mut dyn FnMut(&mut Walker)) -> Result<Self, SourceError> {
        let mut stream = Stream::open(file)?;
        if !matches!(Cursor::new(stream.unread(), 0).peek(), Ok(b'{' | b'[')) {
            return Err(SourceError::NotJson);
        }
        stream.reserve(file.size().min(DOCUMENT_BYTES as u64) as usize);
        while stream.extend() {
            if stream.unread().len() > DOCUMENT_BYTES || file.size() > DOCUMENT_BYTES as u64 {
                return Err(SourceError::TooLarge { limit: DOCUMENT_BYTES as u64 });
            }
        }
        let mut damage = Damage::default();
        if let Some(error) = stream.stopped() {
            damage.stop(error);
        }
        if stream.is_legacy() {
            damage.count("invalid-text");
        }
        let text = String::from_utf8(stream.into_unread()).unwrap_or_else(|error| {
            damage.count("invalid-text");
            String::from_utf8_lossy(error.as_bytes()).into_owned()
        });
        let mut walker = Walker::new(&text);
        visit(&mut walker);
        walker.take();
        match walker.fault {
            None if walker.cursor.repaired => damage.count("invalid-json"),
            None => {}
            Some(Fault::Incomplete) => damage.stop(SourceError::Truncated),
            Some(Fault::Broken) => damage.stop(SourceError::BrokenJson { offset: walker.cursor.at as u64 }),
            Some(Fault::TooDeep) => return Err(SourceError::TooDeep),
        }
        Ok(Self { text, damage })
    }

    pub(crate) fn root(&self) -> Json<'_> {
        Json::parse(&self.text)
    }

    pub(crate) fn finish(self) -> Damage {
        self.damage
    }
}
