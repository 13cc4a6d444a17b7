//! The text parsers for `cargo fuzz`, checked against a strict parser wherever that accepts the input.

use serde_json::Value;

use super::{Damage, Document, InputFile, Json, Table, TraceItem, TraceScanner};

/// Reads `bytes` as a table, as a JSON document and as a trace.
pub fn parse_every_way(bytes: &[u8]) {
    let file = InputFile::from_bytes("input", bytes.to_vec());
    if let Ok(mut table) = Table::open(&file, &["Name", "Duration(us)"]) {
        let columns: Vec<_> = table.headers().map(|(column, _)| column).collect();
        while let Some(row) = table.next_row() {
            for &column in &columns {
                let (whole, float) = (row.integer(column), row.float(column));
                assert!(whole.zip(float).is_none_or(|(a, b)| (a as f64 - b).abs() <= b.abs() * 1e-9));
                let nanos = row.micros_as_ns(column);
                assert!(
                    nanos.zip(float).is_none_or(|(a, b)| (a as f64 - b * 1e3).abs() <= 0.51 + b.abs() * 1e-6)
                );
                row.timestamp(column);
            }
        }
    }
    let strict = serde_json::from_slice::<Value>(bytes).ok().filter(|value| depth(value) < 60);
    let document = Document::read(&file).map(|document| (to_value(document.root()), document.finish()));
    if let Some(strict @ (Value::Object(_) | Value::Array(_))) = &strict {
        assert_eq!(document.as_ref(), Ok(&(strict.clone(), Damage::default())));
    }
    let Ok(mut scanner) = TraceScanner::open(&file) else { return };
    let mut events = Vec::new();
    while let Some(item) = scanner.next_item() {
        match item {
            TraceItem::Event(event) => {
                events.push(event.members().map(|(_, value)| to_value(value)).collect::<Value>())
            }
            TraceItem::Metadata(_, value) => _ = to_value(value),
        }
    }
    if let Some(Value::Array(items)) =
        strict.filter(|value| value.as_array().is_some_and(|items| items.iter().all(Value::is_object)))
    {
        assert_eq!((events.len(), scanner.finish()), (items.len(), Damage::default()));
    }
}

fn depth(value: &Value) -> usize {
    let children = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|map| map.values()));
    1 + children.map(depth).max().unwrap_or(0)
}

/// Ends because a value's children are shorter than it, and too deep a child is not yielded.
fn to_value(json: Json<'_>) -> Value {
    let key = |raw: &str| Json::parse(&format!("\"{raw}\"")).as_str().map(String::from).unwrap_or_default();
    match json.raw().as_bytes().first() {
        Some(b'{') => json.members().map(|(name, value)| (key(name), to_value(value))).collect(),
        Some(b'[') => json.items().map(to_value).collect(),
        Some(b'"') => json.as_str().into(),
        _ => serde_json::from_str(json.raw()).unwrap_or_default(),
    }
}
