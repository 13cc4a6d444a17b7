//! Takes what could identify a customer out of a finished report or comparison.
//!
//! It goes by type: a [`Value`](crate::text::Value) says what it is, a plain string says it with [`Holds`], and a
//! string that says nothing is removed.

mod free_text;
mod identifiers;
mod strings;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::rewrite::translate;
use crate::text::{Holds, Language};
use identifiers::Identifiers;
pub(crate) use identifiers::identifiers;
pub(crate) use strings::HOLDS;
use strings::Strings;

const REMOVED: &str = "[removed]";

/// With `is_public_name`, the names that it does not accept are replaced too. `None` if the result is no
/// longer a `T`; the original must then not be exported.
pub(crate) fn redact<T: Serialize + DeserializeOwned + JsonSchema>(
    value: &T,
    is_public_name: Option<fn(&str) -> bool>,
    language: Language,
) -> Option<T> {
    redact_with(value, is_public_name, language, Aliases::default())
}

/// The same for a part of a whole that is redacted in many places. Under one `key`, a host or a name gets the same
/// alias in all of them.
pub(crate) fn redact_part<T: Serialize + DeserializeOwned + JsonSchema>(
    value: &T,
    is_public_name: Option<fn(&str) -> bool>,
    key: &str,
) -> Option<T> {
    redact_with(value, is_public_name, Language::En, Aliases { key: Some(key), ..Aliases::default() })
}

fn redact_with<T: Serialize + DeserializeOwned + JsonSchema>(
    value: &T,
    is_public_name: Option<fn(&str) -> bool>,
    language: Language,
    mut aliases: Aliases,
) -> Option<T> {
    let (mut json, strings) = (serde_json::to_value(value).ok()?, Strings::of::<T>());
    let mut private = Private::default();
    strings.visit(&mut json, &mut |holds, text| {
        identifiers::in_paths(text).for_each(|found| private.identifiers.add(found));
        match holds {
            Holds::Host => private.identifiers.add(text),
            Holds::Name if is_public_name.is_some_and(|is_public| !is_public(text)) => {
                private.names.insert(text.clone());
            }
            _ => {}
        }
    });
    strings.visit(&mut json, &mut |holds, text| *text = private.replacement(holds, text, &mut aliases));
    // Writes every message, and each title and note that repeats one, from its redacted arguments.
    translate(&mut json, language);
    serde_json::from_value(json).ok()
}

/// Whether `name` stands in for one that was redacted.
pub(crate) fn is_alias(name: &str) -> bool {
    name.split_once('-')
        .is_some_and(|(kind, number)| matches!(kind, "name" | "private") && number.parse::<u64>().is_ok())
}

/// What is looked for in every word and name, once it has been seen anywhere.
#[derive(Default)]
struct Private {
    identifiers: Identifiers,
    names: BTreeSet<String>,
}

impl Private {
    fn replacement(&self, holds: Holds, text: &str, aliases: &mut Aliases) -> String {
        match holds {
            _ if text.is_empty() => String::new(),
            Holds::Keyword => text.to_owned(),
            Holds::Path => aliases.of("path", text) + free_text::known_extension(text),
            Holds::Host => aliases.of("host", text),
            Holds::Secret => REMOVED.to_owned(),
            Holds::Word | Holds::Name if free_text::holds_frame(text) => REMOVED.to_owned(),
            Holds::Word | Holds::Name if self.names.contains(text) => aliases.of("name", text),
            Holds::Word | Holds::Name => {
                free_text::scrub(text, &self.identifiers, |kind, found| aliases.of(kind, found))
            }
        }
    }
}

/// The same original gets the same alias throughout, so a redacted report still reads.
#[derive(Default)]
struct Aliases<'a> {
    numbers: BTreeMap<&'static str, BTreeMap<String, usize>>,
    /// With one, an alias's number is a hash. Paths stay numbered, as they are easy to guess and need not agree.
    key: Option<&'a str>,
}

impl Aliases<'_> {
    fn of(&mut self, kind: &'static str, original: &str) -> String {
        if let Some(key) = self.key.filter(|_| kind != "path") {
            let hash = Sha256::new().chain_update(Sha256::digest(key)).chain_update(original).finalize();
            return format!(
                "{kind}-{}",
                hash[..6].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
            );
        }
        let numbers = self.numbers.entry(kind).or_default();
        let next = numbers.len() + 1;
        format!("{kind}-{}", numbers.entry(original.to_owned()).or_insert(next))
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;
    use crate::report::{OperatorGroup, Priority};

    /// A report type as a later change might write it, with fields named like those that stay.
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Section {
        module: String,
        kind: Option<String>,
        rules: Vec<(String, u32)>,
        by_user: BTreeMap<String, String>,
        inner: Option<Box<Section>>,
        priority: Priority,
        #[schemars(extend("x-holds" = Holds::Keyword))]
        rule: String,
        #[schemars(extend("x-holds" = Holds::Keyword))]
        groups: Vec<OperatorGroup>,
    }

    #[test]
    fn a_string_is_removed_unless_its_type_says_what_it_holds() {
        let section = |inner| Section {
            module: "planted".into(),
            kind: Some("planted".into()),
            rules: vec![("planted".into(), 7)],
            by_user: BTreeMap::from([("planted".into(), "planted".into())]),
            inner,
            priority: Priority::High,
            rule: "late-rank".into(),
            groups: vec![OperatorGroup { name: "gemm".into(), ..OperatorGroup::default() }],
        };
        let redacted = redact(&section(Some(section(None).into())), Some(|_| false), Language::En).unwrap();
        assert!(!json!(redacted).to_string().contains("planted"), "{}", json!(redacted));
        assert_eq!((redacted.module.as_str(), redacted.rules[0].1), (REMOVED, 7));
        assert_eq!((redacted.rule.as_str(), redacted.groups[0].name.as_str()), ("late-rank", "gemm"));
    }
}
