//! Joins the events of any GPU profiler.
//!
//! Events are in no order and refer to each other by id. A reader collects them in a [`Recording`], which is then
//! split into ranks ([`split`]), joined ([`Recording::link`]), repaired ([`Recording::repair`]) and turned into the model's rows ([`rows::fill`]).
//! One whose events name their process adds them to a [`log`], which does all that.

pub(super) mod attribution;
pub(super) mod calls;
mod collectives;
pub(super) mod links;
pub(super) mod log;
pub(super) mod memory;
mod message_sizes;
pub(super) mod recording;
mod repairs;
pub(super) mod rows;
mod specs;
pub(super) mod split;
mod streams;
