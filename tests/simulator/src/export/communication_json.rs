//! `communication.json` and `communication_matrix.json`.

use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::summary::{self, Figures, TRANSPORTS, link_name, millis};
use super::{View, write_file};

pub(super) fn write(view: View, output: &Path) -> io::Result<()> {
    let (mut times, mut matrix) = (json!({}), json!({}));
    for section in summary::sections(view.rank) {
        for document in [&mut times, &mut matrix] {
            if document[&section.step].is_null() {
                document[&section.step] = json!({"p2p": {}, "collective": {}});
            }
        }
        let records = &mut times[&section.step][section.kind];
        let mut total = Figures::default();
        for (op, figures) in &section.ops {
            let start = view.stamp(op.span.start) as f64 / 1000.0;
            records[format!("{}@{}", op.name(), op.group.hash())] = record(figures, Some(start));
            total.add(figures);
        }
        records["Total Op Info"] = record(&total, None);

        for row in summary::matrix(view.rank, &section) {
            let links = &mut matrix[&section.step][section.kind][format!("{}@{}", row.name, row.group_hash)];
            links[format!("{}-{}", row.source, row.destination)] = json!({
                "Transport Type": link_name(row.link),
                "Transit Size(MB)": row.traffic.megabytes(),
                "Transit Time(ms)": millis(row.traffic.time),
                "Bandwidth(GB/s)": row.traffic.gb_per_s(),
                "Op Name": row.op_name,
            });
        }
    }
    write_file(&output.join("communication.json"), |out| write!(out, "{times}"))?;
    write_file(&output.join("communication_matrix.json"), |out| write!(out, "{matrix}"))
}

/// A total has no start, bandwidth or packet ratio.
fn record(figures: &Figures, start_us: Option<f64>) -> Value {
    let ratio = |part: i64| (part as f64 / (part + figures.transit).max(1) as f64 * 1e4).round() / 1e4;
    let mut times = start_us.map_or(json!({}), |start| json!({"Start Timestamp(us)": start}));
    for (key, value) in [
        ("Elapse Time(ms)", millis(figures.elapsed)),
        ("Transit Time(ms)", millis(figures.transit)),
        ("Wait Time(ms)", millis(figures.wait)),
        ("Synchronization Time(ms)", millis(figures.synchronization)),
        ("Idle Time(ms)", millis(figures.idle())),
        ("Wait Time Ratio", ratio(figures.wait)),
        ("Synchronization Time Ratio", ratio(figures.synchronization)),
    ] {
        times[key] = value.into();
    }
    let mut links = json!({});
    for name in TRANSPORTS {
        let transport = figures.transport(name);
        let link = &mut links[name];
        link["Transit Size(MB)"] = transport.total.megabytes().into();
        link["Transit Time(ms)"] = millis(transport.total.time).into();
        if start_us.is_some() {
            link["Bandwidth(GB/s)"] = transport.total.gb_per_s().into();
            link["Large Packet Ratio"] = transport.large_packet_ratio.into();
        }
        let sizes = transport.sizes.iter();
        let sizes =
            sizes.map(|(size, traffic)| (size.to_string(), json!([traffic.transfers, millis(traffic.time)])));
        link["Size Distribution"] = Value::Object(sizes.collect());
    }
    json!({"Communication Time Info": times, "Communication Bandwidth Info": links})
}
