//! Statistics per operator and shape, from single kernels or from delivered totals.

mod calls;
mod copies;
mod counters;
mod groups;
mod host;
mod launch_site;
mod listing;
mod row;
mod streams;
mod trees;
mod unattributed;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub(crate) use groups::Group;
pub(crate) use host::host_operators;
pub(crate) use launch_site::{LaunchSite, is_users, modules_of};
pub(crate) use listing::Listed;
pub(crate) use row::OperatorFacts;
pub(crate) use streams::{StreamRole, StreamTotals, stream_totals};
pub(crate) use trees::call_tree;
pub(crate) use unattributed::unattributed;

use super::cost::Cost;
use super::peaks::Peaks;
use super::rank_window::RankWindow;
use crate::model::{KernelId, KernelSpec, Nanos, OpKind, Rank, RowId, SpecId, StrId, StreamId, total};
use calls::CallTimes;

#[derive(Debug, Default)]
pub(crate) struct OperatorStats {
    /// Longest first.
    pub rows: Vec<OperatorFacts>,
    /// The rows as the report lists them, longest first.
    pub listing: Vec<Listed>,
    pub kernel_count: u64,
    pub kernel_time: Nanos,
    /// The stream that carries the model.
    pub main_stream: Option<StreamId>,
    /// By the operator that launched them.
    copies: BTreeMap<StrId, CallTimes>,
    row_of_spec: Vec<Option<usize>>,
    /// The exposed time of the kernels beside the main stream, by kernel.
    aside: Vec<(KernelId, Nanos)>,
}

impl OperatorStats {
    pub fn of(facts: &RankWindow, peaks: Option<&Peaks>) -> Self {
        let rank = &facts.rank;
        let mut stats = if rank.kernels.is_empty() { Self::of_totals(rank) } else { Self::of_kernels(facts) };
        for row in &mut stats.rows {
            row.cost = Cost::of(&rank.operators[row.id]);
            row.roofline =
                peaks.zip(row.cost).zip(row.times.calls_per_nano).and_then(|((peaks, cost), rate)| {
                    peaks.roofline(&cost, rate, row.kind == OpKind::Convolution)
                });
        }
        for row in stats.rows.iter_mut().filter(|row| row.undercuts_its_bound()) {
            (row.cost, row.roofline) = (None, None);
        }
        stats.listing = listing::list(rank, &stats.rows);
        stats
    }

    fn of_kernels(facts: &RankWindow) -> Self {
        let rank = &facts.rank;
        let main_stream = streams::main_stream(facts);
        let aside = streams::exposed_aside(facts, main_stream);
        let mut places = FxHashMap::default();
        let place_of = |(_, spec): (_, &KernelSpec)| {
            let next = places.len();
            *places.entry((spec.operator, spec.core)).or_insert(next)
        };
        let place_of_spec: Vec<usize> = rank.specs.iter().map(place_of).collect();
        let mut members: Vec<Vec<KernelId>> = vec![Vec::new(); places.len()];
        for index in facts.kernel_runs().flatten() {
            members[place_of_spec[rank.kernels.spec[index].index()]].push(KernelId::from_index(index));
        }
        let row = |kernels| OperatorFacts::of_kernels(rank, kernels, &aside);
        let mut rows: Vec<OperatorFacts> = members.into_iter().filter_map(row).collect();
        for row in rows.iter_mut().filter(|row| row.drives_other_kernels()) {
            row.kind = OpKind::Scheduler;
        }
        rows.sort_by_key(|row| (Reverse(row.times.total), row.kernels.first().copied()));
        let row_of: FxHashMap<_, _> =
            rows.iter().enumerate().map(|(at, row)| ((row.id, row.core), at)).collect();
        let row_of_spec: Vec<Option<usize>> =
            rank.specs.iter().map(|(_, spec)| row_of.get(&(spec.operator, spec.core)).copied()).collect();
        counters::add_means(facts, &row_of_spec, &mut rows);
        Self {
            kernel_count: facts.kernel_count() as u64,
            kernel_time: facts.kernel_time(),
            row_of_spec,
            rows,
            listing: Vec::new(),
            main_stream,
            copies: copies::launched_copies(facts),
            aside,
        }
    }

    fn of_totals(rank: &Rank) -> Self {
        let mut merged: FxHashMap<_, CallTimes> = FxHashMap::default();
        for delivered in &rank.operator_totals {
            let times = CallTimes::delivered(delivered);
            let key = (delivered.operator, delivered.op_type, delivered.core);
            merged.entry(key).and_modify(|sum| sum.merge(&times)).or_insert(times);
        }
        let row = |((id, op_type, core), times)| OperatorFacts::new(rank, id, op_type, core, times);
        let mut rows: Vec<OperatorFacts> = merged.into_iter().map(row).collect();
        rows.sort_by_cached_key(|row| {
            let operator = &rank.operators[row.id];
            let names = [Some(operator.name), Some(row.op_type), row.core.map(|core| core.name)];
            let shapes: Vec<&[u64]> = operator.inputs.iter().map(|tensor| &tensor.dims[..]).collect();
            (Reverse(row.times.total), names.map(|name| name.map(|name| &rank.strings[name])), shapes, row.id)
        });
        Self {
            kernel_count: rows.iter().map(|row| row.times.count).fold(0, u64::saturating_add),
            kernel_time: total(rows.iter().map(|row| row.times.total)),
            rows,
            ..Self::default()
        }
    }

    /// The time of the copies that operators launched.
    pub fn copy_time(&self) -> Nanos {
        total(self.copies.values().map(|times| times.total))
    }

    /// The place in `listing` of a row's main entry.
    pub fn listed_at(&self, row: usize) -> usize {
        self.listing.iter().position(|listed| listed.row == row && listed.is_main).unwrap_or(row)
    }

    /// The place in `rows` of the kernels of `spec`; `None` if none is selected.
    pub fn place(&self, spec: SpecId) -> Option<usize> {
        self.row_of_spec.get(spec.index()).copied().flatten()
    }

    pub fn row_of(&self, spec: SpecId) -> Option<&OperatorFacts> {
        self.rows.get(self.place(spec)?)
    }

    /// The part of a kernel's duration that no kernel of the main stream hides.
    pub fn exposed(&self, rank: &Rank, kernel: KernelId) -> Nanos {
        row::exposed(rank, &self.aside, kernel)
    }
}
