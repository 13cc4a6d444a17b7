//! `memory-leak`, and all that grows without being one.

use slowstep::report::{Confidence, Outcome::*, Priority, Value};
use slowstep_simulator::memory::{FORWARD, SETUP};

use super::*;

const RULE: &str = "memory-leak";

/// `step` runs inside each forward pass of a model that does not train.
fn inference(steps: u64, mut step: impl FnMut(&mut Allocator, u64)) -> Allocator {
    let mut job = Allocator::default();
    job.allocate(GIB, SETUP);
    for number in 0..steps {
        let hidden = job.allocate(256 * MIB, FORWARD);
        step(&mut job, number);
        job.free(hidden).end_step();
    }
    job
}

#[test]
fn a_leak_is_found_in_every_kind_of_record() {
    let job = leaking(6);
    for (name, report, confidence) in [
        ("snapshot", of_snapshot(&job), Confidence::Likely),
        ("full ring", of_snapshot(&leaking(9).recorded_after(3)), Confidence::Likely),
        ("torch_npu", analyse([("snapshot.pickle", job.snapshot(Writer::TorchNpu))]), Confidence::Likely),
        ("trace", of_trace(&leaking(5).recorded_after(2), 80 * GIB), Confidence::Likely),
    ] {
        let leak = found(&report, RULE);
        assert_eq!((leak.bytes, leak.confidence), (24 * MIB, confidence), "{name}");
        assert!(report.verdict.iter().any(|line| line.text.contains(&leak.title)), "{name}");
    }
    let report = of_snapshot(&job);
    assert_eq!(
        found(&report, RULE).message.args["line"],
        Value::Stack("/home/ann/job/model.py(77): forward".into())
    );
}

#[test]
fn priority_goes_by_the_steps_that_are_left() {
    let priority = |capacity| found(&of_trace(&leaking(6), capacity), RULE).priority;
    assert_eq!([priority(8 * GIB), priority(80 * GIB)], [Priority::Critical, Priority::High]);
}

#[test]
fn a_leak_in_every_tenth_step_or_under_noise_is_found() {
    let periodic =
        Allocator::training(100, 2, |job, step| _ = (step % 10 == 9).then(|| job.allocate(40 * MIB, HOOKED)));
    assert_eq!(found(&of_snapshot(&periodic), RULE).bytes, 4 * MIB);
    let mut logits = None;
    let noisy = Allocator::training(60, 2, |job, step| {
        job.allocate(8 * MIB, HOOKED);
        let new = job.allocate((1 + step * 7 % 5) * 10 * MIB, FORWARD);
        logits.replace(new).map(|old| job.free(old));
    });
    assert!(found(&of_snapshot(&noisy), RULE).bytes.abs_diff(8 * MIB) < 2 * MIB);
}

#[test]
fn steady_jobs_pass() {
    let mut held = Vec::new();
    let mut keeping = |limit: usize, empties: bool| {
        held.clear();
        Allocator::training(20, 2, |job, _| {
            held.push(job.allocate(24 * MIB, HOOKED));
            let surplus = if held.len() <= limit {
                0
            } else if empties {
                held.len()
            } else {
                1
            };
            held.drain(..surplus).for_each(|old| _ = job.free(old));
        })
    };
    for (name, job) in [
        ("plain", steady(8)),
        (
            "warm-up",
            Allocator::training(8, 4, |job, step| _ = (step < 3).then(|| job.allocate(100 * MIB, HOOKED))),
        ),
        ("a queue that fills", keeping(12, false)),
        ("a list that is emptied", keeping(4, true)),
        ("a few bytes", Allocator::training(8, 4, |job, _| _ = job.allocate(32 << 10, HOOKED))),
    ] {
        for report in [of_snapshot(&job), of_trace(&job, 80 * GIB)] {
            assert_eq!(
                (check(&report, RULE).0, memory(&report).growth_bytes_per_step),
                (Passed, Some(0)),
                "{name}"
            );
        }
    }
}

#[test]
fn a_growing_kv_cache_is_no_leak() {
    const ATTENTION: Stack = &["/home/ann/job/attention.py:12:forward"];
    let mut cache = None;
    let concatenated = inference(12, |job, step| {
        let longer = job.allocate((100 + step) * MIB, FORWARD);
        cache.replace(longer).map(|shorter| job.free(shorter));
    });
    let appended = inference(12, |job, _| _ = job.allocate(MIB, ATTENTION));
    for (job, reason) in [(concatenated, "memory-leak.replaced"), (appended, "memory-leak.cache")] {
        let report = of_snapshot(&job);
        assert_eq!(
            (check(&report, RULE), memory(&report).growth_bytes_per_step),
            ((MissingData, reason), Some(MIB))
        );
    }
}

#[test]
fn unmarked_inference_has_at_most_a_possible_leak_and_layers_are_no_steps() {
    let unmarked = |job: Allocator| analyse([("snapshot.pickle", job.snapshot(Writer::TorchNpu))]);
    let collecting = unmarked(inference(12, |job, _| _ = job.allocate(8 * MIB, HOOKED)));
    assert_eq!(
        (found(&collecting, RULE).bytes, found(&collecting, RULE).confidence),
        (8 * MIB, Confidence::Possible)
    );
    let one_pass = unmarked(inference(12, |job, _| _ = job.allocate(256 * MIB, HOOKED)));
    assert_eq!(check(&one_pass, RULE), (MissingData, "memory-leak.layers"));
}

#[test]
fn too_few_steps_tell_nothing() {
    for (steps, reason) in [(1, "memory-leak.few-steps"), (3, "memory-leak.unsettled")] {
        let report = of_snapshot(&leaking(steps));
        assert_eq!(
            (check(&report, RULE), memory(&report).growth_bytes_per_step),
            ((MissingData, reason), None)
        );
    }
}
