//! Tells which folders and files of the real data are one profile each.

use std::fs;
use std::path::Path;

use slowstep::InputFile;

use crate::support::{on_disk, real_path};

/// Folders whose every entry is a profile of its own.
const COLLECTIONS: [&str; 15] = [
    "ascend",
    "ascend/alexnet",
    "ascend/excerpts",
    "ascend/field",
    "ascend/msprof-db-and-csv",
    "gpu",
    "gpu/01-h100-qwen-inference",
    "gpu/03-mi300x-resnet-ddp-training",
    "gpu/09-old-format",
    "gpu/evals",
    "gpu/field",
    "gpu/field/critical-path",
    "gpu/measured",
    "gpu/other-profilers",
    "gpu/timing",
];

fn is_answer(name: &str) -> bool {
    name.starts_with("expected") || name == "truth.json" || name.ends_with(".md")
}

fn entries(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The profiles in the data, under `name`.
pub fn found(name: &str) -> Vec<String> {
    let inside = entries(&real_path(name).expect("recording needs the real profiles"));
    let is_pair = inside.iter().any(|entry| matches!(entry.split('.').next(), Some("slow" | "before")));
    // The vendor's output is filed by run, and then by command.
    let is_vendor_output = name.contains("vendor-output") && name.matches('/').count() < 3;
    if !(COLLECTIONS.contains(&name) || is_pair || is_vendor_output) {
        return vec![name.to_owned()];
    }
    inside
        .iter()
        .filter(|entry| !is_answer(entry))
        .flat_map(|entry| found(&format!("{name}/{entry}")))
        .collect()
}

/// The profiles that have a snapshot, under `name`.
pub fn recorded(golden: &Path, name: &str) -> Vec<String> {
    let under = |entry: String| match entry.strip_suffix(".txt") {
        Some(profile) => vec![format!("{name}/{profile}")],
        None => recorded(golden, &format!("{name}/{entry}")),
    };
    entries(&golden.join(name)).into_iter().flat_map(under).collect()
}

/// A profile without the answers that are filed beside it.
pub fn files(path: &Path) -> Vec<InputFile> {
    on_disk(path).into_iter().filter(|file| !file.path().split('/').any(is_answer)).collect()
}
