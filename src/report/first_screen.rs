//! Picks what the first screen tells, in one way for the page and the terminal.

use super::{Finding, MemoryFinding, Model, Priority, Report, Text};

const MOST_CAUSES: usize = 3;

impl Report {
    /// The largest gains, without the symptoms of a cause that stands before them. Trouble with memory takes a place.
    #[doc(hidden)]
    pub fn top_causes(&self) -> Vec<&Finding> {
        let (mut causes, most) =
            (Vec::<&Finding>::new(), MOST_CAUSES - usize::from(self.memory_trouble().is_some()));
        for finding in self.findings.iter().filter(|finding| self.gain_of(finding).is_some()) {
            let is_told = causes.iter().any(|cause| finding.caused_by.as_ref() == Some(&cause.rule));
            causes.extend((!is_told && causes.len() < most).then_some(finding));
        }
        causes
    }

    /// A failed request, or a leak that will end the job.
    #[doc(hidden)]
    pub fn memory_trouble(&self) -> Option<&MemoryFinding> {
        self.memory.as_ref()?.findings.first().filter(|finding| finding.priority >= Priority::Medium)
    }

    /// The model, where no cause is large enough to be the story.
    #[doc(hidden)]
    pub fn healthy_model(&self) -> Option<&Model> {
        let is_healthy = self.top_causes().iter().all(|cause| cause.priority < Priority::Medium);
        self.model.as_ref().filter(|_| is_healthy && self.memory_trouble().is_none())
    }
}

impl Text {
    /// Whether it is one of the verdict's sentences that name a cause.
    #[doc(hidden)]
    pub fn names_a_cause(&self) -> bool {
        matches!(&*self.key, "verdict.measured" | "verdict.likely" | "verdict.possible")
    }
}
