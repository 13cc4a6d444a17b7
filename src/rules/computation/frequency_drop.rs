//! Kernels that ran while the core clock was below its rating.

use std::cmp::Reverse;

use super::cases::time_evidence;
use super::passed;
use crate::analysis::intervals::Intervals;
use crate::analysis::peaks::lowest_rated_megahertz;
use crate::analysis::rank_facts::RankFacts;
use crate::finding::{Confidence, Evidence, Experiment, ExperimentPath};
use crate::model::{Capability, ClockSample, KernelId, Nanos, Part, Span, total};
use crate::rules::baselines::{Band, utilisation};
use crate::rules::job::Job;
use crate::rules::{Claims, Draft, Family, Need, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule = Rule {
    name: "frequency-drop",
    family: Family::Computation,
    needs: &[Need::Capability(Capability::ClockSamples), Need::Timeline],
    check: Scope::Job(check),
};

/// A clock this close to its rating is not throttled.
const TOLERANCE: f64 = 0.02;

/// What a rank lost to its clock.
struct Loss<'a> {
    facts: &'a RankFacts,
    rated: u32,
    /// The message that says where `rated` comes from.
    source: &'static str,
    /// The kernel time spent below the rating, and the part of it that the rated clock would have saved.
    slowed: Nanos,
    lost: Nanos,
    kernels: Vec<KernelId>,
    spans: Vec<Span>,
}

fn check(job: &Job, _: &Claims) -> RuleResult {
    let mut losses: Vec<Loss> = job.examined.iter().filter_map(|facts| loss(job, facts)).collect();
    losses.sort_by_key(|loss| Reverse(loss.lost));
    let worst = losses.first().ok_or_else(|| NoFinding::MissingData(text!("frequency-drop.no-clock")))?;
    if worst.lost == 0 {
        return Err(passed(RULE.name));
    }
    let rank = &worst.facts.rank;
    let megahertz = |clock: f64| Value::Number(clock.round());
    let (clock, rated) = (
        megahertz(f64::from(worst.rated) * (1.0 - worst.lost as f64 / worst.slowed as f64)),
        megahertz(worst.rated.into()),
    );
    let title = text!(
        "frequency-drop.title",
        rank = Value::Rank(rank.id),
        clock = clock.clone(),
        rated = rated.clone()
    );
    let confidence =
        if matches!(worst.source, "recorded" | "own") { Confidence::Measured } else { Confidence::Likely };
    let mut draft = Draft::new(title, confidence, rank.id, worst.lost);
    draft.ranks = losses
        .iter()
        .filter(|loss| loss.lost >= worst.lost / 2 && loss.lost > 0)
        .map(|loss| loss.facts.rank.id)
        .collect();
    draft.explanation.push(text!("frequency-drop.explanation"));
    let reference = text!(format!("frequency-drop.source.{}", worst.source), rated = rated);
    draft.evidence = vec![
        Evidence::new(text!("frequency-drop.clock"), clock)
            .against(reference)
            .citing(&rank.origins, Part::Clock),
        time_evidence(worst.facts, text!("frequency-drop.slowed"), worst.slowed),
    ];
    let args = [("rank", Value::Rank(rank.id))];
    draft.experiments.push(Experiment::new(ExperimentPath::Measure, "frequency-drop.inspect", &args));
    draft.events = worst.spans.iter().map(|&span| (rank.id, span)).collect();
    draft.claim.kernels =
        worst.kernels.iter().copied().filter(|&kernel| is_explained(worst, kernel)).collect();
    Ok(draft)
}

/// Whether the kernel would run at a healthy rate at the full clock.
fn is_explained(loss: &Loss, kernel: KernelId) -> bool {
    let (facts, pace) = (loss.facts, 1.0 - loss.lost as f64 / loss.slowed as f64);
    let row = facts.operators().row_of(facts.rank.kernels.get(kernel).spec);
    row.is_some_and(|row| {
        utilisation(row).is_some_and(|achieved| achieved >= Band::of(facts, row).floor * pace)
    })
}

fn loss<'a>(job: &Job, facts: &'a RankFacts) -> Option<Loss<'a>> {
    let (rank, device) = (&facts.rank, &facts.rank.setup.device);
    let own = rank.clock.iter().map(|sample| sample.megahertz).max()?;
    let peers = job.digests.iter().filter(|digest| digest.setup.device.name == device.name);
    let ratings = [
        (lowest_rated_megahertz(device), "family"),
        (peers.filter_map(|digest| digest.top_megahertz).max(), "peers"),
        (Some(own), "own"),
    ];
    let highest = || {
        ratings
            .into_iter()
            .filter_map(|(clock, source)| Some((clock?, source)))
            .max_by_key(|(clock, _)| *clock)
    };
    let (rated, source) = device.rated_megahertz.map(|clock| (clock, "recorded")).or_else(highest)?;
    let mut loss = Loss { facts, rated, source, slowed: 0, lost: 0, kernels: Vec::new(), spans: Vec::new() };
    let mut stretches = Vec::new();
    for (sample, until) in periods(&rank.clock) {
        let shortfall = 1.0 - f64::from(sample.megahertz) / f64::from(rated);
        // An idle chip lowers its clock, which costs nothing.
        let period = facts
            .window
            .within(Span::new(sample.time, until))
            .filter(|_| shortfall > TOLERANCE && sample.megahertz > 0);
        for span in period {
            let slowed = facts.activity.computing.total_within(span);
            loss.slowed = total([loss.slowed, slowed]);
            loss.lost = total([loss.lost, (slowed as f64 * shortfall) as Nanos]);
            stretches.push((Reverse(slowed), span));
        }
    }
    let slow: Intervals = stretches.iter().map(|(_, span)| *span).collect();
    loss.kernels = facts
        .kernels_of(|_| !slow.is_empty())
        .filter(|(_, kernel)| slow.contains(kernel.start))
        .map(|(id, _)| id)
        .collect();
    stretches.sort_by(Ord::cmp);
    loss.spans = stretches.into_iter().filter(|(slowed, _)| slowed.0 > 0).map(|(_, span)| span).collect();
    Some(loss)
}

/// Each sample with the time until which it holds.
fn periods(samples: &[ClockSample]) -> impl Iterator<Item = (&ClockSample, Nanos)> {
    samples.iter().zip(samples.iter().skip(1).map(|next| next.time).chain([Nanos::MAX]))
}
