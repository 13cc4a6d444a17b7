//! Keeps answers small: a report's JSON in plain form, and lists in pages.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use super::refusal::Refusal;

pub type Answer = Result<Json, Refusal>;

/// About 5,000 tokens.
pub const PAGE_BYTES: usize = 16_000;
/// For msprof-mcp's tools, whose callers expect a hundred kernels in one answer.
pub const LARGE_PAGE_BYTES: usize = 70_000;
/// Longer than any sentence. Stacks and the names of template kernels can be far longer.
pub const LONGEST_CHARS: usize = 2000;
const MOST_ROWS: usize = 10_000;

#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    /// Rows to skip: the `next_offset` of the answer before.
    #[serde(default)]
    pub offset: usize,
    /// The most rows to return. Fewer come back when they are large.
    pub limit: Option<NonZeroUsize>,
}

impl Paging {
    pub fn limit_or(&self, default: usize) -> usize {
        self.limit.map_or(default, NonZeroUsize::get).min(MOST_ROWS)
    }

    /// As many of the rows from the offset on as fit in `bytes`. The first is cut to fit, so that paging gets on.
    pub fn fill(rows: impl IntoIterator<Item = Json>, bytes: usize) -> Vec<Json> {
        let (mut page, mut used) = (Vec::new(), 0);
        for mut row in rows {
            used += size(&row) + 1;
            if used <= bytes {
                page.push(row);
                continue;
            }
            if page.is_empty() {
                let mut chars = bytes;
                while size(&row) > bytes && chars > 16 {
                    chars /= 2;
                    shorten(&mut row, chars);
                }
                page.push(row);
            }
            break;
        }
        page
    }

    /// Puts the page into `answer` under `key`, with the number of all rows and where the next page starts.
    pub fn put(&self, answer: &mut Json, key: &str, page: Vec<Json>, total: usize) {
        let next = self.offset.saturating_add(page.len());
        (answer[key], answer["total"]) = (page.into(), json!(total));
        if next < total {
            answer["next_offset"] = json!(next);
        }
    }

    /// The same for a list that is at hand.
    pub fn put_list(
        &self,
        answer: &mut Json,
        key: &str,
        rows: impl ExactSizeIterator<Item = Json>,
        default: usize,
    ) {
        let total = rows.len();
        self.put(
            answer,
            key,
            Self::fill(rows.skip(self.offset).take(self.limit_or(default)), PAGE_BYTES),
            total,
        );
    }
}

pub fn size(json: &Json) -> usize {
    json.to_string().len()
}

/// None, where `json` is no list.
pub fn items(json: &Json) -> std::slice::Iter<'_, Json> {
    json.as_array().map_or(&[][..], Vec::as_slice).iter()
}

/// Those of the space-separated `keys` that `object` has.
pub fn pick(object: &Json, keys: &str) -> Json {
    Map::from_iter(keys.split(' ').filter_map(|key| Some((key.to_owned(), object.get(key)?.clone())))).into()
}

pub fn shorten(json: &mut Json, most_chars: usize) {
    match json {
        Json::String(text) => {
            if let Some((cut, _)) = text.char_indices().nth(most_chars) {
                text.replace_range(cut.., "…");
            }
        }
        Json::Array(items) => items.iter_mut().for_each(|item| shorten(item, most_chars)),
        Json::Object(fields) => fields.values_mut().for_each(|field| shorten(field, most_chars)),
        _ => {}
    }
}

/// A part of a report with its messages as strings, its figures rounded, and without nulls and repeated titles.
pub fn plain(mut json: Json) -> Json {
    const WRAPPERS: [&str; 8] = ["word", "name", "path", "host", "stack", "secret", "text", "list"];
    match json {
        Json::Number(number) => match number.as_f64().filter(|_| number.is_f64()) {
            Some(figure) if figure.abs() < 1.0 => json!(format!("{figure:.3e}").parse().unwrap_or(figure)),
            Some(figure) => json!(format!("{figure:.3}").parse().unwrap_or(figure)),
            None => number.into(),
        },
        Json::Array(items) => items.into_iter().map(plain).collect(),
        Json::Object(mut fields) if fields.contains_key("key") && fields.contains_key("text") => {
            plain(fields["text"].take())
        }
        Json::Object(fields) if fields.len() == 1 && WRAPPERS.iter().any(|key| fields.contains_key(*key)) => {
            fields.into_values().map(plain).next().unwrap_or_default()
        }
        Json::Object(mut fields) => {
            if ["title", "note"].iter().any(|copy| fields.get(*copy).is_some_and(Json::is_string)) {
                fields.shift_remove("message");
            }
            let known = fields.into_iter().filter(|(_, field)| !field.is_null());
            Map::from_iter(known.map(|(key, field)| (key, plain(field)))).into()
        }
        _ => {
            shorten(&mut json, LONGEST_CHARS);
            json
        }
    }
}
