//! The sums over a stretch.

use slowstep::{BarKind, KindSum, RankMeasurement};

use super::{open, open_trace, over};
use crate::gpu::trace::Trace;
use crate::support::{assert_close, on_disk, real};

/// From the first kernel: GEMMs at 0-100 and 200-300, one at 50-150 on another stream, and an all-reduce at 250-400.
fn trace() -> Trace {
    let mut trace = Trace::new();
    trace.launched("void blas::gemm<64>(float*)", 1000.0, 100.0);
    trace.launched("void blas::gemm<128>(float*)", 1050.0, 100.0).on(8);
    trace.launched("void blas::gemm<64>(float*)", 1200.0, 100.0);
    trace.launched("ncclDevKernel_AllReduce_Sum_RING_LL(ncclDevComm*)", 1250.0, 150.0).on(20);
    trace.launched("relu", 1480.0, 20.0);
    trace.host("cpu_op", "aten::sum", 1100.0, 80.0).host("cpu_op", "aten::sum", 1110.0, 50.0);
    trace
}

fn measured(range_us: (f64, f64)) -> RankMeasurement {
    open_trace(&trace()).timeline_measure(&over(Some(range_us))).unwrap().ranks.remove(0)
}

fn of_kind(rank: &RankMeasurement, kind: BarKind) -> &KindSum {
    rank.kinds.iter().find(|sum| sum.kind == kind).unwrap()
}

fn rows(sum: &KindSum) -> Vec<(&str, u64, f64, f64)> {
    sum.names.iter().map(|(name, sum)| (&**name, sum.count, sum.total_us, sum.share)).collect()
}

fn parts(rank: &RankMeasurement) -> [f64; 5] {
    [rank.computing_us, rank.exposed_communication_us, rank.exposed_copy_us, rank.idle_us, rank.unrecorded_us]
}

#[test]
fn an_event_counts_with_its_part_inside_and_a_share_counts_overlap_once() {
    let rank = measured((20.0, 420.0));
    assert_eq!(parts(&rank), [230.0, 100.0, 0.0, 70.0, 0.0]);
    assert_eq!(rows(of_kind(&rank, BarKind::Kernel)), [("gemm", 3, 280.0, 0.575)]);
    assert_eq!(
        rows(of_kind(&rank, BarKind::Collective)),
        [("ncclDevKernel_AllReduce_Sum_RING_LL", 1, 150.0, 0.375)]
    );
    assert_eq!(rows(of_kind(&rank, BarKind::Idle)), [("Idle", 2, 70.0, 0.175)]);
    assert_eq!(rows(of_kind(&rank, BarKind::Host))[0], ("aten::sum", 2, 80.0, 0.2));
    let longest = of_kind(&rank, BarKind::Idle).sum.longest.unwrap();
    assert_eq!((longest.start_us, longest.end_us), (150.0, 200.0));
}

#[test]
fn time_beyond_the_recording_is_not_called_idle() {
    assert_eq!(parts(&measured((490.0, 600.0))), [10.0, 0.0, 0.0, 0.0, 100.0]);
    let beyond = measured((900.0, 1000.0));
    assert_eq!((beyond.unrecorded_us, beyond.kinds.len()), (100.0, 0));
}

#[test]
fn all_steps_of_real_profiles_sum_to_what_their_reports_say() {
    for path in ["gpu/measured/bert_fp32/slow.json.gz", "ascend/alexnet/db-level1", "ascend/llm-pp2-dp2"] {
        let mut analysis = open(on_disk(real!(path)));
        let computation = analysis.report().computation.clone().unwrap();
        let times = analysis.report().ranks.iter().find(|row| row.rank == computation.rank).unwrap().times;
        let mut query = over(None);
        query.ranks = vec![computation.rank];
        let measurement = analysis.timeline_measure(&query).unwrap();
        let (rank, length_us) = (&measurement.ranks[0], measurement.range_us.1 - measurement.range_us.0);
        assert_close(parts(rank).iter().sum(), length_us, 0.01);
        assert_close(rank.computing_us, times.computing_us, times.computing_us / 1000.0);
        assert_close(of_kind(rank, BarKind::Idle).sum.total_us, rank.idle_us, 0.01);
        assert_eq!(of_kind(rank, BarKind::Kernel).sum.count, computation.kernel_count, "{path}");
    }
}
