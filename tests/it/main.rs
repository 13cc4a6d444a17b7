//! Tests from input files to answers, a module for each topic.

mod accuracy;
mod advice;
mod ascend;
mod cli;
mod communication;
mod compare;
mod computation;
mod digests;
mod exports;
mod golden;
mod gpu;
mod host;
mod inputs;
mod memory;
mod misfits;
mod path_lane;
mod queries;
mod reading;
mod released;
mod session;
mod sql;
mod steps;
mod story;
mod structure;
mod support;
mod what_if;
