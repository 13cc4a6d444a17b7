//! Rewrites every message in a finished report, wherever in it a message stands.

use std::mem::take;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{Report, Text};
use crate::text::Language;

impl Report {
    pub(crate) fn translated(mut self, language: Language) -> Self {
        if language == self.language {
            return self;
        }
        // The long tables stay out of the JSON tree, which takes twenty times their memory.
        let (ranks, steps, step_list) =
            (take(&mut self.ranks), take(&mut self.steps), take(&mut self.step_list));
        let files = take(&mut self.coverage.files);
        let operators = self.computation.as_mut().map(|computation| take(&mut computation.operators));
        let trees = self.model.as_mut().map(|model| (take(&mut model.modules), take(&mut model.lines)));
        let mut report = Self { language, ranks, steps, step_list, ..translated(self, language) };
        report.coverage.files = files.into_iter().map(|file| translated(file, language)).collect();
        if let (Some(model), Some(trees)) = (&mut report.model, trees) {
            (model.modules, model.lines) = trees;
            let labels = model.modules.iter_mut().chain(&mut model.lines).flat_map(|row| &mut row.label);
            labels.for_each(|label| label.translate(language));
        }
        if let (Some(computation), Some(operators)) = (&mut report.computation, operators) {
            computation.operators = operators.into_iter().map(|row| translated(row, language)).collect();
        }
        report
    }
}

/// `value` with each message in `language`. Going through JSON reaches fields that are added later.
pub(crate) fn translated<T: Serialize + DeserializeOwned>(value: T, language: Language) -> T {
    let Ok(mut json) = serde_json::to_value(&value) else { return value };
    translate(&mut json, language);
    serde_json::from_value(json).unwrap_or(value)
}

fn is_message(json: &Json) -> bool {
    json.get("key").is_some() && json.get("text").is_some()
}

pub(super) fn translate(json: &mut Json, language: Language) {
    if is_message(json) {
        if let Ok(mut text) = serde_json::from_value::<Text>(json.clone()) {
            text.translate(language);
            *json = serde_json::to_value(text).unwrap_or_else(|_| json.take());
        }
        return;
    }
    match json {
        Json::Array(items) => items.iter_mut().for_each(|item| translate(item, language)),
        Json::Object(fields) => {
            fields.values_mut().for_each(|field| translate(field, language));
            // `title` and `note` repeat the text of the `message` beside them.
            if let Some(text) = fields.get("message").and_then(|message| message.get("text")).cloned() {
                let copies = fields
                    .iter_mut()
                    .filter(|(name, copy)| matches!(name.as_str(), "title" | "note") && copy.is_string());
                copies.for_each(|(_, copy)| *copy = text.clone());
            }
        }
        _ => {}
    }
}
