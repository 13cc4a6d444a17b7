//! `memory-fragmentation`.

use slowstep::report::{Confidence, Outcome::*};
use slowstep_simulator::memory::{FORWARD, SETUP};
use slowstep_simulator::{Format, Job, Kernel};

use super::*;

const RULE: &str = "memory-fragmentation";

/// It allocates 4 GiB, and in its fourth step reserves `spare` more.
fn reserving(spare: u64) -> Allocator {
    Allocator::training(6, 4, |job, step| match step {
        0 => _ = job.allocate(4 * GIB, SETUP),
        3 => _ = job.reserve(spare, FORWARD),
        _ => {}
    })
}

#[test]
fn reserving_far_more_than_is_ever_used_is_reported_where_it_could_matter() {
    let report = of_snapshot(&reserving(3 * GIB));
    assert_eq!(
        (found(&report, RULE).bytes, found(&report, RULE).confidence),
        (3 * GIB, Confidence::Possible)
    );
    assert_eq!(check(&of_trace(&reserving(3 * GIB), 8 * GIB), RULE).0, Finding);
    assert_eq!(check(&of_trace(&reserving(3 * GIB), 80 * GIB), RULE).0, Passed);
    assert_eq!(check(&of_snapshot(&reserving(GIB)), RULE).0, Passed);
}

#[test]
fn a_cache_from_before_the_recording_is_none() {
    assert_eq!(check(&of_snapshot(&reserving(3 * GIB).recorded_after(4)), RULE).0, Passed);
}

#[test]
fn a_forced_release_is_told_from_emptying_the_cache() {
    const EMPTYING: Stack = &["/venv/site-packages/torch/cuda/memory.py:222:empty_cache"];
    let releasing = |by: Stack| {
        of_snapshot(&Allocator::training(4, 4, |job, step| {
            if step == 0 {
                job.allocate(4 * GIB, SETUP);
                job.reserve(GIB, FORWARD);
            }
            job.release(512 * MIB, by).reserve(512 * MIB, FORWARD);
        }))
    };
    let forced = releasing(FORWARD);
    assert!(explains(found(&forced, RULE), "memory-fragmentation.at-limit"));
    assert_eq!(memory(&forced).headroom_bytes, Some(0));
    assert_eq!(check(&releasing(EMPTYING), RULE).0, Passed);
}

#[test]
fn a_snapshot_without_a_history_goes_by_its_stranded_blocks() {
    let report = of_snapshot(&reserving(3 * GIB).recorded_after(6));
    assert!(explains(found(&report, RULE), "memory-fragmentation.stranded"));
    assert!(memory(&report).ranks[0].curve.is_none() && check(&report, "out-of-memory").0 == MissingData);
}

#[test]
fn without_memory_no_rule_passes() {
    let report =
        analyse(Job::single(|rank| rank.repeat(20, &Kernel::vector("Add", 100.0))).files(Format::Kineto));
    assert!(report.memory.is_none());
    for rule in [RULE, "memory-leak", "out-of-memory"] {
        assert_eq!(check(&report, rule), (MissingData, "need.memory.gpu"));
    }
}
