//! The CSV, number and JSON parsers on their own.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| slowstep::fuzzing::parse_every_way(bytes));
