//! Profiles that are known and not read. Each is named, with the way to one that is read.

use super::names;
use crate::import::rocprof;
use crate::source::{Database, InputFile, Kind, leading_text};
use crate::text::{Text, text};

/// The end of a message's key, the format's extensions, and how its content starts.
const FILES: [(&str, &[&str], Option<&str>); 4] = [
    ("nsys-rep", &["nsys-rep", "qdrep"], Some("NVIDIA Tegra Profiler Report")),
    ("qdstrm", &["qdstrm"], None),
    ("ncu-rep", &["ncu-rep", "ncu-repz"], Some("NVR\0")),
    ("perfetto", &["pftrace", "perfetto-trace", "perfetto"], None),
];

pub(super) fn file(file: &InputFile, kind: &Kind) -> Option<Text> {
    let extension = names::extension(file.path());
    let looks = matches!(kind, Kind::Binary | Kind::Text) && extension != "csv";
    let head = if looks { leading_text(file, 0).ok()? } else { String::new() };
    let named = FILES.iter().find(|(_, extensions, start)| {
        looks && extensions.contains(&extension.as_str())
            || start.is_some_and(|start| head.starts_with(start))
    });
    let is_protobuf = matches!(kind, Kind::Binary) && head.starts_with('\n');
    let opening = &head[..head.floor_char_boundary(64)];
    let key = match named {
        Some((key, ..)) => key,
        None if file.name().contains(".xplane.pb") => "xplane",
        None if is_protobuf && ["/host:", "/device:"].iter().any(|plane| opening.contains(plane)) => "xplane",
        None if is_protobuf && ["perfetto", "trace"].iter().any(|word| file.name().contains(word)) => {
            "perfetto"
        }
        None => return None,
    };
    Some(text!(format!("unread.{key}")))
}

pub(super) fn database(db: &Database) -> Option<Text> {
    let is_nvprof =
        db.has_table("StringTable") && db.tables().any(|table| table.starts_with("CUPTI_ACTIVITY_"));
    rocprof::is_database(db)
        .then(|| text!("unread.rocpd"))
        .or_else(|| is_nvprof.then(|| text!("unread.nvprof")))
}
