//! Which encoding text is in. `chardetng` decides, once for each file.

use std::borrow::Cow;
use std::collections::HashSet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// The detector is slow, and profiles are mostly digits, so it is shown only the words that are not ASCII.
/// Each is shown once: a unit that every column's name repeats is no more telling for that.
const SAMPLE_WORDS: usize = 1000;
/// Favours Windows-1252 in a tie. Without it `(µs)` is taken for Big5, and with `cn` `Größe` for GBK.
const WESTERN_DOMAIN: &[u8] = b"de";

/// The encoding of text that has no byte order mark. `text` may end in the middle of a character.
pub(super) fn detect(text: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // No multi-byte encoding uses these bytes inside a character.
    let words = text.split_inclusive(|&byte| byte < b'0');
    let mut seen = HashSet::new();
    for word in words.filter(|word| !word.is_ascii() && seen.insert(*word)).take(SAMPLE_WORDS) {
        detector.feed(word, false);
    }
    detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow)
}

/// The encoding that file names share.
pub(super) fn of_names<'a>(names: impl IntoIterator<Item = &'a [u8]>) -> &'static Encoding {
    let lines = names.into_iter().filter(|name| !name.is_ascii()).flat_map(|name| [name, b"\n"]);
    detect(&lines.collect::<Vec<_>>().concat())
}

pub(super) fn decode<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    encoding.decode_without_bom_handling(bytes).0
}
