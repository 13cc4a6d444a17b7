//! Takes what could identify a customer out of a finished report.
//!
//! It walks the JSON form, so a field added later is covered by its name or its [`Value`] type alone.

mod free_text;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::rewrite::{is_message, translate};
use crate::text::{Language, Text, Value};

const REMOVED: &str = "[removed]";
/// Fields and value types that hold a name from the profile.
const NAME_FIELDS: &[&str] = &["parents", "name", "op_type", "op_types", "kernels", "framework_op"];

/// Stands in for the same original with the same alias throughout, so a redacted report still reads.
pub(crate) struct Redactor {
    /// Host and account names, which are also looked for inside other text.
    private_words: BTreeSet<String>,
    /// When names go too: tells the ones that may stay because a vendor or framework coined them.
    is_public_name: Option<fn(&str) -> bool>,
    private_names: BTreeSet<String>,
    aliases: BTreeMap<&'static str, BTreeMap<String, String>>,
}

impl Redactor {
    pub fn new(hosts: impl IntoIterator<Item = String>, is_public_name: Option<fn(&str) -> bool>) -> Self {
        let private_words = hosts.into_iter().collect();
        Self { private_words, is_public_name, private_names: BTreeSet::new(), aliases: BTreeMap::new() }
    }

    /// `None` if the result is no longer a `T`; the original must then not be exported.
    pub fn redact<T: Serialize + DeserializeOwned>(&mut self, value: &T, language: Language) -> Option<T> {
        let mut json = serde_json::to_value(value).ok()?;
        self.learn("", &json);
        self.rewrite("", &mut json);
        translate(&mut json, language);
        serde_json::from_value(json).ok()
    }

    fn learn(&mut self, field: &str, json: &Json) {
        match json {
            Json::Array(items) => items.iter().for_each(|item| self.learn(field, item)),
            Json::Object(fields) => {
                // The name of a category or a core is the report's word, not the profile's.
                let own_word = |inner: &str| inner == "name" && matches!(field, "categories" | "cores");
                fields
                    .iter()
                    .filter(|(inner, _)| !own_word(inner))
                    .for_each(|(inner, value)| self.learn(inner, value));
            }
            Json::String(text) => {
                self.private_words.extend(free_text::accounts(text).map(str::to_owned));
                if field == "host" {
                    self.private_words.insert(text.clone());
                }
                if NAME_FIELDS.contains(&field)
                    && self.is_public_name.is_some_and(|is_public| !is_public(text))
                {
                    self.private_names.insert(text.clone());
                }
            }
            _ => {}
        }
    }

    fn rewrite(&mut self, field: &str, json: &mut Json) {
        match json {
            _ if is_message(json) => self.rewrite_message(json),
            Json::Array(items) => items.iter_mut().for_each(|item| self.rewrite(field, item)),
            Json::Object(fields) => fields.iter_mut().for_each(|(field, value)| self.rewrite(field, value)),
            Json::String(text) if !text.is_empty() => *text = self.replacement(field, text),
            _ => {}
        }
    }

    /// Also mends the stored wording, which is all there is of a message that this release has no template for.
    fn rewrite_message(&mut self, json: &mut Json) {
        let args = |json: &Json| {
            serde_json::from_value::<Text>(json.clone()).map(|text| text.args).unwrap_or_default()
        };
        let before: BTreeMap<String, Value> = args(json);
        if let Some(Json::Object(args)) = json.get_mut("args") {
            args.values_mut().for_each(|value| self.rewrite("", value));
        }
        let mut wording = json["text"].as_str().unwrap_or_default().to_owned();
        for (old, new) in before.values().zip(args(json).values()).filter(|(old, new)| old != new) {
            for language in [Language::En, Language::Zh] {
                wording = wording.replace(&old.format(language), &new.format(language));
            }
        }
        json["text"] = wording.into();
    }

    fn replacement(&mut self, field: &str, text: &str) -> String {
        match field {
            "path" => self.alias("path", text) + free_text::known_extension(text),
            "host" => self.alias("host", text),
            "stack" | "secret" => REMOVED.to_owned(),
            _ if free_text::holds_frame(text) => REMOVED.to_owned(),
            // Rule names, outcomes and roles are the report's own words, even when a private one equals them.
            _ if is_keyword(text) && !NAME_FIELDS.contains(&field) && field != "word" => text.to_owned(),
            _ if self.private_names.contains(text) => self.alias("name", text),
            _ => {
                let words = std::mem::take(&mut self.private_words);
                let scrubbed = free_text::scrub(text, &words, |kind, found| self.alias(kind, found));
                self.private_words = words;
                scrubbed
            }
        }
    }

    fn alias(&mut self, kind: &'static str, original: &str) -> String {
        let aliases = self.aliases.entry(kind).or_default();
        let next = format!("{kind}-{}", aliases.len() + 1);
        aliases.entry(original.to_owned()).or_insert(next).clone()
    }
}

fn is_keyword(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_.".contains(&byte)) && !text.ends_with(".py")
}
