//! Tests from input files to answers, a module for each topic.

mod gpu;
mod sql;
mod support;
