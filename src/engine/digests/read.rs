//! Reads the digests that stand in for a capture's ranks.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use crate::analysis::communication::own_group::Members;
use crate::analysis::digest::Digest;
use crate::analysis::replay::MOST_RECORDS;
use crate::engine::store::Detail;
use crate::import::{CapturePlan, DigestFile, Member};
use crate::model::{FileOutcome, Rank, RankId, StepId, Usage};
use crate::rules::Examination;
use crate::text::{Text, Value, text};

/// However large the job, so that a persistent cause can be told from a single slow step.
const FEWEST_STEPS: u64 = 2;

/// The ranks of a capture that have a digest and no profile.
pub(in crate::engine) struct Digested {
    files: BTreeMap<RankId, Arc<DigestFile>>,
    /// Ranks are compared over the same steps, so none keeps a later one.
    pub last_step: Option<StepId>,
    members: Mutex<FxHashSet<Members>>,
}

impl Digested {
    pub fn of(plan: &CapturePlan) -> Self {
        let mut files = plan.digests.clone();
        files.retain(|rank, _| !plan.ranks.contains_key(rank));
        let headers = || files.values().map(|file| &file.header);
        let a_step = headers().map(|header| header.collectives_a_step).fold(1, u64::saturating_add);
        let fitting =
            StepId::try_from((MOST_RECORDS as u64 / a_step).max(FEWEST_STEPS)).unwrap_or(StepId::MAX);
        let first = headers().filter_map(|header| header.first_steady_step).max();
        let last_fitting = first.filter(|_| a_step > 1).map(|first| first.saturating_add(fitting - 1));
        let last_step = headers().filter_map(|header| header.last_step).chain(last_fitting).min();
        Self { files, last_step, members: Mutex::default() }
    }

    pub fn ids(&self) -> impl Iterator<Item = RankId> {
        self.files.keys().copied()
    }

    pub fn has(&self, id: RankId) -> bool {
        self.files.contains_key(&id)
    }

    /// Whether there is more to read of it than its first digest.
    pub fn has_two_levels(&self, id: RankId) -> bool {
        self.files.get(&id).is_some_and(|file| file.header.has_summary)
    }

    pub fn had_events(&self, id: RankId) -> bool {
        self.files.get(&id).is_some_and(|file| file.header.has_events)
    }

    pub fn bytes(&self, id: RankId, detail: Detail) -> Option<u64> {
        self.files.get(&id).map(|file| file.bytes(member(file, detail)))
    }

    /// These are about to be read, in this order.
    pub fn announce(&self, ids: &[RankId], detail: Detail) {
        ids.iter().filter_map(|id| self.files.get(id)).for_each(|file| file.announce(member(file, detail)));
    }

    /// That of a damaged file is empty, and says why.
    pub fn digest(&self, id: RankId, detail: Detail) -> Option<Digest> {
        let file = self.files.get(&id)?;
        let is_sound = |digest: &Digest| digest.id == id && digest.is_sound();
        let (mut digest, outcome) = match checked(file.read(member(file, detail)), is_sound) {
            Ok(digest) => (digest, file.outcome(Usage::Used, text!("digest.used", rank = Value::Rank(id)))),
            Err(why) => (Digest::of(&Rank { id, ..Rank::default() }), file.outcome(Usage::Failed, why)),
        };
        digest.files.push(outcome);
        self.last_step.inspect(|&last| digest.shorten(last));
        let mut members = self.members.lock().unwrap_or_else(PoisonError::into_inner);
        digest.communication.groups.iter_mut().for_each(|group| group.share_members(&mut members));
        Some(digest)
    }

    pub fn examinations(&self, id: RankId) -> Result<Vec<Examination>, Box<FileOutcome>> {
        let Some(file) = self.files.get(&id) else { return Ok(Vec::new()) };
        let is_sound = |all: &Vec<Examination>| all.iter().all(|one| one.sketch.rank == id && one.is_sound());
        checked(file.read(Member::Examinations), is_sound).map_err(|cause| {
            let supplied = text!("digest.used", rank = Value::Rank(id));
            file.outcome(Usage::Partial, text!("intake.partial", supplied = supplied, cause = cause)).into()
        })
    }
}

fn member(file: &DigestFile, detail: Detail) -> Member {
    if detail == Detail::Summary && file.header.has_summary { Member::Summary } else { Member::Events }
}

fn checked<T>(read: Result<T, Text>, is_sound: impl FnOnce(&T) -> bool) -> Result<T, Text> {
    read.and_then(|content| if is_sound(&content) { Ok(content) } else { Err(text!("digest.unsound")) })
}
