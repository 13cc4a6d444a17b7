//! Advice fits the job in hand: training or inference, the vendor, the chip and the framework.

use std::collections::BTreeMap;

use slowstep::report::{Outcome, Report, Text, Value};
use slowstep_simulator::{Collective, Format, Job, Kernel};

use crate::support::{analyse, finding, in_memory, outcome, report_with};

const SHAPE: &str = "4096,32768";

fn on(op_types: &[&str]) -> Vec<Kernel> {
    op_types.iter().map(|op_type| Kernel::vector(op_type, 500.0).shapes(SHAPE, SHAPE)).collect()
}

fn gradient() -> Kernel {
    Kernel::vector("GeluGrad", 10.0).op("aten::gelu_backward")
}

/// `kernels` and a GEMM, then a backward pass if it `trains`.
fn job(kernels: &[Kernel], trains: bool) -> Job {
    let rest = [Kernel::matmul(4096, 4096, 4096, 500.0)].into_iter().chain(trains.then(gradient));
    Job::single(|rank| rank.sequence(1, &[kernels.to_vec(), rest.collect()].concat(), 0.0))
}

fn replacement<'a>(report: &'a Report, rule: &str) -> &'a Text {
    match &finding(report, rule).experiments[0].change.args["how"] {
        Value::Text(how) => how,
        other => panic!("{other:?}"),
    }
}

fn mentions(report: &Report, word: &str) -> bool {
    serde_json::to_string(report).unwrap().contains(word)
}

#[test]
fn training_is_offered_no_operator_without_a_backward_pass() {
    for (op_types, for_inference) in
        [(["Add", "RmsNorm"], "npu_add_rms_norm"), (["GroupNorm", "Swish"], "npu_group_norm_silu")]
    {
        let report = |trains| analyse(job(&on(&op_types), trains).files(Format::Db));
        assert!(replacement(&report(false), "fusion-candidate").text.contains(for_inference));
        assert!(!mentions(&report(true), for_inference));
    }
    let training = |op_types, format| analyse(job(&on(op_types), true).files(format));
    let unfusable = training(&["Add", "RmsNorm"], Format::Db);
    assert_eq!(
        (outcome(&unfusable, "fusion-candidate"), unfusable.fusion_candidates.len()),
        (Outcome::Passed, 0)
    );
    let fusable = training(&["Add", "LayerNormV3"], Format::Db);
    assert_eq!(replacement(&fusable, "fusion-candidate").key, "fusion.add-norm.ascend.training");
}

#[test]
fn kernels_alone_do_not_show_inference_unless_they_fill_a_kv_cache() {
    let key = |more: &[&str]| {
        let mut files = job(&on(&[&["GroupNorm", "Swish"], more].concat()), false).files(Format::Text);
        files.retain(|(path, _)| path.ends_with("kernel_details.csv"));
        replacement(&analyse(files), "fusion-candidate").key.clone()
    };
    assert_eq!(key(&[]), "fusion.norm-activation.ascend");
    assert_eq!(key(&["ReshapeAndCacheNdKernel"]), "fusion.norm-activation.ascend.inference");
}

#[test]
fn a_mindspore_job_hears_nothing_of_pytorch() {
    let norm = on(&["Pows", "ReduceMean", "Add", "Rsqrt", "Mul", "Mul"]);
    let mut files = Job::single(|rank| rank.sequence(20, &norm, 300.0)).files(Format::Text);
    assert!(mentions(&analyse(files.clone()), "torch_npu."));
    let info = files.iter_mut().find(|(path, _)| path.contains("profiler_info")).unwrap();
    info.1 = br#"{"ms_version": "2.7.0", "profiler_parameters": {"profiler_level": "Level1"}}"#.to_vec();
    files.retain(|(path, _)| !path.ends_with("trace_view.json"));
    let report = analyse(files);
    assert_eq!(replacement(&report, "fusion-candidate").key, "fusion.rms-norm.ascend.mindspore");
    finding(&report, "host-bound");
    assert!(!mentions(&report, "torch_npu.") && !mentions(&report, "torch."));
}

#[test]
fn channels_last_is_for_gpus() {
    let job = job(&[Kernel::vector("BatchNorm", 5000.0).op("aten::native_batch_norm")], true);
    let [ascend, gpu] = [Format::Db, Format::Kineto].map(|format| analyse(job.files(format)));
    assert!(mentions(&gpu, "channels_last") && !mentions(&ascend, "channels_last"));
    assert!(mentions(&ascend, "advice.normalisation.batch-norm.model.ascend"));
}

/// Four ranks whose collectives are expanded in `mode`.
fn communicating(mode: &str, trains: bool, times: usize, op: fn(Collective) -> Collective) -> Job {
    let mut job = Job::new(4).env("HCCL_OP_EXPANSION_MODE", mode);
    let all = job.group("tp", 0..4);
    job.step();
    job.each(|rank| {
        rank.run(&Kernel::matmul(4096, 4096, 4096, 500.0)).repeat(usize::from(trains), &gradient())
    });
    for _ in 0..times {
        job.collective(&op(Collective::all_gather(&all, 256)));
    }
    job
}

#[test]
fn the_vector_cores_are_not_proposed_for_training() {
    let report = |trains| analyse(communicating("AI_CPU", trains, 50, |op| op).files(Format::Text));
    assert!(mentions(&report(false), "HCCL_OP_EXPANSION_MODE=AIV"));
    let training = report(true);
    assert_eq!(outcome(&training, "communication-mode"), Outcome::NotApplicable);
    assert_eq!(outcome(&training, "small-packets"), Outcome::Finding);
    assert!(!mentions(&training, "HCCL_OP_EXPANSION_MODE=AIV"));
}

#[test]
fn the_expansion_mode_is_one_that_the_chip_has() {
    let change = |job: &Job, device: &str| {
        let report = report_with(in_memory(job.files(Format::Text)), |to| to.device = Some(device.into()));
        let found = report.findings.iter().find(|finding| finding.rule == "communication-mode");
        found.map(|finding| finding.experiments[0].change.text.clone()).unwrap_or_default()
    };
    let large = communicating("AIV", false, 3, |op| Collective { count: 1 << 25, ..op }.bandwidth(2.0));
    assert!(change(&large, "Ascend910B3").contains("MODE=HOST"));
    let small = |trains| communicating("AI_CPU", trains, 50, |op| op);
    assert!(change(&small(false), "AscendA3-752T").contains("MODE=AIV"));
    assert_eq!(change(&small(true), "AscendA3-752T"), "");
    let on_950 = change(&small(true), "Ascend950PR-32");
    assert!(on_950.contains("MODE=CCU_SCHED") && !on_950.contains("AIV"), "{on_950}");
}

/// A variant whose message was renamed would never be shown again.
#[test]
fn every_variant_narrows_a_message_and_needs_no_other_argument() {
    let catalog: &[(&str, &str, &str)] = &include!(concat!(env!("OUT_DIR"), "/catalog.rs"));
    let templates: BTreeMap<&str, &str> = catalog.iter().map(|&(key, english, _)| (key, english)).collect();
    let mut variants = 0;
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/text/catalog/audiences")).unwrap()
    {
        let source = std::fs::read_to_string(file.unwrap().path()).unwrap();
        for key in source.lines().filter_map(|line| line.strip_prefix('[')?.strip_suffix(']')) {
            let general = templates.get(key.rsplit_once('.').unwrap().0).unwrap_or_else(|| panic!("{key}"));
            for argument in templates[key].split('{').skip(1).filter_map(|rest| rest.split(['|', '}']).next())
            {
                assert!(general.contains(&format!("{{{argument}")), "{key}: {argument}");
            }
            variants += 1;
        }
    }
    assert!(variants > 0);
}
