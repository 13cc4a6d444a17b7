//! Builds the report's communication section.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::communication::labels::group_label;
use crate::analysis::communication::overview::{GroupOrder, by_group, exposed_split};
use crate::analysis::communication::timings::timings;
use crate::analysis::communication::{Cluster, Record, link_overview};
use crate::analysis::job::JobFacts;
use crate::analysis::statistics::us;
use crate::model::{Capability, Carrier, Level, Parallelism, Part, RankId};
use crate::report::{Communication, CommunicationGroup, GroupRole, RankCommunication};
use crate::rules::DeepDive;
use crate::text::{Text, Value, text};

pub(super) fn communication(job: &JobFacts, deep_dive: DeepDive) -> Option<Communication> {
    let cluster = &job.cluster;
    if cluster.links.is_empty() && !cluster.communicates() {
        return None;
    }
    let places = GroupOrder::of(cluster);
    Some(Communication {
        coverage: coverage(job),
        groups: places.order.iter().map(|&index| group(cluster, index)).collect(),
        ranks: ranks(cluster, &deep_dive.caused_waits),
        group_overview: by_group(cluster, &places, job.selection.rank),
        link_overview: link_overview::by_link(cluster, &places),
        matrix: link_overview::matrix(cluster),
        packets: link_overview::packets(cluster),
        timings: timings(cluster, &places),
        selection: deep_dive.selection,
        selected: deep_dive.selected,
        candidates: deep_dive.candidates,
        next_checks: deep_dive.next_checks,
    })
}

fn group(cluster: &Cluster, index: usize) -> CommunicationGroup {
    let group = &cluster.groups[index];
    CommunicationGroup {
        label: group_label(cluster, index),
        key: group.key.clone(),
        raw_name: group.raw_name.clone().map_or(Value::Unknown, Value::Host),
        name: group.label.clone(),
        role: cluster.layout.roles[index],
        collective: group.collective,
        point_to_point: group.point_to_point,
        members: group.members.clone(),
        size: group.size,
        members_inferred: group.inferred || group.by_timing,
    }
}

fn ranks(cluster: &Cluster, caused: &BTreeMap<RankId, f64>) -> Vec<RankCommunication> {
    let placed = |rank| RankCommunication {
        rank,
        missing: true,
        tp_index: cluster.layout.index(GroupRole::Tp, rank),
        pp_index: cluster.layout.stage(rank),
        dp_index: cluster.layout.index(GroupRole::Dp, rank),
        ep_index: cluster.layout.index(GroupRole::Ep, rank),
        caused_wait_us: caused.get(&rank).copied().map(us),
        ..RankCommunication::default()
    };
    let mut rows: Vec<RankCommunication> = cluster.missing.iter().copied().map(placed).collect();
    for view in &cluster.ranks {
        let split = exposed_split(cluster, view);
        let is_shared = |record: &Record| cluster.instances[record.instance].places.len() > 1;
        let is_linked = cluster.records_on(view).iter().any(is_shared);
        rows.push(RankCommunication {
            missing: false,
            exposed_wait_us: split.map(|(wait, _)| us(wait)),
            exposed_transfer_us: split.map(|(_, transfer)| us(transfer)),
            clock_offset_us: is_linked.then(|| us(view.offset)),
            ..placed(view.digest.id)
        });
    }
    rows.sort_by_key(|row| row.rank);
    rows
}

fn coverage(job: &JobFacts) -> Vec<Text> {
    let cluster = &job.cluster;
    let recorders = cluster.ranks.iter().filter(|view| !view.records.is_empty()).count();
    let mut lines = vec![match cluster.instances.len() {
        0 if cluster.has_totals() || !cluster.links.is_empty() => text!("communication.coverage.totals"),
        0 => {
            let exposed = cluster.ranks.iter().map(|view| view.exposed).fold(0.0, f64::max);
            text!("communication.coverage.step-totals", exposed = Value::Duration(us(exposed)))
        }
        ops => text!("communication.coverage.ops", ops = ops, ranks = recorders),
    }];
    let mut state = |holds: bool, line: Text| lines.extend(holds.then_some(line));
    let missing = Value::Ranks(cluster.missing.clone());
    state(!cluster.missing.is_empty(), text!("communication.coverage.missing", ranks = missing));
    for (key, part) in [("summaries", Part::CollectiveSummaries), ("tasks", Part::CommunicationTasks)] {
        let sources = job.digests.iter().filter_map(|digest| Some((digest.id, digest.origins.get(&part)?)));
        let path = sources.clone().next().map(|(_, origin)| Value::path(&origin.path));
        let ranks = Value::Ranks(sources.map(|(rank, _)| rank).collect());
        state(path.is_some(), text!(format!("communication.coverage.{key}"), ranks = ranks, path = path));
    }

    let level = job.digests.iter().filter_map(|digest| digest.setup.level).min();
    let key = match level {
        Some(Level::Zero) => "communication.coverage.level0",
        Some(_) => "communication.coverage.level",
        None => "communication.coverage.no-level",
    };
    state(job.has(Capability::Levels), text!(key, level = Value::Id(level.map_or(0, |level| level as i64))));
    let from_cluster = job.digests.iter().flat_map(|digest| digest.origins.get(&Part::CollectiveSummaries));
    let paths: BTreeSet<&str> = from_cluster.map(|origin| &*origin.path).collect();
    let is_derived = job.has(Capability::LinkTraffic) && recorders > 1 && paths.len() != 1;
    state(is_derived, text!("communication.coverage.derived"));
    let Parallelism { tensor, pipeline, data, context, expert } = cluster.layout.sizes;
    let sizes = [("TP", tensor), ("PP", pipeline), ("DP", data), ("CP", context), ("EP", expert)];
    let sizes: Vec<Value> =
        sizes.into_iter().filter_map(|(name, size)| Some(Value::word(format!("{name} {}", size?)))).collect();
    let key =
        if sizes.is_empty() { "communication.coverage.no-layout" } else { "communication.coverage.layout" };
    state(true, text!(key, sizes = sizes));
    let is_inferred = cluster.groups.iter().any(|group| group.inferred && group.is_used());
    state(is_inferred, text!("communication.coverage.inferred"));
    let mut totals = job.digests.iter().flat_map(|digest| &digest.communication.totals);
    let in_kernels = cluster.records.iter().any(|record| record.op.carrier == Carrier::ComputeKernel)
        || totals.any(|total| total.filed_as_compute);
    state(in_kernels, text!("communication.coverage.filed-as-compute"));
    let longest_in = |carrier: Carrier| {
        let time = |view| {
            let records = cluster.records_on(view).iter().filter(|record| record.op.carrier == carrier);
            records.map(|record| record.op.duration).sum()
        };
        cluster.ranks.iter().map(time).fold(0.0, f64::max)
    };
    state(longest_in(Carrier::Host) > 0.0, text!("communication.coverage.on-host"));
    state(cluster.groups.iter().any(|group| group.by_timing), text!("communication.coverage.by-timing"));
    let fused = longest_in(Carrier::FusedGemm);
    state(fused > 0.0, text!("communication.coverage.fused", time = Value::Duration(us(fused))));
    lines
}
