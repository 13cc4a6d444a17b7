//! Modules, named ranges and source lines, where the host records them.

use std::path::Path;

use serde_json::Value;
use slowstep::report::{Module, ModuleKind, ModuleSource, Report};
use slowstep_simulator::{Call, Format, Job, Kernel};

use super::{assert_adds_up, gemm, layer, model, row};
use crate::gpu::trace::Trace;
use crate::support::{analyse, analyse_path, assert_close, real};

/// Three steps of five blocks, of which block 3 is slow, each with its gradient; then a checkpoint of 5 ms.
fn training() -> Trace {
    let mut trace = Trace::new();
    for step in 0..3 {
        let start = f64::from(step) * 10_000.0;
        trace.step(step, start, 10_000.0).host("python_function", "train.py(10): step", start + 1.0, 9_990.0);
        trace.host("python_function", "nn.Module: Net_0", start + 5.0, 2_495.0);
        for block in 0..5_u32 {
            let (at, number) = (start + 10.0 + f64::from(block) * 490.0, step * 10 + block);
            trace.host("python_function", &format!("nn.Module: Block_{block}"), at, 480.0);
            trace.host("python_function", "torch/nn/modules/module.py(1783): _call_impl", at + 1.0, 478.0);
            trace.host("python_function", "net.py(20): forward", at + 2.0, 476.0);
            trace
                .host("cpu_op", "aten::mm", at + 3.0, 10.0)
                .arg("Sequence number", number)
                .arg("Fwd thread id", 0);
            trace.launched("gemm_forward", at + 8.0, if block == 3 { 400.0 } else { 100.0 });
            let at = start + 2_600.0 + f64::from(4 - block) * 300.0;
            trace.host("cpu_op", "autograd::engine::evaluate_function: MmBackward0", at, 50.0).on(11);
            trace.arg("Sequence number", number).arg("Fwd thread id", 1);
            trace.launch("cudaLaunchKernel", at + 5.0, 2.0).on(11).kernel("gemm_gradient", at + 10.0, 200.0);
        }
        trace.host("python_function", "torch/serialization.py(945): save", start + 4_500.0, 5_000.0);
        trace.host("cpu_op", "aten::zero_", start + 9_900.0, 10.0).launched("fill", start + 9_906.0, 90.0);
    }
    trace
}

fn named<'a>(rows: &'a [Module], name: &str) -> &'a Module {
    rows.iter().find(|row| row.name.contains(name)).unwrap_or_else(|| panic!("no {name}"))
}

#[test]
fn both_passes_count_under_the_module_and_the_line_of_the_forward_one() {
    let report = training().report();
    let model = model(&report);
    assert_adds_up(model);
    let (blocks, odd) = (row(&model.modules, "Net/Block"), row(&model.modules, "Net/Block_3"));
    assert_eq!(
        (model.source, blocks.repeats, blocks.device_us, blocks.backward_us),
        (ModuleSource::Modules, 4, 1200.0, 800.0)
    );
    assert_eq!((odd.device_us, odd.launches, odd.usual_us.is_some()), (600.0, 2.0, true));
    assert_eq!(blocks.line.as_deref(), Some("net.py(20): forward"));
    assert_eq!(row(&model.modules, "Net/Block/aten::mm/gemm_gradient").device_us, 800.0);
    let line = row(&model.lines, "train.py(10): step/net.py(20): forward");
    assert_eq!((line.kind, line.device_us, line.backward_us), (ModuleKind::UserFrame, 1800.0, 1000.0));
    assert!(model.lines.iter().all(|row| !row.name.contains("_call_impl")));
}

#[test]
fn idle_time_goes_to_where_the_host_was_and_leads_to_its_finding() {
    let report = training().report();
    for rows in [&model(&report).modules, &model(&report).lines] {
        let save = named(rows, "): save");
        assert_eq!((save.kind, save.idle_us, save.launches), (ModuleKind::LibraryFrame, 5000.0, 0.0));
        assert_eq!(save.findings, [report.findings[0].rule.as_str()]);
        assert_close(save.place_us.map(|(from, to)| to - from).unwrap(), 5000.0, 0.01);
    }
    // The user's frame stands before the library's, though that takes longer.
    let place = |name| model(&report).lines.iter().position(|row| row.name.contains(name)).unwrap();
    assert!(place("net.py") < place("): save"));
}

#[test]
fn named_ranges_stand_in_for_modules_and_fold_by_their_numbers() {
    let job = Job::single(|rank| {
        rank.within(Call::op("whole run"), |rank| {
            (0..4).for_each(|nth| {
                _ = rank.within(Call::op(&format!("decoder.{nth}")), |rank| layer(rank, 300.0))
            });
            rank.within(Call::op("head"), |rank| rank.run(&gemm(500.0)))
        })
    });
    for format in [Format::Db, Format::Kineto] {
        let report = analyse(job.files(format));
        let (model, decoders) = (model(&report), row(&model(&report).modules, "decoder.#"));
        assert_eq!((model.source, decoders.repeats, decoders.device_us), (ModuleSource::Ranges, 4, 2680.0));
        assert_eq!((row(&model.modules, "head").device_us, model.lines.len()), (500.0, 0));
    }
}

#[test]
fn ranges_of_layers_stay_though_they_hold_the_whole_step() {
    let job = Job::single(|rank| {
        (0..4).for_each(|nth| {
            _ = rank.within(Call::op(&format!("block {nth}")), |rank| rank.run(&gemm(500.0)))
        });
        rank
    });
    let report = analyse(job.files(Format::Kineto));
    let (model, blocks) = (model(&report), row(&model(&report).modules, "block #"));
    assert_eq!((model.source, blocks.repeats, blocks.device_us), (ModuleSource::Ranges, 4, 2000.0));
}

#[test]
fn a_stack_on_the_operator_gives_its_line() {
    let stack = [
        "/usr/lib/python3/site-packages/torch/nn/modules/linear.py(130): forward",
        "/job/net.py(31): forward",
        "/job/train.py(5): main",
    ];
    let job = Job::single(|rank| {
        rank.run(&gemm(700.0).stack(&stack))
            .run(&Kernel::vector("Add", 50.0).op("aten::add").stack(&["/job/train.py(6): main"]))
    });
    let report = analyse(job.files(Format::Text));
    let lines = &model(&report).lines;
    assert_eq!((named(lines, "net.py(31)").device_us, named(lines, "train.py(6)").device_us), (700.0, 50.0));
    assert_eq!(named(lines, "linear.py").kind, ModuleKind::LibraryFrame);
}

/// The trace without its Python frames, and without the links between its passes too unless `is_linked`.
fn stripped(path: &Path, is_linked: bool) -> Report {
    let file = flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap());
    let mut trace: Value = serde_json::from_reader(std::io::BufReader::new(file)).unwrap();
    let events = trace["traceEvents"].as_array_mut().unwrap();
    events.retain(|event| event["cat"] != "python_function");
    let arguments =
        events.iter_mut().filter(|_| !is_linked).filter_map(|event| event.get_mut("args")?.as_object_mut());
    arguments.for_each(|arguments| _ = arguments.remove("Sequence number"));
    analyse([("trace.json", trace.to_string())])
}

#[test]
fn the_layers_found_without_stacks_agree_with_the_modules_on_record() {
    for (job, layer, parts) in [
        (
            "llama_item_per_layer",
            "LlamaDecoderLayer",
            [("attention", &["LlamaAttention"][..]), ("mlp", &["LlamaMLP"])],
        ),
        (
            "llama_eager_attention",
            "LlamaDecoderLayer",
            [("attention", &["LlamaAttention"]), ("mlp", &["LlamaMLP"])],
        ),
        ("gpt2_gelu_chain", "GPT2Block", [("attention", &["GPT2Attention"]), ("mlp", &["GPT2MLP"])]),
        (
            "bert_fp32",
            "BertLayer",
            [("attention", &["BertAttention"]), ("mlp", &["BertIntermediate", "BertOutput"])],
        ),
    ] {
        let Some(path) = crate::support::real_path(format!("gpu/measured/{job}/slow.json.gz")) else {
            continue;
        };
        let recorded = analyse_path(&path);
        let modules = &model(&recorded).modules;
        assert_adds_up(model(&recorded));
        for is_linked in [true, false] {
            let report = stripped(&path, is_linked);
            let (found, whole) = (&model(&report).modules, named(modules, layer));
            assert_eq!(row(found, "layer").repeats, whole.repeats, "{job}");
            // Residual additions and BERT's norms are on another side of the line between two parts.
            for (part, names) in parts {
                let expected: f64 = names.iter().map(|name| named(modules, name).device_us).sum();
                let off = (row(found, &format!("layer/{part}")).device_us - expected).abs() / whole.device_us;
                assert!(off < 0.06, "{job} {part} {is_linked}: {off}");
            }
        }
    }
}

#[test]
fn ascend_has_its_modules_from_a_database_and_from_text() {
    for format in ["db", "text"] {
        let report = analyse_path(real!(format!("ascend/alexnet/{format}-level1")));
        let model = model(&report);
        assert_adds_up(model);
        assert_close(model.total_us, report.typical_step.as_ref().unwrap().mean.us, 1.0);
        let features = row(&model.modules, "DistributedDataParallel/AlexNet/Sequential_0");
        assert!(features.backward_us > features.device_us / 2.0 && model.source == ModuleSource::Modules);
        assert!(named(&model.lines, "profiler.py").idle_us < 7_000.0);
    }
}

#[test]
fn a_finding_is_named_by_the_rows_that_it_is_about_and_no_others() {
    let report = analyse_path(real!("gpu/measured/gpt_checkpoint_save/slow.json.gz"));
    let names =
        |name, rule: &str| named(&model(&report).modules, name).findings.iter().any(|own| own == rule);
    assert_eq!([names("): save", "host-stall"), names("GPT", "host-stall")], [true, false]);
    assert_eq!([names("): save", "fusion-candidate"), names("GPT", "fusion-candidate")], [false, true]);
}

#[test]
fn a_range_is_not_inside_the_calls_that_opened_it() {
    let mut trace = Trace::new();
    trace.host("python_function", "train.py(10): step", 0.0, 3000.0);
    for (name, start) in [("encode", 10.0), ("decode", 1500.0)] {
        trace.host("python_function", "train.py(3): timed", start, 9.0);
        trace.host("cpu_op", "profiler::_record_function_enter_new", start + 1.0, 6.0);
        trace.host("user_annotation", name, start + 2.0, 1000.0).op(
            "aten::mm",
            serde_json::json!([]),
            start + 50.0,
            400.0,
        );
    }
    let report = trace.report();
    assert_eq!(row(&model(&report).modules, "encode/aten::mm").device_us, 400.0);
    assert_eq!(row(&model(&report).lines, "train.py(10): step/aten::mm").device_us, 800.0);
}
