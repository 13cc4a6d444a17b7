//! One rank as the normalised tables see it.

use std::sync::{Arc, OnceLock};

use super::modules::{self, Trees};
use crate::analysis::activity::Activity;
use crate::analysis::digest::Digest;
use crate::analysis::modules::KernelPlace;
use crate::analysis::steps::StepFacts;
use crate::engine::store::{Detail, RankStore};
use crate::model::{Nanos, Rank, RankId, StepId};

pub(super) struct View {
    /// Empty at [`Detail::Summary`], where the digest has all that is asked.
    pub rank: Arc<Rank>,
    pub activity: Activity,
    pub digest: Arc<Digest>,
    pub detail: Detail,
    /// Each step's start and end, by start.
    windows: Vec<(Nanos, Nanos, Option<StepId>)>,
    trees: OnceLock<Trees>,
    places: OnceLock<Vec<KernelPlace>>,
}

impl View {
    pub fn of(store: &RankStore, id: RankId, detail: Detail) -> Self {
        let (rank, activity, digest) = if detail > Detail::Summary {
            let open = store.open(id, detail);
            (open.rank, open.activity, open.digest)
        } else {
            let summary = store.digest(id, detail);
            let digest = if summary.steps.is_empty() { store.digest(id, Detail::Events) } else { summary };
            (Arc::default(), Activity::default(), digest)
        };
        let window = |step: &StepFacts| step.window().map(|window| (window.start, window.end, step.id));
        let mut windows: Vec<_> = digest.steps.listed().iter().filter_map(window).collect();
        windows.sort_unstable();
        Self { rank, activity, digest, detail, windows, trees: OnceLock::new(), places: OnceLock::new() }
    }

    pub fn trees(&self) -> &Trees {
        self.trees.get_or_init(|| modules::trees(self))
    }

    pub fn places(&self) -> &[KernelPlace] {
        self.places.get_or_init(|| modules::places(self))
    }

    pub fn step_at(&self, time: Nanos) -> Option<StepId> {
        let &(_, end, id) = self.windows[..self.windows.partition_point(|window| window.0 <= time)].last()?;
        id.filter(|_| time <= end)
    }
}
