//! Statistics and costs per operator.

use slowstep_simulator::{Core, Format, Job, Kernel};

use super::{computation, healthy, job, report, report_on_file, row};
use crate::support::{analyse, assert_close, in_memory, report_with};

#[test]
fn a_row_holds_the_distribution_the_pipes_and_the_launching_code() {
    let add = |duration_us| Kernel::vector("Add", duration_us).mte2(0.9).stack(&["model.py(7): forward"]);
    let report = report(&[add(10.0), add(10.0), add(10.0), add(50.0)]);
    let row = row(&report, "Add");
    assert_eq!(
        (row.count, row.total_us, row.mean_us, row.min_us, row.max_us),
        (4, 80.0, 20.0, Some(10.0), Some(50.0))
    );
    assert_close(row.spread.unwrap(), 0.866, 0.001);
    assert_eq!(row.histogram, [3, 0, 0, 0, 0, 0, 0, 0, 0, 1]);
    assert_close(row.pipes["vector_load"], 0.9, 1e-6);
    assert_eq!((row.kind.as_str(), row.category.as_str(), row.blocks), ("add", "elementwise", Some(48)));
    assert_eq!(
        (row.framework_op.as_deref(), row.stack.as_deref()),
        (Some("aten::add"), Some("model.py(7): forward"))
    );
}

#[test]
fn totals_alone_give_the_same_types_and_cores() {
    let job = job(&vec![Kernel::vector("Cast", 12.5); 8]);
    let (kernels, totals) =
        (analyse(job.files(Format::Db)), report_on_file(&job, Format::Text, "op_statistic.csv"));
    let (kernels, totals) = (computation(&kernels), computation(&totals));
    assert!(totals.totals_only && totals.streams.is_empty());
    assert_eq!((totals.kernel_count, totals.kernel_us), (28, 10_100.0));
    let figures = |groups: &[slowstep::report::OperatorGroup]| -> Vec<_> {
        groups.iter().map(|group| (group.name.clone(), group.count, group.total_us, group.max_us)).collect()
    };
    assert_eq!(figures(&totals.op_types), figures(&kernels.op_types));
    assert_eq!(figures(&totals.cores), figures(&kernels.cores));
}

#[test]
fn one_step_counts_only_its_own_kernels() {
    let mut job = Job::new(1);
    job.step().rank(0).sequence(1, &healthy(), 0.0);
    job.step().rank(0).repeat(3, &Kernel::vector("Cast", 10.0));
    let report = report_with(in_memory(job.files(Format::Db)), |options| options.step = Some(2));
    assert_eq!((computation(&report).kernel_count, computation(&report).op_types.len()), (3, 1));
}

#[test]
fn flops_follow_from_shapes_in_every_layout() {
    let cube = |op_type, inputs, outputs| Kernel::new(op_type, Core::Cube, 100.0).shapes(inputs, outputs);
    let product = 2.0 * 256.0 * 1024.0 * 512.0;
    let dense_attention = 2.0 * 2.0 * 4.0 * 4096.0 * 4096.0 * 256.0;
    let attention = |op_type, mask: &str, dtypes| {
        let inputs = format!("4096,2,512;4096,2,512;4096,2,512;{mask};2,4,4096,8");
        Kernel::new(op_type, Core::MixCube, 100.0).shapes(&inputs, "4096,2,512").dtypes(dtypes, "DT_BF16")
    };
    let masked = "DT_BF16;DT_BF16;DT_BF16;BOOL;FLOAT";
    for (kernel, flops) in [
        (cube("MatMulV2", "256,1024;512,1024", "256,512"), Some(product)),
        (cube("MatMulV2", "1024,256;1024,512", "256,512"), Some(product)),
        (
            cube("MatMulV2", "64,16,16,16;32,64,16,16", "32,16,16,16").formats("FRACTAL_NZ", "FRACTAL_NZ"),
            Some(product),
        ),
        (cube("MatMulV2", "256,1024;32,64,16,16", "256,512").formats("ND;FRACTAL_NZ", "ND"), Some(product)),
        (cube("BatchMatMulV2", "8,256,1024;8,1024,512", "8,256,512"), Some(8.0 * product)),
        (cube("GroupedMatmul", "256,1024;4,1024,512", "256,512"), Some(product)),
        (cube("GroupedMatmul", "1024,256;256,512", "4,1024,512"), Some(product)),
        (cube("MatMulV2", "81920,4096;8192,512", "4096,512"), None),
        (cube("Conv2D", "8,32,14,14;64,32,3,3", "8,64,14,14"), Some(2.0 * 8.0 * 64.0 * 196.0 * 288.0)),
        (
            cube("Conv2DBackpropFilter", "8,2,14,14,16;4;8,4,14,14,16", "18,4,16,16")
                .formats("NC1HWC0", "FRACTAL_Z"),
            Some(2.0 * 8.0 * 64.0 * 196.0 * 288.0),
        ),
        (attention("FlashAttentionScore", "", "DT_BF16"), Some(dense_attention)),
        (attention("FlashAttentionScore", "2048,2048", masked), Some(dense_attention / 2.0)),
        (attention("FlashAttentionScoreGrad", "4096,4096", masked), Some(dense_attention * 2.5)),
    ] {
        let report =
            report_on_file(&job(std::slice::from_ref(&kernel)), Format::TextNoTrace, "kernel_details.csv");
        let row = row(&report, &kernel.op_type);
        assert_eq!(row.flops, flops, "{:?}", kernel.shapes);
        assert_eq!(row.mask_unknown, row.op_type.ends_with("Grad"));
    }
}

#[test]
fn absurd_shapes_give_a_report() {
    let huge = "18446744073709551615,18446744073709551615,9,8";
    let types = ["MatMulV2", "GroupedMatmul", "FlashAttentionScore", "Conv2D", "ApplyAdamW", "Add", "Slice"];
    let shapes = [[huge; 4].join(";"), "0,0;0,0;0,0,0,8".into(), "-1,4;x;;".into()];
    let kernels = types.iter().flat_map(|op_type| {
        shapes.iter().flat_map(|inputs| {
            [inputs.as_str(), ""].map(|outputs| Kernel::vector(op_type, 900.0).shapes(inputs, outputs))
        })
    });
    let report = analyse(job(&kernels.collect::<Vec<_>>()).files(Format::Db));
    assert!(report.checks.iter().all(|check| check.outcome != slowstep::report::Outcome::Error));
    let saved = serde_json::to_string(&report).unwrap();
    assert_eq!(serde_json::from_str::<slowstep::report::Report>(&saved).unwrap(), report);
}
