//! The known answers of real profiles.

use slowstep::report::{Confidence, Gate, GroupRole, Link, Outcome, Report, SelectedOp, Value};

use super::{section, transfer_findings};
use crate::support::{analyse_path, assert_close, finding, outcome, real};

fn op<'a>(report: &'a Report, suffix: &str) -> &'a SelectedOp {
    section(report).selected.iter().find(|op| op.name.ends_with(suffix)).unwrap()
}

#[test]
fn two_ranks_of_eight_name_the_absent_rank_that_they_wait_for() {
    let report = analyse_path(real!("ascend/alexnet/db-level1"));
    let late = &report.findings[0];
    assert_eq!((&*late.rule, &late.ranks[..], late.confidence), ("late-rank", &[6][..], Confidence::Likely));
    assert_eq!(late.message.args["waiters"], Value::Ranks(vec![0, 1]));
    assert_close(late.message.args["wait"].as_number().unwrap(), 97_600.0, 50.0);
    assert_close(late.impact_us, 93_900.0, 500.0);
    assert_eq!(report.coverage.missing_ranks, [2, 3, 4, 5, 6, 7]);
    assert_eq!(section(&report).groups[0].size, 8);
    assert_eq!(transfer_findings(&report), [""; 0]);
    assert_ne!(outcome(&report, "exposed-communication"), Outcome::Finding);

    let verdicts = ["_0_1", "_1_1", "_2_1", "_3_1"].map(|name| op(&report, name).verdict);
    assert_eq!(verdicts, [Gate::WaitCaused, Gate::Normal, Gate::Normal, Gate::WaitCaused]);
    let first = op(&report, "_0_1");
    let timing = &first.timing;
    assert_eq!((timing.longest_rank, timing.shortest_rank), (0, 1));
    assert_eq!((timing.earliest_rank, timing.latest_rank), (Some(0), Some(1)));
    assert_close(timing.start_span_us.unwrap(), 3532.626, 0.001);
    assert_close(timing.end_span_us.unwrap(), 15.476, 0.001);
    assert_eq!((&first.late_ranks[..], first.faults.len(), first.mode.len()), (&[6][..], 0, 0));
    let mut arrivals: Vec<_> = first.bars.iter().collect();
    arrivals.sort_by(|a, b| a.start_us.total_cmp(&b.start_us));
    assert_eq!(arrivals.iter().map(|bar| bar.rank).collect::<Vec<_>>(), [0, 1, 3, 2, 4, 5, 7, 6]);
}

#[test]
fn one_folder_or_a_text_export_is_enough_to_name_the_late_rank() {
    for (path, late) in [("db-level1/rank0_ascend_pt", 6), ("text-level1", 5)] {
        let report = analyse_path(real!(format!("ascend/alexnet/{path}")));
        assert_eq!((&*report.findings[0].rule, &report.findings[0].ranks[..]), ("late-rank", &[late][..]));
        assert_eq!(transfer_findings(&report), [""; 0]);
    }
}

#[test]
fn level0_shows_the_wait_and_not_its_peer() {
    for path in ["db-level0", "text-level0"] {
        let report = analyse_path(real!(format!("ascend/alexnet/{path}")));
        let late = finding(&report, "late-rank");
        assert_eq!((late.ranks.len(), late.confidence), (0, Confidence::Possible));
        for name in ["_0_1", "_3_1"] {
            assert_eq!(
                (op(&report, name).verdict, op(&report, name).late_ranks.len()),
                (Gate::WaitCaused, 0)
            );
        }
        assert_eq!(op(&report, "_2_1").verdict, Gate::InsufficientEvidence);
        assert_eq!(outcome(&report, "slow-link"), Outcome::MissingData);
        assert_eq!(transfer_findings(&report), [""; 0]);
        assert!(section(&report).matrix.cells.is_empty() && report.coverage.missing_ranks.is_empty());
    }
}

#[test]
fn derived_tables_agree_with_the_vendors_and_keep_the_links_that_it_drops() {
    for export in ["db-level1", "text-level1"] {
        let derived = analyse_path(real!(format!("ascend/alexnet/{export}")));
        let vendors = analyse_path(real!(format!("ascend/alexnet-vendor-output/{export}/cluster")));
        for (ours, theirs) in derived.ranks.iter().zip(&vendors.ranks) {
            assert_close(ours.times.span_us, theirs.times.span_us, 0.01);
        }
        assert_eq!(finding(&vendors, "late-rank").ranks, [0; 0], "both ranks wait for a third");
        assert_eq!(transfer_findings(&vendors), [""; 0]);
        let (ours, theirs) = (section(&derived), section(&vendors));
        assert_eq!(ours.groups[0].key, theirs.groups[0].key);
        assert_eq!(ours.group_overview[0].op_count, 4);
        assert_close(ours.group_overview[0].total_us, theirs.group_overview[0].total_us, 0.1);
        assert_eq!(ours.packets, theirs.packets);
        assert_eq!((ours.matrix.cells.len(), theirs.matrix.cells.len()), (14, 2));
        for cell in &theirs.matrix.cells {
            let same = ours
                .matrix
                .cells
                .iter()
                .find(|own| (own.source, own.destination) == (cell.source, cell.destination));
            assert_eq!((same.unwrap().bytes, cell.link), (cell.bytes, Link::Hccs));
            assert_close(same.unwrap().time_us, cell.time_us, 0.01);
            assert_close(cell.bytes as f64, 61.211e6, 1e3);
        }
        // Each rank moves 28.647 + 117.441 + 264.241 + 17.267 MB.
        assert_close(ours.link_overview[0].bytes as f64, 2.0 * 427.596e6, 4e3);
        assert_eq!(ours.packets.iter().map(|bin| bin.bytes).sum::<u64>(), ours.link_overview[0].bytes);
    }
}

#[test]
fn a_lone_cluster_database_with_old_table_names_names_rank_5() {
    let report = analyse_path(real!("ascend/cluster-db-2024/cluster_analysis.db"));
    assert_eq!(report.coverage.ranks, [0, 1, 2, 3, 4, 5, 6, 7]);
    let late = finding(&report, "late-rank");
    assert_eq!((&late.ranks[..], late.confidence), (&[5][..], Confidence::Likely));
    assert!(
        late.explanation.iter().any(|line| line.key == "late-rank.second" && line.text.contains("rank 0"))
    );
    assert!(late.explanation.iter().any(|line| line.key == "late-rank.cause.idle.explanation"));
    assert_eq!(transfer_findings(&report), [""; 0]);
    let longest = &section(&report).selected[0];
    assert_close(longest.timing.start_span_us.unwrap(), 226_400.0, 100.0);
}

#[test]
fn a_heavy_last_stage_is_no_fault_of_a_card_or_link() {
    let report = analyse_path(real!("ascend/llm-pp2-dp2"));
    assert_eq!(finding(&report, "pipeline-imbalance").ranks, [2, 3]);
    assert_eq!(outcome(&report, "late-rank"), Outcome::Passed);
    assert_eq!(transfer_findings(&report), [""; 0]);
    let section = section(&report);
    let places: Vec<_> = section.ranks.iter().map(|rank| (rank.pp_index, rank.dp_index)).collect();
    assert_eq!(places, [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(pp, dp)| (Some(pp), Some(dp))));
    assert_eq!((section.groups[0].role, &section.groups[0].members[..]), (Some(GroupRole::Pp), &[1, 3][..]));
    // Its matrix calls the link from rank 3 to rank 1 "1-0".
    assert!(
        section
            .matrix
            .cells
            .iter()
            .any(|cell| (cell.source, cell.destination) == (3, 1) && cell.bytes > 600_000_000)
    );
    assert_eq!(op(&report, "reduceScatter__097_4_1").verdict, Gate::Normal);
}

#[test]
fn the_files_of_2023_give_rdma_links_and_stages() {
    let report = analyse_path(real!("ascend/gpt3-16rank-trimmed"));
    let section = section(&report);
    let send = section.matrix.cells.iter().find(|cell| (cell.source, cell.destination) == (0, 8)).unwrap();
    assert_eq!(send.link, Link::Rdma);
    assert_close(send.bytes as f64, 20_971_520.0, 1000.0);
    assert_eq!([0, 7, 8, 15].map(|rank| section.ranks[rank].pp_index), [0, 0, 1, 1].map(Some));
    assert_eq!(transfer_findings(&report), [""; 0]);
}

#[test]
fn a_lone_kernel_table_cannot_tell_waiting_from_transfer() {
    let report = analyse_path(real!("ascend/transformer-csv"));
    assert_eq!(outcome(&report, "late-rank"), Outcome::MissingData);
    let exposed = &finding(&report, "exposed-communication").evidence[0];
    assert_close(exposed.value.as_number().unwrap(), 345_405.4, 1.0);
    assert!(section(&report).selected.iter().all(|op| op.verdict == Gate::InsufficientEvidence));
}

#[test]
fn totals_and_kernels_that_communicate_reach_the_overview() {
    let report = analyse_path(real!("ascend/excerpts/vllm-graph-mode"));
    let rows: Vec<_> =
        section(&report).group_overview.iter().map(|row| (&*row.op_type, row.op_count)).collect();
    assert_eq!(rows, [("aiv_all_reduce_bfloat16_t", 48_640), ("allReduce", 3376), ("allGather", 928)]);
    let report = analyse_path(real!("ascend/excerpts/vllm-moe-decode"));
    assert!(finding(&report, "exposed-communication").title.contains("MoeDistributeDispatchV2"));
}
