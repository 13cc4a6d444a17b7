//! The real samples, against totals that were computed from them independently.

use slowstep::report::Report;
use slowstep::{Analysis, Language, Options};

use super::*;
use crate::support::{analyse_path, assert_close, finding, on_disk, real, report_with};

/// In nanoseconds: the span, computing, exposed communication, exposed copies and idle time of each rank.
#[track_caller]
fn assert_totals(report: &Report, expected: &[[u64; 5]]) {
    assert_eq!(report.ranks.len(), expected.len());
    for (rank, expected) in report.ranks.iter().zip(expected) {
        let times = &rank.times;
        let parts = [
            times.span_us,
            times.computing_us,
            times.exposed_communication_us,
            times.exposed_copy_us,
            times.free_us,
        ];
        for (part, &expected) in parts.into_iter().zip(expected) {
            assert_close(part, expected as f64 / 1000.0, 1.0);
        }
    }
}

/// Each rank's count and nanoseconds of the rows that `from` selects.
fn sums(path: &std::path::Path, selections: &[&str]) -> Vec<String> {
    let console = SqlConsole::open(on_disk(path), &Options::default()).unwrap();
    let sum = |from: &&str| {
        let query = format!(
            "SELECT count(*) || '/' || CAST(round(sum(duration_us) * 1000) AS INT) FROM {from} GROUP BY rank"
        );
        console
            .query(&query, 0, 10)
            .unwrap()
            .rows
            .concat()
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    };
    selections.iter().map(sum).collect()
}

const WORK: [&str; 3] = ["kernels WHERE name NOT LIKE 'Memset%'", "collectives", "copies"];

#[test]
fn the_nsight_pair_has_the_expected_totals_and_compares_as_two_ranks_each() {
    let (before, after) = (
        real!("gpu/other-profilers/nsys-2gpu-before.sqlite"),
        real!("gpu/other-profilers/nsys-2gpu-after.sqlite"),
    );
    let [base, new] =
        [&before, &after].map(|path| Analysis::open(on_disk(path), &Options::default()).unwrap());
    assert_totals(
        base.report(),
        &[
            [299848812, 253800656, 17172652, 2844479, 26031025],
            [298661551, 256199208, 8229100, 2847608, 31385635],
        ],
    );
    assert_totals(
        new.report(),
        &[
            [299251215, 227580608, 9989016, 2539125, 59142466],
            [299269422, 227700120, 23753085, 2547549, 45268668],
        ],
    );
    // Less the 12,442 ns for which rank 0's dependent kernels were resident and waiting.
    assert_eq!(
        sums(&before, &WORK),
        ["1960/253690832 1984/256095624", "33/17172652 33/8229100", "510/2844479 510/2847608"]
    );
    assert_eq!(
        sums(&after, &WORK),
        ["1762/227484352 1763/227608953", "31/9989016 31/23753085", "452/2539125 452/2547549"]
    );
    let comparison = new.compare_with(&base);
    assert_eq!([&base.report().coverage.ranks, &new.report().coverage.ranks], [&[0, 1]; 2]);
    assert!(
        comparison.step_delta_us.is_some()
            && comparison.warnings.iter().all(|it| !it.key.contains("world-size"))
    );
    // Each layer copies a scalar from pageable memory, and waits for it.
    assert_eq!(base.report().findings[0].rule, "host-sync");
    assert_never_says(base.report(), &KINETO_WORDS);
}

#[test]
fn a_launch_is_joined_by_process_and_correlation_id() {
    let path = real!("gpu/other-profilers/nsys-2gpu-before.sqlite");
    let files = vec![("before.sqlite".to_owned(), std::fs::read(path).unwrap())];
    let launched = "SELECT (SELECT count(launch_id) FROM kernels WHERE name NOT LIKE 'Memset%') + count(launch_id) FROM collectives";
    assert_eq!(answer(&files, launched), "3986");
    assert_eq!(answer(&files, "SELECT DISTINCT kind FROM collectives"), "all_to_all");
    assert_eq!(
        answer(&files, "SELECT sum(bytes) FROM copies GROUP BY direction ORDER BY 1"),
        "272 8046134272"
    );
}

#[test]
fn the_rpd_of_vllm_has_the_expected_totals_and_its_phases() {
    let path = real!("gpu/other-profilers/vllm.rpd.gz");
    let report = analyse_path(&path);
    assert_totals(&report, &[[452967953, 407137122, 0, 9486296, 36344535]]);
    assert_eq!(sums(&path, &WORK), ["8948/407137675", "", "1176/9487406"]);
    assert_eq!(Vec::from_iter(report.phases.iter().map(|phase| phase.steps)), [2, 20]);
    assert_never_says(&report, &[&KINETO_WORDS[..], &["nsys", "rocprofv3"]].concat());
}

#[test]
fn the_rocprofv3_run_has_every_dispatch_and_its_start_up_is_no_finding() {
    let path = real!("gpu/other-profilers/rocprofv3_results.json.gz");
    let mut analysis = Analysis::open(on_disk(path), &Options::default()).unwrap();
    let all = "SELECT count(*), CAST(round(sum(duration_us)) AS INT) FROM \
        (SELECT duration_us FROM kernels UNION ALL SELECT duration_us FROM collectives UNION ALL SELECT duration_us FROM copies)";
    let totals = analysis.sql().unwrap().query(all, 0, 1).unwrap().rows.concat();
    assert_eq!(Vec::from_iter(totals.into_iter().flatten()), ["43915", "4441741"]);
    let report = analysis.report();
    assert_eq!(report.coverage.device.as_deref(), Some("AMD Instinct MI350X"));
    assert!(report.typical_step.as_ref().unwrap().mean.us < 60_000.0);
    assert_eq!(report.findings[0].rule, "exposed-communication");
    assert_never_says(report, &[&KINETO_WORDS[..], &["nsys", "training.max_steps"]].concat());
}

#[test]
fn the_jax_trace_is_read_once_and_hears_nothing_of_pytorch() {
    let path = real!("gpu/measured/sample_jax");
    for language in [Language::En, Language::Zh] {
        let report = report_with(on_disk(&path), |options| options.language = language);
        assert_eq!((report.coverage.captures.len(), &report.coverage.steps[..]), (1, &[0, 1, 2][..]));
        assert!(says(listed(&report.coverage.files, "perfetto_trace.json.gz"), "intake.same-data"));
        assert!(finding(&report, "host-bound").experiments[0].change.text.contains("block_until_ready"));
        assert_never_says(&report, &[&KINETO_WORDS[..], &["torch."]].concat());
    }
}
