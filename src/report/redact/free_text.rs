//! Finds paths, addresses and host names inside text that is otherwise harmless, such as a name.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::identifiers::Identifiers;

/// Whether `text` has a line of a Python call stack, `file(12): function`.
pub(super) fn holds_frame(text: &str) -> bool {
    let ends_in_line_number = |before: &str| {
        before
            .rsplit_once('(')
            .is_some_and(|(_, line)| !line.is_empty() && line.bytes().all(|b| b.is_ascii_digit()))
    };
    text.match_indices("): ").any(|(at, _)| ends_in_line_number(&text[..at]))
}

/// The ending that says what kind of file it was and nothing else.
pub(super) fn known_extension(path: &str) -> &'static str {
    let endings = [".json.gz", ".json", ".csv", ".db", ".xlsx", ".html", ".zip"];
    endings.into_iter().find(|ending| path.ends_with(ending)).unwrap_or_default()
}

pub(super) fn scrub(
    text: &str,
    identifiers: &Identifiers,
    mut alias: impl FnMut(&'static str, &str) -> String,
) -> String {
    let is_separator = |c: char| c.is_whitespace() || "\"'<>()[]{},;=|".contains(c);
    let mut scrubbed = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_separator) {
        let token = piece.trim_end_matches(is_separator);
        if is_path(token) {
            scrubbed += &alias("path", token);
        } else if holds_address(token) {
            scrubbed += &alias("host", token);
        } else if identifiers.is_in(token) {
            scrubbed += &alias("private", token);
        } else {
            scrubbed += token;
        }
        scrubbed += &piece[token.len()..];
    }
    scrubbed
}

fn is_path(token: &str) -> bool {
    let separators = token.matches(['/', '\\']).count();
    let rooted = token.starts_with(['/', '\\', '~', '.']) || token.contains(":/") || token.contains(":\\");
    token.ends_with(".py") || token.contains(".py:") || (rooted && separators > 0 && token.len() > 2)
}

fn holds_address(token: &str) -> bool {
    let runs = |is_part: fn(char) -> bool| token.split(move |c| !is_part(c));
    let is_mail =
        token.split_once('@').is_some_and(|(_, domain)| domain.contains('.') && !domain.contains("::"));
    // C++ names such as `add::fee` would parse as short IPv6 addresses.
    let is_v6 = |run: &str| {
        run.matches(':').count() > 2 || run.contains(|c: char| c.is_ascii_digit()) && run.len() > 6
    };
    is_mail
        || runs(|c| c.is_ascii_digit() || c == '.')
            .any(|run| run.trim_matches('.').parse::<Ipv4Addr>().is_ok())
        || runs(|c| c.is_ascii_alphanumeric() || c == ':')
            .any(|run| is_v6(run) && run.parse::<Ipv6Addr>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubbed(text: &str) -> String {
        let mut identifiers = Identifiers::default();
        identifiers.add("gpu-box-7");
        scrub(text, &identifiers, |kind, _| format!("<{kind}>"))
    }

    #[test]
    fn finds_paths_addresses_and_hosts_inside_names() {
        assert_eq!(scrubbed("load /data/set/a.bin now"), "load <path> now");
        assert_eq!(scrubbed("model/net.py(12): forward"), "<path>(12): forward");
        assert_eq!(scrubbed(r"C:\work\x"), "<path>");
        assert_eq!(scrubbed("10.1.2.3%eth0_55000_0 fe80::1ff:fe23:4567 a@b.org"), "<host> <host> <host>");
        assert_eq!(scrubbed("sync_gpu-box-7_done gpu-box-8"), "<private> gpu-box-8");
    }

    #[test]
    fn leaves_ordinary_names_alone() {
        for name in
            ["aten::add", "c10d::allreduce_", "Dequeue@aclnnAdd", "GB/s", "N/A", "32,9216;4096", "a / b"]
        {
            assert_eq!(scrubbed(name), name);
        }
    }
}
