//! The operators that a rule objects to, and the evidence, table and claim that every such finding has.

use std::cmp::Reverse;

use super::{change_model, passed};
use crate::analysis::operators::{LaunchSite, OperatorFacts};
use crate::analysis::statistics::fraction;
use crate::finding::ExperimentPath;
use crate::model::{CoreClass, KernelId, OpKind, Operator, RowId, brief_shapes, shapes_text};
use crate::rules::prelude::*;
use crate::rules::wording::for_hardware;
use crate::text::shortened;

const MOST_ROWS: usize = 8;
/// A title names a second operator only if it holds this much of the gain.
const WORTH_NAMING: f64 = 0.15;

/// One operator on one shape, or some of its kernels.
#[derive(Clone)]
pub(super) struct Case<'a> {
    pub row: &'a OperatorFacts,
    pub operator: &'a Operator,
    /// Exposed time that no earlier finding explains.
    pub time: Nanos,
    /// The part of `time` that a fix could save.
    pub gain: Nanos,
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

    fn new(facts: &'a RankFacts, row: &'a OperatorFacts, time: Nanos) -> Self {
        Self { row, operator: &facts.rank.operators[row.id], time, gain: time, kernels: None }
    }

    pub fn saving(self, share: f64) -> Self {
        Self { gain: (self.time as f64 * share.clamp(0.0, 1.0)) as Nanos, ..self }
    }

    /// What the user knows it by: the framework's operator, or where there is none its type.
    pub fn label(&self, facts: &'a RankFacts) -> &'a str {
        &facts.rank.strings
            [if facts.has(Capability::FrameworkOperators) { self.operator.name } else { self.row.op_type }]
    }

    /// Each of its kernels, with the share of its time that a fix would save.
    fn shares(&self) -> impl Iterator<Item = (KernelId, f32)> {
        let share = fraction(self.gain, self.time).min(1.0) as f32;
        self.kernels.as_ref().unwrap_or(&self.row.kernels).iter().map(move |&kernel| (kernel, share))
    }

    fn count(&self) -> u64 {
        self.kernels.as_ref().map_or(self.row.times.count, |kernels| kernels.len() as u64)
    }

    fn longest_kernel(&self, facts: &RankFacts) -> Option<KernelId> {
        let Some(kernels) = &self.kernels else { return self.row.longest_kernel };
        kernels.iter().copied().min_by_key(|kernel| Reverse(facts.rank.kernels.duration[kernel.index()]))
    }
}

/// Short enough for a sentence; the finding's table has the name in full.
fn title_name(name: &str) -> Value {
    const LONGEST: usize = 48;
    // A mangled C++ name starts with `_Z`, the function name's length and the function name.
    let function = name.strip_prefix("_Z").and_then(|rest| {
        let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        rest.get(..length.parse().ok().filter(|&length: &usize| length > 0)?)
    });
    let name = function.unwrap_or(name);
    Value::name(shortened(name, LONGEST))
}

pub(super) fn is_claimed(facts: &RankFacts, claims: &Claims, kernel: KernelId) -> bool {
    let (rank, claimed) = (&facts.rank, claims.on(facts.rank.id));
    claimed.kernels.contains(&kernel) || claimed.operators.contains(&rank.spec_of(kernel).operator)
}

/// At least one case, largest gain first.
pub(super) struct Cases<'a> {
    facts: &'a RankFacts,
    rule: &'static str,
    list: Vec<Case<'a>>,
}

impl<'a> Cases<'a> {
    /// Without any gain, the rule passes.
    pub fn new(
        rule: &Rule,
        facts: &'a RankFacts,
        cases: impl IntoIterator<Item = Case<'a>>,
    ) -> Result<Self, NoFinding> {
        let mut list: Vec<Case> = cases.into_iter().filter(|case| case.gain > 0).collect();
        list.sort_by_key(|case| Reverse(case.gain));
        if list.is_empty() { Err(passed(rule.name)) } else { Ok(Self { facts, rule: rule.name, list }) }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Case<'a>> {
        self.list.iter()
    }

    pub fn worst(&self) -> &Case<'a> {
        &self.list[0]
    }

    pub fn worst_name(&self) -> Value {
        title_name(self.worst().label(self.facts))
    }

    pub fn time(&self) -> Nanos {
        total(self.iter().map(|case| case.time))
    }

    pub fn gain(&self) -> Nanos {
        total(self.iter().map(|case| case.gain))
    }

    pub fn count(&self) -> u64 {
        self.iter().map(Case::count).fold(0, u64::saturating_add)
    }

    /// Their time as a share of computation.
    pub fn share(&self) -> Value {
        share_of_computing(self.facts, self.time())
    }

    /// The one or two names that hold most of the gain.
    pub fn subject(&self) -> Text {
        let first = self.worst().label(self.facts);
        let gain_of = |name: &str| {
            total(self.iter().filter(|case| case.label(self.facts) == name).map(|case| case.gain))
        };
        let second = self.iter().map(|case| case.label(self.facts)).find(|name| *name != first);
        let second = second.filter(|name| gain_of(name) as f64 >= self.gain() as f64 * WORTH_NAMING);
        let named = gain_of(first).saturating_add(second.map_or(0, gain_of));
        let has_more = (self.gain() - named) as f64 >= self.gain() as f64 * WORTH_NAMING;
        let count = if second.is_some() { "two" } else { "one" };
        let key = format!("kernels.subject.{count}{}", if has_more { "-and-more" } else { "" });
        match second {
            Some(second) => text!(key, first = title_name(first), second = title_name(second)),
            None => text!(key, first = title_name(first)),
        }
    }

    pub fn change_model(&self, how: Option<Text>) -> Experiment {
        change_model(self.rule, self.subject(), how)
    }

    /// Tuning the kernel, which is the same for every slow one.
    pub fn tune_kernel(&self) -> Experiment {
        let how = for_hardware("kernels.tune.how", self.facts.hardware());
        let args = [("subject", self.subject().into()), ("how", how.into())];
        Experiment::new(ExperimentPath::Kernel, "kernels.tune", &args)
    }

    /// A finding that could save the cases' gain and claims their time. `cell` fills the rule's `column`.
    pub fn draft<V: Into<Value>>(
        &self,
        title: Text,
        confidence: Confidence,
        column: &str,
        cell: impl Fn(&Case) -> V,
    ) -> Draft {
        let rank = &self.facts.rank;
        let mut draft = Draft::new(title, confidence, rank.id, self.gain());
        let label = text!("kernels.time", count = self.count(), rank = Value::Rank(rank.id));
        draft.evidence.push(time_evidence(self.facts, label, self.time()));
        draft.tables.push(self.table(column, |case| cell(case).into()));
        let longest = self.iter().filter_map(|case| case.longest_kernel(self.facts));
        draft.events =
            longest.take(MOST_ROWS).map(|kernel| (rank.id, rank.kernels.get(kernel).span())).collect();
        draft.change.edits.push(Edit::Kernels(self.iter().flat_map(Case::shares).collect()));
        for case in self.iter() {
            match &case.kernels {
                Some(kernels) => draft.claim.kernels.extend(kernels),
                // The same operator can also run on the compute cores, where it is still open.
                None if case.row.core_class() == Some(CoreClass::DeviceCpu) => {
                    draft.claim.kernels.extend(&case.row.kernels)
                }
                None => draft.claim.operators.extend([case.row.id]),
            }
        }
        draft
    }

    fn table(&self, column: &str, cell: impl Fn(&Case) -> Value) -> Table {
        let row = |case: &Case<'a>| {
            vec![
                Value::name(case.label(self.facts)),
                shapes_text(&case.operator.inputs).map(|shapes| Value::word(brief_shapes(&shapes))).into(),
                case.count().into(),
                Value::nanos(case.time),
                Value::nanos(case.gain),
                cell(case),
                launched_from(self.facts, case.longest_kernel(self.facts)),
            ]
        };
        let title = match self.list.len() {
            0..=MOST_ROWS => text!("kernels.table"),
            all => text!("kernels.table-top", shown = MOST_ROWS, all = all),
        };
        let columns = ["operator", "shapes", "count", "time", "computation.gain", column, "stack"];
        Table::new(title, &columns).with_rows(self.iter().take(MOST_ROWS).map(row))
    }
}

/// Kernels that overlap add up to more than the time that they take.
pub(super) fn share_of_computing(facts: &RankFacts, time: Nanos) -> Value {
    Value::share(time.min(facts.computing()), facts.computing())
}

pub(super) fn time_evidence(facts: &RankFacts, label: Text, time: Nanos) -> Evidence {
    let part = if facts.rank.kernels.is_empty() { Part::OperatorTotals } else { Part::Kernels };
    let computing = facts.computing();
    let reference =
        text!("kernels.share", share = share_of_computing(facts, time), computing = Value::nanos(computing));
    Evidence::new(label, Value::nanos(time)).against(reference).citing(&facts.rank, part)
}

/// The user's line, or failing that the framework's operator.
pub(super) fn launched_from(facts: &RankFacts, kernel: Option<KernelId>) -> Value {
    let site = kernel.map(|kernel| LaunchSite::of(&facts.rank, kernel)).unwrap_or_default();
    let frame = site.user_frame().map(|frame| Value::Stack(frame.to_owned()));
    frame.or(site.framework_op.filter(|_| !facts.has(Capability::FrameworkOperators)).map(Value::name)).into()
}
