//! What a reader met on its way through a file: values that it repaired, and why it stopped early.

use std::collections::BTreeMap;

use super::SourceError;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Damage {
    /// Counts of the faults that reading went on after. Each kind has the message `repair.{kind}`.
    pub repairs: BTreeMap<&'static str, u64>,
    /// The byte offset of the first fault that reading had to skip over.
    pub first_fault: Option<u64>,
    /// Why only part of the file was read, if so.
    pub stopped: Option<SourceError>,
}

impl Damage {
    pub(super) fn count(&mut self, kind: &'static str) {
        *self.repairs.entry(kind).or_default() += 1;
    }

    /// The first cause stands, since the later ones follow from it.
    pub(super) fn stop(&mut self, cause: SourceError) {
        self.stopped.get_or_insert(cause);
    }
}
