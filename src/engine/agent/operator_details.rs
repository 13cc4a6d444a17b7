//! The runs of one operator in a `kernel_details.csv`, and what they add up to.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Map, Value as Json, json};

use super::Redaction;
use super::scan::{scan, whole_row};
use super::tally::{Groups, Tally, rounded};
use crate::api::Error;
use crate::import::KERNELS;
use crate::model::micros;
use crate::source::InputFile;

const MOST_SHAPES: usize = 10;

/// A row must have each of the two that is given.
pub struct KernelQuery {
    pub name: Option<String>,
    pub op_type: Option<String>,
    /// Which of the matches to list. The sums cover all.
    pub listed: Range<u64>,
}

pub fn operator_details(
    file: &InputFile,
    query: &KernelQuery,
    redaction: &mut Redaction,
) -> Result<Json, Error> {
    let wanted = [("name", &query.name), ("type", &query.op_type)];
    let (mut runs, mut waits, mut shapes) = (Tally::default(), Tally::default(), Groups::default());
    let (mut busy_us, mut details) = (BTreeMap::<String, f64>::new(), Vec::new());
    let scanned = scan(file, (&KERNELS, "duration"), redaction, |record, redaction| {
        if wanted.iter().any(|(key, wanted)| wanted.is_some() && record.text(key) != wanted.as_deref()) {
            return;
        }
        if query.listed.contains(&runs.rows) {
            details.push(whole_row(record, redaction));
        }
        let time = record.time("duration");
        runs.add(time, 1);
        waits.add(record.time("wait_time"), 1);
        shapes.add(record.text("input_shapes"), time, 1);
        for (pipe, ratio) in record.ratios() {
            *busy_us.entry(pipe.to_owned()).or_default() += ratio * time.map_or(0.0, micros);
        }
    })?;

    let mut summary = runs.durations(&runs, json!({ "total_matches": runs.rows }));
    summary["total_wait_time_us"] = json!((waits.calls > 0).then(|| waits.total_us()));
    summary["avg_wait_time_us"] = json!(waits.mean_us(waits.calls));
    let mean = |(pipe, us): (&String, &f64)| (redaction.word(pipe), json!(rounded(us / runs.total_us())));
    summary["time_weighted_ratios"] = Map::from_iter(busy_us.iter().map(mean)).into();
    let cluster = |(shapes, tally): (&str, &Tally)| {
        tally.durations(&runs, json!({ "input_shapes": redaction.word(shapes) }))
    };
    Ok(scanned.with(json!({
        "total_matches": runs.rows,
        "summary": summary,
        "distinct_shapes": shapes.count(),
        "shape_clusters": Vec::from_iter(shapes.longest(MOST_SHAPES).map(cluster)),
        "details": details,
    })))
}
