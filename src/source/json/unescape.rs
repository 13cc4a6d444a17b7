//! The escapes in a JSON string.

use std::borrow::Cow;
use std::str::Chars;

/// One invalid escape shows that the writer escaped nothing, as in `torch\nn\module.py`, so then the
/// whole string stands as written.
pub(super) fn unescape(raw: &str) -> Cow<'_, str> {
    if memchr::memchr(b'\\', raw.as_bytes()).is_none() {
        return Cow::Borrowed(raw);
    }
    resolve(raw).map_or(Cow::Borrowed(raw), Cow::Owned)
}

fn resolve(mut raw: &str) -> Option<String> {
    let mut text = String::with_capacity(raw.len());
    while let Some((plain, escaped)) = raw.split_once('\\') {
        text.push_str(plain);
        let mut letters = escaped.chars();
        text.push(match letters.next()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'b' => '\u{8}',
            'f' => '\u{C}',
            'u' => code_point(&mut letters)?,
            letter @ ('"' | '\\' | '/') => letter,
            _ => return None,
        });
        raw = letters.as_str();
    }
    text.push_str(raw);
    Some(text)
}

fn code_point(letters: &mut Chars<'_>) -> Option<char> {
    let first = code_unit(letters)?;
    let mut ahead = letters.as_str().strip_prefix("\\u").unwrap_or_default().chars();
    let decoded = char::decode_utf16([first].into_iter().chain(code_unit(&mut ahead))).next()?;
    let letter = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
    if letter.len_utf16() == 2 {
        *letters = ahead;
    }
    Some(letter)
}

fn code_unit(letters: &mut Chars<'_>) -> Option<u16> {
    (0..4).try_fold(0, |unit, _| Some(unit << 4 | letters.next()?.to_digit(16)? as u16))
}

#[cfg(test)]
mod tests {
    use super::unescape;

    #[test]
    fn resolves_escapes_unless_one_is_invalid() {
        assert_eq!(unescape(r#"a\"b\n\u7b97\ud83d\ude00\ud83d"#), "a\"b\n算😀\u{FFFD}");
        assert_eq!(unescape(r"torch\nn\modules\utils.py"), r"torch\nn\modules\utils.py");
    }
}
