//! Each kind of record gives the same figures, and joins the right rank.

use slowstep::report::{FileStatus, MemoryClock, Platform};
use slowstep_simulator::{Format, Job, Kernel};

use super::*;

fn cluster(ranks: u32) -> Job {
    let mut job = Job::new(ranks);
    job.step();
    job.each(|rank| rank.repeat(10, &Kernel::vector("Add", 100.0)));
    job
}

fn peaks(report: &Report) -> Vec<(u32, u64)> {
    memory(report).ranks.iter().map(|row| (row.rank, row.peak_allocated_bytes)).collect()
}

fn of_size(layers: u64) -> Allocator {
    Allocator::training(2, layers, |_, _| {})
}

#[test]
fn every_record_gives_the_same_peak() {
    for job in [steady(4), steady(4).recorded_after(2)] {
        for (report, clock, platform) in [
            (of_snapshot(&job), MemoryClock::Own, Platform::Gpu),
            (
                analyse([("anything.bin", job.snapshot(Writer::TorchNpu))]),
                MemoryClock::Events,
                Platform::Ascend,
            ),
            (of_trace(&job, 80 * GIB), MemoryClock::Timeline, Platform::Gpu),
            (analyse(job.ascend_tables("rank0")), MemoryClock::Own, Platform::Ascend),
        ] {
            let (memory, curve) = (memory(&report), memory(&report).ranks[0].curve.as_ref().unwrap());
            assert_eq!(
                (memory.peak_allocated_bytes, curve.clock, report.coverage.platform),
                (job.peak(), clock, Some(platform))
            );
            assert_eq!(curve.allocated_bytes.iter().max(), Some(&job.peak()));
            assert_eq!(memory.peak.roles.iter().map(|part| part.bytes).sum::<u64>(), job.peak());
        }
    }
}

#[test]
fn roles_follow_from_passes_and_lifetimes() {
    use MemoryRole::*;
    let roles = |report: &Report| {
        [Parameters, OptimizerState, Earlier, Activations, Gradients, Temporaries]
            .map(|it| role(report, it) / MIB)
    };
    assert_eq!(roles(&of_snapshot(&steady(4))), [16, 32, 0, 64, 4, 1]);
    assert_eq!(roles(&of_snapshot(&steady(4).recorded_after(2))), [16, 32, 0, 64, 4, 1]);
    assert_eq!(roles(&of_trace(&steady(4).recorded_after(2), 80 * GIB)), [0, 0, 48, 64, 4, 1]);
}

#[test]
fn a_snapshot_joins_the_trace_of_its_rank() {
    for format in [Format::Kineto, Format::Db, Format::Text] {
        let mut files = cluster(3).files(format);
        files.push(("snapshots/rank2.pickle".into(), of_size(9).snapshot(Writer::Cuda)));
        files.push(("snapshots/rank1.pickle".into(), leaking(6).snapshot(Writer::Cuda)));
        let report = analyse(files);
        assert_eq!(report.coverage.captures.len(), 1);
        assert_eq!(peaks(&report), [(1, leaking(6).peak()), (2, of_size(9).peak())], "{format:?}");
        assert_eq!((memory(&report).rank, &found(&report, "memory-leak").ranks[..]), (1, &[1][..]));
        assert_eq!(report.ranks.len(), 3);
    }
}

#[test]
fn a_snapshot_that_could_be_any_ranks_joins_none() {
    let mut files = cluster(3).files(Format::Kineto);
    files.push(("snapshot.pickle".into(), steady(2).snapshot(Writer::Cuda)));
    let report = analyse(files);
    assert_eq!((report.coverage.captures.len(), report.memory), (2, None));
}

#[test]
fn snapshots_of_several_ranks_are_one_job() {
    let file = |rank: u64| (format!("rank{rank}_memory.pickle"), of_size(rank + 1).snapshot(Writer::Cuda));
    let report = analyse((0..3).map(file));
    assert_eq!(peaks(&report), [0, 1, 2].map(|rank| (rank, of_size(u64::from(rank) + 1).peak())));
    assert_eq!(
        (memory(&report).rank, report.verdict.last().map(|line| &*line.key)),
        (2, Some("verdict.memory-alone"))
    );
    assert!(role(&report, MemoryRole::Activations) > 0);
}

#[test]
fn a_snapshot_replaces_the_traces_own_events_unless_it_has_no_history() {
    let with = |snapshot: Allocator| {
        analyse([
            ("trace.json", steady(6).trace(80 * GIB)),
            ("snapshot.pickle", snapshot.snapshot(Writer::Cuda)),
        ])
    };
    let both = with(steady(6));
    assert_eq!(
        (memory(&both).capacity_bytes, role(&both, MemoryRole::Parameters)),
        (Some(80 * GIB), 16 * MIB)
    );
    assert_eq!(memory(&both).ranks[0].curve.as_ref().unwrap().clock, MemoryClock::Timeline);
    assert_eq!(memory(&with(steady(6).recorded_after(6))).peak_allocated_bytes, steady(6).peak());
}

#[test]
fn every_rank_has_a_curve_and_only_the_fullest_has_its_allocations_read() {
    let mut files = cluster(8).files(Format::Text);
    let kernels =
        files.iter().filter_map(|(path, _)| path.strip_suffix("/ASCEND_PROFILER_OUTPUT/kernel_details.csv"));
    let folders: Vec<String> = kernels.map(str::to_owned).collect();
    files.extend(
        folders
            .iter()
            .zip([1, 2, 3, 4, 5, 9, 6, 7])
            .flat_map(|(folder, layers)| of_size(layers).ascend_tables(folder)),
    );
    let report = analyse(files);
    assert_eq!(
        (memory(&report).rank, memory(&report).ranks.iter().filter(|row| row.curve.is_some()).count()),
        (5, 8)
    );
    let read = report
        .coverage
        .files
        .iter()
        .filter(|file| file.path.ends_with("operator_memory.csv") && file.status == FileStatus::Used);
    let read: Vec<&str> = read.map(|file| &*file.path).collect();
    assert!(read.len() <= 3 && read.iter().any(|path| path.starts_with(&folders[5])), "{read:?}");
}

#[test]
fn msprof_counts_in_kilobytes_and_a_spreadsheet_loses_only_the_times() {
    let header = "Component,Timestamp(us),Total Allocated(KB),Total Reserved(KB),Device";
    let table = |times: [&str; 3]| {
        let rows =
            times.iter().zip([1024, 3072, 2048]).map(|(time, size)| format!("\nGE,{time},{size},4096,NPU:0"));
        analyse([("memory_record_20260101120000.csv", header.to_owned() + &rows.collect::<String>() + "\n")])
    };
    for (report, clock) in [
        (table(["10.0", "20.0", "30.0"]), MemoryClock::Own),
        (table(["1.73641E+15"; 3]), MemoryClock::Events),
    ] {
        let curve = memory(&report).ranks[0].curve.as_ref().unwrap();
        assert_eq!((&curve.allocated_bytes[..], curve.clock), (&[MIB, 3 * MIB, 2 * MIB][..], clock));
    }
}
