//! A memory snapshot, from its pickle to the report.
#![no_main]

use slowstep::{Analysis, Format, InputFile, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = InputFile::from_bytes("snapshot.pickle", [b"\x80\x04", bytes].concat());
    if let Ok(analysis) = Analysis::open(vec![file], &Options::default()) {
        analysis.render(Format::Markdown).expect("a report can be written");
    }
});
