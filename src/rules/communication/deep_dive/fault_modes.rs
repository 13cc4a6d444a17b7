//! A selected operation's transfer evidence, its fault modes and the verdict on its communication mode.

use std::collections::BTreeSet;

use crate::analysis::communication::Record;
use crate::analysis::communication::overview::{bus_factor, tensor_bytes};
use crate::analysis::statistics::{largest, median, ratio};
use crate::finding::FaultMode;
use crate::model::Orchestration;
use crate::rules::communication::transfer_draft::{TRAFFIC, confidence, experiment, link_name};
use crate::rules::communication::{OP_TIMES, cited, time};
use crate::rules::job::fault::{Hit, Mode};
use crate::rules::prelude::*;

/// The record that shows the fault, or else the longest.
fn examined<'a>(job: &'a Job, index: usize) -> &'a Record<'a> {
    let cluster = &job.cluster;
    job.hits(index)
        .next()
        .map_or_else(|| cluster.longest(&cluster.instances[index]), |hit| &cluster.records[hit.record])
}

pub(super) fn transfer_evidence(job: &Job, index: usize) -> Vec<Evidence> {
    let cluster = &job.cluster;
    let (instance, record) = (&cluster.instances[index], examined(job, index));
    let rank = Value::Rank(record.rank);
    let mut evidence = Vec::new();
    let mut add = |parts: &[Part], found: Evidence| evidence.push(cited(job, record.rank, parts, found));
    for link in cluster.traffic(record).iter().map(|row| row.link).collect::<BTreeSet<_>>() {
        let moved = |record: &Record| {
            let rows = cluster.traffic(record).iter().filter(|row| row.link == link);
            rows.fold([0.0; 3], |sum, row| {
                [sum[0] + row.bytes() as f64, sum[1] + row.time as f64, sum[2] + row.packets as f64]
            })
        };
        let [bytes, busy, packets] = moved(record);
        let packet = Value::Bytes(ratio(bytes, packets).unwrap_or(0.0) as u64);
        let label = text!("communication.evidence.moved", link = link_name(link), rank = rank.clone());
        let size = Evidence::new(label, Value::Bytes(bytes as u64));
        add(TRAFFIC, size.against(text!("communication.evidence.packets", size = packet)));
        let peers = cluster.records_of(instance).filter(|peer| peer.rank != record.rank).map(moved);
        let peers = median(peers.filter_map(|[bytes, busy, _]| ratio(bytes, busy))).map(Value::Bandwidth);
        let on_peers = peers.map(|peers| text!("communication.evidence.on-peers", bandwidth = peers));
        let label = text!("transfer.bandwidth", link = link_name(link));
        add(TRAFFIC, Evidence::new(label, ratio(bytes, busy).map(Value::Bandwidth)).against(on_peers));
    }
    if let Some(transfer) = instance.transfer {
        let typical = instance.typical.map(time);
        let typical = typical.map(|typical| text!("communication.evidence.typical", time = typical));
        add(
            OP_TIMES,
            Evidence::new(text!("communication.evidence.transfer"), time(transfer)).against(typical),
        );
        let members = f64::from(cluster.groups[instance.group].size);
        let whole = tensor_bytes(cluster, record).filter(|_| members > 1.0);
        if let Some(algorithm) = whole.and_then(|bytes| ratio(bytes, transfer)) {
            let bus = Value::Bandwidth(algorithm * bus_factor(record.op.kind, members));
            let bandwidth =
                Evidence::new(text!("communication.evidence.algorithm"), Value::Bandwidth(algorithm));
            add(OP_TIMES, bandwidth.against(text!("communication.evidence.bus", bandwidth = bus)));
        }
    }
    for (name, flag) in [("retry", record.op.retried), ("relay", record.op.relayed)] {
        if let Some(flag) = flag {
            let label = text!("communication.evidence.flag", flag = Value::word(name), rank = rank.clone());
            add(&[Part::Collectives], Evidence::new(label, u64::from(flag)));
        }
    }
    evidence
}

pub(super) fn faults(job: &Job, index: usize) -> Vec<FaultMode> {
    let fault = |hit: &Hit| {
        let (rule, rank) = (hit.mode.rule(), Value::Rank(hit.rank));
        let is_stall = hit.mode == Mode::Retry && job.cluster.records[hit.record].op.retried.is_none();
        let key = if is_stall { "stall-symptom" } else { "symptom" };
        FaultMode {
            rule: rule.to_owned(),
            confidence: confidence(job, hit),
            symptom: text!(format!("{rule}.{key}"), rank = rank, excess = time(hit.excess)),
            caveat: text!(format!("{rule}.misleads")),
        }
    };
    job.hits(index).map(fault).collect()
}

/// The checks that an operation's fault modes call for.
pub(super) fn checks(job: &Job, index: usize) -> Vec<Text> {
    let check = |hit: &Hit| {
        let rank = job.transfers.fault(hit.mode).map_or(hit.rank, |fault| fault.hits[0].rank);
        experiment(job, hit.mode, rank).change
    };
    job.hits(index).map(check).collect()
}

/// Orchestration, then data movement.
pub(super) fn mode(job: &Job, index: usize) -> Vec<Text> {
    let cluster = &job.cluster;
    if !job.has(Capability::LinkTraffic) {
        return Vec::new();
    }
    let record = examined(job, index);
    let main = largest(cluster.traffic(record), |row| row.bytes() as f64);
    let small = main.map(|row| cluster.interconnect.is_small(row.link, row.packet_bytes));
    let orchestration =
        cluster.records_of(&cluster.instances[index]).find_map(|record| record.op.orchestration);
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
