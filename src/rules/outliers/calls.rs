//! Runs of one kernel on one shape that take many times as long as its usual run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::statistics::{fraction, median};
use crate::model::{
    Category, Counter, KernelId, KernelSpec, OpKind, RowId, SpecId, StepId, brief_shapes, shapes_text,
};
use crate::rules::prelude::*;

/// A slow call takes this many times the median, and at least this much more.
const SLOWER: Nanos = 10;
const LEAST_EXCESS: Nanos = 100_000;
const FEWEST_CALLS: usize = 5;
const MOST_ROWS: usize = 8;
/// A pipe whose use differs by this much tells the slow calls from the others.
const OTHER_PIPE_USE: f64 = 0.2;

struct Outliers {
    spec: SpecId,
    usual: Nanos,
    /// The longest first.
    slow: Vec<KernelId>,
    others: Vec<KernelId>,
    steps: BTreeSet<StepId>,
    excess: Nanos,
}

pub(super) fn draft(facts: &RankFacts) -> Option<Draft> {
    let mut all: Vec<Outliers> =
        uneven(facts).into_iter().filter_map(|(spec, runs)| outliers(facts, spec, runs)).collect();
    all.sort_by_key(|outliers| Reverse(outliers.excess));
    let (rank, worst) = (&facts.rank, all.first()?);
    let (spec, kernels) = (&rank.specs[worst.spec], &rank.kernels);
    let name = Value::name(&rank.strings[spec.op_type]);
    let shapes = shapes_text(&rank.operators[spec.operator].inputs);
    let slow_time =
        total(worst.slow.iter().map(|id| kernels.duration[id.index()])) / worst.slow.len() as Nanos;
    let title = text!(
        "slow-calls.title",
        slow = worst.slow.len(),
        calls = worst.slow.len() + worst.others.len(),
        name = name.clone(),
        time = Value::nanos(slow_time),
        usual = Value::nanos(worst.usual)
    );
    // Once may be an accident of the capture.
    let confidence =
        if shapes.is_some() && worst.steps.len() > 1 { Confidence::Measured } else { Confidence::Possible };
    let mut draft =
        Draft::job_wide(title, confidence, rank.id, total(all.iter().map(|outliers| outliers.excess)));
    let steps = Value::Ranks(worst.steps.iter().copied().collect());
    draft.explanation.push(match shapes {
        Some(shapes) => text!("slow-calls.same-shapes", shapes = Value::Word(brief_shapes(&shapes))),
        None => text!("slow-calls.no-shapes"),
    });
    if !worst.steps.is_empty() {
        draft.title = text!("slow-calls.title-in-steps", title = draft.title.clone(), steps = steps);
    }
    let ratio = Value::Number((slow_time as f64 / worst.usual.max(1) as f64).round());
    draft.evidence = vec![
        Evidence::new(text!("slow-calls.rank"), Value::Rank(rank.id)),
        Evidence::new(text!("slow-calls.usual-call"), Value::nanos(worst.usual)).citing(rank, Part::Kernels),
        Evidence::new(text!("slow-calls.ratio"), ratio).citing(rank, Part::Kernels),
    ];
    draft.evidence.extend(differences(facts, worst));
    let slowest =
        all.iter().flat_map(|outliers| outliers.slow.iter().map(move |&id| (outliers, id))).take(MOST_ROWS);
    let rows = slowest.clone().map(|(outliers, id)| {
        let step = step_of(facts, id).map(|step| Value::Id(step.into()));
        let name = Value::name(&rank.strings[rank.specs[outliers.spec].op_type]);
        vec![name, step.into(), Value::nanos(kernels.duration[id.index()]), Value::nanos(outliers.usual)]
    });
    draft
        .tables
        .push(Table::new(text!("slow-calls.calls"), &["operator", "step", "time", "usual"]).with_rows(rows));
    draft.events = slowest.map(|(_, id)| (rank.id, kernels.span(id.index()))).collect();
    let samples = rank.operators[spec.operator].kind == OpKind::Sampling;
    draft.experiments.push(Experiment::model(
        if samples { "slow-calls.sampling" } else { "slow-calls.values" },
        &[("name", name)],
    ));
    let excess = |outliers: &Outliers, id: KernelId| {
        1.0 - fraction(outliers.usual, kernels.duration[id.index()]) as f32
    };
    let shares =
        all.iter().flat_map(|outliers| outliers.slow.iter().map(move |&id| (id, excess(outliers, id))));
    draft.change = Change::at_most([Edit::Kernels(shares.collect())], 0.7);
    draft.claim.kernels = all.iter().flat_map(|outliers| outliers.slow.iter().copied()).collect();
    draft.claim.operators = all.iter().map(|outliers| rank.specs[outliers.spec].operator).collect();
    Some(draft)
}

/// The runs of each kernel whose longest is far over its shortest. Time in communication is mostly waiting.
fn uneven(facts: &RankFacts) -> BTreeMap<SpecId, Vec<KernelId>> {
    let (rank, kernels) = (&facts.rank, &facts.rank.kernels);
    let mut extremes = vec![(Nanos::MAX, 0); rank.specs.len()];
    for index in facts.kernel_runs().flatten() {
        let ((least, most), time) = (&mut extremes[kernels.spec[index].index()], kernels.duration[index]);
        (*least, *most) = (time.min(*least), time.max(*most));
    }
    let is_uneven = |((least, most), (_, spec)): (&(Nanos, Nanos), (_, &KernelSpec))| {
        let kind = rank.operators[spec.operator].kind;
        !matches!(kind, OpKind::Communication | OpKind::MatMulWithCommunication | OpKind::Scheduler)
            && *most >= least.saturating_mul(SLOWER).max(LEAST_EXCESS)
    };
    let wanted: Vec<bool> = extremes.iter().zip(rank.specs.iter()).map(is_uneven).collect();
    let mut runs: BTreeMap<SpecId, Vec<KernelId>> = BTreeMap::new();
    for index in facts.kernel_runs().flatten().filter(|&index| wanted[kernels.spec[index].index()]) {
        runs.entry(kernels.spec[index]).or_default().push(KernelId::from_index(index));
    }
    runs
}

fn outliers(facts: &RankFacts, spec: SpecId, runs: Vec<KernelId>) -> Option<Outliers> {
    let time = |id: &KernelId| facts.rank.kernels.duration[id.index()];
    let usual =
        median(runs.iter().map(|id| time(id) as f64)).filter(|_| runs.len() >= FEWEST_CALLS)? as Nanos;
    let limit = usual.saturating_mul(SLOWER).max(usual.saturating_add(LEAST_EXCESS));
    let (mut slow, others): (Vec<KernelId>, Vec<KernelId>) =
        runs.into_iter().partition(|id| time(id) >= limit);
    slow.sort_by_key(|id| Reverse(time(id)));
    let steps: BTreeSet<StepId> = slow.iter().filter_map(|&id| step_of(facts, id)).collect();
    let operator = &facts.rank.operators[facts.rank.specs[spec].operator];
    // What is slow in most steps is another job of the same kernel, such as a layer with a longer window.
    let is_rare = match facts.steps.len() {
        1 => {
            let varies = operator.kind == OpKind::GroupedMatMul
                || matches!(operator.kind.category(), Category::Attention | Category::Moe);
            !varies && !operator.inputs.is_empty()
        }
        count => 2 * steps.len() <= count,
    };
    let excess = total(slow.iter().map(|id| time(id) - usual));
    let steps = if facts.steps.len() > 1 { steps } else { BTreeSet::new() };
    (is_rare && !slow.is_empty()).then_some(Outliers { spec, usual, slow, others, steps, excess })
}

fn step_of(facts: &RankFacts, kernel: KernelId) -> Option<StepId> {
    let start = facts.rank.kernels.start[kernel.index()];
    let started =
        facts.steps.partition_point(|step| step.window().is_none_or(|window| window.start <= start));
    facts.steps[..started].last()?.id
}

/// What else the profile shows of the slow calls and not of the others.
fn differences(facts: &RankFacts, outliers: &Outliers) -> Vec<Evidence> {
    let rank = &facts.rank;
    let mean = |ids: &[KernelId], of: &dyn Fn(KernelId) -> Option<f64>| {
        let values = ids.iter().filter_map(|&id| of(id));
        Some(values.clone().sum::<f64>() / values.count() as f64).filter(|mean| mean.is_finite())
    };
    let differs = |label: Text, part, of: &dyn Fn(KernelId) -> Option<f64>| {
        let (slow, others) = (mean(&outliers.slow, of)?, mean(&outliers.others, of)?);
        let evidence = Evidence::new(label, Value::Ratio(slow)).citing(rank, part);
        ((slow - others).abs() >= OTHER_PIPE_USE)
            .then(|| evidence.against(text!("slow-calls.others", share = Value::Ratio(others))))
    };
    let beside = |id: KernelId| {
        let span = rank.kernels.span(id.index());
        Some(facts.activity.communication.total_within(span) as f64 / span.duration().max(1) as f64)
    };
    let pipes = Counter::PIPES.into_iter().filter_map(|(pipe, name)| {
        let label = text!("slow-calls.pipe", pipe = Value::word(name));
        differs(label, Part::Counters, &|id| rank.counters.get(id, pipe).map(f64::from))
    });
    pipes.chain(differs(text!("slow-calls.beside-communication"), Part::Collectives, &beside)).collect()
}
