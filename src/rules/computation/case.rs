//! One operator that a rule objects to, with the time that earlier findings leave of it.

use std::cmp::Reverse;

use crate::analysis::operators::OperatorFacts;
use crate::analysis::statistics::fraction;
use crate::model::{CoreClass, KernelId, OpKind, Operator, RowId};
use crate::rules::prelude::*;

/// One operator on one shape, or some of its kernels.
#[derive(Clone)]
pub(super) struct Case<'a> {
    pub row: &'a OperatorFacts,
    pub operator: &'a Operator,
    /// Exposed time that no earlier finding explains.
    pub time: Nanos,
    /// The part of `time` that a fix could save.
    pub gain: Nanos,
    /// The part of `gain` that the fix is expected to bring.
    pub expected: f64,
    /// Where the objection is not to every kernel of the row.
    pub kernels: Option<Vec<KernelId>>,
}

impl<'a> Case<'a> {
    /// Every row that computes, with what earlier findings leave of it.
    pub fn including_device_cpu(facts: &'a RankFacts, claims: &Claims) -> Vec<Self> {
        let (rank, stats, claimed) = (&facts.rank, facts.operators(), claims.on(facts.rank.id));
        let mut left: Vec<Nanos> = stats.rows.iter().map(|row| row.exposed).collect();
        for &kernel in &claimed.kernels {
            if let Some(place) = stats.place(rank.kernels.spec[kernel.index()]) {
                left[place] = left[place].saturating_sub(stats.exposed(&facts.rank, kernel));
            }
        }
        // A GEMM that is fused with a collective also waits for other ranks.
        let computes = |row: &OperatorFacts| {
            !matches!(row.kind, OpKind::Communication | OpKind::MatMulWithCommunication | OpKind::Scheduler)
        };
        let open = stats
            .rows
            .iter()
            .zip(left)
            .filter(|(row, time)| *time > 0 && computes(row) && !claimed.operators.contains(&row.id));
        open.map(|(row, time)| Self::new(facts, row, time)).collect()
    }

    /// The same on the compute cores alone.
    pub fn open(facts: &'a RankFacts, claims: &Claims) -> impl Iterator<Item = Self> + use<'a> {
        let cases = Self::including_device_cpu(facts, claims).into_iter();
        cases.filter(|case| case.row.core_class() != Some(CoreClass::DeviceCpu))
    }

    /// `kernels` by row, each with the time that a fix could save, less those that earlier findings explain.
    pub fn of_kernels(
        facts: &'a RankFacts,
        claims: &Claims,
        kernels: impl IntoIterator<Item = (KernelId, Nanos)>,
    ) -> Vec<Self> {
        let stats = facts.operators();
        let mut cases: Vec<Option<Self>> = vec![None; stats.rows.len()];
        for (kernel, gain) in kernels.into_iter().filter(|(kernel, _)| !is_claimed(facts, claims, *kernel)) {
            let Some(place) = stats.place(facts.rank.kernels.spec[kernel.index()]) else { continue };
            let case = cases[place].get_or_insert_with(|| Self::new(facts, &stats.rows[place], 0));
            case.time = case.time.saturating_add(stats.exposed(&facts.rank, kernel));
            case.gain = case.gain.saturating_add(gain);
            case.kernels.get_or_insert_default().push(kernel);
        }
        cases.into_iter().flatten().collect()
    }

    /// The same with the share of each kernel's time that a fix could save.
    pub fn of_shares(
        facts: &'a RankFacts,
        claims: &Claims,
        kernels: impl IntoIterator<Item = (KernelId, f64)>,
    ) -> Vec<Self> {
        let gain = |kernel, share: f64| {
            facts.operators().exposed(&facts.rank, kernel) as f64 * share.clamp(0.0, 1.0)
        };
        Self::of_kernels(
            facts,
            claims,
            kernels.into_iter().map(|(kernel, share)| (kernel, gain(kernel, share) as Nanos)),
        )
    }

    fn new(facts: &'a RankFacts, row: &'a OperatorFacts, time: Nanos) -> Self {
        Self { row, operator: &facts.rank.operators[row.id], time, gain: time, expected: 1.0, kernels: None }
    }

    pub fn saving(self, share: f64) -> Self {
        Self { gain: (self.time as f64 * share.clamp(0.0, 1.0)) as Nanos, ..self }
    }

    /// For a gain that is only a bound.
    pub fn expecting(self, expected: f64) -> Self {
        Self { expected, ..self }
    }

    pub fn expected_gain(&self) -> Nanos {
        (self.gain as f64 * self.expected) as Nanos
    }

    /// What the user knows it by: the framework's operator, or where there is none its type.
    pub fn label(&self, facts: &'a RankFacts) -> &'a str {
        &facts.rank.strings
            [if facts.has(Capability::FrameworkOperators) { self.operator.name } else { self.row.op_type }]
    }

    /// Each of its kernels, with the share of its time that a fix would save.
    pub fn shares(&self) -> impl Iterator<Item = (KernelId, f32)> {
        let share = fraction(self.expected_gain(), self.time).min(1.0) as f32;
        self.members().map(move |kernel| (kernel, share))
    }

    pub fn members(&self) -> impl Iterator<Item = KernelId> {
        self.kernels.as_ref().unwrap_or(&self.row.kernels).iter().copied()
    }

    pub fn count(&self) -> u64 {
        self.kernels.as_ref().map_or(self.row.times.count, |kernels| kernels.len() as u64)
    }

    pub fn longest_kernel(&self, facts: &RankFacts) -> Option<KernelId> {
        let Some(kernels) = &self.kernels else { return self.row.longest_kernel };
        kernels.iter().copied().min_by_key(|kernel| Reverse(facts.rank.kernels.duration[kernel.index()]))
    }
}

pub(super) fn is_claimed(facts: &RankFacts, claims: &Claims, kernel: KernelId) -> bool {
    let (rank, claimed) = (&facts.rank, claims.on(facts.rank.id));
    claimed.kernels.contains(&kernel) || claimed.operators.contains(&rank.spec_of(kernel).operator)
}
