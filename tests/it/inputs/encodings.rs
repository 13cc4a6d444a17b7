//! A file is in one encoding, wherever its first letter that is not ASCII comes.

use encoding_rs::{Encoding, GBK, UTF_8, WINDOWS_1252};
use slowstep::report::FileStatus;

use super::*;
use crate::support::analyse;

const WORDS: [(&Encoding, &str); 3] = [(UTF_8, "矩阵乘"), (GBK, "矩阵乘"), (WINDOWS_1252, "Größe")];

fn row(op_type: &str, start: usize) -> String {
    format!("1,2,k,{op_type},AI_CORE,{start},5\n")
}

fn op_types(report: &Report) -> Vec<&str> {
    let mut names: Vec<&str> =
        report.computation.iter().flat_map(|it| &it.op_types).map(|it| &*it.name).collect();
    names.sort_unstable();
    names
}

#[test]
fn the_first_foreign_letter_may_come_early_late_or_on_the_edge_of_a_read() {
    const FIRST_READ: usize = 64 << 10;
    for (encoding, word) in WORDS {
        for offset in [200, FIRST_READ - 2, FIRST_READ - 1, FIRST_READ, 3 << 20] {
            let start = format!("{KERNEL_HEADER}{}", row("Add", 0));
            let last = row(word, 10);
            let padding = offset - start.len() - last.find(|letter: char| !letter.is_ascii()).unwrap();
            let table = format!("{start}{}{last}", "\n".repeat(padding));
            let bytes = encoding.encode(&table).0.into_owned();
            for file in [("k.csv.gz", gzip(&bytes)), ("k.csv", bytes)] {
                assert_eq!(op_types(&analyse([file])), ["Add", word], "{encoding:?} at {offset}");
            }
        }
    }
}

#[test]
fn a_file_cut_inside_a_letter_keeps_its_encoding() {
    for encoding in [UTF_8, GBK] {
        let table = format!("{KERNEL_HEADER}{}1,2,k,矩阵乘", row("矩阵乘", 0));
        let bytes = encoding.encode(&table).0;
        let report = analyse([("k.csv", &bytes[..bytes.len() - 1])]);
        assert_eq!((op_types(&report), repairs(&report, "cut-row")), (vec!["矩阵乘"], 1), "{encoding:?}");
    }
}

#[test]
fn a_late_bad_byte_spoils_only_its_own_cell() {
    let start = format!("{KERNEL_HEADER}{}{}", row("矩阵乘", 0), "\n".repeat(1 << 20));
    let table = [start.as_bytes(), b"1,2,k,Z\xFF,AI_CORE,10,5\n"].concat();
    assert_eq!(op_types(&analyse([("k.csv", table)])), ["Z\u{FFFD}", "矩阵乘"]);
}

#[test]
fn a_row_of_sums_is_left_out_even_if_its_label_is_unknown_or_misread() {
    let left_out = |last: &str| {
        let table =
            format!("OP Type,Core Type,Count,Total Time(us)\nAdd,AI_CORE,1,5\nMul,AI_CORE,2,1.5\n{last}\n");
        repairs(&analyse([("op_statistic.csv", GBK.encode(&table).0)]), "total-row")
    };
    for label in ["合计", "总计", "汇总", "Summe"] {
        assert_eq!(left_out(&format!("{label},,3,6.5")), 1, "{label}");
    }
    assert_eq!([left_out("Cast,AI_CORE,3,6.5"), left_out("Cast,,3,7")], [0, 0]);
}

#[test]
fn a_micro_sign_may_be_a_tables_only_foreign_letter() {
    let table = "Name,Type,Start Time(µs),Duration(µs),Wait Time(µs)\na,Add,10,5,0\n";
    assert_eq!(op_types(&analyse([("k.csv", WINDOWS_1252.encode(table).0)])), ["Add"]);
}

#[test]
fn a_trace_that_is_not_unicode_is_decoded_and_says_so() {
    for (encoding, word) in WORDS {
        let trace =
            format!(r#"[{{"ph":"X","cat":"kernel","name":"{word}","pid":0,"tid":7,"ts":5,"dur":2}}]"#);
        let report = analyse([("t.json", encoding.encode(&trace).0)]);
        assert!(format!("{:?}", report.computation).contains(word), "{encoding:?}");
        assert_eq!(repairs(&report, "invalid-text"), u64::from(encoding != UTF_8));
    }
}

#[test]
fn the_names_in_an_archive_are_decoded() {
    for (encoding, word) in WORDS {
        let name = encoding.encode(word).0;
        let blank = "?".repeat(name.len());
        let table = format!("{KERNEL_HEADER}{}", row("Add", 0));
        let mut archive = zip(&[(format!("{blank}\\k.csv"), table.into())]);
        replace_bytes(&mut archive, blank.as_bytes(), &name);
        let files = analyse([("p.zip", archive)]).coverage.files;
        assert_eq!(listed(&files, &format!("p.zip/{word}/k.csv")).status, FileStatus::Used);
    }
}
