//! The ranks of one capture, read on demand and shared by the report, SQL and the timeline.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::digests::Digested;
use crate::analysis::activity::Activity;
use crate::analysis::digest::Digest;
use crate::import::{Capture, CapturePlan, Depth, PendingCounters};
use crate::model::{FileOutcome, Rank, RankId};

/// Events held beyond those in use, about 200 MB. A rank that is dropped to stay below is parsed again if asked for.
const SPARE_EVENTS: usize = 4_000_000;
/// What a rank's strings and small tables weigh, in events.
const RANK_OVERHEAD: usize = 5000;

/// How much of a rank is asked for. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Summary,
    Events,
    /// A database's largest table and Ascend's allocations, and so a pass of its own.
    Counters,
}

/// A rank with all its events.
#[derive(Clone)]
pub(super) struct OpenRank {
    pub rank: Arc<Rank>,
    pub activity: Activity,
    pub digest: Arc<Digest>,
    pub counters: Option<PendingCounters>,
}

/// A digest depends on the rank and the detail asked for, never on what was asked before.
pub(super) struct RankStore {
    /// The capture's place in the survey.
    pub index: usize,
    plan: CapturePlan,
    pub digested: Digested,
    /// Not opened for a query that only touches the input's own databases.
    capture: OnceLock<Capture>,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    /// Small, so none is ever dropped.
    digests: BTreeMap<(RankId, Detail), Arc<Digest>>,
    /// The least recently used first.
    open: VecDeque<(OpenRank, Detail)>,
    pinned: Vec<RankId>,
}

impl RankStore {
    pub fn new(index: usize, plan: CapturePlan) -> Arc<Self> {
        Arc::new(Self {
            index,
            digested: Digested::of(&plan),
            plan,
            capture: OnceLock::new(),
            cache: Mutex::default(),
        })
    }

    pub fn plan(&self) -> &CapturePlan {
        &self.plan
    }

    pub fn capture(&self) -> &Capture {
        self.capture.get_or_init(|| self.plan.open())
    }

    /// The ranks that are known before any is read, ascending.
    pub fn planned_ids(&self) -> Vec<RankId> {
        let ids = self.capture().planned_ids().into_iter().chain(self.digested.ids());
        ids.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// With the further ones, once those are found.
    pub fn rank_ids(&self) -> Vec<RankId> {
        let ids = self.capture().rank_ids().into_iter().chain(self.digested.ids());
        ids.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Whether more can be known of a rank than its summary.
    pub fn goes_deeper(&self, id: RankId) -> bool {
        self.digested.has_two_levels(id) || self.capture().has_events(id)
    }

    /// What reading it takes.
    pub fn bytes(&self, id: RankId, detail: Detail) -> u64 {
        let depth = if detail == Detail::Summary { Depth::Summary } else { Depth::Full };
        self.digested.bytes(id, detail).unwrap_or_else(|| self.capture().bytes(id, depth))
    }

    /// Its part of the files that it shares with other devices.
    pub fn profile_bytes(&self, id: RankId) -> u64 {
        self.bytes(id, Detail::Events) / self.digest(id, Detail::Events).devices.len().max(1) as u64
    }

    pub fn digest(&self, id: RankId, detail: Detail) -> Arc<Digest> {
        let detail = match self.digested.has(id) {
            true if self.digested.has_two_levels(id) => detail.min(Detail::Events),
            true => Detail::Summary,
            false => detail,
        };
        if let Some(digest) = self.cache().digests.get(&(id, detail)) {
            return digest.clone();
        }
        if let Some(digest) = self.digested.digest(id, detail) {
            return self.cache().digests.entry((id, detail)).or_insert(Arc::new(digest)).clone();
        }
        if detail > Detail::Summary {
            self.open(id, detail);
            return self.cache().digests[&(id, detail)].clone();
        }
        let events_unread = self.capture().has_events(id);
        let digest = Arc::new(Digest { events_unread, ..Digest::of(&self.capture().read_summary(id)) });
        self.cache().digests.insert((id, detail), digest.clone());
        digest
    }

    /// The rank with its events, and with its counters if `detail` asks for them or they were read before.
    /// One that is known by its digest alone has none.
    pub fn open(&self, id: RankId, detail: Detail) -> OpenRank {
        if self.digested.has(id) {
            let (rank, digest) = (Arc::new(Rank { id, ..Rank::default() }), self.digest(id, detail));
            return OpenRank { rank, activity: Activity::default(), digest, counters: None };
        }
        let held = self.cache().take(id);
        let (mut open, mut has) = held.unwrap_or_else(|| (self.read_events(id), Detail::Events));
        if has < detail {
            self.read_counters(&mut open);
            has = detail;
        }
        let mut cache = self.cache();
        cache.digests.insert((id, has), open.digest.clone());
        cache.open.push_back((open.clone(), has));
        open
    }

    /// Makes ranks of the other devices that these digests of the planned ranks list, and returns them.
    pub fn add_devices(&self, digests: &[Arc<Digest>]) -> Vec<RankId> {
        let world_size = digests.iter().filter_map(|digest| digest.setup.world_size).max();
        // Devices that were digested have their numbers.
        let read = digests.iter().filter(|digest| !self.digested.has(digest.id));
        let mut ids = self.capture().add_devices(read.map(|digest| (digest.id, &digest.devices)), world_size);
        ids.retain(|&id| !self.digested.has(id));
        ids
    }

    /// The further ranks, for a query that may come before any report.
    pub fn further_ids(&self) -> Vec<RankId> {
        self.capture().further_ids().unwrap_or_else(|| {
            let first = |id| self.sufficient_summary(id).unwrap_or_else(|| self.digest(id, Detail::Events));
            self.add_devices(&Vec::from_iter(self.capture().planned_ids().into_iter().map(first)))
        })
    }

    /// A planned rank's summary, unless a report begins with its events. Devices are looked for in that first reading.
    fn sufficient_summary(&self, id: RankId) -> Option<Arc<Digest>> {
        let summary = (self.plan.rank_count() > 1 || self.capture().planned_ids().len() > 1)
            .then(|| self.digest(id, Detail::Summary));
        summary.filter(|summary| !(summary.events_unread && summary.needs_events()))
    }

    /// Takes in the digest of a rank whose events another worker has read.
    pub fn insert(&self, digest: Digest) {
        self.cache().digests.insert((digest.id, Detail::Events), Arc::new(digest));
    }

    pub fn is_pinned(&self, id: RankId) -> bool {
        self.cache().pinned.contains(&id)
    }

    pub fn has_digest(&self, id: RankId, detail: Detail) -> bool {
        self.cache().digests.contains_key(&(id, detail))
    }

    pub fn is_open(&self, id: RankId) -> bool {
        self.cache().open.iter().any(|(open, _)| open.rank.id == id)
    }

    /// Keeps the events of these ranks, once read, however large they are.
    pub fn pin(&self, ids: Vec<RankId>) {
        self.cache().pinned = ids;
    }

    /// What became of the files read so far.
    pub fn files_read(&self) -> Vec<FileOutcome> {
        let cache = self.cache();
        let of_job = self.capture.get().into_iter().flat_map(|capture| &capture.files);
        of_job.chain(cache.digests.values().flat_map(|digest| &digest.files)).cloned().collect()
    }

    fn read_events(&self, id: RankId) -> OpenRank {
        self.cache().make_room();
        let (mut rank, counters) = self.capture().read_full(id);
        // Ranks are numbered once, and most events are read later.
        if rank.devices.len() > 1
            && !self.capture().is_further(id)
            && let Some(summary) = self.sufficient_summary(id)
        {
            let unlisted = rank.devices.len().saturating_sub(summary.devices.len().max(1));
            rank.repairs.add("unlisted-device", unlisted as u64);
        }
        let activity = Activity::of(&rank);
        let (mut digest, mut cache) = (Digest::with(&rank, &activity, None), self.cache());
        if let Some((_, before)) = cache.digests.range(..(id, Detail::Summary)).next_back() {
            digest.communication.share_names(&before.communication);
        }
        let digest = Arc::new(digest);
        cache.digests.insert((id, Detail::Events), digest.clone());
        OpenRank { rank: Arc::new(rank), activity, digest, counters }
    }

    fn read_counters(&self, open: &mut OpenRank) {
        if let Some(counters) = open.counters.take() {
            // Whoever still holds the rank keeps it as it was, at the cost of a copy.
            counters.read(Arc::make_mut(&mut open.rank));
            Arc::make_mut(&mut open.digest).update_sources(&open.rank);
        }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cache {
    fn take(&mut self, id: RankId) -> Option<(OpenRank, Detail)> {
        self.open.remove(self.open.iter().position(|(open, _)| open.rank.id == id)?)
    }

    fn make_room(&mut self) {
        let is_spare = |rank: &Arc<Rank>| !self.pinned.contains(&rank.id) && Arc::strong_count(rank) == 1;
        let events =
            |rank: &Rank| rank.kernels.len() + rank.host.len() + rank.memory.samples.len() + RANK_OVERHEAD;
        let spare = self.open.iter().map(|(open, _)| &open.rank).filter(|rank| is_spare(rank));
        // The rank that is about to be read will be much like the last.
        let next = self.open.back().map(|(open, _)| &open.rank);
        let mut excess =
            spare.chain(next).map(|rank| events(rank)).sum::<usize>().saturating_sub(SPARE_EVENTS);
        self.open.retain(|(open, _)| {
            let goes = excess > 0 && is_spare(&open.rank);
            if goes {
                excess = excess.saturating_sub(events(&open.rank));
            }
            !goes
        });
    }
}
