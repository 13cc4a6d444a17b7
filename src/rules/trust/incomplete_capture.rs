//! `incomplete-capture`: ranks, steps or kernels that should be in the input are not.

use super::{EVERYTHING, Flaw, Gravity, lost_work, of_examined, report, summaries, unread_work};
use crate::analysis::digest::Digest;
use crate::model::Usage;
use crate::rules::prelude::*;
use crate::rules::wording::for_profiler;

pub(crate) static RULE: Rule = Rule::per_job("incomplete-capture", Family::Trust, check);

fn check(job: &Job, _: &Claims) -> RuleResult {
    let target =
        job.target_id().ok_or_else(|| NoFinding::MissingData(text!("incomplete-capture.pending")))?;
    let mut flaws = of_examined(job, |facts| flaws(job, facts), |kept| &kept.incomplete);
    flaws.extend(missing_tables(job));
    let of_job = [
        no_device_data(job, target),
        damaged_file(job),
        ranks_without_steps(job),
        ranks_without_kernels(job),
        missing_ranks(job),
    ];
    flaws.extend(of_job.into_iter().flatten());
    report(RULE.name, job, target, flaws)
}

pub(super) fn flaws(job: &Job, facts: &RankFacts) -> Vec<Flaw> {
    [lost_work::flaws(job, facts), summaries::shortfalls(facts), unread_work::flaws(facts)].concat()
}

fn is_silent(digest: &Digest) -> bool {
    digest.steps.is_empty() && !digest.origins.keys().any(|part| part.is_device_work())
}

/// What the rest of a damaged file held is unknown.
fn no_device_data(job: &Job, target: RankId) -> Option<Flaw> {
    let mut files = job.digests.iter().flat_map(|digest| &digest.files).chain(&job.cut_files);
    let silent = job.digests.iter().all(|digest| is_silent(digest) && !digest.is_memory_alone())
        && files.all(|file| file.usage < Usage::Partial);
    let evidence = Evidence::new(text!("incomplete-capture.kernels"), 0_usize)
        .against(for_profiler("need.operators", job.profiler()))
        .with_origin(job.digest(target)?.origins.get(&Part::HostCalls));
    let flaw =
        Flaw::new(Gravity::NoDeviceData, text!("incomplete-capture.no-device-data"), evidence, EVERYTHING);
    silent.then_some(Flaw { is_told: true, ..flaw })
}

fn missing_tables<'a>(job: &'a Job) -> impl Iterator<Item = Flaw> + 'a {
    let kinds = ["missing-tasks", "missing-kernels", "missing-collectives", "missing-names"];
    kinds.into_iter().filter_map(|kind| {
        let lacking = job.digests.iter().filter(|digest| digest.repairs.count(kind) > 0);
        let ranks: Vec<RankId> = lacking.map(|digest| digest.id).collect();
        ranks.first()?;
        let evidence = Evidence::new(text!("incomplete-capture.ranks"), Value::Ranks(ranks.clone()));
        let summary = text!(format!("incomplete-capture.{kind}"));
        Some(Flaw { ranks, ..Flaw::new(Gravity::MissingTable, summary, evidence, EVERYTHING).faking_idle() })
    })
}

fn damaged_file(job: &Job) -> Option<Flaw> {
    let damaged = job.digests.iter().flat_map(|digest| {
        let files = digest.files.iter().filter(|file| file.usage == Usage::Partial);
        files.map(|file| {
            let supplied = |part| digest.origins.get(&part).is_some_and(|origin| origin.path == file.path);
            let doubts: &[Family] = match [Part::Kernels, Part::Collectives, Part::HostCalls].map(supplied) {
                [true, ..] => EVERYTHING,
                // A GPU trace has its device events last.
                _ if is_silent(digest) => EVERYTHING,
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
    let gravity = if doubts == EVERYTHING { Gravity::CutRecording } else { Gravity::LostDetail };
    Some(Flaw { is_told: true, ..Flaw::new(gravity, summary, evidence, doubts) })
}

/// The ranks that lack something, if others have it.
fn lacking(job: &Job, has: fn(&Digest) -> Option<bool>) -> Option<Value> {
    let ranks = job.digests.iter().filter(|digest| has(digest) == Some(false));
    let ranks: Vec<RankId> = ranks.map(|digest| digest.id).collect();
    (!ranks.is_empty() && job.digests.iter().any(|digest| has(digest) == Some(true)))
        .then_some(Value::Ranks(ranks))
}

fn rank_flaw(gravity: Gravity, key: &str, ranks: Value, doubts: &'static [Family]) -> Flaw {
    let evidence = Evidence::new(text!("incomplete-capture.ranks"), ranks.clone());
    Flaw::new(gravity, text!(key, ranks = ranks), evidence, doubts)
}

/// Idle workers of an inference server run without marking steps, and are neither fast nor slow.
fn ranks_without_steps(job: &Job) -> Option<Flaw> {
    let ranks = lacking(job, |digest| digest.steps.last().map(|step| step.id.is_some()))?;
    Some(rank_flaw(
        Gravity::PartialRanks,
        "incomplete-capture.ranks-without-steps",
        ranks,
        &[Family::Waiting],
    ))
}

fn ranks_without_kernels(job: &Job) -> Option<Flaw> {
    let ranks = lacking(job, |digest| {
        (!digest.files.is_empty() || digest.events_unread)
            .then_some(digest.kernel_time.is_some() || digest.events_unread)
    })?;
    Some(rank_flaw(Gravity::PartialRanks, "incomplete-capture.ranks-without-kernels", ranks, &[]))
}

fn missing_ranks(job: &Job) -> Option<Flaw> {
    let ranks = job.cluster.missing.clone();
    (!ranks.is_empty()).then(|| {
        rank_flaw(Gravity::MissingRanks, "incomplete-capture.missing-ranks", Value::Ranks(ranks), &[])
    })
}
