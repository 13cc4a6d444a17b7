//! Lets a caller walk a report or a comparison of any size, by paths such as `communication/selected/0`.

use std::cmp::Reverse;

use serde_json::{Value as Json, json};

use super::answer::{Answer, PAGE_BYTES, Paging, items, size};
use super::refusal::Refusal;

const ROWS: usize = 20;
const SAMPLE_ROWS: usize = 3;
const SAMPLE_BYTES: usize = 1000;

pub fn section(document: &Json, path: &str, paging: &Paging) -> Answer {
    let path = path.replace(['.', '['], "/").replace(']', "");
    let path = path.trim_matches('/');
    let part = path.split('/').try_fold(document, |part, name| {
        let inner = name.parse::<usize>().map_or_else(|_| part.get(name), |place| part.get(place));
        inner.ok_or_else(|| {
            let choices = match part.as_object() {
                Some(fields) => Vec::from_iter(fields.keys().map(String::as_str)).join(", "),
                None => format!("0..{}", items(part).len()),
            };
            Refusal::invalid(
                format!("There is no `{name}` in this section; what was not recorded is left out. It has: {choices}"),
                format!("该 section 中没有 `{name}`（未记录的内容会被省略）。可选：{choices}"),
            )
        })
    })?;
    let mut answer = json!({ "section": path });
    match part {
        Json::Array(rows) => {
            let wanted = rows.iter().enumerate().skip(paging.offset).take(paging.limit_or(ROWS));
            let fitted = wanted.map(|(place, row)| fit(row, &format!("{path}/{place}"), PAGE_BYTES));
            paging.put(&mut answer, "rows", Paging::fill(fitted, PAGE_BYTES), rows.len());
        }
        _ => answer["value"] = fit(part, path, PAGE_BYTES),
    }
    Ok(answer)
}

/// `part`, which lies at `path`, with its largest fields replaced by where to find them until it fits in `bytes`.
pub fn fit(part: &Json, path: &str, bytes: usize) -> Json {
    let mut excess = size(part).saturating_sub(bytes);
    match part {
        _ if excess == 0 => part.clone(),
        Json::Array(_) => pointer(part, path),
        Json::Object(fields) => {
            let mut by_size = Vec::from_iter(fields.iter().map(|(key, field)| (size(field), key, field)));
            by_size.sort_by_key(|(size, ..)| Reverse(*size));
            let mut fitted = Json::from_iter(fields.keys().map(|key| (key, Json::Null)));
            for (own_size, key, field) in by_size {
                let inner = format!("{path}/{key}");
                let smaller = (excess > 0).then(|| pointer(field, inner.trim_start_matches('/')));
                let smaller = smaller.filter(|smaller| size(smaller) < own_size);
                excess =
                    excess.saturating_sub(smaller.as_ref().map_or(0, |smaller| own_size - size(smaller)));
                fitted[key] = smaller.unwrap_or_else(|| field.clone());
            }
            fitted
        }
        _ => part.clone(),
    }
}

/// A list comes with its first rows, less whatever is large in them.
fn pointer(part: &Json, path: &str) -> Json {
    let Json::Array(rows) = part else { return json!({ "section": path }) };
    let sample = |(place, row): (usize, &Json)| {
        let mut row = row.clone();
        for (key, field) in row.as_object_mut().into_iter().flatten() {
            if !field.is_string() && size(field) > SAMPLE_BYTES / SAMPLE_ROWS {
                *field = json!({ "section": format!("{path}/{place}/{key}") });
            }
        }
        row
    };
    let mut used = 0;
    let first = rows.iter().enumerate().take(SAMPLE_ROWS).map(sample).take_while(|row| {
        used += size(row);
        used <= SAMPLE_BYTES
    });
    json!({ "section": path, "total": rows.len(), "first": Vec::from_iter(first) })
}
