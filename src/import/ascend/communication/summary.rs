//! One rank's share of a summary file, whichever file it came from.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::groups::GroupIndex;
use super::names;
use crate::import::parts::{Parts, cite};
use crate::model::{
    Collective, Endpoint, LinkKind, LinkTotal, Nanos, Part, Rank, RowId, StepId, StoredTimes, Traffic,
};

#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub ops: Vec<SummaryOp>,
    /// Rows come in runs of one name, group and step, which are kept so.
    links: Vec<(Family, Vec<Link>)>,
    last_name: String,
}

#[derive(Debug)]
pub(crate) struct SummaryOp {
    pub name: Box<str>,
    pub group: Arc<str>,
    pub step: Option<StepId>,
    pub start: Option<Nanos>,
    pub duration: Nanos,
    pub stored: StoredTimes,
    pub traffic: Vec<Traffic>,
}

/// A row of a matrix. `name` is an operation, a family's total, or a sample of that total.
pub(crate) struct MatrixRow<'a> {
    pub name: &'a str,
    pub group: Arc<str>,
    pub step: Option<StepId>,
    pub ends: [Endpoint; 2],
    pub transport: &'a str,
    pub megabytes: Option<f64>,
    pub millis: Option<f64>,
}

/// A group, a step and a kind of operation.
type Family = (Arc<str>, Option<StepId>, crate::model::CollectiveKind);
type Link = (([Endpoint; 2], LinkKind), u64, Nanos);

impl SummaryOp {
    /// The SDMA entry restates the links within a host, so it counts only for what they leave out.
    pub fn add_sdma_rest(&mut self, bytes: u64, time: Nanos) {
        let on_host = || self.traffic.iter().filter(|traffic| traffic.link != LinkKind::Rdma);
        let named = on_host().map(Traffic::bytes).fold(0, u64::saturating_add);
        let named_time = crate::model::total(on_host().map(|traffic| traffic.time));
        // Sizes are rounded, so a small difference is no transfer.
        if bytes.saturating_sub(named) > bytes / 50 && time > named_time {
            let (packet_bytes, time) = (bytes - named, time - named_time);
            self.traffic.push(Traffic { link: LinkKind::Other, packet_bytes, packets: 1, time });
        }
    }
}

impl Summary {
    /// Samples and grand totals repeat the bytes of other rows, and are left out.
    pub fn counts(name: &str) -> bool {
        let sample = name.rsplit_once('-').map_or("", |(_, sample)| sample);
        !names::is_total(name) && !["top", "middle", "bottom"].iter().any(|word| sample.starts_with(word))
    }

    /// Returns whether the row could be read.
    pub fn add_link(&mut self, row: MatrixRow) -> bool {
        let figures = names::millionths(row.megabytes).zip(names::millionths(row.millis));
        let Some((bytes, time)) = figures else { return false };
        let link = names::link(row.transport).unwrap_or(LinkKind::Other);
        let link = ((row.ends, link), bytes as u64, time);
        match self.links.last_mut() {
            Some(((group, step, _), links))
                if Arc::ptr_eq(group, &row.group) && *step == row.step && self.last_name == row.name =>
            {
                links.push(link);
            }
            _ => {
                row.name.clone_into(&mut self.last_name);
                self.links.push(((row.group, row.step, names::kind(row.name)), vec![link]));
            }
        }
        true
    }

    /// `tables` are those of the operations and of the links.
    pub fn add_to(&self, parts: &mut Parts, path: &str, tables: [Option<&'static str>; 2]) {
        if !self.ops.is_empty() && parts.known.wants(Part::CollectiveSummaries) {
            self.add_ops_to(&mut parts.rank);
            cite(&mut parts.rank, Part::CollectiveSummaries, path, tables[0]);
        }
        if !self.links.is_empty() && parts.known.wants(Part::Links) {
            self.add_links_to(&mut parts.rank);
            cite(&mut parts.rank, Part::Links, path, tables[1]);
        }
    }

    fn add_ops_to(&self, rank: &mut Rank) {
        let mut groups = GroupIndex::of(&rank.communication);
        let collective = |op: &SummaryOp| Collective {
            group: (!op.group.is_empty()).then(|| groups.by_key(&mut rank.communication, &op.group)),
            step: op.step,
            stored: Some(op.stored),
            traffic: op.traffic.clone(),
            ..names::collective(&mut rank.strings, &op.name, op.start, op.duration)
        };
        rank.communication.collectives = self.ops.iter().map(collective).collect();
    }

    fn add_links_to(&self, rank: &mut Rank) {
        let communication = &mut rank.communication;
        let mut groups = GroupIndex::of(communication);
        let mut totals = Vec::with_capacity(self.links.iter().map(|(_, run)| run.len()).sum());
        let mut runs: Vec<&(Family, Vec<Link>)> = self.links.iter().collect();
        runs.sort_by(|a, b| a.0.cmp(&b.0));
        for family in runs.chunk_by(|a, b| a.0 == b.0) {
            let ((group, step, kind), mut links) = (&family[0].0, Vec::new());
            family.iter().for_each(|(_, run)| links.extend(run));
            links.sort_by_key(|link: &&Link| link.0);
            let group = (!group.is_empty()).then(|| groups.by_key(communication, group));
            for rows in links.chunk_by(|a, b| a.0 == b.0) {
                let ([source, destination], link) = rows[0].0;
                if let (Some(id), Endpoint::Local(own)) = (group, source) {
                    communication.groups[id.index()].local_rank.get_or_insert(own);
                }
                let bytes = rows.iter().map(|row| row.1).fold(0, u64::saturating_add);
                let (step, kind, time) =
                    (*step, Some(*kind), crate::model::total(rows.iter().map(|row| row.2)));
                totals.push(LinkTotal { group, step, kind, source, destination, link, bytes, time });
            }
        }
        totals.shrink_to_fit();
        communication.links = Arc::new(totals);
    }
}

/// Group hashes, each stored once.
#[derive(Debug, Default)]
pub(crate) struct Hashes(rustc_hash::FxHashSet<Arc<str>>);

impl Hashes {
    pub fn get(&mut self, hash: &str) -> Arc<str> {
        self.0.get(hash).cloned().unwrap_or_else(|| {
            let hash: Arc<str> = hash.into();
            self.0.insert(hash.clone());
            hash
        })
    }
}

/// The summaries in one file, by rank. A rank's own file has one, under rank 0.
#[derive(Debug, Default)]
pub(crate) struct Summaries {
    pub ranks: BTreeMap<u32, Summary>,
    /// The ranks that the file lists for each group.
    pub rank_sets: BTreeMap<Arc<str>, Vec<u32>>,
    pub bad_rows: u64,
}

impl Summaries {
    pub fn add_own_to(&self, parts: &mut Parts, path: &str, tables: [Option<&'static str>; 2]) {
        parts.rank.repairs.add("bad-collective", self.bad_rows);
        self.ranks.values().for_each(|summary| summary.add_to(parts, path, tables));
    }
}
