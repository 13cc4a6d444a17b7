//! Builds the report's communication section.

use crate::analysis::job::JobFacts;
use crate::report::Communication;

pub(super) fn communication(job: &JobFacts) -> Option<Communication> {
    job.digests.iter().any(|digest| digest.has_collectives).then(Communication::default)
}
