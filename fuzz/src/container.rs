//! One binary file, from recognition to the report: an archive, a workbook or a database.

#![no_main]

use slowstep::{Analysis, InputFile, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Analysis::open(vec![InputFile::from_bytes("input", bytes.to_vec())], &Options::default());
});
