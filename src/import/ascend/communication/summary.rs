//! The summaries of communication in one file: JSON or a database, of one rank or of the whole job.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::groups::GroupIndex;
use super::names;
use crate::import::parts::{Parts, cite};
use crate::import::signature::rank_id;
use crate::model::{
    Collective, CollectiveKind, Endpoint, LinkKind, LinkTotal, Nanos, Part, Rank, RankId, RowId, StepId,
    StoredTimes, Traffic, total,
};

#[derive(Debug, Default)]
pub(crate) struct Summaries {
    /// The file holds every rank, and its matrix has global ranks. A rank's own file is kept under rank 0.
    pub job_wide: bool,
    /// The tables to cite for the operations and for the links.
    pub tables: [Option<&'static str>; 2],
    pub ranks: BTreeMap<RankId, Summary>,
    /// The ranks that the file lists for each group.
    pub rank_sets: BTreeMap<String, Vec<RankId>>,
    pub bad_rows: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub ops: Vec<SummaryOp>,
    /// By group, step and kind of operation.
    links: BTreeMap<(String, Option<StepId>, CollectiveKind), LinkSums>,
}

/// Bytes and time, by source, destination and kind of link.
type LinkSums = BTreeMap<([Endpoint; 2], LinkKind), (u64, Nanos)>;

#[derive(Debug)]
pub(crate) struct SummaryOp {
    name: Box<str>,
    group: Box<str>,
    step: Option<StepId>,
    start: Option<Nanos>,
    duration: Nanos,
    stored: StoredTimes,
    pub traffic: Vec<Traffic>,
}

/// What a row is about. In a matrix, `name` is an operation, a family's total, or a sample of that total.
#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Entry<'a> {
    pub name: &'a str,
    pub group: &'a str,
    pub step: Option<StepId>,
}

impl Entry<'_> {
    /// Samples and grand totals repeat the bytes of a matrix's other rows.
    pub fn is_repeat(&self) -> bool {
        let sample = self.name.rsplit_once('-').map_or("", |(_, sample)| sample);
        names::is_total(self.name) || ["top", "middle", "bottom"].iter().any(|word| sample.starts_with(word))
    }
}

impl SummaryOp {
    /// `millis` are the elapsed, transit and wait times.
    pub fn new(entry: Entry, start: Option<Nanos>, millis: [Option<f64>; 3]) -> Option<Self> {
        let [duration, transit, wait] = millis.map(names::millionths);
        Some(Self {
            name: entry.name.split('@').next().unwrap_or_default().into(),
            group: entry.group.into(),
            step: entry.step,
            start: start.filter(|start| *start > 0),
            duration: duration?,
            stored: StoredTimes { transit: transit.unwrap_or(0), wait: wait.unwrap_or(0) },
            traffic: Vec::new(),
        })
    }

    /// The SDMA entry restates the links within a host, so it counts only for what they leave out.
    pub fn add_sdma_rest(&mut self, bytes: u64, time: Nanos) {
        let on_host = || self.traffic.iter().filter(|traffic| traffic.link != LinkKind::Rdma);
        let named = on_host().map(Traffic::bytes).fold(0, u64::saturating_add);
        let named_time = total(on_host().map(|traffic| traffic.time));
        // Sizes are rounded, so a small difference is no transfer.
        if bytes.saturating_sub(named) > bytes / 50 && time > named_time {
            let (packet_bytes, time) = (bytes - named, time - named_time);
            self.traffic.push(Traffic { link: LinkKind::Other, packet_bytes, packets: 1, time });
        }
    }
}

impl Summaries {
    /// The rank under which to keep a row that states `number`.
    pub fn rank(&self, number: Option<i64>) -> Option<RankId> {
        if self.job_wide { rank_id(number?) } else { Some(0) }
    }

    pub fn add_rank_set(&mut self, group: &str, ranks: &str) {
        if !ranks.is_empty() && !self.rank_sets.contains_key(group) {
            self.rank_sets.insert(group.to_owned(), names::rank_set(ranks));
        }
    }

    /// Returns its place in its rank's list.
    pub fn add_op(&mut self, rank: Option<RankId>, op: Option<SummaryOp>) -> Option<usize> {
        self.bad_rows += u64::from(rank.is_none() || op.is_none());
        let (op, ops) = (op?, &mut self.ranks.entry(rank?).or_default().ops);
        ops.push(op);
        Some(ops.len() - 1)
    }

    /// `ends` are the source and the destination, and `figures` the megabytes and milliseconds.
    pub fn add_link(&mut self, entry: Entry, ends: [Option<i64>; 2], link: &str, figures: [Option<f64>; 2]) {
        let ([Some(source), destination], [Some(bytes), Some(time)]) =
            (ends.map(|end| rank_id(end?)), figures.map(names::millionths))
        else {
            return self.bad_rows += 1;
        };
        let ends = [source, destination.unwrap_or(source)];
        let (rank, ends) =
            if self.job_wide { (source, ends.map(Endpoint::Global)) } else { (0, ends.map(Endpoint::Local)) };
        let family = (entry.group.to_owned(), entry.step, names::kind(entry.name));
        let links = self.ranks.entry(rank).or_default().links.entry(family).or_default();
        let sum = links.entry((ends, names::link(link).unwrap_or(LinkKind::Other))).or_default();
        *sum = (sum.0.saturating_add(bytes as u64), sum.1.saturating_add(time));
    }

    /// Hands over the share of the rank that `parts` is for.
    pub fn add_to(&self, parts: &mut Parts, path: &str) {
        if !self.job_wide {
            parts.rank.repairs.add("bad-collective", self.bad_rows);
        }
        let own = self.rank(Some(parts.rank.id.into()));
        let Some(summary) = own.and_then(|rank| self.ranks.get(&rank)) else { return };
        if !summary.ops.is_empty() && parts.known.wants(Part::CollectiveSummaries) {
            summary.add_ops_to(&mut parts.rank);
            cite(&mut parts.rank, Part::CollectiveSummaries, path, self.tables[0]);
        }
        if !summary.links.is_empty() && parts.known.wants(Part::Links) {
            summary.add_links_to(&mut parts.rank);
            cite(&mut parts.rank, Part::Links, path, self.tables[1]);
        }
    }
}

impl Summary {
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

    fn add_links_to(&self, Rank { communication, .. }: &mut Rank) {
        let mut groups = GroupIndex::of(communication);
        let mut totals = Vec::with_capacity(self.links.values().map(BTreeMap::len).sum());
        for (&(ref group, step, kind), links) in &self.links {
            let group = (!group.is_empty()).then(|| groups.by_key(communication, group));
            for (&([source, destination], link), &(bytes, time)) in links {
                if let (Some(id), Endpoint::Local(own)) = (group, source) {
                    communication.groups[id.index()].local_rank.get_or_insert(own);
                }
                totals.push(LinkTotal {
                    group,
                    step,
                    kind: Some(kind),
                    source,
                    destination,
                    link,
                    bytes,
                    time,
                });
            }
        }
        communication.links = Arc::new(totals);
    }
}
