//! Says what a straggler was doing while the others waited.

use super::{STEP_TIMES, cited, extra_work, time};
use crate::analysis::statistics::largest;
use crate::rules::claims::Found;
use crate::rules::computation::frequency_drop;
use crate::rules::job::lateness::Straggler;
use crate::rules::job::thresholds::EXPLAINS;
use crate::rules::prelude::*;

pub(super) fn explain_cause(job: &Job, claims: &Claims, straggler: &Straggler, draft: &mut Draft) {
    let Some(late) = straggler.who.rank() else { return };
    let peer = straggler.worst_hit;
    let Some((own, theirs)) = activities(job, late).zip(activities(job, peer)) else { return };
    let extras = own.iter().zip(theirs).map(|(&(activity, own), (_, theirs))| (activity, own, theirs));
    let Some((activity, own, theirs)) = largest(extras, |(_, own, theirs)| own - theirs) else { return };
    let (rank, peer_rank) = (Value::Rank(late), Value::Rank(peer));
    if own - theirs < EXPLAINS * straggler.loss.cost {
        return;
    }
    let works = job.cluster.work(late).zip(job.cluster.work(peer));
    let pace = works.and_then(|(own, theirs)| Some((own.pace(theirs)?, own.is_slower(theirs))));
    let cause = match (activity, pace) {
        ("computing", Some((_, true))) => "slower",
        ("computing", Some((_, false))) => "more-work",
        _ => activity,
    };
    let args = [
        ("rank", rank.clone()),
        ("peer", peer_rank.clone()),
        ("extra", time(own - theirs)),
        ("pace", pace.map(|(pace, _)| Value::Ratio(pace - 1.0)).into()),
    ];
    let key = format!("late-rank.cause.{cause}");
    draft.explanation.insert(1, Text::new(format!("{key}.explanation"), args.to_vec()));
    let evidence = Evidence::new(text!(format!("late-rank.activity.{activity}"), rank = rank), time(own));
    let evidence = evidence.against(text!("late-rank.on-peer", time = time(theirs), rank = peer_rank));
    draft.evidence.push(cited(job, late, STEP_TIMES, evidence));
    draft.experiments.push(Experiment::model(&key, &args));
    if activity == "computing" {
        extra_work::show(job, (late, peer), draft);
    }

    let fits = |found: &&Found| {
        let is_of_its_kind = match activity {
            "computing" => found.rule == frequency_drop::RULE.name,
            _ => found.family == Family::Host,
        };
        let is_on_it = found.finding.ranks.contains(&late) || found.worst_hit == late;
        is_of_its_kind && is_on_it && found.impact as f64 >= EXPLAINS * straggler.loss.cost
    };
    if let Some(cause) = largest(claims.found.iter().filter(fits), |found| found.impact as f64) {
        draft.caused_by = Some(cause.rule);
        let (rule, title) = (Value::word(cause.rule), cause.finding.message.clone());
        draft.explanation.insert(2, text!("late-rank.related", rule = rule, title = title));
    }
}

/// A rank's time outside communication.
fn activities(job: &Job, rank: RankId) -> Option<[(&'static str, f64); 3]> {
    let digest = job.digest(rank)?;
    let steps = &digest.steps;
    let times = job.selection.breakdown(steps)?;
    let lead_in = total(job.selection.steps(steps).map(|step| step.lead_in));
    let copies = job.fact(rank, RankFacts::idle_copying, |it| it.scaled(it.sketch.idle_copying)).unwrap_or(0);
    let idle = (times.free as f64 + lead_in as f64 - digest.blocked_on_host(job.selection)).max(0.0);
    let copies = (copies as f64).min(idle);
    Some([
        ("computing", job.cluster.rank(rank)?.computing?),
        ("idle", idle - copies),
        ("copying", times.exposed_copy as f64 + copies),
    ])
}
