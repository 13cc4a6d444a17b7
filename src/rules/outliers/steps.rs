//! Steps that take far longer than the others of their kind, and what they do that those do not.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::analysis::intervals::Intervals;
use crate::analysis::statistics::{fraction, median};
use crate::analysis::steps::StepFacts;
use crate::model::{CallKind, HostCall, Span, StrId};
use crate::rules::claims::Claim;
use crate::rules::host::callers::{call_name, longest, longest_gaps};
use crate::rules::host::closing;
use crate::rules::prelude::*;

/// At most one step in this many is slow, so fewer show nothing.
pub(super) const FEWEST: usize = 3;
/// A slow step takes this many times the median one, and more than the host's jitter explains.
const SLOWER: f64 = 2.0;
const LEAST_EXCESS: f64 = 1_000_000.0;
const MOST_ROWS: usize = 8;

struct Slow {
    step: StepFacts,
    window: Span,
    usual: Nanos,
    /// Beyond the usual, and not yet explained.
    idle: Nanos,
    computing: Nanos,
}

pub(super) fn draft(facts: &RankFacts, claimed: &Claim) -> Option<Draft> {
    let unexplained =
        if claimed.idle_unreal { Intervals::default() } else { facts.idle.subtract(&claimed.idle) };
    let mut kinds: BTreeMap<_, Vec<&StepFacts>> = BTreeMap::new();
    for step in facts.steps.iter().filter(|step| step.span.is_some()) {
        // A longer prompt or a larger batch explains itself.
        kinds.entry((step.label.phase, step.label.graph, step.label.tokens)).or_default().push(step);
    }
    let mut slow: Vec<Slow> = kinds.values().flat_map(|alike| slow_among(alike, &unexplained)).collect();
    slow.sort_by_key(|slow| Reverse(slow.idle.saturating_add(slow.computing)));
    let (rank, worst) = (&facts.rank, slow.first()?);
    let (idle, computing) = (total(slow.iter().map(|it| it.idle)), total(slow.iter().map(|it| it.computing)));
    let windows: Intervals = slow.iter().map(|slow| slow.window).collect();
    let mut ids: Vec<u32> = slow.iter().filter_map(|slow| slow.step.id).collect();
    ids.sort_unstable();
    let gaps = unexplained.intersect(&windows);
    let (cause, table, culprit) = if idle > computing {
        ("idle", longest_gaps(rank, &longest(rank.id, &gaps)), unusual_call(facts, worst, &windows))
    } else {
        let table = extra_kernels(facts, &windows, slow.len());
        let culprit = table.as_ref().and_then(|table| table.rows.first()?.first().cloned());
        ("computing", table, culprit)
    };
    let title = text!(
        format!("slow-calls.title-{cause}{}", if culprit.is_some() { "-in" } else { "" }),
        steps = Value::Ranks(ids),
        time = Value::nanos(worst.step.wall()),
        usual = Value::nanos(worst.usual),
        culprit = culprit
    );
    // Once may be an accident of the capture.
    let mut draft = Draft::job_wide(
        title,
        Confidence::likely_if(slow.len() > 1),
        rank.id,
        idle.saturating_add(computing),
    );
    draft.explanation.push(text!("slow-calls.averaged"));
    draft.evidence = vec![
        Evidence::new(text!("slow-calls.rank"), Value::Rank(rank.id)),
        Evidence::new(text!("slow-calls.extra-idle"), Value::nanos(idle)).citing(rank, Part::Kernels),
        Evidence::new(text!("slow-calls.extra-computing"), Value::nanos(computing))
            .citing(rank, Part::Kernels),
    ];
    let rows = slow.iter().take(MOST_ROWS).map(|slow| {
        vec![
            slow.step.id.map(|id| Value::Id(id.into())).into(),
            Value::nanos(slow.step.wall()),
            Value::nanos(slow.usual),
        ]
    });
    draft.tables.push(Table::new(text!("slow-calls.steps"), &["step", "time", "usual"]).with_rows(rows));
    draft.tables.extend(table);
    draft.events = slow.iter().map(|slow| (rank.id, slow.window)).collect();
    draft.experiments.push(Experiment::model(&format!("slow-calls.{cause}"), &[]));
    let extra = fraction(computing, facts.activity.computing.intersect(&windows).total()) as f32;
    let kernels = facts.kernels_of(|_| true).filter(|(_, kernel)| windows.contains(kernel.start));
    draft.change = Change::at_most(closing(&gaps, fraction(idle, gaps.total()) as f32), 0.7);
    draft.change.edits.push(Edit::Kernels(kernels.map(|(id, _)| (id, extra)).collect()));
    if idle > gaps.total() / 2 {
        draft.claim.idle = gaps;
    }
    Some(draft)
}

/// Time in collectives is left to the rules on waiting, which can say for whom.
fn slow_among(alike: &[&StepFacts], unexplained: &Intervals) -> Vec<Slow> {
    let idle = |step: &StepFacts| step.window().map_or(0, |window| unexplained.total_within(window));
    let computing = |step: &StepFacts| step.breakdown.computing.saturating_add(step.breakdown.exposed_copy);
    let usual = |part: &dyn Fn(&StepFacts) -> Nanos| {
        median(alike.iter().map(|step| part(step) as f64)).unwrap_or(0.0) as Nanos
    };
    let (usual, usual_idle, usual_computing) = (usual(&StepFacts::wall), usual(&idle), usual(&computing));
    let slow = alike.iter().filter(|_| alike.len() >= FEWEST).filter_map(|&step| {
        let (idle, computing) =
            ((idle(step) - usual_idle).max(0), (computing(step) - usual_computing).max(0));
        let is_slow =
            idle.saturating_add(computing) as f64 >= ((SLOWER - 1.0) * usual as f64).max(LEAST_EXCESS);
        is_slow.then_some(Slow { step: *step, window: step.window()?, usual, idle, computing })
    });
    let slow: Vec<Slow> = slow.collect();
    if slow.len() * FEWEST <= alike.len() { slow } else { Vec::new() }
}

/// The longest host call that accounts for most of the extra idle time, and that no usual step makes.
fn unusual_call(facts: &RankFacts, worst: &Slow, slow: &Intervals) -> Option<Value> {
    let host = &facts.rank.host;
    let is_long = |call: &HostCall| {
        call.kind != CallKind::Step
            && worst.window.clip(call.span()).duration() > worst.idle / 2
            && call.span().duration() <= worst.step.wall()
    };
    let mut calls: Vec<_> = host.during(worst.window).filter(|(_, call)| is_long(call)).collect();
    for (_, other) in host.iter().filter(|(_, other)| slow.total_within(other.span()) == 0) {
        calls.retain(|(_, call)| call.name != other.name);
    }
    let (call, _) = calls.into_iter().max_by_key(|(_, call)| call.span().duration())?;
    Some(call_name(&facts.rank, call))
}

/// The operator types that take most time in a slow step beyond what they take in another.
fn extra_kernels(facts: &RankFacts, slow: &Intervals, slow_count: usize) -> Option<Table> {
    let rank = &facts.rank;
    let counts = [slow_count, facts.steps.len() - slow_count].map(|count| count.max(1) as Nanos);
    let mut times: FxHashMap<StrId, [Nanos; 2]> = FxHashMap::default();
    for (_, kernel) in facts.kernels_of(|_| true) {
        let time = &mut times.entry(rank.specs[kernel.spec].op_type).or_default()
            [usize::from(!slow.contains(kernel.start))];
        *time = time.saturating_add(kernel.duration);
    }
    let per_step = |(name, times): (StrId, [Nanos; 2])| {
        (&rank.strings[name], times[0] / counts[0], times[1] / counts[1])
    };
    let mut types: Vec<_> = times.into_iter().map(per_step).filter(|(_, slow, usual)| slow > usual).collect();
    types.sort_by_key(|&(name, slow, usual)| (Reverse(slow - usual), name));
    let rows = types
        .iter()
        .take(MOST_ROWS)
        .map(|&(name, slow, usual)| vec![Value::name(name), Value::nanos(slow), Value::nanos(usual)]);
    (!types.is_empty()).then(|| {
        Table::new(text!("slow-calls.extra-kernels"), &["operator", "time", "usual"]).with_rows(rows)
    })
}
