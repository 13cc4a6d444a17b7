//! The names that released versions gave to programs. The lists in `tests/released/` may only grow.
//!
//! At a release, `SLOWSTEP_RECORD=1 cargo test --test it released` adds the new fields, columns and exports.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use slowstep::report::{Comparison, Report};
use slowstep::{Analysis, Options};
use slowstep_simulator::{Format, Sample};

use crate::support::in_memory;

fn list_path(name: &str) -> impl AsRef<Path> {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name)
}

fn released(name: &str) -> BTreeSet<String> {
    fs::read_to_string(list_path(name)).unwrap().lines().map(str::to_owned).collect()
}

#[track_caller]
fn assert_kept(name: &str, current: &BTreeSet<String>) {
    let released = released(name);
    if env::var_os("SLOWSTEP_RECORD").is_some() {
        let lines = released.union(current).map(|line| format!("{line}\n"));
        return fs::write(list_path(name), lines.collect::<String>()).unwrap();
    }
    assert!(released.len() > 20, "{name} is empty");
    assert_eq!(released.difference(current).collect::<Vec<_>>(), [""; 0], "gone from {name}");
}

fn analysis(format: Format) -> Analysis {
    let job = Sample::PipelineImbalance.scenario().run().job;
    Analysis::open(in_memory(job.files(format)), &Options::default()).unwrap()
}

#[test]
fn every_released_call_is_still_accepted() {
    // Arguments are checked from the left, so a last `--help` succeeds only if all before it are known.
    let accepts = |call: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_slowstep"));
        command.args(call.split(' ')).arg("--help").output().unwrap().status.success()
    };
    assert!(!accepts("analyze --no-such-flag") && !accepts("analyze --format no-such-format"));
    assert_eq!(released("calls.txt").iter().filter(|call| !accepts(call)).collect::<Vec<_>>(), [""; 0]);
}

/// A line for each type or constant that the value at `path` can have.
fn describe(schema: &Value, path: &str, lines: &mut BTreeSet<String>) {
    let each = |key: &str| {
        schema[key].as_array().cloned().unwrap_or_else(|| Vec::from_iter(schema.get(key).cloned()))
    };
    let word = |value: Value| value.as_str().unwrap().trim_start_matches("#/$defs/").to_owned();
    lines.extend(each("type").into_iter().chain(each("$ref")).map(|kind| format!("{path}: {}", word(kind))));
    lines
        .extend(each("enum").into_iter().chain(each("const")).map(|constant| format!("{path} = {constant}")));
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        describe(field, &format!("{path}.{name}"), lines);
    }
    for (key, suffix) in
        [("oneOf", ""), ("anyOf", ""), ("items", "[]"), ("prefixItems", "[]"), ("additionalProperties", "{}")]
    {
        each(key).iter().for_each(|inner| describe(inner, &format!("{path}{suffix}"), lines));
    }
}

#[test]
fn every_released_json_field_keeps_its_name_and_type() {
    let mut lines = BTreeSet::new();
    for schema in [schemars::schema_for!(Report), schemars::schema_for!(Comparison)].map(Value::from) {
        describe(&schema, schema["title"].as_str().unwrap(), &mut lines);
        schema["$defs"]
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(name, inner)| describe(inner, name, &mut lines));
    }
    assert_kept("json-fields.txt", &lines);
}

#[test]
fn every_released_sql_column_keeps_its_name_and_place() {
    let schema = analysis(Format::Db).sql().unwrap().schema();
    let columns = schema.tables.iter().flat_map(|table| {
        table.columns.iter().enumerate().map(|(place, column)| format!("{} {place:02} {column}", table.name))
    });
    let databases = schema.databases.iter().map(|database| format!("schema {}", database.name));
    assert_kept("sql-columns.txt", &columns.chain(databases).collect());
}

#[test]
fn every_released_export_keeps_its_name_and_columns() {
    let mut lines = BTreeSet::new();
    for format in [Format::Db, Format::Kineto] {
        let analysis = analysis(format);
        let comparison = analysis.comparison_csv(&analysis.compare(analysis.report())).unwrap();
        let artifacts =
            analysis.artifacts().unwrap().into_iter().map(|artifact| (artifact.path, artifact.bytes));
        for (path, bytes) in artifacts.chain([("comparison.csv".to_owned(), comparison)]) {
            let columns: Vec<String> = match Path::new(&path).extension().and_then(|one| one.to_str()) {
                Some("csv") => {
                    csv::Reader::from_reader(&bytes[..]).headers().unwrap().iter().map(Into::into).collect()
                }
                Some("json") => {
                    let json: Value = serde_json::from_slice(&bytes).unwrap();
                    json.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect()
                }
                _ => Vec::new(),
            };
            lines.extend(columns.iter().map(|column| format!("{path}: {column}")));
            lines.insert(path);
        }
    }
    assert_kept("exports.txt", &lines);
}

#[test]
fn every_released_rule_keeps_its_name() {
    let analysis = analysis(Format::TextNoTrace);
    assert_kept("rules.txt", &analysis.report().checks.iter().map(|check| check.rule.clone()).collect());
}
