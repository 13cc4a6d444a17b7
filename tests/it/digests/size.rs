//! A digest stays small, at the cost of later steps where it must.

use slowstep::report::Outcome;
use slowstep_simulator::{Fault, FaultKind, Format, Parallel, Scenario};

use super::{Files, digests, digests_apart, edited, late_rank};
use crate::support::{analyse, assert_close, finding, in_memory, on_disk, outcome, real};

#[test]
fn that_of_a_large_real_trace_is_under_a_hundredth_of_it_even_gzipped() {
    let files = on_disk(real!("gpu/timing/v100-training/trace.json.gz"));
    let size = files[0].size();
    assert!((digests(files)[0].1.len() as u64) < size / 100);
}

#[test]
fn a_long_capture_loses_its_later_steps_and_keeps_its_verdict() {
    let mut scenario = Scenario::healthy(1, Parallel { tp: 2, pp: 1, dp: 1, ep: 1 });
    (scenario.steps, scenario.workload.layers) = (150, 12);
    let profile =
        scenario.with(Fault::new(FaultKind::SlowCard, &[1], 0.4)).run().job.files(Format::TextNoTrace);
    let digests = digests_apart(&profile);
    assert!(digests.iter().all(|(_, bytes)| bytes.len() <= 200_000));
    let (full, report) = (analyse(profile), analyse(digests));
    assert!((10..150).contains(&report.coverage.steps.len()), "{:?}", report.coverage.steps);
    assert!(report.ranks.iter().all(|row| row.step_count as usize == report.coverage.steps.len()));
    assert!(report.limitations.iter().any(|limit| limit.key == "digest.shortened"));
    let [own, whole] = [&report, &full].map(|report| &report.findings[0]);
    assert_eq!((&own.rule, &own.ranks), (&whole.rule, &whole.ranks));
    assert_close(own.gain.unwrap().us / whole.gain.unwrap().us, 1.0, 0.02);
}

#[test]
fn ranks_with_more_steps_and_an_added_profile_are_cut_to_the_shortest_digest() {
    for format in [Format::Db, Format::Kineto] {
        let profile = late_rank(format);
        let gain = analyse(profile.clone()).findings[0].gain.unwrap().us;
        let mut digests = digests(in_memory(profile.clone()));
        digests[0].1 = edited(&digests[0].1, "slowstep-digest.json", |header| header["last_step"] = 1.into());
        let place = analyse(digests.clone()).coverage.worth_fetching[0].path.clone().unwrap();
        let fetched: Files = profile.into_iter().filter(|(path, _)| path.starts_with(&place)).collect();
        for files in [digests.clone(), [digests, fetched].concat()] {
            let report = analyse(files);
            assert_eq!(report.coverage.steps, [1]);
            assert_close(finding(&report, "data-loading").gain.unwrap().us / gain, 1.0, 0.1);
            assert_eq!(
                ["incomplete-capture", "implausible-data"].map(|rule| outcome(&report, rule)),
                [Outcome::Passed; 2]
            );
        }
    }
}
