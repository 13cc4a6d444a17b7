//! `implausible-data`: the input says things that a device cannot have done.

use super::{DEVICE_WORK, EVERYTHING, Flaw, Gravity, of_examined, report, summaries};
use crate::model::{KernelId, Kernels, OpKind, Rank, Repairs, RowId};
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
/// A kernel that usually takes this long cannot take no time at all.
const MEASURABLE: Nanos = 10_000;
/// Totals show lost times when this many types have a run of no time, and hold a tenth of the kernel time.
const MANY_TYPES: usize = 3;

fn check(job: &Job, _: &Claims) -> RuleResult {
    let unchecked = || missing_data("need.timeline", job.profiler());
    let target = job.target_id().ok_or_else(unchecked)?;
    let flaws = of_examined(job, flaws, |kept| &kept.implausible);
    let has_kernels = job.fact(
        target,
        |facts| !facts.rank.kernels.is_empty(),
        |it| job.examinations[it.place].flaws.has_kernels,
    );
    if flaws.is_empty() && has_kernels != Some(true) {
        return Err(unchecked());
    }
    report(RULE.name, job, target, flaws)
}

pub(super) fn flaws(facts: &RankFacts) -> Vec<Flaw> {
    let rank = &*facts.rank;
    if rank.kernels.is_empty() {
        return timeless_totals(rank).into_iter().collect();
    }
    let mut flaws: Vec<Flaw> = repaired(rank).chain(absurd_run(rank)).chain(timeless_runs(rank)).collect();
    flaws.extend(summaries::conflicts(facts));
    if rank.starts_lost {
        let lost = counted(rank, Gravity::LostDetail, "starts-lost", rank.kernels.len(), &[]);
        flaws.extend((!rank.setup.has(Capability::IsolatedKernels)).then_some(lost));
    } else {
        flaws.extend([overlaps(rank), early_starts(rank)].into_iter().flatten());
    }
    flaws
}

/// One row is never enough.
fn is_material(rank: &Rank, count: usize) -> bool {
    count > 1 && count.saturating_mul(MATERIAL) >= rank.kernels.len()
}

fn counted(rank: &Rank, gravity: Gravity, kind: &str, count: usize, doubts: &'static [Family]) -> Flaw {
    let evidence = Evidence::new(text!("implausible-data.affected"), count)
        .against(text!("implausible-data.of-kernels", count = rank.kernels.len()))
        .citing(rank, Part::Kernels);
    Flaw::new(gravity, text!(format!("implausible-data.{kind}"), count = count), evidence, doubts)
}

/// What the readers had to repair. A false duration is always told, because one can be most of a profile.
fn repaired(rank: &Rank) -> impl Iterator<Item = Flaw> {
    const KINDS: [(&str, Gravity, &[Family]); 7] = [
        ("mixed-processes", Gravity::Duplicates, EVERYTHING),
        ("overrun-duration", Gravity::FalseTimes, DEVICE_WORK),
        ("stray-duration", Gravity::FalseTimes, DEVICE_WORK),
        ("stray-timestamp", Gravity::FalseTimes, DEVICE_WORK),
        ("zero-timestamp", Gravity::FalseTimes, DEVICE_WORK),
        ("bad-event-time", Gravity::FalseTimes, DEVICE_WORK),
        ("impossible-counter", Gravity::LostDetail, &[]),
    ];
    KINDS.into_iter().filter_map(|(kind, gravity, doubts)| {
        let count = rank.repairs.count(kind) as usize;
        if is_material(rank, count) {
            return Some(Flaw {
                fakes_idle: gravity == Gravity::Duplicates,
                ..counted(rank, gravity, kind, count, doubts)
            });
        }
        (count > 0 && kind.ends_with("-duration"))
            .then(|| counted(rank, Gravity::StrayRows, kind, count, &[]))
    })
}

/// When the device's records are broken, starts and ends are paired wrongly, and many runs take no time.
fn timeless_runs(rank: &Rank) -> Option<Flaw> {
    let kernels = &rank.kernels;
    if !kernels.duration.contains(&0) || rank.repairs.count(Repairs::DEPENDENT_LAUNCH) > 0 {
        return None;
    }
    let mut runs: Vec<(usize, Nanos, Nanos)> = vec![(0, 0, 0); rank.specs.len()];
    for (spec, &duration) in kernels.spec.iter().zip(&kernels.duration) {
        let (timeless, all, time) = &mut runs[spec.index()];
        (*timeless, *all, *time) =
            (*timeless + usize::from(duration == 0), *all + 1, time.saturating_add(duration));
    }
    let count = runs.iter().filter(|(_, all, time)| *time > all * MEASURABLE).map(|run| run.0).sum();
    is_material(rank, count).then(|| counted(rank, Gravity::FalseTimes, "timeless-runs", count, DEVICE_WORK))
}

fn timeless_totals(rank: &Rank) -> Option<Flaw> {
    let totals = || rank.operator_totals.iter();
    let timeless = totals().filter(|op| op.shortest == Some(0) && op.longest > Some(MEASURABLE));
    let (count, time) = (timeless.clone().count(), total(timeless.map(|op| op.total)));
    let all = total(totals().map(|op| op.total));
    let summary = text!("implausible-data.timeless-types", count = count, share = Value::share(time, all));
    let evidence =
        Evidence::new(text!("implausible-data.affected"), count).citing(rank, Part::OperatorTotals);
    (count >= MANY_TYPES && time >= all / 10)
        .then(|| Flaw::new(Gravity::FalseTimes, summary, evidence, DEVICE_WORK))
}

/// A stream runs one kernel at a time, so rows that share its time were copied or edited.
/// The branches of a graph can be reported on one stream, so there only exact copies count.
fn overlaps(rank: &Rank) -> Option<Flaw> {
    let (kernels, mut others) = (&rank.kernels, 0);
    let record =
        |index: usize| (kernels.span(index), kernels.stream[index], rank.specs[kernels.spec[index]].name);
    let is_twin = |first: usize, again: usize| {
        kernels.start[first] == kernels.start[again]
            && kernels.duration[again] > 0
            && record(first) == record(again)
    };
    let twins = (1..kernels.len()).filter(|&index| is_twin(index - 1, index)).count();
    Kernels::each_successor(&kernels.stream, &mut |ahead, next| {
        let shared = kernels.span(ahead).clip(kernels.span(next)).duration();
        let least = ROUNDING.max(kernels.duration[ahead].max(kernels.duration[next]) / 2);
        others += usize::from(
            shared > least && !rank.specs[kernels.spec[next]].from_graph && !is_twin(ahead, next),
        );
    });
    let (kind, count) = (if others == 0 { "duplicates" } else { "overlaps" }, twins + others);
    is_material(rank, count)
        .then(|| counted(rank, Gravity::Duplicates, kind, count, DEVICE_WORK).faking_idle())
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
    absurd.then(|| Flaw::new(Gravity::FalseTimes, summary, evidence, DEVICE_WORK))
}

fn early_starts(rank: &Rank) -> Option<Flaw> {
    let launched = rank.kernels.launch.iter().zip(&rank.kernels.start);
    let leads =
        launched.filter_map(|(launch, &start)| Some(rank.host.span((*launch)?).start.saturating_sub(start)));
    let count = leads.filter(|&lead| lead > CLOCK_ERROR).count();
    let many = count > 1 && count > rank.kernels.len() / MANY_EARLY;
    many.then(|| counted(rank, Gravity::Clocks, "early-starts", count, &[Family::Host]))
}
