//! `implausible-data`: the input says things that a device cannot have done.

use super::{DEVICE_WORK, Flaw, report};
use crate::model::{KernelId, Kernels, OpKind, Rank, RowId};
use crate::rules::prelude::*;
use crate::rules::wording::missing_data;

pub(crate) static RULE: Rule = Rule::per_job("implausible-data", Family::Trust, check);

/// Starts are rounded to a microsecond in older exports.
const ROUNDING: Nanos = 2000;
/// A fault in fewer than one kernel of this many changes no conclusion.
const MATERIAL: usize = 50;
/// A run this many times its kernel's usual length is a faulty record.
const ABSURD_FACTOR: Nanos = 100;
/// Host and device clocks are aligned better than this.
const CLOCK_ERROR: Nanos = 200_000;
/// The clocks disagree when more than one kernel of this many starts before its launch.
const MANY_EARLY: usize = 10;

fn check(job: &Job, _: &Claims) -> RuleResult {
    let target = job.target().filter(|target| !target.rank.kernels.is_empty());
    let target = target.ok_or_else(|| missing_data("need.timeline", job.profiler()))?;
    let rank = &*target.rank;
    let mut flaws: Vec<Flaw> = repaired(rank).chain(absurd_run(rank)).collect();
    if rank.starts_lost {
        flaws.push(counted(rank, text!("implausible-data.starts-lost"), rank.kernels.len(), &[]));
    } else {
        flaws.extend([overlaps(rank), early_starts(rank), too_much_computing(target)].into_iter().flatten());
    }
    report(RULE.name, target, flaws)
}

fn is_material(rank: &Rank, count: usize) -> bool {
    count > 0 && count.saturating_mul(MATERIAL) >= rank.kernels.len()
}

fn counted(rank: &Rank, summary: Text, count: usize, doubts: &'static [Family]) -> Flaw {
    let evidence = Evidence::new(text!("implausible-data.affected"), count)
        .against(text!("implausible-data.of-kernels", count = rank.kernels.len()))
        .citing(rank, Part::Kernels);
    Flaw::new(summary, evidence, doubts)
}

/// What the readers had to repair. An overrun is always told, because one can be most of a profile.
fn repaired(rank: &Rank) -> impl Iterator<Item = Flaw> {
    let kinds = ["overrun-duration", "zero-timestamp", "bad-event-time", "impossible-counter"];
    kinds.into_iter().filter_map(|kind| {
        let count = rank.repairs.count(kind) as usize;
        let doubts = if is_material(rank, count) && kind != "impossible-counter" { DEVICE_WORK } else { &[] };
        let told = is_material(rank, count) || (count > 0 && kind == "overrun-duration");
        told.then(|| counted(rank, text!(format!("implausible-data.{kind}"), count = count), count, doubts))
    })
}

/// A stream runs one kernel at a time, so rows that share its time were copied or edited.
fn overlaps(rank: &Rank) -> Option<Flaw> {
    let (kernels, mut count) = (&rank.kernels, 0);
    Kernels::each_successor(&kernels.stream, &mut |ahead, next| {
        let shared = kernels.span(ahead).clip(kernels.span(next)).duration();
        let least = ROUNDING.max(kernels.duration[ahead].max(kernels.duration[next]) / 2);
        count += usize::from(shared > least && !rank.specs[kernels.spec[next]].from_graph);
    });
    let summary = text!("implausible-data.overlaps", count = count);
    is_material(rank, count).then(|| counted(rank, summary, count, DEVICE_WORK).faking_idle())
}

/// One run that is most of all kernel time, and out of all proportion to the same kernel's other runs.
fn absurd_run(rank: &Rank) -> Option<Flaw> {
    let all = total(rank.kernels.duration.iter().copied());
    let id = KernelId::from_index(rank.kernels.duration.iter().rposition(|&duration| duration > all / 2)?);
    let longest = rank.kernels.get(id);
    let spec = &rank.specs[longest.spec];
    let others = rank.kernels.iter().filter(|(other, kernel)| *other != id && kernel.spec == longest.spec);
    let usual = others.map(|(_, kernel)| kernel.duration).max()?;
    let waits = matches!(rank.operators[spec.operator].kind, OpKind::Communication | OpKind::Scheduler);
    let (name, share) = (Value::name(&rank.strings[spec.op_type]), Value::share(longest.duration, all));
    let evidence = Evidence::new(text!("implausible-data.longest-run"), Value::nanos(longest.duration))
        .against(text!("implausible-data.other-runs", time = Value::nanos(usual)))
        .citing(rank, Part::Kernels);
    let absurd = !waits && longest.duration / ABSURD_FACTOR > usual;
    let summary = text!("implausible-data.absurd-run", name = name, share = share);
    absurd.then(|| Flaw::new(summary, evidence, DEVICE_WORK))
}

fn early_starts(rank: &Rank) -> Option<Flaw> {
    let launched = rank.kernels.launch.iter().zip(&rank.kernels.start);
    let leads =
        launched.filter_map(|(launch, &start)| Some(rank.host.span((*launch)?).start.saturating_sub(start)));
    let count = leads.filter(|&lead| lead > CLOCK_ERROR).count();
    let summary = text!("implausible-data.early-starts", count = count);
    (count > rank.kernels.len() / MANY_EARLY).then(|| counted(rank, summary, count, &[Family::Host]))
}

fn too_much_computing(target: &RankFacts) -> Option<Flaw> {
    let stated = target.breakdown?.computing;
    let listed = target.activity.computing.intersect(&target.window).total();
    let evidence = Evidence::new(text!("incomplete-capture.listed"), Value::nanos(listed))
        .against(text!("trust.stated-computing", time = Value::nanos(stated)))
        .citing(&target.rank, Part::Kernels);
    (listed / 2 > stated).then(|| Flaw::new(text!("implausible-data.mismatch"), evidence, DEVICE_WORK))
}
