//! The invariants of `docs/architecture.md` that can be read off the source.

use std::fs;
use std::path::{Path, PathBuf};

/// A layer may use those before it.
const LAYERS: [&str; 10] =
    ["text", "finding", "source", "model", "import", "analysis", "rules", "report", "api", "engine"];

fn files(folder: &Path, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => files(&path, extension),
        Some(found) if found == extension => vec![(path.clone(), fs::read_to_string(path).unwrap())],
        _ => Vec::new(),
    };
    paths.flat_map(read).collect()
}

fn source(layer: &str) -> Vec<(PathBuf, String)> {
    files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer), "rs")
}

#[test]
fn imports_go_one_way_and_only_the_engine_sees_both_readers_and_rules() {
    let first_after_reading = LAYERS.iter().position(|layer| *layer == "analysis").unwrap();
    for (place, layer) in LAYERS.iter().enumerate() {
        let blind_to_files = *layer == "model" || (place >= first_after_reading && *layer != "engine");
        let forbidden =
            LAYERS[place + 1..].iter().chain(["source", "import"].iter().filter(|_| blind_to_files));
        for (other, (path, code)) in
            forbidden.flat_map(|other| source(layer).into_iter().map(move |file| (other, file)))
        {
            let uses = code.contains(&format!("crate::{other}::")) || code.contains("use crate::{");
            assert!(!uses, "{} uses {other}", path.display());
        }
    }
}

#[test]
fn vendor_spellings_end_in_import() {
    let spellings = [
        "\"aten::",
        "\"aclnn",
        "\"hcom_",
        "\"cuda",
        "\"nccl",
        "\"AI_CORE",
        "\"AI_CPU",
        "\"TransData",
        "\"Notify_",
    ];
    for (path, code) in ["model", "analysis", "rules"].into_iter().flat_map(source) {
        assert_eq!(spellings.iter().find(|spelling| code.contains(**spelling)), None, "{}", path.display());
    }
}

#[test]
fn every_message_that_the_source_names_is_in_the_catalog() {
    let catalog = fs::read_to_string(concat!(env!("OUT_DIR"), "/catalog.rs")).unwrap();
    let mut named = 0;
    for (path, code) in source("") {
        for call in
            code.lines().filter(|line| !line.starts_with("//")).collect::<String>().split("text!(").skip(1)
        {
            if let Some((key, _)) = call.trim_start().strip_prefix('"').and_then(|rest| rest.split_once('"'))
            {
                assert!(catalog.contains(&format!("(\"{key}\", ")), "{}: {key}", path.display());
                named += 1;
            }
        }
    }
    assert!(named > 100);
}

#[test]
fn rules_ask_for_capabilities_and_alone_give_priorities() {
    for (path, code) in ["rules", "report/build"].into_iter().flat_map(source) {
        let is_public_name = path.ends_with("build/coverage.rs");
        let names_vendor =
            ["Hardware::Ascend", "Hardware::Gpu", "Profiler::"].iter().any(|name| code.contains(name));
        assert!(is_public_name || !names_vendor, "{}", path.display());
    }
    for (path, code) in ["analysis", "report/build"].into_iter().flat_map(source) {
        assert!(!code.contains("Priority::") && !code.contains("catch_unwind"), "{}", path.display());
    }
}

#[test]
fn the_judgements_that_rules_share_import_no_rule() {
    for (path, code) in source("rules/job") {
        let families = ["communication", "computation", "host", "trust", "prelude"];
        let imported = families.iter().find(|family| code.contains(&format!("rules::{family}")));
        assert_eq!(imported, None, "{}", path.display());
    }
}
