//! The job's groups, put together from what each rank knows, and the ranks that the input lacks.

use std::collections::{BTreeMap, BTreeSet};

use super::own_group::OwnGroup;
use super::topology::JobGroup;
use super::{Awaited, Cluster};
use crate::model::{Endpoint, GroupId, LinkKind, MOST_RANKS, RankId, RowId};

/// The ranks in a full server.
const SERVER: usize = 8;

impl JobGroup {
    pub fn is_used(&self) -> bool {
        !self.recorders.is_empty()
    }

    pub fn global(&self, local: u32) -> Option<RankId> {
        let numbered = || self.numbered.iter().find(|member| member.1 == local).map(|member| member.0);
        self.by_local.get(local as usize).copied().or_else(numbered)
    }

    fn absorb(&mut self, rank: RankId, group: &OwnGroup) {
        self.raw_name = self.raw_name.take().or_else(|| group.raw_name.clone());
        self.label = self.label.take().or_else(|| group.label.clone());
        if self.by_local.is_empty() {
            self.by_local = group.members.0.to_vec();
        }
        if self.members.is_empty() {
            self.members = group.seen_members.0.to_vec();
        }
        self.size = self.size.max(group.size.unwrap_or(0));
        self.size_known |= group.size.is_some();
        self.numbered.extend(group.local_rank.map(|local| (rank, local)));
    }

    /// Without a list, members are taken to be evenly spaced, where the known ones allow only one spacing.
    fn infer_members(&mut self, is_only_group: bool, world_size: Option<u32>) {
        let size = self.size as usize;
        let line = |(global, local): (RankId, u32), stride: u32| {
            let first = global.checked_sub(local.checked_mul(stride)?)?;
            let members = (0..self.size).map(|local| first.checked_add(local.checked_mul(stride)?));
            let members: Vec<RankId> = members.collect::<Option<_>>()?;
            let fits =
                self.numbered.iter().all(|&(global, local)| members.get(local as usize) == Some(&global));
            let limit = world_size.unwrap_or(MOST_RANKS);
            (fits && members.last().is_some_and(|last| *last < limit)).then_some(members)
        };
        let members = match self.numbered[..] {
            _ if self.size_known && self.members.len() == size => Some(self.members.clone()),
            [first, second, ..] if second.1 > first.1 => {
                line(first, (second.0 - first.0) / (second.1 - first.1))
            }
            [only] if is_only_group && only.0 == only.1 || world_size == Some(self.size) => line(only, 1),
            // Eight ranks that reach each other without the network fill a server.
            [only] if !self.crosses_hosts && size == SERVER && only.0 % SERVER as u32 == only.1 => {
                line(only, 1)
            }
            _ => None,
        };
        self.by_local = members.filter(|members| members.is_sorted_by(|a, b| a < b)).unwrap_or_default();
        self.inferred = self.by_local.len() > self.members.len();
    }
}

impl Cluster<'_> {
    pub fn world_size(&self) -> Option<u32> {
        self.ranks.iter().filter_map(|view| view.digest.setup.world_size).max()
    }

    pub(super) fn resolve_groups(&mut self) {
        let digests = || self.ranks.iter().map(|view| view.digest);
        let keys: BTreeSet<&str> =
            digests().flat_map(|digest| &digest.communication.groups).map(|group| &*group.key).collect();
        let places: BTreeMap<&str, usize> = keys.iter().copied().zip(0..).collect();
        self.groups =
            keys.iter().map(|key| JobGroup { key: (*key).to_owned(), ..JobGroup::default() }).collect();
        for view in &mut self.ranks {
            let (rank, own) = (view.digest.id, &view.digest.communication);
            view.groups = own.groups.iter().map(|group| places[&*group.key]).collect();
            for (group, &place) in own.groups.iter().zip(&view.groups) {
                self.groups[place].absorb(rank, group);
            }
            for record in &mut self.records[view.records.clone()] {
                record.group = view.groups[record.op.group as usize];
                let group = &mut self.groups[record.group];
                if group.recorders.last() != Some(&rank) {
                    group.recorders.push(rank);
                }
                let point_to_point = record.op.kind.is_point_to_point();
                group.point_to_point |= point_to_point;
                group.collective |= !point_to_point;
                group.size = group.size.max(record.op.tasks.as_ref().map_or(0, |tasks| tasks.members));
            }
            for link in own.links.iter() {
                let group = &mut self.groups[view.group_of(link.group)];
                group.crosses_hosts |= link.link == LinkKind::Rdma;
                match link.destination {
                    Endpoint::Local(peer) => group.size = group.size.max(peer.saturating_add(1)),
                    Endpoint::Global(peer) => group.members.push(peer),
                }
            }
        }
        let world_size = self.world_size();
        let used = self.groups.iter().filter(|group| group.is_used() && !group.key.is_empty());
        let is_only_group = used.filter(|group| group.size > 1).count() == 1;
        for group in &mut self.groups {
            group.members.extend(group.recorders.iter().chain(group.numbered.iter().map(|member| &member.0)));
            group.members.sort_unstable();
            group.members.dedup();
            if group.by_local.is_empty() {
                let numbered = group.numbered.iter().map(|member| member.1.saturating_add(1)).max();
                group.size =
                    group.size.max(group.members.len() as u32).max(numbered.unwrap_or(0)).min(MOST_RANKS);
                group.infer_members(is_only_group, world_size);
            } else {
                (group.size, group.size_known) = (group.by_local.len() as u32, true);
            }
            group.members.extend(&group.by_local);
            group.members.sort_unstable();
            group.members.dedup();
        }
    }

    pub(super) fn find_missing(&mut self) {
        let named = self.groups.iter().flat_map(|group| &group.members).copied();
        let unexported = self.ranks.iter().flat_map(|view| &view.digest.setup.unexported_ranks).copied();
        let ranks: BTreeSet<RankId> =
            named.chain(unexported).chain(0..self.world_size().unwrap_or(0)).collect();
        self.missing = ranks.into_iter().filter(|&rank| self.rank(rank).is_none()).collect();
    }

    /// The member of `group` with this local rank.
    pub fn member(&self, group: usize, local: Option<u32>) -> Awaited {
        let Some(rank) = local else { return Awaited::Unknown };
        self.groups[group].global(rank).map_or(Awaited::Local { group, rank }, Awaited::Rank)
    }
}

impl super::RankView<'_> {
    /// The job's index of one of the rank's groups, or of the group without a key.
    pub fn group_of(&self, group: Option<GroupId>) -> usize {
        self.groups[group.map_or(self.groups.len() - 1, RowId::index)]
    }
}
