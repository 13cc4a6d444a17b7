//! Collectives across the traces of several ranks.

use slowstep::report::Report;

use super::trace::Trace;
use crate::support::{analyse, assert_close, finding};

fn collective(trace: &mut Trace, name: &str, (sent, received): (u64, u64), size: u32) {
    let ranks = format!("{:?}", (0..size).collect::<Vec<_>>());
    trace
        .on(20)
        .arg("Collective name", name)
        .arg("Process Group Name", "0")
        .arg("Process Group Ranks", ranks);
    trace.arg("dtype", "BFloat16").arg("In msg nelems", sent).arg("Out msg nelems", received);
}

fn job(size: u32, fill: impl Fn(&mut Trace, u32)) -> Report {
    analyse((0..size).map(|rank| {
        let mut trace = Trace::of_rank(rank, size);
        fill(&mut trace, rank);
        (format!("run/rank{rank}.json"), trace.json())
    }))
}

#[test]
fn bandwidth_is_the_whole_tensor_over_the_time_without_waiting() {
    for (name, elements, bus_factor) in [
        ("_allgather_base", (10_000_000, 80_000_000), 7.0 / 8.0),
        ("_reduce_scatter_base", (80_000_000, 10_000_000), 7.0 / 8.0),
        ("allreduce", (80_000_000, 80_000_000), 14.0 / 8.0),
    ] {
        let report = job(8, |trace, rank| {
            let arrival = 100.0 * f64::from(rank + 1);
            trace.launched("gemm", 10.0, arrival - 10.0).launched(
                "ncclDevKernel_Generic",
                arrival,
                1800.0 - arrival,
            );
            collective(trace, name, elements, 8);
        });
        let overview = &report.communication.as_ref().unwrap().group_overview[0];
        assert_close(overview.algorithm_bandwidth.unwrap(), 160.0, 1e-6);
        assert_close(overview.bus_bandwidth.unwrap(), 160.0 * bus_factor, 1e-6);
    }
}

#[test]
fn kernels_launched_before_recording_do_not_shift_the_matching() {
    let report = job(2, |trace, rank| {
        // Rank 0's recording catches two earlier collectives, and rank 1's only the last of them.
        for start in [-900.0, -500.0].into_iter().skip(rank as usize) {
            trace.kernel("ncclDevKernel_AllReduce_Sum_bf16", start, 100.0).on(20);
        }
        for start in (0..4).map(|round| f64::from(round) * 1100.0 + 10.0) {
            let computing = 200.0 + f64::from(rank) * 800.0;
            trace.launched("gemm", start, computing).launched(
                "ncclDevKernel_Generic",
                start + computing,
                1100.0 - computing,
            );
            collective(trace, "allreduce", (5_000_000, 5_000_000), 2);
        }
    });
    let late = finding(&report, "late-rank");
    assert_eq!(late.ranks, [1]);
    assert_close(late.impact_us, 3200.0, 100.0);
}
