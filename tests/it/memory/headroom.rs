//! Advice that takes memory goes by the room that is left.

use std::io::Read;

use slowstep::report::{Outcome, Text, Value};
use slowstep_simulator::memory::{FORWARD, SETUP};
use slowstep_simulator::{Format, Job, Kernel};

use super::*;
use crate::support::{assert_close, finding, real};

/// The sentence on memory that the experiment ends with, and the change before it.
fn note_and_change(text: &Text) -> (&Text, &Text) {
    match (&text.args["note"], &text.args["change"]) {
        (Value::Text(note), Value::Text(change)) => (note, change),
        _ => panic!("{text:?}"),
    }
}

/// A host-bound job on a device of 79.2 GiB, with 10 GiB of parameters and these activations.
fn host_bound(activations: Option<u64>) -> Report {
    let job = Job::single(|rank| rank.sequence(40, &[Kernel::matmul(4096, 4096, 4096, 500.0)], 200.0));
    let snapshot = |bytes| {
        let memory = Allocator::training(3, 1, |job, step| {
            (step == 0).then(|| job.allocate(10 * GIB, SETUP));
            let held = job.allocate(bytes, FORWARD);
            job.free(held);
        });
        ("snapshot.pickle".to_owned(), memory.snapshot(Writer::Cuda))
    };
    analyse(job.files(Format::Kineto).into_iter().chain(activations.map(snapshot)))
}

#[test]
fn a_larger_batch_is_advised_as_far_as_it_fits() {
    let advice = |activations| finding(&host_bound(activations), "host-bound").experiments[0].change.clone();
    assert!(advice(None).key.starts_with("host-bound.batch"));

    // Nine tenths of the device, less the parameters, hold 12 GiB five times.
    let roomy = advice(Some(12 * GIB));
    let (note, change) = note_and_change(&roomy);
    assert_eq!((&*note.key, &note.args["figure"]), ("headroom.batch", &Value::Number(5.0)));
    assert!(change.key.starts_with("host-bound.batch"));

    let full = advice(Some(55 * GIB));
    let (note, change) = note_and_change(&full);
    assert_eq!((&*note.key, &*change.key), ("headroom.no-batch", "host-bound.no-room.change"));
}

#[test]
fn checkpointing_is_given_up_as_far_as_the_activations_fit() {
    let mut trace = String::new();
    let file = std::fs::File::open(real!("gpu/measured/llama_recompute/slow.json.gz")).unwrap();
    flate2::read::GzDecoder::new(file).read_to_string(&mut trace).unwrap();
    // Without its cache, so that the job fits on a small device.
    let trace = trace.replace("\"Total Reserved\":", "\"Total Reserved\": 0, \"Formerly\":");
    let on_device_of = |gib: f64| {
        let stated = format!("\"totalGlobalMem\": {}, \"formerly\":", (gib * GIB as f64) as u64);
        analyse([("trace.json", trace.replace("\"totalGlobalMem\":", &stated))])
    };

    // Without checkpointing, the job was measured to peak at 5.717 GiB in place of 3.152.
    let roomy = on_device_of(8.0);
    let all = finding(&roomy, "recomputation");
    let (note, change) = note_and_change(&all.experiments[0].change);
    assert_eq!((&*note.key, &*change.key), ("recomputation.fits", "recomputation.off.change"));
    assert_close(note.args["figure"].as_number().unwrap() / GIB as f64, 5.717 - 3.152, 0.1);

    let tight = on_device_of(5.0);
    let some = finding(&tight, "recomputation");
    let (note, change) = note_and_change(&some.experiments[0].change);
    assert_eq!((&*note.key, &*change.key), ("recomputation.partly", "recomputation.some.change"));
    assert_close(note.args["figure"].as_number().unwrap(), (4.5 - 3.152) / (5.717 - 3.152), 0.03);
    assert!(some.impact_us < all.impact_us * 0.75);

    assert_eq!(check(&on_device_of(3.6), "recomputation"), (Outcome::Passed, "recomputation.needed"));
}
