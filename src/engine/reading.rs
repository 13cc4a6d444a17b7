//! Decides which ranks a selection needs the events of, and reads no others.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::judged::Ranks;
use super::meter::Meter;
use super::store::{Detail, RankStore};
use super::{parallel, request};
use crate::analysis::digest::Digest;
use crate::analysis::job::JobFacts;
use crate::analysis::memory::MemoryFacts;
use crate::analysis::scope::Scope;
use crate::analysis::selection::Selection;
use crate::analysis::target::by_computing;
use crate::api::{Options, Stage};
use crate::model::{Nanos, RankId};
use crate::rules::memory::focus;
use crate::rules::{Examination, Leads, idlest};
use crate::text::{Text, Value, text};

/// A chain of waiting crosses at most this many kinds of group.
const MOST_ROUNDS: usize = 6;
/// In a larger job with unmarked steps, ranks are compared over the whole capture unless steps are selected.
const MOST_OPENED_FOR_STEPS: usize = 32;
const MOST_SUSPECTS: usize = 2;
/// A rank's first device work is within this of itself, whichever of its files are read.
const SAME_START: Nanos = 1_000_000_000;

/// It starts from the summaries each time, so what it opens depends on the selection alone.
pub(super) struct Reading<'a> {
    store: &'a RankStore,
    meter: &'a Meter,
    selection: Selection,
    /// By rank, each at the detail reached so far.
    digests: Vec<Arc<Digest>>,
    /// The same, cut to the selected range or stretch of time.
    cut: Option<Vec<Arc<Digest>>>,
    opened: BTreeSet<RankId>,
    /// The target first.
    examined: Vec<RankId>,
    /// Of those that are known by their digests.
    examinations: Vec<Examination>,
    /// The rank whose allocations are looked at. It is seldom another than those.
    memory: Option<RankId>,
}

impl<'a> Reading<'a> {
    /// Every rank's summaries, and the events of those whose summaries say too little.
    pub fn start(store: &'a RankStore, meter: &'a Meter, selection: &Selection) -> Self {
        let ids = store.planned_ids();
        let mut reading = Self {
            store,
            meter,
            selection: selection.clone(),
            digests: Vec::new(),
            cut: None,
            opened: BTreeSet::new(),
            examined: Vec::new(),
            examinations: Vec::new(),
            memory: None,
        };
        store.pin(Vec::from_iter(selection.rank));
        if let [_] = ids[..] {
            // A lone rank is the target, and its events come with its summaries.
            reading.digests = reading.read(&ids, Detail::Events);
            reading.opened.extend(ids);
        } else {
            reading.add(&ids);
        }
        reading.add(&store.add_devices(&reading.digests));
        if let Some(id) = selection.rank.filter(|&id| reading.digests.iter().any(|digest| digest.id == id)) {
            reading.deepen(&[id]);
        }
        reading
    }

    fn add(&mut self, ids: &[RankId]) {
        let digests = self.read(ids, Detail::Summary);
        // Any rank's snapshot may be the one that shows why the job died.
        let is_lacking = |one: &Digest| one.needs_events() || self.store.capture().has_snapshot(one.id);
        let lacking = digests.iter().filter(|one| is_lacking(one)).map(|one| one.id).collect();
        self.digests.extend(digests);
        self.digests.sort_by_key(|digest| digest.id);
        self.open(lacking);
    }

    pub fn digests(&self) -> &[Arc<Digest>] {
        &self.digests
    }

    /// Chooses the target, the stragglers that others wait for and the rank that idles most, and reads their events.
    pub fn examine(&mut self, options: &Options) -> Result<(), Text> {
        self.check_same_run()?;
        let target = self.choose_target();
        self.find_steps(target, options)?;
        let suspects = self.follow_waits(target).into_iter().filter(|&id| Some(id) != target);
        let mut examined: Vec<RankId> = target.into_iter().chain(suspects).collect();
        let idler = target.and_then(|id| idlest(self.selected_digests(), &self.judged(target), id));
        examined.extend(idler.filter(|id| self.selection.rank.is_none() && !examined.contains(id)));
        if examined.iter().all(|&id| self.store.digested.has(id)) && self.selection.rank.is_none() {
            // Whoever adds a profile to digests wants to see into it.
            let ranked = by_computing(&self.digests, &self.selection).into_iter().map(|(id, _)| id);
            examined.extend(ranked.filter(|&id| self.store.capture().has_events(id)).take(1));
        }
        self.examined = examined;
        self.open_detailed();
        self.memory = focus(&MemoryFacts::all(&self.digests, None), self.selection.rank, &self.examined);
        self.open_detailed();
        Ok(())
    }

    /// Profiles that were added to digests must be of the same run.
    fn check_same_run(&self) -> Result<(), Text> {
        let plan = self.store.plan();
        let in_doubt = |id: &RankId| plan.ranks.contains_key(id) && !plan.is_source_of(&plan.digests[id]);
        let Some(id) = plan.digests.keys().copied().find(in_doubt) else { return Ok(()) };
        let (file, own) = (&plan.digests[&id], self.store.digest(id, Detail::Events));
        match file
            .header
            .start
            .zip(own.time_origin)
            .filter(|(one, other)| one.abs_diff(*other) > SAME_START as u64)
        {
            Some(_) => {
                let profile = Value::path(own.setup.folder.as_deref().unwrap_or_default());
                Err(text!(
                    "digest.other-run",
                    rank = Value::Rank(id),
                    digest = Value::path(&file.path),
                    profile = profile
                ))
            }
            None => Ok(()),
        }
    }

    /// Reads what the rules found on the examined ranks' nodes.
    pub fn add_examinations(&mut self) {
        for id in self.examined.clone() {
            match self.store.digested.examinations(id) {
                Ok(found) => self.examinations.extend(found),
                Err(damage) => {
                    let mut digest = Digest::clone(&self.store.digest(id, Detail::Events));
                    digest.files.push(*damage);
                    self.replace(Arc::new(digest));
                }
            }
        }
    }

    /// The ranks that are read in full.
    fn detailed(&self) -> Vec<RankId> {
        self.examined.iter().copied().chain(self.memory.filter(|id| !self.examined.contains(id))).collect()
    }

    fn open_detailed(&mut self) {
        let ids = self.detailed();
        self.store.pin(ids.clone());
        let unread: Vec<RankId> = ids.iter().copied().filter(|&id| !self.store.is_open(id)).collect();
        self.begin(&unread, Stage::Events, Detail::Events);
        parallel::map(&unread, |&id| self.store.open(id, Detail::Events));
        self.deepen(&ids);
    }

    /// Whether [`Self::add_counters`] has anything to read.
    pub fn lacks_counters(&self) -> bool {
        let lacks = |&id| self.store.open(id, Detail::Events).counters.is_some();
        self.detailed().iter().any(lacks)
    }

    pub fn add_counters(&mut self) {
        if self.lacks_counters() {
            self.meter.resume(Stage::Counters, self.examined_bytes());
        }
        for digest in parallel::map(&self.detailed(), |&id| self.store.open(id, Detail::Counters).digest) {
            self.replace(self.shortened(digest));
        }
    }

    pub fn examined_bytes(&self) -> u64 {
        self.detailed().iter().map(|&id| self.store.bytes(id, Detail::Events)).fold(0, u64::saturating_add)
    }

    /// What has been read so far.
    pub fn ranks(&self) -> Ranks {
        let with_events =
            |id: &RankId| (!self.store.digested.has(*id)).then(|| self.store.open(*id, Detail::Events));
        Ranks {
            digests: self.digests.clone(),
            cut: self.cut.clone(),
            in_order: self.examined.clone(),
            examined: self.examined.iter().filter_map(with_events).collect(),
            examinations: self.examinations.clone(),
            memory: self.memory.as_ref().and_then(with_events).map(|open| open.rank),
        }
    }

    pub fn opened(&self) -> Vec<RankId> {
        self.opened.iter().copied().filter(|&id| self.store.capture().has_events(id)).collect()
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    fn selected_digests(&self) -> &[Arc<Digest>] {
        self.cut.as_deref().unwrap_or(&self.digests)
    }

    /// The steps over which ranks are compared.
    fn judged(&self, target: Option<RankId>) -> Selection {
        match Scope::of(self.selected_digests(), target) {
            Some(scope) if scope.ranks_agree => scope.for_findings(&self.selection),
            Some(scope) => scope.for_tables(&self.selection),
            None => self.selection.clone(),
        }
    }

    /// Steps that the profiler did not mark, and ranges, show only in each rank's events.
    fn find_steps(&mut self, target: Option<RankId>, options: &Options) -> Result<(), Text> {
        let own = self.digests.iter().find(|digest| Some(digest.id) == target).cloned();
        let ids: Vec<RankId> = self.digests.iter().map(|digest| digest.id).collect();
        self.selection.cut = request::cut(options, own.as_ref().and_then(|own| own.time_origin).unwrap_or(0));
        let events =
            target.filter(|_| self.selection.cut.is_some()).map(|id| self.store.open(id, Detail::Events));
        if let Some(cut) = &self.selection.cut {
            if self.store.digested.ids().next().is_some() {
                return Err(text!("digest.no-ranges"));
            }
            self.begin(&ids, Stage::Events, Detail::Events);
            self.cut = Some(parallel::map(&ids, |&id| {
                let open = self.store.open(id, Detail::Events);
                Arc::new(Digest::with(&open.rank, &open.activity, Some(cut)))
            }));
            self.open(ids);
        } else if own.is_some_and(|own| own.steps.are_found())
            && (ids.len() <= MOST_OPENED_FOR_STEPS || !self.selection.has_all_steps())
        {
            self.open(ids);
        }
        request::check_steps(options, &self.digests)?;
        let scope = Scope::of(self.selected_digests(), target);
        request::check_part(
            &self.selection,
            scope.as_ref(),
            (events.as_ref().map(|open| &*open.rank), options),
        )
    }

    /// The rank that computes longest among those with kernel data.
    fn choose_target(&mut self) -> Option<RankId> {
        if self.selection.rank.is_some() {
            return self.selection.rank;
        }
        let ranked = by_computing(&self.digests, &Selection { phase: None, ..self.selection.clone() });
        for &(id, _) in &ranked {
            self.store.pin(vec![id]);
            self.open(vec![id]);
            if self.digests.iter().any(|digest| digest.id == id && digest.kernel_time.is_some()) {
                return Some(id);
            }
        }
        ranked.first().map(|&(id, _)| id)
    }

    /// Opens the ranks that the waiting points at, until it points at no new one. Returns the suspects.
    fn follow_waits(&mut self, target: Option<RankId>) -> Vec<RankId> {
        let mut rounds = 0;
        loop {
            let selection = self.judged(target);
            let job = JobFacts::new(self.selected_digests(), &[], &selection);
            let Leads { worth_opening, mut suspects } = Leads::of(&job);
            suspects.retain(|&id| self.store.digested.had_events(id) || self.store.capture().has_events(id));
            suspects.truncate(MOST_SUSPECTS);
            self.store.pin(suspects.iter().copied().chain(target).collect());
            rounds += 1;
            if rounds > MOST_ROUNDS || !self.open(worth_opening) {
                return suspects;
            }
        }
    }

    /// Reads the events of those ranks that have some. Returns whether any was new.
    fn open(&mut self, ids: Vec<RankId>) -> bool {
        let is_new = |id: &RankId| !self.opened.contains(id) && self.store.goes_deeper(*id);
        let new = Vec::from_iter(ids.into_iter().filter(is_new).collect::<BTreeSet<_>>());
        self.deepen(&new);
        !new.is_empty()
    }

    fn deepen(&mut self, ids: &[RankId]) {
        self.read(ids, Detail::Events).into_iter().for_each(|digest| self.replace(digest));
        self.opened.extend(ids);
    }

    fn read(&self, ids: &[RankId], detail: Detail) -> Vec<Arc<Digest>> {
        let unread: Vec<RankId> =
            ids.iter().copied().filter(|&id| !self.store.has_digest(id, detail)).collect();
        if detail > Detail::Summary {
            self.begin(&unread, Stage::Events, detail);
            parallel::share(&unread, self.store, self.meter);
        } else if !unread.is_empty() {
            self.begin(&unread, Stage::Summaries, detail);
            self.store.capture().announce_summaries();
        }
        self.store.digested.announce(&unread, detail);
        parallel::map(ids, |&id| {
            let parsed = self.store.capture().parsed_bytes(id).filter(|_| !self.store.has_digest(id, detail));
            let digest = self.store.digest(id, detail);
            parsed.into_iter().for_each(|bytes| self.meter.advance(bytes));
            self.shortened(digest)
        })
    }

    /// A profile among digests that lack later steps loses those too.
    fn shortened(&self, mut digest: Arc<Digest>) -> Arc<Digest> {
        let last = self.store.digested.last_step.filter(|_| !self.store.digested.has(digest.id));
        last.inspect(|&last| Arc::make_mut(&mut digest).shorten(last));
        digest
    }

    fn begin(&self, unread: &[RankId], stage: Stage, detail: Detail) {
        if !unread.is_empty() {
            let bytes =
                |&id| self.store.capture().parsed_bytes(id).unwrap_or_else(|| self.store.bytes(id, detail));
            self.meter.begin(stage, unread.iter().map(bytes));
        }
    }

    fn replace(&mut self, digest: Arc<Digest>) {
        if let Ok(place) = self.digests.binary_search_by_key(&digest.id, |known| known.id) {
            self.digests[place] = digest;
        }
    }
}
