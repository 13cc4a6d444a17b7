//! The overview of a `kernel_details.csv`. Every row counts, those of collectives too.

use serde_json::{Map, Value as Json, json};

use super::Redaction;
use super::scan::scan;
use super::tally::{Groups, Tally};
use crate::api::Error;
use crate::import::KERNELS;
use crate::source::InputFile;
use crate::text::Holds;

const TOP: usize = 10;
const MOST_GROUPS: usize = 16;

pub fn kernel_details(file: &InputFile, redaction: &mut Redaction) -> Result<Json, Error> {
    let keys = ["name", "type", "accelerator_core", "stream_id", "device_id", "op_state"];
    let (mut all, mut groups) = (Tally::default(), keys.map(|_| Groups::default()));
    let scanned = scan(file, (&KERNELS, "duration"), redaction, |record, _| {
        let time = record.time("duration");
        all.add(time, 1);
        groups.iter_mut().zip(keys).for_each(|(groups, key)| groups.add(record.text(key), time, 1));
    })?;
    let [names, types, cores, streams, devices, states] = &groups;

    let mut by_time = |groups: &Groups, most, key: &str, holds| -> Vec<Json> {
        let row = |(cell, tally): (&str, &Tally)| {
            tally.durations(&all, json!({ key: redaction.string(holds, cell) }))
        };
        groups.longest(most).map(row).collect()
    };
    let mut figures = json!({
        "summary": all.durations(&all, json!({ "unique_operators": names.count() })),
        "top_operators": by_time(names, TOP, "operator", Holds::Name),
        "operator_type_stats": by_time(types, MOST_GROUPS, "op_type", Holds::Name),
        "accelerator_cores": by_time(cores, MOST_GROUPS, "accelerator_core", Holds::Word),
        "streams": by_time(streams, MOST_GROUPS, "stream_id", Holds::Word),
    });

    let mut by_count = |groups: &Groups, most, holds, value: &dyn Fn(u64) -> Json| {
        Map::from_iter(
            groups.commonest(most).map(|(cell, tally)| (redaction.string(holds, cell), value(tally.rows))),
        )
    };
    figures["device_distribution"] = by_count(devices, MOST_GROUPS, Holds::Word, &Json::from).into();
    figures["operator_types"] = by_count(types, TOP, Holds::Name, &Json::from).into();
    let stated: u64 = states.commonest(usize::MAX).map(|(_, tally)| tally.rows).sum();
    let part = |count| json!({ "count": count, "percentage": format!("{:.2}%", 100.0 * count as f64 / stated as f64) });
    figures["dynamic_static_ratio"] =
        json!((stated > 0).then(|| by_count(states, MOST_GROUPS, Holds::Word, &part)));
    Ok(scanned.with(figures))
}
