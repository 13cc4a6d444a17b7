//! What each stream carries, and which kernels run hidden beside the main one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::analysis::intervals::Intervals;
use crate::analysis::rank_facts::RankFacts;
use crate::model::{CoreClass, Kernel, Nanos, StreamEventKind, StreamId, total};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StreamTotals {
    pub kernel_count: u64,
    pub kernels: Nanos,
    pub communication: Nanos,
    pub copies: Nanos,
    pub waits: Nanos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StreamRole {
    Main,
    Auxiliary,
    Communication,
    Copy,
}

/// The stream with the most matrix work, or failing that the most work on the compute cores.
pub(super) fn main_stream(facts: &RankFacts) -> Option<StreamId> {
    let rank = &facts.rank;
    let mut loads: BTreeMap<Option<StreamId>, [Nanos; 3]> = BTreeMap::new();
    for (_, kernel) in facts.kernels() {
        let kind = rank.operators[rank.specs[kernel.spec].operator].kind;
        let counts = [kind.uses_matrix_units(), !is_on_device_cpu(facts, &kernel), true];
        for (load, counts) in loads.entry(kernel.stream).or_default().iter_mut().zip(counts) {
            *load = load.saturating_add(if counts { kernel.duration } else { 0 });
        }
    }
    loads.into_iter().min_by_key(|(_, load)| Reverse(*load))?.0
}

/// By kernel. Speeding up a kernel while the main stream computes anyway wins nothing.
pub(super) fn exposed_times(facts: &RankFacts, main: Option<StreamId>) -> Vec<Nanos> {
    let kernels = &facts.rank.kernels;
    let is_aside = |kernel: &Kernel| kernel.stream != main || is_on_device_cpu(facts, kernel);
    if facts.rank.starts_lost || !kernels.iter().any(|(_, kernel)| is_aside(&kernel)) {
        return kernels.duration.clone();
    }
    let cover: Intervals =
        kernels.iter().filter(|(_, kernel)| !is_aside(kernel)).map(|(_, kernel)| kernel.span()).collect();
    // Side kernels also hide each other: each counts from where the ones before it end.
    let mut covered_until = Nanos::MIN;
    let exposed = |kernel: Kernel| {
        if !is_aside(&kernel) {
            return kernel.duration;
        }
        let mut span = kernel.span();
        span.start = span.start.max(covered_until).min(span.end);
        covered_until = covered_until.max(span.end);
        span.duration().saturating_sub(cover.total_within(span))
    };
    kernels.iter().map(|(_, kernel)| kernel).map(exposed).collect()
}

fn is_on_device_cpu(facts: &RankFacts, kernel: &Kernel) -> bool {
    facts.rank.specs[kernel.spec].core.is_some_and(|core| core.class == CoreClass::DeviceCpu)
}

/// The main stream first, then by role and time.
pub(crate) fn stream_totals(facts: &RankFacts) -> Vec<(Option<StreamId>, StreamRole, StreamTotals)> {
    let rank = &facts.rank;
    if rank.kernels.is_empty() {
        return Vec::new();
    }
    // Collectives without a stream must not join kernels without one.
    let mut streams: BTreeMap<(Option<StreamId>, bool), StreamTotals> = BTreeMap::new();
    let add = |sum: &mut Nanos, time: Nanos| *sum = sum.saturating_add(time);
    for (_, kernel) in facts.kernels() {
        let totals = streams.entry((kernel.stream, false)).or_default();
        totals.kernel_count += 1;
        add(&mut totals.kernels, kernel.duration);
    }
    for collective in &rank.communication.collectives {
        if let Some(span) = collective.span().filter(|span| facts.selects(span.start)) {
            let key = (collective.stream, collective.stream.is_none());
            add(&mut streams.entry(key).or_default().communication, span.duration());
        }
    }
    for copy in rank.copies.iter().filter(|copy| facts.selects(copy.span.start)) {
        add(&mut streams.entry((copy.stream, false)).or_default().copies, copy.span.duration());
    }
    for event in rank.stream_events.iter().filter(|event| event.kind == StreamEventKind::Wait) {
        if let Some(totals) =
            streams.get_mut(&(Some(event.stream), false)).filter(|_| facts.selects(event.span.start))
        {
            add(&mut totals.waits, event.span.duration());
        }
    }
    let main = facts.operators().main_stream;
    let role = |stream: Option<StreamId>, totals: &StreamTotals| match totals.kernel_count {
        1.. if stream == main => StreamRole::Main,
        _ if totals.communication > totals.kernels.max(totals.copies) => StreamRole::Communication,
        1.. => StreamRole::Auxiliary,
        0 => StreamRole::Copy,
    };
    let mut rows: Vec<_> =
        streams.into_iter().map(|((stream, _), totals)| (stream, role(stream, &totals), totals)).collect();
    rows.sort_by_key(|(_, role, totals)| {
        (*role, Reverse(total([totals.kernels, totals.communication, totals.copies])))
    });
    rows
}
