//! What the page asks for beyond the report: progress, pages of operators and the timeline.

use std::sync::{Arc, Mutex};

use slowstep::report::Report;
use slowstep::{
    Analysis, Bar, BarKind, EventKey, Observer, OperatorGrouping, OperatorQuery, OperatorSort, Options,
    Progress, RankTimeline, TimelineQuery,
};
use slowstep_simulator::{Collective, Format, Job, Kernel};

use crate::support::{assert_close, in_memory};

/// Rank 1 is 5 ms late, on a host whose clock is 70 ms ahead.
fn job() -> Job {
    let mut job = Job::new(2).ranks_per_host(1);
    let all = job.group("dp", 0..2);
    job.rank(1).clock_offset_us(70_000.0);
    job.step().each(|rank| rank.repeat(2000, &Kernel::vector("Add", 2.0).shapes("8;8", "8")));
    job.each(|rank| rank.run(&Kernel::vector("Add", 30.0).shapes("64;64", "64")));
    job.each(|rank| rank.run(&Kernel::matmul(512, 512, 512, 900.0).stack(&["net.py(7): forward"])));
    job.rank(1).idle(5000.0);
    job.collective(&Collective::all_reduce(&all, 1 << 22));
    job
}

fn opened() -> Analysis {
    Analysis::open(in_memory(job().files(Format::Db)), &Options::default()).unwrap()
}

fn view(change: impl FnOnce(&mut TimelineQuery)) -> TimelineQuery {
    let mut query = TimelineQuery::default();
    (query.ranks, query.pixels) = (vec![0, 1], 200);
    change(&mut query);
    query
}

fn bars(rank: &RankTimeline, kind: BarKind) -> Vec<&Bar> {
    rank.lanes.iter().flat_map(|lane| &lane.bars).filter(|bar| bar.kind == kind).collect()
}

#[test]
fn a_lane_is_summarised_to_the_pixel_and_loses_no_event() {
    let timeline = opened().timeline(&view(|_| {})).unwrap();
    let kernels = bars(&timeline.ranks[0], BarKind::Kernel);
    assert!(kernels.len() <= 200, "{}", kernels.len());
    assert_eq!(kernels.iter().map(|bar| bar.count).sum::<u32>(), 2002);
}

#[test]
fn zooming_in_gives_only_the_visible_events_each_by_name() {
    let mut analysis = opened();
    let start = analysis.timeline(&view(|_| {})).unwrap().ranks[0].shift_us + 100.5;
    let timeline = analysis.timeline(&view(|query| query.range_us = Some((start, start + 9.0)))).unwrap();
    let kernels = bars(&timeline.ranks[0], BarKind::Kernel);
    assert_eq!(kernels.len(), 5);
    assert!(kernels.iter().all(|bar| bar.count == 1 && bar.name.as_ref().unwrap().contains("Add")));
}

#[test]
fn clocks_are_aligned_so_that_a_collective_ends_together_and_the_late_rank_starts_late() {
    let timeline = opened().timeline(&view(|_| {})).unwrap();
    let [waiting, late] = [0, 1].map(|at| bars(&timeline.ranks[at], BarKind::Collective)[0]);
    assert_close(late.end_us, waiting.end_us, 50.0);
    assert_close(late.start_us - waiting.start_us, 5000.0, 50.0);
}

#[test]
fn a_search_leads_to_an_event_with_its_launch_arrow_and_stack() {
    let mut analysis = opened();
    let query = view(|query| (query.ranks, query.search) = (vec![0], "matmul".into()));
    let timeline = analysis.timeline(&query).unwrap();
    assert_eq!(bars(&timeline.ranks[0], BarKind::Kernel).iter().filter(|bar| bar.matched).count(), 1);
    let last = analysis.timeline_search(&query, 0).unwrap().total - 1;
    let kernel = analysis.timeline_search(&query, last).unwrap().found.unwrap();
    let detail = analysis.timeline_event(kernel.key).unwrap();
    assert_close(kernel.end_us - kernel.start_us, 900.0, 0.01);
    assert!(detail.fields.last().unwrap().1.format(Default::default()).contains("net.py(7): forward"));
    let (launch, launched) = detail.arrows[0];
    assert_eq!(launched, kernel);
    assert_eq!(analysis.timeline_event(launch.key).unwrap().arrows, [(launch, kernel)]);
    assert_eq!(analysis.timeline_event(EventKey { index: u32::MAX, ..kernel.key }), None);
}

#[test]
fn operators_are_grouped_filtered_sorted_and_paged() {
    let analysis = opened();
    let mut query = OperatorQuery::default();
    (query.by, query.limit, query.filter) = (OperatorGrouping::Name, 10, "ADD".into());
    let page = analysis.operators(&query);
    assert_eq!((page.total, page.groups[0].count, page.groups[0].total_us), (1, 2001, 4030.0));
    (query.by, query.filter, query.sort, query.offset, query.limit) =
        (OperatorGrouping::Shape, String::new(), OperatorSort::Mean, 1, 1);
    let page = analysis.operators(&query);
    assert_eq!((page.total, page.rows.len(), page.rows[0].mean_us), (3, 1, 30.0));
}

#[derive(Default)]
struct Diary(Mutex<(Vec<Progress>, Vec<Report>)>);

impl Observer for Diary {
    fn progress(&self, progress: Progress) {
        self.0.lock().unwrap().0.push(progress);
    }

    fn revision(&self, report: &Report) {
        self.0.lock().unwrap().1.push(report.clone());
    }
}

#[test]
fn the_breakdown_is_published_before_any_kernel_is_read() {
    let diary = Arc::new(Diary::default());
    let analysis =
        Analysis::open_observed(in_memory(job().files(Format::Db)), &Options::default(), diary.clone())
            .unwrap();
    let (progress, revisions) = &*diary.0.lock().unwrap();
    assert!(
        progress.iter().all(|at| at.done_bytes <= at.total_bytes)
            && progress.iter().any(|at| at.done_bytes > 0)
    );
    assert!(revisions[0].computation.is_none() && analysis.report().computation.is_some());
    assert_eq!(revisions[0].ranks.len(), 2);
    assert_eq!(analysis.report(), opened().report());
}

#[test]
fn progress_goes_on_through_the_ranks_of_one_file() {
    let mut job = Job::new(4);
    job.step().each(|rank| rank.repeat(100, &Kernel::vector("Add", 20.0)));
    let (files, diary) = (in_memory(job.files(Format::Nsight)), Arc::new(Diary::default()));
    let [file] = &files[..] else { panic!("one host writes one export") };
    let quarter = file.size() / 4;
    Analysis::open_observed(files, &Options::default(), diary.clone()).unwrap();
    let (progress, _) = &*diary.0.lock().unwrap();
    let of_others =
        progress.iter().filter(|at| at.total_bytes == 3 * quarter).map(|at| at.done_bytes / quarter);
    assert_eq!(Vec::from_iter(of_others.take(4)), [0, 1, 2, 3]);
}
