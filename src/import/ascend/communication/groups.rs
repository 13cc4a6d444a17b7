//! A rank's communication groups: by hash, by raw name, or by the three digits in an operation's name.

use rustc_hash::FxHashMap;

use super::names;
use crate::import::signature::rank_id;
use crate::model::{Communication, Group, GroupId, Rank, RowId};
use crate::source::Json;

/// Finds a rank's groups by key, adding those that are new.
pub(crate) struct GroupIndex(FxHashMap<String, GroupId>);

impl GroupIndex {
    pub fn of(communication: &Communication) -> Self {
        let groups = communication.groups.iter().enumerate();
        Self(groups.map(|(index, group)| (group.key.clone(), GroupId::from_index(index))).collect())
    }

    pub fn by_key(&mut self, communication: &mut Communication, key: &str) -> GroupId {
        if let Some(&id) = self.0.get(key) {
            return id;
        }
        let id = GroupId::from_index(communication.groups.len());
        communication.groups.push(Group { key: key.to_owned(), ..Group::default() });
        self.0.insert(key.to_owned(), id);
        id
    }

    pub fn by_raw_name(&mut self, communication: &mut Communication, raw_name: &str) -> GroupId {
        // Some versions write the hash where the name belongs.
        if raw_name.len() > 12 && raw_name.parse::<u64>().is_ok() {
            return self.by_key(communication, raw_name);
        }
        let id = self.by_key(communication, &names::group_hash(raw_name));
        communication.groups[id.index()].raw_name.get_or_insert_with(|| raw_name.to_owned());
        id
    }
}

/// Reads the value of `parallel_group_info`, from `profiler_metadata.json` or a database's copy of it.
pub(crate) fn read_parallel_groups(groups: Json, rank: &mut Rank) {
    let communication = &mut rank.communication;
    let mut index = GroupIndex::of(communication);
    for (raw_name, info) in groups.members() {
        let id = index.by_raw_name(communication, raw_name);
        let group = &mut communication.groups[id.index()];
        let listed = info.get("global_ranks").into_iter().flat_map(Json::items);
        group.members = listed.filter_map(Json::as_i64).filter_map(rank_id).collect();
        group.members.sort_unstable();
        group.members.dedup();
        group.label = info.get("group_name").and_then(Json::as_str).map(Into::into);
        group.local_rank = info.get("group_rank").and_then(Json::as_i64).and_then(rank_id);
    }
}

/// Gives each collective that no file placed in a group the one that its name points at.
pub(crate) fn settle_groups(rank: &mut Rank) {
    let communication = &mut rank.communication;
    let mut index = GroupIndex::of(communication);
    let mut by_suffix: FxHashMap<String, Option<GroupId>> = FxHashMap::default();
    for (place, group) in communication.groups.iter().enumerate() {
        if let Ok(hash) = group.key.parse::<u64>() {
            let entry = by_suffix.entry(format!("{:03}", hash % 1000));
            entry.and_modify(|shared| *shared = None).or_insert(Some(GroupId::from_index(place)));
        }
    }
    for place in 0..communication.collectives.len() {
        let op = &communication.collectives[place];
        if let Some(suffix) = names::hash_suffix(&rank.strings[op.name]).filter(|_| op.group.is_none()) {
            let known = by_suffix.get(suffix).copied().flatten();
            let id = known.unwrap_or_else(|| index.by_key(communication, suffix));
            communication.collectives[place].group = Some(id);
        }
    }
}
