//! `incomplete-capture`: ranks, steps or kernels that should be in the input are not.

use super::{DEVICE_WORK, EVERYTHING, Flaw, report};
use crate::analysis::digest::Digest;
use crate::model::{CallKind, StepId, Usage};
use crate::rules::prelude::*;
use crate::rules::wording::for_profiler;

pub(crate) static RULE: Rule = Rule::per_job("incomplete-capture", Family::Trust, check);

/// The kernels should account for this much of the computing time that the profiler states.
const LEAST_LISTED: f64 = 0.8;
/// One kernel can have two launch calls, one inside the other, but not more.
const MOST_LAUNCHES_PER_TASK: usize = 3;
/// Launches whose tasks the end of the capture cut off.
const UNFINISHED_LAUNCHES: usize = 10;
/// Unrecorded replays matter from one graph launch in this many.
const MANY_REPLAYS: usize = 10;

fn check(job: &Job, _: &Claims) -> RuleResult {
    let target = job.target().ok_or_else(|| NoFinding::MissingData(text!("incomplete-capture.pending")))?;
    let flaws = [
        no_device_data(job, target),
        empty_steps(job, target),
        lost_launches(target),
        trace_without_tasks(target),
        missing_kernel_rows(target),
        damaged_file(job),
        ranks_without_steps(job),
        ranks_without_kernels(job),
        missing_ranks(job),
    ];
    report(RULE.name, target, flaws.into_iter().flatten().collect())
}

fn no_device_data(job: &Job, target: &RankFacts) -> Option<Flaw> {
    let measured = |digest: &Digest| digest.origins.keys().any(|part| part.is_device_work());

    let evidence = Evidence::new(text!("incomplete-capture.kernels"), 0_usize)
        .against(for_profiler("need.operators", job.profiler()))
        .citing(&target.rank, Part::HostCalls);
    let silent = job.digests.iter().all(|digest| digest.steps.is_empty() && !measured(digest));
    silent.then(|| Flaw::new(text!("incomplete-capture.no-device-data"), evidence, EVERYTHING))
}

/// The last step is often cut off by the end of the capture, so one empty step at an edge is normal.
fn empty_steps(job: &Job, target: &RankFacts) -> Option<Flaw> {
    let rank = &target.rank;
    let steps = &job.digest(rank.id)?.steps;
    let worked: Vec<StepId> = steps.iter().filter_map(|step| step.id).collect();
    let (first, last) = (*worked.first()?, *worked.last()?);
    let empty: Vec<StepId> =
        rank.steps.keys().copied().filter(|id| worked.binary_search(id).is_err()).collect();
    let count = empty.len().max(rank.repairs.count("empty-step") as usize);
    let inside = empty.iter().any(|id| (first..last).contains(id));
    let mostly = count >= 2 && count >= worked.len();
    let summary = text!("incomplete-capture.empty-steps", empty = count, steps = count + worked.len());
    let evidence = Evidence::new(text!("incomplete-capture.steps-with-work"), Value::Ranks(worked))
        .citing(rank, Part::Kernels);
    (inside || mostly)
        .then(|| Flaw::new(summary, evidence, if mostly { EVERYTHING } else { &[] }).faking_idle())
}

fn lost_launches(target: &RankFacts) -> Option<Flaw> {
    let rank = &target.rank;
    let count = |wanted| rank.host.kind.iter().filter(|&&kind| kind == wanted).count();
    let tasks = rank.kernels.len() + rank.copies.len() + rank.communication.collectives.len();
    let (replays, graphs) = (rank.repairs.count("unrecorded-replay") as usize, count(CallKind::GraphLaunch));
    let (summary, launches) = if replays > 0 && replays * MANY_REPLAYS >= graphs {
        (text!("incomplete-capture.replays", lost = replays, launches = graphs), graphs)
    } else {
        let launches = count(CallKind::Launch);
        let lost = !rank.kernels.is_empty()
            && launches > UNFINISHED_LAUNCHES + tasks.saturating_mul(MOST_LAUNCHES_PER_TASK);
        let summary = text!("incomplete-capture.lost-kernels", launches = launches, tasks = tasks);
        lost.then_some((summary, launches))?
    };
    let evidence =
        Evidence::new(text!("incomplete-capture.launches"), launches).citing(rank, Part::HostCalls);
    Some(Flaw::new(summary, evidence, DEVICE_WORK).faking_idle())
}

/// The profiler derives a trace's summary from its device tasks, so one that lacks them was cut down.
fn trace_without_tasks(target: &RankFacts) -> Option<Flaw> {
    let evidence =
        Evidence::new(text!("incomplete-capture.kernels"), 0_usize).citing(&target.rank, Part::StepTotals);
    let cut = target.rank.repairs.count("summary-track-only") > 0;
    cut.then(|| Flaw::new(text!("incomplete-capture.no-tasks"), evidence, EVERYTHING).faking_idle())
}

fn missing_kernel_rows(target: &RankFacts) -> Option<Flaw> {
    let rank = &target.rank;
    let rows = rank.repairs.count("kernel-excerpt");
    if rows > 0 {
        let evidence = Evidence::new(text!("incomplete-capture.kernels"), rows);
        return Some(Flaw::new(text!("incomplete-capture.excerpt"), evidence, &[]));
    }
    let stated = target.breakdown?.computing;
    let listed = target.kernel_time();
    let evidence = Evidence::new(text!("incomplete-capture.listed"), Value::nanos(listed))
        .against(text!("trust.stated-computing", time = Value::nanos(stated)))
        .citing(rank, Part::Kernels);
    let summary = text!("incomplete-capture.missing-rows", share = Value::share(listed, stated));
    let short = !rank.kernels.is_empty() && (listed as f64) < stated as f64 * LEAST_LISTED;
    short.then(|| Flaw::new(summary, evidence, &[Family::Computation]))
}

fn damaged_file(job: &Job) -> Option<Flaw> {
    let damaged = job.digests.iter().flat_map(|digest| {
        let files = digest.files.iter().filter(|file| file.usage == Usage::Partial);
        files.map(|file| {
            let supplied = |part| digest.origins.get(&part).is_some_and(|origin| origin.path == file.path);
            let doubts: &[Family] = match [Part::Kernels, Part::Collectives, Part::HostCalls].map(supplied) {
                [true, ..] => EVERYTHING,
                [_, true, _] => &[Family::Waiting, Family::Transfer],
                [.., true] => &[Family::Host],
                _ => &[],
            };
            (doubts, file)
        })
    });
    // What a cut archive or summary lacks may be any rank's, so comparisons between ranks suffer.
    let job_wide = job.cut_files.iter().map(|file| (&[Family::Waiting][..], file));
    let (doubts, file) = job_wide.chain(damaged).rev().max_by_key(|(doubts, _)| doubts.len())?;
    let key = if file.past_limit { "incomplete-capture.past-limit" } else { "incomplete-capture.damaged" };
    let summary = text!(key, file = Value::path(&file.path));
    let evidence = Evidence::new(text!("incomplete-capture.damage"), file.note.clone());
    Some(Flaw { is_lost_file: true, ..Flaw::new(summary, evidence, doubts) })
}

/// The ranks that lack something, if others have it.
fn lacking(job: &Job, has: fn(&Digest) -> Option<bool>) -> Option<Value> {
    let ranks = job.digests.iter().filter(|digest| has(digest) == Some(false));
    let ranks: Vec<RankId> = ranks.map(|digest| digest.id).collect();
    (!ranks.is_empty() && job.digests.iter().any(|digest| has(digest) == Some(true)))
        .then_some(Value::Ranks(ranks))
}

fn rank_flaw(key: &str, ranks: Value, doubts: &'static [Family]) -> Flaw {
    let evidence = Evidence::new(text!("incomplete-capture.ranks"), ranks.clone());
    Flaw::new(text!(key, ranks = ranks), evidence, doubts)
}

/// Idle workers of an inference server run without marking steps, and are neither fast nor slow.
fn ranks_without_steps(job: &Job) -> Option<Flaw> {
    let ranks = lacking(job, |digest| digest.steps.last().map(|step| step.id.is_some()))?;
    Some(rank_flaw("incomplete-capture.ranks-without-steps", ranks, &[Family::Waiting]))
}

fn ranks_without_kernels(job: &Job) -> Option<Flaw> {
    let ranks = lacking(job, |digest| {
        (!digest.files.is_empty() || digest.events_unread)
            .then_some(digest.kernel_time.is_some() || digest.events_unread)
    })?;
    Some(rank_flaw("incomplete-capture.ranks-without-kernels", ranks, &[]))
}

fn missing_ranks(job: &Job) -> Option<Flaw> {
    let ranks = job.cluster.missing.clone();
    (!ranks.is_empty()).then(|| rank_flaw("incomplete-capture.missing-ranks", Value::Ranks(ranks), &[]))
}
