//! Reads a peak file: `{"name", "mem_bw_gbps", "max_achievable_tflops": {"matrix_bf16", ...}}`.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::rates::{Basis, PeakOrigin, Peaks};
use crate::text::{Text, Value, text};

const RATES: &str = "max_achievable_tflops";

pub(super) fn parse(file: &str) -> Result<Peaks, Text> {
    let json: Json = serde_json::from_str(file.trim_start_matches('\u{feff}')).map_err(|error| {
        let [line, column] = [error.line(), error.column()].map(|at| Value::Id(at as i64));
        text!("peaks.file.not-json", line = line, column = column)
    })?;
    let positive = |value: &Json, field: &str| {
        let number = value.as_f64().filter(|number| number.is_normal() && *number > 0.0);
        number.ok_or_else(|| text!("peaks.file.bad-number", field = Value::word(field)))
    };
    let gb_per_s = positive(&json["mem_bw_gbps"], "mem_bw_gbps")?;
    let mut tflops = BTreeMap::new();
    for (key, rate) in json[RATES].as_object().into_iter().flatten() {
        // A type that the device lacks may be listed as null or 0.
        if !rate.is_null() && rate.as_f64() != Some(0.0) {
            tflops.insert(key.clone(), positive(rate, &format!("{RATES}.{key}"))?);
        }
    }
    if !tflops.keys().any(|key| key.starts_with("matrix_") || key.starts_with("vector_")) {
        return Err(text!("peaks.file.no-rates"));
    }
    let basis = if json["basis"] == "datasheet" { Basis::Datasheet } else { Basis::Achievable };
    let device = json["name"].as_str().unwrap_or("?").to_owned();
    Ok(Peaks { device, basis, origin: PeakOrigin::File, gb_per_s, tflops })
}
