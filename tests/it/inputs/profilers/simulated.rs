//! One simulated job, recorded by PyTorch's profiler and by Nsight Systems.

use slowstep_simulator::{FaultKind, Sample, Scenario};

use super::*;
use crate::support::{analyse, report_with};

fn first(report: &Report) -> Option<(&str, &[u32])> {
    report.findings.first().map(|finding| (finding.rule.as_str(), &finding.ranks[..]))
}

#[test]
fn kineto_and_nsight_give_the_same_first_finding() {
    let small =
        |&kind: &FaultKind| (0..).map(|seed| Scenario::draw(seed, &[kind])).find(|it| it.ranks() <= 16);
    let mut rules = std::collections::BTreeSet::new();
    for scenario in FaultKind::all().iter().filter_map(small).chain([Sample::HostBoundGpu.scenario()]) {
        let job = scenario.run().job;
        let [kineto, nsight] = [Format::Kineto, Format::Nsight].map(|format| analyse(job.files(format)));
        assert_eq!(
            (first(&nsight), &nsight.coverage.ranks),
            (first(&kineto), &kineto.coverage.ranks),
            "{:?}",
            scenario.faults
        );
        assert_never_says(&nsight, &KINETO_WORDS);
        // Each profiler has its own cost, so the gains agree once the step's time without one is given.
        let step_time_us = kineto.typical_step.map(|step| step.mean.us);
        let [kineto, nsight] = [Format::Kineto, Format::Nsight]
            .map(|format| report_with(in_memory(job.files(format)), |it| it.step_time_us = step_time_us));
        for (own, theirs) in nsight.findings.iter().zip(&kineto.findings).take(1) {
            assert!((0.9..=1.1).contains(&(own.impact_us / theirs.impact_us)), "{own:?}\n{theirs:?}");
            rules.insert(own.rule.clone());
        }
    }
    assert!(rules.len() >= 6, "{rules:?}");
}

#[test]
fn without_nccls_payloads_a_slow_card_is_found_in_a_group_of_experts() {
    let job = Scenario::draw(3, &[FaultKind::SlowCard]).run().job;
    let report = analyse(exported(&job, "UPDATE NVTX_EVENTS SET binaryData = NULL"));
    assert_eq!(first(&report), Some(("late-rank", &[5][..])));
}
