//! Tables just past their limits fold into remainders that keep every total.

use std::fmt::Write;

use slowstep::Format;
use slowstep::report::{OperatorRow, Report};
use slowstep_simulator::{Format as Layout, Job, Kernel};

use super::open;
use crate::support::{analyse, assert_close, in_memory};

const SHAPES: u64 = 10_040;

/// Each kernel has a shape of its own. The last and shortest is the only GEMM, which its category points at.
fn kernel_table(op_type: fn(u64) -> String) -> [(&'static str, String); 1] {
    let mut csv =
        "Name,Type,Accelerator Core,Start Time(us),Duration(us),Input Shapes,Input Data Types\n".to_owned();
    for nth in 1..SHAPES {
        let (op_type, start, duration) = (op_type(nth), nth * 30_000, 10 + nth);
        writeln!(csv, "{op_type},{op_type},AI_VECTOR_CORE,{start},{duration},\"{nth},8\",FLOAT16").unwrap();
    }
    csv += "MatMul,MatMul,AI_CORE,10,1,\"16,16;16,16\",FLOAT16;FLOAT16\n";
    [("kernel_details.csv", csv)]
}

fn assert_totals_kept(report: &Report) {
    let computation = report.computation.as_ref().unwrap();
    let sum = |part: fn(&OperatorRow) -> f64| computation.operators.iter().map(part).sum::<f64>();
    assert!(computation.operators.len() < 10_010 && computation.op_types.len() < 10_010);
    assert_eq!(sum(|row| row.folded.max(1) as f64), SHAPES as f64);
    assert_eq!(sum(|row| row.count as f64), SHAPES as f64);
    assert_close(sum(|row| row.total_us), computation.kernel_us, 0.01);
    for group in computation.op_types.iter().rev().take(3) {
        let rows = computation.operators.iter().filter(|row| row.op_type == group.name);
        assert_close(rows.map(|row| row.total_us).sum(), group.total_us, 0.01);
    }
    assert_close(computation.op_types.iter().map(|group| group.total_us).sum(), computation.kernel_us, 0.01);
    let gemm = report.categories.as_ref().unwrap().analyses.iter().find(|it| it.category == "gemm").unwrap();
    assert_eq!(computation.operators[gemm.bottlenecks[0].operator].shapes.as_deref(), Some("16,16;16,16"));
    assert!(report.limitations.iter().any(|limit| limit.key == "fold.operators"));
}

#[test]
fn the_shortest_shapes_fold_by_type_and_the_report_reopens() {
    let analysis = open(in_memory(kernel_table(|nth| ["Add", "Cast"][nth as usize % 2].to_owned())), |_| {});
    assert_totals_kept(analysis.report());
    assert!(&analyse([("saved.json", analysis.render(Format::Json).unwrap())]) == analysis.report());
    let comparison = analysis.compare(analysis.report());
    assert_eq!(
        (comparison.operators.len(), comparison.warnings[0].key.as_str()),
        (0, "compare.warning.folded")
    );
}

#[test]
fn a_long_report_of_the_first_release_opens_whole_and_exports_folded() {
    let mut report = analyse(Job::single(|rank| rank.run(&Kernel::vector("Add", 50.0))).files(Layout::Db));
    report.steps = vec![report.steps[0].clone(); 66_000];
    report.steps.iter_mut().skip(1).for_each(|row| row.rank = 1);
    let analysis = open(in_memory([("saved.json", serde_json::to_string(&report).unwrap())]), |_| {});
    assert!(analysis.report() == &report);
    let exported = analyse([("export.zip", analysis.artifacts_zip().unwrap())]);
    assert_eq!(exported.steps.iter().map(|row| row.folded).collect::<Vec<_>>(), [0, 65_999]);
}

#[test]
fn the_shortest_types_fold_by_category() {
    assert_totals_kept(&analyse(kernel_table(|nth| format!("Custom{nth}Op"))));
}

#[test]
fn the_steps_of_unremarkable_ranks_fold_by_rank() {
    let (ranks, steps) = (66, 1000);
    let mut csv =
        "Step,Type,Index,Computing,Communication(Not Overlapped),Overlapped,Communication,Free\n".to_owned();
    for (rank, step) in (0..ranks).flat_map(|rank| (0..steps).map(move |step| (rank, step))) {
        writeln!(csv, "{step},rank,{rank},{},10,0,10,5", 1000 + rank + step % 7).unwrap();
    }
    let mut analysis = open(in_memory([("cluster_step_trace_time.csv", csv)]), |_| {});
    let report = analysis.report().clone();
    let listed =
        |report: &Report, rank| report.steps.iter().filter(|row| row.rank == rank && row.folded == 0).count();
    assert_eq!((listed(&report, report.target.as_ref().unwrap().rank), listed(&report, 7)), (steps, 0));
    assert_eq!(report.ranks.len(), ranks);
    for rank in &report.ranks {
        let rows = || report.steps.iter().filter(|row| row.rank == rank.rank);
        assert_eq!(rows().map(|row| row.folded.max(1)).sum::<u64>(), steps as u64);
        assert_close(rows().map(|row| row.times.span_us).sum(), rank.times.span_us, 0.01);
    }
    assert!(report.limitations.iter().any(|limit| limit.key == "fold.steps"));

    let mut options = slowstep::Options::default();
    (options.rank, options.step) = (Some(7), Some(3));
    let selected = analysis.select(&options).unwrap();
    assert_eq!((listed(selected, 7), listed(selected, 8)), (steps, 1));
}
