//! `pipeline-imbalance`, and the pairing of sends with receives.

use slowstep::report::{Outcome, Report};
use slowstep_simulator::{Fault, FaultKind, Format, Job, Parallel, Scenario};

use super::{report, section, transfer_findings};
use crate::support::{finding, outcome};

fn pipeline(pp: u32, dp: u32, fault: Option<Fault>) -> Job {
    let mut scenario = Scenario::healthy(1, Parallel { tp: 1, pp, dp, ep: 1 });
    (scenario.steps, scenario.ranks_per_host, scenario.workload.layers) = (1, 2, 1);
    scenario.workload.batched_p2p = dp > 1;
    scenario.faults.extend(fault);
    scenario.run().job
}

fn outcomes(report: &Report) -> [Outcome; 2] {
    ["pipeline-imbalance", "late-rank"].map(|rule| outcome(report, rule))
}

#[test]
fn filling_and_draining_is_neither_imbalance_nor_lateness() {
    for format in [Format::Db, Format::Kineto] {
        assert_eq!(outcomes(&report(&pipeline(4, 1, None), format)), [Outcome::Passed; 2], "{format:?}");
    }
}

#[test]
fn a_heavy_middle_stage_is_found_across_skewed_hosts_with_or_without_metadata() {
    let mut job = pipeline(4, 1, Some(Fault::new(FaultKind::UnbalancedStage, &[2], 8.0)));
    for has_metadata in [true, false] {
        (job.records_groups, job.parallel) = (has_metadata, job.parallel.filter(|_| has_metadata));
        let report = report(&job, Format::TextNoTrace);
        assert_eq!(finding(&report, "pipeline-imbalance").ranks, [2]);
        assert_eq!((outcome(&report, "late-rank"), transfer_findings(&report).len()), (Outcome::Passed, 0));
        let section = section(&report);
        assert!(section.ranks.iter().all(|rank| rank.pp_index == Some(rank.rank)));
        let transfers = section.selected.iter().filter(|op| op.op_type != "allReduce");
        let neighbours: Vec<bool> =
            transfers.map(|op| op.bars.len() == 2 && op.bars[0].rank + 1 == op.bars[1].rank).collect();
        assert!(neighbours.len() >= 3 && !neighbours.contains(&false), "{neighbours:?}");
    }
}

#[test]
fn a_slow_card_is_no_heavy_stage_with_or_without_a_replica() {
    for dp in [1, 2] {
        let report = report(&pipeline(2, dp, Some(Fault::new(FaultKind::SlowCard, &[1], 0.3))), Format::Db);
        assert_eq!(outcomes(&report), [Outcome::Passed, Outcome::Finding]);
        assert_eq!(finding(&report, "late-rank").ranks, [1]);
    }
}

#[test]
fn a_missing_stage_cannot_be_weighed() {
    let job = pipeline(2, 2, Some(Fault::new(FaultKind::UnbalancedStage, &[2, 3], 8.0)));
    assert_eq!(finding(&report(&job.without(&[3]), Format::Db), "pipeline-imbalance").ranks, [2, 3]);
    assert_eq!(
        outcome(&report(&job.without(&[2, 3]), Format::Db), "pipeline-imbalance"),
        Outcome::MissingData
    );
}
