//! The overview of an `op_statistic.csv`.

use std::cmp::Reverse;

use serde_json::{Map, Value as Json, json};

use super::Redaction;
use super::scan::{scan, whole_row};
use super::tally::{Groups, Tally};
use crate::api::Error;
use crate::import::OPERATOR_TOTALS;
use crate::source::InputFile;

const TOP: usize = 10;
const MOST_GROUPS: usize = 15;

pub fn op_statistic(file: &InputFile, redaction: &mut Redaction) -> Result<Json, Error> {
    let (mut all, mut types, mut cores) = (Tally::default(), Groups::default(), Groups::default());
    let mut top: Vec<(Reverse<Option<i64>>, Json)> = Vec::new();
    let scanned = scan(file, (&OPERATOR_TOTALS, "total_time"), redaction, |record, redaction| {
        let (time, calls) = (record.time("total_time"), record.count("count").unwrap_or(0));
        all.add(time, calls);
        types.add(record.text("op_type"), time, calls);
        cores.add(record.text("core_type"), time, calls);
        let place = top.partition_point(|(other, _)| *other <= Reverse(time));
        if place < TOP {
            top.insert(place, (Reverse(time), whole_row(record, redaction)));
            top.truncate(TOP);
        }
    })?;

    let core = |(core, tally): (&str, &Tally)| {
        let figures = json!({
            "total_time_us": tally.total_us(),
            "op_count": tally.rows,
            "avg_time_us": tally.mean_us(tally.rows),
            "time_share": tally.share_of(&all),
        });
        (redaction.word(core), figures)
    };
    let cores = Map::from_iter(cores.longest(MOST_GROUPS).map(core));
    let op_type = |(op_type, tally): (&str, &Tally)| {
        json!({
            "op_type": redaction.name(op_type),
            "total_time_us": tally.total_us(),
            "total_calls": tally.calls,
            "avg_time_per_call_us": tally.mean_us(tally.calls),
            "time_share": tally.share_of(&all),
        })
    };
    Ok(scanned.with(json!({
        "summary": {
            "total_time_us": all.total_us(),
            "avg_total_time_us": all.mean_us(all.rows),
            "total_operator_calls": all.calls,
            "unique_operator_types": types.count(),
        },
        "top_operators": Vec::from_iter(top.into_iter().map(|(_, row)| row)),
        "core_type_distribution": cores,
        "operator_type_stats": Vec::from_iter(types.longest(MOST_GROUPS).map(op_type)),
    })))
}
