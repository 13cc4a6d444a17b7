//! Cut, damaged and hostile snapshots.

use std::io::Write;

use slowstep::{Analysis, Options};

use super::*;
use crate::support::in_memory;

const START: &[u8] = b"\x80\x04}(\x8c\x0ddevice_traces";

/// The key of the reason that the file is refused with.
#[track_caller]
fn refusal(name: &str, bytes: Vec<u8>) -> String {
    let error = Analysis::open(in_memory([(name, bytes)]), &Options::default()).err().expect("a refusal");
    assert_eq!(error.files[0].path, name);
    error.files[0].message.key.clone()
}

#[test]
fn one_that_names_a_class_or_function_is_refused_wherever_it_does() {
    let sound = steady(2).snapshot(Writer::Cuda);
    let calls: [&[u8]; 4] =
        [b"cbuiltins\nprint\n)R", b"\x8c\x08builtins\x8c\x05print\x93", b"(ibuiltins\nprint\n", b"\x82\x01"];
    for call in calls {
        let as_value = [START, call, b"u."].concat();
        let dropped = [&sound[..sound.len() - 1], call, b"0."].concat();
        let alone = [b"\x80\x04", call, b"."].concat();
        for bytes in [as_value, dropped, alone] {
            assert_eq!(refusal("snapshot.pickle", bytes), "source.pickle-names-code");
        }
    }
}

#[test]
fn a_cut_one_is_refused_and_the_trace_beside_it_is_still_analysed() {
    let sound = steady(2).snapshot(Writer::Cuda);
    for length in (2..sound.len()).step_by(97).chain([sound.len() - 1]) {
        assert_eq!(refusal("snapshot.pickle", sound[..length].to_vec()), "source.broken-pickle", "{length}");
    }
    let report =
        analyse([("trace.json", steady(2).trace(80 * GIB)), ("snapshot.pickle", sound[..2000].to_vec())]);
    assert_eq!(
        (memory(&report).peak_allocated_bytes, &*report.verdict[0].key),
        (steady(2).peak(), "verdict.lost-file")
    );
}

#[test]
fn a_small_one_cannot_expand_nest_or_ask_for_room_without_bound() {
    let doubling = (0..40).flat_map(|level| [b']', 0x94, b'(', b'h', level, b'h', level, b'e', b'0']);
    let doubled = [START, b"]\x94\x30", &doubling.collect::<Vec<u8>>(), b"h\x28u."].concat();
    let nested = [START, &[b']'; 100_000], &[b'a'; 99_999], b"u."].concat();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packed.write_all(&[START, &vec![b'N'; 4 << 20], b"u."].concat()).unwrap();
    for (bytes, reason) in [
        (doubled, "source.pickle-expands"),
        (nested, "source.pickle-expands"),
        (packed.finish().unwrap(), "source.too-many-values"),
        ([START, b"\x8d\xff\xff\xff\xff\xff\xff\xff\x7fu."].concat(), "source.broken-pickle"),
        ([START, b"j\xff\xff\xff\x7fu."].concat(), "source.broken-pickle"),
    ] {
        assert_eq!(refusal("snapshot.pickle", bytes), reason);
    }
}

#[test]
fn another_kind_of_pickle_is_passed_over() {
    assert_eq!(refusal("labels.pkl", b"\x80\x04](K\x01K\x02e.".to_vec()), "intake.other-pickle");
}

#[test]
fn any_damaged_byte_gives_a_report_or_a_refusal() {
    let mut job = leaking(2);
    let sound = job.fail(GIB, 0, HOOKED).snapshot(Writer::Cuda);
    let opens = |place: usize| {
        let mut bytes = sound.clone();
        bytes[place] ^= 1 << (place % 8);
        let analysis = Analysis::open(in_memory([("snapshot.pickle", bytes)]), &Options::default());
        analysis
            .inspect(|it| assert!(it.report().checks.iter().all(|check| check.outcome != Outcome::Error)))
            .is_ok()
    };
    let outcomes: Vec<bool> = (2..sound.len()).step_by(13).map(opens).collect();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}
