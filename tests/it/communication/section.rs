//! Choosing operations, the report's sections, and its CSV files.

use slowstep::report::Gate;
use slowstep::{Analysis, Options};
use slowstep_simulator::{Collective, Format, Job};

use super::{LARGE, data_parallel, section};
use crate::support::{analyse, in_memory, report_with};

fn files() -> Vec<(String, Vec<u8>)> {
    let job = data_parallel(Job::new(2), |job, dp, step| {
        job.rank(1).idle(if step == 2 { 30_000.0 } else { 0.0 });
        (1..=3).for_each(|share| _ = job.collective(&Collective::all_reduce(dp, LARGE / share)));
    });
    job.files(Format::Db)
}

#[test]
fn operations_are_chosen_by_time_by_name_or_by_step() {
    let by_time = analyse(files());
    let (selected, candidates) = (&section(&by_time).selected, &section(&by_time).candidates);
    assert_eq!((selected.len(), candidates.len(), selected[0].step), (5, 9, Some(3)));
    let counts = ["count", "all"].map(|name| section(&by_time).selection[0].args[name].as_number());
    assert_eq!(counts, [Some(5.0), Some(9.0)]);

    let shortest = candidates[8].name.clone();
    let by_name =
        report_with(in_memory(files()), |options| options.op_names = vec![shortest.clone(), "absent".into()]);
    assert_eq!(section(&by_name).selected.iter().map(|op| &op.name).collect::<Vec<_>>(), [&shortest]);
    assert!(section(&by_name).selection[1].text.contains("`absent`"));

    let by_step = report_with(in_memory(files()), |options| options.step = Some(1));
    assert_eq!(super::verdicts(&by_step), [Gate::Normal; 3]);
    assert!(by_step.findings.iter().all(|finding| finding.rule != "late-rank"));
}

#[test]
fn the_report_has_eight_sections_and_three_tables() {
    let analysis = Analysis::open(in_memory(files()), &Options::default()).unwrap();
    let markdown = analysis.render(slowstep::Format::Markdown).unwrap();
    let own = markdown.split("\n## ").find(|part| part.starts_with("Communication\n")).unwrap();
    assert_eq!(own.lines().filter(|line| line.starts_with("### ")).count(), 8);

    let artifacts = analysis.artifacts().unwrap();
    let cell = |file: &str, column: &str| {
        let bytes = &artifacts.iter().find(|artifact| artifact.path == file).unwrap().bytes;
        let mut table = csv::Reader::from_reader(&bytes[..]);
        let place = table.headers().unwrap().iter().position(|header| header == column).unwrap();
        let rows: Vec<_> = table.records().map(Result::unwrap).collect();
        rows[0][place].to_owned()
    };
    assert_eq!(cell("communication_stats.csv", "op_count"), "9");
    assert_eq!(cell("communication_stats.csv", "communication_rank_set"), "(0,1)");
    assert_eq!(cell("group_link_overview.csv", "rank_pair_count"), "2");
    assert_eq!(
        cell("timing_evidence.csv", "key_rank_summary"),
        "longest=0; shortest=1; earliest=0; latest=1"
    );
    assert_eq!(cell("timing_evidence.csv", "verdict"), "wait-caused");
}

#[test]
fn a_large_job_has_a_bounded_matrix_and_bounded_bars() {
    const RANKS: u32 = 80;
    let rank = |rank: u32| {
        let elapsed = if rank == 77 { 1 } else { 9 };
        format!(r#""{rank}": {{"Communication Time Info": {{"Elapse Time(ms)": {elapsed}}}}}"#)
    };
    let link = |pair: u32| {
        format!(
            r#""{}-{}": {{"Transport Type": "RDMA", "Transit Size(MB)": 1, "Transit Time(ms)": 0.05}}"#,
            pair / RANKS,
            pair % RANKS
        )
    };
    let wrap = |name: &str, entries: Vec<String>| {
        format!(r#"{{"(0, 1)": {{"step1": {{"{name}@1001": {{{}}}}}}}}}"#, entries.join(","))
    };
    let report = analyse([
        ("cluster_communication.json", wrap("hcom_alltoall__001_0_1", (0..RANKS).map(rank).collect())),
        ("cluster_communication_matrix.json", wrap("alltoall-total", (0..RANKS * RANKS).map(link).collect())),
    ]);
    let (matrix, op) = (&section(&report).matrix, &section(&report).selected[0]);
    assert_eq!((matrix.ranks_per_cell, matrix.cells.len()), (2, 1600));
    assert_eq!(matrix.cells.iter().map(|cell| cell.bytes).sum::<u64>(), 80 * 79 * 1_000_000);
    assert!(op.late_ranks == [77] && op.bars.len() <= 68 && op.bars.iter().any(|bar| bar.rank == 77));
}
