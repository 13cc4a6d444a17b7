//! What holds for every profile, checked on seeded random ones.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use slowstep::{InputFile, ReadAt};
use slowstep_simulator::Call;

use super::*;
use crate::support::{analyse, report_with};

/// Up to three ranks of steps with kernels on two streams, host stalls, and collectives that may overlap them.
fn jobs() -> impl Strategy<Value = Job> {
    let work = (0..3_u32, 0..6_u8, 1..3_000_000_u32);
    (1..=3_u32, prop::collection::vec(prop::collection::vec(work, 1..10), 1..3)).prop_map(|(ranks, steps)| {
        let mut job = Job::new(ranks);
        let all = job.group("dp", 0..ranks);
        for step in steps {
            job.step().each(|rank| rank.run(&Kernel::matmul(64, 64, 64, 20.0)));
            for (rank, kind, nanos) in step {
                let (rank, us) = (rank % ranks, f64::from(nanos) / 1000.0);
                match kind {
                    0 => _ = job.rank(rank).run(&Kernel::aicpu("Unique", us)),
                    1 => _ = job.rank(rank).run(&Kernel::vector("TransData", us).stream(3)),
                    2 => _ = job.rank(rank).host(Call::data_loader(), us),
                    3 => _ = job.rank(rank).idle(us),
                    4 => _ = job.collective(&Collective::all_reduce(&all, nanos.into()).overlapped()),
                    _ => _ = job.collective(&Collective::all_gather(&all, nanos.into())),
                }
            }
            job.each(|rank| rank.join().run(&Kernel::vector("Add", 5.0)));
        }
        job
    })
}

fn formats() -> impl Strategy<Value = Format> {
    prop::sample::select(&Format::ALL[..])
}

/// Hands out a few bytes at a time.
struct Trickle(Vec<u8>, usize);

impl ReadAt for Trickle {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read_at(offset, &mut buffer[..length])
    }
}

fn rows_reversed(path: &str, bytes: Vec<u8>) -> Vec<u8> {
    if path.ends_with(".csv") {
        let mut lines: Vec<&[u8]> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
        lines[1..].reverse();
        return lines.concat();
    }
    if path.ends_with(".db") {
        let tables: &[&str] = match path.ends_with("analysis.db") {
            true => &["StepTraceTime"],
            false => &["TASK", "COMPUTE_TASK_INFO", "COMMUNICATION_OP", "CANN_API", "PYTORCH_API"],
        };
        let reverse = |table: &&str| {
            format!(
                "CREATE TABLE r AS SELECT * FROM {table} ORDER BY rowid DESC; DROP TABLE {table}; ALTER TABLE r RENAME TO {table};"
            )
        };
        return rewritten(&bytes, &tables.iter().map(reverse).collect::<String>());
    }
    // Events are kept as written, since a float would lose the last digits of their times.
    let text = String::from_utf8_lossy(&bytes);
    let mut lines: Vec<&str> = text.lines().collect();
    let is_event = |line: &&str| line.trim_start().starts_with("{\"ph\"") && line.ends_with("},");
    lines.chunk_by_mut(|a, b| is_event(a) && is_event(b)).for_each(|events| events.reverse());
    if path.ends_with(".gz") { bytes.clone() } else { lines.join("\n").into() }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(10), failure_persistence: None, max_shrink_iters: 100, ..ProptestConfig::default()
    })]

    #[test]
    fn parts_add_up_and_no_impact_exceeds_the_time(job in jobs(), format in formats()) {
        let report = analyse(job.files(format));
        prop_assert_eq!(report.ranks.len(), job.ranks.len());
        for times in report.ranks.iter().map(|rank| rank.times).chain(report.steps.iter().map(|step| step.times)) {
            let parts = [times.computing_us, times.exposed_communication_us, times.exposed_copy_us, times.free_us];
            prop_assert!(parts.iter().all(|&part| part >= 0.0));
            prop_assert!((parts.iter().sum::<f64>() - times.span_us).abs() < 0.01);
            prop_assert!(times.exposed_communication_us <= times.communication_us);
        }
        let longest = report.ranks.iter().map(|rank| rank.times.wall_us()).fold(0.0, f64::max);
        for finding in &report.findings {
            prop_assert!((0.0..=longest + 0.01).contains(&finding.impact_us), "{} of {longest}", finding.title);
        }
    }

    #[test]
    fn file_order_and_read_size_change_nothing(job in jobs(), format in formats(), size in 1..5000_usize) {
        let files = job.files(format);
        let trickled = files.iter().rev().map(|(path, bytes)| InputFile::new(path, Arc::new(Trickle(bytes.clone(), size))));
        prop_assert_eq!(report_with(trickled.collect(), |_| {}), analyse(files));
    }

    #[test]
    fn row_order_changes_nothing(job in jobs(), format in formats()) {
        let files = job.files(format);
        let reversed = files.iter().map(|(path, bytes)| (path, rows_reversed(path, bytes.clone())));
        prop_assert_eq!(figures(&analyse(reversed)), figures(&analyse(files)));
    }

    #[test]
    fn a_shift_of_the_clock_changes_nothing(mut job in jobs(), format in formats(), seconds in 0..30_000_000_u32) {
        let before = figures(&analyse(job.files(format)));
        job.each(|rank| rank.clock_offset_us(f64::from(seconds) * 1e6));
        prop_assert_eq!(figures(&analyse(job.files(format))), before);
    }
}

/// Padding moves every byte of a row or an event, in turn, onto the edge of the reader's window.
#[test]
fn where_a_window_ends_changes_nothing() {
    const FIRST_WINDOW: usize = 64 << 10;
    let row = "1,2,\"算 \"\"a\"\",\r\nb\",Add,AI_CORE,10.5,2.25\r\n";
    let event =
        r#"{"ph":"X","cat":"kernel","name":"算 {"a": "b"}(1)\\","pid":0,"tid":7,"ts":10.5,"dur":2.25},"#;
    for (path, start, record, end) in
        [("k.csv", KERNEL_HEADER, row, ""), ("t.json", r#"{"traceEvents":["#, event, "{}]}")]
    {
        let padded =
            |padding| analyse([(path, format!("{start}{record}{}{record}{end}", "\n".repeat(padding)))]);
        let expected = padded(0);
        assert_eq!(kernel_count(&expected), 2);
        for split in 0..record.len() {
            assert_eq!(
                padded(FIRST_WINDOW - start.len() - record.len() - split),
                expected,
                "{path} at {split}"
            );
        }
    }
}
