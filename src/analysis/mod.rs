//! Facts computed once from the model, for rules and reports to share.

pub(crate) mod activity;
pub(crate) mod audience;
pub(crate) mod communication;
pub(crate) mod cost;
pub(crate) mod digest;
pub(crate) mod hardware;
pub(crate) mod idle;
pub(crate) mod intervals;
pub(crate) mod job;
pub(crate) mod lanes;
pub(crate) mod launches;
pub(crate) mod loops;
pub(crate) mod memory;
pub(crate) mod operators;
pub(crate) mod passes;
pub(crate) mod peaks;
pub(crate) mod rank_facts;
pub(crate) mod rank_window;
pub(crate) mod replay;
pub(crate) mod scope;
pub(crate) mod selection;
pub(crate) mod sequences;
pub(crate) mod statistics;
pub(crate) mod steps;
pub(crate) mod target;
