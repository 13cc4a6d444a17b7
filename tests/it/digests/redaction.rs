//! Digests that are redacted on many nodes still fit together.

use slowstep_simulator::{Call, Format, Job, Kernel};

use super::{Files, assert_same_first_finding, digests_with, members};
use crate::support::{analyse, analyse_path, in_memory, on_disk, real};

fn text(digests: &Files) -> String {
    digests
        .iter()
        .flat_map(|(_, bytes)| members(bytes))
        .map(|(_, json)| String::from_utf8(json).unwrap())
        .collect()
}

#[test]
fn paths_hosts_and_stacks_go_and_the_findings_stay() {
    for name in [
        "ascend/alexnet/db-level1",
        "ascend/llm-pp2-dp2",
        "gpu/measured/sample_ddp_gloo/slow",
        "gpu/field/pipeline-slow-worker",
    ] {
        let (path, full) = (real!(name), analyse_path(real!(name)));
        let folder = path.file_name().unwrap().to_str().unwrap().to_owned() + "/";
        assert!(text(&digests_with(on_disk(&path), "", |_| {})).contains(&folder));
        for names_too in [false, true] {
            let digests =
                digests_with(on_disk(&path), "key", |it| (it.redact, it.redact_names) = (true, names_too));
            let text = text(&digests);
            for private in
                full.coverage.hosts.iter().flatten().map(String::as_str).chain([&*folder, "/home/", ".py("])
            {
                assert!(!text.contains(private), "{name} keeps {private}");
            }
            let report = analyse(digests);
            assert_same_first_finding(&report, &full, name);
            assert_eq!(report.coverage.hosts.map(|it| it.len()), full.coverage.hosts.as_ref().map(Vec::len));
        }
    }
}

#[test]
fn a_name_has_one_alias_on_every_node_under_one_key() {
    let alias = |other: &str, key: &str| {
        let job = Job::single(|rank| {
            rank.within(Call::op("acme.encode"), |rank| {
                rank.run(&Kernel::aicpu(other, 10.0)).repeat(20, &Kernel::aicpu("AcmeSecret", 900.0))
            })
        });
        let digests =
            digests_with(in_memory(job.files(Format::Db)), key, |options| options.redact_names = true);
        assert!(["acme.", "AcmeSecret"].iter().all(|name| !text(&digests).contains(name)));
        analyse(digests).findings[0].title.clone()
    };
    assert!(alias("Aardvark", "one").contains("name-"));
    assert_eq!(alias("Aardvark", "one"), alias("Zebra", "one"));
    assert_ne!(alias("Aardvark", "one"), alias("Aardvark", "two"));
}
