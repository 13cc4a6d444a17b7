//! TraceLens's reports and JARVIS's category files as input.

use std::fs;

use slowstep::report::{CategoryStatus, Report};

use super::{category, computation, operator};
use crate::support::{analyse, analyse_path, assert_close, on_disk, real, report_with};

fn total(report: &Report, name: &str) -> f64 {
    computation(report).op_types.iter().find(|group| group.name == name).expect(name).total_us
}

#[test]
fn a_workbook_and_its_csv_folder_give_the_same_operators() {
    let folder = real!("gpu/01-h100-qwen-inference");
    let open = |path| report_with(on_disk(folder.join(path)), |options| options.device = Some("H100".into()));
    let (workbook, tables) = (open("perf_report.xlsx"), open("expected"));
    assert_close(workbook.ranks[0].times.span_us, 34_892.0, 1.0);
    // The folder also has the timeline with the unlinked kernels, which is the true one.
    assert_close(tables.ranks[0].times.span_us, 49_653.0, 1.0);
    for report in [&workbook, &tables] {
        assert!(computation(report).totals_only && total(report, "aten::_flash_attention_forward") > 0.0);
        assert_close(category(report, "gemm").share, 0.28, 0.005);
        assert_eq!(operator(report, "aten::mm").flops, Some(51_581_550_592.0));
        assert_close(operator(report, "aten::mm").efficiency.unwrap(), 610.6 / 989.0, 0.001);
    }
}

#[test]
fn a_graph_launch_in_a_report_is_split_into_its_kernels() {
    let report = analyse_path(real!("gpu/04-mi300x-vllm-graph-replay/expected"));
    assert!(category(&report, "moe").share > 0.65);
}

#[test]
fn category_files_of_both_eras_are_read_with_their_platform() {
    for (era, convolutions) in [("analysis_current", 10_057.1), ("analysis_seed_era", 10_160.0)] {
        let folder = real!(format!("gpu/03-mi300x-resnet-ddp-training/{era}"));
        let files =
            ["category_data", "metadata"].into_iter().flat_map(|part| on_disk(folder.join(part))).collect();
        let report = report_with(files, |_| {});
        assert_eq!(computation(&report).peaks.as_ref().unwrap().device, "MI300X", "{era}");
        assert_close(report.ranks[0].times.span_us, 56_517.6, 1.0);
        assert_close(category(&report, "convolution").total_us, convolutions, 1.0);
        assert!(operator(&report, "aten::convolution").efficiency.is_some());
    }
}

#[test]
fn a_category_whose_file_is_damaged_reports_the_error_and_nothing_else() {
    let header = "name,op category,operation_count,Kernel Time (µs)_sum,enhanced_category,display_name\n";
    let report = analyse([
        (
            "out/category_data/gemm_ops.csv",
            format!("{header}aten::mm,GEMM,4,900,gemm,GEMM\naten::bmm,GEMM,2"),
        ),
        ("out/category_data/reduce_ops.csv", format!("{header}aten::sum,reduce,4,100,reduce,Reduce\n")),
    ]);
    let failed = category(&report, "gemm");
    assert!(failed.status == CategoryStatus::Error && failed.summary.text.contains("gemm_ops.csv"));
    assert!(failed.bottlenecks.is_empty() && failed.advice.is_empty() && failed.priority.is_none());
    assert_eq!(category(&report, "reduce").bottlenecks.len(), 1);
}

#[test]
fn the_operator_summary_alone_is_enough() {
    let table = fs::read(real!("gpu/02-mi300x-qwen-inference/expected/ops_summary.csv")).unwrap();
    assert_close(total(&analyse([("ops_summary.csv", table)]), "aten::mm"), 8663.615, 0.001);
}
