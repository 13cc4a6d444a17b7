//! What recording cost the host, estimated from the events recorded and from the host's speed.
//!
//! The time from an operator's start to that of its first inner operator is nearly all the profiler's, so it is the
//! unit of the other costs. The multiples were fitted on PyTorch 2.11 traces whose true step times are known.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, NodeId};
use super::{Fit, Load, RankGraph, Rehearsal, Replay};
use crate::analysis::intervals::Intervals;
use crate::analysis::job::JobFacts;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::statistics::{median, quantile};
use crate::model::{CallId, CallKind, Nanos, OpKind, Profiler, RankId, RowId, Span, total};

/// What one event costs, in units. CUPTI intercepts each launch, copy and wait, while CANN only notes their times.
const OPERATOR: f64 = 2.6;
const FRAME: f64 = 0.7;
const INTERCEPTED: f64 = 8.0;
/// Inductor also writes out each generated kernel's arguments.
const GENERATED: f64 = 16.0;
const OTHER_CALL: f64 = 1.0;
/// Nanoseconds: the unit where no operators nest, and the range that it has on real hosts.
const USUAL_UNIT: f64 = 1500.0;
const UNITS: (f64, f64) = (300.0, 4000.0);
const FEWEST_SAMPLES: usize = 20;
const MOST_SAMPLES: usize = 20_000;
/// No stretch of the host's work is all the profiler's.
const MOST_SHARE: f64 = 0.8;
/// The estimate is off by up to this share for PyTorch's profiler, on which it was fitted, and for others.
const FITTED_DOUBT: f64 = 0.3;
const UNFITTED_DOUBT: f64 = 0.6;
/// The range of the estimate makes it weak from this share of the step.
const WEAK: f64 = 0.15;
/// The search for the load that gives the user's step time.
const HEAVIEST_LOAD: f64 = 16.0;
const HALVINGS: usize = 14;
/// The work before a launch beyond this many times the usual is not the launch's.
const LONG_LAUNCH: f64 = 4.0;

#[derive(Debug)]
pub(super) struct ProfilerCost {
    /// In step with the host's chains: the profiler's share of each node's work.
    pub by_node: [Vec<f32>; 2],
    /// The profiler's stalls, and loading that happens once.
    pub one_offs: Intervals,
    /// The host's work for one launch is no longer than this.
    pub longest_launch: f64,
    /// `None` where the profile has nothing to estimate from.
    doubt: Option<f64>,
}

/// The share of a node's work that remains at `load` times the estimate.
pub(super) fn left(share: f32, load: f64) -> f64 {
    1.0 - (f64::from(share) * load).min(MOST_SHARE)
}

impl ProfilerCost {
    pub fn of(
        facts: &RankFacts,
        graph: &Graph,
        origin: Nanos,
        chains: &[Vec<NodeId>; 2],
        threads: &FxHashMap<u32, usize>,
    ) -> Self {
        let (host, is_fitted) = (&facts.rank.host, facts.profiler() == Some(Profiler::Kineto));
        let has_calls = !host.is_empty();
        let unit = unit(facts).or((is_fitted && has_calls).then_some(USUAL_UNIT));
        let units = |kind| match kind {
            CallKind::PythonFrame | CallKind::Module => FRAME,
            kind if kind < CallKind::Queue => OPERATOR,
            kind if is_fitted && kind != CallKind::Runtime => INTERCEPTED,
            _ => OTHER_CALL,
        };
        let mut by_node = chains.each_ref().map(|chain| vec![0.0; chain.len()]);
        let last =
            chains.iter().filter_map(|chain| chain.last()).map(|&node| graph.end(node)).fold(0.0, f64::max);
        let compiled = facts.kernels_of(|spec| {
            !spec.from_graph && facts.rank.operators[spec.operator].kind == OpKind::Compiled
        });
        let generated: FxHashSet<CallId> =
            compiled.filter_map(|(_, kernel)| kernel.launch.filter(|_| is_fitted)).collect();
        for (id, call) in host.during(Span::lasting(origin, last as Nanos)) {
            let Some(&chain) = threads.get(&call.thread) else { continue };
            let at = call.start.saturating_sub(origin) as f64;
            let place = chains[chain].partition_point(|&node| graph.end(node) <= at);
            if let Some(&node) = chains[chain].get(place).filter(|_| at >= 0.0) {
                // Without a unit, the counts still say where a given step time's difference lies.
                let cost = (units(call.kind) + if generated.contains(&id) { GENERATED } else { 0.0 })
                    * unit.unwrap_or(USUAL_UNIT);
                by_node[chain][place] += (cost / graph.recorded.work[node as usize].max(1.0)) as f32;
            }
        }
        let stalls: Intervals = host.of_kind(CallKind::ProfilerStall).map(|(_, call)| call.span()).collect();
        let works = chains[0].iter().map(|&node| graph.recorded.work[node as usize]);
        Self {
            by_node,
            one_offs: facts.window.subtract(&facts.activity.busy).subtract(&facts.idle).union(&stalls),
            longest_launch: LONG_LAUNCH * median(works).unwrap_or(0.0),
            doubt: unit.map(|_| if is_fitted { FITTED_DOUBT } else { UNFITTED_DOUBT }),
        }
    }
}

fn unit(facts: &RankFacts) -> Option<f64> {
    let host = &facts.rank.host;
    let mut entries: FxHashMap<CallId, Nanos> = FxHashMap::default();
    for (_, call) in host.of_kind(CallKind::Operator).take(MOST_SAMPLES) {
        if let Some(outer) = call.parent.filter(|outer| host.kind[outer.index()] == CallKind::Operator) {
            let entry = entries.entry(outer).or_insert(Nanos::MAX);
            *entry = call.start.saturating_sub(host.span(outer).start).min(*entry);
        }
    }
    let unit = quantile(entries.values().map(|&entry| entry as f64), 0.25)?;
    (entries.len() >= FEWEST_SAMPLES && unit > 0.0).then(|| unit.clamp(UNITS.0, UNITS.1))
}

/// The steps without the profiler, as shares of the recorded ones.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unprofiled {
    pub share: f64,
    pub low: f64,
    pub high: f64,
    pub is_given: bool,
    /// The part of the difference that is stalls and loading, which happen once.
    pub one_off: f64,
}

impl Unprofiled {
    pub fn is_weak(&self) -> bool {
        self.high - self.low > WEAK * self.share
    }
}

/// What the estimate is multiplied by, at each [`Load`].
pub(super) fn loads(doubt: Option<f64>) -> [f64; 3] {
    doubt.map_or([0.0; 3], |doubt| [1.0 - doubt, 1.0, 1.0 + doubt])
}

/// The step time that the user gave, as a share of the rank's recorded one.
pub(super) fn given(job: &JobFacts, rank: RankId) -> Option<f64> {
    let steps = job.selection.steps(&job.digest(rank)?.steps);
    let own = total(steps.clone().map(|step| step.wall().saturating_sub(step.between))) as f64;
    job.selection.step_time.map(|time| time * steps.count() as f64 / own).filter(|it| it.is_finite())
}

impl RankGraph {
    pub(super) fn fit(&self) -> Fit {
        let one_off = self.cost.one_offs.intersect(&self.window).total() as f64 / self.window.total() as f64;
        Fit { error: self.error, coverage: self.coverage(), one_off, doubt: self.cost.doubt }
    }

    /// Settles how much of the estimate to take out: all, or what brings the step nearest to the user's figure.
    pub(super) fn loads(&self, given: Option<f64>) -> [f64; 3] {
        let mut loads = loads(self.cost.doubt);
        let Some(given) = given else { return loads };
        let share = |load| {
            let weights = self.weights(load, std::iter::empty());
            self.length(&weights.work, &self.graph.run(&weights))
        };
        // Where the device sets the pace, the step says nothing about the host, and the estimate stands.
        let is_telling = (share(loads[1]) / given - 1.0).abs() > 0.02;
        let (mut low, mut high) = (0.0, HEAVIEST_LOAD);
        let goal = given.max(share(high) * 1.01);
        for _ in 0..if is_telling { HALVINGS } else { 0 } {
            let middle = f64::midpoint(low, high);
            *(if share(middle) > goal { &mut low } else { &mut high }) = middle;
            loads[1] = high;
        }
        [loads[1]; 3]
    }
}

impl Rehearsal {
    pub(super) fn nearest_load(&self, given: f64) -> Load {
        let miss = |load: &Load| (self.lengths[*load as usize] - given).abs();
        let loads = [Load::Expected, Load::Light, Load::Heavy].into_iter();
        loads.min_by(|one, other| miss(one).total_cmp(&miss(other))).unwrap_or(Load::Expected)
    }
}

impl Replay {
    /// The loads are all the same.
    pub(super) fn is_sure(&self) -> bool {
        self.is_calibrated || self.ranks.first().is_none_or(|first| first.fit().doubt.is_none())
    }

    /// `None` where the profile has nothing to estimate it from.
    pub fn unprofiled(&self, rank: RankId) -> Option<Unprofiled> {
        let [low, share, high] = [Load::Heavy, Load::Expected, Load::Light].map(|load| self.base(rank, load));
        let is_known = self.is_calibrated || self.fit(rank)?.doubt.is_some();
        let one_off = self.fit(rank).map_or(0.0, |fit| fit.one_off);
        is_known.then_some(Unprofiled { share, low, high, is_given: self.is_calibrated, one_off })
    }
}
