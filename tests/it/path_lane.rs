//! The critical path as a lane of the timeline.

use slowstep::report::PathPart;
use slowstep::{Analysis, Bar, BarKind, EventKey, Options, RankTimeline, Timeline, TimelineQuery};
use slowstep_simulator::{Format, Sample};

use crate::gpu::trace::Trace;
use crate::support::{assert_close, in_memory};

/// In each of two steps, rank 2 stalls in its data loader.
fn late_rank() -> Analysis {
    let job = Sample::LateRank.scenario().run().job;
    Analysis::open(in_memory(job.files(Format::Db)), &Options::default()).unwrap()
}

/// The lane has what the report's critical path has, over `steps` steps.
#[track_caller]
fn assert_has_the_work(rank: &RankTimeline, analysis: &Analysis, steps: f64) {
    let path = analysis.report().what_if.as_ref().unwrap().critical_path;
    for (part, us) in [(PathPart::Host, path.host_us), (PathPart::Compute, path.compute_us)] {
        assert!(us > 50_000.0, "{path:?}");
        assert_close(time(rank, part), steps * us, 0.03 * steps * us);
    }
}

fn drawn(analysis: &mut Analysis, range_us: Option<(f64, f64)>) -> Timeline {
    let mut query = TimelineQuery::default();
    (query.ranks, query.pixels, query.range_us) = (vec![0, 2], 1000, range_us);
    analysis.timeline(&query).unwrap()
}

fn path(rank: &RankTimeline) -> &[Bar] {
    let lane = rank.lanes.last().unwrap();
    assert_eq!(lane.label.as_ref().unwrap().text, "Critical path");
    assert!(lane.bars.iter().all(|bar| bar.kind == BarKind::Path && bar.part.is_some()));
    &lane.bars
}

fn time(rank: &RankTimeline, part: PathPart) -> f64 {
    path(rank).iter().filter(|bar| bar.part == Some(part)).map(|bar| bar.end_us - bar.start_us).sum()
}

#[test]
fn the_path_lies_on_the_late_rank_and_over_its_kernels() {
    let mut analysis = late_rank();
    let timeline = drawn(&mut analysis, None);
    let [waiting, late] = &timeline.ranks[..] else { panic!() };
    assert_close(time(waiting, PathPart::Compute) + time(waiting, PathPart::Host), 0.0, 5000.0);
    assert_has_the_work(late, &analysis, 2.0);

    let stretch =
        path(late).iter().find(|bar| bar.part == Some(PathPart::Compute) && bar.name.is_some()).unwrap();
    let mut kernels = late.lanes.iter().flat_map(|lane| &lane.bars).filter(|bar| bar.kind == BarKind::Kernel);
    assert!(kernels.any(|kernel| (kernel.end_us - stretch.end_us).abs() < 5.0));
    let key = EventKey { rank: 2, lane: late.lanes.len() as u32 - 1, index: stretch.index };
    assert_eq!(analysis.timeline_event(key).unwrap().name, "Compute, on the critical path");
}

#[test]
fn the_path_follows_the_selection_and_the_other_lanes_stay() {
    let mut analysis = late_rank();
    let whole = drawn(&mut analysis, None);
    let mut options = Options::default();
    options.step = analysis.report().coverage.steps.last().copied();
    analysis.select(&options).unwrap();
    let last = drawn(&mut analysis, Some(whole.range_us));
    assert_has_the_work(&last.ranks[1], &analysis, 1.0);
    let others = |timeline: &Timeline| timeline.ranks[1].lanes.split_last().unwrap().1.to_vec();
    assert_eq!(others(&last), others(&whole));
}

#[test]
fn a_step_time_does_not_move_where_the_timeline_opens() {
    let mut analysis = late_rank();
    let before = drawn(&mut analysis, None);
    let mut options = Options::default();
    options.step_time_us = Some(150_000.0);
    analysis.select(&options).unwrap();
    assert_eq!(drawn(&mut analysis, None), before);
}

#[test]
fn a_hundred_thousand_stretches_are_a_few_bars_in_the_colour_of_the_part_that_leads() {
    const KERNELS: u32 = 50_001;
    let mut trace = Trace::new();
    trace.step(1, 0.0, 30.0 + 20.0 * f64::from(KERNELS)).launch("cudaGraphLaunch", 1.0, 5.0);
    for at in 0..KERNELS {
        trace.kernel("some_kernel", 10.0 + 20.0 * f64::from(at), 18.0);
    }
    let mut analysis =
        Analysis::open(in_memory([("trace.json", trace.json())]), &Options::default()).unwrap();
    let timeline = drawn(&mut analysis, None);
    let bars = path(&timeline.ranks[0]);
    assert!(bars.iter().map(|bar| bar.count).sum::<u32>() > 100_000 && bars.len() < 10, "{bars:?}");
    assert!(bars.iter().filter(|bar| bar.count > 10).all(|bar| bar.part == Some(PathPart::Compute)));

    let close = drawn(&mut analysis, Some((2001.0, 2039.0)));
    let parts: Vec<_> = path(&close.ranks[0]).iter().map(|bar| (bar.part.unwrap(), bar.count)).collect();
    assert_eq!(parts, [(PathPart::Compute, 1), (PathPart::Launch, 1)].repeat(2));
}
