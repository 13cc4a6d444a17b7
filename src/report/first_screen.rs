//! Picks what the first screen tells, in one way for the page and the terminal.

use super::{Finding, Model, Priority, Report, Text};

const MOST_CAUSES: usize = 3;

impl Report {
    /// The largest gains, without the symptoms of a cause that stands before them.
    #[doc(hidden)]
    pub fn top_causes(&self) -> Vec<&Finding> {
        let mut causes: Vec<&Finding> = Vec::new();
        for finding in self.findings.iter().filter(|finding| self.gain_of(finding).is_some()) {
            let is_told = causes.iter().any(|cause| finding.caused_by.as_ref() == Some(&cause.rule));
            causes.extend((!is_told && causes.len() < MOST_CAUSES).then_some(finding));
        }
        causes
    }

    /// The model, where no cause is large enough to be the story.
    #[doc(hidden)]
    pub fn healthy_model(&self) -> Option<&Model> {
        let is_healthy = self.top_causes().iter().all(|cause| cause.priority < Priority::Medium);
        self.model.as_ref().filter(|_| is_healthy)
    }
}

impl Text {
    /// Whether it is one of the verdict's sentences that name a cause.
    #[doc(hidden)]
    pub fn names_a_cause(&self) -> bool {
        matches!(&*self.key, "verdict.measured" | "verdict.likely" | "verdict.possible")
    }
}
