//! Picks a message by the profiler, for what to capture, or by the hardware, for what to change.

use super::draft::NoFinding;
use crate::finding::Experiment;
use crate::model::{Hardware, Profiler};
use crate::text::{Text, text};

/// How to record what is missing.
pub(super) fn for_profiler(key: &str, profiler: Option<Profiler>) -> Text {
    text!(profiler.map_or("need.unknown".to_owned(), |profiler| format!("{key}.{}", profiler.key())))
}

pub(super) fn missing_data(key: &str, profiler: Option<Profiler>) -> NoFinding {
    NoFinding::MissingData(for_profiler(key, profiler))
}

pub(super) fn for_hardware(key: &str, hardware: Option<Hardware>) -> Option<Text> {
    Some(text!(format!("{key}.{}", hardware?.key())))
}

pub(super) fn change_for_hardware(key: &str, hardware: Option<Hardware>) -> Option<Experiment> {
    Some(Experiment::model(&format!("{key}.{}", hardware?.key()), &[]))
}
