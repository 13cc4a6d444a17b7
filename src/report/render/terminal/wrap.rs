//! Breaks and pads lines by their width on a terminal, where a Chinese character takes two columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub(super) fn pad(text: &str, width: usize, to_right: bool) -> String {
    let gap = " ".repeat(width.saturating_sub(text.width()));
    if to_right { gap + text } else { text.to_owned() + &gap }
}

/// Breaks at spaces, between wide characters, and inside a word only when it is longer than a line.
pub(super) fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let (mut line, mut last_break) = (String::new(), None);
    for c in text.chars() {
        let char_width = c.width().unwrap_or(0);
        if c == ' ' || (char_width == 2 && c.is_alphanumeric()) {
            last_break = Some(line.len());
        }
        while !line.is_empty() && line.width() + char_width > width {
            let carried = line.split_off(last_break.take().filter(|&at| at > 0).unwrap_or(line.len()));
            lines.push(std::mem::replace(&mut line, carried.trim_start().to_owned()).trim_end().to_owned());
        }
        if c != ' ' || !line.is_empty() {
            line.push(c);
        }
    }
    lines.extend((!line.is_empty()).then_some(line));
    lines
}

/// Wraps `text` with one prefix on its first line and another on the rest.
#[doc(hidden)]
pub fn hanging(text: &str, [first, rest]: [&str; 2], width: usize) -> Vec<String> {
    let lines = wrap(text, width.saturating_sub(first.len().max(rest.len())));
    lines
        .iter()
        .zip([first].into_iter().chain(std::iter::repeat(rest)))
        .map(|(line, prefix)| prefix.to_owned() + line)
        .collect()
}

/// Breaks a shell command with backslashes, so that it still runs when it is pasted.
pub(super) fn command(text: &str, width: usize) -> Vec<String> {
    const INDENT: &str = "    ";
    if INDENT.len() + text.width() <= width {
        return vec![format!("{INDENT}{text}")];
    }
    let (mut lines, mut line) = (Vec::new(), INDENT.to_owned());
    let (mut quoted, mut escaped) = (false, false);
    for word in text.split_inclusive(' ') {
        if !quoted && line != INDENT && line.width() + word.width() + 3 > width {
            lines.push(std::mem::replace(&mut line, INDENT.to_owned()) + "\\");
        }
        for c in word.chars() {
            // A backslash continues nothing inside quotes, and an indent would split the word.
            if !escaped && line.width() + c.width().unwrap_or(0) + 3 > width {
                let quote = if quoted { "'" } else { "" };
                lines.push(std::mem::replace(&mut line, quote.to_owned()) + quote + "\\");
            }
            line.push(c);
            quoted ^= c == '\'' && !escaped;
            escaped = c == '\\' && !quoted && !escaped;
        }
    }
    lines.push(line);
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wraps_by_display_width() {
        assert_eq!(wrap("one two three", 7), ["one two", "three"]);
        assert_eq!(wrap("abcdefghij k", 4), ["abcd", "efgh", "ij k"]);
        assert_eq!(wrap("等待通信，很久", 8), ["等待通", "信，很久"]);
        assert_eq!(wrap("a等ab，", 5), ["a", "等ab", "，"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_broken_command_means_the_same_to_a_shell() {
        let typed =
            r"printf '%s|' a_long_word_that_fits_on_no_narrow_line 'it'\''s a 很长的 quoted folder name' end";
        let run =
            |script: &str| std::process::Command::new("sh").args(["-c", script]).output().unwrap().stdout;
        for width in 20..50 {
            let lines = command(typed, width);
            assert!(lines.iter().all(|line| line.width() <= width), "{lines:#?}");
            assert_eq!(run(&lines.join("\n")), run(typed), "{lines:#?}");
        }
    }
}
