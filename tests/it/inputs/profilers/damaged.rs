//! A damaged file of each format says what is wrong with it, and what is left is analysed.

use slowstep::Analysis;
use slowstep::report::FileUse;
use slowstep_simulator::Sample;

use super::*;
use crate::support::analyse;

fn samples() -> [(&'static str, Vec<u8>); 4] {
    [
        ("report.sqlite", Sample::LateRank.scenario().run().job.files(Format::Nsight).remove(0).1),
        ("trace.rpd", rocm::rpd()),
        ("900_results.json", rocm::results(900, 5_000_000_000).to_string().into()),
        ("vm.trace.json.gz", jax::trace("GPU", 2, None)),
    ]
}

/// What became of the file, whether or not there is a report.
fn fate(name: &str, bytes: &[u8]) -> FileUse {
    match Analysis::open(in_memory([(name, bytes)]), &Options::default()) {
        Ok(analysis) => listed(&analysis.report().coverage.files, name).clone(),
        Err(error) => listed(&error.files, name).clone(),
    }
}

#[test]
fn a_file_that_is_cut_anywhere_says_so() {
    for (name, bytes) in samples() {
        for tenths in 1..10 {
            let file = fate(name, &bytes[..bytes.len() * tenths / 10]);
            assert!(says(&file, "source.truncated"), "{tenths}: {file:?}");
        }
    }
}

#[test]
fn a_file_that_is_overwritten_in_part_says_so() {
    for (name, mut bytes) in samples() {
        let length = bytes.len();
        bytes[length / 4..length * 3 / 4].fill(b']');
        let file = fate(name, &bytes);
        let causes = [
            "source.corrupt-database",
            "source.broken-json",
            "source.corrupt-compression",
            "source.truncated",
        ];
        assert!(causes.iter().any(|cause| says(&file, cause)), "{file:?}");
    }
}

#[test]
fn a_database_without_its_names_or_its_content_says_so() {
    let [(nsight, export), (rpd, trace), ..] = samples();
    assert_eq!(cause(nsight, rewritten(&export, "DROP TABLE StringIds")), "source.missing-table");
    assert_eq!(cause(rpd, rewritten(&trace, "DROP TABLE rocpd_string")), "source.missing-table");
    assert_eq!(
        cause(rpd, rewritten(&trace, "DELETE FROM rocpd_op; DELETE FROM rocpd_api")),
        "profilers.no-events"
    );
    for name in [nsight, rpd] {
        assert_eq!(cause(name, rewritten(&[], "CREATE TABLE t (a); DROP TABLE t")), "intake.no-tables");
        assert_eq!(cause(name, "Permission denied"), "source.not-a-database");
    }
}

#[test]
fn rows_that_cannot_be_true_are_counted_and_left_out() {
    let sql = "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET end = CASE rowid WHEN 1 THEN NULL WHEN 2 THEN start - 1 \
                   WHEN 3 THEN 9223372036854775807 ELSE end END, demangledName = iif(rowid = 4, -1, demangledName);
               UPDATE NVTX_EVENTS SET end = NULL WHERE rowid = 20; UPDATE NVTX_EVENTS SET binaryData = x'01' WHERE rowid = 1";
    let report = analyse(exported(&Sample::LateRank.scenario().run().job, sql));
    let kinds = ["bad-event-time", "stray-duration", "unnamed-kernel", "unpaired-event"];
    assert_eq!((kinds.map(|kind| repairs(&report, kind)), report.ranks.len()), ([2, 1, 1, 1], 4));
}
