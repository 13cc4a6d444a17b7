//! The job's parallel layout: what each group is for, and where each rank stands.

use std::collections::BTreeSet;

use super::Cluster;
use super::topology::{JobGroup, Layout};
use crate::finding::GroupRole;
use crate::model::{CollectiveKind, Parallelism, RankId};

impl Layout {
    pub fn of(cluster: &Cluster) -> Self {
        let mut recorded = cluster.ranks.iter().map(|view| view.digest.setup.parallelism);
        let sizes = recorded.find(|sizes| *sizes != Parallelism::default()).unwrap_or_default();
        let highest = cluster.missing.last().copied().max(cluster.ranks.last().map(|view| view.digest.id));
        let world = cluster.world_size().unwrap_or(highest.unwrap_or(0).saturating_add(1));
        let mut exchanges = vec![false; cluster.groups.len()];
        for record in &cluster.records {
            exchanges[record.group] |= record.op.kind == CollectiveKind::AllToAll;
        }
        let role = |(group, exchanges): (&JobGroup, bool)| {
            let named = group.label.as_deref().and_then(named_role);
            named.or_else(|| evident_role(group, sizes, world, exchanges).filter(|_| !is_special(group)))
        };
        let roles = cluster.groups.iter().zip(exchanges).map(role).collect();
        let mut layout = Self { sizes, roles, ..Self::default() };
        for (group, role) in cluster.groups.iter().zip(&layout.roles) {
            let Some(role) = role.filter(|role| *role != GroupRole::World) else { continue };
            // Without a list, sends and receives between all of a group's recorders give their order.
            let chain = role == GroupRole::Pp && group.by_local.is_empty() && group.members.len() > 1;
            for (&rank, index) in if chain { &group.members } else { &group.by_local }.iter().zip(0..) {
                layout.indices.entry((role, rank)).or_insert(index);
            }
        }
        cluster.all_ranks().for_each(|rank| layout.place_by_sizes(rank, world));
        layout.place_by_traffic(cluster);
        let stages: BTreeSet<u32> = cluster.all_ranks().filter_map(|rank| layout.stage(rank)).collect();
        let passes_on = |(group, role): (&JobGroup, &Option<GroupRole>)| {
            group.point_to_point && matches!(role, None | Some(GroupRole::Pp | GroupRole::World))
        };
        layout.is_pipelined = stages.len() > 1
            || sizes.pipeline != Some(1) && cluster.groups.iter().zip(&layout.roles).any(passes_on);
        let mut busy = cluster.groups.iter().filter(|group| group.is_used() && group.size > 1);
        layout.is_flat = !layout.is_pipelined && busy.all(|group| group.size >= world);
        layout
    }

    pub fn index(&self, role: GroupRole, rank: RankId) -> Option<u32> {
        self.indices.get(&(role, rank)).copied()
    }

    pub fn stage(&self, rank: RankId) -> Option<u32> {
        self.index(GroupRole::Pp, rank)
    }

    /// Whether two members of `group` do the same work, so that neither should have to wait for the other.
    pub fn are_peers(&self, group: usize, one: RankId, other: Option<RankId>) -> bool {
        let stages = self.stage(one).zip(other.and_then(|other| self.stage(other)));
        let within_stage =
            matches!(self.roles[group], Some(GroupRole::Tp | GroupRole::Dp | GroupRole::Ep | GroupRole::Cp));
        !self.is_pipelined || within_stage || stages.is_some_and(|(one, other)| one == other)
    }

    /// Megatron's order: tensor varies fastest, then context and data, then pipeline.
    fn place_by_sizes(&mut self, rank: RankId, world: u32) {
        let (Some(tensor @ 1..), Some(pipeline @ 1..)) = (self.sizes.tensor, self.sizes.pipeline) else {
            return;
        };
        let per_stage = (world / pipeline).max(1);
        let replica = rank % per_stage / tensor / self.sizes.context.unwrap_or(1).max(1);
        for (role, index) in
            [(GroupRole::Tp, rank % tensor), (GroupRole::Dp, replica), (GroupRole::Pp, rank / per_stage)]
        {
            self.indices.entry((role, rank)).or_insert(index);
        }
    }

    /// Stages that a summary gives, or else each rank's place in its chain of sends.
    fn place_by_traffic(&mut self, cluster: &Cluster) {
        for view in &cluster.ranks {
            if let Some(stage) = view.digest.communication.stage {
                self.indices.entry((GroupRole::Pp, view.digest.id)).or_insert(stage);
            }
        }
        if self.indices.keys().any(|(role, _)| *role == GroupRole::Pp) {
            return;
        }
        let chained = |group: usize| matches!(self.roles[group], None | Some(GroupRole::World));
        let pairs =
            cluster.instances.iter().filter(|instance| chained(instance.group)).filter_map(|instance| {
                let [one, other] = instance.places[..] else { return None };
                let [one, other] = [one, other].map(|place| &cluster.records[place]);
                one.op.kind.is_point_to_point().then_some((one.rank, other.rank))
            });
        let sends =
            cluster.links.iter().filter(|row| row.kind.is_some_and(CollectiveKind::is_point_to_point));
        let sends = sends.filter(|row| chained(row.group));
        let sends = sends.filter_map(|row| Some((row.source, row.destination.rank()?)));
        let steps: BTreeSet<_> =
            pairs.chain(sends).map(|(one, other)| (one.min(other), one.max(other))).collect();
        for (lower, higher) in steps {
            let stage = *self.indices.entry((GroupRole::Pp, lower)).or_insert(0);
            self.indices.insert((GroupRole::Pp, higher), stage + 1);
        }
    }
}

const ROLE_WORDS: [(GroupRole, &[&str]); 6] = [
    (GroupRole::Dp, &["dp", "data", "fsdp", "replicate", "shard"]),
    (GroupRole::Pp, &["pp", "pipeline"]),
    (GroupRole::Ep, &["ep", "exp", "expert"]),
    (GroupRole::Tp, &["tp", "tensor"]),
    (GroupRole::Cp, &["cp", "context"]),
    (GroupRole::World, &["default", "world"]),
];

fn words(label: &str) -> impl Iterator<Item = String> {
    let words = label.split(|letter: char| !letter.is_alphabetic());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

fn named_role(label: &str) -> Option<GroupRole> {
    let named = ROLE_WORDS.iter().find(|(_, names)| words(label).any(|word| names.contains(&&*word)));
    named.map(|&(role, _)| role)
}

/// Whether a group's label holds nothing but a framework's words for its role, or a number.
pub(crate) fn is_role_name(label: &str) -> bool {
    const FILLERS: [&str; 6] = ["group", "pg", "mesh", "model", "parallel", "undefined"];
    let known = || ROLE_WORDS.iter().flat_map(|(_, names)| *names).chain(&FILLERS);
    words(label).all(|word| known().any(|known| *known == word))
}

/// Named for a purpose of its own, such as shared embeddings.
fn is_special(group: &JobGroup) -> bool {
    group.label.as_deref().is_some_and(|label| !matches!(label, "" | "undefined"))
}

/// The role that a group's members and traffic point at.
fn evident_role(group: &JobGroup, sizes: Parallelism, world: u32, exchanges: bool) -> Option<GroupRole> {
    let stride =
        group.by_local.get(1).zip(group.by_local.first()).map(|(second, first)| second.abs_diff(*first));
    let is = |size: Option<u32>, spacing: Option<u32>| {
        size == Some(group.size) && stride.is_some() && stride == spacing
    };
    match () {
        () if group.key.is_empty() || group.size < 2 => None,
        () if group.point_to_point && !group.collective && group.size < world => Some(GroupRole::Pp),
        () if group.size == world && group.members.len() == world as usize => Some(GroupRole::World),
        () if is(sizes.tensor, Some(1)) => Some(GroupRole::Tp),
        () if exchanges && sizes.expert == Some(group.size) => Some(GroupRole::Ep),
        () if is(sizes.data, sizes.tensor) => Some(GroupRole::Dp),
        () => None,
    }
}
