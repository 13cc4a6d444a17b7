//! The step as a graph of dependencies, which is run again with a change to predict its gain.

mod change;

pub(crate) use self::change::{Change, Edit};
