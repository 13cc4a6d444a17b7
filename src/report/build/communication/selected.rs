//! The operations examined in depth, each with its verdict.

use super::bars::{bars, timing};
use super::{Places, fault_modes, us};
use crate::analysis::communication::company::AS_LATE;
use crate::analysis::communication::gate::{Reason, SLOWER_THAN_LIKE, Verdict};
use crate::analysis::communication::waits::WAIT_CAUSED;
use crate::analysis::communication::{Awaited, Instance};
use crate::analysis::job::JobFacts;
use crate::finding::{Confidence, Evidence};
use crate::model::Part;
use crate::report::{Candidate, Communication, Gate, SelectedOp};
use crate::rules::communication::{OP_TIMES, awaited, cited, share_of, time};
use crate::text::{Text, Value, text};

const MOST_CANDIDATES: usize = 200;

pub(super) fn fill(job: &JobFacts, places: &Places, section: &mut Communication) {
    let (cluster, requested) = (&job.cluster, &job.selection.op_names);
    let order = cluster.by_duration();
    let longest = |index: &usize| cluster.longest(&cluster.instances[*index]);
    let candidate = |share: &crate::analysis::communication::Share| Candidate {
        name: cluster.name(share).to_owned(),
        group: places.of_group(share.group),
        step: share.op.step,
        max_us: us(share.op.duration),
    };
    section.candidates = order.iter().take(MOST_CANDIDATES).map(longest).map(candidate).collect();
    let chosen = cluster.select(&order, requested);
    let covered: f64 = chosen.iter().map(|(index, _)| longest(index).op.duration).sum();
    let share = share_of(covered, order.iter().map(|index| longest(index).op.duration).sum());
    let key = match chosen.len() {
        _ if !requested.is_empty() => "communication.selection.requested",
        0 => "communication.selection.none",
        count if count == order.len() => "communication.selection.all",
        _ => "communication.selection.some",
    };
    section.selection.push(text!(key, count = chosen.len(), all = order.len(), share = share));
    for name in requested
        .iter()
        .filter(|name| !cluster.instances.iter().any(|instance| cluster.is_named(instance, name)))
    {
        section.selection.push(text!("communication.selection.unknown", name = Value::name(name)));
    }
    for (index, reason) in chosen {
        let op = selected(job, places, index, reason);
        for check in next_checks(job, index, &op) {
            if section.next_checks.iter().all(|known| known.text != check.text) {
                section.next_checks.push(check);
            }
        }
        section.selected.push(op);
    }
}

fn selected(job: &JobFacts, places: &Places, index: usize, reason: Reason) -> SelectedOp {
    let cluster = &job.cluster;
    let instance = &cluster.instances[index];
    let (longest, timing, verdict) =
        (cluster.longest(instance), timing(cluster, instance), cluster.verdict(index));
    let mut op = SelectedOp {
        name: cluster.name(longest).to_owned(),
        op_type: cluster.ranks[longest.view].digest.communication.op_type(longest.op).to_owned(),
        group: places.of_group(instance.group),
        step: longest.op.step,
        reason: match reason {
            Reason::Requested => text!("communication.reason.requested"),
            Reason::Longest(1) => text!("communication.reason.longest"),
            Reason::Longest(place) => text!("communication.reason.among-longest", place = place),
            Reason::LongestOfItsType => text!("communication.reason.of-its-type"),
            Reason::ShowsFault => text!("communication.reason.fault"),
        },
        verdict: match verdict {
            Verdict::WaitCaused => Gate::WaitCaused,
            Verdict::SlowTransfer => Gate::RealTransferSlowSuspected,
            Verdict::UnknownSplit | Verdict::UnknownSpeed => Gate::InsufficientEvidence,
            Verdict::Normal => Gate::Normal,
        },
        confidence: None,
        explanation: Vec::new(),
        late_ranks: Vec::new(),
        bars: bars(cluster, instance, &timing),
        timing,
        evidence: vec![cited(
            job,
            longest.rank,
            OP_TIMES,
            Evidence::new(
                text!("communication.evidence.elapsed", rank = Value::Rank(longest.rank)),
                time(longest.op.duration),
            ),
        )],
        faults: Vec::new(),
        mode: Vec::new(),
    };
    wait_evidence(job, instance, &mut op);
    let wait_share = share_of(longest.wait.unwrap_or(0.0), longest.op.duration);
    match verdict {
        Verdict::WaitCaused => return with_wait_chain(job, instance, op),
        Verdict::SlowTransfer => {
            op.faults = fault_modes::faults(job, index);
            op.confidence = op
                .faults
                .first()
                .map(|fault| fault.confidence.min(Confidence::Likely))
                .or(Some(Confidence::Possible));
            op.explanation.push(text!("communication.gate.slow", share = wait_share));
            op.explanation.extend(
                op.faults
                    .is_empty()
                    .then(|| text!("communication.gate.no-mode", times = Value::Number(SLOWER_THAN_LIKE))),
            );
        }
        Verdict::Normal => {
            let has_links = cluster.shares_of(instance).any(|share| !cluster.traffic(share).is_empty());
            op.confidence = Some(if has_links { Confidence::Measured } else { Confidence::Possible });
            op.explanation.push(text!(
                if has_links { "communication.gate.normal" } else { "communication.gate.like-others" },
                share = wait_share
            ));
        }
        Verdict::UnknownSplit => op.explanation.push(text!("communication.gate.unknown-split")),
        Verdict::UnknownSpeed => {
            op.explanation.push(text!("communication.gate.unknown-speed", share = wait_share))
        }
    }
    op.evidence.extend(fault_modes::transfer_evidence(job, index));
    op.mode = fault_modes::mode(job, index);
    op
}

fn wait_evidence(job: &JobFacts, instance: &Instance, op: &mut SelectedOp) {
    let cluster = &job.cluster;
    let longest = cluster.longest(instance);
    if let Some(wait) = longest.wait {
        let evidence =
            Evidence::new(text!("communication.evidence.wait", rank = Value::Rank(longest.rank)), time(wait));
        let evidence =
            evidence.against(text!("communication.evidence.wait-limit", share = Value::Ratio(WAIT_CAUSED)));
        op.evidence.push(cited(job, longest.rank, OP_TIMES, evidence));
    }
    let with_tasks = [longest]
        .into_iter()
        .chain(cluster.shares_of(instance))
        .find_map(|share| Some((share.rank, share.op.tasks.as_ref()?)));
    if let Some((rank, tasks)) = with_tasks {
        let evidence = Evidence::new(
            text!("communication.evidence.task-waits", rank = Value::Rank(rank)),
            time(tasks.waiting),
        );
        op.evidence.push(cited(job, rank, &[Part::CommunicationTasks], evidence));
    }
    if let Some(stored) = longest.op.stored {
        let wait = Evidence::new(text!("communication.evidence.stored-wait"), Value::nanos(stored.wait));
        op.evidence.push(cited(job, longest.rank, &[Part::CollectiveSummaries], wait));
    }
}

fn with_wait_chain(job: &JobFacts, instance: &Instance, mut op: SelectedOp) -> SelectedOp {
    let cluster = &job.cluster;
    let longest = cluster.longest(instance);
    let (who, wait) = (longest.awaited, longest.wait.unwrap_or(0.0));
    let waiters = cluster.shares_of(instance).filter(|share| share.wait.is_some_and(|own| own >= 0.1 * wait));
    let waiters: Vec<u32> = waiters.map(|share| share.rank).collect();
    let absent = instance.absent_wait.filter(|absent| absent.awaited == who);
    let tasks_agree = || {
        cluster
            .shares_of(instance)
            .filter_map(|share| share.op.tasks.as_ref())
            .filter(|tasks| tasks.waiting >= 0.5 * wait)
            .count()
    };
    let (basis, agree) = match absent {
        // Durations and aligned starts both show it.
        None => ("across-ranks", longest.op.start.is_some()),
        Some(absent) if cluster.shares[absent.witness].op.tasks.is_none() => ("by-exclusion", false),
        Some(_) if who == Awaited::Unknown => ("unnamed-task", tasks_agree() > 1),
        Some(_) => ("named-task", tasks_agree() > 1 || longest.op.stored.is_some()),
    };
    op.confidence = Some(if agree { Confidence::Likely } else { Confidence::Possible });
    op.late_ranks.extend(who.rank());
    if let Some(culprit) = cluster.lateness.named().find(|culprit| culprit.who == who) {
        let as_late = cluster.as_late_as(culprit);
        let last =
            cluster.shares_of(instance).filter(|share| share.wait.unwrap_or(0.0) <= (1.0 - AS_LATE) * wait);
        op.late_ranks.extend(last.map(|share| share.rank).filter(|rank| as_late.binary_search(rank).is_ok()));
        op.late_ranks.sort_unstable();
    }
    op.explanation.extend([
        text!(
            "communication.gate.wait",
            waiters = Value::Ranks(waiters),
            wait = time(wait),
            who = awaited(cluster, who)
        ),
        text!(format!("communication.gate.{basis}")),
    ]);
    if cluster.waits_between_stages(longest) {
        op.explanation.push(text!("communication.gate.between-stages"));
    } else if who.rank().is_some_and(|rank| cluster.lateness.messengers.contains(&rank)) {
        op.explanation.push(text!("communication.gate.messenger", who = awaited(cluster, who)));
    }
    op
}

fn next_checks(job: &JobFacts, index: usize, op: &SelectedOp) -> Vec<Text> {
    let cluster = &job.cluster;
    let longest = cluster.longest(&cluster.instances[index]);
    let platform = job.vendor();
    let who = awaited(cluster, longest.awaited);
    let check = match (cluster.verdict(index), longest.awaited) {
        (Verdict::WaitCaused, Awaited::Rank(rank)) if cluster.rank(rank).is_some() => {
            let is_culprit = cluster.lateness.named().any(|culprit| {
                culprit.who == longest.awaited && culprit.loss.cost >= 0.03 * cluster.ranks[longest.view].wall
            });
            match cluster.waits_between_stages(longest) {
                true => text!("communication.next.stages"),
                false if is_culprit => text!("communication.next.compare", rank = Value::Rank(rank)),
                false => return Vec::new(),
            }
        }
        (Verdict::WaitCaused, Awaited::Unknown) | (Verdict::UnknownSplit, _) => {
            text!(format!("communication.need.peers.{platform}"))
        }
        (Verdict::WaitCaused, _) => text!("communication.next.fetch", who = who),
        (Verdict::UnknownSpeed, _) => text!(format!("communication.need.links.{platform}")),
        (Verdict::SlowTransfer, _) if op.faults.is_empty() => text!("communication.next.recurs"),
        (Verdict::SlowTransfer, _) => return fault_modes::checks(job, index),
        (Verdict::Normal, _) => return Vec::new(),
    };
    vec![check]
}
