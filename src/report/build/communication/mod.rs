//! Builds the report's communication section.

mod bars;
mod fault_modes;
mod links;
mod overview;
mod selected;

use std::collections::BTreeMap;

use crate::analysis::communication::Cluster;
use crate::analysis::communication::layout::Role;
use crate::analysis::job::JobFacts;
use crate::model::{Level, Part, RankId};
use crate::report::{Communication, CommunicationGroup, GroupRole, RankCommunication};
use crate::rules::communication::group_label;
use crate::text::{Text, Value, text};

pub(super) fn communication(job: &JobFacts) -> Option<Communication> {
    let cluster = &job.cluster;

    if cluster.links.is_empty() && !cluster.communicates() {
        return None;
    }
    let places = Places::of(cluster);
    let mut section = Communication {
        coverage: coverage(job),
        groups: places.order.iter().map(|&index| group(cluster, index)).collect(),
        ranks: ranks(cluster),
        group_overview: overview::by_group(job, &places),
        link_overview: links::overview(cluster, &places),
        matrix: links::matrix(cluster),
        packets: links::packets(cluster),
        ..Communication::default()
    };
    selected::fill(job, &places, &mut section);
    Some(section)
}

/// The groups that the report lists, and where.
struct Places {
    /// The job's indices, costliest first.
    order: Vec<usize>,
    places: BTreeMap<usize, usize>,
}

impl Places {
    fn of(cluster: &Cluster) -> Self {
        let mut times: BTreeMap<usize, f64> = cluster.links.iter().map(|row| (row.group, 0.0)).collect();
        cluster.shares.iter().for_each(|share| *times.entry(share.group).or_default() += share.op.duration);
        for view in &cluster.ranks {
            view.digest
                .communication
                .totals
                .iter()
                .for_each(|total| *times.entry(view.group_of(None)).or_default() += total.time);
        }
        let mut order: Vec<usize> = times.keys().copied().collect();
        order.sort_by(|a, b| times[b].total_cmp(&times[a]));
        Self { places: order.iter().copied().zip(0..).collect(), order }
    }

    fn of_group(&self, group: usize) -> usize {
        self.places[&group]
    }
}

/// Microseconds, to the nanosecond.
fn us(nanos: f64) -> f64 {
    nanos.round() / 1000.0 + 0.0
}

fn group(cluster: &Cluster, index: usize) -> CommunicationGroup {
    let group = &cluster.groups[index];
    CommunicationGroup {
        label: group_label(cluster, index),
        key: group.key.clone(),
        raw_name: group.raw_name.clone().map_or(Value::Unknown, Value::Host),
        name: group.label.clone(),
        role: cluster.layout.roles[index].map(|role| match role {
            Role::Tensor => GroupRole::Tp,
            Role::Pipeline => GroupRole::Pp,
            Role::Data => GroupRole::Dp,
            Role::Expert => GroupRole::Ep,
            Role::Context => GroupRole::Cp,
            Role::World => GroupRole::World,
        }),
        collective: group.collective,
        point_to_point: group.point_to_point,
        members: group.members.clone(),
        size: group.size,
        members_inferred: group.inferred,
    }
}

fn ranks(cluster: &Cluster) -> Vec<RankCommunication> {
    let caused: BTreeMap<RankId, f64> = cluster
        .lateness
        .culprits
        .iter()
        .filter_map(|culprit| Some((culprit.who.rank()?, culprit.loss.cost)))
        .collect();
    let placed = |rank| RankCommunication {
        rank,
        missing: true,
        tp_index: cluster.layout.index(Role::Tensor, rank),
        pp_index: cluster.layout.stage(rank),
        dp_index: cluster.layout.index(Role::Data, rank),
        ep_index: cluster.layout.index(Role::Expert, rank),
        caused_wait_us: caused.get(&rank).copied().map(us),
        ..RankCommunication::default()
    };
    let mut rows: Vec<RankCommunication> = cluster.missing.iter().copied().map(placed).collect();
    for view in &cluster.ranks {
        // The step's exposed communication leaves out what the profile files as computation.
        let shares = || cluster.shares_on(view).iter().filter(|share| !share.op.filed_as_compute);
        let exposed: f64 = shares().map(|share| share.exposed).sum();
        let unsplit: f64 = shares()
            .filter(|share| cluster.instances[share.instance].transfer.is_none())
            .map(|share| share.exposed)
            .sum();
        let is_split = shares().next().is_some() && unsplit <= 0.5 * exposed;
        let wait: f64 = shares().map(|share| share.exposed_wait).sum();
        let is_linked = cluster
            .shares_on(view)
            .iter()
            .any(|share| cluster.places(&cluster.instances[share.instance]).len() > 1);
        rows.push(RankCommunication {
            missing: false,
            exposed_wait_us: is_split.then(|| us(wait)),
            exposed_transfer_us: is_split.then(|| us(exposed - wait)),
            clock_offset_us: is_linked.then(|| us(view.offset)),
            ..placed(view.digest.id)
        });
    }
    rows.sort_by_key(|row| row.rank);
    rows
}

fn coverage(job: &JobFacts) -> Vec<Text> {
    let cluster = &job.cluster;
    let with = |parts: &[Part]| -> Vec<RankId> {
        let has = |digest: &crate::analysis::digest::Digest| {
            parts.iter().any(|part| digest.origins.contains_key(part))
        };
        job.digests.iter().filter(|digest| has(digest)).map(|digest| digest.id).collect()
    };
    let recorders = cluster.ranks.iter().filter(|view| !view.shares.is_empty()).count();
    let mut lines = vec![match cluster.instances.len() {
        0 if cluster.has_totals() || !cluster.links.is_empty() => text!("communication.coverage.totals"),
        0 => {
            let exposed = cluster.ranks.iter().map(|view| view.exposed).fold(0.0, f64::max);
            text!("communication.coverage.step-totals", exposed = Value::Duration(us(exposed)))
        }
        ops => text!("communication.coverage.ops", ops = ops, ranks = recorders),
    }];
    let mut state = |holds: bool, line: Text| lines.extend(holds.then_some(line));
    state(
        !cluster.missing.is_empty(),
        text!("communication.coverage.missing", ranks = Value::Ranks(cluster.missing.clone())),
    );
    for (key, parts) in [("summaries", [Part::CollectiveSummaries]), ("tasks", [Part::CommunicationTasks])] {
        let source = job.digests.iter().find_map(|digest| digest.origins.get(&parts[0]));
        let path = source.map(|origin| Value::path(&origin.path));
        state(
            source.is_some(),
            text!(format!("communication.coverage.{key}"), ranks = Value::Ranks(with(&parts)), path = path),
        );
    }
    let on_ascend = job.platform() == Some(crate::model::Platform::Ascend);
    let level = job.digests.iter().filter_map(|digest| digest.setup.level).min();
    let key = match level {
        Some(Level::Zero) => "communication.coverage.level0",
        Some(_) => "communication.coverage.level",
        None => "communication.coverage.no-level",
    };
    state(on_ascend, text!(key, level = Value::Id(level.map_or(0, |level| level as i64))));
    let from_cluster = job.digests.iter().flat_map(|digest| digest.origins.get(&Part::CollectiveSummaries));
    let paths: std::collections::BTreeSet<&str> = from_cluster.map(|origin| &*origin.path).collect();
    state(on_ascend && recorders > 1 && paths.len() != 1, text!("communication.coverage.derived"));
    let sizes = cluster.layout.sizes;
    let sizes = [
        ("TP", sizes.tensor),
        ("PP", sizes.pipeline),
        ("DP", sizes.data),
        ("CP", sizes.context),
        ("EP", sizes.expert),
    ];
    let sizes: Vec<Value> =
        sizes.into_iter().filter_map(|(name, size)| Some(Value::word(format!("{name} {}", size?)))).collect();
    let key =
        if sizes.is_empty() { "communication.coverage.no-layout" } else { "communication.coverage.layout" };
    state(true, text!(key, sizes = sizes));
    state(
        cluster.groups.iter().any(|group| group.inferred && group.is_used()),
        text!("communication.coverage.inferred"),
    );
    let in_kernels = cluster.shares.iter().any(|share| share.op.filed_as_compute)
        || job
            .digests
            .iter()
            .flat_map(|digest| &digest.communication.totals)
            .any(|total| total.filed_as_compute);
    state(in_kernels, text!("communication.coverage.filed-as-compute"));
    let fused = job.digests.iter().map(|digest| digest.communication.fused_products).fold(0.0, f64::max);
    state(fused > 0.0, text!("communication.coverage.fused", time = Value::Duration(us(fused))));
    lines
}
