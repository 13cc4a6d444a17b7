//! What a reader met on its way through a file: values that it repaired, and why it stopped early.

use super::SourceError;

/// A kind of fault that reading went on after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Repair {
    /// The last row ends in the middle, and was dropped.
    CutRow,
    /// A row has more cells than the header, and was dropped.
    MisalignedRow,
    /// A row lacks the figure that it is there for, and was dropped.
    UnusableRow,
    /// A row of sums was left out.
    TotalRow,
    /// Bytes that are not UTF-8 were decoded another way.
    InvalidText,
    /// An unescaped quote or backslash, or a missing or bare value, was read as meant.
    InvalidJson,
    /// A trace event could not be parsed, and was dropped.
    BrokenEvent,
}

impl Repair {
    /// The name of its counter in a report.
    pub(crate) fn kind(self) -> &'static str {
        match self {
            Self::CutRow => "cut-row",
            Self::MisalignedRow => "misaligned-row",
            Self::UnusableRow => "unusable-row",
            Self::TotalRow => "total-row",
            Self::InvalidText => "invalid-text",
            Self::InvalidJson => "invalid-json",
            Self::BrokenEvent => "broken-event",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Damage {
    repairs: Vec<(Repair, u64)>,
    first_fault: Option<u64>,
    stopped: Option<SourceError>,
}

impl Damage {
    /// Each kind of repair with its count.
    pub(crate) fn repairs(&self) -> &[(Repair, u64)] {
        &self.repairs
    }

    /// Why only part of the file was read, if so.
    pub(crate) fn stopped(&self) -> Option<&SourceError> {
        self.stopped.as_ref()
    }

    /// The byte offset of the first fault that reading had to skip over.
    pub(crate) fn first_fault(&self) -> Option<u64> {
        self.first_fault
    }

    pub(super) fn count(&mut self, repair: Repair) {
        match self.repairs.iter_mut().find(|(kind, _)| *kind == repair) {
            Some((_, count)) => *count += 1,
            None => self.repairs.push((repair, 1)),
        }
    }

    pub(super) fn note_fault(&mut self, offset: u64) {
        self.first_fault.get_or_insert(offset);
    }

    /// The first cause stands, since the later ones follow from it.
    pub(super) fn stop(&mut self, cause: SourceError) {
        self.stopped.get_or_insert(cause);
    }
}
