//! The requests that a shell makes: each stands alone, comparisons are like for like, and added files keep their rank.

use serde::de::DeserializeOwned;
use slowstep::report::{Comparison, Report};
use slowstep::requests::*;
use slowstep::{Error, EventKey, InputFile, Language, Options, Response, Session, TimelineQuery};
use slowstep_simulator::{Collective, Format, Job, Kernel};

use crate::support::{in_memory, on_disk, real, report_with};

/// The last rank is late. Every rank's files have the same names and nearly the same sizes.
fn job(ranks: u32, matmul_us: f64) -> Job {
    let mut job = Job::new(ranks);
    let all = job.group("dp", 0..ranks);
    for _ in 0..3 {
        job.step().each(|rank| rank.run(&Kernel::matmul(4096, 4096, 4096, matmul_us)));
        job.rank(ranks - 1).run(&Kernel::vector("Add", 5000.0));
        job.collective(&Collective::all_reduce(&all, 1 << 22));
    }
    job
}

fn files(ranks: u32, format: Format) -> Vec<InputFile> {
    in_memory(job(ranks, 900.0).files(format))
}

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

fn send<R>(
    session: &mut Session,
    request: R,
    options: &Options,
    files: &[InputFile],
) -> Result<R::Answer, Error>
where
    R: Request<Answer: DeserializeOwned>,
{
    Ok(serde_json::from_slice(&bytes(session, request, options, files)?).unwrap())
}

fn bytes(
    session: &mut Session,
    request: impl Request,
    options: &Options,
    files: &[InputFile],
) -> Result<Vec<u8>, Error> {
    Ok(match session.answer(&Call::json(request.into(), options.clone()), files.to_vec())? {
        Response::Report(report) | Response::SavedReport(report) => serde_json::to_vec(report).unwrap(),
        Response::File(file) => file.bytes,
        Response::Json(json) => json.into(),
    })
}

fn opened(files: &[InputFile]) -> Session {
    let mut session = Session::default();
    send(&mut session, Open {}, &Options::default(), files).unwrap();
    session
}

#[test]
fn a_malformed_or_unknown_request_is_an_error_and_the_session_goes_on() {
    let mut session = opened(&files(2, Format::Text));
    for call in ["", "[]", r#"{"request":{"Dance":{}}}"#, r#"{"request":{"RunQuery":{"query":7}}}"#] {
        assert_eq!(
            session.answer(call, Vec::new()).unwrap_err().message.key,
            "session.bad-request",
            "{call}"
        );
    }
    let chinese = options(|options| options.language = Language::Zh);
    let error = send(&mut session, Compare { sides: Sides::OtherThenOpen }, &chinese, &[]).unwrap_err();
    assert_eq!(error.message.key, "session.no-other-run");
    assert!(!error.message.text.is_ascii());
    let error =
        bytes(&mut session, SaveArtifact { path: Some("none.csv".into()) }, &chinese, &[]).unwrap_err();
    assert_eq!(error.message.key, "session.no-artifact");
    assert!(matches!(session.answer(r#"{"request":{"Diagnose":{}}}"#, Vec::new()), Ok(Response::Report(_))));
}

#[test]
fn an_answer_does_not_depend_on_the_calls_before_it() {
    let files = files(4, Format::Db);
    let mut query = TimelineQuery::default();
    (query.ranks, query.pixels, query.search) = (vec![1], 100, "matmul".into());
    let requests: Vec<AnyRequest> = vec![
        DescribeEvent { key: EventKey { rank: 2, lane: 0, index: 0 } }.into(),
        Diagnose {}.into(),
        DrawTimeline { query: query.clone() }.into(),
        ListSteps {}.into(),
        Compare { sides: Sides::Ranks(0, 3) }.into(),
        FindEvent { query, nth: 1 }.into(),
        RunQuery {
            query: "SELECT rank, count(*) FROM kernels GROUP BY 1".into(),
            order: None,
            offset: 0,
            limit: 9,
        }
        .into(),
        SaveReport { format: slowstep::Format::Markdown }.into(),
    ];
    let selections =
        [Options::default(), options(|options| (options.rank, options.step) = (Some(1), Some(2)))];
    let mut used = opened(&files);
    for (request, options) in
        requests.iter().flat_map(|request| selections.iter().map(move |one| (request, one)))
    {
        let call = Call::json(request.clone(), options.clone());
        let answer = |session: &mut Session| format!("{:?}", session.answer(&call, Vec::new()).unwrap());
        let fresh = answer(&mut opened(&files));
        assert_ne!(fresh, r#"Json("null")"#);
        assert_eq!(answer(&mut used), fresh, "{call}");
    }
}

#[test]
fn the_listed_steps_are_the_summarys() {
    let files = files(2, Format::Text);
    let steps = send(&mut opened(&files), ListSteps {}, &Options::default(), &[]).unwrap();
    assert_eq!(steps.len(), 6);
    assert_eq!(steps, report_with(files, |_| {}).summary().steps);
}

#[test]
fn a_summary_leaves_the_list_of_steps_out() {
    let report = report_with(files(2, Format::Text), |_| {});
    assert_eq!((report.step_list.len(), report.summary().step_list.len()), (3, 0));
}

#[test]
fn the_timeline_opens_on_the_selection() {
    let mut job = Job::new(1);
    for _ in 0..4 {
        let forward = Kernel::matmul(512, 512, 512, 1000.0);
        job.step()
            .each(|rank| rank.within(slowstep_simulator::Call::op("forward"), |rank| rank.run(&forward)));
        job.each(|rank| rank.run(&Kernel::vector("Add", 9000.0)));
    }
    let files = in_memory(job.files(Format::Kineto));
    let ids = report_with(files.clone(), |_| {}).coverage.steps;
    let mut session = opened(&files);
    let mut opens_on = |options: Options| {
        let query = TimelineQuery::default();
        let (from, to) = send(&mut session, DrawTimeline { query }, &options, &[]).unwrap().range_us;
        [from, to].map(|us| (us / 1000.0).round() as i32)
    };
    assert_eq!(opens_on(Options::default()), [0, 40]);
    assert_eq!(opens_on(options(|options| options.step = Some(ids[3]))), [30, 40]);
    assert_eq!(opens_on(options(|options| options.steps = Some(format!("{}-{}", ids[1], ids[2])))), [10, 30]);
    assert_eq!(opens_on(options(|options| options.range = Some("forward#2".into()))), [20, 21]);
    assert_eq!(opens_on(options(|options| options.time_us = Some((5000.0, 17_000.0)))), [5, 17]);
}

fn compared(session: &mut Session, other: &[InputFile], options: &Options) -> Result<Comparison, Error> {
    send(session, OpenOther { lazy: false }, options, other)?;
    send(session, Compare { sides: Sides::OtherThenOpen }, options, &[])
}

#[test]
fn the_other_run_takes_the_chosen_rank_only_if_it_can() {
    let mut session = opened(&files(4, Format::Text));
    let device = report_with(files(4, Format::Text), |_| {}).computation.unwrap().devices.pop();
    let chosen = options(|options| (options.rank, options.device) = (Some(2), device));
    let saved = report_with(files(4, Format::Text), |options| options.rank = Some(0));
    let saved = in_memory([("saved.json", serde_json::to_vec(&saved).unwrap())]);
    for (other, rank) in [(files(3, Format::Text), 2), (files(2, Format::Text), 1), (saved, 0)] {
        let comparison = compared(&mut session, &other, &chosen).unwrap();
        assert_eq!((comparison.base.rank, comparison.new.rank), (Some(rank), Some(2)));
    }
}

#[test]
fn chosen_peaks_rate_the_other_run_only_on_the_same_device() {
    let peaks = r#"{"name":"fast","mem_bw_gbps":90000,"max_achievable_tflops":{"matrix_bf16":9000,"matrix_fp16":9000}}"#;
    let chosen = options(|options| options.device_spec = Some(peaks.into()));
    let baseline_costs = |format, options: &Options| {
        let comparison =
            compared(&mut opened(&files(2, Format::Kineto)), &files(2, format), options).unwrap();
        let costs = comparison.findings.into_iter().filter_map(|change| Some((change.rule, change.base_us?)));
        costs.collect::<std::collections::BTreeMap<_, _>>()
    };
    assert_ne!(baseline_costs(Format::Kineto, &chosen), baseline_costs(Format::Kineto, &Options::default()));
    assert_eq!(baseline_costs(Format::Text, &chosen), baseline_costs(Format::Text, &Options::default()));
}

#[test]
fn a_refused_run_leaves_the_earlier_one_to_compare_with() {
    let (mut session, options) = (opened(&files(2, Format::Text)), Options::default());
    let first = compared(&mut session, &in_memory(job(2, 1800.0).files(Format::Text)), &options).unwrap();
    assert!(first.span_delta_us.unwrap() < -800.0);
    assert!(compared(&mut session, &in_memory([("paper.pdf", "%PDF-1.7")]), &options).is_err());
    assert_eq!(send(&mut session, Compare { sides: Sides::OtherThenOpen }, &options, &[]).unwrap(), first);
}

/// Each rank's folder, in order.
fn by_rank(mut files: Vec<InputFile>) -> Vec<Vec<InputFile>> {
    files.sort_by(|a, b| a.path().cmp(b.path()));
    let folder = |file: &InputFile| file.path().split_once("_ascend_pt").unwrap().0.to_owned();
    files.chunk_by(|a, b| folder(a) == folder(b)).map(<[_]>::to_vec).collect()
}

/// As a file chooser gives them.
fn loose(files: &[InputFile]) -> Vec<InputFile> {
    files.iter().map(|file| file.with_path(file.path().rsplit('/').next().unwrap())).collect()
}

/// `ASCEND_PROFILER_OUTPUT` alone, where a text export does not state its rank.
fn output_folder(files: &[InputFile]) -> Vec<InputFile> {
    let inside =
        |file: &InputFile| Some(file.with_path(&file.path()[file.path().find("ASCEND_PROFILER_OUTPUT")?..]));
    files.iter().filter_map(inside).collect()
}

/// Adds as the page does. There must be one question for each of `replies`.
fn add(open: &[InputFile], added: &[InputFile], replies: &[Membership]) -> Vec<InputFile> {
    let (mut session, mut replies) = (opened(open), replies.iter().copied());
    let mut request = PlaceFiles { added: None, open: None };
    loop {
        match send(&mut session, request.clone(), &Options::default(), added).unwrap() {
            Placement::Ask(question) => {
                let reply = Some(replies.next().unwrap_or_else(|| panic!("{question:?}")));
                *(if question.about_open { &mut request.open } else { &mut request.added }) = reply;
            }
            Placement::Paths { open_prefix, added: paths } => {
                assert_eq!(replies.next(), None, "it did not ask");
                let open = open.iter().map(|file| file.with_path(format!("{open_prefix}{}", file.path())));
                let added = added.iter().zip(paths).filter_map(|(file, path)| Some(file.with_path(path?)));
                return open.chain(added).collect();
            }
        }
    }
}

fn report(files: &[InputFile]) -> Report {
    report_with(files.to_vec(), |_| {})
}

#[track_caller]
fn assert_same_job(files: &[InputFile], at_once: &[InputFile]) {
    let story = |report: Report| {
        let findings: Vec<_> =
            report.findings.into_iter().map(|one| (one.rule, one.ranks, one.impact_us)).collect();
        let times: Vec<_> = report.ranks.into_iter().map(|row| (row.rank, row.times)).collect();
        (report.coverage.captures.len(), times, findings, report.computation.map(|kernels| kernels.kernel_us))
    };
    assert_eq!(story(report(files)), story(report(at_once)));
}

#[test]
fn loose_files_that_state_their_rank_give_the_report_of_all_ranks_at_once() {
    for format in [Format::Text, Format::Db] {
        let ranks = by_rank(files(3, format));
        for first in [ranks[0].clone(), loose(&ranks[0])] {
            let all = add(&add(&first, &loose(&ranks[2]), &[]), &loose(&ranks[1]), &[]);
            assert_same_job(&all, &ranks.concat());
        }
    }
}

#[test]
fn real_ranks_added_one_at_a_time_keep_their_own_data() {
    let ranks = by_rank(
        on_disk(real!("ascend/llm-pp2-dp2"))
            .into_iter()
            .filter(|file| file.path().contains("_ascend_pt"))
            .collect(),
    );
    let all = add(&add(&ranks[0], &loose(&ranks[1]), &[]), &loose(&ranks[2]), &[]);
    assert_same_job(&all, &ranks[..3].concat());
}

#[test]
fn files_that_do_not_state_their_rank_are_asked_about() {
    let ranks = by_rank(files(3, Format::Text));
    let numbered = |rank: usize| -> Vec<_> {
        output_folder(&ranks[rank])
            .iter()
            .map(|file| file.with_path(format!("rank{rank}/{}", file.path())))
            .collect()
    };
    for chosen in [output_folder, |files: &[InputFile]| loose(&output_folder(files))] {
        let two = add(&chosen(&ranks[1]), &chosen(&ranks[2]), &[Membership::Rank(2), Membership::Rank(1)]);
        let all = add(&two, &chosen(&ranks[0]), &[Membership::Rank(0)]);
        assert_same_job(&all, &[numbered(0), numbered(1), numbered(2)].concat());

        let apart = report(&add(&ranks[0], &chosen(&ranks[1]), &[Membership::OtherCapture])).coverage;
        assert_eq!((apart.captures.len(), apart.ranks), (2, vec![0]));
    }
}

#[test]
fn a_missing_file_completes_the_rank_that_the_user_names() {
    let is_kernels = |file: &InputFile| file.path().ends_with("kernel_details.csv");
    let mut ranks = by_rank(files(3, Format::TextNoTrace));
    let whole = ranks.concat();
    let kernels: Vec<_> = ranks[2].extract_if(.., |file| is_kernels(file)).collect();
    assert_same_job(&add(&ranks.concat(), &loose(&kernels), &[Membership::Rank(2)]), &whole);
    // Rank 1 has its own, so these are not mixed into it.
    let again = add(&ranks.concat(), &loose(&kernels), &[Membership::Rank(1)]);
    assert_eq!(report(&again).coverage.captures.len(), 2);
}

#[test]
fn in_a_job_of_one_device_nothing_is_asked() {
    let mut job = Job::new(1);
    job.step().each(|rank| rank.run(&Kernel::matmul(512, 512, 512, 900.0)));
    let whole = loose(&output_folder(&in_memory(job.files(Format::TextNoTrace))));
    let (kernels, rest): (Vec<_>, Vec<_>) =
        whole.iter().cloned().partition(|file| file.path() == "kernel_details.csv");
    assert_eq!(report(&add(&kernels, &rest, &[])), report(&whole));
}

#[test]
fn files_of_one_path_are_the_same_only_by_content() {
    for format in [Format::Db, Format::Kineto] {
        let all = files(2, format);
        assert_eq!(add(&all, &all, &[]).len(), all.len());
    }
    let in_run = |files: &[InputFile]| -> Vec<_> {
        files
            .iter()
            .map(|file| file.with_path(format!("run/{}", file.path().split_once('/').unwrap().1)))
            .collect()
    };
    let ranks = by_rank(files(3, Format::Db));
    let all = add(&add(&in_run(&ranks[0]), &in_run(&ranks[1]), &[]), &in_run(&ranks[2]), &[]);
    assert_same_job(&all, &ranks.concat());

    let traces = files(3, Format::Kineto);
    let renamed = |rank: usize| [traces[rank].with_path("trace.json")];
    assert_same_job(&add(&add(&renamed(0), &renamed(1), &[]), &renamed(2), &[]), &traces);
}

#[test]
fn an_addition_of_no_use_is_refused_by_name() {
    let request = PlaceFiles { added: None, open: None };
    let added = in_memory([("paper.pdf", "%PDF-1.7")]);
    let error = send(&mut opened(&files(2, Format::Text)), request, &Options::default(), &added).unwrap_err();
    assert_eq!((&*error.message.key, &*error.files[0].path), ("session.nothing-to-add", "paper.pdf"));
}
