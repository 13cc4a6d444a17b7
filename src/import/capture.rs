//! Reads a capture's ranks, each from those of its files that can add to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::devices::{self, Further};
use super::format::{Format, Read, Role, Source};
use super::merge::Merge;
use super::outliers::move_stray_marks;
use super::parts::{Deferred, Depth, JobFile};
use super::plan::CapturePlan;
use super::{memory, status};
use crate::model::{Advice, Devices, FileOutcome, Part, Rank, RankId, Repairs};
use crate::text::{Value, text};

/// In a job of up to this many ranks, each one's summary has its memory curve.
const MOST_GLANCED_AT: usize = 16;

/// A recording whose job-wide files are read, and whose ranks can be read in any order and on any thread.
#[derive(Debug, Default)]
pub(crate) struct Capture {
    plan: CapturePlan,
    job: Vec<(&'static Format, Box<dyn JobFile>)>,
    /// The ranks that came to light when those of the plan were read.
    further: OnceLock<BTreeMap<RankId, Further>>,
    /// What became of the job-wide files, and of every other file of the capture unless a rank reads it.
    pub files: Vec<FileOutcome>,
    pub repairs: Repairs,
    pub advice: Option<Advice>,
}

/// The passes that add counters and allocations to the rank that they came with.
#[derive(Clone)]
pub(crate) struct PendingCounters(Vec<Deferred>);

impl PendingCounters {
    pub fn read(&self, rank: &mut Rank) {
        let mut merge = Merge::new(rank);
        self.0.iter().for_each(|pass| merge.add(&[], &**pass));
        memory::label(rank);
    }
}

impl CapturePlan {
    pub fn open(&self) -> Capture {
        let mut capture = Capture { plan: self.clone(), ..Capture::default() };
        let has_profile = self.sources().any(|source| !source.format.is_advice());
        self.job.iter().for_each(|source| capture.read_job_file(source, has_profile));
        // These come last, since the first note on a skipped file is the one shown.
        let unread = self.sources().map(|source| status::skipped(&source.file, text!("intake.not-needed")));
        capture.files.extend(unread);
        capture
    }
}

impl Capture {
    fn read_job_file(&mut self, Source { file, format, .. }: &Source, has_profile: bool) {
        let outcome = match (&format.read, &self.advice) {
            (Read::Job(read), _) => read(file).map(|(content, note, damage)| {
                self.job.push((format, content));
                (note, damage)
            }),
            (Read::Advice(_), _) if !has_profile => {
                return self.files.push(status::skipped(file, text!("advisor.needs-profile")));
            }
            (Read::Advice(_), Some(better)) => {
                let note = text!("intake.same-data", other = Value::path(&better.path));
                return self.files.push(status::skipped(file, note));
            }
            (Read::Advice(read), None) => read(file).map(|(items, damage)| {
                self.advice = Some(Advice { path: file.path().to_owned(), items });
                (text!("advisor.used"), damage)
            }),
            _ => return,
        };
        status::record(&mut self.files, &mut self.repairs, file, outcome);
    }

    /// Ascending, with the ranks that only job-wide files know.
    pub fn planned_ids(&self) -> Vec<RankId> {
        let of_job = self.job.iter().flat_map(|(_, content)| content.rank_ids());
        of_job.chain(self.plan.ranks.keys().copied()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// `None` until they have been looked for.
    pub fn further_ids(&self) -> Option<Vec<RankId>> {
        Some(self.further.get()?.keys().copied().collect())
    }

    /// The planned ranks with the further ones, once those are found.
    pub fn rank_ids(&self) -> Vec<RankId> {
        let further = self.further_ids().into_iter().flatten();
        further.chain(self.planned_ids()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Makes ranks of the other devices that the planned ranks' files were found to hold, and returns them.
    pub fn add_devices<'a>(
        &self,
        found: impl IntoIterator<Item = (RankId, &'a Devices)>,
        world_size: Option<u32>,
    ) -> Vec<RankId> {
        let further = self.further.get_or_init(|| devices::number(found, &self.planned_ids(), world_size));
        further.keys().copied().collect()
    }

    /// Whether the rank is known only from reading another's files.
    pub fn is_further(&self, rank: RankId) -> bool {
        self.further(rank).is_some()
    }

    fn further(&self, rank: RankId) -> Option<&Further> {
        self.further.get()?.get(&rank)
    }

    /// The rank under which the plan lists this one's files.
    fn planned(&self, rank: RankId) -> RankId {
        self.further(rank).map_or(rank, |further| further.beside)
    }

    /// A rank's own files, best first.
    fn sources(&self, rank: RankId) -> &[Source] {
        self.plan.ranks.get(&self.planned(rank)).map_or(&[], Vec::as_slice)
    }

    /// Whether reading deeper than [`Depth::Summary`] adds anything.
    pub fn has_events(&self, rank: RankId) -> bool {
        self.sources(rank).iter().any(|source| source.format.has_events() || source.format.has_memory_curve())
    }

    pub fn has_snapshot(&self, rank: RankId) -> bool {
        self.sources(rank).iter().any(|source| source.format.read_for.contains(&Part::MemorySnapshot))
    }

    /// The files that a reading at `depth` may open.
    fn within(&self, rank: RankId, depth: Depth) -> impl Iterator<Item = &Source> {
        let has_events = self.has_events(rank);
        let is_of_use = move |format: &Format| !(has_events && format.role == Role::Report);
        self.sources(rank)
            .iter()
            .filter(move |source| source.format.depth() <= depth && is_of_use(source.format))
    }

    pub fn bytes(&self, rank: RankId, depth: Depth) -> u64 {
        self.within(rank, depth).map(|source| source.file.stored_size()).sum()
    }

    /// A further rank's part of a file that is parsed already, so that no read shows its progress.
    pub fn parsed_bytes(&self, rank: RankId) -> Option<u64> {
        let sharing = self.further(rank)?.devices.len().max(1) as u64;
        let parsed = self.sources(rank).iter().find(|source| !source.parsed.is_empty())?;
        Some(parsed.file.stored_size() / sharing)
    }

    /// Says that every rank's summary files are about to be read.
    pub fn announce_summaries(&self) {
        let summaries = self.plan.ranks.keys().flat_map(|&rank| self.within(rank, Depth::Summary));
        summaries.for_each(|source| source.file.announce());
    }

    pub fn read_summary(&self, id: RankId) -> Rank {
        self.read(id, Depth::Summary).0
    }

    /// A database's counters and Ascend's allocations are left for later.
    pub fn read_full(&self, id: RankId) -> (Rank, Option<PendingCounters>) {
        let (rank, deferred) = self.read(id, Depth::Full);
        (rank, (!deferred.is_empty()).then_some(PendingCounters(deferred)))
    }

    fn read(&self, id: RankId, depth: Depth) -> (Rank, Vec<Deferred>) {
        let mut rank = Rank { id, ..Rank::default() };
        rank.setup.folder = self.plan.folders.get(&self.planned(id)).cloned();
        if let Some(further) = self.further(id) {
            (rank.setup.device.index, rank.devices) = (Some(further.device), further.devices.clone());
        }
        if self.plan.ranks.keys().next() == Some(&id) {
            rank.setup.unexported_ranks = self.plan.unexported.clone();
        }
        let mut merge = Merge::new(&mut rank);
        let mut own: Vec<&Source> = self.within(id, depth).collect();
        own.sort_by_key(|source| source.format.precedence);
        for together in own.chunk_by(|one, next| are_read_together(one.format, next.format)) {
            self.read_source(together[0], &mut merge);
        }
        if depth == Depth::Summary && self.plan.ranks.len() <= MOST_GLANCED_AT {
            for glance in self.sources(id).iter().filter_map(|source| source.format.glance) {
                if merge.wants(Part::Memory) {
                    merge.add(&[], |parts| glance(self.sources(id), parts));
                }
            }
        }
        for (_, content) in &self.job {
            merge.add(&[], |parts| content.parts(parts));
        }
        let deferred = merge.deferred;
        if rank.devices.len() < 2 {
            // A device that was only touched is no sibling.
            rank.sibling_work = Vec::new();
        }
        rank.finish();
        let own = self.sources(id).first().map(|source| source.format);
        if let Some(format) = own.or(self.job.first().map(|(format, _)| *format)) {
            rank.setup.produced_by(format.producer);
            (format.repair)(&mut rank);
        }
        move_stray_marks(&mut rank);
        super::idioms::mark(&mut rank);
        memory::label(&mut rank);
        (rank, deferred)
    }

    fn read_source(&self, Source { file, format, .. }: &Source, merge: &mut Merge) {
        if !format.read_for.is_empty() && !format.read_for.iter().any(|&part| merge.wants(part)) {
            let is_repeated = format.read_for.iter().all(|part| merge.rank.origins.contains_key(part));
            if is_repeated && !format.has_events() {
                merge.rank.files.push(status::redundant(file));
            }
            return;
        }
        merge.add(format.settles, |parts| match format.read {
            Read::Each(read) => match read(file, parts) {
                Ok(damage) if format.is_settings => {
                    status::record_for(&mut parts.rank, file, Ok((text!("ascend.settings"), damage)))
                }
                outcome => parts.outcomes.push((file.clone(), outcome)),
            },
            Read::Together(read) => read(self.sources(parts.rank.id), parts),
            Read::Job(_) | Read::Advice(_) | Read::Never => {}
        });
    }
}

fn are_read_together(one: &Format, next: &Format) -> bool {
    matches!(one.read, Read::Together(_)) && (one == next || [one.role, next.role] == [Role::Report; 2])
}
