//! Says what a late rank was doing while the others waited.

use super::{STEP_TIMES, cited, time};
use crate::analysis::communication::lateness::Culprit;
use crate::analysis::job::JobFacts;
use crate::analysis::statistics::largest;
use crate::finding::{Evidence, Experiment, ExperimentPath};
use crate::model::{Nanos, RankId, total};
use crate::rules::{Claims, Draft, Family, RULES};
use crate::text::{Value, text};

/// Another finding on the late rank explains it from this share of the waiting.
const EXPLAINS: f64 = 0.3;

pub(super) fn explain_cause(job: &JobFacts, claims: &Claims, culprit: &Culprit, draft: &mut Draft) {
    let Some(late) = culprit.who.rank() else { return };
    let peer = culprit.worst_hit;
    let Some((own, theirs)) = activities(job, late).zip(activities(job, peer)) else { return };
    let extras = own.iter().zip(theirs).map(|(&(activity, own), (_, theirs))| (activity, own, theirs));
    let Some((activity, own, theirs)) = largest(extras, |(_, own, theirs)| own - theirs) else { return };
    let (rank, peer_rank) = (Value::Rank(late), Value::Rank(peer));
    if own - theirs < EXPLAINS * culprit.loss.cost {
        return;
    }
    let work = |rank| job.digest(rank)?.communication.work.as_ref();
    let pace =
        work(late).zip(work(peer)).and_then(|(own, theirs)| Some((own.pace(theirs)?, own.is_slower(theirs))));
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
    draft.explanation.insert(1, crate::text::Text::new(format!("{key}.explanation"), args.to_vec()));
    let evidence = Evidence::new(text!(format!("late-rank.activity.{activity}"), rank = rank), time(own));
    let evidence = evidence.against(text!("late-rank.on-peer", time = time(theirs), rank = peer_rank));
    draft.evidence.push(cited(job, late, STEP_TIMES, evidence));
    draft.experiments.push(Experiment::new(ExperimentPath::Model, &key, &args));

    let fits = |rule: &str| match activity {
        "computing" => rule == "frequency-drop",
        _ => RULES.iter().any(|known| known.name == rule && known.family == Family::Host),
    };
    let related = claims.findings.iter().filter(|finding| {
        fits(&finding.rule)
            && finding.ranks.contains(&late)
            && finding.impact_us * 1e3 >= EXPLAINS * culprit.loss.cost
    });
    if let Some(finding) = largest(related, |finding| finding.impact_us) {
        // Both measure the same delay. A guess from the idle time alone must not outrank its proof by a hair.
        let same_delay = (finding.impact_us * 1e3).round();
        if finding.confidence < draft.confidence
            && finding.ranks == draft.ranks
            && same_delay <= 1.1 * draft.impact as f64
        {
            draft.impact = draft.impact.max(same_delay as Nanos);
        }
        let (rule, title) = (Value::word(&finding.rule), finding.message.clone());
        draft.explanation.insert(2, text!("late-rank.related", rule = rule, title = title));
    }
}

/// A rank's time outside communication.
fn activities(job: &JobFacts, rank: RankId) -> Option<[(&'static str, f64); 3]> {
    let steps = &job.digest(rank)?.steps;
    let times = job.selection.breakdown(steps)?;
    let lead_in = total(job.selection.steps(steps).map(|step| step.lead_in));
    // Ascend counts copies as free time.
    let examined = job.examined.iter().find(|facts| facts.rank.id == rank);
    let copies = examined
        .map_or(0, |facts| total(facts.rank.copies.iter().map(|copy| facts.idle.total_within(copy.span))));
    let idle = times.free as f64 + lead_in as f64;
    let copies = (copies as f64).min(idle);
    Some([
        ("computing", times.computing as f64),
        ("idle", idle - copies),
        ("copying", times.exposed_copy as f64 + copies),
    ])
}
