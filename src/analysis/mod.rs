//! Facts computed once from the model, for rules and reports to share.

pub(crate) mod activity;
pub(crate) mod digest;
pub(crate) mod intervals;
pub(crate) mod job;
pub(crate) mod lanes;
pub(crate) mod rank_facts;
pub(crate) mod selection;
pub(crate) mod steps;
pub(crate) mod target;
