//! Host and account names: where a profile gives them away, and how to find them inside other names.

use std::collections::BTreeSet;

use crate::report::Report;

/// From this length a word is no part of another by chance.
const DISTINCTIVE: usize = 6;

/// What to look for in a comparison, which lacks the report's paths and stacks. `None` if the hosts are unknown.
pub(crate) fn identifiers(report: &Report) -> Option<Vec<String>> {
    let paths = report.coverage.files.iter().map(|file| &file.path);
    let operators = report.computation.iter().flat_map(|computation| &computation.operators);
    let texts = paths.chain(operators.filter_map(|operator| operator.stack.as_ref()));
    let texts = texts.chain(report.memory.iter().flat_map(|memory| &memory.peak.line));
    let hosts = report.coverage.hosts.as_ref()?.iter().map(String::as_str);
    let all: BTreeSet<&str> = hosts.chain(texts.flat_map(|text| in_paths(text))).collect();
    Some(all.into_iter().map(str::to_owned).collect())
}

/// The accounts of the home folders in `text`, and the hosts that profilers name their output after.
pub(super) fn in_paths(text: &str) -> impl Iterator<Item = &str> {
    let parts = || text.split(['/', '\\']);
    let after_home = parts().zip(parts().skip(1)).filter(|(folder, _)| matches!(*folder, "home" | "Users"));
    after_home.map(|(_, account)| account).chain(parts().filter_map(host_of_output))
}

/// `HOST_PID_TIME_ascend_pt` or `HOST_PID.TIME.pt.trace.json`.
fn host_of_output(name: &str) -> Option<&str> {
    fn before_number(text: &str) -> Option<&str> {
        let (before, number) = text.rsplit_once(['_', '.'])?;
        number.parse::<u64>().is_ok().then_some(before)
    }
    let (worker, _) = name.split_once("_ascend_").or_else(|| name.split_once(".pt.trace."))?;
    // Scripts often name the worker after its rank instead.
    before_number(before_number(worker)?).filter(|host| !host.starts_with("rank"))
}

/// Matches whatever the case and the punctuation: `Gpu_Box_7` for `gpu-box-7`.
#[derive(Default)]
pub(super) struct Identifiers {
    words: BTreeSet<Vec<u8>>,
    lengths: BTreeSet<usize>,
}

impl Identifiers {
    pub fn add(&mut self, identifier: &str) {
        let without_domain = identifier.split('.').next().unwrap_or_default();
        for word in [identifier, without_domain] {
            // A number would match shapes, and two letters would match `TP`.
            let letters = word.chars().filter(|c| c.is_alphabetic()).count();
            if letters > 0 && word.len() > letters.min(2) {
                self.lengths.insert(word.len());
                self.words.insert(normalised(word));
            }
        }
    }

    /// Whether `token` holds one. A short one must have no letter or digit next to it.
    pub fn is_in(&self, token: &str) -> bool {
        let (token, is_cut) = token.strip_suffix('…').map_or((token, false), |kept| (kept, true));
        let token = normalised(token);
        let is_break = |at: Option<usize>| at.and_then(|at| token.get(at)).is_none_or(|&byte| byte == b'-');
        let whole = self.lengths.iter().any(|&length| {
            token.windows(length).enumerate().any(|(at, part)| {
                (length >= DISTINCTIVE || is_break(at.checked_sub(1)) && is_break(Some(at + length)))
                    && self.words.contains(part)
            })
        });
        let opens_one = |at: usize| {
            self.words.range(token[at..].to_vec()..).next().is_some_and(|word| word.starts_with(&token[at..]))
        };
        whole || is_cut && (0..token.len().saturating_sub(2)).any(opens_one)
    }
}

fn normalised(text: &str) -> Vec<u8> {
    text.bytes()
        .map(|byte| if byte.is_ascii_punctuation() { b'-' } else { byte.to_ascii_lowercase() })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_found_however_a_name_spells_it() {
        let mut known = Identifiers::default();
        ["gpu-box-7.corp.example", "n1", "tp", "42"].into_iter().for_each(|word| known.add(word));
        for name in ["sync_gpu-box-7_done", "Gpu_Box_7Kernel", "n1::add", "a_long_name_on_gpu-b…"] {
            assert!(known.is_in(name), "{name}");
        }
        for name in ["gpu-box-8", "conv_bn1", "TP", "42", "a_long_name…"] {
            assert!(!known.is_in(name), "{name}");
        }
    }

    #[test]
    fn paths_give_away_accounts_and_hosts() {
        let found = |path| in_paths(path).collect::<Vec<_>>();
        assert_eq!(found("/home/ann/box_7_123_20251127123437_ascend_pt/a.db"), ["ann", "box_7"]);
        assert_eq!(found("log/box.corp_123.1700000000.pt.trace.json.gz"), ["box.corp"]);
        assert_eq!(found("rank_0_ascend_pt/rank_3.1700000000.pt.trace.json"), [""; 0]);
    }
}
