//! `out-of-memory`.

use slowstep::report::{Outcome::*, Priority};
use slowstep_simulator::memory::{FORWARD, SETUP};

use super::*;

const RULE: &str = "out-of-memory";

/// After three steps, with 6 GiB of activations and this much in the cache, it asks for 2 GiB.
fn failing(cached: u64, device_free: u64) -> Allocator {
    let mut job = steady(3);
    job.allocate(6 * GIB, FORWARD);
    job.reserve(cached, FORWARD).fail(2 * GIB, device_free, HOOKED);
    job
}

#[test]
fn size_fragmentation_and_a_cap_are_told_apart() {
    for (cached, free, cause, first_experiment) in [
        (100 * MIB, 500 * MIB, "size", "out-of-memory.even"),
        (3 * GIB, 0, "fragmentation", "memory-fragmentation.expand"),
        (1500 * MIB, GIB, "fragmentation", "memory-fragmentation.expand"),
        (100 * MIB, 50 * GIB, "cap", "out-of-memory.lift-cap"),
    ] {
        let report = of_snapshot(&failing(cached, free));
        let failure = found(&report, RULE);
        assert_eq!((failure.bytes, failure.priority), (2 * GIB, Priority::Critical));
        assert_eq!(failure.message.key, format!("out-of-memory.title.{cause}"));
        assert_eq!(failure.experiments[0].change.key, format!("{first_experiment}.change"));
        assert_eq!(check(&report, "memory-fragmentation").0 == Finding, cause == "fragmentation");
        assert!(
            failure.title.contains("model.py(77)")
                && failure.tables[0].rows[0][2].as_number() == Some(6.0 * GIB as f64)
        );
    }
}

#[test]
fn a_trace_shows_the_failure_and_opens_with_it() {
    for (capacity, cause) in [(8 * GIB, "size"), (80 * GIB, "elsewhere")] {
        let report = of_trace(&failing(0, 0), capacity);
        assert_eq!(found(&report, RULE).message.key, format!("out-of-memory.title.{cause}"));
        assert_eq!((&*report.verdict[0].key, found(&report, RULE).events.len()), ("verdict.memory", 1));
    }
}

#[test]
fn a_model_that_does_not_fit_is_to_be_sharded() {
    let mut job = steady(1);
    job.allocate(70 * GIB, SETUP);
    job.end_step().fail(GIB, 0, FORWARD);
    assert_eq!(found(&of_snapshot(&job), RULE).experiments[0].change.key, "out-of-memory.shard.change");
}

#[test]
fn a_leak_that_ends_in_a_failure_is_named_with_it() {
    let mut job = leaking(20);
    job.fail(16 * MIB, 0, FORWARD).end_step();
    let report = of_snapshot(&job);
    assert!(explains(found(&report, RULE), "out-of-memory.grown"));
    assert_eq!(
        (found(&report, "memory-leak").bytes, found(&report, "memory-leak").priority),
        (24 * MIB, Priority::Critical)
    );
}

#[test]
fn a_caught_failure_is_of_low_priority_and_sets_no_limit() {
    let job = Allocator::training(8, 4, |job, step| {
        _ = (step == 0).then(|| job.fail(100 * GIB, 70 * GIB, FORWARD))
    });
    let report = of_trace(&job, 80 * GIB);
    assert_eq!(found(&report, RULE).priority, Priority::Low);
    assert!(
        memory(&report).headroom_bytes > Some(70 * GIB)
            && report.verdict.iter().all(|line| line.key != "verdict.memory")
    );
}

#[test]
fn only_a_record_that_would_show_a_failure_passes() {
    assert_eq!(check(&of_snapshot(&steady(3)), RULE).0, Passed);
    assert_eq!(
        check(&analyse(steady(3).ascend_tables("rank0")), RULE),
        (MissingData, "out-of-memory.unrecorded")
    );
}
