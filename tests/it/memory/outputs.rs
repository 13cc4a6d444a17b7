//! Memory in the report's formats, in SQL, in a comparison and under redaction.

use slowstep::report::MemoryFigure;
use slowstep::{Analysis, Format, Language, Options, SqlConsole};
use slowstep_simulator::memory::FORWARD;

use super::*;
use crate::support::in_memory;

fn open(job: &Allocator, change: impl FnOnce(&mut Options)) -> Analysis {
    let mut options = Options::default();
    change(&mut options);
    Analysis::open(in_memory([("snapshot.pickle", job.snapshot(Writer::Cuda))]), &options).unwrap()
}

fn troubled() -> Allocator {
    let mut job = leaking(6);
    job.reserve(3 * GIB, FORWARD).fail(2 * GIB, 0, HOOKED);
    job
}

#[test]
fn the_report_has_its_section_in_both_languages_and_opens_again() {
    for (language, heading) in [(Language::En, "\n## Memory\n"), (Language::Zh, "\n## 内存\n")] {
        let analysis = open(&troubled(), |options| options.language = language);
        let markdown = analysis.render(Format::Markdown).unwrap();
        let section = markdown.split_once(heading).unwrap().1;
        assert!(
            ["`out-of-memory`", "`memory-leak`", "`memory-fragmentation`", "24.0 MiB"]
                .iter()
                .all(|part| section.contains(part)),
            "{section}"
        );
    }
    let analysis = open(&troubled(), |_| {});
    let saved = analyse([("report.json", analysis.render(Format::Json).unwrap())]);
    assert_eq!(memory(&saved), memory(analysis.report()));
}

#[test]
fn redaction_covers_the_stacks_and_keeps_the_figures() {
    let private = ["/home/ann", "model.py", "train.py"];
    let plain = open(&troubled(), |_| {}).render(Format::Json).unwrap();
    assert!(private.iter().all(|word| plain.contains(word)));
    let analysis = open(&troubled(), |options| options.redact = true);
    let rendered = [Format::Json, Format::Text, Format::Html].map(|format| analysis.render(format).unwrap());
    let artifacts = analysis
        .artifacts()
        .unwrap()
        .into_iter()
        .map(|file| String::from_utf8_lossy(&file.bytes).into_owned());
    for text in artifacts.chain(rendered.clone()) {
        assert_eq!(private.iter().find(|word| text.contains(**word)), None);
    }
    assert!(rendered.iter().all(|text| text.contains("24.0 MiB")));
}

#[test]
fn the_flame_graph_adds_up_and_the_section_stays_small() {
    let stacks: Vec<Stack> =
        (0..3000).map(|line| &*vec![&*format!("/job/net.py:{line}:forward").leak()].leak()).collect();
    let job = Allocator::training(2, 2, |job, _| {
        stacks.iter().zip(1..).for_each(|(stack, size)| _ = job.allocate(size << 10, stack))
    });
    let report = of_snapshot(&job);
    let frames = &memory(&report).peak.frames;
    assert_eq!(
        frames.iter().filter(|frame| frame.depth == 0).map(|frame| frame.bytes).sum::<u64>(),
        job.peak()
    );
    assert!(frames.windows(2).all(|pair| pair[1].depth <= pair[0].depth
        || pair[1].depth == pair[0].depth + 1 && pair[1].bytes <= pair[0].bytes));
    assert!(frames.len() > 100 && serde_json::to_string(memory(&report)).unwrap().len() < 100_000);
    assert_eq!(
        memory(&report).ranks[0].curve.as_ref().unwrap().allocated_bytes.iter().max(),
        Some(&job.peak())
    );
}

#[test]
fn sql_has_the_curve_and_the_allocations() {
    let job = leaking(6);
    let console =
        SqlConsole::open(in_memory([("snapshot.pickle", job.snapshot(Writer::Cuda))]), &Options::default())
            .unwrap();
    let first_row =
        |query| console.query(query, 0, 1).unwrap().rows.remove(0).into_iter().flatten().collect::<Vec<_>>();
    assert_eq!(
        first_row("SELECT max(allocated_bytes), min(time_us) = 0 FROM memory_samples"),
        [job.peak().to_string(), "1".into()]
    );
    let kept = "SELECT line, count(*), sum(bytes) >> 20 FROM allocations WHERE end_us IS NULL AND role = 'kept' GROUP BY line";
    assert_eq!(first_row(kept), ["/home/ann/job/model.py(77): forward", "6", "144"]);
}

#[test]
fn a_comparison_has_both_peaks_and_says_that_the_leak_is_gone() {
    let (before, after) = (open(&leaking(6), |_| {}), open(&steady(6), |_| {}));
    let comparison = after.compare(before.report());
    let figures: Vec<_> =
        comparison.memory.iter().map(|row| (row.figure, row.base_bytes, row.new_bytes)).collect();
    assert_eq!(figures[0], (MemoryFigure::PeakAllocated, leaking(6).peak(), steady(6).peak()));
    assert_eq!(figures[2], (MemoryFigure::Growth, 24 * MIB, 0));
    let keys: Vec<&str> = comparison.verdict.iter().map(|line| &*line.key).collect();
    assert_eq!(keys, ["memory.compare.verdict", "memory.compare.gone"]);
    assert!(after.render_comparison(&comparison, Format::Markdown).unwrap().contains("144 MiB less"));
}
