//! The profiler's own cost, estimated or given.

use slowstep::report::{Confidence, Outcome, Report};
use slowstep::{Analysis, Options};

use super::what_if;
use crate::gpu::trace::Trace;
use crate::support::{assert_close, finding, in_memory, outcome, report_with};

/// Two steps of 100 launches, each under four operators, with `pace` microseconds of the host's time for each.
/// A slower host takes `slowness` times as long over everything.
fn launching(pace: f64, kernel_us: f64, slowness: f64) -> Trace {
    let (mut trace, pace) = (Trace::new(), pace * slowness);
    for turn in 0..200 {
        let start = pace * f64::from(turn);
        if turn % 100 == 0 {
            trace.step(turn / 100 + 1, start, 100.0 * pace);
        }
        for depth in (1..=4).map(f64::from) {
            trace.host(
                "cpu_op",
                &format!("aten::op{}", turn % 50),
                start + 1.5 * slowness * depth,
                (20.0 - 3.0 * depth) * slowness,
            );
        }
        trace.launched("work", start + 10.0 * slowness, kernel_us);
    }
    trace
}

fn given(trace: &Trace, step_us: f64) -> Report {
    report_with(in_memory([("trace.json", trace.json())]), |options| options.step_time_us = Some(step_us))
}

fn unprofiled_us(report: &Report) -> f64 {
    report.typical_step.as_ref().unwrap().unprofiled_us.unwrap()
}

#[test]
fn idle_time_that_only_the_profiler_causes_is_no_finding() {
    let report = launching(80.0, 60.0, 1.0).report();
    assert_close(unprofiled_us(&report), 6150.0, 100.0);
    assert_eq!(outcome(&report, "host-bound"), Outcome::Passed);
    assert!(finding(&report, "profiler-overhead").title.contains("slower"));
    assert!(report.verdict.iter().any(|sentence| sentence.key == "verdict.unprofiled"));
}

#[test]
fn a_host_that_is_slow_anyway_stays_a_finding_on_the_unprofiled_step() {
    let report = launching(200.0, 25.0, 1.0).report();
    let (step_us, gain) = (unprofiled_us(&report), finding(&report, "host-bound").gain.unwrap());
    assert!((16_000.0..19_000.0).contains(&step_us), "{step_us}");
    assert!(
        gain.low_us < gain.us
            && gain.us <= gain.high_us
            && gain.high_us <= 20_000.0
            && gain.us > 0.8 * step_us
    );
    assert_eq!(outcome(&report, "profiler-overhead"), Outcome::Passed);
}

#[test]
fn the_cost_grows_with_the_hosts_slowness() {
    let [usual, slow] = [1.0, 2.0]
        .map(|slowness| 20_000.0 * slowness - unprofiled_us(&launching(200.0, 25.0, slowness).report()));
    assert!((1.4..=2.1).contains(&(slow / usual)), "{slow} against {usual}");
}

#[test]
fn a_gain_that_hangs_on_the_estimate_is_less_sure_until_the_step_time_is_given() {
    let trace = launching(95.0, 60.0, 1.0);
    let estimated = trace.report();
    assert_eq!(what_if(&estimated).notes[0].key, "what-if.basis.weak");
    assert_eq!(finding(&estimated, "host-bound").confidence, Confidence::Possible);
    let report = given(&trace, 8500.0);
    assert_eq!((unprofiled_us(&report), what_if(&report).step_us), (8500.0, 8500.0));
    assert_eq!(finding(&report, "host-bound").confidence, Confidence::Likely);
    assert_close(finding(&report, "host-bound").gain.unwrap().us, 8500.0 - 6000.0, 100.0);
    assert!(given(&trace, 6100.0).findings.iter().all(|found| found.step_share < Some(0.05)));
}

#[test]
fn a_step_time_that_the_graph_cannot_reach_scales_the_gains_and_an_absurd_one_is_refused() {
    let trace = launching(200.0, 25.0, 1.0);
    let report = given(&trace, 40_000.0);
    assert_close(what_if(&report).step_us, 40_000.0, 1.0);
    assert!((0.8..0.9).contains(&finding(&report, "host-bound").step_share.unwrap()));
    for step_us in [0.0, -3.0, f64::INFINITY] {
        let mut options = Options::default();
        options.step_time_us = Some(step_us);
        let refusal = Analysis::open(in_memory([("trace.json", trace.json())]), &options).err().unwrap();
        assert!(refusal.to_string().contains("positive"));
    }
}
