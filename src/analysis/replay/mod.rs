//! The step as a graph of dependencies, which is run again with a change to predict its gain.
//!
//! It has two levels: every event of an examined rank, and across the job the stretches of work between each
//! rank's collectives. Times in a graph are `f64` nanoseconds from its origin.

mod change;
mod graph;
mod job;
mod own;
mod path;
mod prediction;
mod profiler_cost;
mod range;
mod rank;
mod rehearsal;
mod rehearsed;
mod savings;

pub(crate) use self::change::{Change, Edit, Fix, Size};
use self::job::JobGraph;
pub(crate) use self::job::MOST_RECORDS;
pub(crate) use self::own::Fit;
use self::own::{FromEvents, OwnLevel};
pub(crate) use self::path::{Parts, Segment};
pub(crate) use self::prediction::Load;
pub(crate) use self::profiler_cost::Unprofiled;
pub(crate) use self::rank::RankGraph;
pub(crate) use self::rehearsal::{Choice, Rehearsal};
use self::rehearsed::Rehearsed;
use self::savings::Savings;
use super::job::JobFacts;
use crate::model::RankId;

/// The graphs of the selected steps. It borrows nothing, so it outlives the diagnosis.
#[derive(Debug)]
pub(crate) struct Replay {
    /// The examined ranks that have a timeline, the target first.
    ranks: Vec<Box<dyn OwnLevel>>,
    job: Option<JobGraph>,
    /// The step time that the user gave, over the nearest one that the graph can reach.
    correction: f64,
    /// By load: what the first rank saves without the profiler.
    unprofiled_savings: [Savings; 3],
    /// By load, then by rank: the steps' time then, as a share of the recorded one.
    bases: [Vec<f64>; 3],
    /// The user gave the step time.
    is_calibrated: bool,
}

impl Replay {
    /// `None` where no rank has a timeline.
    pub fn of(facts: &JobFacts) -> Option<Self> {
        let job = JobGraph::of(&facts.cluster, facts.selection);
        let (mut ranks, mut first) = (Vec::<Box<dyn OwnLevel>>::new(), None);
        for &rank in &facts.in_order {
            let given = profiler_cost::given(facts, rank);
            let sketched = facts.sketched.iter().find(|it| it.sketch.rank == rank && it.scale.is_some());
            // Every rank was recorded alike, so the first one's loads are those of all.
            if let Some(graph) = facts.examined(rank).and_then(|facts| facts.graph()) {
                let (_, loads) = *first.get_or_insert_with(|| (given, graph.loads(given)));
                ranks.push(Box::new(FromEvents::new(graph.clone(), job.as_ref(), loads)));
            } else if let Some(rehearsal) = sketched.and_then(|it| it.sketch.rehearsal.clone()) {
                let settled = given.map(|given| rehearsal.nearest_load(given));
                let loads = profiler_cost::loads(rehearsal.fit.doubt);
                first.get_or_insert((given, settled.map_or(loads, |load| [loads[load as usize]; 3])));
                ranks.push(Box::new(Rehearsed { rank, rehearsal, settled }));
            }
        }
        if ranks.is_empty() && job.is_none() {
            return None;
        }
        let saved = |load| Some(ranks.first()?.unprofiled(job.as_ref()?, load));
        let unprofiled_savings = Load::ALL.map(|load| saved(load).unwrap_or_default());
        let given = first.and_then(|(given, _)| given);
        let (bases, is_calibrated) = (Default::default(), given.is_some());
        let mut replay = Self { ranks, job, correction: 1.0, unprofiled_savings, bases, is_calibrated };
        if let Some(first) = replay.ranks.first().map(|first| first.rank()) {
            replay.bases = Load::ALL.map(|load| replay.bases_at(load));
            replay.correction = given.map_or(1.0, |given| given / replay.base(first, Load::Expected));
        }
        Some(replay)
    }

    /// The graph of a rank whose events are at hand.
    pub fn rank(&self, id: RankId) -> Option<&RankGraph> {
        self.own(id)?.graph()
    }

    /// `None` for a rank that was not examined.
    pub fn fit(&self, id: RankId) -> Option<Fit> {
        Some(self.own(id)?.fit())
    }

    pub fn has(&self, id: RankId) -> bool {
        self.place(id).is_some() || self.job.as_ref().is_some_and(|job| job.chain(id).is_some())
    }

    /// The ranks and the groups of the job's graph.
    pub fn members(&self) -> (Vec<RankId>, Vec<usize>) {
        self.job.as_ref().map(JobGraph::members).unwrap_or_default()
    }

    /// A rank's time neither in kernels nor held up by a collective. A collective beside it hides it from the totals.
    pub fn starved(&self, id: RankId) -> Option<f64> {
        let job = self.job.as_ref()?;
        job.chain(id).map(|chain| chain.work(&job.graph.recorded) - chain.busy)
    }

    /// How far the unchanged graphs are from the recorded steps, as a share of those: the worse of the two levels.
    pub fn error(&self, id: RankId) -> f64 {
        let of_rank = self.fit(id).map_or(0.0, |fit| fit.error);
        self.job.as_ref().map_or(of_rank, |job| job.error.max(of_rank))
    }

    fn place(&self, id: RankId) -> Option<usize> {
        self.ranks.iter().position(|own| own.rank() == id)
    }

    fn own(&self, id: RankId) -> Option<&dyn OwnLevel> {
        self.place(id).map(|place| &*self.ranks[place])
    }
}
