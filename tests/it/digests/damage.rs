//! Digests that were cut, changed or written by a later release.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use slowstep::report::{Outcome, Report};
use slowstep::{Analysis, Format as Output, Options};
use slowstep_simulator::{Fault, FaultKind, Format, Parallel, Scenario};

use super::{Files, digests_apart, edited, late_rank, members};
use crate::support::{analyse, in_memory, outcome};

fn with_rank_2(digests: &Files, bytes: Vec<u8>) -> Files {
    let mut files = digests.clone();
    files[2].1 = bytes;
    files
}

fn lost(report: &Report) -> Vec<(&str, &str)> {
    report.coverage.lost_files().map(|file| (&file.path[..6], &*file.message.key)).collect()
}

#[test]
fn a_cut_or_garbled_one_is_named_and_the_others_are_diagnosed() {
    let digests = digests_apart(&late_rank(Format::Db));
    let whole = &digests[2].1;
    let cuts = (0..8).map(|eighth| whole[..whole.len() * eighth / 8].to_vec());
    let garbled = (1..8).map(|eighth| {
        let mut bytes = whole.clone();
        bytes[whole.len() * eighth / 8] ^= 0x10;
        bytes
    });
    let (intact, mut named) = (json!(analyse(digests.clone())), 0);
    for (nth, bytes) in cuts.chain(garbled).enumerate() {
        let report = analyse(with_rank_2(&digests, bytes));
        // A byte of a member that is not needed, or of a field that no one reads, harms nothing.
        if json!(report) != intact {
            assert_eq!(
                BTreeSet::from_iter(lost(&report).iter().map(|lost| lost.0)),
                ["rank-2"].into(),
                "{nth}"
            );
            assert!(report.verdict[0].key.starts_with("verdict.lost-") && report.ranks.len() >= 3, "{nth}");
            named += 1;
        }
    }
    assert!(named >= 12, "{named}");
}

#[test]
fn a_later_version_is_refused_by_name() {
    let digests = digests_apart(&late_rank(Format::Db));
    let newer =
        edited(&digests[2].1, "slowstep-digest.json", |header| *header = json!({"version": 2, "ranks": [2]}));
    let report = analyse(with_rank_2(&digests, newer));
    assert_eq!(
        (lost(&report), &report.coverage.missing_ranks[..]),
        (vec![("rank-2", "digest.newer")], &[2][..])
    );
}

#[test]
fn a_rule_that_its_release_lacked_is_not_checked_and_one_that_is_gone_is_ignored() {
    let rename = |all: &mut Value| {
        let mut results = all[0]["results"].as_array_mut().unwrap().iter_mut();
        results.find(|kept| kept["rule"] == "aicpu-fallback").unwrap()["rule"] = "retired".into();
    };
    let digests = digests_apart(&late_rank(Format::Db));
    let report =
        analyse(digests.into_iter().map(|(path, bytes)| (path, edited(&bytes, "examinations.json", rename))));
    assert_eq!(
        (outcome(&report, "aicpu-fallback"), &*report.findings[0].rule),
        (Outcome::MissingData, "data-loading")
    );
}

/// The first place of each kind of number, and of each list.
fn places(json: &Value, at: String, found: &mut Vec<String>) {
    match json {
        Value::Number(_) => found.push(at),
        Value::Array(items) if !items.is_empty() => {
            let richest = (0..items.len()).rev().max_by_key(|&nth| items[nth].to_string().len()).unwrap();
            places(&items[richest], format!("{at}/{richest}"), found);
            found.push(at);
        }
        Value::Object(fields) if !fields.contains_key("text") => {
            let fields = fields.iter().filter(|(name, _)| !name.contains(' '));
            fields.for_each(|(name, field)| places(field, format!("{at}/{name}"), found));
        }
        _ => {}
    }
}

#[test]
fn no_changed_number_or_emptied_list_causes_a_panic() {
    let mut scenario = Scenario::healthy(1, Parallel { tp: 1, pp: 1, dp: 3, ep: 1 });
    (scenario.steps, scenario.workload.layers) = (1, 1);
    let job = scenario.with(Fault::new(FaultKind::LoaderStall, &[2], 90.0)).run().job;
    let digests = digests_apart(&job.files(Format::Db));
    let mut tried = 0;
    for (name, bytes) in members(&digests[2].1).into_iter().filter(|(name, _)| name != "summary.json") {
        let mut found = Vec::new();
        places(&serde_json::from_slice(&bytes).unwrap(), String::new(), &mut found);
        for (place, wrong) in
            found.iter().flat_map(|place| [json!(-1), json!(u32::MAX)].map(|wrong| (place, wrong)))
        {
            let change = |json: &mut Value| {
                let value = json.pointer_mut(place).unwrap();
                *value = if value.is_array() { json!([]) } else { wrong.clone() };
            };
            let files = in_memory(with_rank_2(&digests, edited(&digests[2].1, &name, change)));
            println!("{name} {place} {wrong}");
            let analysis = Analysis::open(files, &Options::default()).unwrap();
            assert!(analysis.report().checks.iter().all(|check| check.outcome != Outcome::Error));
            analysis.render(Output::Markdown).unwrap();
            tried += 1;
        }
    }
    assert!(tried > 200, "{tried}");
}
