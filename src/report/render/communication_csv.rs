//! The three CSV files of the communication report. Times are in milliseconds and sizes in MB of 10^6 bytes.

use super::csv::csv;
use crate::report::{Communication, Gate, Report, SelectedOp, Value};
use crate::text::Language;

pub(crate) const FILE_NAMES: [&str; 3] =
    ["communication_stats.csv", "group_link_overview.csv", "timing_evidence.csv"];
const GROUP_COLUMNS: &str = "communication_group_hash,communication_group_id,communication_pg_name,communication_group_type,communication_rank_set";

/// Each file's name and content; none without communication.
pub(crate) fn files(report: &Report) -> Vec<(&'static str, Vec<u8>)> {
    let Some(section) = &report.communication else { return Vec::new() };
    FILE_NAMES.into_iter().zip([statistics(section), links(section), timing(section)]).collect()
}

fn table(header: &str, rows: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    csv([header.split(',').map(str::to_owned).collect()].into_iter().chain(rows))
}

fn number(value: impl Into<Option<f64>>) -> String {
    value.into().map_or_else(String::new, |value| ((value * 1e6).round() / 1e6).to_string())
}

fn millis(us: impl Into<Option<f64>>) -> String {
    number(us.into().map(|us| us / 1000.0))
}

fn optional(value: Option<u32>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

fn rank_set(ranks: &[u32]) -> String {
    format!("({})", ranks.iter().map(u32::to_string).collect::<Vec<_>>().join(","))
}

fn group_cells(section: &Communication, group: usize) -> Vec<String> {
    let Some(group) = section.groups.get(group) else { return vec![String::new(); 5] };
    let raw_name =
        if group.raw_name == Value::Unknown { String::new() } else { group.raw_name.format(Language::En) };
    let kind = match (group.collective, group.point_to_point) {
        (true, true) => "collective,p2p",
        (false, true) => "p2p",
        (_, false) => "collective",
    };
    vec![
        group.key.clone(),
        raw_name,
        group.name.clone().unwrap_or_default(),
        kind.to_owned(),
        rank_set(&group.members),
    ]
}

fn statistics(section: &Communication) -> Vec<u8> {
    let rows = section.group_overview.iter().map(|row| {
        let mut cells = group_cells(section, row.group);
        cells.extend([
            row.op_type.clone(),
            row.op_count.to_string(),
            millis(row.total_us),
            number(row.share),
        ]);
        cells.extend([Some(row.mean_us), row.max_us, row.wait_us].map(millis));
        cells
    });
    let columns = "op_type,op_count,total_elapse_ms,elapsed_time_share,avg_elapse_per_op_ms,max_elapse_ms,total_wait_ms";
    table(&format!("{GROUP_COLUMNS},{columns}"), rows)
}

fn links(section: &Communication) -> Vec<u8> {
    let rows = section.link_overview.iter().map(|row| {
        let mut cells = group_cells(section, row.group);
        cells.push(row.link.label().to_owned());
        cells.extend([row.row_count, row.op_count, row.pair_count].map(|count| count.to_string()));
        cells.extend([number(row.bytes as f64 / 1e6), millis(row.time_us)]);
        cells.extend([row.bandwidth, row.min_bandwidth, row.max_bandwidth].map(number));
        cells.push(row.low_bandwidth_rows.to_string());
        cells
    });
    let columns = "transport_type,row_count,op_count,rank_pair_count,total_transit_size,total_transit_time,\
                   avg_bandwidth,min_bandwidth,max_bandwidth,low_bandwidth_row_count";
    table(&format!("{GROUP_COLUMNS},{columns}"), rows)
}

fn timing(section: &Communication) -> Vec<u8> {
    let row = |op: &SelectedOp| {
        let timing = &op.timing;
        let over = |part: Option<f64>, whole: f64| part.filter(|_| whole > 0.0).map(|part| part / whole);
        let ranks = f64::from(timing.rank_count);
        let group = section.groups.get(op.group).map(|group| group.key.clone()).unwrap_or_default();
        let mut cells = vec![
            optional(op.step),
            op.op_type.clone(),
            op.name.clone(),
            group,
            timing.rank_count.to_string(),
        ];
        cells.push(number(over(timing.total_wait_us, timing.total_us)));
        let means = [over(timing.total_wait_us, ranks), over(Some(timing.total_us), ranks)];
        cells.extend(means.into_iter().chain([timing.max_wait_us, timing.min_wait_us]).map(millis));
        cells.extend([timing.max_us, timing.min_us, timing.max_us - timing.min_us].map(millis));
        cells.extend([
            number(over(Some(timing.max_us), timing.min_us)),
            millis(timing.start_span_us),
            millis(timing.end_span_us),
        ]);
        let key_ranks =
            [timing.earliest_rank, timing.latest_rank, Some(timing.longest_rank), Some(timing.shortest_rank)]
                .map(optional);
        let [earliest, latest, longest, shortest] = &key_ranks;
        let summary = format!("longest={longest}; shortest={shortest}; earliest={earliest}; latest={latest}");
        let pattern = match (op.verdict, op.confidence) {
            (Gate::WaitCaused, Some(crate::report::Confidence::Possible)) => "weak_wait_like",
            (Gate::WaitCaused, _) => "strong_wait_like",
            _ => "not_obvious",
        };
        let evidence =
            op.explanation.iter().map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" ");
        let late = op.late_ranks.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
        cells.extend(key_ranks.into_iter().chain([
            summary,
            pattern.to_owned(),
            evidence,
            op.verdict.name().to_owned(),
            late,
        ]));
        cells
    };
    let columns = "step_id,op_type,op_name,communication_group,rank_count,wait_ratio,avg_wait_ms,avg_elapse_ms,\
                   max_wait_ms,min_wait_ms,max_elapse_ms,min_elapse_ms,duration_skew_ms,duration_ratio,start_span_ms,\
                   end_span_ms,earliest_start_rank,latest_start_rank,longest_rank,shortest_rank,key_rank_summary,\
                   wait_pattern,pattern_evidence,verdict,late_ranks";
    table(columns, section.selected.iter().map(row))
}
