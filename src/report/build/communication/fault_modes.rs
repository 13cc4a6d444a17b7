//! A selected operation's transfer evidence, its fault modes and the verdict on its communication mode.

use crate::analysis::communication::faults::{Hit, Mode};
use crate::analysis::communication::speed::is_small;
use crate::analysis::communication::{Cluster, Share};
use crate::analysis::job::JobFacts;
use crate::analysis::statistics::{largest, median, ratio};
use crate::finding::Evidence;
use crate::model::{CollectiveKind, Orchestration, Part};
use crate::report::FaultMode;
use crate::rules::communication::modes::rule_name;
use crate::rules::communication::transfer::{TRAFFIC, confidence, counter_check, link_name};
use crate::rules::communication::{OP_TIMES, cited, time};
use crate::text::{Text, Value, text};

/// The share that shows the fault, or else the longest.
fn examined<'a>(cluster: &'a Cluster, index: usize) -> &'a Share<'a> {
    cluster
        .hits(index)
        .next()
        .map_or_else(|| cluster.longest(&cluster.instances[index]), |hit| &cluster.shares[hit.share])
}

pub(super) fn transfer_evidence(job: &JobFacts, index: usize) -> Vec<Evidence> {
    let cluster = &job.cluster;
    let (instance, share) = (&cluster.instances[index], examined(cluster, index));
    let rank = Value::Rank(share.rank);
    let mut evidence = Vec::new();
    let mut add = |parts: &[Part], found: Evidence| evidence.push(cited(job, share.rank, parts, found));
    let mut links: Vec<_> = cluster.traffic(share).iter().map(|row| row.link).collect();
    links.sort_unstable();
    links.dedup();
    for link in links {
        let moved = |share: &Share| {
            let rows = cluster.traffic(share).iter().filter(|row| row.link == link);
            rows.fold([0.0; 3], |sum, row| {
                [sum[0] + row.bytes() as f64, sum[1] + row.time as f64, sum[2] + row.packets as f64]
            })
        };
        let [bytes, busy, packets] = moved(share);
        let packet = Value::Bytes(ratio(bytes, packets).unwrap_or(0.0) as u64);
        let size = Evidence::new(
            text!("communication.evidence.moved", link = link_name(link), rank = rank.clone()),
            Value::Bytes(bytes as u64),
        );
        add(TRAFFIC, size.against(text!("communication.evidence.packets", size = packet)));
        let peers = cluster.shares_of(instance).filter(|peer| peer.rank != share.rank).map(moved);
        let peers = median(peers.filter_map(|[bytes, busy, _]| ratio(bytes, busy))).map(Value::Bandwidth);
        let bandwidth = Evidence::new(
            text!("transfer.bandwidth", link = link_name(link)),
            ratio(bytes, busy).map(Value::Bandwidth),
        );
        add(
            TRAFFIC,
            Evidence {
                reference: peers.map(|peers| text!("communication.evidence.on-peers", bandwidth = peers)),
                ..bandwidth
            },
        );
    }
    if let Some(transfer) = instance.transfer {
        let typical = cluster
            .typical(instance)
            .map(|typical| text!("communication.evidence.typical", time = time(typical)));
        add(
            OP_TIMES,
            Evidence {
                reference: typical,
                ..Evidence::new(text!("communication.evidence.transfer"), time(transfer))
            },
        );
        let members = f64::from(cluster.groups[instance.group].size);
        let whole = whole_tensor(job, share, members).filter(|_| members > 1.0);
        if let Some(algorithm) = whole.and_then(|bytes| ratio(bytes, transfer)) {
            let bus = Value::Bandwidth(algorithm * bus_factor(share.op.kind, members));
            let bandwidth =
                Evidence::new(text!("communication.evidence.algorithm"), Value::Bandwidth(algorithm));
            add(OP_TIMES, bandwidth.against(text!("communication.evidence.bus", bandwidth = bus)));
        }
    }
    for (name, flag) in [("retry", share.op.retried), ("relay", share.op.relayed)] {
        if let Some(flag) = flag {
            let label = text!("communication.evidence.flag", flag = Value::word(name), rank = rank.clone());
            add(&[Part::Collectives], Evidence::new(label, u64::from(flag)));
        }
    }
    evidence
}

/// Ascend counts one rank's part of a gathered or scattered tensor; a GPU trace counts all of it.
fn whole_tensor(job: &JobFacts, share: &Share, members: f64) -> Option<f64> {
    let is_part = matches!(share.op.kind, CollectiveKind::AllGather | CollectiveKind::ReduceScatter)
        && job.platform() == Some(crate::model::Platform::Ascend);
    Some(share.op.payload? * if is_part { members } else { 1.0 })
}

/// Turns algorithm bandwidth into the rate on a link, which can be compared across group sizes.
pub(super) fn bus_factor(kind: CollectiveKind, members: f64) -> f64 {
    match kind {
        CollectiveKind::AllReduce => 2.0 * (members - 1.0) / members,
        CollectiveKind::AllGather | CollectiveKind::ReduceScatter | CollectiveKind::AllToAll => {
            (members - 1.0) / members
        }
        _ => 1.0,
    }
}

pub(super) fn faults(job: &JobFacts, index: usize) -> Vec<FaultMode> {
    let cluster = &job.cluster;
    let fault = |hit: &Hit| {
        let rule = rule_name(hit.mode);
        let rank = Value::Rank(cluster.shares[hit.share].rank);
        let key = if hit.mode == Mode::Retry && cluster.shares[hit.share].op.retried.is_none() {
            "stall-symptom"
        } else {
            "symptom"
        };
        FaultMode {
            rule: rule.to_owned(),
            confidence: confidence(cluster, hit),
            symptom: text!(format!("{rule}.{key}"), rank = rank, excess = time(hit.excess)),
            caveat: text!(format!("{rule}.misleads")),
        }
    };
    cluster.hits(index).map(fault).collect()
}

/// The checks that an operation's fault modes call for.
pub(super) fn checks(job: &JobFacts, index: usize) -> Vec<Text> {
    let cluster = &job.cluster;
    let check = |hit: &Hit| {
        let rank = cluster
            .transfers
            .fault(hit.mode)
            .map_or(cluster.shares[hit.share].rank, |fault| cluster.shares[fault.hits[0].share].rank);
        let key = match hit.mode {
            Mode::Retry => "retry.counters",
            Mode::Relay => "relay.counters",
            Mode::Congestion => "congestion.counters",
            Mode::SlowLink => return text!("slow-link.test.change", ranks = Value::Ranks(vec![rank])),
            Mode::Misaligned => "misaligned-transfer.pad",
            Mode::Contention => "bandwidth-contention.separate",
            Mode::Orchestration => "communication-mode.to-engines",
            Mode::SmallPackets => "small-packets.merge",
        };
        Text::new(format!("{key}.change"), counter_check(job, rank).to_vec())
    };
    cluster.hits(index).map(check).collect()
}

/// Orchestration, then data movement.
pub(super) fn mode(job: &JobFacts, index: usize) -> Vec<Text> {
    let cluster = &job.cluster;
    if job.platform() != Some(crate::model::Platform::Ascend) {
        return Vec::new();
    }
    let share = examined(cluster, index);
    let main = largest(cluster.traffic(share), |row| row.bytes() as f64);
    let small = main.map(|row| is_small(row.link, row.packet_bytes));
    let orchestration = cluster.shares_of(&cluster.instances[index]).find_map(|share| share.op.orchestration);
    let orchestration = match (orchestration, small) {
        (None, _) => "unknown",
        (Some(Orchestration::Host), _) => "host",
        (Some(Orchestration::DeviceCpu), _) => "device-cpu",
        (Some(Orchestration::VectorCores), Some(false)) => "vector-cores-large",
        (Some(Orchestration::VectorCores), _) => "vector-cores",
    };
    let movement = match small {
        None => "unknown",
        Some(true) => "small",
        Some(false) => "large",
    };
    let (link, size) = (main.map(|row| link_name(row.link)), main.map(|row| Value::Bytes(row.packet_bytes)));
    vec![
        text!(format!("communication.orchestration.{orchestration}")),
        text!(format!("communication.movement.{movement}"), link = link, size = size),
    ]
}
