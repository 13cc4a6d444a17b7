//! The rules, one a file, and the runner that turns their drafts into findings.
//!
//! A rule's text is in `text/catalog/rules/{name}.toml`. Beside its own messages it has `label`, `detects`,
//! `why`, `try` and `misleads`, which feed the page, `slowstep explain` and the rule reference.

mod claims;
pub(crate) mod communication;
mod computation;
mod draft;
mod graph_overhead;
mod host;
mod needs;
mod runner;
mod trust;

pub(crate) use claims::{Claim, Claims};
pub(crate) use draft::{Draft, NoFinding, RuleResult};
pub(crate) use needs::Need;
pub(crate) use runner::{COMPUTATION_FLOOR, Diagnosis, STEP_FLOOR, diagnose};

use crate::analysis::job::JobFacts;
use crate::analysis::rank_facts::RankFacts;

/// In running order. A cause comes before its symptom, because the first rule to claim a time keeps it.
pub(crate) static RULES: &[&Rule] = &[
    // Trust in the data
    &trust::incomplete_capture::RULE,
    &trust::implausible_data::RULE,
    // Host and idle device
    &host::garbage_collection::RULE,
    &host::runtime_compile::RULE,
    &host::data_loading::RULE,
    &host::allocator_churn::RULE,
    &host::host_device_copy::RULE,
    &host::environment::RULE,
    &host::host_sync::RULE,
    &graph_overhead::RULE,
    // Computation
    &computation::aicpu_fallback::RULE,
    &computation::cross_stream_wait::RULE,
    &computation::unfused_optimizer::RULE,
    &computation::unfused_attention::RULE,
    &computation::fusion_candidate::RULE,
    &computation::layout_conversion::RULE,
    &computation::small_m_matmul::RULE,
    &computation::frequency_drop::RULE,
    &computation::shape_alignment::RULE,
    &computation::block_dim::RULE,
    &computation::dynamic_shape::RULE,
    &computation::low_efficiency::RULE,
    &computation::memory_bound::RULE,
    &computation::vector_heavy::RULE,
    &computation::no_bound::RULE,
    // Waiting
    &communication::pipeline_imbalance::RULE,
    &communication::expert_imbalance::RULE,
    // Transfer
    &communication::retry::RULE,
    &communication::relay::RULE,
    &communication::slow_link::RULE,
    &communication::misaligned_transfer::RULE,
    &communication::bandwidth_contention::RULE,
    &communication::congestion::RULE,
    &communication::small_packets::RULE,
    &communication::communication_mode::RULE,
    // What no other rule explains
    &communication::late_rank::RULE,
    &host::host_bound::RULE,
    &communication::exposed_communication::RULE,
    &trust::profiler_overhead::RULE,
];

pub(crate) struct Rule {
    pub name: &'static str,
    pub family: Family,
    /// Checked before the rule runs: on each examined rank, or for a job rule on the target.
    pub needs: &'static [Need],
    pub check: Scope,
}

pub(crate) enum Scope {
    /// Runs on the target and on each suspect; the worst-hit one is reported.
    Rank(fn(&RankFacts, &Claims) -> RuleResult),
    Job(fn(&JobFacts, &Claims) -> RuleResult),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Family {
    Trust,
    Host,
    Computation,
    Waiting,
    Transfer,
}
