//! Operators over lists of tensors, and finding an operator by what the page shows of it.

use serde_json::json;
use slowstep::{Analysis, OperatorGrouping, OperatorQuery, Options};
use slowstep_simulator::{Format, Job, Kernel};

use crate::gpu::trace::Trace;
use crate::support::{analyse, analyse_path, in_memory, real};

#[test]
fn a_foreach_kernel_counts_every_tensor() {
    for (op_type, inputs, outputs, flops) in [
        ("ForeachAddList", "100,10;50;100,10;50;", "1000;50", 1050.0),
        ("ForeachNorm", "100,10;50;", "1;1", 1050.0),
        ("ForeachCopy", "100,10;50", "1000;50", 0.0),
    ] {
        let floats = |shapes: &str| vec!["FLOAT"; shapes.split(';').count()].join(";");
        let kernel = Kernel::vector(op_type, 50.0).shapes(inputs, outputs);
        let kernel = kernel.dtypes(&floats(inputs), &floats(outputs));
        let report = analyse(Job::single(|rank| rank.repeat(3, &kernel)).files(Format::Db));
        assert_eq!(report.computation.unwrap().operators[0].flops, Some(flops), "{op_type}");
    }
}

#[test]
fn alexnets_update_has_one_operation_for_each_of_its_parameters() {
    let rows = analyse_path(real!("ascend/alexnet/db-level1")).computation.unwrap().operators;
    let update = rows.iter().find(|row| row.op_type == "ForeachAddList").unwrap();
    assert_eq!((update.flops, update.bytes), (Some(61_100_840.0), Some(3.0 * 4.0 * 61_100_840.0)));
}

fn gpu() -> Analysis {
    let mut trace = Trace::new();
    let cat = "void at::native::CatArrayBatchedCopy<float, unsigned int, 2>(int)";
    trace.call("aten::cat", json!([[[10, 100], [30, 100]], "0"]), 6.0).launched(cat, 10.0, 50.0);
    trace.call("aten::mm", json!([[256, 512], [512, 128]]), 96.0).launched("nvjet_128x64", 100.0, 30.0);
    trace.call("aten::mm", json!([[8, 512], [512, 128]]), 196.0).launched("gemv2T", 200.0, 20.0);
    Analysis::open(in_memory([("trace.json", trace.json())]), &Options::default()).unwrap()
}

#[test]
fn a_cat_has_its_tensors_shapes_in_the_report_and_in_sql() {
    let mut analysis = gpu();
    let cat = &analysis.report().computation.as_ref().unwrap().operators[0];
    assert_eq!((cat.shapes.as_deref(), cat.bytes), (Some("10,100;30,100"), Some(32_000.0)));
    let listed = analysis.sql().unwrap().query("SELECT input_shapes FROM kernels", 0, 1).unwrap();
    assert_eq!(listed.rows, [[Some("10,100;30,100;".to_owned())]]);
}

#[test]
fn every_grouping_is_filtered_by_category_names_shapes_and_kernels() {
    let analysis = gpu();
    for (filter, expected) in [
        ("", &[50.0, 30.0, 20.0][..]),
        ("数据搬运", &[50.0]),
        ("NVJET_128x64", &[30.0]),
        ("256,512; 512,128", &[30.0]),
        ("mm [8, 512] (×3) gemv", &[20.0]),
        ("30x100", &[50.0]),
        ("cat gemv", &[]),
    ] {
        for by in [OperatorGrouping::Type, OperatorGrouping::Name, OperatorGrouping::Shape] {
            let mut query = OperatorQuery::default();
            (query.by, query.filter, query.limit) = (by, filter.to_owned(), 10);
            query.category_names = vec![("movement".to_owned(), "数据搬运与索引".to_owned())];
            let page = analysis.operators(&query);
            let times = page
                .groups
                .iter()
                .map(|group| group.total_us)
                .chain(page.rows.iter().map(|row| row.total_us));
            assert_eq!(times.sum::<f64>(), expected.iter().sum::<f64>(), "{filter} {by:?}");
        }
    }
}

#[test]
fn a_kernel_of_a_short_operator_is_found_among_a_thousand_longer_ones() {
    let mut trace = Trace::new();
    for index in 0..1100 {
        let (start, kernel) = (f64::from(index) * 100.0, if index == 1050 { "rare" } else { "common" });
        trace.call("aten::mm", json!([[index + 1, 8], [8, 8]]), start);
        trace.launched(kernel, start + 4.0, 90.0 - f64::from(index) / 20.0);
    }
    let analysis = Analysis::open(in_memory([("trace.json", trace.json())]), &Options::default()).unwrap();
    let mut query = OperatorQuery::default();
    (query.by, query.filter, query.limit) = (OperatorGrouping::Shape, "rare".to_owned(), 10);
    let shapes: Vec<_> = analysis.operators(&query).rows.into_iter().map(|row| row.shapes).collect();
    assert_eq!(shapes, [Some("1051,8;8,8".to_owned())]);
}
