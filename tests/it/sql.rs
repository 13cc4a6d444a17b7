//! The SQL console: what it can read, and all that it cannot do.

use std::process::Command;
use std::time::Duration;

use slowstep::{Analysis, Options, SqlConsole, SqlOrder};
use slowstep_simulator::{Call, Collective, Format, Job, Kernel};

use crate::support::{in_memory, on_disk, real};

/// Two steps on twelve ranks, which is more databases than SQLite can attach at once.
fn job() -> Job {
    let mut job = Job::new(12);
    let all = job.group("dp", 0..12);
    for _ in 0..2 {
        job.step();
        job.each(|rank| rank.host(Call::data_loader(), 50.0).run(&Kernel::matmul(64, 32, 16, 100.0)));
        job.rank(11).run(&Kernel::vector("Cast", 700.0).name("=cmd|' /C calc'!A0"));
        job.collective(&Collective::all_reduce(&all, 1 << 20));
    }
    job
}

fn console(format: Format) -> SqlConsole {
    SqlConsole::open(in_memory(job().files(format)), &Options::default()).unwrap()
}

#[track_caller]
fn csv(console: &SqlConsole, query: &str) -> String {
    let mut output = Vec::new();
    console.write_csv(query, &mut output, u64::MAX).unwrap_or_else(|error| panic!("{query}: {error}"));
    String::from_utf8(output).unwrap()
}

#[track_caller]
fn refusal(console: &SqlConsole, query: &str) -> String {
    console.query(query, 0, 10).expect_err(query).message.key
}

#[test]
fn every_format_answers_the_same_questions() {
    for format in [Format::Db, Format::Text, Format::KinetoGzip] {
        let console = console(format);
        let totals =
            "SELECT rank, count(*) n, sum(duration_us) us FROM kernels WHERE rank IN (0, 11) GROUP BY rank";
        assert_eq!(csv(&console, totals), "rank,n,us\n0,2,200\n11,4,1600\n", "{format:?}");
        assert_eq!(csv(&console, "SELECT count(*) n, min(kind) k FROM collectives"), "n,k\n24,all_reduce\n");
        assert_eq!(csv(&console, "SELECT computing_us us FROM steps WHERE rank = 11"), "us\n800\n800\n");
        let loading = "SELECT max(duration_us) us FROM host_calls WHERE rank = 3 AND kind = 'data_loader'";
        assert_eq!(csv(&console, loading), "us\n50\n", "{format:?}");
        let launched =
            "SELECT count(*) n FROM kernels k JOIN host_calls h ON h.rank = k.rank AND h.id = k.launch_id
                        WHERE k.rank = 11 AND h.start_ns <= k.start_ns";
        assert_eq!(csv(&console, launched), "n\n4\n", "{format:?}");
    }
}

/// The rows that are held, whether more follow, and the first cells of a slice.
fn slice(
    console: &mut SqlConsole,
    query: &str,
    order: Option<(usize, bool)>,
    offset: usize,
) -> (usize, bool, String) {
    let order = order.map(|(column, descending)| SqlOrder { column, descending });
    let slice = console.slice(query, order, offset, 6).unwrap();
    let cells: Vec<_> = slice.page.rows.iter().map(|row| row[0].as_deref().unwrap_or("NULL")).collect();
    (slice.total, slice.page.more, cells.join(" "))
}

#[test]
fn a_column_sorts_numbers_exactly_and_before_text_with_null_last() {
    let mut console = console(Format::Db);
    let query = "VALUES (1700000000000000001), (NULL), ('a'), (9.5), (1700000000000000000), (10); -- mixed";
    for (order, expected) in [
        (Some((0, false)), "9.5 10 1700000000000000000 1700000000000000001 a NULL"),
        (Some((0, true)), "a 1700000000000000001 1700000000000000000 10 9.5 NULL"),
        (None, "1700000000000000001 NULL a 9.5 1700000000000000000 10"),
        (Some((7, true)), "1700000000000000001 NULL a 9.5 1700000000000000000 10"),
    ] {
        assert_eq!(slice(&mut console, query, order, 0), (6, false, expected.to_owned()));
    }
}

#[test]
fn a_result_is_read_once_for_scrolling_and_sorting() {
    let (mut console, query) = (console(Format::Db), "SELECT random(), rank FROM kernels");
    let first = slice(&mut console, query, None, 0);
    assert_ne!(slice(&mut console, query, Some((1, true)), 0), first);
    assert_ne!(slice(&mut console, query, None, 10), first);
    assert_eq!(slice(&mut console, query, None, 0), first);
}

#[test]
fn a_result_too_long_to_hold_is_still_sorted_as_a_whole() {
    let mut console = console(Format::Db);
    console.set_time_limit(Duration::from_secs(600));
    let query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n";
    let last = "199995 199996 199997 199998 199999 200000";
    assert_eq!(slice(&mut console, query, None, usize::MAX), (200_000, true, last.to_owned()));
    let query = format!("{query} LIMIT 350000");
    for (offset, expected) in [(0, "350000 349999 "), (199_994, "150006 150005 ")] {
        let (total, more, cells) = slice(&mut console, &query, Some((0, true)), offset);
        assert!(total == 200_000 && more && cells.starts_with(expected), "{total} {more} {cells}");
    }
}

#[test]
fn every_example_and_every_listed_column_runs() {
    let mut analysis = Analysis::open(in_memory(job().files(Format::Db)), &Options::default()).unwrap();
    let console = analysis.sql().unwrap();
    let schema = console.schema();
    assert!(schema.examples.len() >= 8);
    for example in &schema.examples {
        assert!(!console.query(&example.query, 0, 5).unwrap().rows.is_empty(), "{}", example.query);
    }
    for table in &schema.tables {
        assert_eq!(
            console.query(&format!("SELECT * FROM {}", table.name), 0, 99).unwrap().columns,
            table.columns
        );
    }
    assert!(schema.databases[0].tables.iter().any(|table| table.name == "TASK"));
}

#[test]
fn a_table_is_found_in_the_chosen_rank_or_by_its_schema() {
    let count = "SELECT count(*) n FROM COMPUTE_TASK_INFO";
    let first = console(Format::Db);
    assert_eq!(csv(&first, count), "n\n2\n");
    assert_eq!(csv(&first, "SELECT count(*) n FROM RANK11.COMPUTE_TASK_INFO"), "n\n4\n");
    let mut options = Options::default();
    options.rank = Some(11);
    let page =
        SqlConsole::open(in_memory(job().files(Format::Db)), &options).unwrap().query(count, 0, 1).unwrap();
    assert_eq!(page.rows, [[Some("4".to_owned())]]);
    assert!(
        matches!(&page.databases[..], [path] if path.ends_with("profiler_11.db")),
        "{:?}",
        page.databases
    );
    assert!(csv(&first, "PRAGMA table_info(TASK)").contains("startNs"));
    assert!(csv(&first, "SELECT name FROM sqlite_master WHERE type = 'table'").contains("\nTASK\n"));
}

#[test]
fn pages_join_up_and_keep_nanoseconds() {
    let console = console(Format::Db);
    let query = "SELECT start_ns, name FROM kernels WHERE rank = 11";
    let (whole, head, tail) =
        [(0, 10), (0, 3), (3, 3)].map(|(at, rows)| console.query(query, at, rows).unwrap()).into();
    assert_eq!((head.more, tail.more, &head.numeric[..]), (true, false, &[true, false][..]));
    assert_eq!([head.rows, tail.rows].concat(), whole.rows);
    assert_eq!(csv(&console, "SELECT 1736408883704643213 t"), "t\n1736408883704643213\n");
}

#[test]
fn a_result_that_leaves_something_out_says_so() {
    let table = "Name,Type,Start Time(us),Duration(us),Wait Time(us)\na,Add,1,5,0\n";
    let files = [
        ("a/k.csv", format!("{table}b,Add,9")),
        ("b/k.csv", table.to_owned()),
        ("analysis.db", String::new()),
    ];
    let console = SqlConsole::open(in_memory(files), &Options::default()).unwrap();
    assert_eq!(csv(&console, "SELECT count(*) n FROM kernels"), "n\n1\n");
    let warnings: Vec<String> = console.warnings().iter().map(ToString::to_string).collect();
    let expected = ["2 captures", "truncated", "analysis.db: The file is empty"];
    assert!(
        warnings.len() == 3 && warnings.iter().zip(expected).all(|(said, word)| said.contains(word)),
        "{warnings:?}"
    );
}

#[test]
fn exported_names_cannot_run_as_formulas() {
    let console = console(Format::Text);
    let names = csv(&console, "SELECT DISTINCT name, -1 n FROM kernels WHERE op_type = 'Cast'");
    assert_eq!(names, "name,n\n'=cmd|' /C calc'!A0,-1\n");
}

#[test]
fn nothing_can_be_written_or_attached() {
    let folder = tempfile::tempdir().unwrap();
    let outside = folder.path().join("outside.db").display().to_string();
    let console = console(Format::Db);
    for query in [
        "DELETE FROM TASK",
        "UPDATE TASK SET startNs = 0 RETURNING 1",
        "DROP TABLE TASK",
        "CREATE TEMP TABLE t AS SELECT 1",
        "PRAGMA query_only = OFF",
        "PRAGMA hard_heap_limit = 1",
        &format!("ATTACH '{outside}' AS outside"),
        &format!("VACUUM INTO '{outside}'"),
    ] {
        assert_eq!(refusal(&console, query), "sql.read-only", "{query}");
    }
    assert_eq!(refusal(&console, "SELECT 1; SELECT 2"), "sql.one-statement");
    assert_eq!(refusal(&console, "SELECT load_extension('x')"), "sql.failed");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn an_endless_or_huge_query_is_stopped() {
    let mut console = console(Format::Text);
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
    let too_much = console.write_csv(&format!("{endless} SELECT i FROM n"), &mut Vec::new(), 1000);
    assert_eq!(too_much.unwrap_err().message.key, "sql.too-large");
    assert!(console.query("SELECT zeroblob(1e9)", 0, 1).unwrap_err().to_string().contains("too big"));
    console.set_time_limit(Duration::from_millis(50));
    assert_eq!(refusal(&console, &format!("{endless} SELECT max(i) FROM n")), "sql.too-slow");
}

#[test]
fn the_command_prints_csv_and_fails_with_status_2() {
    let folder = tempfile::tempdir().unwrap();
    job().write(Format::Text, folder.path()).unwrap();
    let run = |query| {
        Command::new(env!("CARGO_BIN_EXE_slowstep"))
            .arg("sql")
            .arg(folder.path())
            .arg(query)
            .output()
            .unwrap()
    };
    assert_eq!(run("SELECT count(*) AS n FROM kernels").stdout, b"n\n26\n");
    let failed = run("SELECT nothing_at_all FROM kernels");
    assert_eq!((failed.status.code(), failed.stdout.len()), (Some(2), 0));
    assert!(String::from_utf8_lossy(&failed.stderr).contains("no such column: nothing_at_all"));
    // The heap limit is the process's, so this cannot share one with other tests.
    let greedy = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT zeroblob(1e6) || i FROM n ORDER BY -i";
    let stopped = run(greedy);
    assert_eq!(stopped.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&stopped.stderr).contains("memory"));
}

#[test]
fn real_kernels_equal_the_profilers_own_tables() {
    let console = SqlConsole::open(on_disk(real!("ascend/alexnet/db-level1")), &Options::default()).unwrap();
    let own = "SELECT count(*) n, sum(endNs - startNs) / 1e3 us FROM rank1.TASK JOIN rank1.COMPUTE_TASK_INFO USING (globalTaskId)";
    assert_eq!(csv(&console, own), "n,us\n187,8915.634\n");
    assert_eq!(
        csv(&console, "SELECT count(*) n, sum(duration_us) us FROM kernels WHERE rank = 1"),
        "n,us\n187,8915.634\n"
    );
}
