//! Long stretches in which the host launches nothing, and what it does in them.

use rustc_hash::FxHashSet;

use super::{Cause, Idle};
use crate::analysis::intervals::Intervals;
use crate::analysis::launches::feeding_threads;
use crate::analysis::rank_window::RankWindow;
use crate::analysis::statistics::median;
use crate::model::{CallId, CallKind, CopyDirection, Idiom, Nanos, Rank, RowId, Span, total};

/// A pause lasts this long, and this many times the usual time between launches.
const SHORTEST: Nanos = 2_000_000;
const LAUNCHES: f64 = 25.0;
/// With less idle time than this, the host may just have waited for the device, off the record.
const DRY: Nanos = 1_000_000;
/// Fewer launches show no usual time.
const FEWEST_LAUNCHES: usize = 20;
/// Operators that take less on average only make views of tensors, wherever those are.
const COMPUTES: Nanos = 100_000;
/// Without frames, saving a model shows as this many tensors and bytes read back in a row.
const SAVED: (usize, u64) = (20, 16 << 20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PauseKind {
    Saving,
    /// Operators that run on the CPU.
    Operators,
    /// A convolution, GEMM or attention call gets ready to launch.
    Planning,
    /// Any other call or frame.
    Code,
    /// No call is on record.
    Silent,
}

#[derive(Debug)]
pub(crate) struct Pause {
    /// From one launch to the next.
    pub span: Span,
    /// The part in which the host neither waits nor does anything that has a cause of its own.
    pub own: Intervals,
    pub kind: PauseKind,
    /// The call that takes most of it, or else the one that it lies in.
    pub call: Option<CallId>,
}

/// What the calls in one stretch add up to. Each call is given with its length.
#[derive(Clone, Default)]
struct Contents {
    saving: Option<CallId>,
    in_operators: Nanos,
    /// Inner ones too.
    operators: Nanos,
    longest_operator: Option<(Nanos, CallId)>,
    longest: Option<(Nanos, CallId)>,
    around: Option<(Nanos, CallId)>,
}

/// By start. Only those in which the device runs dry.
pub(crate) fn pauses(facts: &RankWindow, idle: &Idle) -> Vec<Pause> {
    let (rank, host) = (&*facts.rank, &facts.rank.host);
    let Some(hull) = facts.window.extent().filter(|_| !idle.dispatch.is_empty()) else { return Vec::new() };
    let stated =
        host.of_kinds(|kind| matches!(kind, CallKind::Launch | CallKind::GraphLaunch)).map(|(id, _)| id);
    let linked =
        rank.kernels.launch.iter().copied().chain(rank.communication.collectives.iter().map(|op| op.launch));
    let linked = linked.flatten().filter(|call| host.kind[call.index()] != CallKind::Launch);
    let launches: Intervals = stated.chain(linked).map(|call| host.span(call)).collect();
    let between = Intervals::from_iter([hull]).subtract(&launches);
    let usual =
        median(between.iter().map(|gap| gap.duration() as f64)).filter(|_| between.len() >= FEWEST_LAUNCHES);
    let least = SHORTEST.max((LAUNCHES * usual.unwrap_or(0.0)) as Nanos);
    let runs_dry = |gap: &Span| gap.duration() >= least && idle.dispatch.total_within(*gap) >= DRY;
    let mut stretches: Vec<Span> = between.iter().filter(runs_dry).collect();
    if stretches.is_empty() || launches.is_empty() {
        return Vec::new();
    }
    let causes =
        Cause::ALL.iter().flat_map(|&cause| &idle.blame(cause).calls).map(|&(call, _)| host.span(call));
    let taken: Intervals = causes.chain(rank.communication.on_host.iter().map(|op| op.blocking)).collect();
    // Cut to the stretches first: the whole window has a gap for every kernel.
    let near = facts.window.intersect(&stretches.iter().copied().collect());
    let one_offs = near.subtract(&facts.activity.busy).subtract(&facts.idle);
    let free = near.subtract(&taken).subtract(&one_offs);
    stretches.retain(|&span| free.total_within(span) >= least);
    // Nothing is launched for real while a graph is captured.
    let captures: Intervals = host.of_kind(CallKind::GraphCapture).map(|(_, call)| call.span()).collect();
    stretches.retain(|&span| captures.total_within(span) == 0);
    if stretches.is_empty() {
        return Vec::new();
    }
    let library_calls = library_calls(facts);
    let is_range = |call: CallId| matches!(host.kind[call.index()], CallKind::Annotation | CallKind::Module);
    let pause = |(&span, contents): (&Span, Contents)| {
        let own: Intervals = free.within(span).collect();
        let takes_most = |call: &(Nanos, CallId)| own.total_within(host.span(call.1)) >= own.total() / 2;
        let (kind, call) = match contents {
            Contents { saving: Some(call), .. } => (PauseKind::Saving, Some(call)),
            _ if reads_a_model_back(rank, span) => (PauseKind::Saving, contents.around.map(|it| it.1)),
            Contents { in_operators, operators, longest_operator: Some((_, call)), .. }
                if in_operators - taken.total_within(span) >= (own.total() / 2).max(operators * COMPUTES) =>
            {
                (PauseKind::Operators, Some(call))
            }
            _ => match contents.longest.max(contents.longest_operator).filter(takes_most).or(contents.around)
            {
                // A range that goes on to launch only says where the pause is.
                Some(call) if contents.around == Some(call) && is_range(call.1) => (PauseKind::Silent, None),
                Some((_, call)) if library_calls.contains(&call) => (PauseKind::Planning, Some(call)),
                Some((_, call)) => (PauseKind::Code, Some(call)),
                None => (PauseKind::Silent, None),
            },
        };
        Pause { span, own, kind, call }
    };
    stretches.iter().zip(contents(rank, &stretches)).map(pause).collect()
}

fn contents(rank: &Rank, stretches: &[Span]) -> Vec<Contents> {
    let (host, feeding) = (&rank.host, feeding_threads(rank));
    let mut all = vec![Contents::default(); stretches.len()];
    let is_wanted = |kind| !matches!(kind, CallKind::Step | CallKind::Synchronize | CallKind::Copy);
    for (id, call) in host.of_kinds(is_wanted) {
        let (span, first) = (call.span(), stretches.partition_point(|stretch| stretch.end <= call.start));
        let met = stretches[first..].iter().take_while(|stretch| stretch.start < span.end);
        for (stretch, contents) in met.zip(&mut all[first..]).filter(|_| feeding.contains(&call.thread)) {
            let (inside, timed) = (span.clip(*stretch), Some((span.duration(), id)));
            contents.operators += Nanos::from(call.kind == CallKind::Operator);
            let is_most = inside.duration() > stretch.duration() / 2;
            if rank.is(call.name, Idiom::Saving) && (is_most || inside == span) {
                contents.saving.get_or_insert(id);
            } else if inside != span {
                contents.around = contents.around.into_iter().chain(timed.filter(|_| is_most)).min();
            } else if call.kind != CallKind::Operator {
                contents.longest = contents.longest.max(timed);
            } else if call.parent.is_none_or(|outer| host.kind[outer.index()] != CallKind::Operator) {
                contents.in_operators = total([contents.in_operators, span.duration()]);
                let copies = rank.is(call.name, Idiom::Transfer);
                contents.longest_operator = contents.longest_operator.max(timed.filter(|_| !copies));
            }
        }
    }
    all
}

/// The operators that launch a convolution, a GEMM or attention themselves.
fn library_calls(facts: &RankWindow) -> FxHashSet<CallId> {
    let (rank, host) = (&*facts.rank, &facts.rank.host);
    let kernels = facts.kernels_of(|spec| rank.operators[spec.operator].kind.uses_matrix_units());
    let callers = kernels.filter_map(|(_, kernel)| host.get(kernel.launch?).parent);
    callers.filter(|call| host.kind[call.index()] == CallKind::Operator).collect()
}

fn reads_a_model_back(rank: &Rank, span: Span) -> bool {
    let from = rank.copies.partition_point(|copy| copy.span.start < span.start);
    let copies = rank.copies[from..].iter().take_while(|copy| copy.span.start < span.end);
    let sizes = copies
        .filter(|copy| copy.direction == Some(CopyDirection::DeviceToHost))
        .filter_map(|copy| copy.bytes);
    sizes.clone().count() >= SAVED.0 && sizes.fold(0, u64::saturating_add) >= SAVED.1
}
