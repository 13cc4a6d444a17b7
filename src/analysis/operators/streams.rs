//! What each stream carries, and which kernels run hidden beside the main one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::analysis::intervals::Intervals;
use crate::analysis::rank_window::RankWindow;
use crate::model::{CoreClass, KernelId, KernelSpec, Nanos, RowId, StreamEventKind, StreamId, total};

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
pub(super) fn main_stream(facts: &RankWindow) -> Option<StreamId> {
    let rank = &facts.rank;
    let mut loads: BTreeMap<Option<StreamId>, [Nanos; 3]> = BTreeMap::new();
    let counts = |(_, spec): (_, &KernelSpec)| {
        [rank.operators[spec.operator].kind.uses_matrix_units(), !is_on_device_cpu(spec), true]
    };
    let counts: Vec<[bool; 3]> = rank.specs.iter().map(counts).collect();
    for (stream, run) in facts.stream_runs() {
        let own = loads.entry(stream).or_default();
        for index in run {
            let counts = counts[rank.kernels.spec[index].index()];
            for (load, _) in own.iter_mut().zip(counts).filter(|(_, counts)| *counts) {
                *load = load.saturating_add(rank.kernels.duration[index]);
            }
        }
    }
    loads.into_iter().min_by_key(|(_, load)| Reverse(*load))?.0
}

/// What the main stream leaves exposed of each kernel beside it. Speeding up a kernel while the main stream
/// computes anyway gains nothing.
pub(super) fn exposed_aside(facts: &RankWindow, main: Option<StreamId>) -> Vec<(KernelId, Nanos)> {
    let (rank, kernels) = (&facts.rank, &facts.rank.kernels);
    let on_cpu: Vec<bool> = rank.specs.iter().map(|(_, spec)| is_on_device_cpu(spec)).collect();
    let is_aside = |index: &usize| kernels.stream[*index] != main || on_cpu[kernels.spec[*index].index()];
    let aside: Vec<usize> = (0..kernels.len()).filter(is_aside).collect();
    if rank.starts_lost || aside.is_empty() {
        return Vec::new();
    }

    let cover: Intervals =
        (0..kernels.len()).filter(|index| !is_aside(index)).map(|index| kernels.span(index)).collect();
    // Side kernels also hide each other: each counts from where the ones before it end.
    let mut covered_until = Nanos::MIN;
    let exposed = |index: usize| {
        let mut span = kernels.span(index);
        span.start = span.start.max(covered_until).min(span.end);
        covered_until = covered_until.max(span.end);
        (KernelId::from_index(index), span.duration().saturating_sub(cover.total_within(span)))
    };
    aside.into_iter().map(exposed).collect()
}

fn is_on_device_cpu(spec: &KernelSpec) -> bool {
    spec.core.is_some_and(|core| core.class == CoreClass::DeviceCpu)
}

/// The main stream first, then by role and time.
pub(crate) fn stream_totals(
    facts: &RankWindow,
    main: Option<StreamId>,
) -> Vec<(Option<StreamId>, StreamRole, StreamTotals)> {
    let rank = &facts.rank;
    if rank.kernels.is_empty() {
        return Vec::new();
    }
    // Collectives without a stream must not join kernels without one.
    let mut streams: BTreeMap<(Option<StreamId>, bool), StreamTotals> = BTreeMap::new();
    let add = |sum: &mut Nanos, time: Nanos| *sum = sum.saturating_add(time);
    for (stream, run) in facts.stream_runs() {
        let totals = streams.entry((stream, false)).or_default();
        totals.kernel_count += run.len() as u64;
        add(&mut totals.kernels, total(rank.kernels.duration[run].iter().copied()));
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
