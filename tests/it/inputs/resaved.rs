//! Tables that went through a spreadsheet, and databases that went through a viewer.

use slowstep::report::{FileStatus, Outcome};

use super::*;
use crate::support::{analyse, analyse_path, assert_close, outcome};

type Rows = Vec<Vec<String>>;

fn rows(name: &str) -> Rows {
    let bytes = one_file(Format::Text, name);
    let records = csv::ReaderBuilder::new().has_headers(false).from_reader(&bytes[..]).into_records();
    records
        .map(|record| record.unwrap().iter().map(|cell| cell.replace("Unique", "去重")).collect())
        .collect()
}

fn joined(rows: &Rows, delimiter: u8) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).flexible(true).from_writer(Vec::new());
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

/// Rewrites each number with these marks.
fn localised(rows: &Rows, thousands: &str, decimal: &str) -> Rows {
    let number = |cell: &String| {
        if cell.parse::<f64>().is_err() {
            return cell.clone();
        }
        let (whole, fraction) = cell.split_once('.').map_or((&cell[..], None), |(a, b)| (a, Some(b)));
        let groups: Vec<&str> =
            whole.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap()).collect();
        groups.join(thousands) + &fraction.map(|digits| format!("{decimal}{digits}")).unwrap_or_default()
    };
    rows.iter().map(|row| row.iter().map(number).collect()).collect()
}

fn workbook(rows: &Rows) -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "Notes on this run").unwrap();
    let sheet = workbook.add_worksheet();
    for (row, cells) in (2..).zip(rows) {
        for (column, cell) in (1..).zip(cells) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for name in ["kernel_details.csv", "op_statistic.csv", "step_trace_time.csv"] {
        let rows = rows(name);
        let plain = joined(&rows, b',');
        let expected = figures(&analyse([(name, plain.clone())]));
        let (header, body) = plain.split_once('\n').unwrap();
        let reversed: Rows = rows.iter().map(|row| row.iter().rev().cloned().collect()).collect();
        let utf16 = format!("\u{FEFF}{}", joined(&rows, b'\t'));
        let variants: [(&str, Vec<u8>); 12] = [
            ("BOM", format!("\u{FEFF}{plain}").into()),
            ("UTF-16 and tabs", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("GB18030", encoding_rs::GB18030.encode(&plain).0.into()),
            ("decimal commas", joined(&localised(&rows, "", ","), b';').into()),
            ("thousands points", joined(&localised(&rows, ".", ","), b';').into()),
            ("thousands commas", joined(&localised(&rows, ",", "."), b',').into()),
            ("thousands spaces", joined(&localised(&rows, "\u{202F}", ","), b'\t').into()),
            ("capitals", format!("{}\n{body}", header.to_uppercase()).into()),
            ("column order", joined(&reversed, b',').into()),
            (
                "title and empty rows",
                format!("[Run 7] 周一,,\n\n{}", plain.replace('\n', "\r\n,,,\r\n")).into(),
            ),
            ("totals and a second header", format!("{plain}{header}\nTotal,1,2,3,4,5,6\n").into()),
            ("workbook", workbook(&rows)),
        ];
        for (variant, bytes) in variants {
            assert_eq!(
                figures(&analyse([(format!("copy of {name}"), bytes)])),
                expected,
                "{name}: {variant}"
            );
        }
    }
}

#[test]
fn each_column_has_its_own_decimal_mark() {
    let table = "Name;Type;Start Time(us);Duration(us);aic_mac_ratio\n\
                 a;Add;1000.0;53,741;0.5\na;Add;2000.0;6,54;0.5\na;Add;3000.0;31,886;0.5\n";
    assert_close(analyse([("k.csv", table)]).computation.unwrap().kernel_us, 92.167, 1e-9);
}

#[test]
fn a_number_that_reads_two_ways_is_refused() {
    let table = |rows: &str| format!("Name;Type;Start Time(us);Duration(us);aic_mac_ratio\n{rows}");
    for rows in ["a;Add;0;1,234;1\n", "a;Add;0;1.234;1\n", "a;Add;0,5;1.234;0.5\n"] {
        assert_eq!(cause("k.csv", table(rows)), "source.ambiguous-number", "{rows}");
    }
    for (rows, us) in [("a;Add;0,5;1,234;1\n", 1.234), ("a;Add;0.5;1,234;1\n", 1234.0)] {
        assert_eq!(analyse([("k.csv", table(rows))]).computation.unwrap().kernel_us, us);
    }
    let whole: String = (0..500).map(|row| format!("a;Add;{};5;1\n", row * 7)).collect();
    let report = analyse([("k.csv", table(&(whole + "a;Add;9000;1,234;1\n")))]);
    let file = &report.coverage.files[0];
    assert!(file.partial && says(file, "source.ambiguous-number"), "{file:?}");
    assert_eq!(kernel_count(&report), 500);
}

#[test]
fn destroyed_start_times_keep_the_totals_and_say_what_is_lost() {
    let rows = rows("kernel_details.csv");
    let intact = analyse([("kernel_details.csv", joined(&rows, b','))]).computation.unwrap();
    let start = rows[0].iter().position(|name| name == "Start Time(us)").unwrap();
    let scientific = |time: f64| format!("{time:.5E}").replace('E', "E+");
    let fifteen_digits = |time: f64| format!("{:.0}0", (time / 10.0).floor());
    for destroy in [scientific, fifteen_digits] {
        let mut rows = rows.clone();
        rows[1..].iter_mut().for_each(|row| row[start] = destroy(row[start].trim().parse().unwrap()));
        let report = analyse([("kernel_details.csv", joined(&rows, b','))]);
        assert_eq!(kernel_count(&report), intact.kernel_count);
        assert_close(report.computation.as_ref().unwrap().kernel_us, intact.kernel_us, 0.001);
        assert!(report.ranks.is_empty(), "{:?}", report.ranks);
        assert_eq!(outcome(&report, "host-bound"), Outcome::MissingData);
        assert!(report.checks.iter().any(|check| check.note.contains("spreadsheet")));
    }
}

#[test]
fn json_may_be_pasted_with_a_fence_and_have_its_numbers_quoted() {
    let kernel = |ts: &str| {
        format!(
            r#"{{"traceEvents":[{{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":{ts},"dur":2}}]}}"#
        )
    };
    let expected = analyse([("a.json", kernel("10.5"))]);
    for variant in [
        format!("```json\n{}\n```\n", kernel("10.5")),
        format!("// run 7\n{}", kernel("10.5")),
        kernel("\"10.5\""),
    ] {
        assert_eq!(analyse([("a.json", variant)]), expected);
    }
}

#[test]
fn a_cluster_table_that_pandas_rewrote_keeps_its_ranks() {
    let table = "Step,Type,Index,Computing,Communication(Not Overlapped),Free\n5.0,rank,0.0,5,5,5\n5.0,rank,10.0,5,5,5\n";
    let coverage = analyse([("steps.csv", table)]).coverage;
    assert_eq!((coverage.ranks, coverage.steps), (vec![0, 10], vec![5]));
}

#[test]
fn a_database_that_a_viewer_rewrote_reads_the_same() {
    let db = one_file(Format::Db, "profiler_0.db");
    let viewed = rewritten(
        &db,
        "PRAGMA journal_mode = WAL; ALTER TABLE TASK ADD COLUMN depth INTEGER; CREATE INDEX by_end ON TASK(endNs DESC);
         CREATE TABLE status_info(key, value); CREATE VIEW recent AS SELECT * FROM TASK",
    );
    assert_eq!(viewed[18..20], [2, 2]);
    assert_eq!(figures(&analyse([("a.db", viewed)])), figures(&analyse([("a.db", db)])));
}

#[test]
fn a_log_with_rows_in_it_is_warned_of_even_when_only_the_database_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ascend_pytorch_profiler_0.db");
    std::fs::write(&path, one_file(Format::Db, "profiler_0.db")).unwrap();
    let viewer = Connection::open(&path).unwrap();
    viewer.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE status_info(key, value)").unwrap();
    let report = analyse_path(&path);
    let log = listed(&report.coverage.files, ".db-wal");
    assert_eq!((log.status, log.message.key.as_str()), (FileStatus::Failed, "intake.unmerged-log"));
    viewer.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    assert!(analyse_path(folder.path()).coverage.files.iter().all(|file| file.status != FileStatus::Failed));
}
