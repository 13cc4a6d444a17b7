//! The operators that a rule objects to, and the evidence, table and claim that every such finding has.

use std::cmp::Reverse;

pub(super) use super::case::Case;
use super::{change_model, passed};
use crate::analysis::operators::LaunchSite;
use crate::finding::ExperimentPath;
use crate::model::{CoreClass, KernelId, brief_shapes, shapes_text};
use crate::rules::memory::headroom::larger_batch;
use crate::rules::prelude::*;
use crate::rules::wording::for_hardware;
use crate::text::shortened;

const MOST_ROWS: usize = 8;
/// A title names a second operator only if it holds this much of the gain.
const WORTH_NAMING: f64 = 0.15;
/// Where no particular fix is known, tuning is expected to close this much of the distance to a good kernel.
const TUNING: f64 = 0.55;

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

    /// For a rule that knows how far a kernel is from a good one, but not what will close the distance.
    pub fn to_tune(
        rule: &Rule,
        facts: &'a RankFacts,
        cases: impl IntoIterator<Item = Case<'a>>,
    ) -> Result<Self, NoFinding> {
        Self::new(rule, facts, cases.into_iter().map(|case| case.expecting(TUNING)))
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
        change_model(self.rule, self.subject(), how).at(self.frame())
    }

    /// The same for a change that is mainly a larger batch, as far as memory allows one.
    pub fn larger_batch(&self, claims: &Claims) -> Experiment {
        larger_batch(
            claims.headroom,
            self.rule,
            self.change_model(None),
            &[("subject", self.subject().into())],
        )
    }

    /// The user's line behind the worst case.
    pub fn frame(&self) -> Option<&'a str> {
        frame_of(self.facts, self.worst().longest_kernel(self.facts))
    }

    /// The host's work for the cases' launches, of which this share goes.
    pub fn launches(&self, share: f32) -> Edit {
        Edit::Launches(self.iter().flat_map(Case::members).collect(), share)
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
        // The further the expected gain lies under its bound, the less is known of it.
        let room = self.gain() as f32 / total(self.iter().map(Case::expected_gain)).max(1) as f32;
        if room > draft.change.hopeful {
            (draft.change.cautious, draft.change.hopeful) = (0.55, room.min(1.6));
        }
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

pub(super) fn frame_of(facts: &RankFacts, kernel: Option<KernelId>) -> Option<&str> {
    LaunchSite::of(&facts.rank, kernel?).user_frame()
}

/// The user's line, or failing that the framework's operator.
pub(super) fn launched_from(facts: &RankFacts, kernel: Option<KernelId>) -> Value {
    let site = kernel.map(|kernel| LaunchSite::of(&facts.rank, kernel)).unwrap_or_default();
    let frame = site.user_frame().map(|frame| Value::Stack(frame.to_owned()));
    frame.or(site.framework_op.filter(|_| !facts.has(Capability::FrameworkOperators)).map(Value::name)).into()
}
