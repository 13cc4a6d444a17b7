//! Numbers at the edges of their types, put anywhere in a profile, break no reader and no rule.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use slowstep::report::Outcome;

use super::*;

const EXTREMES: [&str; 10] = [
    "0",
    "-1",
    "131071",
    "4294967294",
    "9223372036854775",
    "-9223372036854775",
    "9223372036854775807",
    "-9223372036854775807",
    "18446744073709551615",
    "1e300",
];

static PROFILES: LazyLock<[Files; 3]> =
    LazyLock::new(|| [Format::Db, Format::Text, Format::Kineto].map(|format| job(2, 1.0).files(format)));

/// Replaces one number, and with `period` the numbers at that distance from it, as a bad column would.
fn with_extreme_text(bytes: &[u8], place: Index, period: usize, extreme: &str) -> Vec<u8> {
    let is_digit = |byte: &u8| matches!(byte, b'0'..=b'9' | b'.');
    let runs: Vec<&[u8]> = bytes.chunk_by(|a, b| is_digit(a) == is_digit(b)).collect();
    let starts_value = |at: &usize| runs[at - 1].last().is_some_and(|byte| b",: \"[;\n".contains(byte));
    let numbers: Vec<usize> =
        (1..runs.len()).filter(|&at| runs[at][0].is_ascii_digit()).filter(starts_value).collect();
    let mut runs = runs.clone();
    for &at in numbers.iter().skip(place.index(numbers.len().max(1))).step_by(period) {
        runs[at] = extreme.as_bytes();
    }
    runs.concat()
}

fn with_extreme_column(database: &[u8], place: Index, period: usize, extreme: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, database).unwrap();
    let updates = "SELECT format('UPDATE OR IGNORE \"%w\" SET \"%w\"', t.name, c.name)
                   FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND NOT c.pk AND t.name NOT LIKE 'ENUM%'";
    let db = Connection::open(&file).unwrap();
    let updates: Vec<String> =
        db.prepare(updates).unwrap().query_map([], |row| row.get(0)).unwrap().flatten().collect();
    rewritten(database, &format!("{} = {extreme} WHERE rowid % {period} = 1 % {period}", place.get(&updates)))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60, rng_seed: RngSeed::Fixed(10), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default()
    })]

    #[test]
    fn a_report_comes_out_and_can_be_read_back(
        format in 0..3_usize,
        changes in prop::collection::vec((any::<[Index; 2]>(), select(&[1, 2, 7, 31, 100_000][..]), select(&EXTREMES[..])), 1..6),
    ) {
        let mut files = PROFILES[format].clone();
        for ([file, place], period, extreme) in changes {
            let (path, bytes) = file.get_mut(&mut files);
            let change = if path.ends_with(".db") { with_extreme_column } else { with_extreme_text };
            *bytes = change(bytes, place, period, extreme);
        }
        let analysis = Analysis::open(in_memory(files), &Options::default()).unwrap();
        prop_assert!(!analysis.report().ranks.is_empty());
        let failed = analysis.report().checks.iter().find(|check| check.outcome == Outcome::Error);
        prop_assert_eq!(failed.map(|check| &check.rule), None);
        let json = analysis.render(slowstep::Format::Json).unwrap();
        prop_assert_eq!(serde_json::from_str::<Report>(&json).err().map(|error| error.to_string()), None);
        prop_assert!(!analysis.render(slowstep::Format::Html).unwrap().contains("NaN"));
    }
}

#[test]
fn a_table_far_past_the_row_limit_is_given_up_at_its_start_and_the_verdict_names_the_remedy() {
    /// A terabyte of rows of 33 bytes, the header included.
    struct Endless;
    impl slowstep::ReadAt for Endless {
        fn size(&self) -> u64 {
            1 << 40
        }

        fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<usize> {
            assert!(offset < 32 << 20, "it read on to {offset}");
            let row = match offset / 33 {
                0 => "Name,Start Time(us),Duration(us)\n".to_owned(),
                row => format!("Add,{:026},5\n", row * 10),
            };
            std::io::Read::read(&mut &row.as_bytes()[offset as usize % 33..], buffer)
        }
    }
    let file = slowstep::InputFile::new("kernel_details.csv", std::sync::Arc::new(Endless));
    let analysis = slowstep::Analysis::open(vec![file], &slowstep::Options::default()).unwrap();
    let opening = &analysis.report().verdict[0].text;
    assert!(opening.contains("kernel_details.csv") && opening.contains("command line"), "{opening}");
}
