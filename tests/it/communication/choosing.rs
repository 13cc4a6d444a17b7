//! Finding operations by a part of their names, and following the chosen rank.

use slowstep::Options;
use slowstep::report::Report;
use slowstep_simulator::{Collective, Format, Job, Kernel};

use super::{LARGE, section};
use crate::gpu::trace::Trace;
use crate::support::{analyse, assert_close, in_memory, report_with};

/// Ranks 0 and 1 run twelve long all-reduces, and ranks 2 and 3 two short all-gathers, for which rank 3 is late.
fn report(change: impl FnOnce(&mut Options)) -> Report {
    let mut job = Job::new(4);
    let (first, second) = (job.group("dp", 0..2), job.group("dp", 2..4));
    job.step().each(|rank| rank.run(&Kernel::vector("Add", 100.0)));
    (0..12).for_each(|_| _ = job.collective(&Collective::all_reduce(&first, LARGE)));
    job.rank(3).idle(300.0);
    (0..2).for_each(|_| _ = job.collective(&Collective::all_gather(&second, 1024)));
    report_with(in_memory(job.files(Format::Kineto)), change)
}

fn examined(report: &Report) -> Vec<&str> {
    let mut names: Vec<&str> = section(report).selected.iter().map(|op| &*op.name).collect();
    names.sort_unstable();
    names
}

#[test]
fn a_part_of_a_name_finds_operations_and_a_whole_name_only_its_own() {
    let named = |name: &str| report(|options| options.op_names = vec![name.into()]);
    assert_eq!(examined(&named("GATHER")), ["all_gather_step1_0", "all_gather_step1_1"]);
    assert_eq!(examined(&named("all_reduce_step1_1")), ["all_reduce_step1_1"]);
    assert_eq!(examined(&named("reduce_step1_1")).len(), 3);
}

#[test]
fn the_chosen_rank_gets_its_own_operations_and_totals() {
    assert!(examined(&report(|_| {})).iter().any(|name| name.starts_with("all_reduce")));
    let [waiting, late] = [2, 3].map(|rank| report(|options| options.rank = Some(rank)));
    assert_eq!(examined(&waiting), ["all_gather_step1_0", "all_gather_step1_1"]);
    assert_eq!(section(&waiting).selection[1].key, "communication.selection.of-rank");
    let [reduces, gathers] = &section(&waiting).group_overview[..] else { panic!() };
    let (own, other) =
        (gathers.chosen_rank_us.unwrap(), section(&late).group_overview[1].chosen_rank_us.unwrap());
    assert_close(own - other, 300.0, 20.0);
    assert_close(own + other, gathers.total_us, 0.01);
    assert_eq!(reduces.chosen_rank_us, None);
    assert_close(reduces.per_rank_us.unwrap(), 12.0 * reduces.mean_us, 0.02);
}

#[test]
fn a_group_without_a_name_goes_by_its_ranks() {
    let report = analyse((0..2).map(|rank| {
        let mut trace = Trace::of_rank(rank, 2);
        trace.launched("gemm", 10.0, 90.0).launched("ncclKernel_AllReduce_RING_LL_Sum_float", 100.0, 500.0);
        (format!("rank{rank}.json"), trace.json())
    }));
    assert_eq!(section(&report).groups[0].label.text, "Ranks 0, 1");
}
