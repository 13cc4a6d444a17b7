//! What every rule is written with.

pub(super) use super::claims::{Claims, Family};
pub(super) use super::draft::{Draft, NoFinding, RuleResult};
pub(super) use super::job::Job;
pub(super) use super::needs::Need;
pub(super) use super::rule::Rule;
pub(super) use crate::analysis::rank_facts::RankFacts;
pub(super) use crate::analysis::replay::{Change, Edit};
pub(super) use crate::finding::{Confidence, Evidence, Experiment};
pub(super) use crate::model::{Capability, Nanos, Part, RankId, total};
pub(super) use crate::text::{Table, Text, Value, text};
