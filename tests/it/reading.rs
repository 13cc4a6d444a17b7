//! The report, SQL and the timeline share one reading of each rank.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use slowstep::{Analysis, InputFile, Options, ReadAt, TimelineQuery};
use slowstep_simulator::{Format, Sample};

/// Counts the bytes that are read of a file.
struct Counted(Vec<u8>, Arc<AtomicUsize>);

impl ReadAt for Counted {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(offset, buffer).inspect(|&count| _ = self.1.fetch_add(count, Ordering::Relaxed))
    }
}

fn counted(files: Vec<(String, Vec<u8>)>) -> (Vec<InputFile>, impl Fn() -> usize) {
    let total = Arc::new(AtomicUsize::new(0));
    let file = |(path, bytes)| InputFile::new(path, Arc::new(Counted(bytes, total.clone())));
    (files.into_iter().map(file).collect(), move || total.load(Ordering::Relaxed))
}

fn with_rank(rank: u32) -> Options {
    let mut options = Options::default();
    options.rank = Some(rank);
    options
}

#[test]
fn ranks_that_sql_has_read_are_not_read_again_for_a_report_or_the_timeline() {
    for format in [Format::Db, Format::Text, Format::Kineto] {
        let job = Sample::LateRank.scenario().run().job;
        let (files, bytes_read) = counted(job.files(format));
        let mut analysis = Analysis::open(files.clone(), &Options::default()).unwrap();
        let query = "SELECT count(DISTINCT rank), max(matrix_ratio) FROM kernels";
        assert_eq!(analysis.sql().unwrap().query(query, 0, 1).unwrap().rows[0][0].as_deref(), Some("4"));
        let before = bytes_read();
        let reports = [0, 1, 2, 3].map(|rank| analysis.select(&with_rank(rank)).unwrap().clone());
        let mut all = TimelineQuery::default();
        all.ranks = vec![0, 1, 2, 3];
        assert_eq!(analysis.timeline(&all).unwrap().ranks.len(), 4);
        assert_eq!(bytes_read(), before, "{format:?}");
        for (rank, report) in (0..).zip(&reports) {
            assert_eq!(
                report,
                Analysis::open(files.clone(), &with_rank(rank)).unwrap().report(),
                "{format:?}"
            );
        }
    }
}

#[test]
fn each_trace_of_a_gpu_job_is_parsed_once() {
    let mut scenario = Sample::LateRank.scenario();
    (scenario.steps, scenario.workload.layers) = (20, 20);
    let files = scenario.run().job.files(Format::Kineto);
    let (size, one_trace) = (files.iter().map(|(_, bytes)| bytes.len()).sum::<usize>(), files[0].1.len());
    let (files, bytes_read) = counted(files);
    assert_eq!(Analysis::open(files, &Options::default()).unwrap().report().findings[0].ranks, [2]);
    // Recognising a file reads a little of it too.
    assert!((size..size + one_trace).contains(&bytes_read()), "{} of {size}", bytes_read());
}

#[test]
fn a_rank_on_the_timeline_gets_its_counters_when_it_becomes_the_target() {
    let (files, _) = counted(Sample::LateRank.scenario().run().job.files(Format::Db));
    let mut analysis = Analysis::open(files.clone(), &Options::default()).unwrap();
    let mut all = TimelineQuery::default();
    all.ranks = vec![0, 1, 2, 3];
    analysis.timeline(&all).unwrap();
    for rank in 0..4 {
        let fresh = Analysis::open(files.clone(), &with_rank(rank)).unwrap();
        assert_eq!(analysis.select(&with_rank(rank)).unwrap(), fresh.report());
    }
}
