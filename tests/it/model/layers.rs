//! Layers that are found in the kernel sequence.

use slowstep::report::{ModuleSource, Report};
use slowstep_simulator::{Call, Collective, Core, Format, Job, Kernel};

use super::{assert_adds_up, forward, gemm, gradient, inference, layer, model, row};
use crate::support::{analyse, analyse_path, assert_close, real};

#[track_caller]
fn assert_times(report: &Report, expected: &[(&str, f64, f64)]) {
    assert_adds_up(model(report));
    for &(path, device_us, backward_us) in expected {
        let row = row(&model(report).modules, path);
        assert_eq!((path, row.device_us, row.backward_us), (path, device_us, backward_us));
    }
}

#[test]
fn layers_are_folded_and_split_into_their_parts() {
    for format in [Format::TextNoTrace, Format::Db] {
        let report = analyse(inference(&[300.0; 6]).files(format));
        let layers = row(&model(&report).modules, "layer");
        assert_eq!((model(&report).source, layers.repeats, layers.launches), (ModuleSource::Layers, 6, 48.0));
        let parts =
            [("layer/attention", 2100.0, 0.0), ("layer/mlp", 1800.0, 0.0), ("layer/norm", 120.0, 0.0)];
        assert_times(&report, &parts);
        assert_times(&report, &[("input", 30.0, 0.0), ("output", 510.0, 0.0)]);
    }
}

#[test]
fn the_odd_one_out_stands_by_itself_and_a_slightly_slower_layer_does_not() {
    let report = analyse(inference(&[300.0, 360.0, 300.0, 900.0, 300.0, 300.0]).files(Format::TextNoTrace));
    let (odd, rest) = (row(&model(&report).modules, "layer_3"), row(&model(&report).modules, "layer"));
    assert_eq!(
        (odd.device_us, odd.family.as_deref(), rest.repeats, rest.usual_us),
        (1270.0, Some("layer"), 5, None)
    );
    assert_close(odd.usual_us.unwrap(), 670.0 + rest.idle_us / 5.0, 1.0);
    assert_times(&report, &[("layer_3/mlp", 900.0, 0.0)]);
    let (from, to) = odd.place_us.unwrap();
    assert_close(to - from, odd.total_us(), 2.0);
}

#[test]
fn the_backward_pass_joins_its_layer_over_micro_batches() {
    let job = Job::single(|rank| {
        for _ in 0..2 {
            forward(rank, &[300.0, 300.0, 900.0, 300.0]).run(&Kernel::vector("RmsNormGrad", 20.0));
            (0..4).for_each(|_| _ = gradient(rank));
        }
        rank.run(&Kernel::vector("ApplyAdamW", 70.0))
    });
    let report = analyse(job.files(Format::TextNoTrace));
    assert_eq!(row(&model(&report).modules, "layer").repeats, 3);
    assert_times(
        &report,
        &[("layer_2/mlp", 3000.0, 1200.0), ("layer/attention", 6300.0, 4200.0), ("optimizer", 70.0, 0.0)],
    );
}

#[test]
fn a_recomputed_layer_counts_with_the_backward_pass_of_that_layer() {
    let mlps = [300.0, 1200.0, 300.0, 300.0];
    let job = Job::single(|rank| {
        forward(rank, &mlps).run(&Kernel::vector("RmsNormGrad", 20.0));
        mlps.iter().rev().for_each(|&us| _ = gradient(layer(rank, us)));
        rank
    });
    let report = analyse(job.files(Format::TextNoTrace));
    assert_times(
        &report,
        &[
            ("layer_1/mlp", 3000.0, 1800.0),
            ("layer/mlp", 3600.0, 2700.0),
            ("layer/attention", 4200.0, 3150.0),
        ],
    );
}

#[test]
fn several_tokens_in_a_step_run_the_same_layers() {
    let job = Job::single(|rank| {
        (0..3).for_each(|_| _ = forward(rank, &[300.0; 4]).run(&Kernel::vector("ArgMaxV2", 5.0)));
        rank
    });
    let report = analyse(job.files(Format::TextNoTrace));
    let tokens = 3.0 / f64::from(model(&report).steps);
    assert_eq!(row(&model(&report).modules, "layer").repeats, 4);
    assert_times(&report, &[("layer/mlp", 1200.0 * tokens, 0.0), ("layer/attention", 1400.0 * tokens, 0.0)]);
}

#[test]
fn experts_and_communication_are_parts_of_their_layer() {
    let mut job = Job::new(2);
    let all = job.group("tp", 0..2);
    job.step();
    for _ in 0..4 {
        let attention = [
            Kernel::vector("RmsNorm", 10.0),
            gemm(100.0),
            Kernel::new("FlashAttentionScore", Core::Cube, 200.0),
            gemm(50.0),
        ];
        let experts = [
            Kernel::vector("RmsNorm", 10.0),
            gemm(5.0),
            Kernel::vector("MoeGatingTopK", 5.0),
            Kernel::new("GroupedMatmul", Core::Cube, 400.0),
        ];
        job.each(|rank| rank.sequence(1, &attention, 0.0)).collective(&Collective::all_reduce(&all, 1 << 20));
        job.each(|rank| rank.sequence(1, &experts, 0.0));
    }
    let report = analyse(job.files(Format::Db));
    assert_times(&report, &[("layer/moe", 1640.0, 0.0), ("layer/attention", 1400.0, 0.0)]);
    let communication = row(&model(&report).modules, "layer/communication");
    assert_close(
        communication.communication_us,
        report.typical_step.unwrap().mean.breakdown.exposed_communication_us,
        0.01,
    );
}

#[test]
fn a_model_without_attention_has_layers_only_where_its_gemms_repeat() {
    let block = [
        Kernel::matmul(64, 256, 1024, 80.0),
        Kernel::vector("Relu", 10.0),
        Kernel::matmul(64, 1024, 256, 90.0),
    ];
    let stack = |rank: &mut slowstep_simulator::Rank| {
        _ = rank.run(&Kernel::matmul(64, 8, 256, 20.0)).sequence(5, &block, 0.0)
    };
    let mut job = Job::new(1);
    (0..2).for_each(|_| stack(job.step().rank(0)));
    let report = analyse(job.files(Format::TextNoTrace));
    assert_eq!(row(&model(&report).modules, "layer").repeats, 5);
    assert_times(&report, &[("layer/gemm", 850.0, 0.0), ("layer/elementwise", 50.0, 0.0)]);
    let report = analyse(Job::single(|rank| rank.repeat(20, &gemm(100.0))).files(Format::TextNoTrace));
    assert_eq!(model(&report).source, ModuleSource::Categories);
}

#[test]
fn a_long_stall_between_two_layers_is_the_hosts_and_makes_neither_odd() {
    let job = Job::single(|rank| {
        (0..3).for_each(|_| _ = layer(rank, 300.0));
        rank.host(Call::op("aten::cdist"), 9000.0);
        (0..3).for_each(|_| _ = layer(rank, 300.0));
        rank
    });
    let report = analyse(job.files(Format::Db));
    assert_eq!(row(&model(&report).modules, "layer").repeats, 6);
    assert_close(row(&model(&report).modules, "host/aten::cdist").idle_us, 9000.0, 1.0);
}

#[test]
fn real_models_have_their_number_of_layers() {
    for (path, layers, part) in [
        ("gpu/measured/healthy_decode/trace.json.gz", 4, "mlp"),
        ("gpu/measured/healthy_gpt/trace.json.gz", 4, "mlp"),
        ("gpu/measured/gpt_sdpa_math/slow.json.gz", 4, "mlp"),
        ("gpu/measured/llama_recompute/slow.json.gz", 4, "mlp"),
        ("gpu/field/vllm-moe", 24, "moe"),
        ("ascend/llm-pp2-dp2", 14, "mlp"),
    ] {
        let Some(input) = crate::support::real_path(path) else { continue };
        let report = analyse_path(input);
        assert_adds_up(model(&report));
        assert_eq!(row(&model(&report).modules, "layer").repeats, layers, "{path}");
        for part in ["attention", "norm", part] {
            assert!(row(&model(&report).modules, &format!("layer/{part}")).device_us > 0.0, "{path}");
        }
    }
}

#[test]
fn neither_the_attention_kernels_of_one_layer_nor_unlike_convolutions_are_layers() {
    for path in ["ascend/field/a3-graph-layer", "gpu/06-a100-ddp-no-shapes/trace.json.gz"] {
        assert_ne!(model(&analyse_path(real!(path))).source, ModuleSource::Layers, "{path}");
    }
}

#[test]
fn totals_alone_give_no_model() {
    let report = analyse_path(real!("ascend/field/vllm-eager-tp4"));
    assert!(report.computation.is_some() && report.model.is_none());
}
