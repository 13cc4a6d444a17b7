//! Kernels that ran while the core clock was below its rating.

use std::cmp::Reverse;

use super::cases::time_evidence;
use super::passed;
use crate::analysis::hardware::lowest_rated_megahertz;
use crate::analysis::intervals::Intervals;
use crate::model::{ClockSample, KernelId, Span};
use crate::rules::baselines::{Band, utilisation};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job("frequency-drop", Family::Computation, check)
    .local()
    .needing(&[Need::Capability(Capability::ClockSamples), Need::Timeline]);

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
    let clock = Value::Number((f64::from(worst.rated) * worst.pace()).round());
    let rated = Value::Number(worst.rated.into());
    let id = Value::Rank(rank.id);
    let title =
        text!("frequency-drop.title", rank = id.clone(), clock = clock.clone(), rated = rated.clone());
    let confidence =
        if matches!(worst.source, "recorded" | "own") { Confidence::Measured } else { Confidence::Likely };
    let mut draft = Draft::new(title, confidence, rank.id, worst.lost);
    let hit_alike = losses.iter().filter(|loss| loss.lost >= worst.lost / 2 && loss.lost > 0);
    draft.ranks = hit_alike.map(|loss| loss.facts.rank.id).collect();
    draft.explanation.push(text!("frequency-drop.explanation"));
    let reference = text!(format!("frequency-drop.source.{}", worst.source), rated = rated);
    draft.evidence = vec![
        Evidence::new(text!("frequency-drop.clock"), clock).against(reference).citing(rank, Part::Clock),
        time_evidence(worst.facts, text!("frequency-drop.slowed"), worst.slowed),
    ];
    draft.experiments.push(Experiment::measure("frequency-drop.inspect", &[("rank", id)]));
    draft.events = worst.spans.iter().map(|&span| (rank.id, span)).collect();
    let share = (1.0 - worst.pace()) as f32;
    draft.change.edits.push(Edit::Kernels(worst.kernels.iter().map(|&kernel| (kernel, share)).collect()));
    draft.claim.kernels.extend(worst.kernels.iter().filter(|&&kernel| worst.explains(kernel)));
    Ok(draft)
}

impl Loss<'_> {
    /// The mean clock of the slowed kernels, as a share of the rating.
    fn pace(&self) -> f64 {
        1.0 - self.lost as f64 / self.slowed as f64
    }

    /// Whether the kernel would run at a healthy rate at the full clock.
    fn explains(&self, kernel: KernelId) -> bool {
        let facts = self.facts;
        let row = facts.operators().row_of(facts.rank.kernels.get(kernel).spec);
        row.is_some_and(|row| utilisation(row) >= Some(Band::of(facts, row).floor * self.pace()))
    }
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
    let known = ratings.into_iter().filter_map(|(clock, source)| Some((clock?, source)));
    let highest = known.max_by_key(|(clock, _)| *clock);
    let (rated, source) = device.rated_megahertz.map(|clock| (clock, "recorded")).or(highest)?;
    let mut loss = Loss { facts, rated, source, slowed: 0, lost: 0, kernels: Vec::new(), spans: Vec::new() };
    let mut stretches = Vec::new();
    for (sample, until) in periods(&rank.clock) {
        let shortfall = 1.0 - f64::from(sample.megahertz) / f64::from(rated);
        let is_throttled = shortfall > TOLERANCE && sample.megahertz > 0;
        // An idle chip lowers its clock, which costs nothing.
        for span in facts.window.within(Span::new(sample.time, until)).filter(|_| is_throttled) {
            let slowed = facts.activity.computing.total_within(span);
            loss.slowed = total([loss.slowed, slowed]);
            loss.lost = total([loss.lost, (slowed as f64 * shortfall) as Nanos]);
            stretches.push((Reverse(slowed), span));
        }
    }
    let slow: Intervals = stretches.iter().map(|(_, span)| *span).collect();
    let slowed = facts.kernels_of(|_| !slow.is_empty()).filter(|(_, kernel)| slow.contains(kernel.start));
    loss.kernels = slowed.map(|(id, _)| id).collect();
    stretches.sort_by(Ord::cmp);
    loss.spans = stretches.into_iter().filter(|(slowed, _)| slowed.0 > 0).map(|(_, span)| span).collect();
    Some(loss)
}

/// Each sample with the time until which it holds.
fn periods(samples: &[ClockSample]) -> impl Iterator<Item = (&ClockSample, Nanos)> {
    samples.iter().zip(samples.iter().skip(1).map(|next| next.time).chain([Nanos::MAX]))
}
