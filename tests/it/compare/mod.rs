//! Comparing two runs, two ranks or two steps.

mod noise;
mod phases;
mod real;
mod totals;

use slowstep::report::{
    Comparison, FindingStatus, OperatorChange, OperatorChangeKind as Kind, Outcome, WaterfallPart,
};
use slowstep::{Analysis, Format as Output, InputFile, Language, Options};
use slowstep_simulator::{Collective, Core, Fault, FaultKind, Format, Job, Kernel, Parallel, Scenario};

use crate::support::{assert_close, in_memory, outcome};

fn open(files: Vec<InputFile>) -> Analysis {
    Analysis::open(files, &Options::default()).unwrap()
}

fn compare_files(base: Vec<InputFile>, new: Vec<InputFile>) -> Comparison {
    let comparison = open(new).compare(open(base).report());
    assert_parts_add_up(&comparison);
    comparison
}

fn compare(base: &Job, new: &Job) -> Comparison {
    compare_files(in_memory(base.files(Format::Db)), in_memory(new.files(Format::Db)))
}

fn assert_parts_add_up(comparison: &Comparison) {
    fn check(parts: &[WaterfallPart], base_us: f64, new_us: f64) {
        if !parts.is_empty() {
            assert_close(parts.iter().map(|part| part.base_us).sum(), base_us, 0.01);
            assert_close(parts.iter().map(|part| part.new_us).sum(), new_us, 0.01);
        }
        parts.iter().for_each(|part| check(&part.parts, part.base_us, part.new_us));
    }
    let (base, new) = (&comparison.base, &comparison.new);
    let (base_us, new_us) = base.step_us.zip(new.step_us).or(base.kernel_us.zip(new.kernel_us)).unwrap();
    assert!(!comparison.waterfall.is_empty());
    check(&comparison.waterfall, base_us, new_us);
}

/// The difference in the part at a path such as `computing/gemm`.
fn moved(comparison: &Comparison, path: &str) -> f64 {
    let (mut parts, mut difference) = (&comparison.waterfall, 0.0);
    for id in path.split('/') {
        let part = parts.iter().find(|part| part.id == id).unwrap_or_else(|| panic!("no {id} in {parts:#?}"));
        (parts, difference) = (&part.parts, part.new_us - part.base_us);
    }
    difference
}

/// Each change with the first type concerned.
fn operator_changes(comparison: &Comparison) -> Vec<(Kind, String, f64, f64)> {
    let name = |change: &OperatorChange| change.op_types[0].format(Language::En);
    comparison
        .operators
        .iter()
        .map(|change| (change.kind, name(change), change.base_us, change.new_us))
        .collect()
}

fn keys(texts: &[slowstep::report::Text]) -> Vec<&str> {
    texts.iter().map(|text| text.key.rsplit('.').next().unwrap()).collect()
}

fn steps_of(times_us: &[f64]) -> Job {
    let mut job = Job::new(1);
    for &time_us in times_us {
        job.step().rank(0).run(&Kernel::matmul(4096, 4096, 4096, time_us));
    }
    job
}

fn four_ranks(fault: Fault) -> Scenario {
    Scenario::healthy(5, Parallel { tp: 1, pp: 1, dp: 4, ep: 1 }).with(fault)
}

#[test]
fn a_run_against_itself_shows_no_change() {
    let job = four_ranks(Fault::new(FaultKind::RedundantConversion, &[], 3.0)).run().job;
    let comparison = compare(&job, &job);
    assert_eq!(comparison.span_delta_us, Some(0.0));
    assert_eq!(keys(&comparison.verdict), ["step-same"]);
    assert_eq!((comparison.operators.len(), comparison.warnings.len()), (0, 0));
    assert!(comparison.changes.len() > 5 && comparison.changes.iter().all(|row| row.base_us == row.new_us));
    assert!(!comparison.findings.is_empty());
    assert!(comparison.findings.iter().all(|finding| finding.status == FindingStatus::Remains));
}

#[test]
fn the_verdict_weighs_the_difference_against_the_noise() {
    let steady = compare(&steps_of(&[1000.0, 1004.0, 996.0]), &steps_of(&[900.0, 903.0, 897.0]));
    assert_eq!(keys(&steady.verdict)[..2], ["step-faster", "beyond-noise"]);
    assert_close(steady.span_delta_us.unwrap(), -100.0, 0.001);

    let noisy = compare(&steps_of(&[800.0, 1000.0, 1200.0]), &steps_of(&[900.0, 1100.0, 1300.0]));
    assert_eq!(keys(&noisy.verdict)[..2], ["step-slower", "within-noise"]);

    let single = compare(&steps_of(&[1000.0]), &steps_of(&[900.0, 900.0]));
    assert_eq!(keys(&single.verdict)[..2], ["step-faster", "one-step"]);
    assert_close(single.span_delta_us.unwrap(), -100.0, 0.001);
}

#[test]
fn idle_time_before_the_first_kernel_counts() {
    let gemm = Kernel::matmul(4096, 4096, 4096, 1000.0);
    let comparison =
        compare(&Job::single(|rank| rank.run(&gemm)), &Job::single(|rank| rank.idle(300.0).run(&gemm)));
    assert_close(comparison.span_delta_us.unwrap(), 300.0, 0.001);
    assert_close(moved(&comparison, "lead-in"), 300.0, 0.001);
}

#[test]
fn each_kind_of_operator_change_is_named() {
    let (add, gelu) = (Kernel::vector("Add", 50.0), Kernel::vector("Gelu", 80.0));
    let base = Job::single(|rank| {
        rank.run(&Kernel::matmul(4096, 4096, 4096, 500.0))
            .repeat(8, &add)
            .run(&gelu)
            .run(&Kernel::vector("Sort", 60.0))
    });
    let new = Job::single(|rank| {
        rank.run(&Kernel::matmul(8192, 4096, 4096, 1000.0)).repeat(2, &add).run(&gelu.clone().lasting(240.0));
        rank.run(&Kernel::vector("Cast", 10.0))
    });
    let comparison = compare(&base, &new);
    assert_eq!(
        operator_changes(&comparison),
        [
            (Kind::Shape, "MatMulV3".into(), 500.0, 1000.0),
            (Kind::Count, "Add".into(), 400.0, 100.0),
            (Kind::Speed, "Gelu".into(), 80.0, 240.0),
            (Kind::Vanished, "Sort".into(), 60.0, 0.0),
            (Kind::Appeared, "Cast".into(), 0.0, 10.0),
        ]
    );
    let shapes = &comparison.operators[0].message.args;
    assert_eq!(shapes["base"].format(Language::En), "4096,4096;4096,4096 DT_BF16");
    assert_eq!(shapes["new"].format(Language::En), "8192,4096;4096,4096 DT_BF16");
    assert_eq!(keys(&comparison.warnings), ["shapes"]);
}

#[test]
fn a_fused_operator_is_matched_with_the_sequence_it_replaced() {
    let pieces = ["Pow", "ReduceMean", "Add", "Rsqrt", "Mul"].map(|name| Kernel::vector(name, 30.0));
    let unfused = Job::single(|rank| rank.sequence(10, &pieces, 0.0));
    let fused = Job::single(|rank| rank.repeat(10, &Kernel::vector("RmsNorm", 40.0)));
    for (base, new, kind, times) in
        [(&unfused, &fused, Kind::Fused, (1500.0, 400.0)), (&fused, &unfused, Kind::Unfused, (400.0, 1500.0))]
    {
        let [change] = &compare(base, new).operators[..] else { panic!("expected one change") };
        assert_eq!((change.kind, change.op_types.len(), (change.base_us, change.new_us)), (kind, 6, times));
    }
}

#[test]
fn a_gpu_and_an_npu_compare_by_category() {
    let job = |gemm_us| {
        Job::single(|rank| {
            rank.run(&Kernel::matmul(4096, 4096, 4096, gemm_us)).run(&Kernel::vector("Add", 50.0))
        })
    };
    let comparison =
        compare_files(in_memory(job(500.0).files(Format::Kineto)), in_memory(job(700.0).files(Format::Db)));
    assert_close(moved(&comparison, "computing/gemm"), 200.0, 0.001);
    assert_close(moved(&comparison, "computing/elementwise"), 0.0, 0.001);
    assert!(
        comparison.operators.iter().all(|change| change.kind == Kind::Matched),
        "{:#?}",
        comparison.operators
    );
    assert_eq!(keys(&comparison.warnings), ["vendors"]);
    // The GEMM got slower and has a lower peak, which resolves nothing.
    assert!(comparison.findings.iter().any(|finding| finding.base_us.is_some() && finding.new_us.is_none()));
    assert!(comparison.findings.iter().all(|finding| finding.status != FindingStatus::Resolved));
}

#[test]
fn other_world_sizes_and_levels_are_warned_of_and_prove_nothing_resolved() {
    let job = |ranks| {
        let mut job = Job::new(ranks);
        job.step().each(|rank| rank.run(&Kernel::matmul(32, 9216, 4096, 370.0).mac(0.14).mte2(0.99)));
        job
    };
    let comparison =
        compare_files(in_memory(job(2).files(Format::Db)), in_memory(job(4).files(Format::DbLevel0)));
    assert_eq!(keys(&comparison.warnings), ["world-size", "level"]);
    let small = comparison.findings.iter().find(|finding| finding.rule == "small-m-matmul").unwrap();
    assert_eq!(small.status, FindingStatus::Unknown);
}

#[test]
fn a_damaged_input_is_warned_of_on_either_side() {
    let whole = || steps_of(&[1000.0, 1000.0]).files(Format::Kineto);
    let (path, mut cut) = whole().remove(0);
    cut.truncate(cut.len() - 20);
    let (whole, cut) = (in_memory(whole()), in_memory([(path.clone(), cut)]));
    for (base, new, key) in [(&cut, &whole, "lost-base"), (&whole, &cut, "lost-new")] {
        let warnings = compare_files(base.clone(), new.clone()).warnings;
        assert_eq!((keys(&warnings)[0], warnings[0].args["files"].format(Language::En)), (key, path.clone()));
    }
}

#[test]
fn computation_that_a_cut_kernel_table_lacks_is_not_called_overlap() {
    let files = |gemm_us| {
        let gemm = Kernel::matmul(4096, 4096, 4096, gemm_us);
        let mut files = Job::single(|rank| rank.repeat(10, &gemm)).files(Format::Text);
        files.retain(|(path, _)| path.ends_with(".csv"));
        let (_, table) = files.iter_mut().find(|(path, _)| path.ends_with("kernel_details.csv")).unwrap();
        *table = table.split_inclusive(|&byte| byte == b'\n').take(7).flatten().copied().collect();
        in_memory(files)
    };
    let comparison = compare_files(files(500.0), files(700.0));
    let rest = comparison.waterfall[0].parts.last().unwrap();
    assert_eq!((&*rest.label.key, rest.base_us, rest.new_us), ("compare.part.unlisted", 2000.0, 2800.0));
}

#[test]
fn fixing_a_simulated_fault_is_credited_to_that_fault() {
    for (fault, rules, part) in [
        (
            Fault::new(FaultKind::RedundantConversion, &[], 3.0),
            &["layout-conversion"][..],
            "computing/movement",
        ),
        (Fault::new(FaultKind::SlowCard, &[2], 0.3), &["late-rank"], "computing"),
        (Fault::new(FaultKind::SlowLink, &[0, 1], 15.0), &["slow-link"], "communication"),
        (Fault::new(FaultKind::LoaderStall, &[], 60.0), &["data-loading"], "lead-in"),
    ] {
        let scenario = four_ranks(fault);
        let (faulty, fixed) = (scenario.run(), scenario.without_fault(0).run());
        let (comparison, gain_us) = (compare(&faulty.job, &fixed.job), fixed.step_us - faulty.step_us);
        assert_close(comparison.span_delta_us.unwrap(), gain_us, 0.02 * gain_us.abs());
        assert_close(moved(&comparison, part), gain_us, 0.15 * gain_us.abs());
        let first = &comparison.findings[0];
        assert!(rules.contains(&first.rule.as_str()), "{first:#?}");
        assert_eq!(first.status, FindingStatus::Resolved);
        assert_eq!(first.movement.as_ref().unwrap().key, "compare.movement.gone");
        assert!(!first.experiments.is_empty());
    }
}

#[test]
fn a_type_that_a_saved_report_filed_under_other_moves_no_time() {
    let job = Job::single(|rank| rank.repeat(20, &Kernel::vector("TransData", 100.0)));
    let analysis = open(in_memory(job.files(Format::Db)));
    let mut saved = analysis.report().clone();
    saved.computation.as_mut().unwrap().op_types[0].category = "other".to_owned();
    assert_eq!(moved(&analysis.compare(&saved), "computing/movement"), 0.0);
}

#[test]
fn crossing_a_rules_floor_is_no_moved_metric() {
    let job = |computing_us: f64, bytes: u64| {
        let mut job = Job::new(2);
        let all = job.group("dp", 0..2);
        job.step().each(|rank| rank.run(&Kernel::matmul(4096, 4096, 4096, computing_us)));
        job.collective(&Collective::all_reduce(&all, bytes));
        job
    };
    let report = |job: &Job| open(in_memory(job.files(Format::Db))).report().clone();
    let exposed_us = report(&job(1000.0, 1 << 26)).ranks[0].times.exposed_communication_us;
    // The floor applies to the part of it that overlap is expected to hide.
    let computing_us = |share: f64| 0.7 * exposed_us / share - exposed_us;
    let with_share = |share: f64| job(computing_us(share), 1 << 26);
    let change = |base: &Job, new: &Job| {
        let found =
            compare(base, new).findings.into_iter().find(|it| it.rule == "exposed-communication").unwrap();
        (found.status, found.movement.unwrap().key)
    };
    let over = with_share(0.0305);
    // Just across the floor, and far across it because the rest of the step grew.
    for under in [with_share(0.0295), with_share(0.015)] {
        let outcomes = [&over, &under].map(|job| outcome(&report(job), "exposed-communication"));
        assert_eq!(outcomes, [Outcome::Finding, Outcome::Passed]);
        for (base, new) in [(&over, &under), (&under, &over)] {
            assert_eq!(change(base, new), (FindingStatus::Remains, "compare.movement.none".to_owned()));
        }
    }
    let sending = |bytes| job(computing_us(0.0305), bytes);
    assert_eq!(
        change(&over, &sending(3 << 24)),
        (FindingStatus::Remains, "compare.movement.fell".to_owned())
    );
    assert_eq!(
        change(&over, &sending(1 << 23)),
        (FindingStatus::Resolved, "compare.movement.gone".to_owned())
    );
}

#[test]
fn every_export_names_the_baseline_and_then_the_new_run() {
    let trace =
        |name: &str, time_us| in_memory([(name, steps_of(&[time_us]).files(Format::Kineto).remove(0).1)]);
    let saved = open(trace("unseen.json", 900.0)).render(Output::Json).unwrap();
    for (redact, [base_name, new_name]) in
        [(false, ["before.json", "after.json"]), (true, ["path-1", "path-2"])]
    {
        for base in [trace("before.json", 900.0), in_memory([("before.json", saved.clone())])] {
            let mut options = Options::default();
            options.redact = redact;
            let new = Analysis::open(trace("after.json", 500.0), &options).unwrap();
            let comparison = new.compare_with(&open(base));
            for format in [Output::Text, Output::Markdown, Output::Html, Output::Json] {
                let written = new.render_comparison(&comparison, format).unwrap();
                assert!(written.find(base_name).unwrap() < written.find(new_name).unwrap(), "{written}");
                assert_eq!(written.contains("before.json") || written.contains("after.json"), !redact);
            }
            let csv = String::from_utf8(new.comparison_csv(&comparison).unwrap()).unwrap();
            for (name, role) in [(base_name, ",base,"), (new_name, ",new,")] {
                assert!(
                    csv.lines().any(|row| row.starts_with(&format!("input,{name}")) && row.contains(role)),
                    "{csv}"
                );
            }
        }
    }
}

#[test]
fn a_straggler_is_compared_with_a_typical_one() {
    let mut analysis =
        open(in_memory(four_ranks(Fault::new(FaultKind::SlowCard, &[2], 0.3)).run().job.files(Format::Db)));
    let before = analysis.report().clone();
    let view = |rank| {
        let mut options = Options::default();
        options.rank = rank;
        options
    };
    let typical = before.typical_rank(2);
    assert!(matches!(typical, Some(0 | 1 | 3)));
    let comparison = analysis.compare_views(&view(typical), &view(Some(2))).unwrap();
    assert_parts_add_up(&comparison);
    assert_eq!((comparison.new.label.key.as_str(), comparison.new.rank), ("compare.label.rank", Some(2)));
    let extra_us = moved(&comparison, "computing");
    assert_close(extra_us, 0.3 * comparison.base.kernel_us.unwrap(), 0.05 * extra_us);
    assert_close(moved(&comparison, "communication"), -extra_us, 0.1 * extra_us);
    assert!(moved(&comparison, "communication/waiting") < -0.5 * extra_us);
    assert!(analysis.compare_views(&view(typical), &view(Some(9))).is_err());
    assert!(analysis.report() == &before);
}

#[test]
fn waiting_inside_kernels_is_communication_and_counts_once() {
    let job = |late_us: f64| {
        let mut job = Job::new(2);
        job.step();
        for _ in 0..12 {
            job.each(|rank| rank.run(&Kernel::matmul(4096, 4096, 4096, 2000.0)));
            let dispatch = |us| Kernel::new("MoeDistributeDispatchV2", Core::MixCube, us);
            job.rank(0).run(&dispatch(late_us + 1000.0));
            job.rank(1).idle(late_us).run(&dispatch(1000.0));
        }
        in_memory(job.files(Format::Db))
    };
    let mut options = Options::default();
    options.rank = Some(0);
    let [base, new] = [0.0, 3000.0].map(|late_us| Analysis::open(job(late_us), &options).unwrap());
    let comparison = new.compare_with(&base);
    assert_parts_add_up(&comparison);
    assert_close(moved(&comparison, "computing"), 0.0, 1.0);
    assert_close(moved(&comparison, "communication"), 36_000.0, 1.0);
    assert_close(moved(&comparison, "communication/waiting"), 36_000.0, 1.0);
}

#[test]
fn a_saved_report_is_a_baseline_in_either_language() {
    let (base, new) = (steps_of(&[1000.0, 1002.0]), steps_of(&[1500.0, 1501.0]));
    let saved = open(in_memory(base.files(Format::Db))).render(Output::Json).unwrap();
    let from_saved = compare_files(in_memory([("report.json", saved)]), in_memory(new.files(Format::Db)));
    assert_eq!(from_saved, compare(&base, &new));

    let mut options = Options::default();
    options.language = Language::Zh;
    let analysis = Analysis::open(in_memory(new.files(Format::Db)), &options).unwrap();
    let chinese = analysis.compare(open(in_memory(base.files(Format::Db))).report());
    let markdown = analysis.render_comparison(&chinese, Output::Markdown).unwrap();
    assert_eq!(keys(&chinese.verdict)[0], "step-slower");
    assert!(
        markdown.contains(&chinese.verdict[0].text) && chinese.verdict[0] != from_saved.verdict[0],
        "{markdown}"
    );
}

#[test]
fn the_command_line_gates_on_a_regression() {
    let folder = tempfile::tempdir().unwrap();
    let hostile = Job::single(|rank| rank.run(&Kernel::vector("=1+1", 1100.0)));
    for (name, job) in
        [("base", steps_of(&[1000.0, 1200.0])), ("new", steps_of(&[1210.0, 1212.0])), ("odd", hostile)]
    {
        job.write(Format::Text, &folder.path().join(name)).unwrap();
    }
    let run = |arguments: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_slowstep"));
        let output =
            command.current_dir(folder.path()).arg("compare").args(arguments.split(' ')).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    assert_eq!(run("base new --fail-on-regression 9").0, 1);
    assert_eq!(run("base new --fail-on-regression 11").0, 0);
    assert_eq!(run("new base --fail-on-regression 0").0, 0);
    for bad_call in ["base", "base absent", "base new --fail-on-regression NaN", "base --steps 1,7"] {
        assert_eq!(run(bad_call).0, 2, "{bad_call}");
    }

    let json: serde_json::Value = serde_json::from_str(&run("./new base --format json").1).unwrap();
    assert_eq!((&json["base"]["input"], &json["new"]["input"]), (&"./new".into(), &"base".into()));
    let json: serde_json::Value = serde_json::from_str(&run("base --steps 1,2 --format json").1).unwrap();
    assert_eq!((&json["version"], &json["span_delta_us"]), (&1.into(), &200.0.into()));
    let change = &json["changes"][0];
    assert_eq!(
        (&change["name"], &change["base_us"], &change["new_us"]),
        (&"MatMulV3".into(), &1000.0.into(), &1200.0.into())
    );
    assert!(
        run("base odd --format csv")
            .1
            .contains("\nop_type,'=1+1,appeared,0.000,1100.000,1100.000,0.000,1.000\n")
    );
}

#[test]
fn an_operator_whose_copies_got_slower_is_listed_and_is_no_computation() {
    let trace = |copy_us: u32| {
        let event = |cat: &str, name: &str, pid: u32, ts: u32, dur: u32, id: u32| {
            let args = serde_json::json!({"correlation": id, "External id": id, "stream": 7});
            serde_json::json!({"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": 7, "ts": ts, "dur": dur, "args": args})
        };
        let events = [
            event("cpu_op", "aten::mm", 9, 0, 20, 1),
            event("cuda_runtime", "cudaLaunchKernel", 9, 5, 5, 1),
            event("cpu_op", "aten::copy_", 9, 30, 20, 2),
            event("cuda_runtime", "cudaMemcpyAsync", 9, 35, 5, 2),
            event("kernel", "gemm", 0, 100, 900, 1),
            event("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 0, 1000, copy_us, 2),
        ];
        in_memory([("trace.json", serde_json::json!({"traceEvents": events}).to_string())])
    };
    let comparison = compare_files(trace(100), trace(600));
    let change = &comparison.operators[0];
    assert_eq!((change.kind, change.base_us, change.new_us), (Kind::Speed, 100.0, 600.0));
    assert_eq!(moved(&comparison, "copies"), 500.0);
    assert_eq!(comparison.waterfall[0].parts.len(), 1);
}
