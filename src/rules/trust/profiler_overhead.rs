//! `profiler-overhead`: the profiler's own options slowed a host that looks too slow.

use crate::model::CallKind;
use crate::rules::host::host_bound;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job("profiler-overhead", Family::Trust, check);

/// A host that costs less of the step than this is not worth a second capture.
const LEAST_SHARE: f64 = 0.1;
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
    if !stacks && !memory && !caches {
        let known = recording.stacks.is_some() || !rank.host.is_empty();
        return Err(if known { NoFinding::Passed(text!("profiler-overhead.light")) } else { unknown() });
    }
    let Some(slow_host) =
        claims.finding(host_bound::RULE.name).filter(|finding| finding.step_share >= Some(LEAST_SHARE))
    else {
        return Err(NoFinding::Passed(text!("profiler-overhead.harmless")));
    };
    let shapes = recording.shapes == Some(true);
    let options = [("stacks", stacks), ("memory", memory), ("caches", caches), ("shapes", shapes)];
    let options = options.iter().filter(|option| option.1);
    let options: Vec<Text> = options.map(|(name, _)| text!(format!("profiler-overhead.{name}"))).collect();
    let title = text!("profiler-overhead.title", options = options.clone());
    // One capture cannot tell how much of the host's time is the profiler's.
    let mut draft = Draft::job_wide(title, Confidence::Likely, rank.id, 0);
    draft
        .explanation
        .push(text!("profiler-overhead.explanation", time = Value::Duration(slow_host.impact_us)));
    draft.evidence.push(Evidence::new(text!("profiler-overhead.recorded"), options));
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
    draft.experiments.push(Experiment::measure("profiler-overhead.again", &[]));
    Ok(draft)
}
