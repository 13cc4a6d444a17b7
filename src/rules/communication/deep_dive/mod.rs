//! The operations examined in depth, each with its verdict.

mod bars;
mod choice;
mod fault_modes;

use std::collections::BTreeMap;

use self::bars::{bars, timing};
use self::choice::Choice;
use super::co_stragglers::AS_LATE;
use super::gate::Assessment;
use super::{OP_TIMES, awaited, cited, share_of, time};
use crate::analysis::communication::overview::GroupOrder;
use crate::analysis::communication::{Awaited, Instance, Record};
use crate::analysis::statistics::us;
use crate::finding::{Candidate, Gate, SelectedOp};
use crate::rules::job::thresholds::{MOST, SLOWER_THAN_LIKE, WAIT_CAUSED, WAITS_TOO, is_reportable};
use crate::rules::prelude::*;
use crate::rules::wording::for_profiler;

/// The judged parts of the report's communication section.
#[derive(Default)]
pub(crate) struct DeepDive {
    pub selection: Vec<Text>,
    pub selected: Vec<SelectedOp>,
    pub candidates: Vec<Candidate>,
    pub next_checks: Vec<Text>,
    /// For each straggler, the most exposed waiting that it causes on one rank, in nanoseconds.
    pub caused_waits: BTreeMap<RankId, f64>,
}

impl DeepDive {
    pub(in crate::rules) fn of(job: &Job) -> Self {
        let places = &GroupOrder::of(&job.cluster);
        let caused =
            job.lateness.stragglers.iter().filter_map(|late| Some((late.who.rank()?, late.loss.cost)));
        let mut section = Self { caused_waits: caused.collect(), ..Self::default() };
        let (cluster, choice) = (&job.cluster, Choice::of(job));
        let longest = |index: &usize| cluster.longest(&cluster.instances[*index]);
        let candidate = |record: &Record| Candidate {
            name: cluster.name(record).to_owned(),
            group: places.of_group(record.group),
            step: record.step,
            max_us: us(record.op.duration),
        };
        section.candidates = choice.candidates.iter().map(longest).map(candidate).collect();
        section.selection = choice.sentences;
        for (index, reason) in choice.chosen {
            let op = selected(job, places, index, reason);
            for check in next_checks(job, index, &op) {
                if section.next_checks.iter().all(|known| known.text != check.text) {
                    section.next_checks.push(check);
                }
            }
            section.selected.push(op);
        }
        section
    }
}

fn selected(job: &Job, places: &GroupOrder, index: usize, reason: Text) -> SelectedOp {
    let cluster = &job.cluster;
    let instance = &cluster.instances[index];
    let (longest, timing, verdict) =
        (cluster.longest(instance), timing(cluster, instance), job.verdict(index));
    let mut op = SelectedOp {
        name: cluster.name(longest).to_owned(),
        op_type: cluster.op_type(longest).to_owned(),
        group: places.of_group(instance.group),
        step: longest.step,
        reason,
        verdict: match verdict {
            Assessment::WaitCaused => Gate::WaitCaused,
            Assessment::SlowTransfer => Gate::RealTransferSlowSuspected,
            Assessment::UnknownSplit | Assessment::UnknownSpeed => Gate::InsufficientEvidence,
            Assessment::Normal => Gate::Normal,
        },
        confidence: None,
        explanation: Vec::new(),
        late_ranks: Vec::new(),
        bars: bars(cluster, instance, &timing, job.selection.rank),
        timing,
        evidence: time_evidence(job, instance),
        faults: Vec::new(),
        mode: Vec::new(),
    };
    let wait_share = share_of(longest.wait.unwrap_or(0.0), longest.op.duration);
    match verdict {
        Assessment::WaitCaused => return with_wait_chain(job, instance, op),
        Assessment::SlowTransfer => {
            op.faults = fault_modes::faults(job, index);
            let surest = op.faults.first().map(|fault| fault.confidence);
            op.confidence = Some(Confidence::likely_if(surest >= Some(Confidence::Likely)));
            op.explanation.push(text!("communication.gate.slow", share = wait_share));
            if op.faults.is_empty() {
                op.explanation
                    .push(text!("communication.gate.no-mode", times = Value::Number(SLOWER_THAN_LIKE)));
            }
        }
        Assessment::Normal => {
            let has_links = cluster.records_of(instance).any(|record| !cluster.traffic(record).is_empty());
            op.confidence = Some(if has_links { Confidence::Measured } else { Confidence::Possible });
            let key = if has_links { "communication.gate.normal" } else { "communication.gate.like-others" };
            op.explanation.push(text!(key, share = wait_share));
        }
        Assessment::UnknownSplit => op.explanation.push(text!("communication.gate.unknown-split")),
        Assessment::UnknownSpeed => {
            op.explanation.push(text!("communication.gate.unknown-speed", share = wait_share))
        }
    }
    op.evidence.extend(fault_modes::transfer_evidence(job, index));
    op.mode = fault_modes::mode(job, index);
    op
}

/// How long the operation took on its longest rank, and how much of that was waiting.
fn time_evidence(job: &Job, instance: &Instance) -> Vec<Evidence> {
    let longest = job.cluster.longest(instance);
    let on_rank = |rank: RankId, parts: &[Part], key: &str, nanos: f64| {
        cited(job, rank, parts, Evidence::new(text!(key, rank = Value::Rank(rank)), time(nanos)))
    };
    let elapsed = on_rank(longest.rank, OP_TIMES, "communication.evidence.elapsed", longest.op.duration);
    let wait = longest.wait.map(|wait| {
        let limit = text!("communication.evidence.wait-limit", share = Value::Ratio(WAIT_CAUSED));
        on_rank(longest.rank, OP_TIMES, "communication.evidence.wait", wait).against(limit)
    });
    let task_waits = [longest].into_iter().chain(job.cluster.records_of(instance)).find_map(|record| {
        let waiting = record.op.tasks.as_ref()?.waiting;
        Some(on_rank(record.rank, &[Part::CommunicationTasks], "communication.evidence.task-waits", waiting))
    });
    let stored = longest.op.stored.as_ref().map(|stored| {
        let wait = Evidence::new(text!("communication.evidence.stored-wait"), Value::nanos(stored.wait));
        cited(job, longest.rank, &[Part::CollectiveSummaries], wait)
    });
    [Some(elapsed), wait, task_waits, stored].into_iter().flatten().collect()
}

fn with_wait_chain(job: &Job, instance: &Instance, mut op: SelectedOp) -> SelectedOp {
    let cluster = &job.cluster;
    let longest = cluster.longest(instance);
    let (who, wait) = (longest.awaited, longest.wait.unwrap_or(0.0));
    let waiters = cluster
        .records_of(instance)
        .filter(|record| record.awaited == who && record.wait >= Some(WAITS_TOO * wait));
    let waiters: Vec<u32> = waiters.map(|record| record.rank).collect();
    let absent = instance.absent_wait.filter(|absent| absent.awaited == who);
    let tasks_agree = || {
        let tasks = cluster.records_of(instance).filter_map(|record| record.op.tasks.as_ref());
        tasks.filter(|tasks| tasks.waiting >= MOST * wait).count()
    };
    let (basis, agree) = match absent {
        // Durations and aligned starts both show it.
        None => ("across-ranks", longest.op.start.is_some()),
        Some(absent) if cluster.records[absent.witness].op.tasks.is_none() => ("by-exclusion", false),
        Some(_) if who == Awaited::Unknown => ("unnamed-task", tasks_agree() > 1),
        Some(_) => ("named-task", tasks_agree() > 1 || longest.op.stored.is_some()),
    };
    op.confidence = Some(Confidence::likely_if(agree));
    op.late_ranks.extend(who.rank());
    if let Some(straggler) = job.lateness.named().find(|straggler| straggler.who == who) {
        let as_late = job.as_late_as(straggler);
        let last = cluster
            .records_of(instance)
            .filter(|record| record.wait.unwrap_or(0.0) <= (1.0 - AS_LATE) * wait);
        op.late_ranks
            .extend(last.map(|record| record.rank).filter(|rank| as_late.binary_search(rank).is_ok()));
        op.late_ranks.sort_unstable();
    }
    let (waiters, name) = (Value::Ranks(waiters), awaited(cluster, who));
    op.explanation.push(text!("communication.gate.wait", waiters = waiters, wait = time(wait), who = name));
    op.explanation.push(text!(format!("communication.gate.{basis}")));
    if cluster.waits_between_stages(longest) {
        op.explanation.push(text!("communication.gate.between-stages"));
    } else if who.rank().is_some_and(|rank| job.lateness.held_up.contains(&rank)) {
        op.explanation.push(text!("communication.gate.messenger", who = awaited(cluster, who)));
    }
    op
}

fn next_checks(job: &Job, index: usize, op: &SelectedOp) -> Vec<Text> {
    let cluster = &job.cluster;
    let longest = cluster.longest(&cluster.instances[index]);

    let who = awaited(cluster, longest.awaited);
    let check = match (job.verdict(index), longest.awaited) {
        (Assessment::WaitCaused, Awaited::Rank(rank)) if cluster.rank(rank).is_some() => {
            let is_straggler = job.lateness.named().any(|straggler| {
                straggler.who == longest.awaited && is_reportable(cluster, longest.rank, straggler.loss.cost)
            });
            match cluster.waits_between_stages(longest) {
                true => text!("communication.next.stages"),
                false if is_straggler => text!("communication.next.compare", rank = Value::Rank(rank)),
                false => return Vec::new(),
            }
        }
        (Assessment::WaitCaused, Awaited::Unknown) | (Assessment::UnknownSplit, _) => {
            for_profiler("communication.need.peers", job.profiler())
        }
        (Assessment::WaitCaused, _) => text!("communication.next.fetch", who = who),
        (Assessment::UnknownSpeed, _) => for_profiler("communication.need.links", job.profiler()),
        (Assessment::SlowTransfer, _) if op.faults.is_empty() => text!("communication.next.recurs"),
        (Assessment::SlowTransfer, _) => return fault_modes::checks(job, index),
        (Assessment::Normal, _) => return Vec::new(),
    };
    vec![check]
}
