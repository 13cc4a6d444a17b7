//! The verdict, the findings and the sections agree with each other, and with what was read.

use std::io::{Cursor, Write};

use slowstep::report::{Outcome, Report, StepBasis, Text, Value};
use slowstep::{Analysis, OperatorGrouping, OperatorQuery, Options};
use slowstep_simulator::{Collective, Format, Job, Kernel};

use crate::support::{analyse, analyse_path, assert_close, finding, in_memory, outcome, real};

type Files = Vec<(String, Vec<u8>)>;

/// Every field and argument that is named a share, however deep.
#[track_caller]
fn assert_shares_fit(json: &serde_json::Value, name: &str) {
    match json {
        serde_json::Value::Object(fields) => fields
            .iter()
            .for_each(|(key, value)| assert_shares_fit(value, if key == "ratio" { name } else { key })),
        serde_json::Value::Array(items) => items.iter().for_each(|item| assert_shares_fit(item, name)),
        leaf => assert!(!name.ends_with("share") || leaf.as_f64() <= Some(1.0), "{name} is {leaf}"),
    }
}

/// What holds of every report.
#[track_caller]
pub fn assert_one_story(report: &Report) {
    assert!(report.findings.is_sorted_by(|one, next| one.impact_us >= next.impact_us));
    assert_shares_fit(&serde_json::to_value(report).unwrap(), "");
    for finding in &report.findings {
        let is_reported = |rule: &String| *rule != finding.rule && outcome(report, rule) == Outcome::Finding;
        assert!(finding.caused_by.as_ref().is_none_or(is_reported), "{:?}", finding.caused_by);
        // The waiting ranks are a title's other subject.
        for (name, value) in &finding.message.args {
            let named = match value {
                Value::Rank(rank) => vec![*rank],
                Value::Ranks(ranks) if name == "ranks" && finding.impact_us > 0.0 => ranks.clone(),
                _ => continue,
            };
            assert!(named.iter().all(|rank| finding.ranks.contains(rank)), "{}", finding.title);
        }
    }
    let is_exposed = report.ranks.iter().any(|row| row.times.exposed_communication_us > 0.0);
    let judged = outcome(report, "exposed-communication");
    match report.communication {
        Some(_) => assert_ne!(judged, Outcome::NotApplicable),
        None => assert!(!is_exposed && !matches!(judged, Outcome::Finding | Outcome::Passed)),
    }
    let opens_with_notice = report.verdict[0].key.starts_with("verdict.lost-");
    assert_eq!(opens_with_notice, report.coverage.lost_files().next().is_some());
    let Some(computation) = &report.computation else { return };
    for group in &computation.op_types {
        let rows = computation.operators.iter().filter(|row| row.op_type == group.name);
        // One call has a row for each kind of kernel that it launches.
        let counts = rows.clone().map(|row| row.count);
        let is_one_kind = rows.clone().all(|row| row.kind == group.kind);
        let least = if is_one_kind { counts.clone().sum() } else { counts.clone().max().unwrap() };
        assert!((least..=counts.sum()).contains(&group.count), "{}: {}", group.name, group.count);
        assert_close(rows.map(|row| row.total_us).sum(), group.total_us, 0.01);
    }
    let listed: f64 = computation.op_types.iter().map(|group| group.total_us).sum();
    // Kernels of two types can overlap within one call.
    assert_close(listed, computation.call_us(), 0.01 + 0.001 * listed);
    assert!(listed <= computation.kernel_us + 0.01);
}

/// Two steps on four ranks, each of which idles for `idle_us` before it computes.
fn job(idle_us: [f64; 4]) -> Job {
    let mut job = Job::new(4);
    let all = job.group("dp", 0..4);
    for _ in 0..2 {
        job.step();
        for (rank, idle) in (0..).zip(idle_us) {
            let gemm = Kernel::matmul(4096, 4096, 4096, 500.0);
            (0..5).for_each(|_| _ = job.rank(rank).run(&gemm).idle(idle / 5.0));
            job.rank(rank).run(&gemm);
        }
        job.collective(&Collective::all_reduce(&all, 64 << 20));
    }
    job
}

fn paths(notice: &Text) -> Vec<&str> {
    let values = notice.args.values().flat_map(|value| match value {
        Value::List(items) => &items[..],
        one => std::slice::from_ref(one),
    });
    values.filter_map(|value| if let Value::Path(path) = value { Some(&path[..]) } else { None }).collect()
}

fn zipped(files: &Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn tarred(files: &Files) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_cut_archive_opens_the_verdict_and_a_whole_one_does_not() {
    let files = job([0.0; 4]).files(Format::Text);
    for (name, bytes) in
        [("job.zip", zipped(&files)), ("job.tar", tarred(&files)), ("job.tgz", gzipped(&tarred(&files)))]
    {
        let whole = analyse([(name, &bytes[..])]);
        assert_one_story(&whole);
        assert_eq!(
            (whole.coverage.lost_files().count(), outcome(&whole, "incomplete-capture")),
            (0, Outcome::Passed)
        );
        let cut = analyse([(name, &bytes[..bytes.len() * 3 / 5])]);
        assert_one_story(&cut);
        assert_eq!(paths(&cut.verdict[0])[0], name);
        assert_eq!(outcome(&cut, "incomplete-capture"), Outcome::Finding);
    }
}

#[test]
fn archives_that_cannot_be_opened_are_named_before_an_unchanged_verdict() {
    let mut files = job([0.0; 4]).files(Format::Db);
    let whole = analyse(files.clone());
    let unopened: [(&str, &[u8]); 2] =
        [("more.7z", b"7z\xBC\xAF\x27\x1C\0\x04"), ("more.rar", b"Rar!\x1A\x07\x01\0")];
    for (count, (name, magic)) in (1..).zip(unopened) {
        files.push((name.to_owned(), [magic, &[7; 600]].concat()));
        let report = analyse(files.clone());
        assert_one_story(&report);
        assert_eq!(paths(&report.verdict[0]), ["more.7z", "more.rar"][..count]);
        assert_eq!((&report.verdict[1], &report.findings), (&whole.verdict[0], &whole.findings));
    }
}

#[test]
fn a_cut_file_opens_the_verdict_once() {
    let mut one = Job::new(1);
    one.step();
    one.rank(0).repeat(400, &Kernel::matmul(4096, 4096, 4096, 500.0));
    let file = |format, ending: &str| {
        one.files(format).into_iter().find(|(path, _)| path.ends_with(ending)).unwrap().1
    };
    let (trace, table) = (file(Format::Kineto, ".json"), file(Format::Text, "kernel_details.csv"));
    for (name, bytes) in [("t.json.gz", gzipped(&trace)), ("t.json", trace), ("kernel_details.csv", table)] {
        let report = analyse([(name, &bytes[..bytes.len() * 3 / 4 - 7])]);
        assert_one_story(&report);
        assert_eq!(paths(&report.verdict[0]), [name]);
        assert!(report.verdict[1..].iter().all(|line| !line.text.contains(name)), "{:?}", report.verdict);
    }
}

#[test]
fn a_title_names_a_rank_only_if_the_finding_blames_it() {
    let (all, one) = (
        analyse(job([5000.0; 4]).files(Format::Db)),
        analyse(job([0.0, 0.0, 5000.0, 0.0]).files(Format::Db)),
    );
    assert!(finding(&all, "host-bound").ranks.is_empty());
    assert_eq!(finding(&one, "host-bound").message.args["rank"], Value::Rank(2));
    [all, one].iter().for_each(assert_one_story);
}

#[test]
fn a_straggler_points_at_its_cause_and_a_clearly_larger_impact_stands() {
    // Without host calls, the idle time is a guess and the wait is the surer of the two.
    let mut files = job([2000.0, 2000.0, 5000.0, 2000.0]).files(Format::Text);
    files.retain(|(path, _)| !path.ends_with("trace_view.json") && !path.ends_with("operator_details.csv"));
    let report = analyse(files);
    assert_one_story(&report);
    let (straggler, host) = (finding(&report, "late-rank"), finding(&report, "host-bound"));
    assert_eq!((straggler.caused_by.as_deref(), host.caused_by.as_deref()), (Some("host-bound"), None));
    assert_close(host.impact_us, 0.9 * 2.0 * 5000.0, 300.0);
    assert_close(straggler.impact_us, 2.0 * 3000.0, 300.0);
    for (line, found) in report.verdict[1..].iter().zip([host, straggler]) {
        assert_eq!(line.args["title"], Value::from(found.per_step.clone().unwrap().message));
    }
}

#[test]
fn a_finding_on_flawed_data_is_doubted_and_a_small_one_states_its_impact() {
    let mut files = job([5000.0; 4]).files(Format::Kineto);
    assert!(!finding(&analyse(files.clone()), "host-bound").doubted);
    let trace = &mut files[0].1;
    trace.truncate(trace.len() - 200);
    assert!(finding(&analyse(files), "host-bound").doubted);

    let small = analyse(job([0.0, 0.0, 100.0, 0.0]).files(Format::Db));
    let check = small.checks.iter().find(|check| check.rule == "late-rank").unwrap();
    assert_eq!(check.outcome, Outcome::Passed);
    assert_close(check.impact_us.unwrap(), 2.0 * 100.0, 20.0);
}

/// A trace of rank 0 of two, with kernels given as name, start and duration.
fn one_of_two_ranks(kernels: &[(&str, u32, u32)]) -> Report {
    let event = |&(name, start, duration): &(&str, u32, u32)| {
        serde_json::json!({
        "ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": 1000 + start, "dur": duration,
        "args": {"stream": 7, "device": 0}})
    };
    let events: Vec<_> = kernels.iter().map(event).collect();
    let trace = serde_json::json!({"distributedInfo": {"rank": 0, "world_size": 2}, "traceEvents": events});
    analyse([("trace.json", trace.to_string())])
}

#[test]
fn the_verdict_warns_of_doubled_kernels_before_an_absent_rank() {
    let report =
        one_of_two_ranks(&[("scale", 0, 100), ("scale", 0, 100), ("scale", 100, 100), ("scale", 100, 100)]);
    assert_eq!(outcome(&report, "incomplete-capture"), Outcome::Finding);
    assert_eq!(
        report.verdict[0].args["title"],
        Value::from(finding(&report, "implausible-data").message.clone())
    );
}

#[test]
fn overlapping_kernels_take_no_more_than_all_of_the_computation() {
    let (gemm, softmax) = ("nvjet_tst_128x64", "void softmax_warp_forward<float>(float*)");
    let report = one_of_two_ranks(&[(gemm, 0, 100), (softmax, 90, 100), (gemm, 180, 100)]);
    assert_eq!(finding(&report, "unfused-attention").message.args["share"], Value::Ratio(1.0));
    assert_eq!(report.computation.as_ref().unwrap().kernel_us, report.ranks[0].times.computing_us);
    assert_one_story(&report);
}

#[test]
fn communication_known_only_from_step_totals_has_its_section() {
    let mut files = job([0.0; 4]).files(Format::Text);
    files.retain(|(path, _)| path.ends_with("step_trace_time.csv"));
    let report = analyse(files);
    assert_one_story(&report);
    let basis = &report.communication.as_ref().unwrap().coverage[0];
    let most = report.ranks.iter().map(|row| row.times.exposed_communication_us).fold(0.0, f64::max);
    assert_close(basis.args["exposed"].as_number().unwrap(), most, 0.01);
}

#[test]
fn each_type_opens_to_its_calls_and_copies_are_listed_apart() {
    let host = |category, name, start: u32, duration: u32, id: u32| {
        serde_json::json!({
        "ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "ts": start, "dur": duration, "args": {"correlation": id}})
    };
    let device = |category, name, start: u32, duration: u32, id: u32| {
        serde_json::json!({
        "ph": "X", "cat": category, "name": name, "pid": 0, "tid": 7, "ts": start, "dur": duration,
        "args": {"correlation": id, "stream": 7, "device": 0}})
    };
    let events = [
        host("cpu_op", "aten::convolution", 0, 30, 0),
        host("cpu_op", "aten::cudnn_convolution", 1, 10, 0),
        host("cuda_runtime", "cudaLaunchKernel", 2, 2, 1),
        host("cpu_op", "aten::add_", 15, 10, 0),
        host("cuda_runtime", "cudaLaunchKernel", 16, 2, 2),
        host("cpu_op", "aten::copy_", 40, 10, 0),
        host("cuda_runtime", "cudaMemcpyAsync", 41, 2, 3),
        device("kernel", "conv", 10, 20, 1),
        device("kernel", "add", 30, 5, 2),
        device("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 50, 100, 3),
        device("kernel", "void scale<4>(float*)", 150, 3, 4),
        device("kernel", "void scale<8>(float*)", 153, 2, 5),
    ];
    let trace = serde_json::json!({"traceEvents": events}).to_string();
    let analysis = Analysis::open(in_memory([("trace.json", trace)]), &Options::default()).unwrap();
    assert_one_story(analysis.report());
    let computation = analysis.report().computation.as_ref().unwrap();
    let totals: Vec<f64> = computation.op_types.iter().map(|group| group.total_us).collect();
    assert_eq!(
        (totals, computation.call_us(), computation.copies[0].total_us),
        (vec![20.0, 5.0, 3.0, 2.0], 30.0, 100.0)
    );
    let mut query = OperatorQuery::default();
    (query.by, query.limit) = (OperatorGrouping::Name, 1);
    let whole = &analysis.operators(&query).groups[0];
    assert_eq!((whole.count, whole.total_us), (1, 25.0));
    for group in &computation.op_types {
        let mut query = OperatorQuery::default();
        (query.by, query.op_type, query.limit) = (OperatorGrouping::Shape, Some(group.name.clone()), 10);
        assert_eq!(
            analysis.operators(&query).rows.iter().map(|row| row.total_us).sum::<f64>(),
            group.total_us
        );
    }
}

#[test]
fn a_capture_without_steps_is_not_spoken_of_as_one() {
    let report = analyse_path(real!("gpu/07-mi300x-torch-compile"));
    assert_eq!(report.typical_step.as_ref().unwrap().basis, StepBasis::None);
    let cause = report.verdict.iter().find(|sentence| sentence.names_a_cause()).unwrap();
    assert!(cause.text.contains("should save") && !cause.text.contains("a step"), "{cause}");
    assert!(report.limitations.iter().all(|limit| limit.key != "limit.one-step"));
}
