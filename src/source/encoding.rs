//! Text encodings, told from the bytes themselves.

use std::borrow::Cow;

use encoding_rs::{Encoding, GB18030, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The UTF-16 flavour that `head` starts, by its byte order mark or by the zeros beside ASCII letters.
pub(super) fn utf16(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] => Some(UTF_16LE),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// Text can have a stray control character, but not one in every twenty bytes.
pub(super) fn is_binary(head: &[u8]) -> bool {
    let sample = &head[..head.len().min(1024)];
    let controls = sample.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    controls.count() * 20 > sample.len()
}

/// UTF-8, else GB18030, else UTF-8 with its bad bytes replaced.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => chinese(bytes).unwrap_or_else(|| String::from_utf8_lossy(bytes)),
    }
}

/// As [`decode`], but falling back on the code page in which a Western spreadsheet saves `µ` and accents.
pub(super) fn decode_cell(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => chinese(bytes).unwrap_or_else(|| WINDOWS_1252.decode_without_bom_handling(bytes).0),
    }
}

/// Nearly any lone high byte before a letter is valid GB18030 too, so a typical sequence is required.
fn chinese(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let two_byte = bytes.windows(2).any(|pair| matches!(pair, [0x81..=0xFE, 0x80..=0xFE]));
    let four_byte =
        || bytes.windows(4).any(|run| matches!(run, [0x81..=0xFE, b'0'..=b'9', 0x81..=0xFE, b'0'..=b'9']));
    (two_byte || four_byte()).then(|| GB18030.decode_without_bom_handling_and_without_replacement(bytes))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_chinese_from_western_and_from_damage() {
        assert_eq!(decode_cell(b"\xCB\xE3\xD7\xD3"), "算子");
        assert_eq!(decode_cell(b"Time (\xB5s)"), "Time (µs)");
        assert_eq!(decode(b"op\xFFname"), "op\u{FFFD}name");
    }
}
