//! A JSON file that is held in memory whole.

use super::Json;
use super::syntax::{Cursor, Fault, Parent};
use crate::source::limits::DOCUMENT_BYTES;
use crate::source::stream::Stream;
use crate::source::{Damage, InputFile, Repair, SourceError, encoding};

pub(crate) struct Document {
    text: String,
    damage: Damage,
}

impl Document {
    /// Reads an object or array. Of a file that is cut off or broken, the part before the fault is kept.
    pub(crate) fn read(file: &InputFile) -> Result<Self, SourceError> {
        let mut stream = Stream::open(file)?;
        if !matches!(Cursor::new(stream.unread(), 0).peek(), Ok(b'{' | b'[')) {
            return Err(SourceError::NotJson);
        }
        while stream.extend() {
            if stream.unread().len() > DOCUMENT_BYTES || file.size() > DOCUMENT_BYTES as u64 {
                return Err(SourceError::TooLarge { limit: DOCUMENT_BYTES as u64 });
            }
        }
        let mut damage = Damage::default();
        if let Some(error) = stream.stopped() {
            damage.stop(error);
        }
        let text = String::from_utf8(stream.into_unread()).unwrap_or_else(|error| {
            damage.count(Repair::InvalidText);
            encoding::decode(error.as_bytes()).into_owned()
        });
        let mut cursor = Cursor::new(text.as_bytes(), 0);
        match cursor.value(Parent::Array, 0) {
            Ok(_) if cursor.repaired => damage.count(Repair::InvalidJson),
            Ok(_) => {}
            Err(Fault::Incomplete) => damage.stop(SourceError::Truncated),
            Err(Fault::Broken) => damage.stop(SourceError::BrokenJson { offset: cursor.at as u64 }),
            Err(Fault::TooDeep) => return Err(SourceError::TooDeep),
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
