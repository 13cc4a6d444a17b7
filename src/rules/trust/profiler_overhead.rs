//! `profiler-overhead`: the profiler itself made the step much slower, or its options slowed a host that looks too slow.

use crate::model::CallKind;
use crate::rules::host::host_bound;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job("profiler-overhead", Family::Trust, check).local();

/// A host that costs less of the step than this is not worth a second capture.
const LEAST_SHARE: f64 = 0.1;
/// A profiler that makes the step this many times as long is worth a word.
const MUCH_SLOWER: f64 = 1.25;
/// Reading counters shows when more than one kernel of this many is slow to start.
const MANY_DELAYED: usize = 4;

fn check(job: &Job, claims: &Claims) -> RuleResult {
    let unknown = || NoFinding::MissingData(text!("profiler-overhead.unknown"));
    let target = job.target().ok_or_else(unknown)?;
    let rank = &target.rank;
    let recording = rank.setup.recording;
    let frames = rank.host.kind.iter().filter(|&&kind| kind == CallKind::PythonFrame).count();
    let (stacks, memory) = (frames > 0 || recording.stacks == Some(true), recording.memory == Some(true));
    let caches = recording.cache_counters == Some(true);
    // Stalls that happen once are shown as such, and say nothing about the rest.
    let unprofiled = claims.unprofiled.filter(|steps| steps.share * MUCH_SLOWER <= 1.0 - steps.one_off);
    let slow_host =
        claims.finding(host_bound::RULE.name).filter(|finding| finding.step_share >= Some(LEAST_SHARE));
    match (unprofiled, stacks || memory || caches) {
        (None, false) if recording.stacks.is_none() && rank.host.is_empty() => return Err(unknown()),
        (None, false) => return Err(NoFinding::Passed(text!("profiler-overhead.light"))),
        (None, true) if slow_host.is_none() => {
            return Err(NoFinding::Passed(text!("profiler-overhead.harmless")));
        }
        _ => {}
    }
    let shapes = recording.shapes == Some(true);
    let options = [("stacks", stacks), ("memory", memory), ("caches", caches), ("shapes", shapes)];
    let options = options.iter().filter(|option| option.1);
    let options: Vec<Text> = options.map(|(name, _)| text!(format!("profiler-overhead.{name}"))).collect();
    let (title, explanation) = match unprofiled {
        Some(steps) => {
            let title =
                text!("profiler-overhead.title-slower", slower = Value::Ratio(1.0 / steps.share - 1.0));
            (
                title,
                text!(if steps.is_given { "profiler-overhead.given" } else { "profiler-overhead.estimated" }),
            )
        }
        None => {
            let time = slow_host.map(|finding| Value::Duration(finding.impact_us));
            (
                text!("profiler-overhead.title", options = options.clone()),
                text!("profiler-overhead.explanation", time = time),
            )
        }
    };
    // It is taken out of every gain, and is no gain itself.
    let mut draft = Draft::job_wide(title, Confidence::Likely, rank.id, 0);
    draft.explanation.push(explanation);
    draft
        .evidence
        .extend((!options.is_empty()).then(|| Evidence::new(text!("profiler-overhead.recorded"), options)));
    let delayed = &target.idle_causes().delayed;
    if caches && delayed.len() > target.kernel_count() / MANY_DELAYED {
        let (count, time) = (delayed.len(), Value::nanos(delayed.total()));
        draft.explanation.push(text!("profiler-overhead.delays", count = count, time = time));
    }
    if frames > 0 {
        draft
            .evidence
            .push(Evidence::new(text!("profiler-overhead.frames"), frames).citing(rank, Part::HostCalls));
    }
    draft
        .experiments
        .extend((stacks || memory || caches).then(|| Experiment::measure("profiler-overhead.again", &[])));
    if !unprofiled.is_some_and(|steps| steps.is_given) {
        draft.experiments.push(Experiment::measure("profiler-overhead.time", &[]));
    }
    Ok(draft)
}
