//! Visits every string of a value with what its type says that it holds.
//!
//! The JSON Schema is the only description of a type that exists at run time, so the walk follows that.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::text::{Holds, Language, Text, Value};

/// The schema keyword that carries a [`Holds`].
pub(crate) const HOLDS: &str = "x-holds";

type Visit<'a> = &'a mut dyn FnMut(Holds, &mut String);

pub(super) struct Strings {
    schema: Json,
}

impl Strings {
    pub fn of<T: JsonSchema>() -> Self {
        Self { schema: schemars::schema_for!(T).to_value() }
    }

    pub fn visit(&self, json: &mut Json, visit: Visit) {
        self.walk(json, &self.schema, Holds::Secret, Holds::Name, visit);
    }

    /// `holds` is the mark of the field that `json` is in, and `names` what a `Name` below it stands for.
    fn walk(&self, json: &mut Json, schema: &Json, holds: Holds, names: Holds, visit: Visit) {
        if !matches!(json, Json::String(_) | Json::Array(_) | Json::Object(_)) {
            return;
        }
        let mut forms = Vec::new();
        self.add_forms(schema, &mut forms);
        let is = |name: &str| forms.iter().any(|form| definition(form) == Some(name));
        let keyword = |name: &str| forms.iter().find_map(|form| form.get(name)).unwrap_or(&Json::Null);
        let allows = |form: &&Json, json: &Json| {
            form["const"] == *json || form["enum"].as_array().is_some_and(|variants| variants.contains(json))
        };
        match json {
            _ if is("Text") => as_typed(json, |text| visit_text(text, visit)),
            _ if is("Value") => as_typed(json, |value| visit_value(value, visit)),
            _ if forms.iter().any(|form| allows(form, json)) => {}
            Json::String(text) => visit(holds, text),
            Json::Array(items) => {
                items.iter_mut().for_each(|item| self.walk(item, keyword("items"), holds, names, visit));
            }
            Json::Object(fields) if keyword("properties").is_object() => {
                let names = if holds == Holds::Secret { names } else { holds };
                for (name, field) in fields {
                    let schema = forms.iter().find_map(|form| form["properties"].get(name));
                    let schema = schema.unwrap_or(&Json::Null);
                    let mark = schema.get(HOLDS).and_then(|mark| Holds::deserialize(mark).ok());
                    let holds = if mark == Some(Holds::Name) { names } else { mark.unwrap_or_default() };
                    self.walk(field, schema, holds, names, visit);
                }
            }
            Json::Object(map) => {
                for (mut key, mut value) in std::mem::take(map) {
                    visit(holds, &mut key);
                    self.walk(&mut value, keyword("additionalProperties"), holds, names, visit);
                    map.insert(key, value);
                }
            }
            _ => {}
        }
    }

    /// `schema`, what it refers to, and its alternatives.
    fn add_forms<'a>(&'a self, schema: &'a Json, forms: &mut Vec<&'a Json>) {
        forms.push(schema);
        let referred = schema["$ref"].as_str().and_then(|to| self.schema.pointer(to.strip_prefix('#')?));
        let alternatives = ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        referred.into_iter().chain(alternatives).for_each(|form| self.add_forms(form, forms));
    }
}

fn definition(schema: &Json) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/$defs/")
}

/// JSON that does not parse as `T` becomes null, so that it is never exported unredacted.
fn as_typed<T: serde::Serialize + serde::de::DeserializeOwned>(json: &mut Json, change: impl FnOnce(&mut T)) {
    if let Ok(mut typed) = serde_json::from_value(json.take()) {
        change(&mut typed);
        *json = serde_json::to_value(typed).unwrap_or_default();
    }
}

fn visit_value(value: &mut Value, visit: Visit) {
    match value {
        Value::Word(text) => visit(Holds::Word, text),
        Value::Name(text) => visit(Holds::Name, text),
        Value::Path(text) => visit(Holds::Path, text),
        Value::Host(text) => visit(Holds::Host, text),
        Value::Stack(text) | Value::Secret(text) => visit(Holds::Secret, text),
        Value::Text(text) => visit_text(text, visit),
        Value::List(items) => items.iter_mut().for_each(|item| visit_value(item, visit)),
        // Listed, so that a new kind of value has to be classified here.
        Value::Duration(_) | Value::Bytes(_) | Value::Ratio(_) | Value::Count(_) | Value::Number(_) => {}
        Value::Bandwidth(_) | Value::Id(_) | Value::Rank(_) | Value::Ranks(_) | Value::Unknown => {}
        Value::Memory(_) => {}
    }
}

/// The caller writes the message again from its arguments. One that this release has no template for is only
/// its stored wording, so the arguments are replaced in that too.
fn visit_text(text: &mut Text, visit: Visit) {
    let mut replaced = Vec::new();
    for value in text.args.values_mut() {
        let old = value.clone();
        visit_value(value, visit);
        if old != *value {
            let wordings = [Language::En, Language::Zh].map(|to| (old.format(to), value.format(to)));
            replaced.extend(wordings);
        }
    }
    // One argument can be part of another, as a folder is of a file's path.
    replaced.sort_by_key(|(old, _)| std::cmp::Reverse(old.len()));
    for (old, new) in replaced {
        text.text = text.text.replace(&old, &new);
    }
}
